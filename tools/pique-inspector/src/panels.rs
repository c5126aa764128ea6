//! Builds the panel of a selected agent or interest, including its "why not?" answers.

use std::collections::BTreeMap;

use pique::{AgentId, Event, EventKind, Explanation, InterestId, Question, Situation, World, inspect};
use serde::Serialize;
use serde_json::{Value, json};

use crate::event_log::EventLog;
use crate::hindsight::{Case, Hindsight};

/// The most neighbours for which "why not?" is asked. Those that take part come first, and then the nearest.
const MAX_NEAREST: usize = 10;
/// The most neighbours with the same name, so that a trail or a row of chairs does not crowd out everything else.
const MAX_PER_NAME: usize = 2;
/// Only this many of the nearest neighbours are sorted, which bounds the cost in a large world.
const MAX_CONSIDERED: usize = 500;
/// An agent's panel also has this many of the nearest sounds of the last so many seconds, even if they have gone.
const RECENT_SOUNDS: (usize, f64) = (4, 30.0);
/// An answer lists at most this many of the latest events between the agent and the instance.
const MAX_EVENTS: usize = 8;

#[derive(Serialize)]
struct Why<'a> {
    id: u64,
    name: &'a str,
    distance: f32,
    answer: Value,
    past: Option<Past>,
}

/// What there is to say of an instance that has gone, or whose sound is over.
#[derive(Serialize)]
struct Past {
    /// The time at which it appeared.
    time: f64,
    /// The answer at that time, if the agent has had nothing to do with it since, and if that moment is known.
    at_first: Option<Explanation>,
    /// Whether `at_first` has yet to be worked out.
    is_pending: bool,
    events: Vec<(f64, String)>,
}

fn distance(from: [f32; 3], to: [f32; 3]) -> f32 {
    from.into_iter().zip(to).map(|(from, to)| (from - to) * (from - to)).sum::<f32>().sqrt()
}

/// A neighbour's id, name and distance, and whether it takes part, in which case it is listed at any distance.
type Neighbour<'a> = (u64, &'a str, f32, bool);

fn nearest(mut neighbours: Vec<Neighbour<'_>>, most: usize) -> Vec<Neighbour<'_>> {
    let order = |a: &Neighbour, b: &Neighbour| b.3.cmp(&a.3).then(a.2.total_cmp(&b.2)).then(a.0.cmp(&b.0));
    if neighbours.len() > MAX_CONSIDERED {
        neighbours.select_nth_unstable_by(MAX_CONSIDERED, order);
        neighbours.truncate(MAX_CONSIDERED);
    }
    neighbours.sort_by(order);
    let mut seen = BTreeMap::<&str, usize>::new();
    neighbours.retain(|it| *seen.entry(it.1).and_modify(|count| *count += 1).or_insert(1) <= MAX_PER_NAME);
    neighbours.truncate(most);
    neighbours
}

fn plain_answer(verdict: String) -> Value {
    json!({ "holds": false, "verdict": verdict, "findings": [] })
}

fn place_of_spawn(event: &Event) -> Option<[f32; 3]> {
    if let EventKind::Spawned { at, .. } = event.kind { Some(at) } else { None }
}

pub struct Panels<'a> {
    world: &'a World,
    log: &'a EventLog,
    hindsight: &'a Hindsight,
    /// The cases that the panels needed, and that `hindsight` does not have.
    pub missing: Vec<Case>,
}

impl<'a> Panels<'a> {
    pub fn new(world: &'a World, log: &'a EventLog, hindsight: &'a Hindsight) -> Self {
        Self { world, log, hindsight, missing: Vec::new() }
    }

