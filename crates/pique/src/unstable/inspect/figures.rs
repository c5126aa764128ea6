//! What the map shows of one tick.

use glam::{Vec2, Vec3};
use pique_core::action::Stance;
use pique_core::{AgentId, DefinitionId};
use pique_interest::Phase;
use pique_level::{DoorId, LightId};
use serde::{Deserialize, Serialize};

use crate::api::{Event, EventKind};
use crate::sim::state::{Life, door_state_name};
use crate::world::World;

/// The little that the map needs to draw an agent in a crowd.
pub struct Figure {
    pub id: AgentId,
    pub at: [f32; 3],
    pub facing: [f32; 2],
    pub archetype: u32,
    pub alert: u32,
    /// The agent's highest awareness of any enemy.
    pub awareness: f32,
    pub is_player: bool,
    pub is_knocked_out: bool,
    pub is_low: bool,
    pub has_role: bool,
    pub is_speaking: bool,
}

pub fn figures(world: &World) -> impl Iterator<Item = Figure> {
    let view = world.sim_view();
    (0..view.state.agents.slot_count() as u32).filter_map(move |slot| {
        let (id, agent) = view.state.agents.at_slot(slot)?;
        Some(Figure {
            id,
            at: view.position(id).into(),
            facing: view.facing(id).into(),
            archetype: agent.archetype.0,
            alert: agent.alert.0,
            awareness: view.state.percepts[id].enemies.highest_awareness(),
            is_player: agent.is_player,
            is_knocked_out: agent.life == Life::KnockedOut,
            is_low: agent.stance != Stance::Standing,
            has_role: agent.main_role().is_some(),
            is_speaking: view.state.tick < agent.speech.until,
        })
    })
}

/// The little that the map needs to draw an instance of an interest.
pub struct Marker {
    pub id: u64,
    pub at: [f32; 3],
    pub definition: u32,
    pub is_active: bool,
}

pub fn markers(world: &World) -> impl Iterator<Item = Marker> {
    let state = world.sim_view().state;
    state.instances.iter_live().map(|(_, instance)| instance).map(|it| Marker {
        id: it.id.0,
        at: it.position.into(),
        definition: it.definition.0,
        is_active: it.activation.is_some(),
    })
}

/// The state of each door, and whether each light is on.
pub fn fixtures(world: &World) -> (Vec<&'static str>, Vec<bool>) {
    world.sim_view().level().map_or_else(Default::default, |level| {
        let doors = (0..level.level.doors().len() as u32).map(|door| door_state_name(level.state.door(DoorId(door))));
        let lights = (0..level.level.lights().len() as u32).map(|light| level.state.light(LightId(light)));
        (doors.collect(), lights.collect())
    })
}

#[derive(Serialize)]
struct CloseUp<'a> {
    name: &'a str,
    route: Vec<Vec2>,
    roles: Vec<InterestLink<'a>>,
    /// For each enemy: the last known position, the agent's awareness, and whether the agent sees the enemy now.
    enemies: Vec<(Vec2, f32, bool)>,
}

#[derive(Serialize)]
struct InterestLink<'a> {
    role: &'a str,
    phase: Option<Phase>,
    interest: u64,
    at: Vec3,
}

/// What the map adds to an agent when few are in view.
pub fn close_up(world: &World, id: AgentId) -> Option<impl Serialize> {
    const MAX_ENEMIES: usize = 8;
    let view = world.sim_view();
    let agent = view.state.agents.get(id)?;
    let roles = agent.held_roles().filter_map(|(_, assignment)| {
        let held = view.role_view(assignment)?;
        let (interest, at) = (held.instance.id.0, held.instance.position);
        Some(InterestLink { role: &held.role.name, phase: assignment.phase, interest, at })
    });
    let enemies = view.state.percepts[id].enemies.contacts().iter().take(MAX_ENEMIES);
    Some(CloseUp {
        name: &agent.name,
        route: view.state.bodies.route(id.slot()).collect(),
        roles: roles.collect(),
        enemies: enemies.map(|it| (Vec2::new(it.position[0], it.position[2]), it.awareness, it.in_sight)).collect(),
    })
}

/// A sound that has been made.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Sound {
    pub tick: u64,
    pub at: [f32; 3],
    pub range: f32,
}

/// The sounds of the last step: those that have an event, and the repeats, which have none.
pub fn sounds(world: &World) -> Vec<Sound> {
    let view = world.sim_view();
    let (state, tick) = (view.state, view.state.tick.saturating_sub(1));
    let of_event = |event: &Event| {
        let (EventKind::Spawned { at, .. } | EventKind::Merged { at }) = event.kind else { return None };
        let interest = event.interest.as_ref()?;
        let definition: DefinitionId = view.content.names.interests.find(&interest.name)?;
        let range = view.content.interests[definition.index()].senses.sound?.range;
        let instance = state.instances.with_id(interest.id);
        Some(Sound { tick, at, range: instance.and_then(|it| it.range).unwrap_or(range) })
    };
    let mut sounds: Vec<Sound> = world.events().iter().filter_map(of_event).collect();
    if view.content.interests.iter().any(|it| it.senses.sound.is_some_and(|sound| sound.every.is_some())) {
        sounds.extend(state.instances.iter_stored().filter_map(|(_, it)| {
            let next = it.next_sound_at.filter(|_| !it.is_removed && it.spawned_at < tick)?;
            let sound = view.definition(it).senses.sound?;
            let range = it.range.unwrap_or(sound.range);
            (view.setup.rate.after(tick, sound.every?) == next).then_some(Sound { tick, at: it.position.into(), range })
        }));
    }
    sounds
}

/// How far a sound has to travel to each cell of a square round it.
#[derive(Serialize)]
pub struct SoundField {
    pub side: usize,
    /// The distances, row by row, in 250ths of the sound's range. 255 means out of earshot.
    pub lengths: Vec<u8>,
}

pub fn sound_field(world: &World, sound: Sound) -> Option<SoundField> {
    let is_valid = pique_core::is_valid_point(sound.at) && sound.range > 0.0 && sound.range <= 1e6;
    if !is_valid {
        return None;
    }
    let side = ((sound.range * 6.0) as usize).clamp(16, 80);
    let along = |cell: usize| ((cell as f32 + 0.5) / side as f32 * 2.0 - 1.0) * sound.range;
    let [x, y, z] = sound.at;
    let ears: Vec<[f32; 3]> =
        (0..side * side).map(|cell| [x + along(cell % side), y, z + along(cell / side)]).collect();
    let mut routes = vec![None; ears.len()];
    world.sim_view().with_surroundings(|it| it.sound_routes(sound.at, sound.range, &ears, &mut routes));
    let heard = routes.into_iter().map(|route| route.filter(|route| route.length <= sound.range));
    let lengths = heard.map(|route| route.map_or(255, |route| (route.length / sound.range * 250.0) as u8));
    Some(SoundField { side, lengths: lengths.collect() })
}
