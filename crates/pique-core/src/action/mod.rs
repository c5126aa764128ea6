//! Compiled actions, as data. The `pique` crate holds the interpreter that runs them.

mod compile;
mod routine;
mod source;
mod steps;
mod template;

use std::any::Any;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub use compile::{ActionCompiler, Binder, Mention, MentionKind, WrittenLine};
pub use routine::{Routine, Stop};
pub use source::{ActionSource, OverridesSource, StopSource};
pub use steps::{Listing, Steps};
pub use template::Template;

use crate::expression::{Expression, Party, Variable};
use crate::source::Span;
use crate::{AlertId, DefinitionId, FactId, Kind, Name, NamedActionId, TagId, Value};

/// One compiled action.
#[derive(Clone, Debug)]
pub enum Step {
    /// Does something to self. It does nothing if the context has no self.
    OnSelf(SelfStep),
    /// Does something to the world.
    OnWorld(WorldStep),
    /// Writes a fact of the given type.
    Set(Variable, Kind, Expression),
    /// Runs one of the game's actions.
    Call(Call),
    /// Runs a named list of actions.
    Run(NamedActionId, Span),
    /// Runs a list of actions.
    All(Steps),
    /// Runs one branch, which is picked by weight with the random stream that has this key.
    Random(u64, Vec<(f64, Steps)>),
    /// Runs the first list if the condition holds, and the second if it does not.
    If(Expression, Steps, Steps),
    /// Runs a list at the end of the tick.
    Later(Steps),
    /// Runs a list in a later tick.
    After {
        /// The delay.
        seconds: Expression,
        /// Whether the list is dropped if self has left its role by then.
        tied_to_role: bool,
        /// The list to run.
        steps: Steps,
    },
    /// Runs a list with self and the target swapped.
    OnTarget(Steps),
    /// Runs a list once for each agent in range, with that agent as self.
    InRadius(Expression, Steps),
    /// Runs a list once for each instance in range, with that instance as the source.
    OnInterests(DefinitionId, Expression, Steps),
}

/// An action on self, the agent that the action runs for.
#[derive(Clone, Debug)]
pub enum SelfStep {
    /// Adds or removes a tag.
    SetTag(TagId, bool),
    /// Sets the alert level.
    SetAlert(AlertId),
    /// Sets the alert level, unless it is higher already.
    RaiseAlert(AlertId),
    /// Speaks a line.
    Say(Line),
    /// Speaks a line whose words are filled in first.
    SayTemplate(Box<(Line, Template)>),
    /// Plays an animation.
    Animate(Name),
    /// Knocks the agent out.
    KnockOut,
    /// Wakes an agent that is knocked out.
    WakeUp,
    /// Removes the agent from the world.
    Despawn,
    /// Moves the agent's post, and puts the agent there.
    Teleport([f32; 3]),
    /// Moves the agent's post. The agent then walks or runs to it.
    MoveTo {
        /// The new post.
        to: [f32; 3],
        /// Whether the agent runs.
        run: bool,
    },
    /// Takes a seat in an instance, either in the named role or in any role.
    Use(Label, Option<Name>),
    /// Leaves the agent's role.
    Leave,
    /// Makes the agent aware of an instance that it has not sensed.
    Notify(Label),
    /// Passes what the agent knows to the allies who hear it within this range.
    Tell(Expression),
    /// Makes the agent stand, crouch or lie down.
    SetStance(Stance),
    /// Sets the factor for how sharp the agent's eyes are.
    SetAcuity(Expression),
    /// Sends an event to the agent's trees.
    Send(Name),
    /// Takes one of the choices that the agent's conversation offers.
    Choose(u32),
    /// Raises a situation for the agent's rules.
    Raise(Box<Raise>),
    /// Marks a place for the agent's allies.
    Ping(Name),
    /// Turns the agent and the target toward each other, and starts an animation on each.
    Duet(Name, Name),
    /// Treats the target as an enemy for this many seconds.
    TreatAsEnemy(Expression),
    /// Stops treating the target as an enemy.
    Forgive,
    /// Passes what the agent knows to every ally who has this tag.
    Radio(TagId),
    /// Starts to carry the source.
    PickUp,
    /// Leaves the source, or else all that the agent has picked up, at its feet.
    PutDown,
    /// Gives the agent a routine, in place of its patrol.
    SetRoutine(Arc<Routine>),
}

/// A compiled `Situation` or `Raise`.
#[derive(Clone, Debug)]
pub struct Raise {
    /// The hash of the situation's name.
    pub key: u64,
    /// The values that override facts while this one situation is handled.
    pub facts: Vec<(OverriddenFact, Value)>,
    /// Where the name was written.
    pub span: Span,
}

/// A fact whose value is overridden while a situation is handled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OverriddenFact {
    /// A fact of the agent that the situation is raised for.
    Agent(FactId),
    /// A fact of the world.
    World(FactId),
}

/// An action on the world.
#[derive(Clone, Debug)]
pub enum WorldStep {
    /// Spawns an instance of an interest.
    Spawn(Box<Spawn>),
    /// Removes an instance.
    RemoveInterest(Label),
    /// Opens, closes, locks or unlocks a door. With no name, it acts on the door that owns the source.
    Door(Option<Name>, DoorChange, Span),
    /// Switches a light on or off. With no name, it acts on the light that is nearest to the context's position.
    Light(Option<Name>, bool, Span),
    /// Sends a signal to the game.
    Signal(Name),
    /// Sends a cue to the roles of the source's activation.
    Cue(Name),
}

