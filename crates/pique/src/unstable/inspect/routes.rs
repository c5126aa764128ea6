//! Questions about the whole level, for the solver and for heat maps: where there is floor, and how far it is to walk.

use glam::{Vec2, Vec3};
use pique_core::{AgentId, Name, Random};
use pique_level::DEFAULT_RADIUS;

use super::reach::reach;
use crate::world::World;

/// The points at which a body can stand within `slack` metres of a point of the plan: one on each floor.
pub fn floors_at(world: &World, at: Vec2, slack: f32) -> Vec<Vec3> {
    let mut found = Vec::new();
    if let Some(level) = world.sim_view().level() {
        level.footholds_near(Vec3::new(at.x, 0.0, at.y), slack, f32::MAX, DEFAULT_RADIUS, &mut found);
    }
    found
}

/// Whether an agent could walk straight from where it is by an offset, with no wall or shut door in its way.
pub fn is_floor_open(world: &World, id: AgentId, offset: Vec3) -> bool {
    let view = world.sim_view();
    let Some(level) = view.level().filter(|_| view.state.agents.exists(id)) else { return true };
    level.can_walk_straight(view.position(id), view.position(id) + offset, view.state.bodies.radius(id.slot()))
}

/// A random point within `metres` of an agent that it can walk to.
pub fn random_point_near(world: &World, id: AgentId, metres: f32, random: &mut Random) -> Option<Vec3> {
    let view = world.sim_view();
    view.state.agents.get(id)?;
    let (level, radius) = (view.level_for(id)?, view.state.bodies.radius(id.slot()));
    level.random_reachable(level.nearest_standable(view.position(id), radius, 1.0)?, metres, radius, random)
}

/// The length of the route that an agent, with the keys that it has, would take from one point to each of many.
pub fn route_lengths(world: &World, id: AgentId, from: Vec3, to: &[Vec3]) -> Vec<Option<f32>> {
    let view = world.sim_view();
    let Some((agent, level)) = view.state.agents.get(id).and_then(|agent| Some((agent, view.level_for(id)?))) else {
        return vec![None; to.len()];
    };
    let archetype = agent.archetype(view.content);
    level.route_lengths(from, to, archetype.radius, archetype.speed)
}

/// For each point, where an agent could walk to in order to touch it, if there is such a place.
pub fn places_to_stand(world: &World, id: AgentId, points: &[Vec3]) -> Vec<Option<Vec3>> {
    /// A place that is one metre nearer to the point is worth this many metres of walking.
    const NEARNESS: f32 = 4.0;
    let (view, mut best) = (world.sim_view(), vec![None::<(f32, Vec3)>; points.len()]);
    let Some(level) = view.state.agents.get(id).and_then(|_| view.level_for(id)) else {
        return vec![None; points.len()];
    };
    let (radius, reach) = (view.state.bodies.radius(id.slot()), reach(world, id));
    let (mut owners, mut places) = (Vec::new(), Vec::new());
    for (index, &point) in points.iter().enumerate() {
        for offset in [Vec3::ZERO, Vec3::X, Vec3::Z, Vec3::NEG_X, Vec3::NEG_Z] {
            let place = level.nearest_standable(point + offset * 0.6 * reach + 0.1 * Vec3::Y, radius, reach);
            if let Some(place) = place.filter(|&place| place.distance(point) <= reach && view.can_touch(place, point)) {
                owners.push(index);
                places.push(place);
            }
        }
    }
    let lengths = route_lengths(world, id, view.position(id), &places);
    for ((index, place), length) in owners.into_iter().zip(places).zip(lengths) {
        let cost = length.map(|length| length + NEARNESS * place.distance(points[index]));
        if let Some(cost) = cost.filter(|&cost| best[index].is_none_or(|(lowest, _)| cost < lowest)) {
            best[index] = Some((cost, place));
        }
    }
    best.into_iter().map(|best| Some(best?.1)).collect()
}

/// A point of the floor in each box of each of the scenario's regions, with the region's name.
pub fn points_in_regions(world: &World) -> Vec<(Name, Vec3)> {
    let Some(plan) = &world.sim_view().setup.plan else { return Vec::new() };
    let boxes = plan.regions.iter().flat_map(|(name, boxes)| boxes.iter().map(move |it| (name, it)));
    let points = boxes.filter_map(|(name, it)| {
        // A body stops a little short of where it is sent, so the middle of the box is tried first.
        let margin = ((it.high - it.low) / 3.0).with_y(0.0);
        let inside = |margin: Vec3| {
            plan.level.0.random_standable_in(it.low + margin, it.high - margin, DEFAULT_RADIUS, &mut Random::new(0))
        };
        Some((name.clone(), inside(margin).or_else(|| inside(Vec3::ZERO))?))
    });
    points.collect()
}
