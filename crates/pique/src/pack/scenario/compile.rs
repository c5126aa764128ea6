//! Checks a scenario as it was written, and compiles it into a [`Plan`].

use std::collections::BTreeMap;

use pique_core::source::{Located, Problem, Span, Text};
use pique_core::{AgentId, ArchetypeId, MAX_SECONDS, Name, Names, Problems, Random, Rate, key_of};

use super::expect::KnownNames;
use super::roster::Roster;
use super::schema::{AgentSource, CueSource, PlacedSource, ScenarioSource};
use super::{Crowd, Cue, Plan, PlannedAgent, PlannedInterest, SMALLEST_RADIUS};
use crate::api::{Level, MAX_INSTANCES, Region};
use crate::pack::compile::{Archetype, CompileContext, Extendable};

const MAX_AGENTS: u64 = 10_000_000;

/// Adds a count to a running total and returns the count. If the total goes over `limit`, this reports an error and
/// returns 0.
fn add_to_total(count: &Located<u64>, total: &mut u64, limit: u64, what: &str, problems: &mut Problems) -> u32 {
    *total = total.saturating_add(count.value);
    if *total > limit {
        problems.error(count.span, format!("this makes {total} {what}, which is over the limit of {limit}"));
        return 0;
    }
    count.value as u32
}

/// Where a scenario's crowds and interests can be scattered.
struct Ground<'a> {
    level: Option<&'a Level>,
    regions: BTreeMap<Name, Vec<Region>>,
}

impl Ground<'_> {
    /// Finds a region by its name, and returns those of its boxes in which a body of this radius can stand.
    fn region_with_room(&self, name: Option<&Text>, radius: f32, problems: &mut Problems) -> Vec<Region> {
        let Some(name) = name else { return Vec::new() };
        let Some(mut boxes) = self.regions.get(name.as_str()).cloned() else {
            problems.find::<u32>("region", &self.regions.keys().map(Name::as_str).collect::<Names>(), name);
            return Vec::new();
        };
        if let Some(Level(level)) = self.level {
            boxes.retain(|it| level.random_standable_in(it.low, it.high, radius, &mut Random::new(0)).is_some());
        }
        if boxes.is_empty() {
            let message = format!("the region `{}` has no floor with room for a radius of {radius} m", name.value);
            problems.error(name.span, message);
        }
        boxes
    }
}

