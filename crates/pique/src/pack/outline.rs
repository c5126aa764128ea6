//! What sets off what in a pack, for its graph and for its lints.

use pique_core::action::{Step, Steps, WorldStep};
use pique_core::source::Span;
use pique_interest::Definition;

use super::{Content, Effect, Pack, Task};

/// A pack's definitions, and the links between them.
#[derive(Default)]
pub struct Outline {
    /// The interests in the order of their ids, then the named actions, and then the rest.
    pub parts: Vec<Part>,
    /// Each `Spawn` and each `Run`.
    pub links: Vec<Link>,
}

/// Something that holds actions.
pub struct Part {
    /// What it is.
    pub kind: PartKind,
    /// Its name.
    pub name: String,
    /// Whether it is the pack's own, and neither a used pack's nor built in.
    pub is_own: bool,
    /// A tree as it was written.
    pub ron: Option<String>,
}

/// The kinds of [`Part`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum PartKind {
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

/// One part setting off another.
#[derive(Clone)]
pub struct Link {
    /// The index of the part that holds the action.
    pub from: usize,
    /// The index of the interest that it spawns, or of the named action that it runs.
    pub to: usize,
    /// The hook or the state that holds it, if the part has several.
    pub hook: String,
    /// Whether it stands in an `After`.
    pub is_delayed: bool,
    /// Whether it stands in something that may not run it, such as an `If`.
    pub is_conditional: bool,
    pub(super) span: Span,
}

/// A part's lists of actions, each with the name of its hook.
type Lists<'a> = Vec<(String, &'a Steps)>;

fn hooks_of(interest: &Definition) -> Lists<'_> {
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

impl Content {
    pub(super) fn is_own(&self, span: Span) -> bool {
        self.layers.last().is_some_and(|files| files.binary_search(&span.file).is_ok())
    }
}

impl Pack {
    /// Its definitions and what each sets off. This serves `pique graph`, and may change in any version.
    #[doc(hidden)]
    pub fn outline(&self) -> Outline {
        let mut outline = Outline::default();
        let (content, first_action) = (&self.content, self.content.interests.len());
        let link = |from, to, hook: &str, is_conditional| Link {
            from,
            to,
            hook: hook.to_owned(),
            is_delayed: false,
            is_conditional,
            span: Span::NOWHERE,
        };
        for (from, (part, lists)) in self.parts().enumerate() {
            for (hook, steps) in lists.iter().filter(|(_, steps)| !steps.is_empty()) {
                follow(steps, &link(from, 0, hook, false), first_action, &mut outline.links);
            }
            outline.parts.push(part);
        }
        for (from, talk) in content.talks.iter().enumerate() {
            for effect in talk.iter().flat_map(|talk| &talk.events) {
                if let Effect::Run(action) = effect {
                    outline.links.push(link(from, first_action + action.index(), "conversation", true));
                }
            }
        }
        let first_scenario = outline.parts.len() - self.scenarios.len();
        for (scenario, from) in self.scenarios.iter().zip(first_scenario..) {
            let placed = scenario.plan.interests.iter().filter(|placed| placed.count > 0);
            outline.links.extend(placed.map(|placed| link(from, placed.definition.index(), "interests", false)));
        }
        outline
    }

    /// Everything that holds actions, in the order of [`Outline::parts`]. Scenarios come last.
    pub(super) fn parts(&self) -> impl Iterator<Item = (Part, Lists<'_>)> {
        let content = &*self.content;
        let part = |kind, name: &str, is_own| Part { kind, name: name.to_owned(), is_own, ron: None };
        let interests = (content.interests.iter())
            .map(move |it| (part(PartKind::Interest, &it.name, content.is_own(it.span)), hooks_of(it)));
        let actions = content.names.actions.iter().zip(&content.actions).map(move |(name, steps)| {
            (part(PartKind::Action, name, self.intent.own_actions.contains(name)), vec![(String::new(), steps)])
        });
        let trees = content.trees.iter().zip(0..).map(move |(compiled, index)| {
            let tree = &compiled.tree;
            let lists = tree.states().flat_map(|state| {
                tree.tasks(state).iter().filter_map(move |task| match *task {
                    Task::Do(list) | Task::OnExit(list) => {
                        Some((tree.state_name(state).to_owned(), &content.tree_actions[list as usize]))
                    }
                    _ => None,
                })
            });
            let ron = content.tree_texts.edition(index).first().map(ToString::to_string);
            let is_own = self.intent.own_trees.contains(tree.name());
            (Part { ron, ..part(PartKind::Tree, tree.name(), is_own) }, lists.collect())
        });
        let situations = content.situations.iter().map(move |situation| {
            let lists = situation.rules.iter().map(|rule| (format!("rule {}", rule.number), &rule.run));
            let is_own = situation.rules.iter().any(|rule| content.is_own(rule.span));
            (part(PartKind::Situation, &situation.name, is_own), lists.collect())
        });
        let scenarios = self.scenarios.iter().map(move |scenario| {
            let cues = scenario.plan.script.iter().map(|cue| ("script".to_owned(), &cue.steps));
            let doors = scenario.plan.door_hooks.iter().flatten().map(|steps| ("doors".to_owned(), steps));
            (part(PartKind::Scenario, scenario.name(), true), cues.chain(doors).collect())
        });
        interests.chain(actions).chain(trees).chain(situations).chain(scenarios)
    }
}

/// Adds a link like `way` for each `Spawn` and `Run` in a list.
fn follow(steps: &Steps, way: &Link, first_action: usize, links: &mut Vec<Link>) {
    for step in steps.iter() {
        match step {
            Step::Run(action, span) => {
                links.push(Link { to: first_action + action.index(), span: *span, ..way.clone() })
            }
            Step::OnWorld(WorldStep::Spawn(spawn)) => {
                links.push(Link { to: spawn.definition.index(), span: spawn.span, ..way.clone() });
            }
            _ => {
                for inner in step.children() {
                    let is_sure = matches!(step, Step::All(_) | Step::Later(_) | Step::After { .. });
                    let is_delayed = way.is_delayed || matches!(step, Step::After { .. });
                    let way = Link { is_delayed, is_conditional: way.is_conditional || !is_sure, ..way.clone() };
                    follow(inner, &way, first_action, links);
                }
            }
        }
    }
}
