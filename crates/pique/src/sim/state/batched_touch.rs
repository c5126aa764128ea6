//! A test of touch against the game's walls, whose rays the game casts between two steps.

use std::sync::Mutex;

use glam::Vec3;
use pique_core::AgentId;
use pique_perception::{Ray, Surroundings};
use smallvec::SmallVec;

/// One participant's test.
#[derive(Clone, Debug)]
pub(crate) struct BatchedTouch {
    pub agent: AgentId,
    /// The run of the role's tree that is waiting.
    pub run_serial: u64,
    pub stand: Vec3,
    pub target: Vec3,
    /// Whether each of the rays was clear. It is empty until the game answers.
    pub answers: SmallVec<[bool; 3]>,
}

/// Surroundings that write down the lines that they are asked about, and give prepared answers.
struct RecordedRays<'a> {
    answers: &'a [bool],
    asked: Mutex<SmallVec<[Ray; 3]>>,
}

impl Surroundings for RecordedRays<'_> {
    fn clear_line(&self, from: [f32; 3], to: [f32; 3]) -> bool {
        self.asked.lock().is_ok_and(|mut asked| {
            asked.push(Ray::between(from, to));
            self.answers.get(asked.len() - 1) == Some(&true)
        })
    }
}

impl BatchedTouch {
    /// Runs the default test of `Surroundings`, so that rays in batches give what a direct call would.
    fn run(&self, answers: &[bool]) -> (bool, SmallVec<[Ray; 3]>) {
        let rays = RecordedRays { answers, asked: Mutex::default() };
        (rays.can_touch(self.stand.into(), self.target.into()), rays.asked.into_inner().unwrap_or_default())
    }

    /// Every ray that the test may need. It needs them all when they are all blocked.
    pub fn rays(&self) -> SmallVec<[Ray; 3]> {
        self.run(&[]).1
    }

    /// A game that has not answered has told of no wall.
    pub fn is_clear(&self) -> bool {
        self.answers.is_empty() || self.run(&self.answers).0
    }
}
