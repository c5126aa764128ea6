//! The Think phase: each awake agent's trees run, and leave a list of intents.

use pique_core::source::{Problem, Span};
use pique_core::{AgentId, NEVER, key_of};
use pique_statetree::{
    Clock, Context, ExitReason, Instance, Notice, Progress, Run, StateId, Status, Value, View, Wake,
};

use super::agent::{BODY, Part};
use super::mind::{Intent, Mind, RoleRun, RunRef, Will};
use super::scope::{Cast, Reader};
use super::{Agent, Channels, JOB_SIZE, Life, Sim, Stage, note, stage};
use crate::LeaveReason;
use crate::pack::{CompiledTree, Condition, Content, Task, Test, Tree};

#[derive(Default)]
pub(super) struct Job {
    pub intents: Vec<(AgentId, Intent)>,
    pub faults: Vec<Problem>,
}

/// Runs the tasks of one of an agent's trees.
pub(super) struct Thinker<'a> {
    pub stage: Stage<'a>,
    pub id: AgentId,
    pub agent: &'a Agent,
    /// The role whose tree is running. `None` for the agent's own tree.
    pub role: Option<(RunRef, &'a Part)>,
    pub will: &'a mut Will,
    pub job: &'a mut Job,
}

impl Content {
    pub fn tree_of(&self, agent: &Agent) -> &CompiledTree {
        &self.trees[self.archetypes[agent.archetype.index()].tree as usize]
    }

    pub fn role_tree(&self, custom: Option<u32>) -> &Tree {
        custom.map_or(&self.use_interest, |index| &self.trees[index as usize].tree)
    }
}

impl<'a> Thinker<'a> {
    pub fn new(stage: Stage<'a>, id: AgentId, will: &'a mut Will, job: &'a mut Job) -> Self {
        Self { stage, id, agent: &stage.state.agents[id.index()], role: None, will, job }
    }

    pub fn enter_role(&mut self, layer: usize) {
        self.role = self.agent.parts[layer].as_deref().map(|part| (RunRef { layer, run: part.run }, part));
    }

    pub fn intend(&mut self, intent: Intent) {
        self.job.intents.push((self.id, intent));
    }

    /// In a role's tree, names mean what they do in its hooks. In the agent's own, the target is the enemy in sight.
    pub fn cast(&self) -> Cast {
        let casting = self
            .role
            .map(|(_, part)| part)
            .or(self.agent.parts[BODY].as_deref())
            .and_then(|part| self.stage.casting(part));
        let (own, source) = (Some(self.id), casting.map(|casting| casting.handle));
        match casting.filter(|_| self.role.is_some()) {
            Some(casting) => {
                Cast { own, target: casting.instance.owning_agent(), source, here: casting.instance.position }
            }
            None => {
                Cast { own, target: self.stage.enemy_in_sight(self.id), source, here: self.stage.position(self.id) }
            }
        }
    }

    pub fn evaluate_test(&mut self, test: &Test, view: &View<'_>) -> Value {
        let mut reader = Reader::new(self.stage, self.cast());
        reader.blackboard = Some((view, &test.entries));
        let code = reader.value(&test.expression, &mut self.job.faults);
        match test.kind {
            pique_core::Kind::Bool => Value::Bool(code.is_some_and(|code| code != 0.0)),
            pique_core::Kind::Text => {
                Value::Text(code.and_then(|code| reader.text(code)).map_or("", |text| text.as_str()).into())
            }
            _ => Value::Number(code.unwrap_or(0.0)),
        }
    }

    /// Runs the agent's own tree, and says whether that has turned away from its role.
    fn run_own_tree(&mut self, instance: &mut Instance, is_newly_cast: bool, changed: u64) -> bool {
        let own = self.stage.content.tree_of(self.agent);
        let is_in_interest = |instance: &Instance| instance.leaf().is_some_and(|leaf| own.is_for_interests(leaf));
        if let Some(state) = own.interest_state.filter(|_| is_newly_cast && !is_in_interest(instance)) {
            // The state is this tree's own, which is all that could be refused.
            instance.force(&own.tree, self, state).ok();
        }
        if instance.progress().is_over() {
            instance.start(&own.tree, self);
        } else {
            instance.tick(&own.tree, self, changed);
        }
        let priority = instance.leaf().and_then(|leaf| own.priorities[leaf.index()]);
        if priority != self.agent.tree_priority && !is_in_interest(instance) {
            self.intend(Intent::Publish(priority));
        }
        self.agent.parts[BODY].is_some() && !is_in_interest(instance)
    }

