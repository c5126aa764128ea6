//! Queries for a player who is steered from the inspector's page: where he can walk, and what he can reach.

use glam::Vec3;
use pique_core::{AgentId, Name};
use pique_level::{DoorId, DoorState};

use crate::api::InterestId;
use crate::sim::query::silhouette;
use crate::sim::state::Life;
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
    let from = level.nearest_standable(view.position(id), radius, radius)?;
    let to = level.nearest_standable(Vec3::from(to) + Vec3::Y, radius, 1.0)?;
    // A walk that ends against a shut door opens it, and a player does that with a key of its own.
    let is_against = |door| level.state.door(door) != DoorState::Open && level.level.in_doorway(door, to, 1.1 * radius);
    let is_clear_of_doors = !(0..level.level.doors().len() as u32).map(DoorId).any(is_against);
    (is_clear_of_doors && level.can_walk_straight(from, to, radius)).then_some(to.into())
}

/// The light on an agent's chest, from 0 to 1.
pub(super) fn light_on(world: &World, id: AgentId) -> f32 {
    let view = world.sim_view();
    view.state.agents.get(id).map_or(0.0, |_| view.with_surroundings(|it| it.light((view.position(id) + CHEST).into())))
}

/// How easy an agent is to see, from 0 to 1: the light on him, times the factor of his stance.
pub fn visibility(world: &World, id: AgentId) -> f32 {
    let view = world.sim_view();
    let of_stance = view.state.agents.get(id).map(|agent| silhouette(agent.archetype(view.content), agent.stance).1);
    light_on(world, id) * of_stance.unwrap_or(0.0)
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

/// What using something would do.
pub enum Usable {
    Interest(InterestId),
    Door {
        name: Name,
        opens: bool,
    },
    /// A walk to the far side of a link, or of a door that the player has the key to.
    Way([f32; 3]),
    Locked,
}

/// What a player could use now, nearest first, each with its prompt.
pub fn usable(world: &World, id: AgentId) -> Vec<(String, Usable)> {
    let view = world.sim_view();
    let Some(agent) = view.state.agents.get(id).filter(|it| it.life != Life::KnockedOut) else { return Vec::new() };
    let (at, reach) = (view.position(id), reach(world, id));
    let has_tag = |tag: &str| view.content.names.tags.find(tag).is_some_and(|tag| agent.tags.contains(tag));
    let mut found = Vec::new();
    for it in world.usable_nearby(id).into_iter().flatten().filter_map(|it| world.view().interest(it)) {
        let prompt = it.prompt().map_or_else(|| format!("Use {}", it.name()), str::to_owned);
        found.push((at.distance(it.position().into()), prompt, Usable::Interest(it.id())));
    }
    let Some(level) = view.level() else { return found.into_iter().map(|it| (it.1, it.2)).collect() };
    for (door, index) in level.level.doors().iter().zip(0..) {
        let (name, distance) = (door.name.as_str(), door.centre().distance(at));
        if distance > reach || name.is_empty() {
            continue;
        }
        let (verb, usable) = match level.state.door(DoorId(index)) {
            DoorState::Open => ("Shut", Usable::Door { name: name.into(), opens: false }),
            DoorState::Shut => ("Open", Usable::Door { name: name.into(), opens: true }),
            _ if door.key.as_deref().is_some_and(has_tag) => {
                let across = (door.to - door.from).cross(Vec3::Y).normalize_or_zero();
                ("Unlock", Usable::Way((door.centre() + across * across.dot(door.centre() - at).signum()).into()))
            }
            _ => ("Locked:", Usable::Locked),
        };
        // Something that cannot be used comes last, so that it does not take the first key.
        found.push((
            if matches!(usable, Usable::Locked) { f32::MAX } else { distance },
            format!("{verb} {name}"),
            usable,
        ));
    }
    for link in level.level.links().iter().filter(|link| link.requires.iter().all(|tag| has_tag(tag))) {
        let ways = [(link.from, link.to), (link.to, link.from)].into_iter().take(if link.one_way { 1 } else { 2 });
        for (from, to) in ways.filter(|&(from, _)| from.distance(at) <= reach && view.can_touch(at, from)) {
            found.push((from.distance(at), format!("Take {}", link.name), Usable::Way(to.into())));
        }
    }
    found.sort_by(|first, second| first.0.total_cmp(&second.0));
    found.into_iter().map(|(_, prompt, usable)| (prompt, usable)).collect()
}
