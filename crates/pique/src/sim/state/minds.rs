//! The store of minds: each agent's running state trees, and what those wait for.

use std::ops::Index;

use pique_core::{AgentId, Tick, prefetch};
use pique_statetree::{Instance as TreeInstance, Wake};

use super::AGENTS_PER_JOB;
use super::agents::set_or_push;
use super::store::store;
use super::tickets::BodyTickets;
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
