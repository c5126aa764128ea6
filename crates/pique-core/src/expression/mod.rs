//! The one expression language: compiled and type-checked at load, and run with no allocation.

mod evaluate;
mod inspect;
mod lexer;
mod parser;
mod resolve;

pub use evaluate::{Fault, Scope};
pub use lexer::is_word;
pub use resolve::Setting;

use crate::source::{Problem, Span, Text};
use crate::{DefinitionId, FactId, Kind, Name, TagId};

/// The most arguments that a function takes.
pub const MAX_ARGUMENTS: usize = 8;

/// An agent that an expression can ask about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Who {
    /// `self`.
    Own,
    /// `target`.
    Target,
    /// `ally`, the nearest to self.
    Ally,
    /// `enemy`, the nearest to self that its side perceives.
    Enemy,
    /// `subject`, in a reply: the target of the rule that is being answered.
    Subject,
}

impl Who {
    /// Everyone but self.
    pub const OTHERS: [Self; 4] = [Self::Target, Self::Ally, Self::Enemy, Self::Subject];
}

/// Something with a position.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Party {
    /// An agent.
    Agent(Who),
    /// `source`, the interest.
    Source,
    /// `here`, the context's position.
    Here,
}

/// What every agent has without a pack declaring it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Property {
    /// Its own name.
    Name,
    /// Its archetype's name.
    Archetype,
    /// Its faction's name.
    Faction,
    /// Its alert level.
    Alert,
    /// Whether it is a player.
    Player,
    /// Whether it is knocked out.
    KnockedOut,
    /// Whether it is crouching or lying down.
    Crouching,
    /// Whether it is moving.
    Moving,
    /// The name of its role, or empty text.
    Role,
    /// The name of the interest that it takes part in, or empty text.
    Interest,
    /// Whether it sees an enemy now.
    SeesEnemy,
    /// Whether it remembers where an enemy was.
    RemembersEnemy,
    /// Its highest awareness of any enemy, from 0 to 1.
    Awareness,
}

/// What every instance of an interest has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SourceProperty {
    /// Its definition's name.
    Interest,
    /// Seconds since it was spawned.
    Age,
    /// How many spawns were merged into it, its own included.
    Count,
    /// How many agents take part in it.
    Participants,
}

/// A fact, as the place to read or write.
#[derive(Clone, Debug, PartialEq)]
pub enum Variable {
    /// An agent's.
    Agent(Who, FactId),
    /// The world's.
    World(FactId),
    /// The source's. It goes by name, because a named action can run for any interest.
    Source(Name, Kind),
}

/// One thing that an expression reads.
#[derive(Clone, Debug, PartialEq)]
pub enum Read {
    /// A fact.
    Fact(Variable),
    /// `has(who, 'tag')`.
    Tag(Who, TagId),
    /// `who.property`.
    Property(Who, Property),
    /// `source.property`.
    Source(SourceProperty),
    /// The agent itself, as its slot.
    Agent(Who),
    /// `present(party)`.
    Present(Party),
    /// `distance(from, to)`.
    Distance(Party, Party),
    /// `sees(who, who)`.
    Sees(Who, Who),
    /// `enemies(who, who)`.
    Enemies(Who, Who),
    /// `remembers(who, who)`.
    Remembers(Who, Who),
    /// `knows(who, 'Interest')`.
    Knows(Who, DefinitionId),
    /// `inside(party, 'Region')`.
    Inside(Party, Name),
    /// `light(party)`.
    Light(Party),
    /// `tree.name`, by its place in [`Setting::entries`].
    Entry(u32),
    /// `time`, in seconds.
    Time,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Comparison {
    Equal,
    NotEqual,
    Less,
    AtMost,
    Greater,
    AtLeast,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Function {
    Min,
    Max,
    Abs,
    Floor,
    Ceil,
    Round,
    Clamp,
    /// One of the game's, by its index in the vocabulary.
    Game(u32),
}

/// A run of operators of one precedence is one node, so the tree is only as deep as the brackets nest.
#[derive(Clone, Debug, PartialEq)]
enum Node {
    Constant(f64),
    Read(Read),
    Not(Box<Node>),
    Negate(Box<Node>),
    All(Vec<Node>),
    Any(Vec<Node>),
    Arithmetic(Box<Node>, Vec<(Operator, Node)>),
    Compare(Comparison, Box<[Node; 2]>),
    Call(Function, Vec<Node>),
}

impl Node {
    fn visit<'a>(&'a self, visitor: &mut impl FnMut(&'a Node)) {
        visitor(self);
        match self {
            Self::Constant(_) | Self::Read(_) => {}
            Self::Not(inner) | Self::Negate(inner) => inner.visit(visitor),
            Self::All(nodes) | Self::Any(nodes) | Self::Call(_, nodes) => {
                nodes.iter().for_each(|node| node.visit(visitor));
            }
            Self::Arithmetic(first, rest) => {
                first.visit(visitor);
                rest.iter().for_each(|(_, node)| node.visit(visitor));
            }
            Self::Compare(_, sides) => sides.iter().for_each(|node| node.visit(visitor)),
        }
    }
}

/// A compiled expression.
#[derive(Clone, Debug, PartialEq)]
pub struct Expression {
    root: Node,
    /// Each piece of text in quotes, which its nodes hold only as a code.
    texts: Vec<Name>,
    span: Span,
}

impl Expression {
    /// Compiles `text`, which must give a value of type `kind`.
    pub fn compile(text: &Text, kind: Kind, setting: Setting<'_>) -> Result<Self, Problem> {
        parser::parse(text, kind, setting)
    }

    /// An expression that always gives the value with this code.
    pub fn constant(code: f64) -> Self {
        Self { root: Node::Constant(code), texts: Vec::new(), span: Span::NOWHERE }
    }

    /// Its value, if that is written out and does not depend on anything.
    pub fn as_constant(&self) -> Option<f64> {
        match &self.root {
            Node::Constant(code) => Some(*code),
            _ => None,
        }
    }

    /// The text that it gives, if it is nothing but text in quotes.
    pub fn literal(&self) -> Option<&Name> {
        self.texts.first().filter(|_| self.as_constant().is_some())
    }

    /// Where it was written.
    pub fn span(&self) -> Span {
        self.span
    }
}

impl Variable {
    /// Compiles the name of a fact to write, such as `self.score`, and gives its type.
    pub fn compile(text: &Text, setting: Setting<'_>) -> Result<(Self, Kind), Problem> {
        parser::parse_variable(text, setting)
    }
}
