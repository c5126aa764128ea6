//! Builds the panel of a selected agent or interest, including its "why not?" answers.

use std::collections::BTreeMap;

use pique::{AgentId, Explanation, InterestId, Question, Situation, World, inspect};
use serde::Serialize;
use serde_json::{Value, json};

/// The most neighbours for which "why not?" is asked. Those that take part come first, and then the nearest.
const MAX_NEAREST: usize = 10;
/// The most neighbours with the same name, so that a trail or a row of chairs does not crowd out everything else.
const MAX_PER_NAME: usize = 2;
/// Only this many of the nearest neighbours are sorted, which bounds the cost in a large world.
const MAX_CONSIDERED: usize = 500;

#[derive(Serialize)]
struct Why<'a> {
    id: u64,
    name: &'a str,
    distance: f32,
    answer: Explanation,
}

fn distance(from: [f32; 3], to: [f32; 3]) -> f32 {
    from.into_iter().zip(to).map(|(from, to)| (from - to) * (from - to)).sum::<f32>().sqrt()
}

/// A neighbour's id, name and distance, and whether it takes part, in which case it is listed at any distance.
type Neighbour<'a> = (u64, &'a str, f32, bool);

fn explanations<'a>(mut neighbours: Vec<Neighbour<'a>>, ask: impl Fn(u64) -> Option<Explanation>) -> Vec<Why<'a>> {
    let order = |a: &Neighbour, b: &Neighbour| b.3.cmp(&a.3).then(a.2.total_cmp(&b.2)).then(a.0.cmp(&b.0));
    if neighbours.len() > MAX_CONSIDERED {
        neighbours.select_nth_unstable_by(MAX_CONSIDERED, order);
        neighbours.truncate(MAX_CONSIDERED);
    }
    neighbours.sort_by(order);
    let mut seen = BTreeMap::<&str, usize>::new();
    neighbours.retain(|it| *seen.entry(it.1).and_modify(|count| *count += 1).or_insert(1) <= MAX_PER_NAME);
    neighbours.truncate(MAX_NEAREST);
    let explanations =
        neighbours.into_iter().filter_map(|(id, name, distance, _)| Some(Why { id, name, distance, answer: ask(id)? }));
    explanations.collect()
}

pub fn agent(world: &World, id: AgentId, state: Option<&str>, situation: Option<&str>) -> Option<Value> {
    let agent = world.view().agent(id)?;
    let nearby = world.view().interests().map(|it| {
        let takes_part = agent.roles().any(|role| role.0 == it.id());
        (it.id().0, it.name(), distance(it.position(), agent.position()), takes_part)
    });
    let ask = |question| match world.why(id, question) {
        Ok(answer) => json!(answer),
        Err(error) => json!({ "holds": false, "verdict": error.to_string(), "findings": [] }),
    };
    Some(json!({
        "sheet": inspect::agent(world, id)?,
        "nearby": explanations(nearby.collect(), |interest| world.why(id, Question::Interest(InterestId(interest))).ok()),
        "state": state.map(|name| ask(Question::State(name.into()))),
        "situation": situation.map(|name| ask(Question::Situation(Situation::new(name), None))),
    }))
}

pub fn interest(world: &World, id: InterestId) -> Option<Value> {
    let interest = world.view().interest(id)?;
    let nearby = world.view().agents().map(|it| {
        let takes_part = it.roles().any(|role| role.0 == id);
        (it.id().to_bits(), it.name(), distance(it.position(), interest.position()), takes_part)
    });
    Some(json!({
        "sheet": inspect::instance(world, id)?,
        "nearby": explanations(nearby.collect(), |agent| world.why(AgentId::from_bits(agent), Question::Interest(id)).ok()),
    }))
}

pub fn facts(world: &World) -> Vec<(&str, pique::Value)> {
    world.view().facts().collect()
}
