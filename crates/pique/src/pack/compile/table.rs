//! A table of definitions of one kind, sorted by name.

use std::collections::BTreeMap;

use pique_core::source::Span;

/// One definition, with where it came from.
pub(in crate::pack) struct Entry<T> {
    pub source: T,
    /// The span of the whole definition.
    pub span: Span,
    /// The index of the pack that holds the definition. Used packs come first.
    pub pack: usize,
}

/// A map from names to definitions.
///
/// The definitions are kept outside the B-tree, so that every table shares one instantiation of `BTreeMap`. A map type
/// for each kind of definition would noticeably slow the crate's build.
pub(in crate::pack) struct Table<T> {
    indices: BTreeMap<String, usize>,
    entries: Vec<Entry<T>>,
}

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self { indices: BTreeMap::new(), entries: Vec::new() }
    }
}

impl<T> Table<T> {
    /// Adds a definition, and returns the one with the same name that it replaces.
    pub fn insert(&mut self, name: String, entry: Entry<T>) -> Option<Entry<T>> {
        let index = *self.indices.entry(name).or_insert(self.entries.len());
        if let Some(earlier) = self.entries.get_mut(index) {
            return Some(std::mem::replace(earlier, entry));
        }
        self.entries.push(entry);
        None
    }

    /// Keeps only the definitions whose names pass a test.
    pub fn retain(&mut self, keeps: &dyn Fn(&str) -> bool) {
        self.indices.retain(|name, _| keeps(name));
    }

    pub fn len(&self) -> usize {
        self.indices.len()
    }

    pub fn contains(&self, name: &str) -> bool {
        self.indices.contains_key(name)
    }

    pub fn get(&self, name: &str) -> Option<&Entry<T>> {
        self.indices.get(name).map(|&index| &self.entries[index])
    }

    pub fn get_mut(&mut self, name: &str) -> Option<&mut Entry<T>> {
        self.indices.get(name).map(|&index| &mut self.entries[index])
    }

    /// Returns two different definitions at once.
    pub fn get_both_mut(&mut self, [first, second]: [&str; 2]) -> Option<[&mut Entry<T>; 2]> {
        self.entries.get_disjoint_mut([*self.indices.get(first)?, *self.indices.get(second)?]).ok()
    }

    /// Moves every definition into another table, in place of any of the same name.
    pub fn move_into(&mut self, other: &mut Self) {
        let Self { indices, entries } = std::mem::take(self);
        let mut entries: Vec<_> = entries.into_iter().map(Some).collect();
        for (name, index) in indices {
            if let Some(entry) = entries[index].take() {
                other.insert(name, entry);
            }
        }
    }

    /// Returns the names in order.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.indices.keys().map(String::as_str)
    }

    /// Returns the definitions in order of name.
    pub fn values(&self) -> impl Iterator<Item = &Entry<T>> + Clone {
        self.indices.values().map(|&index| &self.entries[index])
    }

    /// Returns the names and the definitions in order of name.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &Entry<T>)> {
        self.indices.iter().map(|(name, &index)| (name.as_str(), &self.entries[index]))
    }
}
