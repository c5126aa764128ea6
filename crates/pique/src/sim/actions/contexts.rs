//! Builds the contexts that the hooks of instances, activations and roles run with.

use glam::Vec3;
use pique_core::AgentId;

use crate::sim::ordered::Sim;
use crate::sim::state::{ActivationHandle, Context, Credit, InstanceHandle, Parent};

/// The context of an instance's hooks, with nobody as `self`. An instance that has no family yet is given one.
pub(crate) fn instance_context(sim: &mut Sim<'_>, handle: InstanceHandle) -> Context {
    let family = sim.state.instances.family_or_new(handle, &mut sim.state.families);
    let Some(instance) = sim.state.instances.get(handle) else { return Context::at(Vec3::ZERO) };
    let (target, cause) = (instance.carrier(), instance.cause);
    Context { target, source: Some(handle), cause, family, ..Context::at(instance.position) }
}

/// The context of an activation's own actions, with an agent as `self`.
pub(crate) fn activation_context(sim: &mut Sim<'_>, id: AgentId, activation: ActivationHandle) -> Context {
    let base = match sim.state.instance_of(activation) {
        Some((handle, _)) => instance_context(sim, handle),
        None => Context::at(sim.view().position(id)),
    };
    Context { agent: Some(id), parent: Parent::Activation(activation), credit: Credit::to(Some(activation)), ..base }
}

/// The context of a role's hooks. `serial` is that of the agent's role assignment.
pub(crate) fn role_context(sim: &mut Sim<'_>, id: AgentId, activation: ActivationHandle, serial: u64) -> Context {
    Context { assignment: Some((id, serial)), ..activation_context(sim, id, activation) }
}
