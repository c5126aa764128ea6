//! Runs lists of actions: their order, their control flow, and the budgets that bound a chain reaction.
//!
//! An [`ActionRun`] goes depth first, so the hooks that one step sets off run before the next step does.

use pique_core::MAX_METRES;
use pique_core::action::{Step, Steps, WorldStep};
use pique_core::expression::Expression;

use super::commands::apply_queued_commands;
use super::delayed::{retain_context, schedule_after, schedule_later};
use super::effects::{run_on_agent, run_on_world, set_variable};
use super::game_calls::call_game;
use crate::sim::ordered::Sim;
use crate::sim::output::Warnings;
use crate::sim::query::Evaluator;
use crate::sim::state::{ActionRun, Context, Credit, Frame, Lineage, Precondition, RuleContext};

/// What one run may do in a tick before the rest is carried over to the next.
pub(super) const STEPS_IN_A_TICK: u64 = 250_000;
pub(super) const SPAWNS_IN_A_TICK: u64 = 2_000;
/// What one run may do in all before it is taken to be a loop, and stopped.
const MAX_STEPS: u64 = 20_000_000;
const MAX_SPAWNS: u64 = 200_000;
/// Each spawn of an interest that is certain to loop counts as this many, so that it is stopped soon.
const ENDLESS_SPAWN_COST: u64 = MAX_SPAWNS / 100;
/// How many hooks and `Later`s may follow one from another before they are taken to be a loop.
const MAX_GENERATIONS: u32 = 50_000;
/// How many waiting actions may stem from one trigger, beyond a few for each agent.
const MAX_WAITING_IN_A_CHAIN: usize = 100_000;

/// What may still be done in this tick.
pub(super) struct Budget {
    pub steps: u64,
    pub spawns: u64,
}

/// Runs a list of actions and all that it sets off, and gives the number of steps that this took.
pub(super) fn run_actions(sim: &mut Sim<'_>, mut frame: Frame) -> u64 {
    if frame.context.lineage.chain == 0 {
        frame.context.lineage.chain = sim.state.serials.next();
    }
    let mut run = ActionRun { stack: sim.pending.spare_list(), ..ActionRun::default() };
    run.stack.push(frame);
    advance(sim, &mut run, &mut Budget { steps: STEPS_IN_A_TICK, spawns: SPAWNS_IN_A_TICK });
    let steps = run.steps;
    if run.stack.is_empty() {
        sim.pending.recycle(run.stack);
    } else {
        carry_over(sim, run);
    }
    steps
}

/// Has a run that is over its budget go on in the next tick.
pub(super) fn carry_over(sim: &mut Sim<'_>, run: ActionRun) {
    prepare_to_carry_over(sim, &run);
    sim.state.actions.push_carried_over(run);
}

pub(super) fn prepare_to_carry_over(sim: &mut Sim<'_>, run: &ActionRun) {
    sim.warn(run.span, "a chain reaction is past its budget for one tick: the rest carries over to the next");
    for frame in &run.stack {
        retain_context(sim.state, &frame.context);
    }
}

/// Runs steps until the run or the budget is at an end.
pub(super) fn advance(sim: &mut Sim<'_>, run: &mut ActionRun, budget: &mut Budget) {
    while budget.steps > 0 && budget.spawns > 0 {
        let Some(mut frame) = run.stack.pop() else { return };
        if frame.next == 0 && !may_start(sim, &frame) {
            continue;
        }
        let (steps, context, rule) = (frame.steps.clone(), frame.context, frame.rule.clone());
        let Some(step) = steps.get(frame.next as usize) else { continue };
        frame.next += 1;
        if (frame.next as usize) < steps.len() {
            run.stack.push(frame);
        }

        sim.pending.replace_credit(context.credit);
        sim.pending.set_lineage(context.lineage);
        sim.pending.replace_rule(rule);
        run_step(sim, step, context);
        sim.pending.replace_rule(None);
        apply_queued_commands(sim);
        sim.pending.replace_credit(Credit::NOBODY);
        sim.pending.set_lineage(Lineage::default());

        let cost = 1 + sim.pending.hook_count() as u64 / 4;
        sim.pending.move_hooks_onto(&mut run.stack);
        (run.steps, budget.steps) = (run.steps + cost, budget.steps.saturating_sub(cost));
        match step {
            Step::Run(_, span) => run.span = *span,
            // A spawn with no source is no link of a chain, however many of them there are.
            Step::OnWorld(WorldStep::Spawn(spawn)) if context.source.is_some() => {
                run.spawns +=
                    if sim.content.respawns_forever[spawn.definition.index()] { ENDLESS_SPAWN_COST } else { 1 };
                (run.span, budget.spawns) = (spawn.span, budget.spawns - 1);
            }
            _ => {}
        }
        if is_looping(sim, run, context.lineage) {
            run.stack.clear();
            sim.state.actions.stop_chain(context.lineage.chain);
            sim.warn(run.span, "a chain that loops ran past its whole budget, and was stopped");
        }
    }
}

fn is_looping(sim: &Sim<'_>, run: &ActionRun, lineage: Lineage) -> bool {
    let most_waiting = MAX_WAITING_IN_A_CHAIN + 16 * sim.state.agents.slot_count();
    run.steps > MAX_STEPS
        || run.spawns > MAX_SPAWNS
        || lineage.generation > MAX_GENERATIONS
        || sim.state.actions.chain(lineage.chain).waiting as usize > most_waiting
}

