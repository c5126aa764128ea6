//! Compiles a pack's trees, and the two that are built in.

use std::sync::Arc;

use pique_core::action::{Call, MentionKind, Steps};
use pique_core::expression::Read;
use pique_core::source::{Problem, Span, Text, parse_ron};
use pique_core::{Kind, MAX_METRES, Problems, key_of};
use pique_interest::{PhaseCondition, PhaseTask, use_interest_tree};
use pique_statetree::{Compiler, Key, Scope, StateId, compile_located};

use super::CompileContext;
use super::tasks::{Condition, Goal, GoalSource, PlaceQuery, Task, TaskSource, Test};
use crate::pack::schema::TreeSource;
use crate::pack::wake_for;

pub(super) const DEFAULT_TREE: &str = "Default";
pub(in crate::pack) const DEFAULT_TREE_TEXT: &str = include_str!("default_tree.ron");

pub(crate) type Tree = pique_statetree::Tree<Task, Condition>;

/// A tree, with the facts about its states that are needed to give an agent a role.
pub(crate) struct CompiledTree {
    pub tree: Tree,
    /// The state that holds `UseInterest`. Without one, the agent is never given a role that takes its body.
    pub interest_state: Option<StateId>,
    /// For each state, the nearest `Priority` at or above it. A state with none ranks below every interest.
    pub priorities: Vec<Option<i32>>,
    pub has_priorities: bool,
    /// Whether the tree walks to its interest, in which case its `Interact` needs touch.
    pub walks_to_interest: bool,
    /// Whether the tree has a place query that reads `unseen`.
    pub queries_unseen: bool,
}

impl CompiledTree {
    fn new(tree: Tree) -> Self {
        let own_priority = |&state: &StateId| {
            tree.tasks(state)
                .iter()
                .find_map(|task| if let Task::Priority(priority) = task { Some(*priority) } else { None })
        };
        Self {
            interest_state: tree
                .states()
                .find(|&state| tree.tasks(state).iter().any(|task| matches!(task, Task::UseInterest))),
            walks_to_interest: tree
                .states()
                .flat_map(|state| tree.tasks(state))
                .any(|task| matches!(task, Task::GoTo { to: Goal::Interest | Goal::Trail, .. })),
            queries_unseen: tree.states().flat_map(|state| tree.tasks(state)).any(|task| {
    matches!(task, Task::GoTo { to: Goal::Best(query), .. } | Task::Face(Goal::Best(query)) if query.reads_unseen)
}),
has_priorities: tree.states().any(|state| own_priority(&state).is_some()),
            priorities: tree.states().map(|state| tree.path(state).iter().rev().find_map(own_priority)).collect(),
            tree,
        }
    }

    /// Returns whether a state is the one that holds `UseInterest`, or lies below it.
    pub fn is_for_interests(&self, state: StateId) -> bool {
        self.interest_state.is_some_and(|interest| self.tree.path(state).contains(&interest))
    }
}

pub(super) fn default_tree() -> Result<TreeSource, Problem> {
    parse_ron(Span::NOWHERE.file, DEFAULT_TREE_TEXT)
}

pub(super) fn compile_use_interest(problems: &mut Problems) -> Option<Tree> {
    struct RoleTreeCompiler;

    impl Compiler<PhaseTask, PhaseCondition> for RoleTreeCompiler {
        type Task = Task;
        type Condition = Condition;

        fn task(&mut self, source: &PhaseTask, _: &mut Scope<'_>) -> Option<Task> {
            Some(Task::Role(*source))
        }

        fn condition(&mut self, source: &PhaseCondition, _: &mut Scope<'_>) -> Option<Condition> {
            Some(Condition::Role(*source))
        }
    }

    let (mut trees, errors) = compile_located([&problems.ok(use_interest_tree())?], &mut RoleTreeCompiler);
    problems.0.extend(errors);
    trees.pop()?
}

