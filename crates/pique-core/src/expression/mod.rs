//! The expression language of packs. An expression is compiled and type-checked at load, and evaluated with no
//! allocation.

mod analysis;
mod evaluate;
mod lexer;
mod parser;
mod resolve;

pub use evaluate::{EvalError, Scope};
pub use lexer::is_word;
pub use resolve::NameScope;

use std::sync::Arc;

use crate::source::{Problem, Span, Text};
use crate::{DefinitionId, FactId, Kind, Name, TagId};

/// The most arguments that a function takes.
pub const MAX_ARGUMENTS: usize = 8;

/// An agent that an expression can ask about.
#[derive(Clone, Debug, PartialEq)]
pub enum Who {
    /// `self`, the agent that the expression is evaluated for.
    Own,
    /// `target`, the context's other agent.
    Target,
    /// `ally`, the ally who is nearest to self.
    Ally,
    /// `enemy`, the nearest enemy that self's side perceives.
    Enemy,
    /// `subject`, in a reply: the target of the rule that is being answered.
    Subject,
    /// The agent that a fact refers to.
    Fact(Arc<Variable>),
}

/// An instance that an expression can ask about.
#[derive(Clone, Debug, PartialEq)]
pub enum Which {
    /// `source`, the context's instance.
    Source,
    /// The instance that a fact refers to.
    Fact(Arc<Variable>),
}

impl Who {
    /// Every word for an agent, except `self`.
    pub const OTHERS: [Self; 4] = [Self::Target, Self::Ally, Self::Enemy, Self::Subject];
}

/// Something with a position that an expression can refer to.
#[derive(Clone, Debug, PartialEq)]
pub enum Party {
    /// An agent.
    Agent(Who),
    /// An instance.
    Instance(Which),
    /// `here`, the context's position.
    Here,
    /// The point that a fact holds.
    Point(Arc<Variable>),
}

impl Party {
    /// Compiles an expression that names an agent, an instance or a point, such as `self.charge`.
    pub fn compile(text: &Text, setting: NameScope<'_>) -> Result<Self, Problem> {
        parser::parse_party(text, setting)
    }

    /// Returns the type of a fact that could refer to the party.
    pub fn kind(&self) -> Kind {
        match self {
            Self::Agent(_) => Kind::Agent,
            Self::Instance(_) => Kind::Interest,
            Self::Here | Self::Point(_) => Kind::Point,
        }
    }

    /// Returns the fact through which the party is found, if it is not a word such as `target`.
    pub fn fact(&self) -> Option<&Variable> {
        match self {
            Self::Agent(Who::Fact(fact)) | Self::Instance(Which::Fact(fact)) | Self::Point(fact) => Some(fact),
            _ => None,
        }
    }
}

/// A built-in property that every agent has, with no declaration in a pack.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Property {
    /// The agent's name.
    Name,
    /// The name of the agent's archetype.
    Archetype,
    /// The name of the agent's faction.
    Faction,
    /// The agent's alert level.
    Alert,
    /// Whether the agent is a player.
    Player,
    /// Whether the agent is knocked out.
    KnockedOut,
    /// Whether the agent is crouching or lying down.
    Crouching,
    /// Whether the agent is moving.
    Moving,
    /// How fast the agent is moving over the floor, in metres a second.
    Speed,
    /// The name of the agent's role, or empty text.
    Role,
    /// The name of the interest that the agent takes part in, or empty text.
    Interest,
    /// Whether the agent sees an enemy now.
    SeesEnemy,
    /// Whether the agent remembers where an enemy was.
    RemembersEnemy,
    /// The agent's highest awareness of any enemy, from 0 to 1.
    Awareness,
}

/// A built-in property that every instance of an interest has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SourceProperty {
    /// The name of the instance's definition.
    Interest,
    /// The seconds since the instance was spawned.
    Age,
    /// How many spawns were merged into the instance, including its own.
    Count,
    /// How many agents take part in the instance.
    Participants,
}

