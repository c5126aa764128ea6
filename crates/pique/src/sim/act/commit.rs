//! The Commit phase: intents are carried out in the order of their agents' slots.

use glam::{Vec3, Vec3Swizzles};
use pique_core::AgentId;
use pique_interest::Phase;

use super::intent::{Intent, RunRef, ThinkJob};
use super::place_query::choose_place;
use super::routine::use_for_stop;
use crate::api::{EventKind, LeaveReason, RequestKind};
use crate::pack::Channels;
use crate::sim::ordered::{MAX_PREFETCHED, Sim};
use crate::sim::query::SimView;
use crate::sim::state::{BatchedTouch, CommandOrigin, Context, Credit, Layer, RoleAssignment, degrees};
use crate::sim::{actions, complete, lifecycle, motion, perceive};

/// Carries out each intent, and then the hooks that it has set off.
pub(crate) fn commit_intents(sim: &mut Sim<'_>, jobs: &mut [ThinkJob]) {
    sim.state.sense_queue.drop_batched_touches();
    sim.state.places.end_think();
    for index in 0..jobs.len() {
        for (id, _) in jobs.get(index + 1).map_or(&[][..], |next| &next.intents).iter().take(MAX_PREFETCHED) {
            sim.prefetch_for_request(id.index());
        }
        let job = &mut jobs[index];
        sim.out.warnings.append(&mut job.warnings);
        // Every agent acts in the first tick, and the room for that is not needed again.
        if job.intents.capacity() > 64 && job.intents.len() < 8 {
            job.intents.shrink_to(16);
        }
        for (id, intent) in job.intents.drain(..) {
            apply_intent(sim, id, intent);
            actions::flush_hooks(sim);
        }
    }
}

/// The role assignment that an intent came from, unless an earlier intent has ended that run.
fn assignment_for<'a>(view: SimView<'a>, id: AgentId, run: RunRef) -> Option<&'a RoleAssignment> {
    view.state.agents.get(id)?.role(run.layer).filter(|held| held.run_serial == run.run_serial)
}

pub(super) fn apply_intent(sim: &mut Sim<'_>, id: AgentId, intent: Intent) {
    let is_awake = sim.state.agents.awake(id).is_some();
    match intent {
        // These three follow from a task's entry or exit, which has happened whatever has become of the agent since.
        Intent::Withdraw(ticket) => motion::withdraw(sim, id, ticket),
        Intent::Command(command, role) => {
            let activation = role.and_then(|run| assignment_for(sim.view(), id, run)).map(|held| held.activation);
            let source = activation.and_then(|activation| Some(sim.state.instance_of(activation)?.0));
            sim.pending.queue_commands([*command], CommandOrigin { credit: Credit::to(activation), source });
        }
        Intent::RunActions { index, role } => {
            let view = sim.view();
            let context = match role.and_then(|run| assignment_for(view, id, run)) {
                Some(&RoleAssignment { activation, serial, .. }) => actions::role_context(sim, id, activation, serial),
                None => Context { target: view.enemy_in_sight(id), ..view.agent_context(id) },
            };
            actions::queue_hook(sim, &sim.content.tree_actions[index as usize], context);
        }

        _ if !is_awake => {}
        Intent::Animate { role: Some(run), .. }
        | Intent::AskTouch(run, _)
        | Intent::BeginPhase(run, _)
        | Intent::FollowTrail(run)
        | Intent::FinishRole(run)
        | Intent::LeaveRole(run, _)
            if assignment_for(sim.view(), id, run).is_none() => {}

        Intent::Walk { ticket, to, within, speed } => motion::walk(sim, id, ticket, to, within, speed),
        Intent::Animate { ticket, animation, seconds, is_open_ended, role } => {
            let align = role.and_then(|run| seat_pose(sim.view(), assignment_for(sim.view(), id, run)?));
            motion::animate_for_task(
                sim,
                id,
                ticket,
                is_open_ended,
                RequestKind::Animate { animation, seconds, align },
            );
        }
        Intent::Face(toward) => motion::face(sim, id, toward),
        Intent::ArriveAtPost { version, is_on_the_spot } => arrive_at_post(sim, id, version, is_on_the_spot),
        Intent::SetTreePriority(priority) => {
            sim.state.agents.set_tree_priority(id, priority);
            lifecycle::offer_known_instances_again(sim, id);
        }
        Intent::AskTouch(RunRef { run_serial, .. }, target) => {
            let (stand, answers) = (sim.view().position(id), Default::default());
            sim.state.sense_queue.ask_touch(BatchedTouch { agent: id, run_serial, stand, target, answers });
        }
        Intent::AskToQuery(request) => sim.state.places.request(request),
        Intent::AskLines(key, query) => sim.state.places.add_batched_query(id, key, *query),
        Intent::ChoosePlace { report, reserves } => choose_place(sim, id, *report, reserves),
        Intent::Track(handle, position) => perceive::update_known_position(sim, id, handle, position),
        Intent::RunForStop(steps) => actions::queue_hook(sim, &steps, sim.view().agent_context(id)),
        Intent::UseForStop(handle) => use_for_stop(sim, id, handle),
        Intent::KeepChanges(changed) => sim.minds.notify(id, changed),
        // An agent is checked for touch only now and then, and must not finish from afar in between.
        Intent::BeginPhase(run, _) | Intent::FinishRole(run) if complete::leave_if_out_of_touch(sim, id, run.layer) => {
        }
        Intent::BeginPhase(run, phase) => begin_phase(sim, id, run.layer, phase),
        Intent::FollowTrail(run) => follow_trail(sim, id, run.layer),
        Intent::FinishRole(run) => complete::finish_role(sim, id, run.layer),
        Intent::LeaveRole(run, reason) => complete::leave_and_refill(sim, id, run.layer, reason),
    }
}

