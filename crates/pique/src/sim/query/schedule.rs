//! Whose turn it is in which tick, for looks and for the other tests that are made a few times a second.

use std::ops::Range;

use pique_core::Tick;

use crate::api::Detail;
use crate::sim::state::{AGENTS_PER_BLOCK, AGENTS_PER_JOB};

/// An agent's distance from the players, and what has faded from its memory, are checked once in this many look
/// periods, which is about a second.
const PERIODS_BETWEEN_FULL_CHECKS: Tick = 5;

/// A block of agents whose look period comes round in this tick.
pub(crate) struct DueBlock {
    pub slots: Range<usize>,
    turn: Tick,
}

impl DueBlock {
    pub fn is_full_check(&self) -> bool {
        self.turn.is_multiple_of(PERIODS_BETWEEN_FULL_CHECKS)
    }

    /// Whether the block's agents at a level of detail look in this period.
    #[inline]
    pub fn looks_at(&self, detail: Detail) -> bool {
        detail == Detail::Full || self.turn.is_multiple_of(detail.factor().into())
    }
}

/// The slots of one job's agents.
pub(crate) fn slots_of_job(job: usize, slot_count: usize) -> Range<usize> {
    job * AGENTS_PER_JOB..slot_count.min((job + 1) * AGENTS_PER_JOB)
}

/// The blocks among one job's slots that are due in a tick.
pub(crate) fn due_blocks(slots: Range<usize>, now: Tick, period: Tick) -> impl Iterator<Item = DueBlock> {
    let (first, periods) = ((slots.start / AGENTS_PER_BLOCK) as Tick, now / period);
    let first_due = first + (now % period + period - first % period) % period;
    (first_due as usize..slots.end.div_ceil(AGENTS_PER_BLOCK)).step_by(period as usize).map(move |block| DueBlock {
        slots: block * AGENTS_PER_BLOCK..slots.end.min((block + 1) * AGENTS_PER_BLOCK),
        // Adding the block's number spreads the rarer looks of a lower detail evenly over the ticks.
        turn: periods + block as Tick,
    })
}

/// Whether the agent in a slot is in one of the [`due_blocks`] of a tick.
pub(crate) fn is_due(slot: usize, now: Tick, period: Tick) -> bool {
    (slot / AGENTS_PER_BLOCK) as Tick % period == now % period
}
