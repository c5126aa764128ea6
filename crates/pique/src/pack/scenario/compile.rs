//! Checks a written scenario, and turns it into a plan.

use std::collections::BTreeMap;

use pique_core::action::ActionSource;
use pique_core::source::{Located, Problem, Span, Text};
use pique_core::{AgentId, ArchetypeId, MAX_SECONDS, Problems, Random, Rate, key_of};

use super::expect::Company;
use super::source::{AgentSource, CueSource, PlacedSource, ScenarioSource};
use super::{Crowd, Cue, Plan, PlannedAgent, PlannedInterest};
use crate::api::Level;
use crate::api::{MAX_INSTANCES, Region};
use crate::pack::{Archetype, Session};

const MAX_AGENTS: u64 = 10_000_000;

/// The names of a scenario's agents, and the slots that they will have.
pub(super) struct Roster<'a> {
    listed: BTreeMap<&'a str, u32>,
    /// Each crowd, with its archetype's name and its first slot.
    crowds: Vec<(&'a str, &'a Crowd, u32)>,
}

impl Roster<'_> {
    fn crowd_member(&self, name: &str) -> Option<u32> {
        let (archetype, number) = name.rsplit_once('#')?;
        let index = number.parse::<u32>().ok().filter(|index| index.to_string() == number)?;
        let holds = |(own, crowd, _): &&(&str, &Crowd, u32)| {
            *own == archetype && (crowd.first..crowd.first + crowd.count).contains(&index)
        };
        self.crowds.iter().find(holds).map(|(_, crowd, slot)| slot + index - crowd.first)
    }

    pub fn holds(&self, name: &str) -> bool {
        self.listed.contains_key(name) || self.crowd_member(name).is_some()
    }

    pub fn find(&self, name: &Text, problems: &mut Problems) -> Option<AgentId> {
        self.find_among(name, "agent", [], problems)
    }

    /// `others` are the names that would have done as well as an agent's, for the suggestion.
    pub fn find_among<'b>(
        &self,
        name: &Text,
        kind: &str,
        others: impl IntoIterator<Item = &'b str>,
        problems: &mut Problems,
    ) -> Option<AgentId> {
        let slot = self.listed.get(name.as_str()).copied().or_else(|| self.crowd_member(name));
        if slot.is_none() {
            let examples: Vec<String> =
                self.crowds.iter().map(|(archetype, crowd, _)| format!("{archetype}#{}", crowd.first)).collect();
            let agents = self.listed.keys().copied().chain(examples.iter().map(String::as_str));
            problems.unknown(kind, name, agents.chain(others.into_iter().map(|other| -> &str { other })));
        }
        slot.map(|slot| AgentId::new(slot, 0))
    }

    fn members(&self, archetype: &Text, problems: &mut Problems) -> Vec<AgentId> {
        if !self.crowds.iter().any(|crowd| crowd.0 == archetype.as_str()) {
            problems.unknown("crowd", archetype, self.crowds.iter().map(|crowd| crowd.0));
        }
        let crowds = self.crowds.iter().filter(|crowd| crowd.0 == archetype.as_str());
        crowds.flat_map(|&(_, crowd, first)| first..first + crowd.count).map(|slot| AgentId::new(slot, 0)).collect()
    }
}

/// Adds a count to a running total, which may not pass `most`.
fn tally(count: &Located<u64>, total: &mut u64, most: u64, what: &str, problems: &mut Problems) -> u32 {
    *total = total.saturating_add(count.value);
    if *total > most {
        problems.error(count.span, format!("this makes {total} {what}, which is over the limit of {most}"));
        return 0;
    }
    count.value as u32
}