    fn run_role(&mut self, layer: usize, slot: &mut Option<Box<RoleRun>>, changed: u64) -> Wake {
        self.enter_role(layer);
        let Some(((run, _), casting)) = self.role.and_then(|role| Some((role, self.stage.casting(role.1)?))) else {
            return Wake::NEVER;
        };
        let playing = slot.get_or_insert_with(|| {
            let deadline = casting.role.tree.map_or(NEVER, |_| self.stage.after(casting.role.timeout));
            self.will.walk_failed = false;
            Box::new(RoleRun { run: run.run, custom_tree: casting.role.tree, tree: Instance::default(), deadline })
        });
        if playing.tree.progress().is_over() {
            return Wake::NEVER;
        }
        match playing.tree.tick(self.stage.content.role_tree(playing.custom_tree), self, changed) {
            Progress::Succeeded => self.intend(Intent::Finished(run)),
            Progress::Failed if self.will.walk_failed && layer == BODY => {
                self.intend(Intent::Quit(run, LeaveReason::Unreachable))
            }
            Progress::Failed => self.intend(Intent::Quit(run, LeaveReason::Quit)),
            _ if self.stage.state.tick >= playing.deadline => self.intend(Intent::Quit(run, LeaveReason::Quit)),
            _ => return playing.tree.wake() | Wake::at(playing.deadline),
        }
        Wake::NEVER
    }
}

impl Context for Thinker<'_> {
    type Task = Task;
    type Condition = Condition;

    fn clock(&self) -> Clock {
        Clock::with_rate(self.stage.state.tick, self.stage.setup.rate)
    }

    fn enter(&mut self, task: &Task, run: &mut Run<'_>) -> Status {
        self.run_task(task, run, true)
    }

    fn tick(&mut self, task: &Task, run: &mut Run<'_>) -> Status {
        self.run_task(task, run, false)
    }

    fn exit(&mut self, task: &Task, run: &mut Run<'_>, _reason: ExitReason) {
        self.end_task(task, run);
    }

    fn test(&mut self, condition: &Condition, view: &View<'_>) -> (bool, Wake) {
        let (value, wake) = self.evaluate(condition, view);
        (value == Value::Bool(true), wake)
    }

    fn score(&mut self, score: &Condition, view: &View<'_>) -> (f64, Wake) {
        match self.evaluate(score, view) {
            (Value::Number(score), wake) => (score, wake),
            (_, wake) => (0.0, wake),
        }
    }

    fn evaluate(&mut self, condition: &Condition, view: &View<'_>) -> (Value, Wake) {
        match condition {
            Condition::Role(condition) => (Value::Bool(self.role_condition(*condition)), Wake::NEVER),
            Condition::Test(test) => (self.evaluate_test(test, view), self.stage.paced(self.agent, test.wake)),
        }
    }

    /// The state for interests is for when there is a role. While there is, only a higher priority leads out of it.
    fn allows(&mut self, leaf: StateId) -> (bool, Wake) {
        if self.role.is_some() {
            return (true, Wake::NEVER);
        }
        let (own, now) = (self.stage.content.tree_of(self.agent), self.stage.state.tick);
        let Some(part) = &self.agent.parts[BODY] else {
            return (!own.is_for_interests(leaf), Wake::on(Channels::ROLE.bits()));
        };
        let outranks = own.priorities[leaf.index()] > self.agent.claim(BODY, now);
        let protection_ends = Wake::at(if now < part.protected_until { part.protected_until } else { NEVER });
        (own.is_for_interests(leaf) || outranks, Wake::on(Channels::ROLE.bits()) | protection_ends)
    }

    fn seed(&self) -> u64 {
        self.stage.stream(Some(self.agent), key_of("tree")).bits()
    }

    fn notice(&mut self, notice: Notice<'_>) {
        let kind = &self.stage.content.names.archetypes[self.agent.archetype.index()];
        note(&mut self.job.faults, Problem::warning(Span::NOWHERE, format!("in the tree of a `{kind}`: {notice}")));
    }
}

