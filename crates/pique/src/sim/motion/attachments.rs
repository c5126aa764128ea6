//! Moves instances: those that are attached to an agent, and those that the game moves.

use glam::Vec3;
use pique_level::Bodies;

use crate::sim::ordered::Sim;
use crate::sim::setup::Setup;
use crate::sim::state::{InstanceHandle, Instances, Spatial};

/// Moves each attached instance to where its carrier now is.
pub(crate) fn move_attached_instances(
    instances: &mut Instances,
    spatial: &mut Spatial,
    bodies: &Bodies,
    setup: &Setup,
) {
    instances.move_attached(
        |carrier| bodies.positions()[carrier.index()],
        |handle, instance| spatial.set_instance(handle, instance, &setup.content, &setup.groups),
    );
}

pub(crate) fn move_instance(sim: &mut Sim<'_>, handle: InstanceHandle, position: Vec3) {
    if let Some(instance) = sim.state.instances.set_position(handle, position) {
        sim.state.spatial.set_instance(handle, instance, sim.content, &sim.setup.groups);
        sim.state.obstacles_and_lights.note_change(instance.id, &sim.content.interests[instance.definition.index()]);
    }
}