impl ScenarioSource {
    pub(in crate::pack) fn compile(
        &self,
        archetypes: &[Option<Archetype>],
        context: &mut CompileContext<'_>,
    ) -> Option<Plan> {
        self.check_required_fields(&mut context.problems);
        let level = self.shared_level(context);
        let (agent_sources, placed) = self.placed_agents_and_interests(level.as_ref());
        context.problems.distinct("agent", agent_sources.iter().map(|agent| &agent.name));
        let agents: Vec<_> = agent_sources.iter().map(|agent| planned_agent(agent, level.as_ref(), context)).collect();
        let mut ground = Ground { level: level.as_ref(), regions: self.regions(&mut context.problems) };
        if let Some(Level(level)) = &level {
            self.report_file_warnings(level, &mut context.problems);
            let of_agents = agent_sources.iter().map(|agent| &agent.archetype);
            check_radii(level, of_agents.chain(self.crowds.iter().map(|crowd| &crowd.archetype)), archetypes, context);
            self.check_keys_and_links(level, context);
            self.add_regions_of(level, &mut ground.regions, &mut context.problems);
        }
        let crowds = self.crowds(agents.len() as u64, archetypes, &ground, context);

        let names = context.names;
        let roster = Roster::new(&agent_sources, &crowds, &names.archetypes);
        for agent in agent_sources.iter().filter(|agent| roster.crowd_member(&agent.name).is_some()) {
            context.problems.error(
                agent.name.span,
                format!("duplicate agent `{}`: a member of a crowd has that name", agent.name.value),
            );
        }
        let mut total = 0;
        let interests: Vec<_> =
            placed.iter().filter_map(|placed| planned_interest(placed, &ground, &mut total, context)).collect();
        let script = self.script.iter().map(|cue| self.cue(cue, &roster, context)).collect();
        let door_hooks = self.door_hooks(level.as_ref().map(|level| &*level.0), context);
        let fixtures = level.iter().flat_map(|level| {
            level
                .0
                .doors()
                .iter()
                .map(|door| door.name.as_str())
                .chain(level.0.lights().iter().map(|light| light.name.as_str()))
        });
        let known_names = KnownNames {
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
        let expectations = self.expect.iter().map(|expectation| expectation.compile(&known_names, context)).collect();
        let observers = self.viewpoints(&roster, context);
        let dependents = self.ordered_dependents(&roster, &mut context.problems);
        let mission = self.mission.value().map(|mission| mission.compile(context));
        let hud = self.hud.value().map(|hud| hud.compile(context)).unwrap_or_default();
        let rate = Rate::new(context.problems.within_or("`rate`", &self.rate, Rate::RANGE, 30.0))?;
        Some(Plan {
            name: (&self.name).into(),
            seconds: context.problems.seconds("`seconds`", self.seconds.as_ref()?),
            seed: self.seed.unwrap_or(0),
            avoidance: self.avoidance.unwrap_or(true),
            ray_budget: self.ray_budget,
            path_budget: self.path_budget,
            detail_ranges: self.detail.as_ref().map(|ranges| {
                let reduced = context.problems.metres("`reduced`", &ranges.reduced);
                [
                    reduced,
                    context
                        .problems
                        .within("`low`", &ranges.low, ranges.reduced.value.min(reduced.into())..=pique_core::MAX_METRES)
                        .max(reduced.into()) as f32,
                ]
            }),
            expectations,
            reads_in_view: false,
            reads_unseen: false,
            regions: ground.regions,
            mission,
            hud,
            observers,
            dependents,
            agents: agents.into_iter().collect::<Option<_>>()?,
            level_file: self.level_file(context.sources),
            level: level?,
            rate,
            door_hooks,
            crowds,
            interests,
            script,
        })
    }

    fn check_required_fields(&self, problems: &mut Problems) {
        // A field may be missing only because of an error in what the scenario extends, which has been reported.
        if self.extends().is_some() && problems.has_errors() {
            return;
        }
        for (field, is_missing) in [("seconds", self.seconds.is_none()), ("level", self.level.is_none())] {
            if is_missing {
                problems.error(self.name.span, format!("the field `{field}` is missing"));
            }
        }
    }

    fn regions(&self, problems: &mut Problems) -> BTreeMap<Name, Vec<Region>> {
        let mut regions = BTreeMap::<Name, Vec<Region>>::new();
        for region in &self.regions {
            let [from, to] = [&region.from, &region.to].map(|corner| problems.point(corner).into());
            regions.entry((&region.name).into()).or_default().push(Region::between(from, to));
        }
        regions
    }

    fn crowds(
        &self,
        mut total: u64,
        archetypes: &[Option<Archetype>],
        ground: &Ground<'_>,
        context: &mut CompileContext<'_>,
    ) -> Vec<Crowd> {
        let mut counts = vec![0; archetypes.len()];
        let problems = &mut context.problems;
        let crowds = self.crowds.iter().filter_map(|source| {
            let count = add_to_total(&source.count, &mut total, MAX_AGENTS, "agents", problems);
            let wander = source.wander.as_ref().map_or(0.0, |wander| problems.metres("`wander`", wander));
            let archetype: ArchetypeId = problems.find("archetype", &context.names.archetypes, &source.archetype)?;
            let radius = archetypes[archetype.index()].as_ref()?.radius;
            let region = ground.region_with_room(source.region.as_ref(), radius, problems);
            let is_too_tight = |Level(level): &Level| {
                level.check_radius(radius).is_ok() && level.random_standable(radius, &mut Random::new(0)).is_none()
            };
            if count > 0 && source.region.is_none() && ground.level.is_some_and(is_too_tight) {
                problems.error(
                    source.archetype.span,
                    format!("this level has no place where a body of radius {radius} m can stand"),
                );
            }
            let so_far = &mut counts[archetype.index()];
            *so_far += count;
            Some(Crowd { archetype, first: *so_far - count, count, wander, region })
        });
        crowds.collect()
    }

    fn cue(&self, source: &CueSource, roster: &Roster<'_>, context: &mut CompileContext<'_>) -> Cue {
        let steps = context.action_list("", &source.run);
        let problems = &mut context.problems;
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
                .map(|count| add_to_total(count, &mut 0, MAX_INSTANCES as u64, "places", problems)),
            agents,
            is_for_agents: source.agent.is_some() || source.crowd.is_some(),
            key: key_of(postcard::to_stdvec(&(&source.time, &source.every, &source.run)).unwrap_or_default()),
            steps,
        }
    }
}