/// Compiles the trees in order, and appends to `actions` the action lists that their tasks refer to.
pub(in crate::pack) fn compile_trees(
    sources: &[&TreeSource],
    actions: &mut Vec<Steps>,
    context: &mut CompileContext<'_>,
) -> Option<Vec<Arc<CompiledTree>>> {
    let (trees, errors) = compile_located(sources.iter().copied(), &mut PackTreeCompiler { context, actions });
    context.problems.0.extend(errors);
    trees.into_iter().map(|tree| Some(CompiledTree::new(tree?).into())).collect()
}

/// Compiles the tasks and expressions of a pack's trees for `pique-statetree`.
struct PackTreeCompiler<'a, 'b> {
    context: &'a mut CompileContext<'b>,
    actions: &'a mut Vec<Steps>,
}

/// Returns the blackboard entries that expressions can read: numbers, booleans and text.
fn entries<'a>(scope: &Scope<'a>) -> Vec<(&'a str, Key, Kind)> {
    scope.keys().filter_map(|(name, key)| Some((name, key, expression_kind(key.kind())?))).collect()
}

/// Returns the type that a blackboard entry has in expressions, if they can read it.
pub(crate) fn expression_kind(kind: pique_statetree::Kind) -> Option<Kind> {
    match kind {
        pique_statetree::Kind::Number => Some(Kind::Number),
        pique_statetree::Kind::Bool => Some(Kind::Bool),
        pique_statetree::Kind::Text => Some(Kind::Text),
        _ => None,
    }
}

impl PackTreeCompiler<'_, '_> {
    fn test(&mut self, text: &Text, kind: Kind, scope: &Scope<'_>) -> Test {
        let entries = entries(scope);
        let typed: Vec<_> = entries.iter().map(|&(name, _, kind)| (name, kind)).collect();
        let expression = self.context.with_actions("", None, &typed, |actions| actions.expression(text, kind));
        self.context.texts.extend(expression.literal().cloned());
        self.context.tree_expressions.push(expression.clone());
        Test {
            wake: wake_for(&expression, self.context.names),
            expression,
            kind,
            entries: entries.iter().map(|entry| entry.1).collect(),
        }
    }

    fn goal(&mut self, source: &GoalSource, scope: &Scope<'_>) -> Goal {
        let GoalSource::Best { around, radius: written_radius, spacing, when, score, until } = source else {
            return self.context.with_actions("", None, &[], |actions| source.compile(actions));
        };
        let problems = &mut self.context.problems;
        let radius = problems.positive("`radius`", written_radius, MAX_METRES).max(0.01);
        let usual = (radius / f64::from(PlaceQuery::DEFAULT_RINGS)).max(0.5);
        let spacing =
            problems.within_or("`spacing`", spacing, radius / f64::from(PlaceQuery::MAX_RINGS)..=MAX_METRES, usual);
        let tests = [when, score].map(|it| it.as_ref().map(|it| &it.value));
        let key = key_of(format!("{} {radius} {spacing} {tests:?}", around.as_written()));
        // Only those who can run this tree need to record what they see, so its uses of `unseen` are kept apart.
        let earlier = std::mem::take(&mut self.context.mentions);
        let when = when.as_ref().map(|when| self.test(when, Kind::Bool, scope));
        let score = score.as_ref().map(|score| self.test(score, Kind::Number, scope));
        let until = until.as_ref().map(|until| self.test(until, Kind::Bool, scope));
        let own = std::mem::replace(&mut self.context.mentions, earlier);
        self.context.mentions.extend(own.into_iter().filter(|mention| mention.0 != MentionKind::Unseen));
        let reads: Vec<&Read> =
            when.iter().chain(&score).chain(&until).flat_map(|test| test.expression.reads()).collect();
        Goal::Best(Box::new(PlaceQuery {
            around: self.context.with_actions("", None, &[], |actions| around.compile(actions)),
            radius: radius as f32,
            spacing: spacing as f32,
            reads_unseen: reads.iter().any(|read| matches!(read, Read::Unseen(_))),
            reads_reservations: reads.iter().any(|read| matches!(read, Read::DistanceToReserved(_))),
            span: written_radius.span,
            when,
            score,
            until,
            key,
        }))
    }

