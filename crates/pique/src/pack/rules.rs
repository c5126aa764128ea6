//! Compiles a pack's `Rules`, and files their situations for each archetype.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use pique_core::Problems;
use pique_core::action::Steps;
use pique_core::source::{Problem, Text};
use pique_voice::rules::{Situation, compile, link_replies};

use super::Session;
use super::gather::Gathered;

/// Every situation of a pack.
#[derive(Default)]
pub(super) struct Rulebook<'a> {
    pub situations: Vec<Situation>,
    /// Where each `Rules` has its own.
    sets: BTreeMap<&'a str, Range<usize>>,
}

/// The situations of one archetype, each as its trigger and its index. Those of one trigger are in the order listed.
#[derive(Clone, Debug, Default)]
pub(crate) struct Repertoire(Vec<(u64, u32)>);

impl Repertoire {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn raised_by(&self, trigger: u64) -> impl Iterator<Item = usize> + '_ {
        let from_first = &self.0[self.0.partition_point(|entry| entry.0 < trigger)..];
        from_first.iter().take_while(move |entry| entry.0 == trigger).map(|entry| entry.1 as usize)
    }
}

impl<'a> Rulebook<'a> {
    pub fn compile(all: &'a Gathered, named: &[Steps], session: &mut Session<'_>) -> Self {
        let mut book = Self { situations: Vec::new(), sets: BTreeMap::new() };
        for (name, entry) in &all.rules {
            let first = book.situations.len();
            book.situations.extend(session.within(entry.span, |session| {
                session.with_actions(name, None, &[], |actions| compile(&entry.source, named, actions))
            }));
            book.sets.insert(name, first..book.situations.len());
        }
        link_replies(all.rules.values().map(|entry| &entry.source), &mut book.situations, &mut session.problems);
        warn_of_unlisted(all, &mut session.problems);
        book
    }

    pub fn repertoire(&self, listed: &[Text], problems: &mut Problems) -> Repertoire {
        problems.distinct("rules", listed);
        let mut entries = Vec::new();
        for name in listed {
            match self.sets.get(name.as_str()) {
                Some(set) => entries.extend(set.clone().map(|index| (self.situations[index].trigger, index as u32))),
                None => problems.unknown("rules", name, self.sets.keys().copied()),
            }
        }
        entries.sort_by_key(|entry| entry.0);
        Repertoire(entries)
    }
}

/// A pack with no scenario, or one that is used by another, may be a library of rules for others to list.
fn warn_of_unlisted(all: &Gathered, problems: &mut Problems) {
    let listed: BTreeSet<&str> =
        all.archetypes.values().flat_map(|entry| &entry.source.rules).map(|name| name.as_str()).collect();
    let own_pack = all.scenarios.values().next().map(|entry| entry.pack);
    for (name, entry) in all.rules.iter().filter(|(_, entry)| Some(entry.pack) == own_pack) {
        if !listed.contains(name.as_str()) {
            let message = format!("the rules `{name}` can never be reached: no archetype lists them");
            let help = format!("add `rules: [{name:?}]` to an archetype");
            problems.push(Problem::warning(entry.source.name.span, message).with_help(help));
        }
    }
}
