//! The rules of a player's controls. Play mode, the solver and the learning environments all follow them, so that each
//! can do the same things.

use pique_core::AgentId;

use super::reach::{can_walk, is_clear, reach};
use crate::api::Command;
use crate::sim::host::AgentView;
use crate::world::World;

/// The named actions that say what a stride of a run, a throw and a strike do. Each is offered if the pack has it.
pub const STRIDE: &str = "PlayerStride";
pub const THROW: &str = "PlayerThrow";
pub const STRIKE: &str = "PlayerStrike";
pub const STRIDE_SECONDS: f64 = 0.4;
pub const THROW_METRES: f32 = 14.0;
/// The pointer is on an agent who is within this many metres of it.
pub const AIM_METRES: f32 = 1.5;

/// Whether the world's pack has a named action.
pub fn has_action(world: &World, name: &str) -> bool {
    world.sim_view().content.names.actions.contains(name)
}

/// The command that sends a player to a point.
pub fn walk(id: AgentId, to: [f32; 3], is_running: bool) -> Command {
    if is_running { Command::RunTo(id, to) } else { Command::MoveTo(id, to) }
}

/// A point a short way ahead that a player can walk to in a straight line. `way` is -1, 0 or 1 along X and along Z.
/// Against a wall, the point lies along the wall, so that the body slides.
pub fn point_ahead(world: &World, id: AgentId, way: [i8; 2]) -> Option<[f32; 3]> {
    let [x, y, z] = world.view().agent(id)?.position();
    let [across, down] = way.map(|way| f32::from(way.signum()));
    let length = Some((across * across + down * down).sqrt()).filter(|&length| length > 0.0)?;
    let (across, down) = (across / length, down / length);
    let tries = [(1.2, 0.0), (0.9, 0.4), (0.9, -0.4), (0.6, 0.0), (0.3, 0.5), (0.3, -0.5), (0.25, 0.0)];
    let points = tries.map(|(ahead, aside)| [x + across * ahead - down * aside, y, z + down * ahead + across * aside]);
    let mut reachable = points.into_iter().filter_map(|to| can_walk(world, id, to));
    reachable.find(|to| (to[0] - x) * across + (to[2] - z) * down > 0.05)
}

/// Whom a player's strike would hit.
pub fn victim(world: &World, id: AgentId) -> Option<AgentView<'_>> {
    nearest_in_sight(world, id, world.view().agent(id)?.position(), reach(world, id))
}

/// Whoever is awake and nearest to a point, of those to whom a player has a clear line.
pub fn nearest_in_sight(world: &World, id: AgentId, at: [f32; 3], metres: f32) -> Option<AgentView<'_>> {
    let own = world.view().agent(id).filter(|it| !it.is_knocked_out())?.position();
    let gap = |other: &AgentView<'_>| {
        let [x, _, z] = other.position();
        (x - at[0]) * (x - at[0]) + (z - at[2]) * (z - at[2])
    };
    let near = world.view().agents_within(at, metres);
    let near = near.filter(|other| other.id() != id && !other.is_knocked_out());
    near.filter(|other| is_clear(world, own, other.position())).min_by(|a, b| gap(a).total_cmp(&gap(b)))
}

/// Whether a player who was sent through a locked door or over a link at a tick is still on her way, so that her keys have to
/// wait. Her walk takes two ticks to show as a goal.
pub fn is_being_led(world: &World, id: AgentId, since: u64) -> bool {
    world.tick() <= since + 2 || world.view().agent(id).is_some_and(|agent| agent.goal().is_some())
}
