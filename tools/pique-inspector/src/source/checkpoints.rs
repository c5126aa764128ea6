//! Checkpoints: copies of a world's state to go back to, in bounded memory.

use pique::{World, inspect};

/// The most agents and instances in all the checkpoints together. Each takes about a kilobyte.
const MAX_TOTAL_WEIGHT: usize = 250_000;
const MAX_CHECKPOINTS: usize = 400;
/// The first and the last checkpoint are kept however large they are.
const MIN_CHECKPOINTS: usize = 2;

/// A favoured checkpoint is worth this many others when they are thinned.
const FAVOUR: f64 = 30.0;

struct Checkpoint<T> {
    tick: u64,
    weight: usize,
    state: T,
    is_favoured: bool,
}

/// Checkpoints in order of tick. When there are too many, they are thinned so that the gaps grow with age.
pub struct Checkpoints<T> {
    kept: Vec<Checkpoint<T>>,
}

impl<T> Default for Checkpoints<T> {
    fn default() -> Self {
        Self { kept: Vec::new() }
    }
}

impl<T> Checkpoints<T> {
    /// Takes a checkpoint if at least `gap` ticks have passed since the last one. A large world is copied less often,
    /// so that copying stays a small part of the cost of its ticks.
    pub fn offer(&mut self, world: &World, gap: u64, copy: impl FnOnce() -> T) {
        let weight = inspect::population(world);
        if self.kept.last().is_none_or(|last| world.tick() >= last.tick + gap.max(weight as u64 / 200)) {
            self.keep(world.tick(), weight, copy());
        }
    }

    /// Makes the latest checkpoint among the last to be thinned, if it is of this tick.
    pub fn favour(&mut self, tick: u64) {
        self.kept.last_mut().into_iter().filter(|last| last.tick == tick).for_each(|last| last.is_favoured = true);
    }

    fn keep(&mut self, tick: u64, weight: usize, state: T) {
        self.kept.push(Checkpoint { tick, weight, state, is_favoured: false });
        while self.kept.len() > MIN_CHECKPOINTS
            && (self.kept.len() > MAX_CHECKPOINTS
                || self.kept.iter().map(|checkpoint| checkpoint.weight).sum::<usize>() > MAX_TOTAL_WEIGHT)
        {
            let loss = |at: &usize| {
                let (before, after) = (self.kept[at - 1].tick, self.kept[at + 1].tick);
                let worth = if self.kept[*at].is_favoured { FAVOUR } else { 1.0 };
                worth * (after - before) as f64 / ((tick - before) as f64).sqrt()
            };
            let least_missed = (1..self.kept.len() - 1).min_by(|a, b| loss(a).total_cmp(&loss(b)));
            self.kept.remove(least_missed.unwrap_or(1));
        }
    }

    fn count_up_to(&self, tick: u64) -> usize {
        self.kept.partition_point(|checkpoint| checkpoint.tick <= tick)
    }

    pub fn first_tick(&self) -> Option<u64> {
        self.kept.first().map(|checkpoint| checkpoint.tick)
    }

    /// Returns the last checkpoint at or before a tick, or else the first checkpoint.
    pub fn before(&self, tick: u64) -> Option<(u64, &T)> {
        self.kept.get(self.count_up_to(tick).saturating_sub(1)).map(|checkpoint| (checkpoint.tick, &checkpoint.state))
    }

    pub fn after(&self, tick: u64) -> Option<u64> {
        self.kept.get(self.count_up_to(tick)).map(|checkpoint| checkpoint.tick)
    }

    /// Returns the checkpoint to restore on the way from `now` to `tick`, if any is a better start than `now`.
    pub fn shortcut(&self, now: u64, tick: u64) -> Option<&T> {
        self.before(tick).filter(|&(at, _)| tick < now || at > now).map(|(_, state)| state)
    }

    pub fn forget_from(&mut self, tick: u64) {
        self.kept.retain(|checkpoint| checkpoint.tick < tick);
    }

    /// Drops the oldest checkpoint, unless it is the only one. Returns whether one was dropped.
    pub fn forget_first(&mut self) -> bool {
        (self.kept.len() > 1).then(|| self.kept.remove(0)).is_some()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_run_keeps_within_its_budget_and_leaves_no_great_gap() {
        for (weight, most) in [(10, MAX_CHECKPOINTS), (10_000, 25), (1_000_000, MIN_CHECKPOINTS)] {
            let mut checkpoints = Checkpoints::default();
            (0..=2000).for_each(|count| checkpoints.keep(count * 15, weight, ()));
            let ticks: Vec<u64> = checkpoints.kept.iter().map(|checkpoint| checkpoint.tick).collect();
            assert_eq!((ticks.len(), ticks[0], ticks[most - 1]), (most, 0, 30_000));
            let widest = ticks.windows(2).map(|pair| pair[1] - pair[0]).max().unwrap();
            assert!(widest <= 4 * 30_000 / most as u64, "a gap of {widest} among {most}");
        }
    }
}
