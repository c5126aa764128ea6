//! `pique why`.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::PathBuf;

use pique::{AgentId, Error, EventKind, Explanation, InterestId, InterestRef, Pack, Question, Situation, Value, World};
use serde::Serialize;

use crate::play::seconds;
use crate::progress::Progress;
use crate::report::plain;
use crate::run::choose_scenario;
use crate::{Failure, ThreadCount, load};

/// Of an agent's dealings with one instance, this many of the latest are told.
const MOST_DEALINGS: usize = 8;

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
    /// The situation's target
    #[arg(long, value_name = "NAME", requires = "situation")]
    target: Option<String>,
    /// A fact to pass with the situation
    #[arg(long, value_name = "NAME=VALUE", requires = "situation", value_parser = fact)]
    fact: Vec<(String, Value)>,
    /// When to ask [default: the end of the scenario]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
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

fn fact(text: &str) -> Result<(String, Value), &'static str> {
    let (name, value) = text.split_once('=').ok_or("write it as name=value")?;
    Ok((name.to_owned(), serde_json::from_str(value).unwrap_or_else(|_| value.into())))
}

/// What the run has shown of one instance.
#[derive(Default, Serialize)]
struct Past {
    /// The answer just after it appeared. A sound is over by the time that anyone asks.
    at_first: Option<(f64, Explanation)>,
    /// The agent's events with it, and its end.
    dealings: Vec<(f64, String)>,
    #[serde(skip)]
    concerns_agent: bool,
}

#[derive(Serialize)]
struct Answer {
    time: f64,
    verdict: String,
    now: Option<Explanation>,
    #[serde(flatten)]
    past: Past,
}

/// Follows the instances that a name may mean.
struct Watch<'a> {
    name: &'a str,
    agent: AgentId,
    live: BTreeMap<InterestId, Past>,
    /// The last to be removed, with preference for one that the agent had to do with.
    removed: Option<(InterestRef, Past)>,
}

impl Watch<'_> {
    fn take_in(&mut self, world: &World) {
        for event in world.events() {
            let Some(interest) = &event.interest else { continue };
            let is_named = interest.name == self.name || interest.label.as_deref() == Some(self.name);
            if !is_named && self.name.strip_prefix('#').and_then(|number| number.parse().ok()) != Some(interest.id.0) {
                continue;
            }
            let past = self.live.entry(interest.id).or_default();
            let is_own = event.agent.as_ref().is_some_and(|agent| agent.id == self.agent);
            let is_end = matches!(event.kind, EventKind::Removed { .. });
            if matches!(event.kind, EventKind::Spawned { .. }) {
                past.at_first = world.why(self.agent, Question::Interest(interest.id)).ok().map(|it| (event.time, it));
            } else if is_own || is_end {
                past.concerns_agent |= is_own;
                past.dealings.push((event.time, event.to_string()));
                past.dealings.drain(..past.dealings.len().saturating_sub(MOST_DEALINGS));
            }
            if is_end
                && let Some(past) = self.live.remove(&interest.id)
                && (past.concerns_agent || self.removed.as_ref().is_none_or(|(_, earlier)| !earlier.concerns_agent))
            {
                self.removed = Some((interest.clone(), past));
            }
        }
    }

    /// About the instance that the agent is in, or else the nearest, or else the last that there was.
    fn answer(mut self, world: &World, pack: &Pack, who: &str, time: f64) -> Result<Answer, Failure> {
        let agent = world.view().agent(self.agent).ok_or(Error::StaleAgent)?;
        // An instance that its own activation removed is still played.
        let mut roles = agent.roles();
        if let Some((interest, past)) = self.removed.take_if(|(it, _)| roles.any(|role| role.0 == it.id)) {
            return Ok(Answer {
                time,
                verdict: format!("{who} is in {interest}, which has been removed and goes on to complete"),
                now: None,
                past,
            });
        }
        let rank = |id: &InterestId| {
            let place = world.view().interest(*id)?.position();
            let distance: f32 =
                place.iter().zip(agent.position()).map(|(there, here)| (there - here) * (there - here)).sum();
            Some((!agent.roles().any(|role| role.0 == *id), distance.to_bits(), *id))
        };
        if let Some((.., id)) = self.live.keys().filter_map(rank).min() {
            let (now, mut past) =
                (world.why(self.agent, Question::Interest(id))?, self.live.remove(&id).unwrap_or_default());
            let has_missed_it = now.findings.iter().any(|finding| finding.check == "silent") && !past.concerns_agent;
            past.at_first = past.at_first.filter(|_| has_missed_it);
            return Ok(Answer { time, verdict: now.verdict.clone(), now: Some(now), past });
        }
        let (verdict, past) = match self.removed {
            Some((interest, past)) => (format!("{who} is not in {interest}: it no longer exists"), past),
            None => {
                if !self.name.starts_with('#') && !pack.interests().any(|name| name == self.name) {
                    return Err(unknown("interest, or label so far,", self.name, pack.interests()));
                }
                (format!("{who} is not in {}: none has been spawned yet", self.name), Past::default())
            }
        };
        Ok(Answer { time, verdict, now: None, past })
    }
}

