//! The Think phase: each agent that is due runs its own tree, and then the trees of its roles.

use pique_core::{AgentId, NEVER};
use pique_interest::{Phase, Role, Users};
use pique_statetree::{Instance as TreeInstance, Progress, Status, Wake};

use super::intent::{Intent, RunRef, ThinkJob};
use super::thinker::Thinker;
use crate::api::LeaveReason;
use crate::pack::Channels;
use crate::sim::query::{RoleView, SimView};
use crate::sim::state::{Layer, Mind, Minds, RoleAssignment, RoleRun};

/// Runs the trees in parallel. A job writes only its own agents' minds, and its own intents.
pub(crate) fn think(view: SimView<'_>, minds: &mut Minds, jobs: &mut Vec<ThinkJob>) {
    let chunks = minds.chunks_mut();
    jobs.resize_with(chunks.len(), ThinkJob::default);
    view.setup.workers.each(chunks.zip(jobs), |(minds, job)| {
        let prefetch = |slot| view.prefetch_agent(slot as usize);
        minds.wake_due(view.state.tick, prefetch, |slot, mind, changed| match view.state.agents.at_slot(slot) {
            Some((id, agent)) if agent.is_awake() => think_for(view, id, mind, changed, job),
            _ => Wake::NEVER,
        });
    });
}

/// Runs one agent's trees, and gives what they wait for.
fn think_for(view: SimView<'_>, id: AgentId, mind: &mut Mind, changed: Channels, job: &mut ThinkJob) -> Wake {
    let Mind { tree, roles, tickets } = mind;
    let mut thinker = Thinker::new(view, id, tickets, job);
    let body_role = thinker.agent.role(Layer::Body);
    // A tree that a reload has replaced starts afresh, and so must enter the role that is running as if it were new.
    let is_new_role = body_role.is_some() && (roles[Layer::Body].is_none() || tree.progress() == Progress::Starting);
    let is_in_passing = is_new_role && body_role.is_some_and(|held| is_done_in_passing(view, held));
    if is_in_passing {
        thinker.intend(Intent::KeepChanges(changed));
    }
    let is_in_interest = is_in_passing || run_own_tree(&mut thinker, tree, is_new_role, changed);
    // A tree that has finished starts over at the next tick.
    let mut wake = if is_in_passing || tree.progress().is_over() { Wake::EVERY_TICK } else { tree.wake() };
    for layer in Layer::ALL.into_iter().filter(|&layer| view.state.agents[id].role(layer).is_some()) {
        match body_role.filter(|_| layer == Layer::Body && !is_in_interest) {
            Some(held) => {
                thinker
                    .intend(Intent::LeaveRole(RunRef { layer, run_serial: held.run_serial }, LeaveReason::Interrupted));
            }
            None => wake |= run_role_tree(&mut thinker, layer, &mut roles[layer], changed),
        }
    }
    wake
}

/// Whether a role comes from `Touch`, and its whole activation is over in this tick. The agent's own tree then stays as
/// it is, so that a walker does not break its stride.
fn is_done_in_passing(view: SimView<'_>, assignment: &RoleAssignment) -> bool {
    view.role_view(assignment).is_some_and(|RoleView { definition, .. }| {
        let is_instant = |role: &Role| role.takes_no_time(definition.users == Users::Players);
        definition.senses.touch.is_some()
            && !assignment.is_finished
            && !assignment.is_queued
            && assignment.touches_from.is_none()
            && definition.roles.iter().all(is_instant)
    })
}

/// Runs the agent's own tree, and says whether that is now in its state for interests.
fn run_own_tree(thinker: &mut Thinker<'_>, instance: &mut TreeInstance, is_new_role: bool, changed: Channels) -> bool {
    let own = thinker.agent.own_tree(thinker.view.content);
    let is_in_interest = |instance: &TreeInstance| instance.leaf().is_some_and(|leaf| own.is_for_interests(leaf));
    if let Some(state) = own.interest_state.filter(|_| is_new_role && !is_in_interest(instance)) {
        // Only a state of another tree could be refused.
        instance.force(&own.tree, thinker, state).ok();
    }
    if instance.progress().is_over() {
        instance.start(&own.tree, thinker);
    } else {
        instance.tick(&own.tree, thinker, changed.bits());
    }
    let priority = instance.leaf().and_then(|leaf| own.priorities[leaf.index()]);
    if priority != thinker.agent.tree_priority && !is_in_interest(instance) {
        thinker.intend(Intent::SetTreePriority(priority));
    }
    is_in_interest(instance)
}

fn run_role_tree(thinker: &mut Thinker<'_>, layer: Layer, slot: &mut Option<Box<RoleRun>>, changed: Channels) -> Wake {
    thinker.enter_role(layer);
    let Some(current @ (run, assignment, held)) = thinker.current_role() else { return Wake::NEVER };
    let kept = if assignment.is_queued {
        thinker.wait_in_line(assignment, held)
    } else if held.role.follows() && assignment.phase >= Some(Phase::Approach) && !thinker.agent.is_player {
        thinker.keep_up(assignment, held)
    } else {
        Ok(Wake::NEVER)
    };
    match kept {
        Ok(wake) if assignment.is_queued => wake,
        Ok(wake) => wake | play_role(thinker, current, slot, changed),
        Err(reason) => {
            thinker.intend(Intent::LeaveRole(run, reason));
            Wake::NEVER
        }
    }
}

/// Runs the tree of the role that the thinker has entered.
#[inline(always)]
fn play_role(
    thinker: &mut Thinker<'_>,
    (run, assignment, held): (RunRef, &RoleAssignment, RoleView<'_>),
    slot: &mut Option<Box<RoleRun>>,
    changed: Channels,
) -> Wake {
    let (view, layer) = (thinker.view, run.layer);
    // The game's walls could not be asked about when a player's `Use` was accepted between two steps.
    if slot.is_none() && assignment.touches_from.is_some() && view.game_casts_rays() {
        match thinker.require_touch() {
            Status::Succeeded => {}
            Status::Running(wake) => return wake,
            Status::Failed => {
                thinker.intend(Intent::LeaveRole(run, LeaveReason::Unreachable));
                return Wake::NEVER;
            }
        }
    }
    let playing = slot.get_or_insert_with(|| {
        let deadline = held.role.tree.map_or(NEVER, |_| view.after(held.role.timeout));
        thinker.tickets.walk_failed = false;
        Box::new(RoleRun {
            run_serial: run.run_serial,
            custom_tree: held.role.tree,
            tree: TreeInstance::default(),
            deadline,
        })
    });
    if playing.tree.progress().is_over() {
        return Wake::NEVER;
    }
    let intent = match playing.tree.tick(playing.definition(view.content), thinker, changed.bits()) {
        Progress::Succeeded => Intent::FinishRole(run),
        Progress::Failed if thinker.tickets.walk_failed && layer == Layer::Body => {
            Intent::LeaveRole(run, LeaveReason::Unreachable)
        }
        Progress::Failed => Intent::LeaveRole(run, LeaveReason::Quit),
        _ if view.state.tick >= playing.deadline => Intent::LeaveRole(run, LeaveReason::Quit),
        _ => return playing.tree.wake() | Wake::at(playing.deadline),
    };
    thinker.intend(intent);
    Wake::NEVER
}
