//! Checks a run's events against a scenario's expectations. Only the events that a failure message may quote are kept.

use std::collections::BTreeSet;

use crate::api::{Event, Location};
use crate::observe::Replica;
use crate::pack::{Expectation, Rule, Scenario};
use crate::world::World;

/// The result of one expectation.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Verdict {
    /// The location of the expectation in the pack.
    pub location: Option<Location>,
    /// What was expected and what happened instead, if the expectation failed.
    pub failure: Option<String>,
}

/// The progress of one expectation.
#[derive(Clone, Debug, Default)]
struct Tally {
    /// The number of matching events, or for `InOrder` the number of patterns matched so far.
    count: u64,
    /// The first match, or for `InOrder` the latest.
    example: Option<Event>,
}

/// Checks a scenario's `expect` against a running world.
#[derive(Clone, Debug)]
pub struct Judge {
    scenario: Scenario,
    tallies: Vec<Tally>,
    /// A replica for each observer that a pattern names, so that the judge sees exactly what a client would be told.
    replicas: Vec<(String, Replica)>,
}

impl Scenario {
    /// Returns a judge for the scenario's `expect`. Call [`Judge::observe`] after each step.
    pub fn judge(&self) -> Judge {
        Judge::new(self.clone())
    }
}

impl Judge {
    fn new(scenario: Scenario) -> Self {
        let patterns = scenario.plan.expectations.iter().flat_map(|expectation| &expectation.patterns);
        let observers: BTreeSet<&str> = patterns.filter_map(|pattern| pattern.observer.as_deref()).collect();
        let replicas = observers.into_iter().map(|name| (name.to_owned(), Replica::default())).collect();
        Self { tallies: vec![Tally::default(); scenario.plan.expectations.len()], replicas, scenario }
    }

    /// Checks the events of the world's last step. Call this after every step.
    pub fn observe(&mut self, world: &World) {
        let mut streams = vec![(None, world.events())];
        for (name, replica) in &mut self.replicas {
            let Ok(observer) = world.observer_named(name) else { continue };
            let Ok(Some(update)) = world.update_for(observer) else { continue };
            if replica.apply(update).is_ok() {
                streams.push((Some(name.as_str()), replica.events()));
            } else if let Ok(Some(full_update)) = world.catch_up(observer) {
                // The update does not apply, because the judge started late or the world has been rolled back.
                *replica = Replica::default();
                replica.apply(&full_update).unwrap_or(());
            }
        }
        let plan = &self.scenario.plan;
        for (expectation, tally) in plan.expectations.iter().zip(&mut self.tallies) {
            let is_sequence = matches!(expectation.rule, Rule::InOrder);
            // Within a tick, there is no order between the events of two streams.
            let mut unread = streams.clone();
            while let Some(pattern) = expectation.patterns.get(if is_sequence { tally.count as usize } else { 0 })
                && let Some((_, events)) =
                    unread.iter_mut().find(|(observer, _)| *observer == pattern.observer.as_deref())
                && let Some(index) = events.iter().position(|event| pattern.matches(event, plan.rate))
            {
                tally.count += 1;
                if is_sequence || tally.example.is_none() {
                    tally.example = Some(events[index].clone());
                }
                *events = &events[index + 1..];
            }
        }
    }

    /// Returns the result of each expectation so far, in the order written.
    pub fn verdicts(&self) -> Vec<Verdict> {
        let judged = self.scenario.plan.expectations.iter().zip(&self.tallies).map(|(expectation, tally)| Verdict {
            location: self.scenario.content.sources.locate(expectation.span),
            failure: describe_failure(expectation, tally),
        });
        judged.collect()
    }
}

fn describe_failure(expectation: &Expectation, Tally { count, example }: &Tally) -> Option<String> {
    let first = expectation.patterns.first()?;
    let example = example.as_ref().map(|event| format!("at {:.2} s: {event}", event.time));
    let happened = example
        .as_ref()
        .map_or("never happened".to_owned(), |example| format!("happened {count} time(s), first {example}"));
    match expectation.rule {
        Rule::Happens(None) => (*count == 0).then(|| format!("Happens{first} failed: it {happened}")),
        Rule::Happens(Some(times)) => {
            (*count != times).then(|| format!("Happens{first} failed: wanted {times} time(s), but it {happened}"))
        }
        Rule::Never => (*count > 0).then(|| format!("Never{first} failed: it {happened}")),
        Rule::InOrder => expectation.patterns.get(*count as usize).map(|missing| match example {
            None => format!("InOrder failed: step 1, {missing}, never happened"),
            Some(example) => {
                format!("InOrder failed: step {}, {missing}, did not follow step {count}, {example}", count + 1)
            }
        }),
    }
}
