//! The second pass: checks each state's contents, and writes them into the flat arrays.

use std::cmp::Reverse;

use pique_core::source::{Located, Problem, Span};

use super::expand::Outline;
use super::scope::Names;
use super::{CompileLog, Compiled, Compiler, MAX_DEPTH, Scope, Site};
use crate::definition::{NodeDef, On, Until};
use crate::tree::{
    Conditions, Evaluator, FlatNode, Goal, IndexRange, MemoryArea, NodeKind, Rule, Shape, State, Trigger,
};
use crate::{Consideration, Select, StateDef, StateId, Target, Transition, Tree};

/// How many steps of a linear search count as one part in the compiler's work budget.
const SCAN_STEPS_PER_PART: usize = 64;

/// Builds the flat tree, and also returns the states that the host or its tasks may go to. The tree is complete only if
/// `log.failed` is false afterwards.
pub(super) fn lower<Task, Condition, K: Compiler<Task, Condition>>(
    outline: &Outline<'_, Task, Condition>,
    compiler: &mut K,
    log: &mut CompileLog,
) -> (Compiled<K, Task, Condition>, Vec<StateId>) {
    let keys = outline.uses[0].names.keys.iter().map(|(&name, &slot)| (name.to_owned(), slot)).collect();
    let shape = Shape { keys, initial: outline.initial.clone(), ..Shape::default() };
    let tree = Tree { shape, tasks: Vec::new(), conditions: Vec::new() };
    let mut lowering = Lowering { outline, compiler, log, tree, named: Vec::new(), here: StateId::ROOT };
    for index in 0..outline.states.len() {
        if lowering.log.parts_left.is_none() {
            break;
        }
        lowering.here = StateId(index as u16);
        lowering.add_state();
    }
    (lowering.tree, lowering.named)
}

struct Lowering<'a, Task, Condition, K: Compiler<Task, Condition>> {
    outline: &'a Outline<'a, Task, Condition>,
    compiler: &'a mut K,
    log: &'a mut CompileLog,
    tree: Compiled<K, Task, Condition>,
    named: Vec<StateId>,
    here: StateId,
}

