//! The graphs of a pack: which interest extends which, and what sets off what with no delay.

use petgraph::algo::{kosaraju_scc, toposort};
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{EdgeFiltered, EdgeRef};
use pique_core::action::{Step, Steps, WorldStep};
use pique_core::source::{Problem, Span};
use pique_core::{Names, Problems, Vocabulary};
use pique_interest::{Definition, InterestSource};

/// Gives each interest the fields of those that it extends.
pub(super) fn apply_extends(interests: &mut [InterestSource], names: &Names, problems: &mut Problems) {
    let base_of = |interest: &InterestSource| problems.find("interest", names, interest.extends.as_ref()?);
    let bases: Vec<Option<u32>> = interests.iter().map(base_of).collect();
    let graph =
        DiGraph::<(), ()>::from_edges(bases.iter().zip(0..).filter_map(|(base, child)| Some(((*base)?, child))));
    match toposort(&graph, None) {
        Ok(order) => {
            for child in order.into_iter().map(NodeIndex::index) {
                if let Some(base) = bases[child] {
                    let base = interests[base as usize].clone();
                    interests[child].inherit(&base);
                }
            }
        }
        Err(cycle) => {
            let chain = std::iter::successors(Some(cycle.node_id().index()), |&at| bases[at].map(|base| base as usize));
            // The node that was reported may only lead into the cycle, but this many steps on one is inside it.
            let inside = chain.take(bases.len() + 1).last().unwrap_or_default();
            let ring = std::iter::successors(Some(inside), |&at| {
                bases[at].map(|base| base as usize).filter(|&base| base != inside)
            });
            let span = interests[inside].extends.as_ref().map_or(Span::NOWHERE, |base| base.span);
            problems.error(
                span,
                format!("interests extend each other in a cycle: {}", ring_of(ring.map(|at| names[at].as_str()))),
            );
        }
    }
}

pub(super) fn ring_of<'a>(names: impl Iterator<Item = &'a str>) -> String {
    let mut names: Vec<&str> = names.take(13).collect();
    match names.get_mut(12) {
        Some(last) => *last = "..",
        None => names.extend(names.first().copied()),
    }
    names.join(" -> ")
}

/// One thing setting off another in the same moment.
#[derive(Clone, Copy)]
struct Link {
    span: Span,
    /// Whether a loop through it is left to the budgets, as one through a `Spawn` or a `Later` is.
    is_bounded: bool,
    is_certain: bool,
}

/// Nodes are the named actions, and then the interests' `on_spawn` hooks.
type Chains = DiGraph<(), Link>;

/// Reports the cycles with no delay. Gives, for each interest, whether spawning it is certain to loop.
pub(super) fn check_cycles(
    actions: &[Steps],
    interests: &[Definition],
    names: &Vocabulary,
    problems: &mut Problems,
) -> Vec<bool> {
    let mut graph = Chains::new();
    let lists = || actions.iter().chain(interests.iter().map(|interest| &interest.hooks.on_spawn));
    let nodes: Vec<_> = lists().map(|_| graph.add_node(())).collect();
    for (steps, from) in lists().zip(nodes) {
        link(&mut graph, from, steps, actions.len(), true);
    }
    let name = |node: &NodeIndex| match node.index().checked_sub(actions.len()) {
        None => names.actions[node.index()].as_str(),
        Some(interest) => names.interests[interest].as_str(),
    };
    for (ring, span) in rings(&graph, |link| !link.is_bounded) {
        let message = format!("actions run each other in a cycle with no delay: {}", ring_of(ring.iter().map(name)));
        problems.push(Problem::error(span, message).with_help("put one of them in `Later` or `After`"));
    }
    for (ring, span) in
        rings(&graph, |_| true).into_iter().filter(|(ring, _)| ring.iter().any(|node| node.index() >= actions.len()))
    {
        let message = format!("this chain can loop with no delay: {}", ring_of(ring.iter().map(name)));
        problems.push(
            Problem::warning(span, message).with_help("a budget stops it at run time; put one `Spawn` in `After`"),
        );
    }
    let mut is_endless = vec![false; interests.len()];
    for node in rings(&graph, |link| link.is_certain).into_iter().flat_map(|(ring, _)| ring) {
        if let Some(interest) = node.index().checked_sub(actions.len()) {
            is_endless[interest] = true;
        }
    }
    is_endless
}

fn link(graph: &mut Chains, from: NodeIndex, steps: &Steps, first_interest: usize, is_certain: bool) {
    for step in steps.iter() {
        let (to, span, is_bounded) = match step {
            Step::Run(action, span) => (action.index(), *span, false),
            Step::OnWorld(WorldStep::Spawn(spawn)) => (first_interest + spawn.definition.index(), spawn.span, true),
            Step::After { .. } => continue,
            Step::Later(inner) => {
                let first_new = graph.edge_count();
                link(graph, from, inner, first_interest, false);
                (first_new..graph.edge_count())
                    .for_each(|edge| graph[petgraph::graph::EdgeIndex::new(edge)].is_bounded = true);
                continue;
            }
            _ => {
                let is_certain = is_certain && matches!(step, Step::All(_));
                step.children().into_iter().for_each(|inner| link(graph, from, inner, first_interest, is_certain));
                continue;
            }
        };
        graph.add_edge(from, NodeIndex::new(to), Link { span, is_bounded, is_certain });
    }
}

/// Each knot of nodes that reach one another by the links that `follows` takes, with the place of one such link.
fn rings(graph: &Chains, follows: impl Fn(&Link) -> bool) -> Vec<(Vec<NodeIndex>, Span)> {
    let knots = kosaraju_scc(&EdgeFiltered::from_fn(graph, |edge| follows(edge.weight())));
    let with_a_link = knots.into_iter().filter_map(|mut knot| {
        knot.sort();
        let inner =
            graph.edges(knot[0]).find(|edge| follows(edge.weight()) && knot.binary_search(&edge.target()).is_ok());
        inner.map(|edge| (knot, edge.weight().span))
    });
    with_a_link.collect()
}
