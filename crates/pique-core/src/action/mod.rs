//! The one action vocabulary, as data. Only the `pique` crate runs it.

mod compile;
mod source;
mod steps;

use std::any::Any;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub use compile::{ActionCompiler, Binder, Mention, Mentioned};
pub use source::{ActionSource, OverridesSource};
pub use steps::{Listing, Steps};

use crate::expression::{Expression, Variable};
use crate::source::Span;
use crate::{AlertId, DefinitionId, FactId, Kind, Name, NamedActionId, TagId, Value};

/// One compiled action.
#[derive(Clone, Debug)]
pub enum Step {
    /// Does something to self. With no self, it does nothing.
    OnSelf(SelfStep),
    /// Does something to the world.
    OnWorld(WorldStep),
    /// Writes a fact of the given type.
    Set(Variable, Kind, Expression),
    /// Runs one of the game's actions.
    Call(Call),
    /// Runs a named list.
    Run(NamedActionId, Span),
    /// Runs a list.
    All(Steps),
    /// Runs one branch, picked by weight on the stream with this key.
    Random(u64, Vec<(f64, Steps)>),
    /// Runs the first list if the condition holds, and the second if it does not.
    If(Expression, Steps, Steps),
    /// Runs at the end of the tick.
    Later(Steps),
    /// Runs in a later tick.
    After {
        /// The delay.
        seconds: Expression,
        /// Whether it is dropped if self has left its role by then.
        tied_to_role: bool,
        /// What runs.
        steps: Steps,
    },
    /// Runs with self and the target swapped.
    OnTarget(Steps),
    /// Runs with each agent in range as self.
    InRadius(Expression, Steps),
    /// Runs with each instance in range as source.
    OnInterests(DefinitionId, Expression, Steps),
}

/// An action on self.
#[derive(Clone, Debug)]
pub enum SelfStep {
    /// Gives a tag, or takes it away.
    SetTag(TagId, bool),
    /// Sets the alert level.
    SetAlert(AlertId),
    /// Sets the alert level, unless it is higher already.
    RaiseAlert(AlertId),
    /// Speaks.
    Say(Line),
    /// Plays an animation.
    Animate(Name),
    /// Knocks it out.
    KnockOut,
    /// Brings it round.
    WakeUp,
    /// Takes it out of the world.
    Despawn,
    /// Moves its post, and puts it there.
    Teleport([f32; 3]),
    /// Moves its post, to which it walks or runs.
    MoveTo {
        /// The new post.
        to: [f32; 3],
        /// Whether it runs.
        run: bool,
    },
    /// Takes a seat, in any role or in the one named.
    Use(Label, Option<Name>),
    /// Leaves its role.
    Leave,
    /// Learns of an instance without sensing it.
    Notify(Label),
    /// Passes what it knows to the allies who hear it within this range.
    Tell(Expression),
    /// Stands, crouches or lies down.
    SetStance(Stance),
    /// Sets how sharp its eyes are, as a factor.
    SetAcuity(Expression),
    /// Sends an event to its trees.
    Send(Name),
    /// Takes one of the choices that its conversation offers it.
    Choose(u32),
    /// Raises a situation for its rules.
    Raise(Box<Raise>),
    /// Marks a place for its allies.
    Ping(Name),
    /// Turns it and the target to each other, and starts an animation on each.
    Duet(Name, Name),
}

/// A compiled `Situation` or `Raise`.
#[derive(Clone, Debug)]
pub struct Raise {
    /// The key of the situation's name.
    pub key: u64,
    /// The values that facts have for this call alone.
    pub facts: Vec<(Passed, Value)>,
    /// Where the name was written.
    pub span: Span,
}

/// A fact that is passed with a situation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Passed {
    /// One of the agent's for whom it is raised.
    Agent(FactId),
    /// One of the world's.
    World(FactId),
}

/// An action on the world.
#[derive(Clone, Debug)]
pub enum WorldStep {
    /// Makes an instance.
    Spawn(Box<Spawn>),
    /// Removes an instance.
    RemoveInterest(Label),
    /// Moves or locks a door: the one named, or else the one that owns the source.
    Door(Option<Name>, DoorChange),
    /// Switches a light on or off: the one named, or else the one nearest to the context's position.
    Light(Option<Name>, bool),
    /// Tells the game something.
    Signal(Name),
    /// Gives a cue to the roles of the source's activation.
    Cue(Name),
}