    fn list(&mut self, written: &[pique_core::action::ActionSource]) -> u32 {
        self.actions.push(self.context.action_list("", written));
        self.actions.len() as u32 - 1
    }
}

impl Compiler<TaskSource, Text> for PackTreeCompiler<'_, '_> {
    type Task = Task;
    type Condition = Condition;

    fn task(&mut self, source: &TaskSource, scope: &mut Scope<'_>) -> Option<Task> {
        let problems = &mut self.context.problems;
        Some(match source {
            TaskSource::UseInterest => {
                scope.mark_forced();
                Task::UseInterest
            }
            TaskSource::HoldPost => Task::HoldPost,
            TaskSource::Patrol => Task::Patrol,
            TaskSource::Priority(priority) => Task::Priority(*priority),
            TaskSource::Do(actions) => Task::Do(self.list(actions)),
            TaskSource::OnExit(actions) => Task::OnExit(self.list(actions)),
            TaskSource::Wait(seconds) => Task::Wait(problems.seconds("the wait", seconds)),
            TaskSource::Until(condition) => Task::Until(self.test(condition, Kind::Bool, scope)),
            TaskSource::Store(name, value) => {
                let entries = entries(scope);
                let Some(&(_, key, kind)) = entries.iter().find(|entry| entry.0 == name.as_str()) else {
                    scope.problem(Problem::unknown(
                        name.span,
                        "blackboard entry",
                        name,
                        entries.iter().map(|entry| entry.0),
                    ));
                    return None;
                };
                Task::Store(key, self.test(value, kind, scope))
            }
            TaskSource::GoTo { to, within, run, or_nearest } => Task::GoTo {
                // What a query has found true of a point may be false half a metre from it.
                within: within
                    .as_ref()
                    .map_or(if matches!(to, GoalSource::Best { .. }) { 0.0 } else { 0.5 }, |within| {
                        problems.metres("`within`", within)
                    }),
                to: self.goal(to, scope),
                run: *run,
                or_nearest: *or_nearest,
            },
            TaskSource::Face(goal) => Task::Face(self.goal(goal, scope)),
            TaskSource::Animate { animation, seconds } => Task::Animate {
                animation: animation.into(),
                seconds: seconds.as_ref().map(|seconds| problems.seconds("`seconds`", seconds)),
            },
            TaskSource::Interact => Task::Interact,
            TaskSource::Call(name, raw) => {
                let tasks = &self.context.extensions.tasks;
                let parameters = tasks.check("game task", name, raw).map_err(|problem| scope.problem(problem)).ok()?;
                Task::Game(tasks.bind(&Call { name: name.into(), parameters })?)
            }
        })
    }

    fn condition(&mut self, source: &Text, scope: &mut Scope<'_>) -> Option<Condition> {
        Some(Condition::Test(self.test(source, Kind::Bool, scope)))
    }

    fn score(&mut self, source: &Text, scope: &mut Scope<'_>) -> Option<Condition> {
        Some(Condition::Test(self.test(source, Kind::Number, scope)))
    }

    fn evaluator(&mut self, source: &Text, kind: pique_statetree::Kind, scope: &mut Scope<'_>) -> Option<Condition> {
        if expression_kind(kind).is_none() {
            scope.problem(Problem::error(source.span, format!("no expression gives {kind}")));
        }
        Some(Condition::Test(self.test(source, expression_kind(kind)?, scope)))
    }

    fn counts(&self, task: &Task) -> bool {
        !matches!(task, Task::Priority(_) | Task::OnExit(_))
    }

    fn has_memory(&self, task: &Task) -> bool {
        matches!(task, Task::Face(Goal::Best(_)))
            || !matches!(
                task,
                Task::UseInterest
                    | Task::Priority(_)
                    | Task::OnExit(_)
                    | Task::Until(_)
                    | Task::Store(..)
                    | Task::Face(_)
                    | Task::Interact
            )
    }
}
