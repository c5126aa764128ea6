//! The graph of which definitions spawn or run which others. The lints and `pique graph` read it.

use pique_core::action::{Step, Steps, WorldStep};
use pique_core::source::Span;
use pique_interest::Definition;

use crate::pack::{Pack, ScriptEvent, Task};

/// A graph of a pack's definitions, with a link for each way in which one triggers another.
#[derive(Default)]
pub struct ActionGraph {
    /// The nodes: first the interests in the order of their ids, then the named actions, and then the rest.
    pub parts: Vec<GraphNode>,
    /// The edges: one for each `Spawn` and each `Run`.
    pub links: Vec<Link>,
}

/// A node of the graph, which is a definition that holds actions.
pub struct GraphNode {
    /// The kind of definition.
    pub kind: GraphNodeKind,
    /// The definition's name.
    pub name: String,
    /// Whether the definition is the pack's own, and neither a used pack's nor built in.
    pub is_own: bool,
}

/// The kinds of [`GraphNode`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum GraphNodeKind {
    /// An interest.
    Interest,
    /// A named action.
    Action,
    /// A state tree.
    Tree,
    /// A situation of some rules.
    Situation,
    /// A scenario.
    Scenario,
}

/// An edge of the graph, which is an action by which one definition triggers another.
#[derive(Clone)]
pub struct Link {
    /// The index of the node that holds the action.
    pub from: usize,
    /// The index of the interest that the action spawns, or of the named action that it runs.
    pub to: usize,
    /// The hook or the state that holds the action, if the node has several.
    pub hook: String,
    /// Whether the action is inside an `After`.
    pub is_delayed: bool,
    /// Whether the action is inside something that may not run it, such as an `If`.
    pub is_conditional: bool,
    pub(super) span: Span,
}

/// A node's lists of actions, each with the name of its hook.
type ActionLists<'a> = Vec<(String, &'a Steps)>;

pub(super) fn hooks_of(interest: &Definition) -> ActionLists<'_> {
    let hooks = &interest.hooks;
    let own = [
        ("on_spawn", &hooks.on_spawn),
        ("on_activate", &hooks.on_activate),
        ("on_complete", &hooks.on_complete),
        ("on_cancel", &hooks.on_cancel),
        ("after_use", &hooks.after_use),
    ];
    let of_roles = interest.roles.iter().flat_map(|role| {
        let hooks = &role.hooks;
        let all = [
            ("on_join", &hooks.on_join),
            ("on_interact", &hooks.on_interact),
            ("on_complete", &hooks.on_complete),
            ("on_leave", &hooks.on_leave),
        ];
        all.map(|(hook, steps)| (format!("{}.{hook}", role.name), steps))
    });
    own.into_iter().map(|(hook, steps)| (hook.to_owned(), steps)).chain(of_roles).collect()
}

impl ActionGraph {
    pub(crate) fn of(pack: &Pack) -> Self {
        let mut outline = Self::default();
        let (content, first_action) = (&pack.content, pack.content.interests.len());
        let link = |from, to, hook: &str, is_conditional| Link {
            from,
            to,
            hook: hook.to_owned(),
            is_delayed: false,
            is_conditional,
            span: Span::NOWHERE,
        };
        for (from, (part, lists)) in pack.parts().enumerate() {
            for (hook, steps) in lists.iter().filter(|(_, steps)| !steps.is_empty()) {
                add_links(steps, &link(from, 0, hook, false), first_action, &mut outline.links);
            }
            outline.parts.push(part);
        }
        for (from, talk) in content.conversations.iter().enumerate() {
            for effect in talk.iter().flat_map(|talk| &talk.events) {
                if let ScriptEvent::Run(action) = effect {
                    outline.links.push(link(from, first_action + action.index(), "conversation", true));
                }
            }
        }
        let first_scenario = outline.parts.len() - pack.scenarios.len();
        for (scenario, from) in pack.scenarios.iter().zip(first_scenario..) {
            let placed = scenario.plan.interests.iter().filter(|placed| placed.count > 0);
            outline.links.extend(placed.map(|placed| link(from, placed.definition.index(), "interests", false)));
        }
        outline
    }
}

