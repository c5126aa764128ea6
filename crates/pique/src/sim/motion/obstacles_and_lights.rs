//! Keeps the level's obstacles and lights in step with the instances that bring them.

use glam::Vec3;
use pique_level::{Block, ObstacleKind};

use super::teleporting::step_out_of_obstacles;
use crate::sim::actions;
use crate::sim::ordered::Sim;
use crate::sim::query::{ShortList, SimView};
use crate::sim::state::{Instance, Lamp, Route};

/// A light that is attached to an agent is held at this share of his height.
const HAND_HEIGHT: f32 = 0.75;
/// Any other light shines from this many metres above its instance, so that the floor does not hide it.
const ABOVE_FLOOR: f32 = 0.1;

/// Brings the obstacles and the lights up to date, for this tick's senses and paths.
pub(crate) fn update_obstacles_and_lights(sim: &mut Sim<'_>) {
    let mut added = Vec::new();
    while let Some(id) = sim.state.obstacles_and_lights.take_changed() {
        let state = &mut *sim.state;
        let instance = state.instances.with_id(id).map(|it| (it, &sim.content.interests[it.definition.index()]));
        state.obstacles_and_lights.set_lit(id, instance.is_some_and(|(_, definition)| definition.light.is_some()));
        let block = instance.and_then(|(instance, definition)| block_of(instance, definition.obstacle?));
        if state.obstacles_and_lights.set_block(id, block) {
            state.environment.set_block(id, block);
            added.extend(block);
        }
    }
    // Bodies step aside only now, so that none steps into an obstacle of the same tick.
    for block in added.iter().filter(|_| sim.setup.level().is_some()) {
        sim.state.bodies.make_room_for(block);
        let (reach, mut near) = (block.size.length() + 1.5 * sim.content.widest_radius + 2.0, ShortList::new());
        sim.view().agents_near(block.centre, reach, u32::MAX, |id| near.push(id));
        near.sort_unstable();
        for id in near {
            // One who is moved off his post goes back to it when he can.
            if step_out_of_obstacles(sim, id) && sim.state.agents[id].post.route == Route::None {
                actions::change_post(sim, id, |_| {});
            }
        }
    }
    let view = sim.view();
    let lamps: Vec<Lamp> = view
        .state
        .obstacles_and_lights
        .lit()
        .filter_map(|id| lamp_of(view, view.state.instances.with_id(id)?))
        .collect();
    sim.state.obstacles_and_lights.set_lamps(lamps);
}

/// An instance that is attached to an agent is no obstacle, or he could never move.
fn block_of(instance: &Instance, obstacle: pique_interest::Obstacle) -> Option<Block> {
    let kind = match obstacle.kind {
        pique_interest::ObstacleKind::Cover => ObstacleKind::Cover { height: obstacle.size[1] },
        pique_interest::ObstacleKind::Wall => ObstacleKind::Wall,
        pique_interest::ObstacleKind::Window => ObstacleKind::Window,
    };
    // A quarter turn is made exact, so that the box lies along the axes as the walls beside it do.
    let facing =
        glam::Vec2::select(instance.facing.abs().cmplt(glam::Vec2::splat(1e-6)), glam::Vec2::ZERO, instance.facing);
    instance.carrier().is_none().then_some(Block {
        kind,
        centre: instance.position,
        facing,
        size: obstacle.size.into(),
    })
}

fn lamp_of(view: SimView<'_>, instance: &Instance) -> Option<Lamp> {
    let light = view.content.interests[instance.definition.index()].light?;
    let (position, direction) = match instance.carrier() {
        Some(id) => (view.position(id) + Vec3::Y * HAND_HEIGHT * view.agent_target(id).height, view.facing(id)),
        None => (instance.position + Vec3::Y * ABOVE_FLOOR, instance.facing),
    };
    let cosine = libm::cosf(light.angle.to_radians() / 2.0);
    Some(Lamp { position, range: light.range, brightness: light.brightness, direction, cosine })
}
