//! `pique why` runs a scenario up to some time, and explains what one agent is doing then.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::PathBuf;

use pique::{AgentId, Error, EventKind, Explanation, InterestId, InterestRef, Pack, Question, Situation, Value, World};
use pique_demo::text::escape_controls;
use serde::Serialize;

use super::arguments::parse_seconds;
use crate::failure::Failure;
use crate::packs::load;
use crate::progress::Progress;
use crate::threads::ThreadCount;
use pique_experiments::choose_scenario;

/// An answer lists at most this many of the latest events between the agent and one interest instance.
const MAX_EVENTS: usize = 8;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("question").required(true))]
pub struct Options {
    /// The pack's folder
    pack: PathBuf,
    /// The scenario; it may be left out if the pack has only one
    scenario: Option<String>,
    /// The agent's name
    #[arg(long, value_name = "NAME")]
    agent: String,
    /// Ask about an interest: a definition's name, a label, or an instance's number as `#7`
    #[arg(long, value_name = "NAME", group = "question")]
    interest: Option<String>,
    /// Ask about a state of its tree, or of its role's
    #[arg(long, value_name = "NAME", group = "question")]
    state: Option<String>,
    /// Ask which rule would answer a situation
    #[arg(long, value_name = "NAME", group = "question")]
    situation: Option<String>,
    /// Ask why it is not getting where it wants to go
    #[arg(long, group = "question")]
    movement: bool,
    /// List the points that its last `Best` tried, with the reason that each lost
    #[arg(long, group = "question")]
    place: bool,
    /// Ask why it does, or does not, take another agent for an enemy
    #[arg(long, value_name = "NAME", group = "question")]
    enemy: Option<String>,
    /// Ask why an interest's `on_agents` has, or has not, attached an instance to it
    #[arg(long, value_name = "NAME", group = "question")]
    attached: Option<String>,
    /// The situation's target
    #[arg(long, value_name = "NAME", requires = "situation")]
    target: Option<String>,
    /// A fact to pass with the situation
    #[arg(long, value_name = "NAME=VALUE", requires = "situation", value_parser = parse_fact)]
    fact: Vec<(String, Value)>,
    /// When to ask [default: the end of the scenario]
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds)]
    time: Option<f64>,
    /// Use this seed in place of the scenario's
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    threads: ThreadCount,
}

fn parse_fact(text: &str) -> Result<(String, Value), &'static str> {
    let (name, value) = text.split_once('=').ok_or("write it as name=value")?;
    Ok((name.to_owned(), serde_json::from_str(value).unwrap_or_else(|_| value.into())))
}

/// What has happened to one interest instance during the run.
#[derive(Default, Serialize)]
struct History {
    /// The explanation from the tick in which the instance spawned. It is kept because a sound has ended by the time
    /// that anyone asks.
    at_first: Option<(f64, Explanation)>,
    /// The events between the agent and the instance, and the instance's removal.
    #[serde(rename = "dealings")]
    events: Vec<(f64, String)>,
    #[serde(skip)]
    concerns_agent: bool,
}

#[derive(Serialize)]
struct Answer {
    time: f64,
    verdict: String,
    now: Option<Explanation>,
    #[serde(flatten)]
    history: History,
}

/// Tracks every interest instance that matches the name given to `--interest`.
struct InterestTracker<'a> {
    name: &'a str,
    agent: AgentId,
    live: BTreeMap<InterestId, History>,
    /// The instance that was removed last. An instance that involved the agent is preferred to a later one that did
    /// not.
    removed: Option<(InterestRef, History)>,
}

impl InterestTracker<'_> {
    fn record_tick(&mut self, world: &World) {
        for event in world.events() {
            let Some(interest) = &event.interest else { continue };
            let is_named = interest.name == self.name || interest.label.as_deref() == Some(self.name);
            if !is_named && self.name.strip_prefix('#').and_then(|number| number.parse().ok()) != Some(interest.id.0) {
                continue;
            }
            let history = self.live.entry(interest.id).or_default();
            let is_own = event.agent.as_ref().is_some_and(|agent| agent.id == self.agent);
            let is_end = matches!(event.kind, EventKind::Removed { .. });
            if matches!(event.kind, EventKind::Spawned { .. }) {
                history.at_first =
                    world.why(self.agent, Question::Interest(interest.id)).ok().map(|it| (event.time, it));
            } else if is_own || is_end {
                history.concerns_agent |= is_own;
                history.events.push((event.time, event.to_string()));
                history.events.drain(..history.events.len().saturating_sub(MAX_EVENTS));
            }
            if is_end
                && let Some(history) = self.live.remove(&interest.id)
                && (history.concerns_agent || self.removed.as_ref().is_none_or(|(_, earlier)| !earlier.concerns_agent))
            {
                self.removed = Some((interest.clone(), history));
            }
        }
    }

    /// Answers about the instance in which the agent has a role, or else the nearest instance, or else the last one
    /// that was removed.
    fn answer(mut self, world: &World, pack: &Pack, who: &str, time: f64) -> Result<Answer, Failure> {
        let agent = world.view().agent(self.agent).ok_or(Error::StaleAgent)?;
        // An agent keeps its role in an instance that was removed by its own activation.
        let mut roles = agent.roles();
        if let Some((interest, history)) = self.removed.take_if(|(it, _)| roles.any(|role| role.0 == it.id)) {
            return Ok(Answer {
                time,
                verdict: format!("{who} is in {interest}, which has been removed and goes on to complete"),
                now: None,
                history,
            });
        }
        let rank = |id: &InterestId| {
            let place = world.view().interest(*id)?.position();
            let distance: f32 =
                place.iter().zip(agent.position()).map(|(there, here)| (there - here) * (there - here)).sum();
            Some((!agent.roles().any(|role| role.0 == *id), distance.to_bits(), *id))
        };
        if let Some((.., id)) = self.live.keys().filter_map(rank).min() {
            let (now, mut history) =
                (world.why(self.agent, Question::Interest(id))?, self.live.remove(&id).unwrap_or_default());
            let has_missed_it = now.findings.iter().any(|finding| finding.check == "silent") && !history.concerns_agent;
            history.at_first = history.at_first.filter(|_| has_missed_it);
            return Ok(Answer { time, verdict: now.verdict.clone(), now: Some(now), history });
        }
        let (verdict, history) = match self.removed {
            Some((interest, history)) => (format!("{who} is not in {interest}: it no longer exists"), history),
            None => {
                if !self.name.starts_with('#') && !pack.interests().any(|name| name == self.name) {
                    return Err(unknown("interest, or label so far,", self.name, pack.interests()));
                }
                (format!("{who} is not in {}: none has been spawned yet", self.name), History::default())
            }
        };
        Ok(Answer { time, verdict, now: None, history })
    }
}

