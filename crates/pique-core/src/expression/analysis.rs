//! Static analysis: what can be known about an expression without evaluating it.

use super::{Expression, Function, Node, Operator, Party, Read, Variable, Who};

impl Read {
    /// Returns the agents that this read refers to.
    pub fn agents(&self) -> impl Iterator<Item = Who> + use<> {
        let of = |party: &Party| if let Party::Agent(who) = party { Some(*who) } else { None };
        let agents = match self {
            Self::Fact(Variable::Agent(who, _))
            | Self::Tag(who, _)
            | Self::Property(who, _)
            | Self::Agent(who)
            | Self::Knows(who, _) => [Some(*who), None],
            Self::Present(party) | Self::Light(party) | Self::Inside(party, _) => [of(party), None],
            Self::Distance(from, to) | Self::CanTouch(from, to) => [of(from), of(to)],
            Self::Sees(from, to) | Self::Enemies(from, to) | Self::Remembers(from, to) => [Some(*from), Some(*to)],
            Self::Fact(_) | Self::Source(_) | Self::Entry(_) | Self::Time => [None, None],
        };
        agents.into_iter().flatten()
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
        let terms = self.terms();
        terms.iter().any(|term| match term {
            Node::Constant(_) => true,
            Node::Not(inner) => terms.contains(&&**inner),
            _ => false,
        })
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
