//! What a thinking agent asks of the world.

use glam::{Vec2, Vec3};
use pique_core::{AgentId, Name};
use pique_interest::Phase;

use crate::api::{Command, LeaveReason};
use crate::pack::Channels;
use crate::sim::output::Warnings;
use crate::sim::state::{Layer, OpenTicket};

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
    Command(Box<Command>),
    /// Has the game cast the rays that tell whether the agent can touch a point.
    AskTouch(RunRef, Vec3),
    /// Keeps changes that the agent's own tree has not been shown for the next tick.
    KeepChanges(Channels),
    BeginPhase(RunRef, Phase),
    FollowTrail(RunRef),
    FinishRole(RunRef),
    LeaveRole(RunRef, LeaveReason),
}
