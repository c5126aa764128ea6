//! Runs actions: their order, and the budgets that bound a chain reaction.
//!
//! A *reaction* is everything that one trigger sets off at once. It runs depth first, so the hooks that a step raises
//! run before the next step. Its stack is data, and so one that is over its budget simply waits for the next tick.

use std::sync::Arc;

use pique_core::MAX_METRES;
use pique_core::action::{Step, Steps, WorldStep};
use pique_core::expression::Expression;
use pique_core::source::Span;

use super::context::Lineage;
use super::scope::Reader;
use super::{Context, Moment, Sim, stage};
use crate::View;

/// What one reaction may do in a tick before the rest is carried over.
pub(super) const STEPS_IN_A_TICK: u64 = 250_000;
pub(super) const SPAWNS_IN_A_TICK: u64 = 2_000;
/// What one reaction may do in all before it is taken to be a loop, and stopped.
const MOST_STEPS: u64 = 20_000_000;
const MOST_SPAWNS: u64 = 200_000;
/// Each spawn of an interest that is certain to loop counts as this many, so that it is stopped soon.
const ENDLESS_SPAWN_COST: u64 = MOST_SPAWNS / 100;
/// How many times in a row `Later` actions, or ejections, may set off more of themselves in one tick.
pub(super) const ROUNDS_IN_A_TICK: u32 = 64;
/// How many hooks and `Later`s may follow one from another before they are taken to be a loop.
const MOST_GENERATIONS: u32 = 50_000;
/// How many waiting actions may stem from one trigger, beyond a few for each agent.
const MOST_WAITING_IN_A_CHAIN: usize = 100_000;
const STOPPED: &str = "a chain that loops ran past its whole budget, and was stopped";

/// The waiting actions that stem from one trigger.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Chain {
    pub waiting: u32,
    pub is_stopped: bool,
}

/// What must still be so when a frame starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Proviso {
    None,
    SourceIsLive,
    RoleIsHeld,
    /// The same, for `on_join`, whose start is noted on the role.
    IsJoining,
}

/// A list of actions, part of the way through.
#[derive(Clone, Debug)]
pub(crate) struct Frame {
    pub steps: Steps,
    pub next: u32,
    pub context: Context,
    pub proviso: Proviso,
    /// Of the rule whose actions these are.
    pub moment: Option<Arc<Moment>>,
}

