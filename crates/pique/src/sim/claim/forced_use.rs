//! Roles that are asked for rather than offered: a player's `Use`, and the game putting an NPC into an interest.

use pique_core::AgentId;

use super::choosing::{ChosenRoles, applicants, choose_agents, openings};
use super::join::admit_agents;
use super::queues::join_queue;
use super::routes::RouteBudget;
use crate::api::{EventKind, LeaveReason, Refusal};
use crate::sim::complete;
use crate::sim::ordered::Sim;
use crate::sim::output::Warnings;
use crate::sim::query::{Candidate, SimView};
use crate::sim::state::{Activation, ActivationHandle, InstanceHandle, Layer, UNDECIDED};

/// How an agent is to get into an instance.
enum WayIn {
    AlreadyIn,
    /// The agent waits in line for the role with this index.
    Queue(usize),
    /// The instance is dormant, and starts with these agents in its roles.
    Activate(ChosenRoles),
    /// The agent joins a role of the running activation, perhaps in the place of an NPC.
    Join {
        activation: ActivationHandle,
        role: usize,
        displaced: Option<(AgentId, Layer)>,
    },
}

/// Gives an agent the role that is named, or else the first that will have it. Priority plays no part.
pub(crate) fn use_instance(
    sim: &mut Sim<'_>,
    id: AgentId,
    handle: InstanceHandle,
    role: Option<&str>,
) -> Result<(), Refusal> {
    let (view, warnings) = sim.view_and_warnings();
    let agent = &view.state.agents[id];
    let (is_player, old_priority) = (agent.is_player, agent.tree_priority.filter(|&priority| priority != UNDECIDED));
    let way_in = find_way_in(view, id, handle, role, warnings);

    let leave_reason = |who| if who == id && is_player { LeaveReason::Quit } else { LeaveReason::Interrupted };
    match way_in.inspect_err(|&reason| sim.emit(Some(id), Some(handle), EventKind::Refused { reason }))? {
        WayIn::AlreadyIn => {}
        WayIn::Queue(role) => join_queue(sim, id, handle, role),
        WayIn::Activate(chosen) => _ = admit_agents(sim, handle, &chosen, &leave_reason),
        WayIn::Join { activation, role, displaced } => {
            if let Some((member, layer)) = displaced {
                complete::leave(sim, member, layer, LeaveReason::Displaced);
            }
            if !admit_agents(sim, handle, &[(role, id)], &leave_reason) {
                complete::refill_or_cancel(sim, activation, LeaveReason::Displaced);
            }
        }
    }
    // Another who was to take part may have left the activation that the instance was bound to.
    if sim.state.instances.live(handle).is_none() {
        sim.emit(Some(id), Some(handle), EventKind::Refused { reason: Refusal::BoundToRole });
        return Err(Refusal::BoundToRole);
    }
    // The role gets at least the priority of the state that the agent was in, or that state would take it straight
    // back.
    let entered = sim.state.instances.get(handle).map_or([None; 2], |instance| [instance.activation, instance.queue]);
    if let Some(held) =
        sim.state.agents.role_mut(id, Layer::Body).filter(|held| entered.contains(&Some(held.activation)))
    {
        held.priority = held.priority.max(old_priority.unwrap_or(i32::MIN));
    }
    Ok(())
}

/// Gives the refusal that [`use_instance`] would give now, if any.
pub(crate) fn check_use(
    view: SimView<'_>,
    id: AgentId,
    handle: InstanceHandle,
    role: Option<&str>,
) -> Result<(), Refusal> {
    find_way_in(view, id, handle, role, &mut Warnings::default()).map(drop)
}

