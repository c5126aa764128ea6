//! The warnings that only an author asks for. A game may spawn any interest and give any tag, so a load gives none.

use std::collections::{BTreeMap, BTreeSet};

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{Dfs, EdgeRef};
use pique_core::action::{SelfStep, Step, Steps};
use pique_core::source::Problem;
use pique_core::{Problems, TagId, TagSet, Vocabulary};
use pique_interest::{Definition, Role, Users};

use super::chains::ring_of;
use super::gather::Gathered;
use super::outline::{Link, Outline, PartKind};
use super::{Archetype, Pack};
use crate::api::Diagnostic;

/// What a pack's author meant, beyond what the simulation needs.
#[derive(Default)]
pub(super) struct Intent {
    /// The interests that need nothing in the pack to spawn them: the game's, and a used pack's that are replaced.
    spawned_elsewhere: BTreeSet<String>,
    /// The interests that others extend.
    bases: BTreeSet<String>,
    game_tags: TagSet,
    pub own_actions: BTreeSet<String>,
    pub own_trees: BTreeSet<String>,
}

impl Intent {
    pub fn new(all: &Gathered, names: &Vocabulary, own_pack: usize, problems: &mut Problems) -> Self {
        for name in &all.game_spawns {
            problems.find::<u32>("interest", &names.interests, name);
        }
        let interests = || all.interests.values().map(|entry| &entry.source);
        let replacing = interests().filter(|it| it.replaces).map(|it| &it.name);
        Self {
            spawned_elsewhere: all.game_spawns.iter().chain(replacing).map(|name| name.value.clone()).collect(),
            bases: interests().filter_map(|it| Some(it.extends.as_ref()?.value.clone())).collect(),
            game_tags: problems.tags(&names.tags, &all.game_tags),
            own_actions: all.actions.iter().filter(|it| it.1.pack == own_pack).map(|it| it.0.clone()).collect(),
            own_trees: all.trees.iter().filter(|it| it.1.pack == own_pack).map(|it| it.0.clone()).collect(),
        }
    }
}

/// The tags that can come and go.
#[derive(Default)]
struct Changes {
    added: TagSet,
    removed: TagSet,
    /// How many roles give each tag.
    held: BTreeMap<TagId, usize>,
}

impl Changes {
    fn note(&mut self, steps: &Steps) {
        for step in steps.iter() {
            match *step {
                Step::OnSelf(SelfStep::SetTag(tag, true)) => self.added.set(tag, true),
                Step::OnSelf(SelfStep::SetTag(tag, false)) => self.removed.set(tag, true),
                _ => step.children().into_iter().for_each(|inner| self.note(inner)),
            }
        }
    }
}

/// What keeps an archetype out of a role, from the broadest cause to the narrowest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Bar {
    Users,
    Faction,
    Lacks(TagId),
    Keeps(TagId),
    Tree,
}

impl Pack {
    /// The further warnings of `pique check`: an interest that nothing spawns, a role that no archetype can fill, and a
    /// chain that comes round to its start.
    pub fn lints(&self) -> Vec<Diagnostic> {
        let (outline, mut problems) = (self.outline(), Problems::default());
        let is_reached = self.reached(&outline);
        self.warn_of_unspawned(&outline, &is_reached, &mut problems);
        self.warn_of_unfilled(&is_reached, &mut problems);
        self.warn_of_loops(&outline, &mut problems);
        self.content.sources.diagnostics(problems.0)
    }

    /// For each part, whether anything can set it off. A game can run any named action.
    fn reached(&self, outline: &Outline) -> Vec<bool> {
        let roots = outline.parts.iter().enumerate().filter(|(_, part)| {
            part.kind != PartKind::Interest || !part.is_own || self.intent.spawned_elsewhere.contains(&part.name)
        });
        let mut graph = graph_of(outline, |_| true);
        let start = graph.add_node(());
        graph.extend_with_edges(roots.map(|(root, _)| (start, NodeIndex::new(root))));
        let (mut search, mut is_reached) = (Dfs::new(&graph, start), vec![false; graph.node_count()]);
        while let Some(node) = search.next(&graph) {
            is_reached[node.index()] = true;
        }
        is_reached
    }

    /// A pack with no scenario leaves all placing to a game, or to the packs that use it.
    fn warn_of_unspawned(&self, outline: &Outline, is_reached: &[bool], problems: &mut Problems) {
        let spawners: BTreeMap<usize, usize> = outline.links.iter().map(|link| (link.to, link.from)).collect();
        for (index, interest) in self.content.interests.iter().enumerate().filter(|_| !self.scenarios.is_empty()) {
            let name = interest.name.as_str();
            if is_reached[index] || self.intent.bases.contains(name) {
                continue;
            }
            let but = spawners
                .get(&index)
                .map_or(String::new(), |&from| format!(" but `{}`, which never appears", outline.parts[from].name));
            let problem =
                Problem::warning(interest.span, format!("nothing spawns or places the interest `{name}`{but}"));
            problems.push(problem.with_help(format!("if the game does, say `Pack(game_spawns: [{name:?}])`")));
        }
    }