impl ScenarioSource {
    pub(crate) fn compile(&self, archetypes: &[Option<Archetype>], session: &mut Session<'_>) -> Option<Plan> {
        let level = session.level.clone().or_else(|| self.build_level(session.sources, &mut session.problems));
        let (agent_sources, placed) = self.population(level.as_ref());
        session.problems.distinct("agent", agent_sources.iter().map(|agent| &agent.name));
        let agents: Vec<_> = agent_sources.iter().map(|agent| planned_agent(agent, level.as_ref(), session)).collect();
        let crowds = self.crowds(agents.len() as u64, archetypes, level.as_ref(), session);

        let mut next_slot = agents.len() as u32;
        let names = session.names;
        let roster = Roster {
            listed: agent_sources.iter().map(|agent| agent.name.as_str()).zip(0..).collect(),
            crowds: (crowds.iter())
                .map(|crowd| {
                    next_slot += crowd.count;
                    (names.archetypes[crowd.archetype.index()].as_str(), crowd, next_slot - crowd.count)
                })
                .collect(),
        };
        for agent in agent_sources.iter().filter(|agent| roster.crowd_member(&agent.name).is_some()) {
            session.problems.error(
                agent.name.span,
                format!("duplicate agent `{}`: a member of a crowd has that name", agent.name.value),
            );
        }
        let mut total = 0;
        let interests: Vec<_> =
            placed.iter().filter_map(|placed| planned_interest(placed, level.as_ref(), &mut total, session)).collect();
        let script = self.script.iter().map(|cue| self.cue(cue, &roster, session)).collect();
        let mut hook =
            |actions: &[ActionSource]| session.with_actions("", None, &[], |compiler| compiler.list(actions));
        let door_hooks = self.doors.iter().map(|door| [hook(&door.on_open), hook(&door.on_close)]).collect();
        session.problems.distinct("region", self.regions.iter().map(|region| &region.name));
        let regions = self.regions.iter().map(|region| {
            let [from, to] = [&region.from, &region.to].map(|corner| session.problems.point(corner).into());
            ((&region.name).into(), Region::between(from, to))
        });
        let regions = regions.collect();
        let fixtures = level.iter().flat_map(|level| {
            level
                .0
                .doors()
                .iter()
                .map(|door| door.name.as_str())
                .chain(level.0.lights().iter().map(|light| light.name.as_str()))
        });
        let company = Company {
            roster: &roster,
            observers: self.observers.iter().map(|observer| observer.name.as_str()).collect(),
            entities: self
                .dependents
                .iter()
                .map(|it| it.name.as_str())
                .chain(names.interests.iter())
                .chain(fixtures)
                .collect(),
        };
        let expectations = self.expect.iter().map(|expectation| expectation.compile(&company, session)).collect();
        let observers = self.viewpoints(&roster, session);
        let dependents = self.ordered_dependents(&roster, &mut session.problems);
        let rate = Rate::new(session.problems.within_or("`rate`", &self.rate, Rate::RANGE, 30.0))?;
        Some(Plan {
            name: (&self.name).into(),
            seconds: session.problems.seconds("`seconds`", &self.seconds),
            seed: self.seed,
            avoidance: self.avoidance.unwrap_or(true),
            ray_budget: self.ray_budget,
            path_budget: self.path_budget,
            detail_ranges: self.detail.as_ref().map(|ranges| {
                let reduced = session.problems.metres("`reduced`", &ranges.reduced);
                [
                    reduced,
                    session
                        .problems
                        .within("`low`", &ranges.low, ranges.reduced.value.min(reduced.into())..=pique_core::MAX_METRES)
                        .max(reduced.into()) as f32,
                ]
            }),
            expectations,
            regions,
            observers,
            dependents,
            agents: agents.into_iter().collect::<Option<_>>()?,
            level_file: self.level_file(session.sources),
            level: level?,
            rate,
            door_hooks,
            crowds,
            interests,
            script,
        })
    }

    fn crowds(
        &self,
        mut total: u64,
        archetypes: &[Option<Archetype>],
        level: Option<&Level>,
        session: &mut Session<'_>,
    ) -> Vec<Crowd> {
        let mut counts: BTreeMap<ArchetypeId, u32> = BTreeMap::new();
        let problems = &mut session.problems;
        let crowds = self.crowds.iter().filter_map(|source| {
            let count = tally(&source.count, &mut total, MAX_AGENTS, "agents", problems);
            let wander = source.wander.as_ref().map_or(0.0, |wander| problems.metres("`wander`", wander));
            let archetype: ArchetypeId = problems.find("archetype", &session.names.archetypes, &source.archetype)?;
            let radius = archetypes[archetype.index()].as_ref()?.radius;
            if count > 0 && level.is_some_and(|level| level.0.random_standable(radius, &mut Random::new(0)).is_none()) {
                problems.error(
                    source.archetype.span,
                    format!("this level has no place where a body of radius {radius} m can stand"),
                );
            }
            let so_far = counts.entry(archetype).or_default();
            *so_far += count;
            Some(Crowd { archetype, first: *so_far - count, count, wander })
        });
        crowds.collect()
    }