/// Reports each of the named archetypes for which the level cannot be baked, since its agents would have no routes.
fn check_radii<'a>(
    level: &pique_level::Level,
    names: impl Iterator<Item = &'a Text>,
    archetypes: &[Option<Archetype>],
    context: &mut CompileContext<'_>,
) {
    for name in names.filter(|_| !level.is_flat()) {
        let archetype = context.names.archetypes.find(name).and_then(|id: ArchetypeId| archetypes[id.index()].as_ref());
        if let Some(Err(message)) = archetype.map(|archetype| level.check_radius(archetype.radius)) {
            context.problems.error(name.span, message);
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

fn planned_agent(
    source: &AgentSource,
    level: Option<&Level>,
    context: &mut CompileContext<'_>,
) -> Option<PlannedAgent> {
    let facts = context.problems.fact_values(&context.names.agent_facts, &source.facts);
    context.record_texts(facts.iter().map(|(_, value)| value.clone()));
    let routine = (!source.routine.is_empty()).then(|| {
        context.with_fallback_span(source.name.span, |context| {
            context.with_actions("", None, &[], |actions| actions.routine(&source.routine))
        })
    });
    let problems = &mut context.problems;
    let at = problems.point(&source.at).into();
    if routine.is_some() && !source.patrol.is_empty() {
        problems.error(source.name.span, "an agent has a `patrol` or a `routine`, not both");
    }
    warn_if_outside(&source.name, at, source.at.span, level, problems);
    Some(PlannedAgent {
        name: (&source.name).into(),
        at,
        facing: problems.facing(&source.facing).unwrap_or(0.0),
        tags: problems.tags(&context.names.tags, &source.tags),
        facts: facts.into_iter().map(|(fact, value)| (fact, value.code())).collect(),
        routine,
        patrol: source.patrol.iter().map(|point| problems.point(point).into()).collect(),
        archetype: problems.find("archetype", &context.names.archetypes, &source.archetype)?,
    })
}

fn planned_interest(
    source: &PlacedSource,
    ground: &Ground<'_>,
    total: &mut u64,
    context: &mut CompileContext<'_>,
) -> Option<PlannedInterest> {
    let label =
        source.label.as_ref().map(|label| context.with_actions("", None, &[], |actions| actions.given_label(label)));
    let problems = &mut context.problems;
    if source.at.is_some() == source.count.is_some() {
        problems.error(source.interest.span, "a placed interest has either `at` or `count`");
    }
    let one = Located { value: 1, span: source.interest.span };
    let count = add_to_total(source.count.as_ref().unwrap_or(&one), total, MAX_INSTANCES as u64, "interests", problems);
    let at = source.at.as_ref().map(|at| problems.point(at).into());
    if let Some((at, written)) = at.zip(source.at.as_ref()) {
        warn_if_outside(&source.interest, at, written.span, ground.level, problems);
    }
    if let Some(region) = source.region.as_ref().filter(|_| source.at.is_some()) {
        problems.error(region.span, "a placed interest has `region` only with `count`, and not with `at`");
    }
    let region = ground.region_with_room(source.region.as_ref(), SMALLEST_RADIUS, problems);
    let definition = problems.find("interest", &context.names.interests, &source.interest)?;
    let overrides = context.with_actions("", None, &[], |actions| actions.overrides(definition, &source.with));
    Some(PlannedInterest { definition, at, count, region, label, overrides })
}
