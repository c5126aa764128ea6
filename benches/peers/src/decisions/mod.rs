//! The decisions benchmark. A crowd runs one guard's tree of 16 nodes, and in each tick 2% of the agents have a
//! condition changed.
//!
//! ```text
//! enemy: near: Attack        Each action is a timer. A branch loops for as long as it is chosen, and gives way in the
//!        else: Chase         tick that it no longer is.
//! noise: Go, then Look
//! else:  Walk, then Wait
//! ```

mod behave;
mod bonsai;
mod by_hand;
mod state_tree;

use pique_bench::targets::turns;
use pique_bench::{Length, Times};
use pique_core::Random;
use serde::{Deserialize, Serialize};

use crate::Failure;

const ENEMY: u8 = 1;
const NEAR: u8 = 2;
const NOISE: u8 = 4;
/// One agent in this many has a condition changed in each tick.
const CHANGED_ONE_IN: u32 = 50;

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
enum Action {
    Attack,
    Chase,
    Go,
    Look,
    Walk,
    Wait,
}

impl Action {
    fn ticks(self) -> u32 {
        [20, 45, 60, 30, 90, 40][self as usize]
    }

    /// Returns the first action of the branch that these conditions choose.
    fn chosen_by(conditions: u8) -> Self {
        [Self::Walk, Self::Chase, Self::Walk, Self::Attack, Self::Go, Self::Chase, Self::Go, Self::Attack]
            [usize::from(conditions & 7)]
    }

    /// Returns the first action of the branch that this action is in.
    fn branch(self) -> Self {
        [Self::Attack, Self::Chase, Self::Go, Self::Go, Self::Walk, Self::Walk][self as usize]
    }
}

/// A flip of one of an agent's conditions.
#[derive(Clone, Copy)]
pub struct Change {
    agent: u32,
    condition: u8,
}

/// The count and the checksum of all the actions that have started. Neither depends on the order of the agents.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Tally {
    pub actions: u64,
    pub checksum: u64,
}

impl Tally {
    /// Records the start of an action, and returns the tick at which it ends.
    #[inline]
    fn start(&mut self, agent: u32, action: Action, now: u32) -> u32 {
        let key = (u64::from(agent) << 32 | u64::from(now) << 3 | action as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        self.checksum = self.checksum.wrapping_add((key ^ key >> 29).wrapping_mul(key | 1));
        self.actions += 1;
        now + action.ticks()
    }
}

/// A crowd of guards, in one library.
pub trait Guards {
    /// Applies the changes, which are in the order of their agents, and then lets everyone decide.
    fn tick(&mut self, now: u32, changes: &[Change]);

    fn tally(&self) -> Tally;
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Pique,
    Library,
    ByHand,
}

pub struct Contender {
    pub name: &'static str,
    pub kind: Kind,
    /// Creates the crowd from each agent's initial conditions.
    make: fn(Vec<u8>) -> Box<dyn Guards>,
}

pub const CONTENDERS: [Contender; 5] = [
    Contender { name: "pique-statetree", kind: Kind::Pique, make: |it| Box::new(state_tree::Crowd::new(it)) },
    Contender { name: "bonsai-bt", kind: Kind::Library, make: |it| Box::new(bonsai::Crowd::new(it)) },
    Contender { name: "bevy_behave", kind: Kind::Library, make: |it| Box::new(behave::Crowd::new(it)) },
    Contender { name: "match, polled", kind: Kind::ByHand, make: |it| Box::new(by_hand::Polled::new(it)) },
    Contender { name: "match, sleeping", kind: Kind::ByHand, make: |it| Box::new(by_hand::Sleeping::new(it)) },
];

impl Contender {
    fn crowd(&self, agents: u32) -> Box<dyn Guards> {
        let mut random = Random::new(1);
        (self.make)((0..agents).map(|_| random.below(8) as u8).collect())
    }

