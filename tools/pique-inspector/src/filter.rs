//! Selects the events to list, or to break on. `page/recorded-events.js` has the same rules, for a shared page.

use std::collections::BTreeSet;

use pique::{Event, World};
use serde::{Deserialize, Serialize};

/// The names that are kept, which bounds their memory in a game that keeps making up new ones.
const MAX_NAMES: usize = 500_000;

/// The default matches every event.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Filter {
    kinds: Vec<String>,
    /// The words that an event's kind or sentence must all contain, ignoring case.
    text: String,
    pub agent: Option<u64>,
    pub interest: Option<u64>,
    /// The name of that agent or instance. A number alone could be something else's after a restart.
    pub subject: Option<String>,
}

/// The names of the agents and the interests, and the labels, that a run has had, in lower case.
#[derive(Default, Serialize)]
pub struct Names(BTreeSet<String>);

impl Names {
    fn add(&mut self, name: &str) {
        if self.0.len() < MAX_NAMES {
            self.0.insert(name.to_lowercase());
        }
    }

    pub fn learn(&mut self, world: &World) {
        world.view().agents().for_each(|agent| self.add(agent.name()));
        world.view().interests().filter_map(pique::InterestView::label).for_each(|label| self.add(label));
        pique::inspect::interest_names(world).for_each(|name| self.add(name));
    }
}

/// Whether a name stands in a sentence by itself, and not as part of a longer one such as `Bottle` or `Guard#12`.
fn has_whole(sentence: &str, name: &str) -> bool {
    let is_of_name = |letter: char| letter.is_alphanumeric() || matches!(letter, '_' | '#');
    let is_whole =
        |at: usize| !sentence[..at].ends_with(is_of_name) && !sentence[at + name.len()..].starts_with(is_of_name);
    sentence.match_indices(name).any(|(at, _)| is_whole(at))
}

impl Filter {
    pub fn has_words(&self) -> bool {
        !self.text.trim().is_empty()
    }

    /// Returns a test of an event, which is also given a way to get the event's kind and sentence in lower case.
    pub fn matcher<'a>(&'a self, names: &Names) -> impl for<'b> Fn(&Event, &dyn Fn() -> &'b str) -> bool + use<'a> {
        let text = self.text.trim().to_lowercase();
        let words = if names.0.contains(&text) { vec![text.as_str()] } else { text.split_whitespace().collect() };
        let words: Vec<(String, bool)> =
            words.into_iter().map(|word| (word.to_owned(), names.0.contains(word))).collect();
        move |event, sentence| {
            let is_subject = |name: &str| self.subject.as_ref().is_none_or(|subject| subject == name);
            let mut agents = event.agent.iter().chain(event.target());
            (self.kinds.is_empty() || self.kinds.iter().any(|kind| kind == event.kind.name()))
                && self.agent.is_none_or(|id| agents.any(|it| it.id.to_bits() == id && is_subject(&it.name)))
                && self.interest.is_none_or(|id| event.interest.iter().any(|it| it.id.0 == id && is_subject(&it.name)))
                && words.iter().all(
                    |(word, is_name)| if *is_name { has_whole(sentence(), word) } else { sentence().contains(word) },
                )
        }
    }
}
