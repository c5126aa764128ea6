//! Looks up all that a role assignment refers to.

use glam::{Vec2, Vec3, Vec3Swizzles};
use pique_core::{AgentId, prefetch};
use pique_interest::{Definition, Role};

use super::SimView;
use crate::sim::state::{Activation, Instance, InstanceHandle, RoleAssignment, direction};

/// The activation, the instance, the definition and the role that a role assignment refers to.
#[derive(Clone, Copy)]
pub(crate) struct RoleView<'a> {
    pub activation: &'a Activation,
    pub handle: InstanceHandle,
    pub instance: &'a Instance,
    pub definition: &'a Definition,
    pub role: &'a Role,
}

impl<'a> SimView<'a> {
    /// Prefetches one link of the chain from an agent to its instance: its record, its role assignment, the activation,
    /// or the instance. The links before that should be in the cache already.
    #[inline]
    pub fn prefetch_role(self, id: AgentId, depth: u8) {
        let (state, held) = (self.state, || self.state.agents[id].main_role());
        match depth {
            0 => prefetch(&state.agents[id].roles),
            1 => held().into_iter().for_each(|held| _ = (prefetch(&held.activation), prefetch(&held.touches_from))),
            2 => held().into_iter().for_each(|held| state.activations.prefetch(held.activation)),
            _ => {
                if let Some(running) = held().and_then(|held| state.activations.get(held.activation)) {
                    state.instances.prefetch(running.instance.slot);
                }
            }
        }
    }

    pub fn role_view(self, assignment: &RoleAssignment) -> Option<RoleView<'a>> {
        let activation = self.state.activations.get(assignment.activation)?;
        let instance = self.state.instances.get(activation.instance)?;
        let definition = self.definition(instance);
        let role = &definition.roles[assignment.role as usize];
        Some(RoleView { activation, handle: activation.instance, instance, definition, role })
    }
}

impl SimView<'_> {
    /// The direction that a role's seats are laid out along. Those who follow an agent turn with him.
    pub fn facing_of_seats(self, instance: &Instance, role: &Role) -> Vec2 {
        instance.carrier().filter(|_| role.follows()).map_or(instance.facing, |carrier| self.facing(carrier))
    }

    /// Where a seat is, relative to its instance.
    pub fn seat_offset(self, instance: &Instance, role: &Role, seat: u32) -> Vec3 {
        let offset = Vec3::from(role.seats[seat as usize].offset);
        let flat = self.facing_of_seats(instance, role).rotate(offset.xz());
        Vec3::new(flat.x, offset.y, flat.y)
    }

    /// The way that a laid-out seat faces, if the pack says.
    pub fn seat_facing(self, held: RoleView<'_>, seat: Option<u32>) -> Option<Vec2> {
        let degrees = held.role.seats.get(seat? as usize)?.facing?;
        Some(self.facing_of_seats(held.instance, held.role).rotate(direction(degrees)))
    }

    /// The agents who wait in line for one of an instance's roles, from the front.
    pub fn queue_for(&self, instance: &Instance, role: usize) -> &[AgentId] {
        instance.queue.and_then(|queue| self.state.activations.get(queue)).map_or(&[], |queue| &queue.members[role])
    }

    /// Whether a newcomer could take a seat in a role, with nobody waiting ahead of him.
    pub fn has_free_seat(self, instance: &Instance, role: usize) -> bool {
        let most = self.definition(instance).roles[role].max as usize;
        self.state.activation_of(instance).is_none_or(|activation| activation.members[role].len() < most)
            && self.queue_for(instance, role).is_empty()
    }

    /// Whether a role has a queue that is not full.
    pub fn has_room_in_queue(self, instance: &Instance, role: usize) -> bool {
        let queue = self.definition(instance).roles[role].queue;
        queue.is_some_and(|queue| self.queue_for(instance, role).len() < queue.places as usize)
    }
}