    fn spawn_of(&self, id: InterestId) -> Option<&'a Event> {
        self.log.spawns(0..self.world.tick()).find(|event| event.interest.as_ref().is_some_and(|it| it.id == id))
    }

    /// Says why an agent is, or is not, in an instance, as `pique why` does.
    fn why(&mut self, agent: AgentId, interest: InterestId, (id, name, distance, _): Neighbour<'a>) -> Option<Why<'a>> {
        let (asked, now) = (self.world.view().agent(agent)?, self.world.why(agent, Question::Interest(interest)).ok());
        // What holds now, such as the agent's distance, says nothing of why it did not hear a sound that is over.
        let is_sound =
            self.world.view().interest(interest).is_some_and(|it| inspect::makes_a_sound(self.world, it.name()));
        let is_over = now.as_ref().is_none_or(|now| is_sound && !now.holds);
        let spawn = is_over
            .then(|| self.spawn_of(interest))
            .flatten()
            .filter(|it| now.is_none() || it.tick + 1 < self.world.tick());
        let answer = match now {
            Some(now) => json!(now),
            None => {
                let (who, what) = (asked.name(), spawn?.interest.as_ref()?);
                plain_answer(match asked.roles().any(|role| role.0 == interest) {
                    true => format!("{who} is in {what}, which has been removed and goes on to complete"),
                    false => format!("{who} is not in {what}: it no longer exists"),
                })
            }
        };
        Some(Why { id, name, distance, answer, past: spawn.map(|spawn| self.past(agent, interest, spawn)) })
    }

    fn past(&mut self, agent: AgentId, interest: InterestId, spawn: &Event) -> Past {
        let events: Vec<&Event> = self.log.between(agent, interest, spawn.tick..self.world.tick()).collect();
        let has_ignored_it =
            events.iter().all(|event| event.agent.is_none() || matches!(event.kind, EventKind::Perceived { .. }));
        let at_first = if has_ignored_it { self.hindsight.get(agent, interest).cloned() } else { Some(None) };
        self.missing.extend(at_first.is_none().then_some((agent, interest, spawn.tick)));
        let events =
            events[events.len().saturating_sub(MAX_EVENTS)..].iter().map(|event| (event.time, event.to_string()));
        Past {
            time: spawn.time,
            is_pending: at_first.is_none(),
            at_first: at_first.flatten(),
            events: events.collect(),
        }
    }

    fn recent_sounds(&self, here: [f32; 3]) -> Vec<Neighbour<'a>> {
        let ticks = self.world.tick().saturating_sub(self.world.tick_at(RECENT_SOUNDS.1))..self.world.tick();
        let sounds = self.log.spawns(ticks).filter_map(|event| {
            let interest = event.interest.as_ref().filter(|it| inspect::makes_a_sound(self.world, &it.name))?;
            Some((interest.id.0, interest.name.as_str(), distance(place_of_spawn(event)?, here), false))
        });
        nearest(sounds.collect(), RECENT_SOUNDS.0)
    }

    pub fn agent(&mut self, id: AgentId, state: Option<&str>, situation: Option<&str>) -> Option<Value> {
        let (world, agent) = (self.world, self.world.view().agent(id)?);
        let live = world.view().interests().map(|it| {
            let takes_part = agent.roles().any(|role| role.0 == it.id());
            (it.id().0, it.name(), distance(it.position(), agent.position()), takes_part)
        });
        let mut nearby = nearest(live.collect(), MAX_NEAREST);
        for sound in self.recent_sounds(agent.position()) {
            nearby.extend(nearby.iter().all(|it| it.0 != sound.0).then_some(sound));
        }
        let ask =
            |question| world.why(id, question).map_or_else(|error| plain_answer(error.to_string()), |it| json!(it));
        Some(json!({
            "sheet": inspect::agent(world, id)?,
            "nearby": nearby.into_iter().filter_map(|it| self.why(id, InterestId(it.0), it)).collect::<Vec<_>>(),
            "state": state.map(|name| ask(Question::State(name.into()))),
            "situation": situation.map(|name| ask(Question::Situation(Situation::new(name), None))),
        }))
    }

    fn agents_near(&mut self, id: InterestId, at: [f32; 3]) -> Vec<Why<'a>> {
        let all =
            self.world.view().agents().map(|it| {
                (it.id().to_bits(), it.name(), distance(it.position(), at), it.roles().any(|role| role.0 == id))
            });
        nearest(all.collect(), MAX_NEAREST)
            .into_iter()
            .filter_map(|it| self.why(AgentId::from_bits(it.0), id, it))
            .collect()
    }

    pub fn interest(&mut self, id: InterestId) -> Option<Value> {
        let at = self.world.view().interest(id)?.position();
        Some(json!({ "sheet": inspect::instance(self.world, id)?, "nearby": self.agents_near(id, at) }))
    }

    /// The panel of an instance that has been removed.
    pub fn gone_interest(&mut self, id: InterestId) -> Option<Value> {
        let spawn = self.world.view().interest(id).is_none().then(|| self.spawn_of(id))??;
        let (name, nearby) = (spawn.interest.as_ref()?.name.as_str(), self.agents_near(id, place_of_spawn(spawn)?));
        Some(json!({ "id": id.0, "name": name, "time": spawn.time, "nearby": nearby }))
    }
}
