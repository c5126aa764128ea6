//! What is private to an agent's thinking, and what thinking asks of the world.

use glam::{Vec2, Vec3};
use pique_core::{AgentId, NEVER, Name, Tick};
use pique_interest::Phase;
use pique_statetree::{Instance, Wake};
use smallvec::SmallVec;

use super::Channels;
use crate::{Command, LeaveReason};

/// Columns, by agent slot.
#[derive(Clone, Default)]
pub(crate) struct Minds {
    pub minds: Vec<Mind>,
    /// Apart from the minds, so that passing over the sleepers reads little memory.
    pub sleep: Vec<Sleep>,
    /// The channels that have changed for everyone.
    pub changed_for_all: u64,
}

impl Minds {
    pub fn notify(&mut self, agent: AgentId, channels: u64) {
        self.sleep[agent.index()].changed |= channels;
    }

    /// Makes an agent think at the next chance, whatever it is waiting for.
    pub fn rouse(&mut self, agent: AgentId) {
        let sleep = &mut self.sleep[agent.index()];
        (sleep.wake, sleep.changed) = (sleep.wake | Wake::EVERY_TICK, sleep.changed | Channels::ROLE.bits());
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Sleep {
    pub wake: Wake,
    pub changed: u64,
}

#[derive(Clone, Default)]
pub(crate) struct Mind {
    pub tree: Instance,
    pub roles: [Option<Box<RoleRun>>; 2],
    pub will: Will,
}

/// One run of the tree that plays a role.
#[derive(Clone)]
pub(crate) struct RoleRun {
    pub run: u64,
    /// `None` for `UseInterest`.
    pub custom_tree: Option<u32>,
    pub tree: Instance,
    /// When a custom tree is given up.
    pub deadline: Tick,
}

/// The part of a mind that tasks write.
#[derive(Clone, Default)]
pub(crate) struct Will {
    pub last_ticket: u32,
    /// The tickets that tasks are waiting on.
    pub tickets: SmallVec<[OpenTicket; 1]>,
    /// Where the latest walk leads.
    pub heading: Vec3,
    /// How many legs of its patrol or its wandering it has done.
    pub legs: u32,
    /// Whether the latest walk failed, which is then taken to be why a role's own tree did.
    pub walk_failed: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct OpenTicket {
    pub number: u32,
    pub result: Option<Ending>,
    /// The tick of its timer.
    pub deadline: Tick,
    pub is_walk: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Ending {
    Done,
    /// It stopped beside those who fill the place.
    Crowded,
    Failed,
}

impl Will {
    /// A number for a request that nothing waits on. It is never 0, which tasks take to mean none.
    pub fn new_number(&mut self) -> u32 {
        self.last_ticket = self.last_ticket.wrapping_add(1).max(1);
        self.last_ticket
    }

    pub fn open(&mut self, is_walk: bool) -> u32 {
        let number = self.new_number();
        self.tickets.push(OpenTicket { number, result: None, deadline: NEVER, is_walk });
        number
    }

    pub fn ticket(&mut self, number: u32) -> Option<&mut OpenTicket> {
        self.tickets.iter_mut().find(|ticket| ticket.number == number)
    }

    pub fn close(&mut self, number: u32) -> Option<OpenTicket> {
        self.tickets.iter().position(|ticket| ticket.number == number).map(|index| self.tickets.remove(index))
    }
}

/// One run of a role, as an intent names it. An intent for a run that has ended meanwhile is dropped.
#[derive(Clone, Copy, Debug)]
pub(super) struct RunRef {
    pub layer: usize,
    pub run: u64,
}

/// What a thinking agent wants done, in Commit.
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
    Withdraw(OpenTicket),
    Face(Vec2),
    /// It has walked to the post of this version.
    Arrived {
        version: u32,
        is_on_the_spot: bool,
    },
    Publish(Option<i32>),
    /// Runs one of `Content::tree_actions`.
    Run {
        actions: u32,
        role: Option<RunRef>,
    },
    Command(Box<Command>),
    Began(RunRef, Phase),
    FollowTrail(RunRef),
    Finished(RunRef),
    Quit(RunRef, LeaveReason),
}
