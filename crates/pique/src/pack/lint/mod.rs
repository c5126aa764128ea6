//! Lints: the warnings that an author asks for with `pique check`.
//!
//! A load does not give them, because a game may spawn any interest and give any tag.

mod graph;
mod hints;
mod never_true;
mod pitfalls;
mod roles;

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{Dfs, EdgeRef};
use pique_core::Problems;
use pique_core::source::Problem;
use pique_interest::Users;

#[cfg(feature = "unstable")]
pub use graph::GraphNode;
pub use graph::{ActionGraph, GraphNodeKind, Link};
pub(super) use hints::LintHints;

use super::Pack;
use super::compile::format_cycle;
use crate::api::Diagnostic;

impl Pack {
    /// Returns the extra warnings of `pique check`: an interest that nothing spawns, a role that no archetype can fill,
    /// a chain of interests that loops, an expression that can never be true, and other likely mistakes.
    pub fn lints(&self) -> Vec<Diagnostic> {
        let (outline, mut problems) = (ActionGraph::of(self), Problems::default());
        let is_reached = self.reachable(&outline);
        self.warn_of_unspawned(&outline, &is_reached, &mut problems);
        self.warn_of_unfilled(&is_reached, &mut problems);
        self.warn_of_loops(&outline, &mut problems);
        self.warn_of_never_true(&mut problems);
        self.warn_of_pitfalls(&mut problems);
        self.content.sources.diagnostics(problems.0)
    }

    /// Returns, for each node of the graph, whether anything can trigger it. Every named action counts as reachable,
    /// because a game can run any of them.
    fn reachable(&self, outline: &ActionGraph) -> Vec<bool> {
        let roots = outline.parts.iter().enumerate().filter(|&(index, part)| {
            part.kind != GraphNodeKind::Interest
                || !part.is_own
                || self.content.interests[index].on_agents.is_some()
                || self.lint_hints.spawned_elsewhere.contains(&part.name)
        });
        let mut graph = graph_of(outline, &|_| true);
        let start = graph.add_node(());
        graph.extend_with_edges(roots.map(|(root, _)| (start, NodeIndex::new(root))));
        let (mut search, mut is_reached) = (Dfs::new(&graph, start), vec![false; graph.node_count()]);
        while let Some(node) = search.next(&graph) {
            is_reached[node.index()] = true;
        }
        is_reached
    }

    /// Warns of interests that nothing spawns. A pack with no scenario gets no warning, because it leaves all placing
    /// to a game or to the packs that use it.
    fn warn_of_unspawned(&self, outline: &ActionGraph, is_reached: &[bool], problems: &mut Problems) {
        let mut spawners = vec![None; outline.parts.len()];
        for link in &outline.links {
            spawners[link.to] = Some(link.from);
        }
        for (index, interest) in self.content.interests.iter().enumerate().filter(|_| !self.scenarios.is_empty()) {
            let name = interest.name.as_str();
            if is_reached[index] || self.lint_hints.bases.contains(name) {
                continue;
            }
            let but = spawners[index]
                .map_or(String::new(), |from| format!(" but `{}`, which never appears", outline.parts[from].name));
            let problem =
                Problem::warning(interest.span, format!("nothing spawns or places the interest `{name}`{but}"));
            problems.push(problem.with_help(format!("if the game does, say `Pack(game_spawns: [{name:?}])`")));
        }
    }

    /// Warns of chains that loop for ever. A delay, a condition or a step that waits for a player shows that a loop is
    /// intended. The compiler has already warned of loops within `on_spawn`.
    fn warn_of_loops(&self, outline: &ActionGraph, problems: &mut Problems) {
        let awaits_player = |from: usize| self.content.interests.get(from).is_some_and(|it| it.users != Users::Npcs);
        let graph = graph_of(outline, &|link| !link.is_delayed && !link.is_conditional && !awaits_player(link.from));
        for mut component in kosaraju_scc(&graph) {
            component.sort();
            let edges = component.iter().flat_map(|&node| graph.edges(node));
            let inner = edges.filter(|edge| component.binary_search(&edge.target()).is_ok());
            let is_unreported =
                |link: &&Link| !matches!(link.hook.as_str(), "" | "on_spawn") && self.content.is_own(link.span);
            if let Some(link) = inner.map(|edge| &outline.links[*edge.weight()]).find(is_unreported) {
                let cycle = format_cycle(component.iter().map(|node| outline.parts[node.index()].name.as_str()));
                let problem = Problem::warning(link.span, format!("this chain loops, so it never runs out: {cycle}"));
                problems.push(problem.with_help("put one `Spawn` in `If`, or in `After` if it is meant to come back"));
            }
        }
    }
}

/// Builds a graph with the same nodes as `outline`, and an edge for each link that `follows` accepts. An edge's weight
/// is the link's index.
fn graph_of(outline: &ActionGraph, follows: &dyn Fn(&Link) -> bool) -> DiGraph<(), usize> {
    let mut graph = DiGraph::new();
    let nodes: Vec<_> = outline.parts.iter().map(|_| graph.add_node(())).collect();
    let links = outline.links.iter().enumerate().filter(|(_, link)| follows(link));
    graph.extend_with_edges(links.map(|(index, link)| (nodes[link.from], nodes[link.to], index)));
    graph
}