fn unknown<'a>(kind: &str, name: &str, known: impl Iterator<Item = &'a str>) -> Failure {
    let hint = pique_core::source::nearest(name, known.take(10_000)).map(|near| format!(": did you mean `{near}`?"));
    Failure::Usage(format!("there is no {kind} called `{name}`{}", hint.unwrap_or_default()))
}

fn agent_named(world: &World, name: &str) -> Result<AgentId, Failure> {
    let found = world.view().agent_named(name).map(|agent| agent.id());
    found.ok_or_else(|| unknown("agent", name, world.view().agents().map(|agent| agent.name())))
}

pub fn why(options: &Options) -> Result<(), Failure> {
    let pack = load(&options.pack)?;
    let scenario = choose_scenario(&pack, options.scenario.as_deref())?;
    let mut settings = scenario.settings();
    (settings.seed, settings.threads) = (options.seed.unwrap_or(settings.seed), options.threads.start()?);
    let mut world = World::from_scenario(scenario, settings)?;
    let agent = agent_named(&world, &options.agent)?;
    let target = options.target.as_ref().map(|name| agent_named(&world, name)).transpose()?;
    let enemy = options.enemy.as_ref().map(|name| agent_named(&world, name)).transpose()?;
    let mut tracker =
        options.interest.as_deref().map(|name| InterestTracker { name, agent, live: BTreeMap::new(), removed: None });
    let time = options.time.unwrap_or(scenario.seconds());
    let mut progress = Progress::new(scenario.name(), world.tick_at(time), true);
    while world.tick() <= world.tick_at(time) {
        world.step();
        if let Some(tracker) = &mut tracker {
            tracker.record_tick(&world);
        }
        progress.advance();
    }
    drop(progress);
    let situation = |name: &String| {
        options.fact.iter().fold(Situation::new(name), |it, (fact, value)| it.fact(fact, value.clone()))
    };
    let question = (options.state.as_deref().map(|name| Question::State(name.into())))
        .or(options.situation.as_ref().map(|name| Question::Situation(situation(name), target)))
        .or(enemy.map(Question::Enemy))
        .or(options.attached.as_deref().map(|name| Question::Attached(name.into())))
        .or(options.place.then_some(Question::Place))
        .or(options.movement.then_some(Question::Movement));
    let answer = match (tracker, question) {
        (Some(tracker), _) if world.view().agent(agent).is_some() => {
            tracker.answer(&world, &pack, &options.agent, time)?
        }
        (_, Some(question)) if world.view().agent(agent).is_some() => {
            let now = world.why(agent, question)?;
            Answer { time, verdict: now.verdict.clone(), now: Some(now), history: History::default() }
        }
        _ => {
            Answer { time, verdict: format!("{} has despawned", options.agent), now: None, history: History::default() }
        }
    };
    Ok(if options.json { writeln!(std::io::stdout(), "{}", serde_json::json!(answer)) } else { print_answer(&answer) }?)
}

fn print_answer(Answer { time, verdict, now, history }: &Answer) -> std::io::Result<()> {
    let findings =
        |explanation: &Explanation| explanation.findings.iter().map(|it| format!("  {it}")).collect::<Vec<_>>();
    let mut lines = vec![format!("At {time:.2} s, {verdict}")];
    lines.extend(now.iter().flat_map(findings));
    if let Some((time, first)) = history.at_first.as_ref().filter(|_| !history.concerns_agent) {
        lines.extend([String::new(), format!("When it appeared, at {time:.2} s, {}", first.verdict)]);
        lines.extend(findings(first));
    }
    if !history.events.is_empty() {
        lines.extend([String::new(), "Before that:".to_owned()]);
        lines.extend(history.events.iter().map(|(time, event)| format!("{time:>8.2} s  {event}")));
    }
    lines.iter().try_for_each(|line| writeln!(std::io::stdout(), "{}", escape_controls(line)))
}