fn arrive_at_post(sim: &mut Sim<'_>, id: AgentId, version: u32, is_on_the_spot: bool) {
    let (agent, here, heading) = (&sim.state.agents[id], sim.view().position(id), sim.view().facing(id));
    if agent.post.version != version {
        return;
    }
    let (is_hosted, is_player) = (agent.is_hosted, agent.is_player);
    let post = sim.state.agents.post_mut(id);
    // A post that is too near a wall moves to the nearest place at which the body fits.
    if is_on_the_spot && !is_hosted {
        post.position = here;
    }
    post.is_ordered = false;
    let facing = *post.facing.get_or_insert(heading);
    if !is_player {
        motion::face(sim, id, facing);
    }
    sim.emit(Some(id), None, EventKind::Arrived { at: here.into() });
}

/// The position and the facing of a participant's laid-out seat, once it has begun to interact.
fn seat_pose(view: SimView<'_>, assignment: &RoleAssignment) -> Option<([f32; 3], f32)> {
    let offset = assignment.seat.and(assignment.offset).filter(|_| assignment.phase >= Some(Phase::Interact))?;
    let held = view.role_view(assignment).filter(|held| !held.role.follows())?;
    Some((
        (held.instance.position + offset).into(),
        degrees(view.seat_facing(held, assignment.seat).unwrap_or(-offset.xz())),
    ))
}

/// Turns a participant as its phase wants: toward where the interest seemed to be, toward it, or as its seat faces.
pub(crate) fn face_interest(sim: &mut Sim<'_>, id: AgentId, layer: Layer) {
    let view = sim.view();
    let Some(assignment) = view.state.agents[id].role(layer).filter(|_| layer == Layer::Body) else { return };
    let Some(held) = view.role_view(assignment) else { return };
    let toward = |point: Vec3| (point - view.position(id)).xz();
    let facing = match assignment.phase {
        Some(Phase::React) => view.state.percepts[id].interests.get(held.handle).map(|it| toward(it.apparent)),
        Some(Phase::Interact) => {
            view.seat_facing(held, assignment.seat).or(Some(toward(view.last_known_position(id, held.handle))))
        }
        _ => None,
    };
    if let Some(facing) = facing {
        motion::face(sim, id, facing);
    }
}

fn begin_phase(sim: &mut Sim<'_>, id: AgentId, layer: Layer, phase: Phase) {
    let Some(held) = sim.state.agents[id].role(layer) else { return };
    let Some((handle, instance)) = sim.state.instance_of(held.activation) else { return };
    let (activation, serial) = (held.activation, held.serial);
    let role = &instance.played_definition(sim.content).roles[held.role as usize];
    let protection = role.protection(phase).map(|protection| (sim.after(protection.seconds), protection.up_to));

    let touches_from = match sim.view().role_view(held) {
        _ if sim.state.agents[id].is_player => held.touches_from,
        Some(it) if phase == Phase::Interact && role.approach.is_some() && role.tree.is_none() && !role.follows() => {
            Some(sim.view().position(id) - sim.view().point_to_touch(id, it))
        }
        _ => None,
    };
    let Some(held) = sim.state.agents.role_mut(id, layer) else { return };
    if held.protected_until > sim.state.tick {
        sim.minds.notify(id, Channels::ROLE);
    }
    (held.protected_until, held.protected_up_to) = protection.unwrap_or_default();
    (held.phase, held.touches_from) = (Some(phase), touches_from);
    held.has_interacted |= phase == Phase::Interact;
    face_interest(sim, id, layer);
    if phase == Phase::Interact {
        sim.state.activations.mark_interacted(activation);
        if layer == Layer::Body && !role.follows() {
            sim.state.bodies.anchor(id.slot(), true);
        }
        let at = sim.view().position(id).into();
        sim.emit(Some(id), Some(handle), EventKind::Interacted { role: role.name.clone(), at });
        let context = actions::role_context(sim, id, activation, serial);
        actions::queue_hook(sim, &role.hooks.on_interact, context);
    }
}

fn follow_trail(sim: &mut Sim<'_>, id: AgentId, layer: Layer) {
    let Some(activation) = sim.state.agents[id].role(layer).map(|held| held.activation) else { return };
    let Some((mark, instance)) = sim.state.instance_of(activation) else { return };
    match sim.view().next_trail_mark(mark) {
        // Another follower is at the next mark, so this one waits, for as long as his own would have lasted.
        Some(next) if sim.state.instances.live(next).is_none_or(|next| next.activation.is_some()) => {
            if lifecycle::end_of_lifespan(sim.view(), instance).is_some_and(|tick| tick <= sim.state.tick) {
                complete::leave_and_refill(sim, id, layer, LeaveReason::Quit);
            }
            return;
        }
        Some(next) => lifecycle::retarget(sim, activation, next),
        None => {
            if let Some(held) = sim.state.agents.role_mut(id, layer) {
                held.trail_ended = true;
            }
        }
    }
    sim.minds.notify(id, Channels::SOURCE);
}