    fn warn_of_unfilled(&self, is_reached: &[bool], problems: &mut Problems) {
        let content = &self.content;
        let tags = &self.intent.game_tags;
        let mut changes = Changes { added: tags.clone(), removed: tags.clone(), ..Changes::default() };
        self.parts().flat_map(|(_, lists)| lists).for_each(|(_, steps)| changes.note(steps));
        for tag in content.interests.iter().flat_map(|interest| &interest.roles).flat_map(|role| role.tags.iter()) {
            *changes.held.entry(tag).or_default() += 1;
        }
        let mut starting: Vec<TagSet> = content.archetypes.iter().map(|archetype| archetype.tags.clone()).collect();
        for agent in self.scenarios.iter().flat_map(|scenario| &scenario.plan.agents) {
            starting[agent.archetype.index()].extend(agent.tags.iter());
        }
        for (interest, &is_reached) in content.interests.iter().zip(is_reached) {
            let is_template = !is_reached && self.intent.bases.contains(interest.name.as_str());
            for role in interest.roles.iter().filter(|_| content.is_own(interest.span) && !is_template) {
                let bars = (content.archetypes.iter().zip(&starting).enumerate())
                    .map(|(index, (it, tags))| Some((self.bar(interest, role, it, tags, &changes)?, index)));
                // With no archetype at all, it is a library for other packs to people.
                if let Some((bar, nearest)) = bars.collect::<Option<Vec<_>>>().and_then(|bars| bars.into_iter().max()) {
                    let message = format!("no archetype can fill the role `{}` of `{}`", role.name, interest.name);
                    let span = if content.is_own(role.span) { role.span } else { interest.span };
                    problems.push(Problem::warning(span, message).with_help(self.explain(bar, nearest, interest)));
                }
            }
        }
    }

    fn bar(&self, interest: &Definition, role: &Role, it: &Archetype, tags: &TagSet, changes: &Changes) -> Option<Bar> {
        let tests = [&interest.eligible, &role.eligible];
        // A role's own tags come only once it is filled.
        let is_lent = |tag| changes.held.get(&tag).is_some_and(|&roles| roles > usize::from(role.tags.contains(tag)));
        let lacks = |&tag: &TagId| !tags.contains(tag) && !changes.added.contains(tag) && !is_lent(tag);
        let keeps = |&tag: &TagId| it.tags.contains(tag) && !changes.removed.contains(tag);
        let takes_roles = || self.content.trees[it.tree as usize].interest_state.is_some();
        if !interest.users.include(it.is_player) {
            return Some(Bar::Users);
        }
        if tests.iter().any(|test| !test.factions.is_empty() && !test.factions.contains(&it.faction)) {
            return Some(Bar::Faction);
        }
        (tests.iter().flat_map(|test| test.requires.iter()).find(lacks).map(Bar::Lacks))
            .or_else(|| tests.iter().flat_map(|test| test.forbids.iter()).find(keeps).map(Bar::Keeps))
            .or_else(|| (!role.overlay && !takes_roles()).then_some(Bar::Tree))
    }

    fn explain(&self, bar: Bar, archetype: usize, interest: &Definition) -> String {
        let (names, if_the_game) = (&self.content.names, "If the game does, say");
        let name = &names.archetypes[archetype];
        match bar {
            Bar::Users => format!("it has `users: {:?}`, and no archetype is of that kind", interest.users),
            Bar::Faction => format!("`{name}` is in none of its `factions`"),
            Bar::Lacks(tag) => {
                let tag = &names.tags[tag.index()];
                format!("nothing gives `{name}` the tag `{tag}`. {if_the_game} `Pack(game_tags: [{tag:?}])`")
            }
            Bar::Keeps(tag) => {
                let tag = &names.tags[tag.index()];
                format!("nothing takes the tag `{tag}` from `{name}`. {if_the_game} `Pack(game_tags: [{tag:?}])`")
            }
            Bar::Tree => format!("the tree of `{name}` has no `UseInterest`"),
        }
    }

    /// A delay, a condition or a player's part shows that a loop is meant. A load has warned of those within `on_spawn`.
    fn warn_of_loops(&self, outline: &Outline, problems: &mut Problems) {
        let awaits_player = |from: usize| self.content.interests.get(from).is_some_and(|it| it.users != Users::Npcs);
        let graph = graph_of(outline, |link| !link.is_delayed && !link.is_conditional && !awaits_player(link.from));
        for mut knot in kosaraju_scc(&graph) {
            knot.sort();
            let edges = knot.iter().flat_map(|&node| graph.edges(node));
            let inner = edges.filter(|edge| knot.binary_search(&edge.target()).is_ok());
            let is_news =
                |link: &&Link| !matches!(link.hook.as_str(), "" | "on_spawn") && self.content.is_own(link.span);
            if let Some(link) = inner.map(|edge| &outline.links[*edge.weight()]).find(is_news) {
                let ring = ring_of(knot.iter().map(|node| outline.parts[node.index()].name.as_str()));
                let problem = Problem::warning(link.span, format!("this chain loops, so it never runs out: {ring}"));
                problems.push(problem.with_help("put one `Spawn` in `If`, or in `After` if it is meant to come back"));
            }
        }
    }
}

/// A node for each part, and an edge that holds its index for each link that `follows` takes.
fn graph_of(outline: &Outline, follows: impl Fn(&Link) -> bool) -> DiGraph<(), usize> {
    let mut graph = DiGraph::new();
    let nodes: Vec<_> = outline.parts.iter().map(|_| graph.add_node(())).collect();
    let links = outline.links.iter().enumerate().filter(|(_, link)| follows(link));
    graph.extend_with_edges(links.map(|(index, link)| (nodes[link.from], nodes[link.to], index)));
    graph
}
