//! A small host that logs all that happens to it. It runs at one tick a second, so times in the trees are ticks.

use std::sync::Arc;

use pique_statetree::ExitReason::{Failed, Interrupted, Succeeded, TimedOut};
use pique_statetree::{
    Clock, Compiler, Context, ExitReason, Instance, Key, Library, Notice, Progress, Run, Scope, StateId, Status, Trace,
    Tree, Value, View, Wake,
};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Task {
    /// Runs for ever.
    Hold(String),
    /// Succeeds after that many ticks.
    Work(String, u64),
    /// Fails after that many ticks.
    Fail(String, u64),
    /// Succeeds once a flag is set.
    Await(String, u8),
    /// Asks to be woken at every tick, and succeeds on its nth tick.
    Count(String, u64),
    /// Never counts toward its state's completion, and has no memory.
    Label(String),
    Add(String, f64),
    Show(String),
    ShowPayload,
    Toggle(u8),
    Request(String),
    Send(String),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Condition {
    Flag(u8),
    From(u64),
    Above(String, f64),
    PayloadAbove(f64),
    /// A score whose value is one of the host's levels.
    Level(u8),
}

/// A task or a condition, with its names resolved.
#[derive(Clone, Debug)]
pub struct Bound<T> {
    pub source: T,
    key: Option<Key<f64>>,
    state: Option<StateId>,
}

pub struct Binder;

impl Compiler<Task, Condition> for Binder {
    type Task = Bound<Task>;
    type Condition = Bound<Condition>;

    fn task(&mut self, source: &Task, scope: &mut Scope<'_>) -> Option<Self::Task> {
        let (key, state) = match source {
            Task::Add(name, _) | Task::Show(name) => (Some(scope.key(name)?), None),
            Task::Request(name) => (None, Some(scope.state(name)?)),
            _ => (None, None),
        };
        Some(Bound { source: source.clone(), key, state })
    }

    fn condition(&mut self, source: &Condition, scope: &mut Scope<'_>) -> Option<Self::Condition> {
        let key = if let Condition::Above(name, _) = source { Some(scope.key(name)?) } else { None };
        Some(Bound { source: source.clone(), key, state: None })
    }

    fn counts(&self, task: &Self::Task) -> bool {
        !matches!(task.source, Task::Label(_))
    }

    fn has_memory(&self, task: &Self::Task) -> bool {
        matches!(task.source, Task::Work(..) | Task::Fail(..) | Task::Count(..))
    }
}

pub type TestTree = Tree<Bound<Task>, Bound<Condition>>;

const LEVELS: u64 = 1 << 62;
const VETO: u64 = 1 << 63;

#[derive(Clone)]
pub struct Host {
    tree: Arc<TestTree>,
    pub clock: Clock,
    pub seed: u64,
    flags: u64,
    levels: [f64; 4],
    vetoed: Vec<StateId>,
    changed: u64,
    /// The enters and exits of tasks, and the notices.
    pub log: Vec<String>,
    pub trace: Vec<String>,
    /// The tasks that have entered and not exited, by address.
    pub open_tasks: Vec<usize>,
    pub open_states: Vec<StateId>,
    /// How many times tasks were ticked and conditions were tested.
    pub calls: u32,
}

impl Host {
    fn status(&self, task: &Task, run: &Run<'_>) -> Status {
        match *task {
            Task::Work(..) | Task::Fail(..) if self.clock.now() < run.memory[0] => {
                Status::Running(Wake::at(run.memory[0]))
            }
            Task::Fail(..) => Status::Failed,
            Task::Await(_, flag) if self.flags >> flag & 1 == 0 => Status::Running(Wake::on(1 << flag)),
            Task::Count(_, ticks) if run.memory[1] < ticks => Status::Running(Wake::EVERY_TICK),
            Task::Hold(_) | Task::Label(_) => Status::Running(Wake::NEVER),
            _ => Status::Succeeded,
        }
    }

    pub fn toggle(&mut self, flag: u8) {
        self.flags ^= 1 << flag;
        self.changed |= 1 << flag;
    }

    pub fn set_level(&mut self, level: usize, value: f64) {
        self.levels[level] = value;
        self.changed |= LEVELS;
    }

    pub fn set_vetoed(&mut self, states: Vec<StateId>) {
        self.vetoed = states;
        self.changed |= VETO;
    }
}

fn label(task: &Task) -> Option<&str> {
    use Task::{Await, Count, Fail, Hold, Label, Work};
    match task {
        Hold(name) | Work(name, _) | Fail(name, _) | Await(name, _) | Count(name, _) | Label(name) => Some(name),
        _ => None,
    }
}

impl Context for Host {
    type Task = Bound<Task>;
    type Condition = Bound<Condition>;

    fn clock(&self) -> Clock {
        self.clock
    }

    fn seed(&self) -> u64 {
        self.seed
    }

    fn enter(&mut self, task: &Self::Task, run: &mut Run<'_>) -> Status {
        let address = std::ptr::from_ref(task).addr();
        assert!(!self.open_tasks.contains(&address), "{task:?} entered twice");
        assert!(run.is_resumed() || run.memory == [0, 0], "{task:?} found stale memory");
        self.open_tasks.push(address);
        self.log.extend(label(&task.source).map(|name| format!("{}{name}", if run.is_resumed() { "++" } else { "+" })));
        match &task.source {
            Task::Work(_, ticks) | Task::Fail(_, ticks) => run.memory[0] = self.clock.now() + ticks,
            Task::Add(_, amount) => run.set(task.key.unwrap(), run.get(task.key.unwrap()) + amount),
            Task::Show(name) => self.log.push(format!("{name}={}", run.get(task.key.unwrap()))),
            Task::ShowPayload => self.log.push(format!("{:?}", run.payload())),
            Task::Toggle(flag) => self.toggle(*flag),
            Task::Request(_) => run.request(task.state.unwrap()),
            Task::Send(event) => run.send(event, None),
            _ => {}
        }
        self.status(&task.source, run)
    }

    fn tick(&mut self, task: &Self::Task, run: &mut Run<'_>) -> Status {
        assert!(self.open_tasks.contains(&std::ptr::from_ref(task).addr()), "{task:?} ticked outside its run");
        self.calls += 1;
        run.memory[1] += u64::from(matches!(task.source, Task::Count(..)));
        self.status(&task.source, run)
    }

    fn exit(&mut self, task: &Self::Task, run: &mut Run<'_>, reason: ExitReason) {
        let open = self.open_tasks.iter().position(|&address| address == std::ptr::from_ref(task).addr());
        self.open_tasks.remove(open.expect("an exit with no enter"));
        assert!(self.open_states.contains(&run.state()), "{task:?} exited after its state");
        // A node can end for these reasons while its state stays.
        let by_node = matches!(reason, Succeeded | Failed | Interrupted | TimedOut);
        assert!(by_node || self.open_states.last() == Some(&run.state()), "{task:?} exited before a deeper state");
        self.log.extend(label(&task.source).map(|name| format!("-{name}:{reason:?}")));
    }

    fn test(&mut self, condition: &Self::Condition, view: &View<'_>) -> (bool, Wake) {
        self.calls += 1;
        match condition.source {
            Condition::Flag(flag) => (self.flags >> flag & 1 == 1, Wake::on(1 << flag)),
            Condition::From(tick) if view.clock().now() < tick => (false, Wake::at(tick)),
            Condition::From(_) => (true, Wake::NEVER),
            Condition::Above(_, least) => (view.get(condition.key.unwrap()) > least, Wake::NEVER),
            Condition::PayloadAbove(least) => {
                (matches!(view.payload(), Some(&Value::Number(number)) if number > least), Wake::NEVER)
            }
            Condition::Level(level) => (self.levels[usize::from(level)] > 0.0, Wake::on(LEVELS)),
        }
    }

    fn score(&mut self, score: &Self::Condition, view: &View<'_>) -> (f64, Wake) {
        let (holds, wake) = self.test(score, view);
        (if let Condition::Level(level) = score.source { self.levels[usize::from(level)] } else { holds.into() }, wake)
    }

    fn allows(&mut self, leaf: StateId) -> (bool, Wake) {
        (!self.vetoed.contains(&leaf), Wake::on(VETO))
    }

    fn notice(&mut self, notice: Notice<'_>) {
        self.log.push(format!("!{notice}"));
    }

    fn trace(&mut self, trace: Trace<'_, Self::Condition>) {
        let name = |state| self.tree.state_name(state);
        self.trace.push(match trace {
            Trace::Entered(state) => {
                assert_eq!(self.tree.parent(state), self.open_states.last().copied(), "entered out of order");
                self.open_states.push(state);
                format!("enter {}", name(state))
            }
            Trace::Exited(state, reason) => {
                assert_eq!(self.open_states.pop(), Some(state), "left out of order");
                format!("exit {} {reason:?}", name(state))
            }
            Trace::Completed { state, succeeded } => format!("complete {} {succeeded}", name(state)),
            Trace::Transition { from, to, event } => format!("go {} {} {event:?}", name(from), name(to)),
            Trace::EnterConditionFailed(state, failed) => format!("? enter {} {:?}", name(state), failed.source),
            Trace::TransitionConditionFailed(state, failed) => format!("? leave {} {:?}", name(state), failed.source),
            Trace::CheckFailed(state, failed) => format!("? check {} {:?}", name(state), failed.source),
            Trace::Scored(state, utility) => format!("? score {} {utility}", name(state)),
            Trace::Vetoed(state) => format!("? veto {}", name(state)),
            _ => unreachable!(),
        });
    }
}

/// An instance with its tree and its host.
#[derive(Clone)]
pub struct Agent {
    pub tree: Arc<TestTree>,
    pub instance: Instance,
    pub host: Host,
}

impl Agent {
    /// Returns an agent with a tree named `Root` that has these other fields.
    pub fn new(fields: &str) -> Self {
        Self::first_of(&format!("[Tree(name: \"Root\", {fields})]"))
    }

    /// Returns an agent as `new` does, and runs tick 0.
    pub fn started(fields: &str) -> Self {
        let mut agent = Self::new(fields);
        agent.tick();
        agent
    }

    pub fn first_of(trees: &str) -> Self {
        let library = Library::from_ron(trees, &mut Binder).unwrap_or_else(|error| panic!("{error}"));
        Self::of(library.trees()[0].clone())
    }

    pub fn of(tree: Arc<TestTree>) -> Self {
        let host = Host {
            tree: tree.clone(),
            clock: Clock::new(1.0).unwrap(),
            seed: 0,
            flags: 0,
            levels: [0.0; 4],
            vetoed: Vec::new(),
            changed: 0,
            log: Vec::new(),
            trace: Vec::new(),
            open_tasks: Vec::new(),
            open_states: Vec::new(),
            calls: 0,
        };
        Self { tree, instance: Instance::default(), host }
    }

    /// Runs the current tick, moves the clock on, and takes the log.
    pub fn tick(&mut self) -> String {
        let changed = std::mem::take(&mut self.host.changed);
        self.instance.tick(&self.tree, &mut self.host, changed);
        self.skip_to(self.host.clock.now() + 1);
        self.take_log()
    }

    /// Runs the current tick as `tick` does, whether or not the instance is due.
    pub fn poll(&mut self) -> String {
        self.instance.poll(&self.tree, &mut self.host);
        self.skip_to(self.host.clock.now() + 1);
        self.take_log()
    }

    pub fn skip_to(&mut self, tick: u64) {
        self.host.clock = self.host.clock.at(tick);
    }

    /// Runs the ticks before `end`, and returns each log that is not empty.
    pub fn run_to(&mut self, end: u64) -> Vec<String> {
        let logs = (self.host.clock.now()..end).map(|tick| (tick, self.tick()));
        logs.filter(|(_, log)| !log.is_empty()).map(|(tick, log)| format!("{tick}: {log}")).collect()
    }

    pub fn take_log(&mut self) -> String {
        std::mem::take(&mut self.host.log).join(" ")
    }

    /// Toggles a flag, and ticks.
    pub fn toggle(&mut self, flag: u8) -> String {
        self.host.toggle(flag);
        self.tick()
    }

    /// Sends an event, and ticks.
    pub fn send(&mut self, event: &str, payload: Option<f64>) -> String {
        self.instance.send(&self.tree, event, payload.map(Value::from)).unwrap();
        self.tick()
    }

    pub fn veto(&mut self, names: &[&str]) {
        self.host.set_vetoed(names.iter().map(|name| self.tree.find(name).unwrap()).collect());
    }

    pub fn force(&mut self, name: &str) -> String {
        self.instance.force(&self.tree, &mut self.host, self.tree.find(name).unwrap()).unwrap();
        self.take_log()
    }

    pub fn leaf(&self) -> &str {
        self.instance.leaf().map_or("", |leaf| self.tree.state_name(leaf))
    }

    pub fn progress(&self) -> Progress {
        self.instance.progress()
    }
}
