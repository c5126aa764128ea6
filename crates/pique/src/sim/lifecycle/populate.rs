//! Fills a new world with a scenario's agents, crowds, interests and observers.

use std::collections::BTreeMap;

use glam::Vec3;
use pique_core::{TagSet, key_of};
use pique_level::DEFAULT_RADIUS;
use pique_perception::SpatialIndex;

use super::agents::{NewAgent, spawn_agent};
use super::instances::{NewInstance, spawn_instance};
use crate::api::Body;
use crate::pack::{Crowd, Plan};
use crate::sim::actions;
use crate::sim::ordered::Sim;
use crate::sim::query::SimView;
use crate::sim::state::Route;

/// When this many members of a crowd in a row find no clear place, the level is full, and the rest do not look for one.
const FULL_AFTER_MISSES: u32 = 32;

pub(crate) fn populate(sim: &mut Sim<'_>, plan: &Plan) {
    let is_hosted = sim.setup.settings.bodies == Body::Host;
    for (name, viewpoint) in &plan.observers {
        sim.state.observers.add(viewpoint.clone(), Some(name.clone()), (0, 0));
    }
    for agent in &plan.agents {
        let new = NewAgent {
            name: Some(agent.name.clone()),
            archetype: agent.archetype,
            position: agent.at,
            facing: agent.facing,
            tags: agent.tags.clone(),
            facts: agent.facts.clone(),
            route: match &agent.routine {
                Some(routine) => Route::Routine(routine.clone()),
                None if agent.patrol.is_empty() => Route::None,
                None => Route::Patrol(agent.patrol[..].into()),
            },
            is_hosted,
        };
        spawn_agent(sim, new);
    }
    // The room is reserved exactly, since growing by doubling would leave up to half of it unused.
    let in_crowds = plan.crowds.iter().map(|crowd| crowd.count as usize).sum();
    sim.state.agents.reserve(in_crowds);
    sim.state.percepts.reserve(in_crowds);
    sim.minds.reserve(in_crowds);
    for crowd in &plan.crowds {
        spawn_crowd(sim, plan, crowd, is_hosted);
    }
    for dependent in &plan.dependents {
        // The plan has put each after its owner, and has checked everything else that could be refused.
        _ = sim.state.dependents.insert(dependent.clone());
    }
    spawn_interests(sim, plan);
    // The hooks of what was placed run only now, when everything is there.
    actions::flush_hooks(sim);
    actions::schedule_scenario_cues(sim, plan);
}

fn spawn_interests(sim: &mut Sim<'_>, plan: &Plan) {
    let mut scattered = BTreeMap::<_, u64>::new();
    for interest in &plan.interests {
        let name = &sim.content.interests[interest.definition.index()].name;
        let stream = sim.view().random_stream(None, key_of(name.as_str()));
        let mut scatter = || {
            let count = scattered.entry(interest.definition).or_default();
            *count += 1;
            plan.random_position(&interest.region, DEFAULT_RADIUS, &mut stream.keyed(*count))
        };
        let mut positions: Vec<Vec3> = (0..interest.count).map(|_| interest.at.unwrap_or_else(&mut scatter)).collect();
        sort_by_position(&mut positions, |&position| position);
        for position in positions {
            let label = interest.label.clone();
            spawn_instance(sim, NewInstance::plain(interest.definition, position, label, &interest.overrides));
        }
    }
}

fn spawn_crowd(sim: &mut Sim<'_>, plan: &Plan, crowd: &Crowd, is_hosted: bool) {
    let kind = &sim.content.names.archetypes[crowd.archetype.index()];
    let radius = sim.content.archetypes[crowd.archetype.index()].radius;
    let names = || (crowd.first..crowd.first + crowd.count).map(|index| format!("{kind}#{index}"));
    let mut poses = crowd_poses(sim.view(), plan, crowd, radius, names());
    sort_by_position(&mut poses, |pose| pose.0);
    for (name, (position, facing)) in names().zip(poses) {
        let new = NewAgent {
            position,
            facing,
            name: Some(name.into()),
            archetype: crowd.archetype,
            tags: TagSet::default(),
            facts: Vec::new(),
            route: if crowd.wander > 0.0 { Route::Wander(crowd.wander) } else { Route::None },
            is_hosted,
        };
        spawn_agent(sim, new);
    }
}

/// A position and a facing for each name. A few tries find most members a place where nobody stands yet.
fn crowd_poses(
    view: SimView<'_>,
    plan: &Plan,
    crowd: &Crowd,
    radius: f32,
    names: impl Iterator<Item = String>,
) -> Vec<(Vec3, f32)> {
    let (mut misses_in_a_row, mut taken) = (0, SpatialIndex::new(4.0 * radius));
    let poses = names.zip(0..).map(|(name, index)| {
        let mut random = view.random_stream(None, key_of(&name));
        let is_clear = |&place: &Vec3| {
            let mut is_clear = true;
            taken.within(place, 2.0 * radius, 1, |_, _| is_clear = false);
            view.agents_near(place, radius + view.content.widest_radius, u32::MAX, |other| {
                is_clear &= view.position(other).distance(place) > radius + view.state.bodies.radius(other.slot());
            });
            is_clear
        };
        let tries = if misses_in_a_row < FULL_AFTER_MISSES { 8 } else { 0 };
        let clear = (0..tries).map(|_| plan.random_position(&crowd.region, radius, &mut random)).find(is_clear);
        misses_in_a_row = if clear.is_some() { 0 } else { misses_in_a_row + 1 };
        let position = clear.unwrap_or_else(|| plan.random_position(&crowd.region, radius, &mut random));
        taken.set(index, position, 1);
        (position, random.unit() as f32 * 360.0)
    });
    poses.collect()
}

/// Puts a long list in Z-order, so that neighbours in the world are neighbours in memory. A short list fits in the
/// cache anyway, and is left alone, so that each member keeps the position that its own name gives it, whatever is
/// added.
fn sort_by_position<T>(items: &mut [T], position: impl Fn(&T) -> Vec3) {
    const SHORT: usize = 512;
    const CELL: f32 = 4.0;
    let spread_bits = |metres: f32| {
        let cell = ((metres + pique_core::MAX_METRES as f32) / CELL) as u64;
        (0..20).fold(0, |bits, bit| bits | (cell >> bit & 1) << (2 * bit))
    };
    if items.len() > SHORT {
        items.sort_by_cached_key(|item| spread_bits(position(item).x) | spread_bits(position(item).z) << 1);
    }
}
