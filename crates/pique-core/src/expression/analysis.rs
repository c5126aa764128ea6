//! Static analysis: what can be known about an expression without evaluating it.

use super::{Expression, Function, Node, Operator, Party, Read, Variable, Which, Who};

impl Variable {
    /// Returns the parties that must be present for the fact to be read.
    fn owners(&self) -> Vec<Party> {
        match self {
            Self::Agent(who, _) => vec![Party::Agent(who.clone())],
            Self::Instance(which, ..) => vec![Party::Instance(which.clone())],
            Self::Opinion(_) => vec![Party::Agent(Who::Own), Party::Agent(Who::Target)],
            Self::World(_) => Vec::new(),
        }
    }
}

impl Read {
    /// Returns the parties that this read refers to, followed by the owners of the facts through which they are found.
    pub fn parties(&self) -> Vec<Party> {
        let agent = |who: &Who| Party::Agent(who.clone());
        let mut parties = match self {
            Self::Fact(variable) => variable.owners(),
            Self::Tag(who, _) | Self::Property(who, _) | Self::Knows(who, _) | Self::Carrying(who, _) => {
                vec![agent(who)]
            }
            Self::Instance(which, _) => vec![Party::Instance(Which::clone(which))],
            Self::Reference(party, _)
            | Self::Present(party)
            | Self::Unseen(party)
            | Self::DistanceToReserved(party)
            | Self::Light(party)
            | Self::Inside(party, _) => {
                vec![party.clone()]
            }
            Self::Distance(from, to) | Self::Route(from, to) | Self::Line(from, to, _) | Self::CanTouch(from, to) => {
                vec![from.clone(), to.clone()]
            }
            Self::InView(from, to) => vec![agent(from), to.clone()],
            Self::Sees(from, to) | Self::Enemies(from, to) | Self::Remembers(from, to) => vec![agent(from), agent(to)],
            Self::Entry(_) | Self::Time => Vec::new(),
        };
        let mut next = 0;
        while let Some(party) = parties.get(next) {
            parties.extend(party.fact().map(Variable::owners).unwrap_or_default());
            next += 1;
        }
        parties
    }

    /// Returns the agents among [`Read::parties`].
    pub fn agents(&self) -> impl Iterator<Item = Who> + use<> {
        self.parties().into_iter().filter_map(|party| if let Party::Agent(who) = party { Some(who) } else { None })
    }
}

impl Node {
    /// Returns a rough rank of how expensive the node is to evaluate.
    fn cost(&self) -> u32 {
        let mut highest = 0;
        self.visit(&mut |node| {
            highest = highest.max(match node {
                // A division can raise an error. It gets the highest cost, so that it stays behind any term that was
                // written to guard it.
                Self::Arithmetic(_, rest)
                    if rest.iter().any(|(operator, _)| matches!(operator, Operator::Divide | Operator::Remainder)) =>
                {
                    3
                }
                Self::Call(Function::Game(_), _) => 3,
                Self::Read(read) if read.agents().any(|who| !matches!(who, Who::Own | Who::Target)) => 2,
                Self::Read(Read::InView(..) | Read::Route(..) | Read::Line(..) | Read::Unseen(_)) => 2,
                Self::Read(Read::Light(_)) => 1,
                Self::Read(read) => read.agents().any(|who| who == Who::Target).into(),
                _ => 0,
            });
        });
        highest
    }

    fn terms<'a>(&'a self, terms: &mut Vec<&'a Self>) {
        match self {
            Self::All(nodes) => nodes.iter().for_each(|node| node.terms(terms)),
            Self::Constant(code) if *code != 0.0 => {}
            _ => terms.push(self),
        }
    }
}

impl Expression {
    /// Returns everything that the expression reads, so that a sleeping tree can be woken when any of it changes.
    pub fn reads(&self) -> Vec<&Read> {
        let mut reads = Vec::new();
        self.root.visit(&mut |node| {
            if let Node::Read(read) = node {
                reads.push(read);
            }
        });
        reads
    }

    /// Whether the expression calls one of the game's functions, whose inputs are unknown.
    pub fn calls_game(&self) -> bool {
        let mut calls = false;
        self.root.visit(&mut |node| calls |= matches!(node, Node::Call(Function::Game(_), _)));
        calls
    }

    fn terms(&self) -> Vec<&Node> {
        let mut terms = Vec::new();
        self.root.terms(&mut terms);
        terms
    }

    /// Returns how many terms the condition joins with `and`.
    pub fn term_count(&self) -> usize {
        self.terms().len()
    }

    /// Whether this condition has every term of `other`, so that `other` holds whenever this one does.
    pub fn includes(&self, other: &Self) -> bool {
        let own = self.terms();
        other.terms().iter().all(|term| own.contains(term))
    }

    /// Whether the condition obviously cannot hold, because it has the term `false`, or a term and its negation.
    pub fn is_impossible(&self) -> bool {
        self.terms().iter().any(|term| matches!(term, Node::Constant(_))) || self.contradicts_itself()
    }

    /// Whether the condition has a term and its negation.
    pub fn contradicts_itself(&self) -> bool {
        let terms = self.terms();
        terms.iter().any(|term| matches!(term, Node::Not(inner) if terms.contains(&&**inner)))
    }

    /// Whether the condition can hold only if this read is true.
    pub fn requires(&self, read: &Read) -> bool {
        self.terms().iter().any(|term| matches!(term, Node::Read(own) if own == read))
    }

    /// Reorders the condition's terms so that the cheapest are evaluated first.
    #[must_use]
    pub fn cheapest_first(mut self) -> Self {
        if let Node::All(nodes) = &mut self.root {
            nodes.sort_by_cached_key(Node::cost);
        }
        self
    }
}
