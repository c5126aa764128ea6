//! The store of the world's own facts. An agent's and an instance's facts are in their records.

use std::borrow::Cow;
use std::collections::BTreeMap;

use glam::Vec3;
use pique_core::{FactId, Name};

use super::Credit;
use super::store::store;
use crate::pack::Content;

store! {
    /// Every fact is held as a number, its code. The code of a text is 53 bits of its hash.
    pub(crate) struct WorldFacts, saved as SavedWorldFacts {
        saved {
            codes: Vec<f64>,
            /// The activations whose action last wrote each fact.
            writers: BTreeMap<FactId, Credit>,
        }
        derived {
            /// The texts that facts hold or have lately held, and that the pack does not contain, by the bits of their
            /// codes. A save spells out the text of each fact, and `rebuild_after_load` adds those again.
            texts: BTreeMap<u64, Name>,
            /// The points that facts hold or have lately held, which are kept in the same way.
            points: BTreeMap<u64, Vec3>,
            /// How many texts and points were left after the last [`WorldFacts::keep_texts`].
            texts_in_use: usize,
        }
    }
}

impl WorldFacts {
    /// Every fact at its starting value.
    pub fn new(content: &Content) -> Self {
        let codes = Cow::Owned(content.names.world_facts.starting_codes());
        Self::from_saved(SavedWorldFacts { codes, writers: Cow::default() })
    }

    /// The code of each fact, by id.
    pub fn codes(&self) -> &[f64] {
        &self.codes
    }

    /// Sets a fact, and gives its old value.
    pub fn replace(&mut self, fact: FactId, code: f64) -> f64 {
        std::mem::replace(&mut self.codes[fact.index()], code)
    }

    /// Records who has written a fact, and gives who wrote it before.
    pub fn replace_writer(&mut self, fact: FactId, writer: Credit) -> Credit {
        self.writers.insert(fact, writer).unwrap_or_default()
    }

    /// The text behind a code.
    pub fn text<'a>(&'a self, code: f64, content: &'a Content) -> Option<&'a Name> {
        content.texts.get(&code.to_bits()).or_else(|| self.texts.get(&code.to_bits()))
    }

    /// Whether so many texts have been added that it pays to look for the unused ones, among this many holders of facts.
    pub fn has_many_new_texts(&self, holders: usize) -> bool {
        self.texts.len() + self.points.len() > 2 * self.texts_in_use + 64 + holders / 8
    }

    /// Drops every text and point but those of the world's own facts and of these codes.
    pub fn keep_texts(&mut self, held: impl Iterator<Item = f64>) {
        let (mut texts, mut points) = (std::mem::take(&mut self.texts), std::mem::take(&mut self.points));
        for code in held.chain(self.codes.iter().copied()).map(f64::to_bits) {
            self.texts.extend(texts.remove_entry(&code));
            self.points.extend(points.remove_entry(&code));
        }
        self.texts_in_use = self.texts.len() + self.points.len();
    }

    /// The point behind a code.
    pub fn point(&self, code: f64) -> Option<Vec3> {
        self.points.get(&code.to_bits()).copied()
    }

    /// Keeps a point, so that a fact that holds its code can be read back.
    pub fn intern_point(&mut self, point: Vec3) {
        self.points.insert(pique_core::point_code(point.into()).to_bits(), point + Vec3::ZERO);
    }

    /// Keeps a text, so that a fact that holds its code can be read back.
    pub fn intern(&mut self, text: &Name, content: &Content) {
        let code = pique_core::text_code(text);
        if self.text(code, content).is_none() {
            self.texts.insert(code.to_bits(), text.clone());
        }
    }
}
