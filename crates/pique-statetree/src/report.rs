//! What a running tree reports to its host: problems, and a trace of what it does.

use std::fmt;

use crate::{ExitReason, Refusal, StateId, Value};

/// A problem that came up while a tree ran. It prints as a sentence.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Notice<'a> {
    /// No transition took an event, and it was dropped.
    Unhandled {
        /// The event's name.
        event: &'a str,
        /// The event's payload.
        payload: Option<&'a Value>,
    },
    /// The tree reached its limit on steps in one tick. It continues at the next tick.
    Cycle {
        /// The names of the leaf states in the cycle, in order.
        states: &'a [&'a str],
    },
    /// A task asked for a transition that was not taken.
    RequestDropped {
        /// The name of the state that the task asked for.
        state: &'a str,
    },
    /// A write or an event from within the tree was refused, or the instance does not belong to the tree.
    Refused(Refusal),
}

impl fmt::Display for Notice<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unhandled { event, .. } => write!(formatter, "no transition took the event `{event}`"),
            Self::Cycle { states } => {
                let round: Vec<&str> = states.iter().chain(states.first()).copied().collect();
                write!(formatter, "states follow each other with no time passing: {}", round.join(" -> "))
            }
            Self::RequestDropped { state } => write!(formatter, "a task's request to go to `{state}` was not taken"),
            Self::Refused(refusal) => refusal.fmt(formatter),
        }
    }
}

/// One thing that a tree did. [`Tree::state_name`](crate::Tree::state_name) names the states.
#[derive(Debug, PartialEq)]
#[non_exhaustive]
pub enum Trace<'a, Condition> {
    /// A state was entered. Its tasks start next.
    Entered(StateId),
    /// A state was left, after its tasks.
    Exited(StateId, ExitReason),
    /// A state completed.
    Completed {
        /// The state.
        state: StateId,
        /// Whether the state succeeded.
        succeeded: bool,
    },
    /// A written transition, or a reactive state's choice, was taken.
    Transition {
        /// The state that holds the transition.
        from: StateId,
        /// The leaf that the transition selected, or the state that it completed.
        to: StateId,
        /// The event that triggered the transition.
        event: Option<&'a str>,
    },
    /// A condition kept a state from being selected.
    EnterConditionFailed(StateId, &'a Condition),
    /// A condition kept one of a state's transitions from being taken.
    TransitionConditionFailed(StateId, &'a Condition),
    /// A `Check` node of a state did not hold.
    CheckFailed(StateId, &'a Condition),
    /// A state's utility was calculated.
    Scored(StateId, f64),
    /// The host refused a leaf.
    Vetoed(StateId),
}
