//! Queries for a player who is steered from the inspector's page: where he can walk, and what he can reach.

use glam::Vec3;
use pique_core::{AgentId, Name};
use pique_level::{DoorId, DoorState};

use crate::api::InterestId;
use crate::world::World;

const CHEST: Vec3 = Vec3::new(0.0, 1.3, 0.0);

pub fn is_player(world: &World, id: AgentId) -> bool {
    world.sim_view().state.agents.get(id).is_some_and(|agent| agent.is_player)
}

/// How far an agent can reach, in metres. It is 0 for an agent that has despawned.
pub fn reach(world: &World, id: AgentId) -> f32 {
    let view = world.sim_view();
    view.state.agents.get(id).map_or(0.0, |agent| agent.archetype(view.content).reach)
}

/// The point of the floor near `to`, if an agent can walk straight there.
pub fn can_walk(world: &World, id: AgentId, to: [f32; 3]) -> Option<[f32; 3]> {
    let view = world.sim_view();
    view.state.agents.get(id)?;
    let Some(level) = view.level() else { return Some(to) };
    let radius = view.state.bodies.radius(id.slot());
    let from = level.level.nearest_standable(view.position(id), radius, radius)?;
    let to = level.level.nearest_standable(Vec3::from(to) + Vec3::Y, radius, 1.0)?;
    // A walk that ends against a shut door opens it, and a player does that with a key of its own.
    let is_against = |door| level.state.door(door) != DoorState::Open && level.level.in_doorway(door, to, 1.1 * radius);
    let is_clear_of_doors = !(0..level.level.doors().len() as u32).map(DoorId).any(is_against);
    (is_clear_of_doors && level.can_walk_straight(from, to, radius)).then_some(to.into())
}

/// The light on an agent's chest, from 0 to 1.
pub fn light_on(world: &World, id: AgentId) -> f32 {
    let view = world.sim_view();
    view.state.agents.get(id).map_or(0.0, |_| view.with_surroundings(|it| it.light((view.position(id) + CHEST).into())))
}

/// Whether there is a clear line between two points of the floor, at the height of a chest.
pub fn is_clear(world: &World, from: [f32; 3], to: [f32; 3]) -> bool {
    let [from, to] = [from, to].map(|point| (Vec3::from(point) + CHEST).into());
    world.sim_view().with_surroundings(|surroundings| surroundings.clear_line(from, to))
}

/// Where something thrown at a point lands: at that point, or short of the first wall, or at the end of its range.
pub fn flight(world: &World, from: [f32; 3], to: [f32; 3], range: f32) -> [f32; 3] {
    const STEP: f32 = 0.25;
    let (view, from) = (world.sim_view(), Vec3::from(from));
    let to = from.move_towards(Vec3::from(to).with_y(from.y), range);
    let way = (1..=(range / STEP) as u32).map(|step| from.move_towards(to, step as f32 * STEP));
    let end = way.take_while(|&at| is_clear(world, from.into(), at.into())).last().unwrap_or(from);
    view.setup.level().and_then(|level| level.nearest_standable(end, 0.3, 2.0)).unwrap_or(end).into()
}

pub enum Usable {
    Interest(InterestId, Name),
    Door { name: Name, is_open: bool },
}

/// The nearest thing within a player's reach that he can use, or open or shut.
pub fn usable(world: &World, id: AgentId) -> Option<Usable> {
    let view = world.sim_view();
    view.state.agents.get(id)?;
    let (at, reach) = (view.position(id), reach(world, id));
    let instances = view.state.instances.iter_live().map(|(_, instance)| instance);
    let instances = instances
        .filter(|it| it.position.distance(at) <= reach && view.definition(it).users.include(true))
        .filter(|it| view.can_touch(at, it.position))
        .map(|it| (it.position.distance(at), Usable::Interest(it.id, view.definition(it).name.clone())));
    let doors = view.level().into_iter().flat_map(|level| {
        level.level.doors().iter().zip(0..).filter_map(move |(door, index)| {
            let (state, distance) = (level.state.door(DoorId(index)), door.centre().distance(at));
            let usable = || Usable::Door { name: door.name.as_str().into(), is_open: state == DoorState::Open };
            (distance <= reach && state != DoorState::Locked && !door.name.is_empty()).then(|| (distance, usable()))
        })
    });
    instances.chain(doors).min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, usable)| usable)
}