/// What happens to a door.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum DoorChange {
    /// It opens, even if it was locked.
    Open,
    /// It shuts, as soon as nobody stands in it.
    Close,
    /// It shuts as for `Close`, and NPCs cannot open it.
    Lock,
    /// NPCs can open it again.
    Unlock,
}

/// How an agent holds itself.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename = "stance")]
#[non_exhaustive]
pub enum Stance {
    /// Upright.
    #[default]
    Standing,
    /// Low enough to hide behind cover.
    Crouching,
    /// Flat on the floor.
    Prone,
}

/// Who hears a line.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename = "audience")]
#[non_exhaustive]
pub enum Audience {
    /// The one who speaks.
    Speaker,
    /// The speaker's side.
    Allies,
    /// The other sides.
    Enemies,
    /// Those who watch.
    Spectators,
}

/// A line of speech.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Line {
    /// The words.
    pub text: Name,
    /// What stands for them in audio and translation, if they are from a script.
    pub id: Option<Name>,
    /// Who hears them.
    pub audience: Arc<[Audience]>,
    /// It cuts in on a line of lower priority.
    pub priority: i32,
    /// How long it lasts, if not by its length.
    pub seconds: Option<f64>,
}

impl Line {
    /// A line for everyone, at priority 0.
    pub fn plain(text: Name) -> Self {
        let audience = [Audience::Speaker, Audience::Allies, Audience::Enemies, Audience::Spectators].into();
        Self { text, id: None, audience, priority: 0, seconds: None }
    }
}

/// Names an instance.
#[derive(Clone, Debug)]
pub enum Label {
    /// The context's own.
    This,
    /// The newest with this label.
    Named(Name),
}

/// Where a spawned instance is put.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename = "place")]
pub enum SpawnAt {
    /// At the context's position.
    #[default]
    Here,
    /// At self, who is then its cause.
    Agent,
    /// At the target.
    Target,
}

/// A compiled `Spawn`.
#[derive(Clone, Debug)]
pub struct Spawn {
    /// What is made.
    pub definition: DefinitionId,
    /// Its label.
    pub label: Option<Name>,
    /// Where it is put.
    pub at: SpawnAt,
    /// Whether it rides on that agent.
    pub attach: bool,
    /// Whether it ends with what spawned it.
    pub bound: bool,
    /// Whether it joins its parent's family.
    pub inherit_history: bool,
    /// How it differs from its definition.
    pub overrides: Overrides,
    /// Where the definition's name was written.
    pub span: Span,
}

/// How one instance differs from its definition.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Overrides {
    /// Its priority.
    pub priority: Option<i32>,
    /// The range of each of its senses, in metres.
    pub range: Option<f32>,
    /// Its lifespan, in seconds.
    pub lifespan: Option<f64>,
    /// The way that it faces, in degrees, which turns its seats.
    pub facing: Option<f32>,
    /// Starting values of its facts, each as a code, and as text if it is text.
    pub facts: Vec<(FactId, f64, Option<Name>)>,
}

impl Overrides {
    /// Gives one fact another starting value.
    pub fn set_fact(&mut self, fact: FactId, value: Value) {
        let code = value.code();
        self.facts.push((fact, code, if let Value::Text(text) = value { Some(text) } else { None }));
    }
}

/// A use of something that the game registered, with its parameters.
#[derive(Clone, Debug)]
pub struct Call {
    /// The registered name.
    pub name: Name,

    /// The parameters as the game's own type.
    pub parameters: Arc<dyn Any + Send + Sync>,
}

impl Step {
    /// The lists inside it.
    pub fn children(&self) -> Vec<&Steps> {
        match self {
            Self::OnSelf(_) | Self::OnWorld(_) | Self::Set(..) | Self::Call(_) | Self::Run(..) => Vec::new(),
            Self::Random(_, branches) => branches.iter().map(|(_, steps)| steps).collect(),
            Self::If(_, then, otherwise) => vec![then, otherwise],
            Self::All(steps)
            | Self::Later(steps)
            | Self::After { steps, .. }
            | Self::OnTarget(steps)
            | Self::InRadius(_, steps)
            | Self::OnInterests(_, _, steps) => vec![steps],
        }
    }
}