    fn cue(&self, source: &CueSource, roster: &Roster<'_>, session: &mut Session<'_>) -> Cue {
        let steps = session.with_actions("", None, &[], |actions| actions.list(&source.run));
        let problems = &mut session.problems;
        if let Some(until) = source.until.as_ref().filter(|_| source.every.is_none()) {
            problems.push(Problem::warning(until.span, "`until` does nothing without `every`"));
        }
        if let Some(anywhere) = source.anywhere.as_ref().filter(|_| source.at.is_some()) {
            problems.error(anywhere.span, "a cue has `at` or `anywhere`, not both");
        }
        if let Some(crowd) = source.crowd.as_ref().filter(|_| source.agent.is_some()) {
            problems.error(crowd.span, "a cue has `agent` or `crowd`, not both");
        }
        let mut agents: Vec<AgentId> = source.agent.iter().filter_map(|name| roster.find(name, problems)).collect();
        agents.extend(source.crowd.iter().flat_map(|archetype| roster.members(archetype, problems)));
        Cue {
            time: problems.within_or("`time`", &source.time, 0.0..=MAX_SECONDS, 0.0),
            every: source.every.as_ref().map(|every| problems.positive("`every`", every, MAX_SECONDS)),
            until: source.until.as_ref().map(|until| problems.seconds("`until`", until)),
            target: source.target.as_ref().and_then(|name| roster.find(name, problems)),
            at: source.at.as_ref().map(|at| problems.point(at).into()),
            anywhere: source
                .anywhere
                .as_ref()
                .map(|count| tally(count, &mut 0, MAX_INSTANCES as u64, "places", problems)),
            agents,
            is_for_agents: source.agent.is_some() || source.crowd.is_some(),
            key: key_of(postcard::to_stdvec(&(&source.time, &source.every, &source.run)).unwrap_or_default()),
            steps,
        }
    }
}

fn warn_if_outside(name: &str, at: glam::Vec3, span: Span, level: Option<&Level>, problems: &mut Problems) {
    if let Some((low, high)) = level.map(|level| level.0.bounds())
        && (at.x < low.x || at.z < low.z || at.x > high.x || at.z > high.z)
    {
        let extent = format!("x {} to {} and z {} to {}", low.x, high.x, low.z, high.z);
        problems.push(Problem::warning(span, format!("`{name}` is outside the level, which runs from {extent}")));
    }
}

fn planned_agent(source: &AgentSource, level: Option<&Level>, session: &mut Session<'_>) -> Option<PlannedAgent> {
    let facts = session.problems.fact_values(&session.names.agent_facts, &source.facts);
    session.note_texts(facts.iter().map(|(_, value)| value.clone()));
    let problems = &mut session.problems;
    let at = problems.point(&source.at).into();
    warn_if_outside(&source.name, at, source.at.span, level, problems);
    Some(PlannedAgent {
        name: (&source.name).into(),
        at,
        facing: problems.facing(&source.facing).unwrap_or(0.0),
        tags: problems.tags(&session.names.tags, &source.tags),
        facts: facts.into_iter().map(|(fact, value)| (fact, value.code())).collect(),
        patrol: source.patrol.iter().map(|point| problems.point(point).into()).collect(),
        archetype: problems.find("archetype", &session.names.archetypes, &source.archetype)?,
    })
}

fn planned_interest(
    source: &PlacedSource,
    level: Option<&Level>,
    total: &mut u64,
    session: &mut Session<'_>,
) -> Option<PlannedInterest> {
    let label =
        source.label.as_ref().map(|label| session.with_actions("", None, &[], |actions| actions.given_label(label)));
    let problems = &mut session.problems;
    if source.at.is_some() == source.count.is_some() {
        problems.error(source.interest.span, "a placed interest has either `at` or `count`");
    }
    let one = Located { value: 1, span: source.interest.span };
    let count = tally(source.count.as_ref().unwrap_or(&one), total, MAX_INSTANCES as u64, "interests", problems);
    let at = source.at.as_ref().map(|at| problems.point(at).into());
    if let Some((at, written)) = at.zip(source.at.as_ref()) {
        warn_if_outside(&source.interest, at, written.span, level, problems);
    }
    let definition = problems.find("interest", &session.names.interests, &source.interest)?;
    let overrides = session.with_actions("", None, &[], |actions| actions.overrides(definition, &source.with));
    Some(PlannedInterest { definition, at, count, label, overrides })
}
