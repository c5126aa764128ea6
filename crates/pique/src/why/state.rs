//! Why an agent is, or is not, in a state. A copy of its tree is run with tasks that do nothing, and traced.

use pique_core::AgentId;
use pique_core::source::Span;
use pique_statetree::{Clock, Context, Instance, Notice, Run, StateId, Status, Trace, Value, View, Wake};

use super::{Explanation, Report};
use crate::api::Error;
use crate::pack::{Condition, Task, Tree};
use crate::sim::act::{ThinkJob, Thinker};
use crate::sim::query::SimView;
use crate::sim::state::{Layer, Mind};

/// What blocked a state during a dry run.
enum Obstacle {
    Entry(Span, String),
    Transition(Span, String),
    Veto,
    Score(f64),
}

/// Runs a tree with tasks that do nothing, and records what its conditions find.
struct Probe<'a> {
    view: SimView<'a>,
    thinker: Thinker<'a>,
    /// The last condition that was tested. A trace names it only afterwards, when the blackboard is out of reach.
    last: (Span, String),
    found: Vec<(StateId, Obstacle)>,
}

impl Context for Probe<'_> {
    type Task = Task;
    type Condition = Condition;

    fn clock(&self) -> Clock {
        self.thinker.clock()
    }

    fn enter(&mut self, _: &Task, _: &mut Run<'_>) -> Status {
        Status::Running(Wake::NEVER)
    }

    fn tick(&mut self, _: &Task, _: &mut Run<'_>) -> Status {
        Status::Running(Wake::NEVER)
    }

    fn test(&mut self, condition: &Condition, view: &View<'_>) -> (bool, Wake) {
        self.last = match condition {
            Condition::Test(test) => {
                let evaluator = self.thinker.evaluator(test, view);
                (test.expression.span(), Report::new(self.view).describe_condition(&test.expression, &evaluator).1)
            }
            Condition::Role(_) => (Span::NOWHERE, "the role has nothing for it to do".to_owned()),
        };
        self.thinker.test(condition, view)
    }

    fn score(&mut self, score: &Condition, view: &View<'_>) -> (f64, Wake) {
        self.thinker.score(score, view)
    }

    fn evaluate(&mut self, evaluator: &Condition, view: &View<'_>) -> (Value, Wake) {
        self.thinker.evaluate(evaluator, view)
    }

    fn allows(&mut self, leaf: StateId) -> (bool, Wake) {
        self.thinker.allows(leaf)
    }

    fn seed(&self) -> u64 {
        self.thinker.seed()
    }

    fn notice(&mut self, _: Notice<'_>) {}

    fn trace(&mut self, trace: Trace<'_, Condition>) {
        let (span, account) = self.last.clone();
        self.found.push(match trace {
            Trace::EnterConditionFailed(state, _) => (state, Obstacle::Entry(span, account)),
            Trace::TransitionConditionFailed(state, _) => (state, Obstacle::Transition(span, account)),
            Trace::Vetoed(state) => (state, Obstacle::Veto),
            Trace::Scored(state, score) => (state, Obstacle::Score(score)),
            _ => return,
        });
    }
}

/// One of an agent's running trees.
#[derive(Clone, Copy)]
struct RunningTree<'a> {
    id: AgentId,
    mind: &'a Mind,
    layer: Option<Layer>,
    tree: &'a Tree,
    instance: &'a Instance,
}

pub(crate) fn explain_state(view: SimView<'_>, id: AgentId, mind: &Mind, name: &str) -> Result<Explanation, Error> {
    let agent = &view.state.agents[id];
    let own = RunningTree { id, mind, layer: None, tree: &agent.own_tree(view.content).tree, instance: &mind.tree };
    let of_roles = Layer::ALL.into_iter().filter_map(|layer| {
        let role = mind.roles[layer].as_deref()?;
        Some(RunningTree { layer: Some(layer), tree: role.definition(view.content), instance: &role.tree, ..own })
    });
    let trees: Vec<RunningTree<'_>> = [own].into_iter().chain(of_roles).collect();
    let known = || trees.iter().flat_map(|it| it.tree.states().map(|state| it.tree.state_name(state)));
    let found = trees.iter().find_map(|running| Some((*running, running.tree.find(name)?)));
    let (running, state) = found.ok_or_else(|| Error::unknown("state", name, known()))?;
    let (mut report, active) = (Report::new(view), running.instance.active(running.tree));
    let path: Vec<&str> = active.iter().map(|&state| running.tree.state_name(state)).collect();
    report.pass(
        "state",
        format!("its active states are: {}", if path.is_empty() { "none".to_owned() } else { path.join(" > ") }),
    );
    if active.contains(&state) {
        return Ok(report.conclude(true, format!("{} is in the state `{name}`", agent.name)));
    } else if !agent.is_awake() {
        report.fail("awake", "is knocked out".to_owned());
    } else {
        report.entry(running, state);
        report.report_transitions(running, state);
    }
    let verdict = format!(
        "{} is not in the state `{name}`: {}",
        agent.name,
        report.first_failure().unwrap_or("nothing is in the way")
    );
    Ok(report.conclude(false, verdict))
}

