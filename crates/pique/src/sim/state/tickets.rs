//! The part of a mind that tracks its requests to its body, and why a walk has failed.

use glam::Vec3;
use pique_core::{NEVER, Tick};
use smallvec::SmallVec;

/// What an agent's tasks have asked of its body, and how far they have got.
#[derive(Clone, Default)]
pub(crate) struct BodyTickets {
    pub last_number: u32,
    /// The tickets that tasks are waiting on.
    pub open: SmallVec<[OpenTicket; 1]>,
    /// Where the latest walk leads.
    pub walk_goal: Vec3,
    /// How many legs of its patrol or its wandering the agent has done.
    pub legs_walked: u32,
    /// Whether the latest walk failed. If a role's tree then fails, the interest is taken to be unreachable.
    pub walk_failed: bool,
    pub last_failure: Option<Box<FailedWalk>>,
    pub background_walk: Option<Box<BackgroundWalk>>,
    /// Whether the role that takes the agent's body is a stop of its routine.
    pub is_using_stop: bool,
}

/// The walking that a role does beside its tasks: to keep up with its instance, or to keep a place in a queue.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct BackgroundWalk {
    /// The ticket of the latest walk, or 0.
    pub ticket: u32,
    /// The tick at which the walk is next looked at, unless it ends sooner.
    pub next_check: Tick,
    /// The tick at which the agent began.
    pub since: Tick,
    /// Whether the agent has caught up.
    pub is_there: bool,
}

/// Why an agent did not get to where it was going, or could do nothing there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum WalkFailure {
    NoRoute,
    Stuck,
    RefusedByGame,
    TimedOut,
    GoalKeptMoving,
    /// A wall, a window, a shut door or a floor is between the agent and its instance.
    NoTouch,
    /// The instance has been moved away.
    NotThere,
    SeatTaken,
    /// The goal of an `At` or a `Nearest` does not exist, or is an enemy whom the agent knows nothing of.
    NoGoal,
    /// A place query found no point that it could choose.
    NoPlace,
}

impl WalkFailure {
    /// The cause, as the end of a sentence about an agent.
    pub fn in_words(self) -> &'static str {
        match self {
            Self::NoRoute => "there is no route",
            Self::Stuck => "it was stuck, blocked by other bodies with no way round them",
            Self::RefusedByGame => "the game answered that the body cannot get there",
            Self::TimedOut => "the game did not answer in time",
            Self::GoalKeptMoving => "the goal kept moving for too long",
            Self::NoTouch => "it cannot touch what it came for, because of a wall, a window, a shut door or a floor",
            Self::NotThere => "what it came for is no longer there",
            Self::NoGoal => "its goal names nothing that exists, or an enemy whom it has not perceived",
            Self::NoPlace => "no point of its `Best` could be chosen",
            Self::SeatTaken => "someone is standing on its seat",
        }
    }
}

/// An agent's last walk that failed, which `why` reports.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct FailedWalk {
    pub cause: WalkFailure,
    pub goal: Vec3,
    pub at: Tick,
    /// Whether no walk has arrived since.
    pub is_latest: bool,
    /// How many walks have failed in a row, or to this goal, counting this one.
    pub count: u32,
}

#[derive(Clone, Copy)]
pub(crate) struct OpenTicket {
    pub number: u32,
    pub result: Option<TicketResult>,
    /// The tick of the ticket's timer.
    pub deadline: Tick,
    pub is_walk: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TicketResult {
    Done,
    /// Other bodies fill the goal, and this one has stopped beside them.
    Crowded,
    Failed,
}

impl BodyTickets {
    /// The index of the stop of its routine that the agent is at, or is going to.
    pub fn stop_of(&self, routine: &pique_core::action::Routine) -> usize {
        // A stop that uses an instance is counted as made when the use begins.
        self.legs_walked.wrapping_sub(self.is_using_stop.into()) as usize % routine.stops.len().max(1)
    }

    pub fn record_failure(&mut self, cause: WalkFailure, goal: Vec3, at: Tick) {
        let earlier = self.last_failure.as_deref().filter(|earlier| earlier.is_latest || earlier.goal == goal);
        let count = earlier.map_or(1, |earlier| earlier.count.saturating_add(1));
        self.last_failure = Some(Box::new(FailedWalk { cause, goal, at, is_latest: true, count }));
    }

    /// The cause of the failure of the latest walk, if that has failed.
    pub fn latest_failure(&self) -> Option<WalkFailure> {
        self.last_failure.as_ref().filter(|failure| failure.is_latest).map(|failure| failure.cause)
    }

    /// A number for a request. It is never 0, which tasks take to mean that they have no ticket.
    pub fn next_number(&mut self) -> u32 {
        self.last_number = self.last_number.wrapping_add(1).max(1);
        self.last_number
    }

    /// Opens a ticket for a task to wait on.
    pub fn open(&mut self, is_walk: bool) -> u32 {
        let number = self.next_number();
        self.open.push(OpenTicket { number, result: None, deadline: NEVER, is_walk });
        number
    }

    pub fn get_mut(&mut self, number: u32) -> Option<&mut OpenTicket> {
        self.open.iter_mut().find(|ticket| ticket.number == number)
    }

    pub fn close(&mut self, number: u32) -> Option<OpenTicket> {
        self.open.iter().position(|ticket| ticket.number == number).map(|index| self.open.remove(index))
    }
}
