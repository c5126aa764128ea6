//! What a learner is shown: her own state, the floor around her feet, and what she has in view. Every value is from -1 to 1.

use glam::{Vec2, Vec3Swizzles};
use pique::inspect::{self, Sighted};
use pique::{Pack, Stance, World};

use super::actions::{DIRECTIONS, direction_of};
use crate::player::Player;

const OWN_VALUES: [&str; 10] =
    ["x", "y", "z", "facing_x", "facing_z", "crouching", "visibility", "can_use", "busy", "time"];
const AGENT_VALUES: [&str; 7] = ["present", "dx", "dz", "facing_x", "facing_z", "enemy", "knocked_out"];
const INSTANCE_VALUES: [&str; 5] = ["present", "dx", "dz", "kind", "for_players"];
/// The nearest agents in view that are shown, and likewise the nearest instances.
const NEAREST: usize = 4;
pub(super) const SIZE: usize =
    OWN_VALUES.len() + DIRECTIONS.len() + NEAREST * (AGENT_VALUES.len() + INSTANCE_VALUES.len());
/// An offset of this many metres is shown as 1.
const OFFSET_METRES: f32 = 25.0;
/// A direction is open if she could walk this many metres in it.
const PACE_METRES: f32 = 1.0;

/// The name of each value of an observation.
pub fn observation_names() -> Vec<String> {
    let mut names: Vec<String> = OWN_VALUES.map(str::to_owned).into();
    names.extend(DIRECTIONS.map(|(name, _)| format!("open_{name}")));
    for (noun, values) in [("agent", &AGENT_VALUES[..]), ("interest", &INSTANCE_VALUES[..])] {
        (0..NEAREST).for_each(|index| names.extend(values.iter().map(|value| format!("{noun}{index}_{value}"))));
    }
    names
}

/// The scales by which values are brought into range.
pub(super) struct ObservationScales {
    low: Vec2,
    size: Vec2,
    definitions: f32,
    ticks: f32,
}

impl ObservationScales {
    pub fn new(pack: &Pack, world: &World, last_tick: u64) -> Self {
        let [left, top, right, bottom] = inspect::scene(world).bounds.unwrap_or_default();
        let size = Vec2::new(right - left, bottom - top).max(Vec2::splat(0.01));
        Self {
            low: Vec2::new(left, top),
            size,
            definitions: pack.interests().len() as f32,
            ticks: (last_tick + 1) as f32,
        }
    }

    /// Fills in an observation that starts as zeros. It stays so for a player who is out of action.
    pub fn observe(&self, world: &World, player: Player, values: &mut [f32]) {
        let Some(agent) = player.awake(world) else { return };
        let here = player.position(world);
        let (place, (sine, cosine)) = ((here.xz() - self.low) / self.size, libm::sincosf(agent.facing().to_radians()));
        let (own, rest) = values.split_at_mut(OWN_VALUES.len());
        let (open, rest) = rest.split_at_mut(DIRECTIONS.len());
        let (agents, instances) = rest.split_at_mut(NEAREST * AGENT_VALUES.len());
        own.copy_from_slice(&[
            place.x,
            here.y / OFFSET_METRES,
            place.y,
            cosine,
            sine,
            (agent.stance() != Stance::Standing).into(),
            inspect::visibility(world, player.0),
            inspect::usable(world, player.0).first().is_some_and(|it| !matches!(it.1, inspect::Usable::Locked)).into(),
            player.has_role(world).into(),
            world.tick() as f32 / self.ticks,
        ]);
        for (value, (_, way)) in open.iter_mut().zip(DIRECTIONS) {
            *value = inspect::is_floor_open(world, player.0, direction_of(way) * PACE_METRES).into();
        }
        let mut sightings = Vec::new();
        inspect::find_sightings(world, player.0, &mut sightings);
        // Ties go by position, because the order in which things are found could depend on things that are hidden.
        sightings.sort_by_key(|it| [it.offset.length_squared(), it.offset.x, it.offset.z].map(f32::to_bits));
        let (mut agents, mut instances) = (agents.as_chunks_mut().0.iter_mut(), instances.as_chunks_mut().0.iter_mut());
        for sighting in sightings {
            let Vec2 { x: dx, y: dz } = sighting.offset.xz() / OFFSET_METRES;
            match sighting.subject {
                Sighted::Agent { facing: [x, z], is_enemy, is_knocked_out } => {
                    agents
                        .next()
                        .into_iter()
                        .for_each(|slot| *slot = [1.0, dx, dz, x, z, is_enemy.into(), is_knocked_out.into()]);
                }
                Sighted::Instance { definition, is_for_players } => {
                    let kind = (definition + 1) as f32 / self.definitions;
                    instances.next().into_iter().for_each(|slot| *slot = [1.0, dx, dz, kind, is_for_players.into()]);
                }
            }
        }
        values.iter_mut().for_each(|value| *value = value.clamp(-1.0, 1.0));
    }
}
