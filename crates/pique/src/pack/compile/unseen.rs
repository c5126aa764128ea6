//! Works out who can read `unseen`, so that only their factions pay for recording what they see.

use std::sync::Arc;

use pique_core::TagSet;

use super::{Archetype, CompiledTree};

/// Returns, for each faction, whether a member's own tree has a place query that reads `unseen`.
pub(super) fn factions_that_query_unseen(
    faction_count: usize,
    archetypes: &[Archetype],
    trees: &[Arc<CompiledTree>],
) -> Vec<bool> {
    let mut factions = vec![false; faction_count];
    archetypes.iter().filter(|it| queries_unseen(trees, it.tree)).for_each(|it| factions[it.faction.index()] = true);
    factions
}

fn queries_unseen(trees: &[Arc<CompiledTree>], tree: u32) -> bool {
    trees.get(tree as usize).is_some_and(|tree| tree.queries_unseen)
}

/// Returns the tags that each role whose tree reads `unseen` requires. A tag that no archetype starts with is left out,
/// since an agent who gains it later needs to know what was seen before then.
pub(super) fn tags_to_read_unseen(
    archetypes: &[Archetype],
    interests: &[pique_interest::Definition],
    trees: &[Arc<CompiledTree>],
) -> Vec<TagSet> {
    let of_archetypes: TagSet = archetypes.iter().flat_map(|archetype| archetype.tags.iter()).collect();
    let roles = interests.iter().flat_map(|interest| interest.roles.iter().map(move |role| (interest, role)));
    let readers = roles.filter(|(_, role)| role.tree.is_some_and(|tree| queries_unseen(trees, tree)));
    let required =
        readers.map(|(interest, role)| interest.eligible.requires.iter().chain(role.eligible.requires.iter()));
    required.map(|tags| tags.filter(|&tag| of_archetypes.contains(tag)).collect()).collect()
}