fn may_start(sim: &mut Sim<'_>, Frame { context, precondition, .. }: &Frame) -> bool {
    let state = &mut *sim.state;
    if state.actions.chain(context.lineage.chain).is_stopped {
        return false;
    }
    match (precondition, context.assignment) {
        (Precondition::None, _) => true,
        (Precondition::SourceIsLive, _) => context.source.is_some_and(|source| state.instances.live(source).is_some()),
        // An action of the interest's own, and not of a role's, is tied to the whole activation.
        (_, None) => context.credit.activation.is_some_and(|activation| state.activations.get(activation).is_some()),
        (_, Some((id, serial))) => {
            let Some(held) = state.agents.held_roles_mut(id).find(|held| held.serial == serial) else { return false };
            held.awaits_on_join &= *precondition != Precondition::IsJoining;
            true
        }
    }
}

/// Runs one step. It gives `None` if the step does not apply, as when it needs a target and has none. That is no error.
fn run_step(sim: &mut Sim<'_>, step: &Step, context: Context) -> Option<()> {
    match step {
        Step::OnSelf(step) => {
            let id = context.agent.filter(|&id| sim.state.agents.exists(id))?;
            run_on_agent(sim, step, id, &context)?;
        }
        Step::OnWorld(step) => run_on_world(sim, step, &context)?,
        Step::Set(variable, kind, value) => set_variable(sim, variable, *kind, value, &context)?,
        Step::Call(call) => call_game(sim, &[(call, context)]),
        Step::Run(action, _) => start_list(sim, &sim.content.actions[action.index()], context),
        Step::All(steps) => start_list(sim, steps, context),
        Step::If(condition, then, otherwise) => {
            let outer = sim.pending.rule().cloned();
            let (holds, branch) = evaluate(sim, &context, |evaluator, warnings| {
                let holds = evaluator.holds(condition, warnings);
                let asked_about_others = evaluator.parties_read().next().is_some();
                (holds, asked_about_others.then(|| RuleContext::for_branch(outer.as_deref(), evaluator.parties_read())))
            });
            if let Some(branch) = branch {
                sim.pending.replace_rule(Some(branch.into()));
            }
            start_list(sim, if holds { then } else { otherwise }, context);
        }
        Step::Random(key, branches) => {
            let agent = context.agent.and_then(|id| sim.state.agents.get(id));
            let stream = sim.view().random_stream(agent, *key).keyed(sim.state.tick);
            let count = sim.state.actions.count_roll(agent.map_or(0, |agent| agent.random_key), *key);
            let chosen = stream.keyed(count).weighted(branches.iter().map(|(weight, _)| *weight))?;
            start_list(sim, &branches[chosen].1, context);
        }
        Step::Later(steps) => schedule_later(sim, steps, context),
        Step::After { seconds, tied_to_role, steps } => schedule_after(sim, seconds, *tied_to_role, steps, context)?,
        Step::OnTarget(steps) => {
            start_list(sim, steps, Context { agent: Some(context.target?), target: context.agent, ..context });
        }
        Step::InRadius(metres, steps) => {
            let radius = evaluate_amount(sim, metres, MAX_METRES, &context)? as f32;
            for id in sim.view().agents_within(context.position, radius) {
                start_list(sim, steps, Context { agent: Some(id), ..context });
            }
        }
        Step::OnInterests(definition, metres, steps) => {
            let (radius, mut found) = (evaluate_amount(sim, metres, MAX_METRES, &context)? as f32, Vec::new());
            sim.view().instances_near(context.position, radius, |handle, instance| {
                if instance.definition == *definition {
                    found.push((instance.id, handle));
                }
            });
            found.sort_unstable();
            for (_, handle) in found {
                let family = sim.state.instances.family_or_new(handle, &mut sim.state.families);
                let position = sim.state.instances.get(handle)?.position;
                let frame = Frame::new(steps, Context { source: Some(handle), position, family, ..context });
                let rule = sim.pending.rule().cloned();
                sim.pending.push_hook(Frame { precondition: Precondition::SourceIsLive, rule, ..frame });
            }
        }
    }
    Some(())
}

/// Has a nested list run next, as part of the same rule.
fn start_list(sim: &mut Sim<'_>, steps: &Steps, context: Context) {
    sim.pending.push_hook(Frame { rule: sim.pending.rule().cloned(), ..Frame::new(steps, context) });
}

/// Evaluates expressions for the action that is running.
pub(crate) fn evaluate<T>(
    sim: &mut Sim<'_>,
    context: &Context,
    ask: impl FnOnce(&Evaluator<'_>, &mut Warnings) -> T,
) -> T {
    let rule = sim.pending.rule().cloned();
    let (view, warnings) = sim.view_and_warnings();
    ask(&Evaluator::for_action(view, context, rule.as_deref()), warnings)
}

/// Evaluates a distance, a time or a factor, and keeps it between 0 and `most`.
pub(super) fn evaluate_amount(sim: &mut Sim<'_>, expression: &Expression, most: f64, context: &Context) -> Option<f64> {
    let amount = evaluate(sim, context, |evaluator, warnings| evaluator.value(expression, warnings))?;
    if amount < 0.0 {
        sim.warn(expression.span(), "this came out below zero, and was taken as 0");
    }
    Some(amount.clamp(0.0, most))
}
