//! What a tick reports to the game: events, requests and warnings.

use std::sync::Arc;

use glam::Vec3;
use pique_core::AgentId;
use pique_core::source::{Problem, Span};

use super::state::LineRedaction;
use crate::api::{Event, InterestRef, Request, Subject};

/// Everything that has happened since the last step was reported.
#[derive(Clone, Default)]
pub(crate) struct Output {
    pub events: Vec<Event>,
    pub requests: Vec<Request>,
    pub warnings: Warnings,
    /// Each hint comes with the number of events that came before it.
    pub hints: Vec<(u32, ObserverHint)>,
}

/// Something that observers need to know, and that no event tells them.
#[derive(Clone)]
pub(crate) enum ObserverHint {
    /// An instance made a sound, at this position and of this range.
    Sound(InterestRef, Vec3, f32),
    /// The next event is a line that could give away a hidden agent. The flag is set on the first line of its rule.
    RedactedLine(Arc<LineRedaction>, bool),
    /// The next event is a line of this speaker's, whose words were filled in from these agents and instances.
    LineAbout(AgentId, Vec<Subject>),
}

/// Mistakes in the pack that a tick ran past, such as a division by zero.
#[derive(Clone, Default)]
pub(crate) struct Warnings(Vec<Problem>);

impl Warnings {
    /// A thousand agents may meet the same mistake in a tick, so repeats are dropped and the list has a limit.
    const MAX_IN_A_TICK: usize = 64;

    pub fn add(&mut self, span: Span, message: impl Into<String>) {
        self.add_problem(Problem::warning(span, message));
    }

    fn add_problem(&mut self, problem: Problem) {
        if self.0.len() < Self::MAX_IN_A_TICK && !self.0.contains(&problem) {
            self.0.push(problem);
        }
    }

    /// Takes over the warnings of a parallel job.
    pub fn append(&mut self, job: &mut Self) {
        for problem in job.0.drain(..) {
            self.add_problem(problem);
        }
    }

    /// Adds a report of something that a load had to drop. The limit does not apply, since the user needs all of them.
    pub fn add_load_report(&mut self, problem: Problem) {
        self.0.push(problem);
    }

    /// Takes all the warnings out, in the order of their places in the pack.
    pub fn drain_sorted(&mut self) -> impl Iterator<Item = Problem> {
        self.0.sort();
        self.0.drain(..)
    }
}
