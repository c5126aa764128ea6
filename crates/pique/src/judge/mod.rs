//! Holds a run's events against a scenario's expectations, keeping none but those that it will quote.

use std::collections::BTreeMap;

use crate::api::{Event, Location};
use crate::observe::Replica;
use crate::pack::{Expectation, Rule, Scenario};
use crate::world::World;

/// How one expectation came out.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Verdict {
    /// Where it was written.
    pub location: Option<Location>,
    /// What was expected and what happened instead, if it failed.
    pub failure: Option<String>,
}

#[derive(Clone, Debug, Default)]
struct Tally {
    /// Matching events, or for `InOrder` the patterns matched so far.
    count: u64,
    /// The first match, or for `InOrder` the latest.
    example: Option<Event>,
}

/// Judges a scenario's `expect`.
#[derive(Clone, Debug)]
pub struct Judge {
    scenario: Scenario,
    tallies: Vec<Tally>,
    /// One for each observer that a pattern names, so that what is judged is what a client would be told.
    replicas: BTreeMap<String, Replica>,
}

impl Scenario {
    /// A judge of its `expect`, to be shown the world after each step.
    pub fn judge(&self) -> Judge {
        Judge::new(self.clone())
    }
}

impl Judge {
    fn new(scenario: Scenario) -> Self {
        let patterns = scenario.plan.expectations.iter().flat_map(|expectation| &expectation.patterns);
        let replicas = patterns.filter_map(|pattern| Some((pattern.observer.clone()?, Replica::default()))).collect();
        Self { tallies: vec![Tally::default(); scenario.plan.expectations.len()], replicas, scenario }
    }

    /// Takes in what a world's last step did. Call it after every step.
    pub fn observe(&mut self, world: &World) {
        let mut streams = BTreeMap::from([(None, world.events())]);
        for (name, replica) in &mut self.replicas {
            let Ok(observer) = world.observer_named(name) else { continue };
            let Ok(Some(update)) = world.update_for(observer) else { continue };
            if replica.apply(update).is_ok() {
                streams.insert(Some(name.as_str()), replica.events());
            } else if let Ok(Some(whole)) = world.catch_up(observer) {
                // The judge came in after the start, or the world has gone back.
                *replica = Replica::default();
                replica.apply(&whole).unwrap_or(());
            }
        }
        let plan = &self.scenario.plan;
        for (expectation, tally) in plan.expectations.iter().zip(&mut self.tallies) {
            let is_sequence = matches!(expectation.rule, Rule::InOrder);
            // Within a tick, there is no order between the events of two streams.
            let mut unread = streams.clone();
            while let Some(pattern) = expectation.patterns.get(if is_sequence { tally.count as usize } else { 0 })
                && let Some(events) = unread.get_mut(&pattern.observer.as_deref())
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

    /// How each expectation stands, in the order written.
    pub fn verdicts(&self) -> Vec<Verdict> {
        let judged = self.scenario.plan.expectations.iter().zip(&self.tallies).map(|(expectation, tally)| Verdict {
            location: self.scenario.content.sources.locate(expectation.span),
            failure: failure(expectation, tally),
        });
        judged.collect()
    }
}

fn failure(expectation: &Expectation, Tally { count, example }: &Tally) -> Option<String> {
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