    /// Returns a crowd that has run for some ticks, untimed.
    pub fn crowd_after(&self, agents: u32, ticks: u32) -> Box<dyn Guards> {
        let mut crowd = self.crowd(agents);
        (0..ticks).for_each(|now| crowd.tick(now, &changes(agents, now)));
        crowd
    }
}

/// Returns one change for each group of 50 agents, so that no agent changes twice in a tick.
fn changes(agents: u32, now: u32) -> Vec<Change> {
    let mut random = Random::new(2).keyed(now.into());
    let change = |first| Change { agent: first + random.below(CHANGED_ONE_IN), condition: 1 << random.below(3) };
    (0..agents).step_by(CHANGED_ONE_IN as usize).map(change).filter(|change| change.agent < agents).collect()
}

/// The warm-up is long enough for every action to end at least once, so that the agents are no longer in step.
pub const WARM_UP_TICKS: u32 = 120;

#[derive(Serialize)]
pub struct Outcome {
    pub name: &'static str,
    pub kind: Kind,
    /// The time for one agent, in the median tick.
    pub ns_per_agent_tick: f64,
    pub bytes_per_agent: f64,
    #[serde(flatten)]
    pub tally: Tally,
}

/// Runs the contenders in turns. It is an error if they do not all decide alike.
pub fn compare(
    agents: u32,
    length: Length,
    bytes: &[u64],
    mut progress: impl FnMut(u32),
) -> Result<Vec<Outcome>, Failure> {
    let start = |contender: &Contender| {
        let crowd = contender.crowd_after(agents, length.warm_up);
        progress(length.warm_up);
        (crowd, Times::default())
    };
    let mut crowds: Vec<_> = CONTENDERS.iter().map(start).collect();
    let mut now = length.warm_up;
    for ticks in turns(length.ticks) {
        for (crowd, times) in &mut crowds {
            for now in now..now + ticks {
                let changes = changes(agents, now);
                times.time(|| crowd.tick(now, &changes));
            }
            progress(ticks);
        }
        now += ticks;
    }
    let outcomes: Vec<_> = (CONTENDERS.iter().zip(&crowds).zip(bytes))
        .map(|((contender, (crowd, times)), &bytes)| Outcome {
            name: contender.name,
            kind: contender.kind,
            ns_per_agent_tick: 1e6 * times.median_ms() / f64::from(agents),
            bytes_per_agent: bytes as f64 / f64::from(agents),
            tally: crowd.tally(),
        })
        .collect();
    match outcomes.iter().find(|outcome| outcome.tally != outcomes[0].tally) {
        Some(odd) => {
            let Outcome { name, tally, .. } = &outcomes[0];
            Err(format!("{} and {name} decided differently: {:?} and {tally:?}", odd.name, odd.tally).into())
        }
        None => Ok(outcomes),
    }
}

/// The tick at which each agent must next wake, for a contender whose agents sleep.
struct Deadlines(Vec<u32>);

impl Deadlines {
    /// Calls `wake` with each batch of agents that are due. `wake` also gets all the deadlines, so that it can set new
    /// ones.
    #[inline]
    fn wake_due(&mut self, now: u32, mut wake: impl FnMut(&[u32], &mut [u32])) {
        const BATCH: usize = 4096;
        let mut due = Vec::with_capacity(BATCH);
        for first in (0..self.0.len()).step_by(BATCH) {
            let (blocks, rest) = self.0[first..self.0.len().min(first + BATCH)].as_chunks::<64>();
            let mut last = [u32::MAX; 64];
            last[..rest.len()].copy_from_slice(rest);
            for (block, first) in blocks.iter().chain([&last]).zip((first as u32..).step_by(64)) {
                let mut bits = Self::due_bits(block, now);
                while bits != 0 {
                    due.push(first + bits.trailing_zeros());
                    bits &= bits - 1;
                }
            }
            wake(&due, &mut self.0);
            due.clear();
        }
    }

    /// Returns a bit for each deadline that is due. The comparisons compile to vector instructions, and the
    /// multiplication packs eight bytes into eight bits.
    #[inline]
    fn due_bits(block: &[u32; 64], now: u32) -> u64 {
        let mut bytes = [0; 64];
        bytes.iter_mut().zip(block).for_each(|(byte, &deadline)| *byte = u8::from(deadline <= now));
        let eights =
            bytes.as_chunks().0.iter().map(|&eight| u64::from_le_bytes(eight).wrapping_mul(0x0102_0408_1020_4080));
        eights.fold(0, |bits, eight| bits >> 8 | eight & 0xFF << 56)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn everyone_follows_the_tree_as_it_is_drawn() {
        use Action::{Attack, Chase, Go, Look, Wait, Walk};
        // The change at 240 falls in the tick that a Look ends, and the one at 10 makes no difference.
        let script = [(10, NEAR), (150, NOISE), (240, ENEMY), (265, NEAR)];
        let starts = [(0, Walk), (90, Wait), (130, Walk), (150, Go), (210, Look), (240, Attack), (260, Attack)];
        let mut expected = Tally::default();
        for (now, action) in starts.into_iter().chain([(265, Chase), (310, Chase)]) {
            expected.start(0, action, now);
        }
        for contender in CONTENDERS {
            let mut crowd = (contender.make)(vec![0]);
            for now in 0..320 {
                let due = script.iter().filter(|change| change.0 == now);
                crowd.tick(now, &due.map(|&(_, condition)| Change { agent: 0, condition }).collect::<Vec<_>>());
            }
            assert_eq!(crowd.tally(), expected, "{}", contender.name);
        }
    }

    #[test]
    fn the_checksum_tells_who_began_what_and_when() {
        let of = |starts: [(u32, Action, u32); 2]| {
            let mut tally = Tally::default();
            starts.into_iter().for_each(|(agent, action, now)| _ = tally.start(agent, action, now));
            tally
        };
        let tally = of([(1, Action::Go, 5), (2, Action::Look, 6)]);
        assert_eq!(tally, of([(2, Action::Look, 6), (1, Action::Go, 5)]));
        assert_ne!(tally, of([(1, Action::Go, 6), (2, Action::Look, 5)]));
        assert_ne!(tally, of([(2, Action::Go, 5), (1, Action::Look, 6)]));
    }
}
