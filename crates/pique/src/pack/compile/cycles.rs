//! Finds cycles of actions and `on_spawn` hooks that trigger each other with no delay.

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, EdgeIndex, NodeIndex};
use petgraph::visit::{EdgeFiltered, EdgeRef};
use pique_core::action::{Step, Steps, WorldStep};
use pique_core::source::{Problem, Span};
use pique_core::{Problems, Vocabulary};
use pique_interest::Definition;

/// Formats a cycle as `a -> b -> a`, and cuts off a long one after 12 names.
pub(in crate::pack) fn format_cycle<'a>(names: impl Iterator<Item = &'a str>) -> String {
    let mut names: Vec<&str> = names.take(13).collect();
    match names.get_mut(12) {
        Some(last) => *last = "..",
        None => names.extend(names.first().copied()),
    }
    names.join(" -> ")
}

/// A `Run` or a `Spawn` by which one list of actions triggers another in the same tick.
#[derive(Clone, Copy)]
struct Trigger {
    span: Span,
    /// Whether the run-time budgets stop a loop through this trigger, as they do for a `Spawn` or anything in a
    /// `Later`.
    is_bounded: bool,
    /// Whether the trigger always fires when its list runs.
    is_certain: bool,
}

/// The nodes are the named actions, followed by the interests' `on_spawn` hooks.
type TriggerGraph = DiGraph<(), Trigger>;

/// Reports the cycles that have no delay. Returns, for each interest, whether spawning it is certain to loop.
pub(super) fn check_cycles(
    actions: &[Steps],
    interests: &[Definition],
    names: &Vocabulary,
    problems: &mut Problems,
) -> Vec<bool> {
    let mut graph = TriggerGraph::new();
    let lists = || actions.iter().chain(interests.iter().map(|interest| &interest.hooks.on_spawn));
    let nodes: Vec<_> = lists().map(|_| graph.add_node(())).collect();
    for (steps, from) in lists().zip(nodes) {
        add_triggers(&mut graph, from, steps, actions.len(), true);
    }
    let name = |node: &NodeIndex| match node.index().checked_sub(actions.len()) {
        None => names.actions[node.index()].as_str(),
        Some(interest) => names.interests[interest].as_str(),
    };
    for (cycle, span) in find_cycles(&graph, |trigger| !trigger.is_bounded) {
        let message =
            format!("actions run each other in a cycle with no delay: {}", format_cycle(cycle.iter().map(name)));
        problems.push(Problem::error(span, message).with_help("put one of them in `Later` or `After`"));
    }
    for (cycle, span) in find_cycles(&graph, |_| true)
        .into_iter()
        .filter(|(cycle, _)| cycle.iter().any(|node| node.index() >= actions.len()))
    {
        let message = format!("this chain can loop with no delay: {}", format_cycle(cycle.iter().map(name)));
        problems.push(
            Problem::warning(span, message).with_help("a budget stops it at run time; put one `Spawn` in `After`"),
        );
    }
    let mut respawns_forever = vec![false; interests.len()];
    for node in find_cycles(&graph, |trigger| trigger.is_certain).into_iter().flat_map(|(cycle, _)| cycle) {
        if let Some(interest) = node.index().checked_sub(actions.len()) {
            respawns_forever[interest] = true;
        }
    }
    respawns_forever
}

/// Adds an edge for each `Run` and `Spawn` in `steps` that is not delayed by an `After`.
fn add_triggers(graph: &mut TriggerGraph, from: NodeIndex, steps: &Steps, first_interest: usize, is_certain: bool) {
    for step in steps.iter() {
        let (to, span, is_bounded) = match step {
            Step::Run(action, span) => (action.index(), *span, false),
            Step::OnWorld(WorldStep::Spawn(spawn)) => (first_interest + spawn.definition.index(), spawn.span, true),
            Step::After { .. } => continue,
            Step::Later(inner) => {
                let first_new = graph.edge_count();
                add_triggers(graph, from, inner, first_interest, false);
                for edge in first_new..graph.edge_count() {
                    graph[EdgeIndex::new(edge)].is_bounded = true;
                }
                continue;
            }
            _ => {
                let is_certain = is_certain && matches!(step, Step::All(_));
                for inner in step.children() {
                    add_triggers(graph, from, inner, first_interest, is_certain);
                }
                continue;
            }
        };
        graph.add_edge(from, NodeIndex::new(to), Trigger { span, is_bounded, is_certain });
    }
}

/// Returns each strongly connected component that has a cycle of the triggers which `follows` accepts, with the span of
/// one trigger in it.
fn find_cycles(graph: &TriggerGraph, follows: fn(&Trigger) -> bool) -> Vec<(Vec<NodeIndex>, Span)> {
    let components = kosaraju_scc(&EdgeFiltered::from_fn(graph, |edge| follows(edge.weight())));
    let cycles = components.into_iter().filter_map(|mut component| {
        component.sort();
        let inner = graph
            .edges(component[0])
            .find(|edge| follows(edge.weight()) && component.binary_search(&edge.target()).is_ok());
        inner.map(|edge| (component, edge.weight().span))
    });
    cycles.collect()
}
