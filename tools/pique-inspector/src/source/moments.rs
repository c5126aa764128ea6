//! Copies of a world's state to go back to, in bounded memory.

use pique::{World, inspect};

/// The agents and instances in all the copies together. Each takes about a kilobyte.
const BUDGET: usize = 250_000;
const MOST: usize = 400;
/// The first and the last are kept whatever they weigh.
const FEWEST: usize = 2;

struct Moment<T> {
    tick: u64,
    weight: usize,
    state: T,
}

/// In order of tick. When they are too many, they are thinned so that the gaps grow with age.
pub struct Moments<T> {
    kept: Vec<Moment<T>>,
}

impl<T> Default for Moments<T> {
    fn default() -> Self {
        Self { kept: Vec::new() }
    }
}

impl<T> Moments<T> {
    /// Keeps the present, if it is at least `gap` ticks since the last. A crowd is copied less often, so that copying
    /// stays a small part of the cost of its ticks.
    pub fn offer(&mut self, world: &World, gap: u64, copy: impl FnOnce() -> T) {
        let weight = inspect::population(world);
        if self.kept.last().is_none_or(|last| world.tick() >= last.tick + gap.max(weight as u64 / 200)) {
            self.keep(world.tick(), weight, copy());
        }
    }

    fn keep(&mut self, tick: u64, weight: usize, state: T) {
        self.kept.push(Moment { tick, weight, state });
        while self.kept.len() > FEWEST
            && (self.kept.len() > MOST || self.kept.iter().map(|moment| moment.weight).sum::<usize>() > BUDGET)
        {
            let loss = |at: &usize| {
                let (before, after) = (self.kept[at - 1].tick, self.kept[at + 1].tick);
                (after - before) as f64 / ((tick - before) as f64).sqrt()
            };
            let least_missed = (1..self.kept.len() - 1).min_by(|a, b| loss(a).total_cmp(&loss(b)));
            self.kept.remove(least_missed.unwrap_or(1));
        }
    }

    fn count_up_to(&self, tick: u64) -> usize {
        self.kept.partition_point(|moment| moment.tick <= tick)
    }

    pub fn first_tick(&self) -> Option<u64> {
        self.kept.first().map(|moment| moment.tick)
    }

    /// The last at or before a tick, or else the first.
    pub fn before(&self, tick: u64) -> Option<(u64, &T)> {
        self.kept.get(self.count_up_to(tick).saturating_sub(1)).map(|moment| (moment.tick, &moment.state))
    }

    pub fn after(&self, tick: u64) -> Option<u64> {
        self.kept.get(self.count_up_to(tick)).map(|moment| moment.tick)
    }

    /// The one to go to from `now` on the way to `tick`, if any is a better start than the present.
    pub fn shortcut(&self, now: u64, tick: u64) -> Option<&T> {
        self.before(tick).filter(|&(at, _)| tick < now || at > now).map(|(_, state)| state)
    }

    pub fn forget_from(&mut self, tick: u64) {
        self.kept.retain(|moment| moment.tick < tick);
    }

    /// Gives up the oldest, unless it is the only one. Says whether it did.
    pub fn forget_first(&mut self) -> bool {
        (self.kept.len() > 1).then(|| self.kept.remove(0)).is_some()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_run_keeps_within_its_budget_and_leaves_no_great_gap() {
        for (weight, most) in [(10, MOST), (10_000, 25), (1_000_000, FEWEST)] {
            let mut moments = Moments::default();
            (0..=2000).for_each(|count| moments.keep(count * 15, weight, ()));
            let ticks: Vec<u64> = moments.kept.iter().map(|moment| moment.tick).collect();
            assert_eq!((ticks.len(), ticks[0], ticks[most - 1]), (most, 0, 30_000));
            let widest = ticks.windows(2).map(|pair| pair[1] - pair[0]).max().unwrap();
            assert!(widest <= 4 * 30_000 / most as u64, "a gap of {widest} among {most}");
        }
    }
}
