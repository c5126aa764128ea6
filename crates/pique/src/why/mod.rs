//! Answers "why?" by making the simulation's own tests one at a time, and saying what each found.

mod enemy;
mod interest;
mod movement;
mod on_agents;
mod places;
mod rules;
mod senses;
mod state;
mod values;

use std::fmt;

use pique_core::source::Span;
use pique_core::{AgentId, Name, Tick};
use serde::Serialize;

pub(crate) use enemy::explain_enemy;
pub(crate) use interest::explain_interest;
pub(crate) use movement::{add_movement_problems, explain_movement};
pub(crate) use on_agents::explain_attachment;
pub(crate) use places::explain_place_query;
pub(crate) use rules::explain_situation;
pub(crate) use state::explain_state;

use crate::api::{InterestId, Location, Situation};
use crate::sim::query::SimView;

/// What to ask [`World::why`](crate::World::why) about an agent.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Question {
    /// Why the agent is, or is not, in this instance.
    Interest(InterestId),
    /// Why the agent is, or is not, in the state of this name: of its own tree, or of its role's.
    State(Name),
    /// Which rule would answer this situation, with that target, and why no other. A situation that the simulation
    /// raises can be asked about by its name too.
    Situation(Situation, Option<AgentId>),
    /// Why the agent is, or is not, getting where it wants to go.
    Movement,
    /// Why the agent does, or does not, take this other agent for an enemy. The answer also lists its opinions of him.
    Enemy(AgentId),
    /// Why the agent does, or does not, have an instance of the interest of this name from its `on_agents`.
    Attached(Name),
    /// Which points did the agent's last `Best` try, and why did each lose?
    Place,
}

/// The result of one check that the simulation makes.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// Whether the test lets the agent through.
    pub passed: bool,
    /// Which test it is, such as `range`, `tag` or `quorum`. `docs/why.md` lists them.
    pub check: &'static str,
    /// What the test found, with the values.
    pub text: String,
    /// Where the pack asks for the test, if that is known.
    pub location: Option<Location>,
}

/// The answer to a [`Question`]. It prints as its verdict, and then one finding a line.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Explanation {
    /// Whether the agent is in the interest or the state, has a rule that would run, or has nothing in the way
    /// of its walk.
    pub holds: bool,
    /// The answer in one sentence.
    pub verdict: String,
    /// Every test, in order. Those after one that fails are made too, so that one answer shows all that is in the way.
    pub findings: Vec<Finding>,
}

impl fmt::Display for Finding {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} {}", if self.passed { "ok " } else { "NO " }, self.text)?;
        if let Some(location) = &self.location {
            write!(formatter, " ({location})")?;
        }
        Ok(())
    }
}

impl fmt::Display for Explanation {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.verdict)?;
        self.findings.iter().try_for_each(|finding| write!(formatter, "\n  {finding}"))
    }
}

/// The findings of one answer, as they are collected.
struct Report<'a> {
    view: SimView<'a>,
    findings: Vec<Finding>,
}

impl<'a> Report<'a> {
    fn new(view: SimView<'a>) -> Self {
        Self { view, findings: Vec::new() }
    }

    fn add(&mut self, span: Span, passed: bool, check: &'static str, text: String) -> bool {
        self.findings.push(Finding { passed, check, text, location: self.view.content.sources.locate(span) });
        passed
    }

    fn pass(&mut self, check: &'static str, text: String) -> bool {
        self.add(Span::NOWHERE, true, check, text)
    }

    fn fail(&mut self, check: &'static str, text: String) -> bool {
        self.add(Span::NOWHERE, false, check, text)
    }

    /// Keeps the findings of the alternatives that pass, or of all of them if none does. Returns whether any passes.
    fn any_of(&mut self, ways: Vec<Self>) -> bool {
        let is_open = |way: &Self| way.findings.iter().all(|finding| finding.passed);
        let has_open = ways.iter().any(is_open);
        self.findings.extend(ways.into_iter().filter(|way| !has_open || is_open(way)).flat_map(|way| way.findings));
        has_open
    }

    fn first_failure(&self) -> Option<&str> {
        self.findings.iter().find(|finding| !finding.passed).map(|finding| finding.text.as_str())
    }

    fn conclude(self, holds: bool, verdict: String) -> Explanation {
        Explanation { holds, verdict, findings: self.findings }
    }

    fn time(&self, tick: Tick) -> String {
        format!("{:.2} s", self.view.setup.rate.seconds(tick))
    }
}