/// A reference to a fact, for reading or writing it.
#[derive(Clone, Debug, PartialEq)]
pub enum Variable {
    /// A fact of an agent.
    Agent(Who, FactId),
    /// A fact of the world.
    World(FactId),
    /// A fact of an instance. It is looked up by name, because a named action can run for any interest.
    Instance(Which, Name, Kind),
    /// One of self's opinions of the target.
    Opinion(FactId),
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
    Instance(Which, SourceProperty),
    /// The party itself, as a fact of this type would refer to it. Any party can stand for its position.
    Reference(Party, Kind),
    /// `present(party)`.
    Present(Party),
    /// `distance(from, to)`.
    Distance(Party, Party),
    /// Whether no wall, window, shut door or floor is between two parties.
    CanTouch(Party, Party),
    /// `route(from, to)`.
    Route(Party, Party),
    /// `line(from, to)`, and whether a height follows those.
    Line(Party, Party, bool),
    /// `unseen(party)`.
    Unseen(Party),
    /// `distance_to_reserved(party)`.
    DistanceToReserved(Party),
    /// `sees(who, who)`.
    Sees(Who, Who),
    /// `in_view(who, party)`.
    InView(Who, Party),
    /// `carrying(who, 'Interest')`.
    Carrying(Who, DefinitionId),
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
    /// `tree.name`, as an index into [`NameScope::entries`].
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
    /// One of the game's functions, as an index into the vocabulary.
    Game(u32),
}

/// A node of the syntax tree. A chain of operators of one precedence is a single node, so the tree is only as deep as
/// the brackets nest.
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
    /// A read, followed by the height in metres at which it is made.
    AtHeight(Box<[Node; 2]>),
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
            Self::Compare(_, sides) | Self::AtHeight(sides) => sides.iter().for_each(|node| node.visit(visitor)),
        }
    }
}

/// A compiled expression.
#[derive(Clone, Debug, PartialEq)]
pub struct Expression {
    root: Node,
    /// The expression's string literals. The nodes hold only their codes.
    texts: Vec<Name>,
    span: Span,
}

impl Expression {
    /// Compiles `text`, which must give a value of type `kind`.
    pub fn compile(text: &Text, kind: Kind, setting: NameScope<'_>) -> Result<Self, Problem> {
        parser::parse(text, Some(kind), setting).map(|(expression, _)| expression)
    }

    /// Compiles `text`, whatever its type, and also returns that type.
    pub fn compile_any(text: &Text, setting: NameScope<'_>) -> Result<(Self, Kind), Problem> {
        parser::parse(text, None, setting)
    }

    /// Returns the agent, the instance or the point, if the expression is nothing else.
    pub fn as_party(&self) -> Option<&Party> {
        if let Node::Read(Read::Reference(party, _)) = &self.root { Some(party) } else { None }
    }

    /// Returns an expression that always gives the value with this code.
    pub fn constant(code: f64) -> Self {
        Self { root: Node::Constant(code), texts: Vec::new(), span: Span::NOWHERE }
    }

    /// Returns the expression's value, if the expression is a single constant.
    pub fn as_constant(&self) -> Option<f64> {
        match &self.root {
            Node::Constant(code) => Some(*code),
            _ => None,
        }
    }

    /// Returns the expression's text, if the expression is a single string literal.
    pub fn literal(&self) -> Option<&Name> {
        self.texts.first().filter(|_| self.as_constant().is_some())
    }

    /// Returns where the expression was written.
    pub fn span(&self) -> Span {
        self.span
    }
}

impl Variable {
    /// Compiles the name of a fact to write, such as `self.score`. Also returns the fact's type.
    pub fn compile(text: &Text, setting: NameScope<'_>) -> Result<(Self, Kind), Problem> {
        parser::parse_variable(text, setting)
    }
}
