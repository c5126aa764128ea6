//! Interests and trees as they were written, which is how a save carries those that are in use.

use std::collections::BTreeSet;
use std::sync::Arc;

use pique_core::source::{Span, compact_ron};
use pique_core::{Name, Names, Random, key_of};
use pique_interest::InterestSource;

use super::Talk;
use super::gather::Gathered;
use super::source::TreeSource;
use super::trees::DEFAULT_TREE_TEXT;
use crate::api::Sources;

fn text_at(span: Span, sources: &Sources) -> Name {
    compact_ron(sources.file(span).and_then(|file| file.text.get(span.range())).unwrap_or_default()).into()
}

/// One version of an interest.
#[derive(Clone, Debug, Default)]
pub(crate) struct DefinitionSnapshot {
    /// Its definition, and then those that it takes fields from.
    pub texts: Vec<Name>,
    /// Its conversation's script.
    pub script: Option<Arc<str>>,
    /// Two versions that have this in common behave alike.
    pub digest: u64,
}

impl DefinitionSnapshot {
    pub(super) fn new(source: &InterestSource, talk: Option<&Talk>, sources: &Sources) -> Self {
        let texts: Vec<Name> = source.origins().map(|span| text_at(span, sources)).collect();
        let keys = texts.iter().map(|text| key_of(text.as_str())).chain(talk.map(|talk| talk.script.fingerprint()));
        Self {
            digest: keys.fold(Random::default(), Random::keyed).bits(),
            script: talk.and_then(|talk| Some(sources.file(Span::new(talk.script.file(), 0..0))?.text.clone())),
            texts,
        }
    }
}

/// One version of a tree: its text, and then those of the trees that it uses.
pub(crate) type TreeSnapshot = Vec<Name>;

/// A pack's trees as written, each with those that it uses directly.
pub(crate) struct TreeTexts {
    pub names: Names,
    texts: Vec<(Name, Vec<u32>)>,
}

impl TreeTexts {
    pub(super) fn new(names: Names, trees: &[&TreeSource], all: &Gathered, sources: &Sources) -> Self {
        let texts = trees.iter().map(|tree| {
            let written = all.trees.get(tree.name()).map(|entry| text_at(entry.span, sources));
            let links = tree.links().into_iter().filter_map(|name| names.find(name));
            (written.unwrap_or_else(|| compact_ron(DEFAULT_TREE_TEXT).into()), links.collect())
        });
        Self { texts: texts.collect(), names }
    }

    pub fn edition(&self, tree: u32) -> TreeSnapshot {
        let (mut edition, mut waiting, mut met) = (Vec::new(), vec![tree], BTreeSet::from([tree]));
        while let Some((text, links)) = waiting.pop().and_then(|next| self.texts.get(next as usize)) {
            edition.push(text.clone());
            waiting.extend(links.iter().filter(|&&link| met.insert(link)));
        }
        edition
    }
}
