//! What a thinking agent asks of the world.

use glam::{Vec2, Vec3};
use pique_core::{AgentId, Name};
use pique_interest::Phase;

use crate::api::{Command, LeaveReason};
use crate::pack::Channels;
use crate::sim::output::Warnings;
use crate::sim::state::{BatchedQuery, InstanceHandle, Layer, OpenTicket, QueryReport, QueryRequest};

/// The output of one job of Think.
#[derive(Default)]
pub(crate) struct ThinkJob {
    pub(super) intents: Vec<(AgentId, Intent)>,
    pub(super) warnings: Warnings,
}

/// Names one run of a role's tree. An intent for a run that has ended by the time of Commit is dropped.
#[derive(Clone, Copy, Debug)]
pub(super) struct RunRef {
    pub layer: Layer,
    pub run_serial: u64,
}

/// Something that an agent wants done in the Commit phase.
pub(super) enum Intent {
    Walk {
        ticket: u32,
        to: Vec3,
        within: f32,
        speed: f32,
    },
    Animate {
        ticket: u32,
        animation: Name,
        seconds: Option<f64>,
        is_open_ended: bool,
        role: Option<RunRef>,
    },
    /// Calls off what a task had asked of the body.
    Withdraw(OpenTicket),
    Face(Vec2),
    /// The agent has walked to the post that had this version.
    ArriveAtPost {
        version: u32,
        is_on_the_spot: bool,
    },
    /// The agent's own tree has entered a state with this priority.
    SetTreePriority(Option<i32>),
    /// Runs one of `Content::tree_actions`.
    RunActions {
        index: u32,
        role: Option<RunRef>,
    },
    /// A command of the game's own task, with the role whose tree runs that task.
    Command(Box<Command>, Option<RunRef>),
    /// Has the game cast the rays that tell whether the agent can touch a point.
    AskTouch(RunRef, Vec3),
    /// Asks for a turn to run a place query.
    AskToQuery(QueryRequest),
    /// Has the game cast the rays of the place query with this key.
    AskLines(u64, Box<BatchedQuery>),
    /// Keeps what a place query has found, and may reserve its best point.
    ChoosePlace {
        report: Box<QueryReport>,
        reserves: bool,
    },
    /// Keeps changes that the agent's own tree has not been shown for the next tick.
    KeepChanges(Channels),
    BeginPhase(RunRef, Phase),
    FollowTrail(RunRef),
    /// Updates where the agent believes an instance to be, which it is keeping up with.
    Track(InstanceHandle, Vec3),
    /// Uses an instance for a stop of the agent's routine.
    UseForStop(InstanceHandle),
    /// Runs the actions of a routine's stop.
    RunForStop(pique_core::action::Steps),
    FinishRole(RunRef),
    LeaveRole(RunRef, LeaveReason),
}