impl Pack {
    /// Returns every node with its lists of actions, in the order of [`ActionGraph::parts`]. Scenarios come last.
    pub(super) fn parts(&self) -> impl Iterator<Item = (GraphNode, ActionLists<'_>)> {
        let content = &*self.content;
        let part = |kind, name: &str, is_own| GraphNode { kind, name: name.to_owned(), is_own };
        let interests = (content.interests.iter())
            .map(move |it| (part(GraphNodeKind::Interest, &it.name, content.is_own(it.span)), hooks_of(it)));
        let actions = content.names.actions.iter().zip(&content.actions).map(move |(name, steps)| {
            (
                part(GraphNodeKind::Action, name, self.lint_hints.own_actions.contains(name)),
                vec![(String::new(), steps)],
            )
        });
        let trees = content.trees.iter().map(move |compiled| {
            let tree = &compiled.tree;
            let lists = tree.states().flat_map(|state| {
                tree.tasks(state).iter().filter_map(move |task| match *task {
                    Task::Do(list) | Task::OnExit(list) => {
                        Some((tree.state_name(state).to_owned(), &content.tree_actions[list as usize]))
                    }
                    _ => None,
                })
            });
            let is_own = self.lint_hints.own_trees.contains(tree.name());
            (part(GraphNodeKind::Tree, tree.name(), is_own), lists.collect())
        });
        let situations = content.situations.iter().map(move |situation| {
            let lists = situation.rules.iter().map(|rule| (format!("rule {}", rule.number), &rule.run));
            let is_own = situation.rules.iter().any(|rule| content.is_own(rule.span));
            (part(GraphNodeKind::Situation, &situation.name, is_own), lists.collect())
        });
        let scenarios = self.scenarios.iter().map(move |scenario| {
            let cues = scenario.plan.script.iter().map(|cue| ("script".to_owned(), &cue.steps));
            let doors = scenario.plan.door_hooks.iter().flatten().map(|steps| ("doors".to_owned(), steps));
            let stops = scenario.plan.agents.iter().flat_map(|agent| &agent.routine).flat_map(|routine| &routine.stops);
            let stops = stops.map(|stop| ("routine".to_owned(), &stop.run));
            (part(GraphNodeKind::Scenario, scenario.name(), true), cues.chain(doors).chain(stops).collect())
        });
        interests.chain(actions).chain(trees).chain(situations).chain(scenarios)
    }

    /// Returns every step that anything in the pack can run, however deeply it is nested.
    pub(super) fn all_steps(&self) -> Vec<&Step> {
        let mut lists: Vec<&Steps> = self.parts().flat_map(|(_, lists)| lists).map(|(_, steps)| steps).collect();
        let mut all = Vec::new();
        while let Some(steps) = lists.pop() {
            lists.extend(steps.iter().flat_map(Step::inner_lists));
            all.extend(steps.iter());
        }
        all
    }
}

/// Adds a copy of `template` for each `Spawn` and `Run` in a list.
fn add_links(steps: &Steps, template: &Link, first_action: usize, links: &mut Vec<Link>) {
    for step in steps.iter() {
        match step {
            Step::Run(action, span) => {
                links.push(Link { to: first_action + action.index(), span: *span, ..template.clone() })
            }
            Step::OnWorld(WorldStep::Spawn(spawn)) => {
                links.push(Link { to: spawn.definition.index(), span: spawn.span, ..template.clone() });
            }
            _ => {
                for inner in step.inner_lists() {
                    let always_runs = matches!(step, Step::All(_) | Step::Later(_) | Step::After { .. });
                    let is_delayed = template.is_delayed || matches!(step, Step::After { .. });
                    let template = Link {
                        is_delayed,
                        is_conditional: template.is_conditional || !always_runs,
                        ..template.clone()
                    };
                    add_links(inner, &template, first_action, links);
                }
            }
        }
    }
}