/// A change to a door.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum DoorChange {
    /// The door opens, even if it was locked.
    Open,
    /// The door shuts as soon as nobody stands in it.
    Close,
    /// The door shuts as it does for `Close`, and NPCs cannot open it.
    Lock,
    /// NPCs can open the door again.
    Unlock,
}

/// An agent's posture.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename = "stance")]
#[non_exhaustive]
pub enum Stance {
    /// The agent stands upright.
    #[default]
    Standing,
    /// The agent is low enough to hide behind cover.
    Crouching,
    /// The agent lies flat on the floor.
    Prone,
}

/// A group of listeners that may hear a line.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename = "audience")]
#[non_exhaustive]
pub enum Audience {
    /// The agent who speaks.
    Speaker,
    /// The speaker's side.
    Allies,
    /// The other sides.
    Enemies,
    /// The observers who only watch.
    Spectators,
}

/// A line of speech.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Line {
    /// The words.
    pub text: Name,
    /// The id that audio and translations use for the line.
    pub id: Option<Name>,
    /// The groups that hear the line.
    pub audience: Arc<[Audience]>,
    /// The line interrupts any line of a lower priority.
    pub priority: i32,
    /// How long the line lasts. With `None`, the duration follows from the length of the text.
    pub seconds: Option<f64>,
    /// The line is left out if anyone within this many metres has just begun it. A line is saved by serde only once
    /// that has been settled.
    #[serde(skip)]
    pub no_chorus: Option<f32>,
}

impl Line {
    /// The start of the id of a `Say` or a `Line` that is not given one.
    pub const DERIVED_ID_PREFIX: &str = "say_";
    /// Returns a line that everyone hears, at priority 0.
    pub fn plain(text: Name) -> Self {
        let audience = [Audience::Speaker, Audience::Allies, Audience::Enemies, Audience::Spectators].into();
        Self { text, id: None, audience, priority: 0, seconds: None, no_chorus: None }
    }
}

/// A reference to an instance.
#[derive(Clone, Debug)]
pub enum Label {
    /// The instance that the action runs for, written `$this`.
    This,
    /// The newest instance with this label.
    Named(Name),
    /// The instance that a fact refers to.
    Fact(Party),
}

/// Where a spawned instance is put.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename = "place")]
pub enum SpawnAt {
    /// The instance is put at the context's position.
    #[default]
    Here,
    /// The instance is put at self, and self is recorded as its cause.
    Agent,
    /// The instance is put at the target.
    Target,
}

/// A compiled `Spawn`.
#[derive(Clone, Debug)]
pub struct Spawn {
    /// The interest to spawn.
    pub definition: DefinitionId,
    /// The label of the new instance.
    pub label: Option<Name>,
    /// Where the instance is put.
    pub at: SpawnAt,
    /// Whether the instance moves with the agent that it is put at.
    pub attach: bool,
    /// Whether the instance is removed when whatever spawned it ends.
    pub bound: bool,
    /// Whether the instance joins its parent's family.
    pub inherit_history: bool,
    /// The values that the instance has in place of its definition's.
    pub overrides: Overrides,
    /// Where the definition's name was written.
    pub span: Span,
}

/// The values that one instance has in place of its definition's.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Overrides {
    /// The instance's priority.
    pub priority: Option<i32>,
    /// The range of each of the instance's senses, in metres.
    pub range: Option<f32>,
    /// The instance's lifespan, in seconds.
    pub lifespan: Option<f64>,
    /// The direction that the instance faces, in degrees. Its seats turn with it.
    pub facing: Option<f32>,
    /// The starting values of the instance's facts. Each is held as a code, and a text is also held as a string.
    pub facts: Vec<(FactId, f64, Option<Name>)>,
}

impl Overrides {
    /// Overrides the starting value of one fact.
    pub fn set_fact(&mut self, fact: FactId, value: Value) {
        let code = value.code();
        self.facts.push((fact, code, if let Value::Text(text) = value { Some(text) } else { None }));
    }
}

/// A use of an action or a behaviour that the game registered, with its parameters.
#[derive(Clone, Debug)]
pub struct Call {
    /// The registered name.
    pub name: Name,

    /// The parameters, parsed into the game's own type.
    pub parameters: Arc<dyn Any + Send + Sync>,
}

impl Step {
    /// Returns the expressions of this step itself, and not those of the lists that are nested in it.
    pub fn expressions(&self) -> Vec<&Expression> {
        match self {
            Self::Set(_, _, one)
            | Self::If(one, ..)
            | Self::After { seconds: one, .. }
            | Self::InRadius(one, _)
            | Self::OnInterests(_, one, _)
            | Self::OnSelf(SelfStep::Tell(one) | SelfStep::SetAcuity(one) | SelfStep::TreatAsEnemy(one)) => vec![one],
            Self::OnSelf(SelfStep::SayTemplate(line)) => line.1.parts.iter().map(|part| &part.1).collect(),
            _ => Vec::new(),
        }
    }

    /// Returns every list that this step can cause to run: its children, and those of the stops of a routine that it sets.
    pub fn inner_lists(&self) -> impl Iterator<Item = &Steps> {
        let routine = if let Self::OnSelf(SelfStep::SetRoutine(routine)) = self { Some(routine) } else { None };
        self.children().into_iter().chain(routine.into_iter().flat_map(|it| it.stops.iter().map(|stop| &stop.run)))
    }

    /// Returns the lists that are nested directly in this step.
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
