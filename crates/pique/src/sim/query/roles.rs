//! Looks up all that a role assignment refers to.

use glam::Vec2;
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

impl RoleView<'_> {
    /// The way that a laid-out seat faces, if the pack says.
    pub fn seat_facing(&self, seat: Option<u32>) -> Option<Vec2> {
        Some(self.instance.facing.rotate(direction(self.role.seats.get(seat? as usize)?.facing?)))
    }
}