impl<'a, Task, Condition, K: Compiler<Task, Condition>> Lowering<'a, Task, Condition, K> {
    fn site(&self) -> Site<'a> {
        self.outline.states[self.here.index()].site
    }

    fn names(&self) -> &'a Names<'a> {
        &self.outline.uses[self.outline.states[self.here.index()].within].names
    }

    fn error(&mut self, span: Span, message: impl Into<String>) {
        self.log.error(self.site(), span, message);
    }

    fn checked<T>(&mut self, result: Result<T, Problem>) -> Option<T> {
        self.log.checked(self.site(), self.names(), result)
    }

    fn spend(&mut self, parts: usize) -> bool {
        self.log.spend(self.site(), parts)
    }

    fn call_host<T>(&mut self, call: impl FnOnce(&mut K, &mut Scope<'_>) -> Option<T>) -> Option<T> {
        if !self.spend(1) {
            return None;
        }
        let (state, site, names, initial) = (self.here, self.site(), self.names(), &self.outline.initial);
        let scope = &mut Scope { state, site, names, initial, log: self.log, named: &mut self.named };
        let compiled = call(self.compiler, scope);
        self.log.failed |= compiled.is_none();
        compiled
    }

    fn add_condition(&mut self, call: impl FnOnce(&mut K, &mut Scope<'_>) -> Option<K::Condition>) -> u32 {
        let (index, compiled) = (self.tree.conditions.len() as u32, self.call_host(call));
        self.tree.conditions.extend(compiled);
        index
    }

    fn amount(&mut self, amount: &Located<f64>, what: &str) -> f64 {
        if !(amount.is_finite() && amount.value >= 0.0) {
            self.error(amount.span, format!("{what} must be finite and at least 0, but is {}", amount.value));
        }
        amount.value
    }

    fn add_state(&mut self) {
        let (id, placed) = (self.here, &self.outline.states[self.here.index()]);
        let definition = placed.definition;
        let has_children = placed.end.0 > id.0 + 1;
        let above = self.tree.shape.states.get(placed.parent.index()).cloned().unwrap_or_default();
        let passes_up = |succeeded: bool| {
            let stays = id == StateId::ROOT || definition.repeat || succeeded && above.select == Select::Sequence;
            if stays { id } else { above.propagates_to[usize::from(succeeded)] }
        };
        let paths = &mut self.tree.shape.paths;
        let path = IndexRange::new(paths.len(), paths.len() + above.path.range().len() + 1);
        paths.extend_from_within(above.path.range());
        paths.push(id);
        self.add_evaluators();
        let first_task = self.tree.tasks.len();
        let state = State {
            parent: placed.parent,
            end: placed.end,
            depth: above.path.range().len() as u8,
            select: if has_children || definition.select == Select::Sequence {
                definition.select
            } else {
                Select::Itself
            },
            until_any: definition.until == Until::Any,
            repeat: definition.repeat,
            linked: placed.within > 0,
            may_suspend: definition.resume || above.may_suspend,
            resume: definition.resume.then_some(0),
            propagates_to: [passes_up(false), passes_up(true)],
            weight: definition.weight.as_ref().map_or(1.0, |weight| self.amount(weight, "a weight")),
            path,
            conditions: self.add_conditions(&definition.when, &definition.all, &definition.unless),
            utility: self.add_utility(definition, above.select),
            nodes: self.add_tasks(definition),
            tasks: IndexRange::new(first_task, self.tree.tasks.len()),
            rules: self.add_rules(definition),
            ..State::default()
        };
        if definition.forced {
            self.named.push(id);
        }
        self.tree.shape.states.push(state);
        self.tree.shape.names.push(definition.name.value.clone());
        self.rank_rules(above.ranked);
    }

    fn add_evaluators(&mut self) {
        let used = &self.outline.uses[self.outline.states[self.here.index()].within];
        if used.names.root != self.here {
            return;
        }
        for (entry, source) in &used.definition.evaluators.0 {
            if !self.spend(1 + self.tree.shape.evaluators.len() / SCAN_STEPS_PER_PART) {
                return;
            }
            let Some(slot) = self.checked(used.names.slot(entry, entry.span)) else { continue };
            // Two evaluators for one entry would overwrite each other at every tick.
            if self.tree.shape.evaluators.iter().any(|other| other.slot == slot) {
                self.error(entry.span, format!("`{}` has an evaluator already", entry.value));
            }
            let kind = self.outline.initial[slot as usize].kind();
            let source = self.add_condition(|compiler, scope| compiler.evaluator(source, kind, scope));
            self.tree.shape.evaluators.push(Evaluator { root: self.here, source, slot });
        }
    }

    fn add_conditions(
        &mut self,
        when: &Option<Condition>,
        all: &[Condition],
        unless: &Option<Condition>,
    ) -> Conditions {
        let start = self.tree.conditions.len();
        for source in when.iter().chain(all).chain(unless) {
            self.add_condition(|compiler, scope| compiler.condition(source, scope));
        }
        let first_negated = (start + when.iter().len() + all.len()) as u32;
        Conditions { range: IndexRange::new(start, self.tree.conditions.len()), first_negated }
    }

    fn add_utility(&mut self, definition: &StateDef<Task, Condition>, parent: Select) -> IndexRange {
        let start = self.tree.shape.considerations.len();
        let by_utility = matches!(parent, Select::HighestUtility | Select::RandomByUtility);
        let ignored = match (&definition.weight, definition.utility.is_empty()) {
            (_, false) if !by_utility => Some("utility"),
            (Some(_), _) if !by_utility && parent != Select::Random => Some("weight"),
            _ => None,
        };
        if let Some(field) = ignored {
            let message = format!("`{field}` has no effect, since the parent's `select` is `{parent:?}`");
            self.log.add(self.site(), Problem::warning(Span::NOWHERE, message));
        }
        for Consideration { score, range, curve } in &definition.utility {
            if let Some(error) = curve.error() {
                self.error(curve.span, error);
            }
            if let Some(range) = range.as_ref().filter(|range| !(range.1 - range.0).is_normal()) {
                self.error(range.span, "the ends of a range must be finite, and differ");
            }
            let score = self.add_condition(|compiler, scope| compiler.score(score, scope));
            if by_utility {
                let (range, curve) = (range.clone(), curve.clone());
                self.tree.shape.considerations.push(Consideration { score, range, curve });
            }
        }
        IndexRange::new(start, self.tree.shape.considerations.len())
    }

    /// Adds a state's tasks and nodes. Background tasks come first, so that they start before the others and end after
    /// them.
    fn add_tasks(&mut self, definition: &StateDef<Task, Condition>) -> IndexRange {
        let start = self.tree.shape.nodes.len();
        let background = definition.background.iter().map(|source| (source, false));
        for (source, may_count) in background.chain(definition.tasks.iter().map(|source| (source, true))) {
            let (kind, counts) = self.add_task(source);
            self.push_node(kind, may_count && counts);
        }
        if let Some(node) = &definition.run {
            self.add_node(&node.0, 0);
        }
        self.join_siblings(start)
    }

    /// Compiles a task. Also returns whether the task counts toward its state's completion.
    fn add_task(&mut self, source: &Task) -> (NodeKind, bool) {
        let (task, compiled) = (self.tree.tasks.len() as u32, self.call_host(|host, scope| host.task(source, scope)));
        let has_memory = compiled.as_ref().is_some_and(|task| self.compiler.has_memory(task));
        let counts = compiled.as_ref().is_some_and(|task| self.compiler.counts(task));
        self.tree.tasks.extend(compiled);
        (NodeKind::Task { task, has_memory }, counts)
    }

    fn push_node(&mut self, kind: NodeKind, counts: bool) {
        let nodes = &mut self.tree.shape.nodes;
        let below = IndexRange::new(nodes.len() + 1, nodes.len() + 1);
        nodes.push(FlatNode {
            kind,
            below,
            previous: None,
            status_slot: 0,
            word: 0,
            area: MemoryArea::default(),
            counts,
            pure: false,
        });
    }

    /// Links each top-level node from the index `start` on to its previous sibling.
    fn join_siblings(&mut self, start: usize) -> IndexRange {
        let nodes = &mut self.tree.shape.nodes;
        let (mut previous, mut next) = (None, start as u32);
        while let Some(node) = nodes.get_mut(next as usize) {
            node.previous = previous.replace(next);
            next = node.below.end;
        }
        IndexRange::new(start, nodes.len())
    }

    fn add_node(&mut self, node: &NodeDef<Task, Condition>, depth: usize) {
        if depth >= MAX_DEPTH {
            return self.error(Span::NOWHERE, format!("the behaviour tree is more than {MAX_DEPTH} nodes deep"));
        }
        if !self.spend(1) {
            return;
        }
        let one = std::slice::from_ref;
        let (kind, children): (_, &[_]) = match node {
            NodeDef::Task(source) => (self.add_task(source).0, &[]),
            NodeDef::Check(source) => {
                (NodeKind::Check(self.add_condition(|compiler, scope| compiler.condition(source, scope))), &[])
            }
            NodeDef::Wait(seconds) => (NodeKind::Wait(self.amount(seconds, "a wait")), &[]),
            NodeDef::Sequence(children) => (NodeKind::Sequence { reactive: false }, children),
            NodeDef::ReactiveSequence(children) => (NodeKind::Sequence { reactive: true }, children),
            NodeDef::Fallback(children) => (NodeKind::Fallback { reactive: false }, children),
            NodeDef::ReactiveFallback(children) => (NodeKind::Fallback { reactive: true }, children),
            NodeDef::Parallel(children) => (NodeKind::Parallel, children),
            NodeDef::Race(children) => (NodeKind::Race, children),
            NodeDef::Invert(child) => (NodeKind::Invert, one(&**child)),
            NodeDef::Optional(child) => (NodeKind::Optional, one(child)),
            NodeDef::Forever(child) => (NodeKind::Loop { again_on: true, times: u64::MAX }, one(child)),
            NodeDef::Repeat(times, child) => (self.counted_loop(true, times), one(child)),
            NodeDef::Retry(times, child) => (self.counted_loop(false, times), one(child)),
            NodeDef::Timeout(seconds, child) => (NodeKind::Timeout(self.amount(seconds, "a timeout")), one(child)),
            NodeDef::ResettingCooldown(seconds, child) => {
                (NodeKind::ResettingCooldown(self.amount(seconds, "a cooldown")), one(child))
            }
            NodeDef::Cooldown(seconds, child) => (NodeKind::Cooldown(self.amount(seconds, "a cooldown")), one(child)),
        };
        let is_leaf = matches!(kind, NodeKind::Task { .. } | NodeKind::Check(_) | NodeKind::Wait(_));
        if children.is_empty() && !is_leaf {
            self.error(Span::NOWHERE, "a list of nodes must not be empty");
        }
        let index = self.tree.shape.nodes.len();
        self.push_node(kind, true);
        children.iter().for_each(|child| self.add_node(child, depth + 1));
        let below = self.join_siblings(index + 1);
        let has_effect = matches!(
            kind,
            NodeKind::Task { .. }
                | NodeKind::Wait(_)
                | NodeKind::Loop { .. }
                | NodeKind::Cooldown(_)
                | NodeKind::ResettingCooldown(_)
        );
        let pure = !has_effect && self.tree.shape.top_level_nodes(below).all(|child| child.pure);
        let node = &mut self.tree.shape.nodes[index];
        (node.below, node.pure) = (below, pure);
    }

    fn counted_loop(&mut self, again_on: bool, times: &Located<u32>) -> NodeKind {
        if times.value == 0 {
            self.error(times.span, "a count must be at least 1");
        }
        NodeKind::Loop { again_on, times: times.value.into() }
    }

    fn add_rules(&mut self, definition: &StateDef<Task, Condition>) -> IndexRange {
        let start = self.tree.shape.rules.len();
        for transition in &definition.transitions {
            let rule = self.rule(transition);
            self.tree.shape.rules.extend(rule);
        }
        if definition.reactive {
            self.tree.shape.rules.push(Rule {
                owner: self.here,
                trigger: Trigger::Condition,
                goal: Goal::Reconsider,
                conditions: Conditions::default(),
                priority: 0,
                restart: false,
                delay: 0.0,
                timer: None,
                store: None,
            });
        }
        IndexRange::new(start, self.tree.shape.rules.len())
    }

    fn rule(&mut self, transition: &Transition<Condition>) -> Option<Rule> {
        let &Transition { priority, restart, .. } = transition;
        if !self.spend(1 + self.tree.shape.events.len() / SCAN_STEPS_PER_PART) {
            return None;
        }
        let trigger = match &transition.on {
            On::Condition => Trigger::Condition,
            On::Success => Trigger::Completion(Some(true)),
            On::Failure => Trigger::Completion(Some(false)),
            On::Completion => Trigger::Completion(None),
            On::Event(name) => {
                let events = &mut self.tree.shape.events;
                let known = events.iter().position(|event| *event == name.value);
                if known.is_none() {
                    events.push(name.value.clone());
                }
                Trigger::Event(known.unwrap_or(events.len() - 1) as u32)
            }
        };
        let conditions = self.add_conditions(&transition.when, &transition.all, &transition.unless);
        let delay = self.amount(&transition.delay, "a delay");
        let store = transition.store.as_ref().and_then(|entry| {
            if !matches!(trigger, Trigger::Event(_)) {
                self.error(entry.span, "only an event has a payload to `store`");
            }
            self.checked(self.names().slot(entry, entry.span))
        });
        let goal = self.goal(transition);
        let goal = self.checked(goal)?;
        if restart && trigger == Trigger::Condition && delay == 0.0 {
            let message = "`restart` on a condition with no `delay` would restart for as long as the condition holds";
            self.error(transition.to.span, message);
        }
        let timer = (delay > 0.0).then_some(0);
        Some(Rule { owner: self.here, trigger, goal, conditions, priority, restart, delay, timer, store })
    }

    fn goal(&self, transition: &Transition<Condition>) -> Result<Goal, Problem> {
        let (to, names) = (&transition.to, self.names());
        let target = Target::from(to.as_str());
        match (target, &transition.of) {
            (Target::Succeed | Target::Fail, None) => Ok(Goal::Complete(names.root, target == Target::Succeed)),
            (Target::Succeed | Target::Fail, Some(of)) => {
                let state = names.state(of, of.span)?;
                if !(state..self.outline.states[state.index()].end).contains(&self.here) {
                    return Err(Problem::error(of.span, "`of` must name the transition's own state, or one above it"));
                }
                Ok(Goal::Complete(state, target == Target::Succeed))
            }
            (_, Some(of)) => Err(Problem::error(of.span, "`of` goes only with `$succeed` and `$fail`")),
            (Target::Next | Target::Parent, _) if self.here == names.root => {
                Err(Problem::error(to.span, format!("the root has no `{}`", to.value)))
            }
            (Target::Next, _) => Ok(Goal::Next),
            (Target::Parent, _) => Ok(Goal::State(self.outline.states[self.here.index()].parent)),
            (Target::Root, _) => Ok(Goal::State(names.root)),
            (Target::State(name), _) if name.starts_with('$') => {
                Err(Problem::unknown(to.span, "target", name, Target::WORDS.map(|(word, _)| word)))
            }
            (Target::State(name), _) => names.state(name, to.span).map(Goal::State),
        }
    }

    /// Lists the current state's own rules and those that it inherits, in the order in which they are tried.
    fn rank_rules(&mut self, inherited: IndexRange) {
        let own = self.tree.shape.state(self.here).rules;
        let ranked = if own.is_empty() || !self.spend(inherited.range().len()) {
            inherited
        } else {
            let Shape { ranked, rules, .. } = &mut self.tree.shape;
            let start = ranked.len();
            ranked.extend_from_within(inherited.range());
            ranked.extend(own.start..own.end);
            sort_rules(&mut ranked[start..], rules);
            IndexRange::new(start, ranked.len())
        };
        self.tree.shape.states[self.here.index()].ranked = ranked;
    }
}

/// Sorts indices into `rules`. The highest priority goes first. Within a priority, written transitions go from the leaf
/// up. Reactive choices follow them from the root down, since an outer choice would undo an inner one.
fn sort_rules(indices: &mut [u32], rules: &[Rule]) {
    indices.sort_by_key(|&index| {
        let rule = &rules[index as usize];
        let reactive = (rule.goal == Goal::Reconsider).then_some(rule.owner);
        (Reverse(rule.priority), reactive, Reverse(rule.owner), index)
    });
}
