//! Applies `extends`, by which an interest, an archetype or a scenario inherits the fields of another.

use petgraph::algo::toposort;
use petgraph::graph::{DiGraph, NodeIndex};
use pique_core::source::{Span, Text};
use pique_core::{Names, Problems};
use pique_interest::InterestSource;

use super::format_cycle;
use super::table::Table;

/// An archetype or a scenario, as it is written.
pub(in crate::pack) trait Extendable {
    /// The name of the definition that this one extends.
    fn extends(&self) -> Option<&Text>;

    /// Copies each field that is not written from `base`.
    fn inherit(&mut self, base: &Self);
}

/// Gives each interest the fields that it inherits.
pub(super) fn extend_interests(interests: &mut [InterestSource], names: &Names, problems: &mut Problems) {
    let bases: Vec<_> = interests.iter().map(|interest| interest.extends.as_ref()).collect();
    for (child, base) in inheritance_order("interest", &bases, names, problems) {
        let base = interests[base].clone();
        interests[child].inherit(&base);
    }
}

/// Gives each definition the fields that it inherits. A base that is not in the table, or that has the definition's
/// own name, is looked for in `outer`, whose definitions have their fields already.
pub(super) fn extend_all<T: Extendable>(
    kind: &str,
    table: &mut Table<Box<T>>,
    outer: &Table<Box<T>>,
    problems: &mut Problems,
) {
    let names: Names = table.names().collect();
    let mut bases: Vec<Option<Text>> = table.values().map(|entry| entry.source.extends().cloned()).collect();
    for (name, written) in names.iter().zip(&mut bases) {
        let is_outer = |base: &&Text| base.as_str() == name || !names.contains(base);
        let base = written.as_ref().filter(is_outer).and_then(|base| outer.get(base));
        if let Some((child, base)) = table.get_mut(name).zip(base) {
            child.source.inherit(&base.source);
            *written = None;
        }
    }
    for (child, base) in
        inheritance_order(kind, &bases.iter().map(Option::as_ref).collect::<Vec<_>>(), &names, problems)
    {
        if let Some([child, base]) = table.get_both_mut([&names[child], &names[base]]) {
            child.source.inherit(&base.source);
        }
    }
}

/// Returns the index of each definition that extends another, with its base's, and with bases first. `written` is what
/// each of `names` extends. Reports an unknown base, and a cycle.
fn inheritance_order(
    kind: &str,
    written: &[Option<&Text>],
    names: &Names,
    problems: &mut Problems,
) -> Vec<(usize, usize)> {
    let bases: Vec<Option<u32>> = written.iter().map(|&base| problems.find(kind, names, base?)).collect();
    let graph =
        DiGraph::<(), ()>::from_edges(bases.iter().zip(0..).filter_map(|(base, child)| Some(((*base)?, child))));
    match toposort(&graph, None) {
        Ok(order) => {
            order.into_iter().map(NodeIndex::index).filter_map(|child| Some((child, bases[child]? as usize))).collect()
        }
        Err(cycle) => {
            let chain = std::iter::successors(Some(cycle.node_id().index()), |&at| bases[at].map(|base| base as usize));
            // The reported node may only lead into the cycle. Following as many links as there are definitions always
            // ends inside it.
            let inside = chain.take(bases.len() + 1).last().unwrap_or_default();
            let members = std::iter::successors(Some(inside), |&at| {
                bases[at].map(|base| base as usize).filter(|&base| base != inside)
            });
            let cycle = format_cycle(members.map(|at| names[at].as_str()));
            let span = written[inside].map_or(Span::NOWHERE, |base| base.span);
            problems.error(span, format!("{kind}s extend each other in a cycle: {cycle}"));
            Vec::new()
        }
    }
}
