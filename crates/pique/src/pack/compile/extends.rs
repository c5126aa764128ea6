//! Applies `extends`, by which an interest inherits the fields of another.

use petgraph::algo::toposort;
use petgraph::graph::{DiGraph, NodeIndex};
use pique_core::source::Span;
use pique_core::{Names, Problems};
use pique_interest::InterestSource;

use super::format_cycle;

/// Gives each interest the fields that it inherits, bases first. Reports an error if `extends` forms a cycle.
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
            // The reported node may only lead into the cycle. Following as many links as there are interests always
            // ends inside it.
            let inside = chain.take(bases.len() + 1).last().unwrap_or_default();
            let members = std::iter::successors(Some(inside), |&at| {
                bases[at].map(|base| base as usize).filter(|&base| base != inside)
            });
            let span = interests[inside].extends.as_ref().map_or(Span::NOWHERE, |base| base.span);
            problems.error(
                span,
                format!(
                    "interests extend each other in a cycle: {}",
                    format_cycle(members.map(|at| names[at].as_str()))
                ),
            );
        }
    }
}
