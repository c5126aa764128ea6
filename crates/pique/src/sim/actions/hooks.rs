//! Queues the hooks that a change sets off, and runs them once the change is whole.

use pique_core::action::Steps;
use pique_core::source::Span;

use super::commands::apply_queued_commands;
use super::contexts::activation_context;
use super::game_calls::call_behaviour;
use super::interpreter::{carry_over, run_actions};

use crate::sim::ordered::Sim;
use crate::sim::state::{ActionRun, ActivationHandle, Context, Credit, Frame, Lineage, Precondition, RuleContext};
use crate::sim::{complete, dialogue};

/// How many times in a row hooks, `Later` actions or ejections may set off more of themselves in one tick.
pub(super) const ROUNDS_IN_A_TICK: u32 = 64;

/// Queues a list of actions, to run once the present change is whole.
pub(crate) fn queue_hook(sim: &mut Sim<'_>, steps: &Steps, context: Context) {
    queue(sim, steps, context, Precondition::None, None);
}

/// Queues `on_join`. If the agent leaves before it starts, neither it nor `on_leave` runs.
pub(crate) fn queue_join_hook(sim: &mut Sim<'_>, steps: &Steps, context: Context) {
    queue(sim, steps, context, Precondition::IsJoining, None);
}

pub(crate) fn queue_rule_actions(sim: &mut Sim<'_>, steps: &Steps, context: Context, rule: RuleContext) {
    queue(sim, steps, context, Precondition::None, Some(rule));
}

/// Queues one of an interest's own hooks, with the activation's lead as `self`.
pub(crate) fn queue_interest_hook(sim: &mut Sim<'_>, activation: ActivationHandle, steps: &Steps) {
    if let Some((_, lead)) = sim.state.activations.get(activation).and_then(|running| running.lead)
        && !steps.is_empty()
    {
        let context = activation_context(sim, lead, activation);
        queue_hook(sim, steps, context);
    }
}

fn queue(sim: &mut Sim<'_>, steps: &Steps, context: Context, precondition: Precondition, rule: Option<RuleContext>) {
    if steps.is_empty() {
        return;
    }
    // Whatever the running action sets off counts as the doing of that action's activation too.
    let activation = context.credit.activation;
    let origin = sim.pending.credit().iter().find(|&other| Some(other) != activation);
    let context = Context { credit: Credit { activation, origin }, lineage: sim.pending.lineage().next(), ..context };
    sim.pending.push_hook(Frame { precondition, rule: rule.map(Into::into), ..Frame::new(steps, context) });
}

/// Runs everything that has been queued, and everything that follows from it: hooks, situations, the game's behaviours
/// and commands, and the checks that participants are still eligible.
pub(crate) fn flush_hooks(sim: &mut Sim<'_>) {
    if !has_work(sim) {
        return;
    }
    // What runs here was set off by a change, and is no part of the rule that may have made that change.
    let rule = sim.pending.replace_rule(None);
    let mut rounds = 0;
    while rounds < ROUNDS_IN_A_TICK && has_work(sim) {
        run_one_round(sim);
        rounds += 1;
    }
    if rounds == ROUNDS_IN_A_TICK {
        put_off_the_rest(sim);
    }
    sim.pending.replace_rule(rule);
}

fn has_work(sim: &Sim<'_>) -> bool {
    sim.pending.has_work() || !sim.state.claim_queue.eligibility_checks().is_empty()
}

fn run_one_round(sim: &mut Sim<'_>) {
    run_queued_hooks(sim);
    // Each rule runs before the next is picked, so that none is charged for a line that another line then keeps out.
    for (trigger, context) in sim.pending.take_situations() {
        sim.pending.set_lineage(context.lineage);
        dialogue::raise_situation(sim, trigger, &context, &mut std::iter::empty(), Span::NOWHERE);
        sim.pending.set_lineage(Lineage::default());
        run_queued_hooks(sim);
    }
    for (definition, handle, event) in sim.pending.take_behaviour_events() {
        call_behaviour(sim, definition, handle, &event);
    }
    apply_queued_commands(sim);
    let due = sim.state.claim_queue.eligibility_checks().len();
    for index in 0..due {
        complete::eject_if_ineligible(sim, sim.state.claim_queue.eligibility_checks()[index]);
    }
    sim.state.claim_queue.finish_eligibility_checks(due);
}

fn run_queued_hooks(sim: &mut Sim<'_>) {
    let mut hooks = sim.pending.take_hooks();
    for frame in hooks.drain(..) {
        run_actions(sim, frame);
    }
    sim.pending.recycle(hooks);
}

/// After the last round, drops the situations that are left, and carries the hooks over to the next tick.
fn put_off_the_rest(sim: &mut Sim<'_>) {
    if !sim.pending.take_situations().is_empty() {
        sim.warn(Span::NOWHERE, "rules keep setting off the situations that raise them, and were stopped");
    }
    for mut frame in sim.pending.take_hooks() {
        frame.context.lineage.chain = sim.state.serials.next();
        carry_over(sim, ActionRun { stack: vec![frame], ..ActionRun::default() });
    }
}
