//! The store of minds: each agent's running state trees, and what those wait for.

use std::ops::Index;

use glam::Vec3;
use pique_core::{AgentId, NEVER, Tick, prefetch};
use pique_statetree::{Instance as TreeInstance, Wake};
use smallvec::SmallVec;

use super::AGENTS_PER_JOB;
use super::agents::set_or_push;
use super::store::store;

use crate::pack::{Channels, Content, Tree};

/// What is private to one agent's thinking.
#[derive(Clone, Default)]
pub(crate) struct Mind {
    /// The agent's own tree.
    pub tree: TreeInstance,
    /// The tree of the role in each layer.
    pub roles: [Option<Box<RoleRun>>; 2],
    pub tickets: BodyTickets,
}

/// One run of the tree that plays a role.
#[derive(Clone)]
pub(crate) struct RoleRun {
    pub run_serial: u64,
    /// The index of the role's own tree, or `None` if the generic `UseInterest` tree plays it.
    pub custom_tree: Option<u32>,
    pub tree: TreeInstance,
    /// The tick at which a custom tree is given up.
    pub deadline: Tick,
}

impl RoleRun {
    /// The tree that this is a run of.
    pub fn definition<'a>(&self, content: &'a Content) -> &'a Tree {
        self.custom_tree.map_or(&content.use_interest, |index| &content.trees[index as usize].tree)
    }
}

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
    pub kept_walk: Option<Box<KeptWalk>>,
    /// Whether the role that takes the agent's body is a stop of its routine.
    pub is_using_stop: bool,
}

/// The walking that a role does beside its tasks: to keep up with its instance, or to keep a place in a queue.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct KeptWalk {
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

/// What a sleeping agent waits for, and what has changed since it last thought.
#[derive(Clone, Copy)]
pub(crate) struct Sleep {
    pub wake: Wake,
    pub changed: Channels,
}

store! {
    /// Every agent's mind, by slot.
    pub(crate) struct Minds, saved as SavedMinds {
        saved {
            minds: Vec<Mind>,
            /// This is apart from the minds, so that skipping the sleeping agents reads little memory.
            sleep: Vec<Sleep>,
            changed_for_all: Channels,
        }
        derived {
            /// Each sleep needs no attention before this tick. Reading these few bytes is all that most agents cost
            /// Think. A slot that is missing, as after a load, counts as 0.
            undisturbed_until: Vec<u32>,
        }
    }
}

impl Index<AgentId> for Minds {
    type Output = Mind;

    fn index(&self, id: AgentId) -> &Mind {
        &self.minds[id.index()]
    }
}

impl Minds {
    pub fn reserve(&mut self, count: usize) {
        self.minds.reserve_exact(count);
        self.sleep.reserve_exact(count);
    }

    /// Gives a new agent an empty mind, which thinks at the next chance.
    pub fn insert(&mut self, id: AgentId) {
        set_or_push(&mut self.minds, id, Mind::default());
        set_or_push(&mut self.sleep, id, Sleep { wake: Wake::EVERY_TICK, changed: Channels::empty() });
        self.disturb(id);
    }

    pub fn mind_mut(&mut self, id: AgentId) -> &mut Mind {
        &mut self.minds[id.index()]
    }

    pub fn tickets_mut(&mut self, id: AgentId) -> &mut BodyTickets {
        &mut self.mind_mut(id).tickets
    }

    /// Wakes an agent if its trees wait for one of these changes.
    pub fn notify(&mut self, id: AgentId, channels: Channels) {
        self.sleep[id.index()].changed |= channels;
        self.disturb(id);
    }

    fn disturb(&mut self, id: AgentId) {
        if let Some(tick) = self.undisturbed_until.get_mut(id.index()) {
            *tick = 0;
        }
    }

    /// Prefetches what answering one of an agent's requests writes.
    #[inline]
    pub fn prefetch(&self, slot: usize) {
        prefetch(&self.minds[slot].tickets);
        prefetch(&self.minds[slot].tickets.last_failure);
        prefetch(&self.sleep[slot]);
    }

    pub fn notify_all(&mut self, channels: Channels) {
        self.changed_for_all |= channels;
    }

    /// Makes an agent think at the next chance, whatever it is waiting for.
    pub fn force_wake(&mut self, id: AgentId) {
        self.sleep[id.index()].wake |= Wake::EVERY_TICK;
        self.notify(id, Channels::ROLE);
    }

    /// Keeps an agent from thinking until [`Minds::force_wake`].
    pub fn suspend(&mut self, id: AgentId) {
        self.sleep[id.index()].wake = Wake::NEVER;
    }