fn unknown<'a>(kind: &str, name: &str, known: impl Iterator<Item = &'a str>) -> Failure {
    let hint = pique_core::source::nearest(name, known.take(10_000)).map(|near| format!(": did you mean `{near}`?"));
    Failure::Call(format!("there is no {kind} called `{name}`{}", hint.unwrap_or_default()))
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
    let mut watch = options.interest.as_deref().map(|name| Watch { name, agent, live: BTreeMap::new(), removed: None });
    let time = options.time.unwrap_or(scenario.seconds());
    let mut progress = Progress::new(scenario.name(), world.tick_at(time), true);
    while world.tick() <= world.tick_at(time) {
        world.step();
        watch.iter_mut().for_each(|watch| watch.take_in(&world));
        progress.advance();
    }
    drop(progress);
    let situation = |name: &String| {
        options.fact.iter().fold(Situation::new(name), |it, (fact, value)| it.fact(fact, value.clone()))
    };
    let question = (options.state.as_deref().map(|name| Question::State(name.into())))
        .or(options.situation.as_ref().map(|name| Question::Situation(situation(name), target)));
    let answer = match (watch, question) {
        (Some(watch), _) if world.view().agent(agent).is_some() => watch.answer(&world, &pack, &options.agent, time)?,
        (_, Some(question)) if world.view().agent(agent).is_some() => {
            let now = world.why(agent, question)?;
            Answer { time, verdict: now.verdict.clone(), now: Some(now), past: Past::default() }
        }
        _ => Answer { time, verdict: format!("{} has despawned", options.agent), now: None, past: Past::default() },
    };
    Ok(if options.json { writeln!(std::io::stdout(), "{}", serde_json::json!(answer)) } else { tell(&answer) }?)
}

fn tell(Answer { time, verdict, now, past }: &Answer) -> std::io::Result<()> {
    let findings =
        |explanation: &Explanation| explanation.findings.iter().map(|it| format!("  {it}")).collect::<Vec<_>>();
    let mut lines = vec![format!("At {time:.2} s, {verdict}")];
    lines.extend(now.iter().flat_map(findings));
    if let Some((time, first)) = past.at_first.as_ref().filter(|_| !past.concerns_agent) {
        lines.extend([String::new(), format!("When it appeared, at {time:.2} s, {}", first.verdict)]);
        lines.extend(findings(first));
    }
    if !past.dealings.is_empty() {
        lines.extend([String::new(), "Before that:".to_owned()]);
        lines.extend(past.dealings.iter().map(|(time, event)| format!("{time:>8.2} s  {event}")));
    }
    lines.iter().try_for_each(|line| writeln!(std::io::stdout(), "{}", plain(line)))
}
