//! Actions that wait: for the end of the tick (`Later`), for a later tick (`After`), or for more budget.

use pique_core::MAX_SECONDS;
use pique_core::action::{Step, Steps};
use pique_core::expression::Expression;
use pique_core::source::Span;

use super::game_calls::call_game;
use super::hooks::{ROUNDS_IN_A_TICK, flush_hooks};
use super::interpreter::{
    Budget, SPAWNS_IN_A_TICK, STEPS_IN_A_TICK, advance, evaluate_amount, prepare_to_carry_over, run_actions,
};
use crate::sim::ordered::Sim;
use crate::sim::state::{Context, Frame, Precondition, State};

const MAX_WAITING: usize = 2_000_000;

pub(super) fn schedule_later(sim: &mut Sim<'_>, steps: &Steps, context: Context) {
    if has_room(sim) {
        retain_context(sim.state, &context);
        let frame = Frame::new(steps, Context { lineage: context.lineage.next(), ..context });
        let rule = sim.pending.rule().map(|rule| rule.for_later_action().into());
        sim.state.actions.push_later(Frame { rule, ..frame });
    }
}

/// It gives `None` if the action does not apply: its time needs someone absent, or it is tied to a role and there is
/// none.
pub(super) fn schedule_after(
    sim: &mut Sim<'_>,
    seconds: &Expression,
    tied_to_role: bool,
    steps: &Steps,
    mut context: Context,
) -> Option<()> {
    let seconds = evaluate_amount(sim, seconds, MAX_SECONDS, &context)?;
    if tied_to_role && context.credit.activation.is_none() {
        let id = context.agent?;
        context.assignment = Some((id, sim.state.agents.get(id)?.main_role()?.serial));
    }
    if has_room(sim) {
        retain_context(sim.state, &context);
        context.lineage.generation = 0;
        let precondition = if tied_to_role { Precondition::RoleIsHeld } else { Precondition::None };
        let rule = sim.pending.rule().map(|rule| rule.for_delayed_action().into());
        let (due, serial) = (sim.after(seconds).max(sim.state.tick + 1), sim.state.serials.next());
        sim.state.actions.push_delayed(due, serial, Frame { precondition, rule, ..Frame::new(steps, context) });
    }
    Some(())
}

/// Says whether one more action can wait, and warns if not.
fn has_room(sim: &mut Sim<'_>) -> bool {
    let has_room = sim.state.actions.waiting_count() < MAX_WAITING;
    if !has_room {
        sim.warn(Span::NOWHERE, format!("a delayed action was dropped: {MAX_WAITING} are waiting already"));
    }
    has_room
}

/// Keeps the chain, the source and the family of a waiting action, even if the source is removed meanwhile.
pub(crate) fn retain_context(state: &mut State, context: &Context) {
    state.actions.retain_chain(context.lineage.chain);
    if let Some(source) = context.source {
        state.instances.retain(source);
    }
    if let Some(family) = context.family {
        state.families.retain(family);
    }
}

pub(crate) fn release_context(state: &mut State, context: &Context) {
    state.actions.release_chain(context.lineage.chain);
    if let Some(source) = context.source {
        state.instances.release(source);
    }
    if let Some(family) = context.family {
        state.families.release(family);
    }
}

/// The steps that all the waiting actions together may take in a tick. It grows with the world, so that only a runaway
/// loop meets it.
fn backlog_budget(sim: &Sim<'_>) -> u64 {
    STEPS_IN_A_TICK + 16 * sim.state.agents.slot_count() as u64
}

/// Runs an action that has waited, and gives what is left of the budget.
fn run_waiting(sim: &mut Sim<'_>, frame: Frame, budget: u64) -> u64 {
    let steps = run_actions(sim, frame).max(1);
    flush_hooks(sim);
    budget.saturating_sub(steps)
}

/// Goes on with the runs that were carried over, and then runs the `After` actions that are due.
pub(crate) fn run_delayed_actions(sim: &mut Sim<'_>) {
    let mut budget = Budget { steps: backlog_budget(sim), spawns: SPAWNS_IN_A_TICK };
    while let Some(mut run) = sim.state.actions.pop_carried_over() {
        for frame in &run.stack {
            release_context(sim.state, &frame.context);
        }
        advance(sim, &mut run, &mut budget);
        if !run.stack.is_empty() {
            prepare_to_carry_over(sim, &run);
            sim.state.actions.return_carried_over(run);
            break;
        }
    }
    flush_hooks(sim);

    let mut budget = backlog_budget(sim);
    while sim.state.actions.has_delayed_due(sim.state.tick) {
        if budget == 0 {
            let message = "delayed actions are past their budget for one tick: the rest carry over to the next";
            return sim.warn(Span::NOWHERE, message);
        }
        let Some(frame) = sim.state.actions.pop_delayed() else { return };
        release_context(sim.state, &frame.context);
        budget = run_waiting(sim, frame, budget);
    }
}

/// Runs the tick's `Later` actions in the order queued. Each of the game's own actions gets its calls in one batch.
pub(crate) fn run_later_actions(sim: &mut Sim<'_>) {
    let mut budget = backlog_budget(sim);
    for _ in 0..ROUNDS_IN_A_TICK {
        let mut calls = Vec::new();
        for _ in 0..sim.state.actions.later_count() {
            let Some(frame) = (budget > 0).then(|| sim.state.actions.pop_later()).flatten() else { break };
            release_context(sim.state, &frame.context);
            if matches!(frame.steps[..], [Step::Call(_)]) {
                calls.push(frame);
            } else {
                budget = run_waiting(sim, frame, budget);
            }
        }
        call_game_in_batches(sim, &calls);
        if sim.state.actions.later_count() == 0 {
            return;
        }
    }
    let message = "a chain of `Later` actions is past its budget for one tick: the rest carries over to the next";
    sim.warn(Span::NOWHERE, message);
}

/// Each frame is a single `Call`.
fn call_game_in_batches(sim: &mut Sim<'_>, frames: &[Frame]) {
    let calls = frames.iter().filter_map(|frame| match &frame.steps[0] {
        Step::Call(call) => Some((call, frame.context)),
        _ => None,
    });
    let mut calls: Vec<_> = calls.collect();
    calls.sort_by_key(|(call, _)| &call.name);
    for batch in calls.chunk_by(|left, right| left.0.name == right.0.name) {
        call_game(sim, batch);
        flush_hooks(sim);
    }
}