    /// Divides the minds among the jobs of Think, and hands them the changes that concern everyone.
    pub fn chunks_mut(&mut self) -> impl ExactSizeIterator<Item = MindsChunk<'_>> {
        let changed_for_all = std::mem::take(&mut self.changed_for_all);
        let sleepers = Self::sleepers(&mut self.sleep, &mut self.undisturbed_until);
        self.minds.chunks_mut(AGENTS_PER_JOB).zip(sleepers).enumerate().map(move |(job, (minds, sleepers))| {
            MindsChunk { first_slot: (job * AGENTS_PER_JOB) as u32, minds, sleepers, changed_for_all }
        })
    }

    /// Divides the means of waking agents among the jobs of Sense.
    pub fn sleepers_mut(&mut self) -> impl Iterator<Item = Sleepers<'_>> {
        Self::sleepers(&mut self.sleep, &mut self.undisturbed_until)
    }

    fn sleepers<'a>(sleep: &'a mut [Sleep], until: &'a mut Vec<u32>) -> impl ExactSizeIterator<Item = Sleepers<'a>> {
        until.resize(sleep.len(), 0);
        let columns = sleep.chunks_mut(AGENTS_PER_JOB).zip(until.chunks_mut(AGENTS_PER_JOB));
        columns.map(|(sleep, undisturbed_until)| Sleepers { sleep, undisturbed_until })
    }
}

/// What one job's agents wait for.
pub(crate) struct Sleepers<'a> {
    sleep: &'a mut [Sleep],
    undisturbed_until: &'a mut [u32],
}

impl Sleepers<'_> {
    pub fn prefetch(&self, id: AgentId) {
        prefetch(&self.sleep[id.index() % AGENTS_PER_JOB]);
    }

    /// [`Minds::notify`] for one of the job's agents.
    pub fn notify(&mut self, id: AgentId, channels: Channels) {
        self.sleep[id.index() % AGENTS_PER_JOB].changed |= channels;
        self.undisturbed_until[id.index() % AGENTS_PER_JOB] = 0;
    }
}

/// The minds of one job's agents.
pub(crate) struct MindsChunk<'a> {
    first_slot: u32,
    minds: &'a mut [Mind],
    sleepers: Sleepers<'a>,
    changed_for_all: Channels,
}

impl MindsChunk<'_> {
    /// Calls `think` with the slot, the mind and the changes of each agent that is due. It gives what to wait for next.
    /// `prepare` is called with each of those slots a little earlier, to prefetch what thinking will read.
    #[inline]
    pub fn wake_due(self, now: Tick, prepare: impl Fn(u32), mut think: impl FnMut(u32, &mut Mind, Channels) -> Wake) {
        const LOOKAHEAD: usize = 4;
        let Sleepers { sleep, undisturbed_until } = self.sleepers;
        let note = |tick: &mut u32, wake: Wake| *tick = wake.deadline().try_into().unwrap_or(u32::MAX);
        let latest = if self.changed_for_all.is_empty() { now.try_into().unwrap_or(u32::MAX) } else { u32::MAX };
        let (mut due, mut count) = ([0_u16; AGENTS_PER_JOB], 0);
        for (first, run) in (0..).step_by(8).zip(undisturbed_until.chunks(8)) {
            // This test of eight at once compiles to a few vector instructions.
            if run.first_chunk::<8>().is_some_and(|run| run.iter().fold(true, |all, &tick| all & (tick > latest))) {
                continue;
            }
            for (offset, &tick) in (first..).zip(run) {
                due[count % AGENTS_PER_JOB] = offset;
                count += usize::from(tick <= latest);
            }
        }
        due[..count].iter().for_each(|&offset| prefetch(&sleep[usize::from(offset)]));
        for index in 0..std::mem::take(&mut count) {
            let sleep = &mut sleep[usize::from(due[index])];
            if sleep.wake.is_due(now, (sleep.changed | self.changed_for_all).bits()) {
                due[count] = due[index];
                count += 1;
            } else {
                sleep.changed = Channels::empty();
                note(&mut undisturbed_until[usize::from(due[index])], sleep.wake);
            }
        }
        for index in 0..count + LOOKAHEAD {
            if let Some(&coming) = due[..count].get(index) {
                let mind = &self.minds[usize::from(coming)];
                prefetch(&mind.tree);
                prefetch(&mind.roles);
                prefetch(&mind.tickets.last_failure);
                prepare(self.first_slot + u32::from(coming));
            }
            if let Some(offset) = index.checked_sub(LOOKAHEAD).map(|index| usize::from(due[index])) {
                let changed = std::mem::take(&mut sleep[offset].changed) | self.changed_for_all;
                sleep[offset].wake = think(self.first_slot + offset as u32, &mut self.minds[offset], changed);
                note(&mut undisturbed_until[offset], sleep[offset].wake);
            }
        }
    }
}
