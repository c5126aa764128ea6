//! Routines, which are patrols with stops.

use std::sync::Arc;

use super::source::{ActionSource, StopSource};
use super::{ActionCompiler, Label, Listing, Steps};
use crate::expression::Expression;
use crate::source::{Span, write_ron};
use crate::{Kind, Name};

/// A compiled routine.
#[derive(Clone, Debug)]
pub struct Routine {
    /// The stops, in order.
    pub stops: Vec<Stop>,
    /// The `SetRoutine` action that gives this routine, which is how a save holds it.
    pub listing: Listing,
}

impl PartialEq for Routine {
    fn eq(&self, other: &Self) -> bool {
        self.listing == other.listing
    }
}

/// One stop of a routine. The agent goes there, turns, waits, and then uses the instance.
#[derive(Clone, Debug)]
pub struct Stop {
    /// The point to go to.
    pub at: Option<[f32; 3]>,
    /// The direction to face there, in degrees.
    pub facing: Option<f32>,
    /// The seconds to wait, after turning.
    pub wait: Option<f64>,
    /// The animation that starts on arrival.
    pub animation: Option<Name>,
    /// The instance to use, and where its label was written.
    pub uses: Option<(Label, Span)>,
    /// The stop is skipped unless this holds when its turn comes.
    pub when: Option<Expression>,
    /// After its wait, the stop goes on until this holds.
    pub until: Option<Expression>,
    /// Whether the agent runs there.
    pub hurries: bool,
    /// The actions that run when the waiting is over.
    pub run: Steps,
}

impl ActionCompiler<'_> {
    /// Compiles a routine.
    pub fn routine(&mut self, written: &Arc<[StopSource]>) -> Arc<Routine> {
        // A routine outlasts the action that sets it, so it has no source.
        let source = self.setting.source.take();
        let stops = written.iter().map(|stop| self.stop(stop)).collect();
        self.setting.source = source;
        let ron = write_ron(&[ActionSource::SetRoutine(written.clone())][..]).into();
        Routine { stops, listing: Listing { ron, owner: Name::default(), source: None } }.into()
    }

    fn stop(&mut self, source: &StopSource) -> Stop {
        let StopSource { at, wait, facing, animation, uses, when, until, hurry, run } = source;
        let waits = wait.is_some() || until.is_some();
        if at.is_none() && !waits && facing.is_none() && animation.is_none() && uses.is_none() && run.is_empty() {
            let span = when.as_ref().map_or(Span::NOWHERE, |when| when.span);
            self.problems.error(
                span,
                "this stop of a routine does nothing: give it `at`, `use`, `wait`, `until`, `facing`, `animation` or `run`",
            );
        }
        Stop {
            at: at.as_ref().map(|at| self.problems.point(at)),
            facing: self.problems.facing(facing),
            wait: wait.as_ref().map(|wait| self.problems.seconds("`wait`", wait)),
            animation: animation.as_ref().map(Name::from),
            uses: uses.as_ref().map(|label| (self.label(label), label.span)),
            when: when.as_ref().map(|when| self.expression(when, Kind::Bool)),
            until: until.as_ref().map(|until| self.expression(until, Kind::Bool)),
            hurries: *hurry,
            run: self.list(run),
        }
    }
}