/// Whether an instance would be removed if an agent left its role in a layer, because it is bound to that activation.
fn ends_with_role(Candidate { view, agent, handle, .. }: Candidate<'_>, layer: Layer) -> bool {
    let Some((held, index)) = agent.role(layer).and_then(|it| Some((view.role_view(it)?, it.role as usize))) else {
        return false;
    };
    let running = held.activation;
    let is_needed =
        running.everyone().count() == 1 || running.members[index].len() <= held.role.min_to_continue as usize;
    let mut bound = if is_needed { running.children.clone() } else { Vec::new() };
    while let Some(child) = bound.pop() {
        if child == handle {
            return true;
        }
        bound.extend(view.state.instances.live(child).into_iter().flat_map(|child| &child.children));
    }
    false
}

/// Makes every check, and changes nothing.
fn find_way_in(
    view: SimView<'_>,
    id: AgentId,
    handle: InstanceHandle,
    wanted: Option<&str>,
    warnings: &mut Warnings,
) -> Result<WayIn, Refusal> {
    let candidate = view.candidate(id, handle).filter(|it| !it.instance.is_removed).ok_or(Refusal::Ineligible)?;
    let Candidate { agent, instance, definition, .. } = candidate;
    if candidate.takes_part() {
        return Ok(WayIn::AlreadyIn);
    }
    let eligible = candidate.eligible_roles(warnings);
    let is_wanted =
        |&role: &usize| eligible >> role & 1 == 1 && wanted.is_none_or(|name| definition.roles[role].name == name);
    let mut roles = (0..definition.roles.len()).filter(is_wanted).peekable();
    if roles.peek().is_none() {
        return Err(Refusal::Ineligible);
    }
    let (here, reach) = (view.position(id), agent.archetype(view.content).reach);
    if agent.is_player && (here.distance(instance.position) > reach || !view.can_touch(here, instance.position)) {
        return Err(Refusal::OutOfReach);
    }
    candidate.check_unused().or(Err(Refusal::AlreadyUsed))?;
    candidate.check_ready().or(Err(Refusal::CoolingDown))?;
    let mut roles = roles.filter(|&role| !ends_with_role(candidate, Layer::of(&definition.roles[role]))).peekable();
    if roles.peek().is_none() {
        return Err(Refusal::BoundToRole);
    }

    if !agent.is_player && !roles.clone().any(|role| view.has_free_seat(instance, role)) {
        return roles.find(|&role| view.has_room_in_queue(instance, role)).map(WayIn::Queue).ok_or(Refusal::Occupied);
    }
    let openings = openings(view, instance);
    if let Some((activation, running)) = instance.activation.zip(view.state.activation_of(instance)) {
        let way_into = |role: usize| {
            let is_full = openings[role].seats == 0;
            let displaced = if is_full { Some(displaceable(candidate, running, role)?) } else { None };
            Some(WayIn::Join { activation, role, displaced })
        };
        return roles.find_map(way_into).ok_or(Refusal::Occupied);
    }
    let mut others: Vec<_> = applicants(view, handle, warnings).filter(|other| other.id != id).collect();
    let with_others = roles.find_map(|role| {
        let mut rest = openings.clone();
        (rest[role].needed, rest[role].seats) = (rest[role].needed.saturating_sub(1), rest[role].seats - 1);
        let mut chosen = choose_agents(view, handle, &rest, &mut others, &mut RouteBudget::default(), warnings)?;
        chosen.insert(chosen.partition_point(|&(other, _)| other < role), (role, id));
        Some(chosen)
    });
    with_others.map(WayIn::Activate).ok_or(Refusal::NoQuorum)
}

/// A player can take the place of an NPC who has not begun to interact. The one who joined last goes first.
fn displaceable(user: Candidate<'_>, running: &Activation, role: usize) -> Option<(AgentId, Layer)> {
    let activation = user.instance.activation.filter(|_| user.agent.is_player)?;
    running.members[role].iter().rev().find_map(|&member| {
        let (layer, held) = user.view.state.agents.get(member).filter(|agent| !agent.is_player)?.role_in(activation)?;
        (!held.has_interacted && !held.is_finished).then_some((member, layer))
    })
}