impl Report<'_> {
    /// Runs a copy of a tree, as it stands or forced to a state. Returns the obstacles and the leaf that was reached.
    fn dry_run(
        &self,
        running: RunningTree<'_>,
        forced: Option<StateId>,
    ) -> (Vec<(StateId, Obstacle)>, Option<StateId>) {
        let (mut tickets, mut job, mut instance) =
            (running.mind.tickets.clone(), ThinkJob::default(), running.instance.clone());
        let mut thinker = Thinker::new(self.view, running.id, &mut tickets, &mut job);
        if let Some(layer) = running.layer {
            thinker.enter_role(layer);
        }
        let mut probe = Probe { view: self.view, thinker, last: (Span::NOWHERE, String::new()), found: Vec::new() };
        match forced {
            // Forcing a state skips the veto, so the root is started afresh instead.
            Some(state) if running.tree.parent(state).is_none() => _ = instance.start(running.tree, &mut probe),
            Some(state) => _ = instance.force(running.tree, &mut probe, state),
            None => _ = instance.poll(running.tree, &mut probe),
        }
        (probe.found, instance.leaf())
    }

    /// Checks whether each state on the way down to `wanted` would be selected from its parent.
    fn entry(&mut self, running: RunningTree<'_>, wanted: StateId) {
        let (tree, agent) = (running.tree, &self.view.state.agents[running.id]);
        let own = agent.own_tree(self.view.content);
        if running.layer.is_none() {
            let priority = own.priorities[wanted.index()];
            match (agent.role(Layer::Body), own.is_for_interests(wanted)) {
                (None, true) => {
                    self.fail("role", "it is for when the agent has a role, and it has none".to_owned());
                    return;
                }
                (Some(assignment), false) if priority <= agent.priority_to_beat(Layer::Body, self.view.state.tick) => {
                    let interest =
                        self.view.role_view(assignment).map(|it| self.view.interest_ref(it.instance).to_string());
                    let (held, own) = (
                        agent.priority_to_beat(Layer::Body, self.view.state.tick).unwrap_or_default(),
                        priority.map_or("none".to_owned(), |it| it.to_string()),
                    );
                    self.fail(
                        "busy",
                        format!(
                            "busy with a higher priority: {} has {held}, and the state has {own}",
                            interest.unwrap_or_default()
                        ),
                    );
                }
                _ => {}
            }
        }
        let inactive = tree.path(wanted).iter().filter(|state| !running.instance.active(tree).contains(state));
        for (&state, parent) in inactive.filter_map(|state| Some((state, tree.parent(*state)?))) {
            let ((found, leaf), name) = (self.dry_run(running, Some(parent)), tree.state_name(state));
            let chosen =
                leaf.and_then(|leaf| tree.path(leaf).iter().copied().find(|&it| tree.parent(it) == Some(parent)));
            let score = |of: StateId| {
                found.iter().find_map(|it| {
                    if let (true, Obstacle::Score(score)) = (it.0 == of, &it.1) { Some(*score) } else { None }
                })
            };
            let refusal = found.iter().find(|it| it.0 == state && matches!(it.1, Obstacle::Entry(..) | Obstacle::Veto));
            match (refusal, chosen.map(|other| (other, tree.state_name(other)))) {
                (Some((_, Obstacle::Entry(span, account))), _) => {
                    self.add(*span, false, "condition", format!("`{name}` cannot be entered: {account}"))
                }
                (Some(_), _) => continue,
                (None, Some((other, _)))
                    if running.layer.is_none() && other != state && own.is_for_interests(other) =>
                {
                    continue;
                }
                (None, Some((other, _))) if other == state => {
                    self.pass("selection", format!("`{}` would now select `{name}`", tree.state_name(parent)))
                }
                (None, Some((other, rival))) => match score(state).zip(score(other)) {
                    Some((own, theirs)) => {
                        self.fail("utility", format!("`{name}` scores {own:.3}, and `{rival}` scores {theirs:.3}"))
                    }
                    None => self.fail(
                        "selection",
                        format!("`{}` selects `{rival}` ahead of `{name}`", tree.state_name(parent)),
                    ),
                },
                (None, None) => self.fail("selection", format!("nothing within `{name}` can be selected")),
            };
        }
    }

    /// Reports the transitions that lead toward `wanted`, and what holds them back.
    fn report_transitions(&mut self, running: RunningTree<'_>, wanted: StateId) {
        let (tree, active) = (running.tree, running.instance.active(running.tree));
        let leads_there =
            |to: StateId| tree.path(to).contains(&wanted) || (tree.path(wanted).contains(&to) && !active.contains(&to));
        let sources: Vec<StateId> = tree.states().filter(|&from| tree.targets(from).any(leads_there)).collect();
        let (found, leaf) = self.dry_run(running, None);
        if leaf.is_some_and(|leaf| tree.path(leaf).contains(&wanted)) {
            self.findings.retain(|finding| finding.check != "selection");
            self.pass("transition", "it will be entered at the next tick".to_owned());
            return;
        }
        // The order of selection does not matter when a transition leads to the state.
        self.findings.retain(|finding| sources.is_empty() || finding.check != "selection");
        for &from in &sources {
            let (name, before) = (tree.state_name(from), self.findings.len());
            for (_, obstacle) in found.iter().filter(|it| it.0 == from) {
                if let Obstacle::Transition(span, account) = obstacle {
                    self.add(*span, false, "transition", format!("a transition of `{name}` is not taken: {account}"));
                }
            }
            if !active.contains(&from) {
                self.fail("transition", format!("`{name}` has a transition to it, and is not active"));
            } else if self.findings.len() == before {
                self.fail("transition", format!("`{name}` has a transition to it, whose trigger has not come"));
            }
        }
        if self.first_failure().is_none() {
            self.fail(
                "selection",
                "its parent selects again only when the active state ends, as it is not reactive".to_owned(),
            );
        }
    }
}
