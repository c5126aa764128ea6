//! Commands, which are calls on a world in the form of data, and the types that they carry.

use std::sync::Arc;

use crossbeam::channel::Sender;
use pique_core::action::{Listing, Stance, Steps};
use pique_core::{AgentId, Name, Value};
use serde::{Deserialize, Serialize};

use super::{
    AgentSpec, Body, DependentId, DependentSpec, Detail, DoorSpec, DoorState, FixtureKind, InterestId, InterestSpec,
    LightSpec, LinkSpec, ObserverId, Outcome, Situation, Subject, Ticket, Viewpoint, Visibility,
};

/// A compiled list of actions, from [`Pack::action`](crate::Pack::action) or
/// [`Pack::compile_actions`](crate::Pack::compile_actions). In a world that runs a different pack, as after a reload,
/// the list is compiled again each time that it runs.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(from = "Listing", into = "Listing")]
pub struct Actions(Form);

#[derive(Clone, Debug)]
enum Form {
    /// The steps, which are valid only for the content with this identity.
    Compiled(Arc<()>, Steps),
    /// The source text, which is what a deserialised list holds.
    Written(Listing),
}

impl Actions {
    /// Wraps steps that were compiled for the content with this identity.
    pub(crate) fn new(identity: &Arc<()>, steps: Steps) -> Self {
        Self(Form::Compiled(identity.clone(), steps))
    }

    /// Returns the compiled steps, if they were compiled for the content with this identity.
    pub(crate) fn compiled_for(&self, identity: &Arc<()>) -> Option<&Steps> {
        match &self.0 {
            Form::Compiled(own, steps) if Arc::ptr_eq(own, identity) => Some(steps),
            _ => None,
        }
    }
}

#[doc(hidden)]
impl From<Listing> for Actions {
    fn from(listing: Listing) -> Self {
        Self(Form::Written(listing))
    }
}

#[doc(hidden)]
impl From<Actions> for Listing {
    fn from(actions: Actions) -> Self {
        match actions.0 {
            Form::Compiled(_, steps) => steps.listing(0),
            Form::Written(listing) => listing,
        }
    }
}

/// The agents, position and source that an action runs with. The default has no agents, and is at the origin.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ActionContext {
    /// The agent that the action calls `self`.
    pub agent: Option<AgentId>,
    /// The agent that the action calls `target`.
    pub target: Option<AgentId>,
    /// The position. With `None`, the source's position is used, or else `self`'s.
    pub position: Option<[f32; 3]>,
    /// The instance that the action calls `source`.
    pub source: Option<InterestId>,
}

impl ActionContext {
    /// Makes a context with that agent as `self`.
    pub fn agent(agent: AgentId) -> Self {
        Self { agent: Some(agent), ..Self::default() }
    }

    /// Makes a context at a position, with no `self`.
    pub fn at(position: impl Into<[f32; 3]>) -> Self {
        Self { position: Some(position.into()), ..Self::default() }
    }

    /// Returns the same context with a target.
    #[must_use]
    pub fn with_target(self, target: AgentId) -> Self {
        Self { target: Some(target), ..self }
    }
}

/// The owner of a fact.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum FactOwner {
    /// An agent.
    Agent(AgentId),
    /// An instance of an interest.
    Interest(InterestId),
    /// The world.
    World,
}

/// A call on a world, for code that cannot make it directly: another thread, or a game's action, task or behaviour.
///
/// Each command does what the [`World`](crate::World) method of the same name does. A refused command becomes a
/// diagnostic.
// Replays store a command by its index in this list, so add new commands at the end.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Command {
    /// Runs compiled actions.
    Run(Actions, ActionContext),
    /// Runs one of the pack's named actions.
    RunNamed(Name, ActionContext),
    /// Spawns an agent.
    SpawnAgent(AgentSpec),
    /// Spawns an interest.
    SpawnInterest(InterestSpec),
    /// Despawns an agent.
    Despawn(AgentId),
    /// Removes an interest.
    RemoveInterest(InterestId),
    /// Sets a fact.
    SetFact(FactOwner, Name, Value),
    /// Writes a body's position and facing.
    SetPose(AgentId, [f32; 3], f32),
    /// Answers a ticket.
    Answer(Ticket, Outcome),
    /// Moves an interest.
    MoveInterest(InterestId, [f32; 3]),
    /// Gives a tag, or takes it away.
    SetTag(AgentId, Name, bool),
    /// Makes an agent stand, crouch or lie down.
    SetStance(AgentId, Stance),
    /// Moves an agent's post.
    MoveTo(AgentId, [f32; 3]),
    /// Gives an agent a patrol.
    SetPatrol(AgentId, Vec<[f32; 3]>),
    /// Aligns a body with a point and a facing, and makes it play an animation.
    Perform(AgentId, Name, [f32; 3], f32),
    /// Gives an agent a seat in the named role, or in any role if none is named.
    UseInterest(AgentId, InterestId, Option<Name>),
    /// Makes an agent leave its role.
    Leave(AgentId),
    /// Takes one of a conversation's choices.
    Choose(AgentId, u32),
    /// Makes an instance known to an agent.
    Notify(AgentId, InterestId),
    /// Opens or shuts a door, optionally as the act of an agent.
    SetDoor(Name, bool, Option<AgentId>),
    /// Raises a situation.
    Raise(Situation, ActionContext),
    /// Defines a region, which is the named box between two corners.
    SetRegion(Name, [f32; 3], [f32; 3]),
    /// Adds a dependent.
    AddDependent(DependentSpec),
    /// Removes a dependent.
    RemoveDependent(DependentId),
    /// Adds an observer.
    AddObserver(Viewpoint),
    /// Removes an observer.
    RemoveObserver(ObserverId),
    /// Reveals something to a side, or hides it.
    SetVisibility(Viewpoint, Subject, Visibility),
    /// Fixes an agent's level of detail, or leaves it to its distance from the players.
    SetDetail(AgentId, Option<Detail>),
    /// Declares one of the game's own doors.
    AddDoor(DoorSpec),
    /// Declares one of the game's own lights.
    AddLight(LightSpec),
    /// Declares one of the game's own links.
    AddLink(LinkSpec),
    /// Removes a door, a light, a link or a region that the game has declared.
    RemoveFixture(FixtureKind, Name),
    /// Gives a door a state, optionally as the act of an agent.
    SetDoorState(Name, DoorState, Option<AgentId>),
    /// Switches a light on or off, optionally as the act of an agent.
    SetLight(Name, bool, Option<AgentId>),
    /// Starts an agent across a link.
    EnterLink(AgentId, Name),
    /// Ends an agent's crossing of a link.
    LeaveLink(AgentId),
    /// Changes who moves an agent's body.
    SetBody(AgentId, Body),
    /// Sets whether each line lasts until the game answers it.
    SetRecordedVoices(bool),
    /// Moves an agent's post, and has it run there.
    RunTo(AgentId, [f32; 3]),
}

/// Sends commands to a world from any thread. They are carried out at the start of its next step, in the order sent.
#[derive(Clone, Debug)]
pub struct Remote(pub(crate) Sender<Command>);

impl Remote {
    /// Returns false if the world has been dropped.
    pub fn send(&self, command: Command) -> bool {
        self.0.send(command).is_ok()
    }
}
