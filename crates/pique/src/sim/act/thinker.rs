//! [`Thinker`], which connects the state-tree executor to one agent.

use std::cell::OnceCell;

use pique_core::source::Span;
use pique_core::{AgentId, Kind, NEVER, key_of, text_code};
use pique_statetree::{Clock, Context, ExitReason, Notice, Run, StateId, Status, Value, View, Wake};

use super::intent::{Intent, RunRef, ThinkJob};
use crate::pack::{Channels, Condition, Task, Test};
use crate::sim::perceive::slow_polling;
use crate::sim::query::{Bindings, Evaluator, RoleView, SimView};
use crate::sim::state::{Agent, BodyTickets, Layer, RoleAssignment};

/// Runs the tasks and the conditions of one of an agent's trees.
pub(crate) struct Thinker<'a> {
    pub(super) view: SimView<'a>,
    pub(super) id: AgentId,
    pub(super) agent: &'a Agent,
    /// The role whose tree is running. It is `None` for the agent's own tree.
    role: Option<(RunRef, &'a RoleAssignment)>,
    /// The world stands still while a tree runs, so these are found once for each tree.
    bindings: OnceCell<Bindings>,
    pub(super) tickets: &'a mut BodyTickets,
    pub(super) job: &'a mut ThinkJob,
}

impl<'a> Thinker<'a> {
    /// A thinker for the agent's own tree.
    pub fn new(view: SimView<'a>, id: AgentId, tickets: &'a mut BodyTickets, job: &'a mut ThinkJob) -> Self {
        Self { view, id, agent: &view.state.agents[id], role: None, bindings: OnceCell::new(), tickets, job }
    }

    /// Switches to the tree of the role in a layer.
    pub fn enter_role(&mut self, layer: Layer) {
        self.role = self.agent.role(layer).map(|held| (RunRef { layer, run_serial: held.run_serial }, held));
        self.bindings.take();
    }

    pub(super) fn role_run(&self) -> Option<RunRef> {
        self.role.map(|(run, _)| run)
    }

    pub(super) fn current_role(&self) -> Option<(RunRef, &'a RoleAssignment, RoleView<'a>)> {
        let (run, assignment) = self.role?;
        Some((run, assignment, self.view.role_view(assignment)?))
    }

    pub(super) fn intend(&mut self, intent: Intent) {
        self.job.intents.push((self.id, intent));
    }

    /// In a role's tree, names mean what they do in its hooks. In the agent's own, the target is the enemy in sight.
    pub(super) fn bindings(&self) -> Bindings {
        *self.bindings.get_or_init(|| self.find_bindings())
    }

    fn find_bindings(&self) -> Bindings {
        if let Some((_, _, held)) = self.current_role() {
            return Bindings::in_role(self.id, held.handle, held.instance);
        }
        let source = self.agent.role(Layer::Body).and_then(|held| Some(self.view.role_view(held)?.handle));
        let (target, here) = (self.view.enemy_in_sight(self.id), self.view.position(self.id));
        Bindings { own: Some(self.id), target, source, here }
    }

    /// An evaluator for one of the tree's expressions, which can read the tree's blackboard.
    pub fn evaluator<'b>(&self, test: &'b Test, blackboard: &'b View<'b>) -> Evaluator<'b>
    where
        'a: 'b,
    {
        let mut evaluator = Evaluator::new(self.view, self.bindings());
        evaluator.blackboard = Some((blackboard, &test.entries));
        evaluator
    }

    /// Gives a test's value, and what can change that.
    pub(super) fn evaluate_test(&mut self, test: &Test, blackboard: &View<'_>) -> (Value, Wake) {
        let evaluator = self.evaluator(test, blackboard);
        let code = evaluator.value(&test.expression, &mut self.job.warnings);
        let value = match test.kind {
            Kind::Bool => Value::Bool(code.is_some_and(|code| code != 0.0)),
            Kind::Text => {
                let entries = evaluator.blackboard_texts();
                let find = |code| evaluator.text(code).or_else(|| entries.iter().find(|text| text_code(text) == code));
                Value::Text(code.and_then(find).map_or("", |text| text.as_str()).into())
            }
            _ => Value::Number(code.unwrap_or(0.0)),
        };
        (value, self.at_own_detail(evaluator.narrow_wake(test.wake)))
    }

    /// [`Thinker::evaluate_test`] for a condition.
    pub(super) fn test_holds(&mut self, test: &Test, blackboard: &View<'_>) -> (bool, Wake) {
        let evaluator = self.evaluator(test, blackboard);
        let holds = evaluator.holds(&test.expression, &mut self.job.warnings) && test.kind == Kind::Bool;
        (holds, self.at_own_detail(evaluator.narrow_wake(test.wake)))
    }

    /// Slows any polling in a wake to suit the agent's level of detail.
    pub(super) fn at_own_detail(&self, wake: Wake) -> Wake {
        slow_polling(wake, self.agent.detail, self.view.state.tick)
    }
}

impl Context for Thinker<'_> {
    type Task = Task;
    type Condition = Condition;

    fn clock(&self) -> Clock {
        Clock::with_rate(self.view.state.tick, self.view.setup.rate)
    }

    fn enter(&mut self, task: &Task, run: &mut Run<'_>) -> Status {
        self.run_task(task, run, true)
    }

    fn tick(&mut self, task: &Task, run: &mut Run<'_>) -> Status {
        self.run_task(task, run, false)
    }

    fn exit(&mut self, task: &Task, run: &mut Run<'_>, _reason: ExitReason) {
        self.exit_task(task, run);
    }

    fn test(&mut self, condition: &Condition, blackboard: &View<'_>) -> (bool, Wake) {
        match condition {
            Condition::Role(condition) => (self.role_condition(*condition), Wake::NEVER),
            Condition::Test(test) => self.test_holds(test, blackboard),
        }
    }

    fn score(&mut self, score: &Condition, blackboard: &View<'_>) -> (f64, Wake) {
        match self.evaluate(score, blackboard) {
            (Value::Number(score), wake) => (score, wake),
            (_, wake) => (0.0, wake),
        }
    }

    fn evaluate(&mut self, condition: &Condition, blackboard: &View<'_>) -> (Value, Wake) {
        match condition {
            Condition::Role(condition) => (Value::Bool(self.role_condition(*condition)), Wake::NEVER),
            Condition::Test(test) => self.evaluate_test(test, blackboard),
        }
    }

    /// The state for interests can be entered only with a role. While there is one, only a higher priority leads out.
    fn allows(&mut self, leaf: StateId) -> (bool, Wake) {
        if self.role.is_some() {
            return (true, Wake::NEVER);
        }
        let (own, now) = (self.agent.own_tree(self.view.content), self.view.state.tick);
        let Some(held) = self.agent.role(Layer::Body) else {
            return (!own.is_for_interests(leaf), Channels::ROLE.wake());
        };
        let outranks = own.priorities[leaf.index()] > self.agent.priority_to_beat(Layer::Body, now);
        let protection_ends = Wake::at(if now < held.protected_until { held.protected_until } else { NEVER });
        (own.is_for_interests(leaf) || outranks, Channels::ROLE.wake() | protection_ends)
    }

    fn seed(&self) -> u64 {
        self.view.random_stream(Some(self.agent), key_of("tree")).bits()
    }

    fn notice(&mut self, notice: Notice<'_>) {
        let kind = &self.view.content.names.archetypes[self.agent.archetype.index()];
        self.job.warnings.add(Span::NOWHERE, format!("in the tree of a `{kind}`: {notice}"));
    }
}