impl Stage<'_> {
    fn think(self, id: AgentId, Mind { tree, roles, will }: &mut Mind, changed: u64, job: &mut Job) -> Wake {
        let mut thinker = Thinker::new(self, id, will, job);
        let body_role = thinker.agent.parts[BODY].as_deref();
        // A tree that has been replaced starts afresh, and must take up the role that is running.
        let is_newly_cast = body_role.is_some() && (roles[BODY].is_none() || tree.progress() == Progress::Starting);
        let has_turned_away = thinker.run_own_tree(tree, is_newly_cast, changed);
        // A tree that has finished starts over at the next tick.
        let mut wake = if tree.progress().is_over() { Wake::EVERY_TICK } else { tree.wake() };
        for (layer, slot) in roles.iter_mut().enumerate() {
            match body_role.filter(|_| layer == BODY && has_turned_away) {
                Some(part) => thinker.intend(Intent::Quit(RunRef { layer, run: part.run }, LeaveReason::Interrupted)),
                None => wake |= thinker.run_role(layer, slot, changed),
            }
        }
        wake
    }

    pub(super) fn enemy_in_sight(self, id: AgentId) -> Option<AgentId> {
        self.chief_enemy(id).filter(|enemy| enemy.in_sight).map(|enemy| enemy.subject)
    }
}

impl Sim<'_> {
    pub(super) fn think(&mut self) {
        let (stage, minds, jobs) = (stage!(self), &mut *self.minds, &mut self.scratch.thinking);
        let (now, changed_for_all) = (stage.state.tick, std::mem::take(&mut minds.changed_for_all));
        jobs.resize_with(minds.minds.len().div_ceil(JOB_SIZE), Job::default);
        let columns = minds.minds.chunks_mut(JOB_SIZE).zip(minds.sleep.chunks_mut(JOB_SIZE));
        self.setup.workers.each(columns.zip(jobs.iter_mut()).enumerate(), |(index, ((minds, sleepers), job))| {
            for (offset, sleep) in sleepers.iter_mut().enumerate() {
                // Writing only what has changed keeps the sleepers' memory clean.
                let changed = changed_for_all | if sleep.changed == 0 { 0 } else { std::mem::take(&mut sleep.changed) };
                if sleep.wake.is_due(now, changed) {
                    sleep.wake = match stage.state.agent_at((index * JOB_SIZE + offset) as u32) {
                        Some((id, agent)) if agent.life == Life::Awake => {
                            stage.think(id, &mut minds[offset], changed, job)
                        }
                        _ => Wake::NEVER,
                    };
                }
            }
        });
    }

    /// Stops a tree now: the agent's own, or that of the role in a layer. Its states exit leaf first, and what they ask
    /// for is done at once.
    pub fn stop_tree(&mut self, id: AgentId, layer: Option<usize>, tree: &Tree, instance: &mut Instance) {
        let mut job = Job::default();
        let mut thinker = Thinker::new(stage!(self), id, &mut self.minds.minds[id.index()].will, &mut job);
        layer.into_iter().for_each(|layer| thinker.enter_role(layer));
        instance.stop(tree, &mut thinker, ExitReason::Stopped);
        self.carry_out(&mut job);
    }

    pub fn stop_role_tree(&mut self, id: AgentId, layer: usize) {
        if let Some(mut playing) = self.minds.minds[id.index()].roles[layer].take() {
            self.stop_tree(id, Some(layer), self.content.role_tree(playing.custom_tree), &mut playing.tree);
        }
    }

    pub fn stop_main_tree(&mut self, id: AgentId) {
        let mut instance = std::mem::take(&mut self.minds.minds[id.index()].tree);
        self.stop_tree(id, None, &self.content.tree_of(&self.state.agents[id.index()]).tree, &mut instance);
        self.minds.minds[id.index()].tree = instance;
    }

    /// Sends an event to a role's own tree, and says whether that listens for it.
    pub(super) fn send_to_role_tree(&mut self, id: AgentId, layer: usize, event: &str) -> bool {
        let playing = self.minds.minds[id.index()].roles[layer].as_mut();
        playing
            .is_some_and(|playing| playing.tree.send(self.content.role_tree(playing.custom_tree), event, None).is_ok())
    }

    /// Sends an event to each of an agent's trees that listens for it.
    pub(super) fn send_to_trees(&mut self, id: AgentId, event: &str) {
        let agent = &self.state.agents[id.index()];
        if agent.life != Life::Awake {
            return;
        }
        let own = self.minds.minds[id.index()].tree.send(&self.content.tree_of(agent).tree, event, None);
        let is_taken = self.send_to_role_tree(id, BODY, event);
        self.minds.rouse(id);
        if let Some(refusal) = own.err().filter(|_| !is_taken) {
            let kind = &self.content.names.archetypes[self.state.agents[id.index()].archetype.index()];
            self.warn(Span::NOWHERE, format!("in the tree of a `{kind}`: {refusal}"));
        }
    }
}
