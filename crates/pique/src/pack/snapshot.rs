//! The source text of interests and trees. A save stores the text of those that are in use, so that they can finish
//! after the pack has changed.

use std::collections::BTreeSet;
use std::sync::Arc;

use pique_core::source::{Span, compact_ron};
use pique_core::{Name, Names, Random, key_of};
use pique_interest::InterestSource;

use super::BoundConversation;
use super::compile::{DEFAULT_TREE_TEXT, MergedDefinitions};
use super::schema::TreeSource;
use crate::api::Sources;

fn text_at(span: Span, sources: &Sources) -> Name {
    compact_ron(sources.file(span).and_then(|file| file.text.get(span.range())).unwrap_or_default()).into()
}

/// The source text of one version of an interest.
#[derive(Clone, Debug, Default)]
pub(crate) struct DefinitionSnapshot {
    /// The interest's own definition, followed by the definitions that it inherits fields from.
    pub texts: Vec<Name>,
    /// The script of the interest's conversation.
    pub script: Option<Arc<str>>,
    /// A hash of the version. Two versions with the same digest behave alike.
    pub digest: u64,
}

impl DefinitionSnapshot {
    pub(super) fn new(source: &InterestSource, talk: Option<&BoundConversation>, sources: &Sources) -> Self {
        let texts: Vec<Name> = source.origins().map(|span| text_at(span, sources)).collect();
        let keys = texts.iter().map(|text| key_of(text.as_str())).chain(talk.map(|talk| talk.script.fingerprint()));
        Self {
            digest: keys.fold(Random::default(), Random::keyed).bits(),
            script: talk.and_then(|talk| Some(sources.file(Span::new(talk.script.file(), 0..0))?.text.clone())),
            texts,
        }
    }
}

/// The source text of one version of a tree, followed by the texts of the trees that it uses.
pub(crate) type TreeSnapshot = Vec<Name>;

/// The source text of a pack's trees.
pub(crate) struct TreeTexts {
    pub names: Names,
    /// Each tree's text, with the indices of the trees that it uses directly.
    texts: Vec<(Name, Vec<u32>)>,
}

impl TreeTexts {
    pub(super) fn new(names: Names, trees: &[&TreeSource], all: &MergedDefinitions, sources: &Sources) -> Self {
        let texts = trees.iter().map(|tree| {
            let written = all.trees.get(tree.name()).map(|entry| text_at(entry.span, sources));
            let links = tree.links().into_iter().filter_map(|name| names.find(name));
            (written.unwrap_or_else(|| compact_ron(DEFAULT_TREE_TEXT).into()), links.collect())
        });
        Self { texts: texts.collect(), names }
    }

    /// Returns the text of a tree and of every tree that it uses, directly or not.
    pub fn snapshot(&self, tree: u32) -> TreeSnapshot {
        let (mut snapshot, mut pending, mut visited) = (Vec::new(), vec![tree], BTreeSet::new());
        visited.insert(tree);
        while let Some((text, links)) = pending.pop().and_then(|next| self.texts.get(next as usize)) {
            snapshot.push(text.clone());
            pending.extend(links.iter().filter(|&&link| visited.insert(link)));
        }
        snapshot
    }
}