impl Frame {
    fn new(steps: &Steps, context: Context) -> Self {
        Self { steps: steps.clone(), next: 0, context, proviso: Proviso::None, moment: None }
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Reaction {
    pub stack: Vec<Frame>,
    pub steps: u64,
    pub spawns: u64,
    /// The latest `Spawn` or `Run`, which a diagnostic points at.
    pub span: Span,
}

/// What may still be done in this tick.
pub(super) struct Budget {
    pub steps: u64,
    pub spawns: u64,
}

impl Budget {
    const ONE_REACTION: Self = Self { steps: STEPS_IN_A_TICK, spawns: SPAWNS_IN_A_TICK };
}

impl Sim<'_> {
    /// Queues a list to run once the present change is whole.
    pub fn raise(&mut self, steps: &Steps, context: Context) {
        if !steps.is_empty() {
            let origin = self.scratch.credited.into_iter().flatten().find(|&other| Some(other) != context.activation);
            self.scratch
                .raised
                .push(Frame::new(steps, Context { origin, lineage: self.scratch.lineage.next(), ..context }));
        }
    }

    /// Raises a rule's actions.
    pub(super) fn raise_in(&mut self, steps: &Steps, context: Context, moment: Moment) {
        self.raise(steps, context);
        if let Some(frame) = self.scratch.raised.last_mut().filter(|_| !steps.is_empty()) {
            frame.moment = Some(moment.into());
        }
    }

    /// A list that the running step starts: at once, or after a wait.
    pub(super) fn inner_frame(&self, steps: &Steps, context: Context, wait: Option<fn(&Moment) -> Moment>) -> Frame {
        let moment = self.scratch.moment.as_ref().map(|now| wait.map_or(now.clone(), |wait| wait(now).into()));
        Frame { moment, ..Frame::new(steps, context) }
    }

    /// Raises `on_join`. If the agent leaves before it starts, neither it nor `on_leave` runs.
    pub(super) fn raise_on_join(&mut self, steps: &Steps, context: Context) {
        self.raise(steps, context);
        if let Some(frame) = self.scratch.raised.last_mut().filter(|_| !steps.is_empty()) {
            frame.proviso = Proviso::IsJoining;
        }
    }

    /// Runs everything that has been raised, and everything that follows from it.
    pub fn settle(&mut self) {
        // What settles here is set off by a change, and is no part of the rule that may have made the change.
        let moment = self.scratch.moment.take();
        self.settle_rounds();
        self.scratch.moment = moment;
    }

    fn run_raised(&mut self) {
        let mut raised = std::mem::replace(&mut self.scratch.raised, std::mem::take(&mut self.scratch.spare_frames));
        raised.drain(..).for_each(|frame| _ = self.react(frame));
        self.scratch.spare_frames = raised;
    }

    fn settle_rounds(&mut self) {
        for _ in 0..ROUNDS_IN_A_TICK {
            let scratch = &*self.scratch;
            if scratch.raised.is_empty()
                && scratch.commands.is_empty()
                && scratch.situations.is_empty()
                && scratch.for_behaviours.is_empty()
                && self.state.to_recheck.is_empty()
            {
                return;
            }
            self.run_raised();
            // Each runs before the next is picked, so that no rule is charged for a line that is then dropped.
            for (trigger, context) in std::mem::take(&mut self.scratch.situations) {
                self.scratch.lineage = context.lineage;
                self.raise_situation(trigger, &context, [], Span::NOWHERE);
                self.scratch.lineage = Lineage::default();
                self.run_raised();
            }
            for (definition, event) in std::mem::take(&mut self.scratch.for_behaviours) {
                if let Some(bound) = &self.content.behaviours[definition.index()] {
                    let world = View(stage!(self));
                    let commands = self.setup.tape.commands(|commands| bound.on_event(&event, world, commands));
                    self.scratch.commands.extend(commands);
                }
            }
            self.obey_commands();
            let due = self.state.to_recheck.len();
            for index in 0..due {
                self.recheck(self.state.to_recheck[index]);
            }
            self.state.to_recheck.drain(..due);
        }
        if !std::mem::take(&mut self.scratch.situations).is_empty() {
            self.warn(Span::NOWHERE, "rules keep setting off the situations that raise them, and were stopped");
        }
        for mut frame in std::mem::take(&mut self.scratch.raised) {
            frame.context.lineage.chain = self.state.next_serial();
            self.carry_over(Reaction { stack: vec![frame], ..Reaction::default() });
        }
    }

    /// Runs one reaction, and gives the steps that it took.
    pub(super) fn react(&mut self, mut frame: Frame) -> u64 {
        if frame.context.lineage.chain == 0 {
            frame.context.lineage.chain = self.state.next_serial();
        }
        let mut reaction = Reaction { stack: std::mem::take(&mut self.scratch.stack), ..Reaction::default() };
        reaction.stack.push(frame);
        self.advance(&mut reaction, &mut { Budget::ONE_REACTION });
        let steps = reaction.steps;
        if reaction.stack.is_empty() {
            self.scratch.stack = reaction.stack;
        } else {
            self.carry_over(reaction);
        }
        steps
    }

    pub(super) fn carry_over(&mut self, reaction: Reaction) {
        self.warn(reaction.span, "a chain reaction is past its budget for one tick: the rest carries over to the next");
        reaction.stack.iter().for_each(|frame| self.pin(&frame.context));
        self.state.carried.push_back(reaction);
    }

    pub(super) fn advance(&mut self, reaction: &mut Reaction, budget: &mut Budget) {
        while let Some(mut frame) = (budget.steps > 0 && budget.spawns > 0).then(|| reaction.stack.pop()).flatten() {
            if frame.next == 0 && !self.may_start(&frame) {
                continue;
            }
            let (steps, context, moment) = (frame.steps.clone(), frame.context, frame.moment.clone());
            let Some(step) = steps.get(frame.next as usize) else { continue };
            frame.next += 1;
            if (frame.next as usize) < steps.len() {
                reaction.stack.push(frame);
            }
            (self.scratch.credited, self.scratch.lineage) = ([context.activation, context.origin], context.lineage);
            self.scratch.moment = moment;
            self.run_step(step, context);
            self.scratch.moment = None;
            self.obey_commands();
            (self.scratch.credited, self.scratch.lineage) = Default::default();

            let cost = 1 + self.scratch.raised.len() as u64 / 4;
            reaction.stack.extend(self.scratch.raised.drain(..).rev());
            (reaction.steps, budget.steps) = (reaction.steps + cost, budget.steps.saturating_sub(cost));
            match step {
                Step::Run(_, span) => reaction.span = *span,
                // A spawn with no parent is no link of a chain, however many of them there are.
                Step::OnWorld(WorldStep::Spawn(spawn)) if context.source.is_some() => {
                    reaction.spawns +=
                        if self.content.is_endless[spawn.definition.index()] { ENDLESS_SPAWN_COST } else { 1 };
                    (reaction.span, budget.spawns) = (spawn.span, budget.spawns - 1);
                }
                _ => {}
            }
            let chain = self.state.chains.get(&context.lineage.chain).copied().unwrap_or_default();
            if reaction.steps > MOST_STEPS
                || reaction.spawns > MOST_SPAWNS
                || context.lineage.generation > MOST_GENERATIONS
                || chain.waiting as usize > MOST_WAITING_IN_A_CHAIN + 16 * self.state.agents.len()
            {
                reaction.stack.clear();
                self.state.chains.entry(context.lineage.chain).and_modify(|chain| chain.is_stopped = true);
                self.warn(reaction.span, STOPPED);
            }
        }
    }

    fn may_start(&mut self, Frame { context, proviso, .. }: &Frame) -> bool {
        if self.state.chains.get(&context.lineage.chain).is_some_and(|chain| chain.is_stopped) {
            return false;
        }
        match (proviso, context.tenure) {
            (Proviso::None, _) => true,
            (Proviso::SourceIsLive, _) => context.source.is_some_and(|source| self.state.live(source).is_some()),
            (_, None) => context.activation.is_some_and(|activation| self.state.activations.get(activation).is_some()),
            (_, Some((id, tenure))) => {
                let part = self.state.agents[id.index()].parts.iter_mut().flatten().find(|part| part.tenure == tenure);
                part.map(|part| part.awaits_on_join &= *proviso != Proviso::IsJoining).is_some()
            }
        }
    }

    /// Runs one step. The lists that it starts are raised, in order.
    fn run_step(&mut self, step: &Step, context: Context) -> Option<()> {
        let start =
            |sim: &mut Self, steps: &Steps, context| sim.scratch.raised.push(sim.inner_frame(steps, context, None));
        match step {
            Step::OnSelf(step) => {
                self.step_on_self(step, context.agent.filter(|&id| self.state.agent(id).is_some())?, &context)?
            }
            Step::OnWorld(step) => self.step_on_world(step, &context)?,
            Step::Set(variable, kind, value) => self.set_variable(variable, *kind, value, &context)?,
            Step::Call(call) => self.call_game(&[(call, context)]),
            Step::Run(action, _) => start(self, &self.content.actions[action.index()], context),
            Step::All(steps) => start(self, steps, context),
            Step::If(condition, then, otherwise) => {
                let reader = Reader::new(stage!(self), context.cast()).in_moment(self.scratch.moment.as_deref());
                let holds = reader.holds(condition, &mut self.out.faults);
                if reader.parties_read().next().is_some() {
                    self.scratch.moment =
                        Some(Moment::relying_on(self.scratch.moment.as_deref(), reader.parties_read()).into());
                }
                start(self, if holds { then } else { otherwise }, context);
            }
            Step::Random(key, branches) => {
                let agent = context.agent.and_then(|id| self.state.agent(id));
                let count = self.state.rolls.entry((agent.map_or(0, |agent| agent.key), *key)).or_default();
                *count = count.wrapping_add(1);
                let count = *count;
                let mut random = stage!(self)
                    .stream(context.agent.and_then(|id| self.state.agent(id)), *key)
                    .keyed(self.state.tick)
                    .keyed(count);
                start(self, &branches[random.weighted(branches.iter().map(|branch| branch.0))?].1, context);
            }
            Step::Later(steps) => {
                self.make_room(&context)?;
                let context = Context { lineage: context.lineage.next(), ..context };
                self.state.later.push_back(self.inner_frame(steps, context, Some(Moment::later)));
            }
            Step::After { seconds, tied_to_role, steps } => self.delay(seconds, *tied_to_role, steps, context)?,
            Step::OnTarget(steps) => {
                start(self, steps, Context { agent: Some(context.target?), target: context.agent, ..context })
            }
            Step::InRadius(metres, steps) => {
                let radius = self.amount(metres, MAX_METRES, &context)? as f32;
                for id in self.stage().agents_within(context.position, radius) {
                    start(self, steps, Context { agent: Some(id), ..context });
                }
            }
            Step::OnInterests(definition, metres, steps) => {
                let (radius, mut found) = (self.amount(metres, MAX_METRES, &context)? as f32, Vec::new());
                self.stage().instances_near(context.position, radius, |handle, instance| {
                    found.extend((instance.definition == *definition).then_some((
                        instance.id,
                        handle,
                        instance.position,
                    )));
                });
                found.sort_unstable_by_key(|&(id, ..)| id);
                for (_, handle, position) in found {
                    let context = Context { source: Some(handle), position, family: self.family_of(handle), ..context };
                    self.scratch
                        .raised
                        .push(Frame { proviso: Proviso::SourceIsLive, ..self.inner_frame(steps, context, None) });
                }
            }
        }
        Some(())
    }

    pub(super) fn evaluate(&mut self, expression: &Expression, context: &Context) -> Option<f64> {
        Reader::new(stage!(self), context.cast())
            .in_moment(self.scratch.moment.as_deref())
            .value(expression, &mut self.out.faults)
    }

    pub(super) fn amount(&mut self, expression: &Expression, most: f64, context: &Context) -> Option<f64> {
        let amount = self.evaluate(expression, context)?;
        if amount < 0.0 {
            self.warn(expression.span(), "this came out below zero, and was taken as 0");
        }
        Some(amount.clamp(0.0, most))
    }
}
