//! Compiles a pack's `Rules`, and indexes their situations for each archetype.

use std::collections::BTreeSet;
use std::ops::Range;

use pique_core::Problems;
use pique_core::action::Steps;
use pique_core::source::{Problem, Text};
use pique_voice::rules::{Situation, compile, link_replies};

use super::CompileContext;
use super::merge::MergedDefinitions;

/// Every situation of a pack.
#[derive(Default)]
pub(in crate::pack) struct Rulebook<'a> {
    pub situations: Vec<Situation>,
    /// The range of `situations` that belongs to each `Rules`, sorted by name.
    sets: Vec<(&'a str, Range<usize>)>,
}

/// The situations of one archetype, as pairs of a trigger and an index into `Content::situations`. The pairs are sorted
/// by trigger, and then in the order in which the archetype lists its rules.
#[derive(Clone, Debug, Default)]
pub(crate) struct SituationIndex(Vec<(u64, u32)>);

impl SituationIndex {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Returns the indices of the situations that a trigger raises.
    pub fn raised_by(&self, trigger: u64) -> impl Iterator<Item = usize> + '_ {
        let from_first = &self.0[self.0.partition_point(|entry| entry.0 < trigger)..];
        from_first.iter().take_while(move |entry| entry.0 == trigger).map(|entry| entry.1 as usize)
    }
}

impl<'a> Rulebook<'a> {
    pub fn compile(all: &'a MergedDefinitions, named: &[Steps], context: &mut CompileContext<'_>) -> Self {
        let mut book = Self::default();
        for (name, entry) in all.rules.iter() {
            let first = book.situations.len();
            book.situations.extend(context.with_fallback_span(entry.span, |context| {
                context.with_actions(name, None, &[], |actions| compile(&entry.source, named, actions))
            }));
            book.sets.push((name, first..book.situations.len()));
        }
        link_replies(all.rules.values().map(|entry| &entry.source), &mut book.situations, &mut context.problems);
        warn_of_unlisted(all, &mut context.problems);
        book
    }

    /// Builds the index for an archetype that lists these `Rules`.
    pub fn index_for(&self, listed: &[Text], problems: &mut Problems) -> SituationIndex {
        problems.distinct("rules", listed);
        let mut entries = Vec::new();
        for name in listed {
            match self.sets.binary_search_by_key(&name.as_str(), |set| set.0) {
                Ok(set) => {
                    entries.extend(self.sets[set].1.clone().map(|index| (self.situations[index].trigger, index as u32)))
                }
                Err(_) => problems.unknown("rules", name, self.sets.iter().map(|set| set.0)),
            }
        }
        entries.sort_by_key(|entry| entry.0);
        SituationIndex(entries)
    }
}

/// Warns of `Rules` that no archetype lists. A used pack, or a pack with no scenario, gets no warning, because it may
/// be a library of rules for other packs.
fn warn_of_unlisted(all: &MergedDefinitions, problems: &mut Problems) {
    let listed: BTreeSet<&str> =
        all.archetypes.values().flat_map(|entry| &entry.source.rules).map(|name| name.as_str()).collect();
    let own_pack = all.scenarios.values().next().map(|entry| entry.pack);
    for (name, entry) in all.rules.iter().filter(|(_, entry)| Some(entry.pack) == own_pack) {
        if !listed.contains(name) {
            let message = format!("the rules `{name}` can never be reached: no archetype lists them");
            let help = format!("add `rules: [{name:?}]` to an archetype");
            problems.push(Problem::warning(entry.source.name.span, message).with_help(help));
        }
    }
}
