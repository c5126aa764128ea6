//! Finds the small changes that turn one value into another, so that the comments inside the first are kept.

use super::splice::Change;
use super::syntax::{Key, Node, Shape};

/// Whether two nodes are the same apart from their comments and their layout.
fn is_same(old: &Node, new: &Node) -> bool {
    let is_same_child = |(old, new): (&Node, &Node)| old.key == new.key && is_same(old, new);
    (old.shape, &old.text, old.children.len()) == (new.shape, &new.text, new.children.len())
        && old.children.iter().zip(&new.children).all(is_same_child)
}

/// Whether a value can be turned into another entry by entry.
pub(crate) fn have_same_form(old: &Node, new: &Node) -> bool {
    let mut children = old.children.iter().chain(&new.children);
    let are_keyed_alike =
        children.next().is_some_and(|first| children.all(|it| it.key.is_some() == first.key.is_some()));
    old.shape == new.shape
        && are_keyed_alike
        && (old.shape != Shape::Group || old.text.is_empty() == new.text.is_empty())
}

/// Returns the changes to make, in order, to the entries of `old`. `new_text` is what `new` was parsed from.
pub(crate) fn changes_to_entries(old: &Node, new: &Node, new_text: &str) -> Vec<(Key, Change)> {
    // Each new entry takes over an old one: that with its key, or an equal one, or else the first that is left.
    let mut sources: Vec<Option<usize>> = vec![None; new.children.len()];
    let tests: [fn(&Node, &Node) -> bool; 2] =
        [|old, new| old.key == new.key && (old.key.is_some() || is_same(old, new)), |old, _| old.key.is_none()];
    for fits in tests {
        for (index, entry) in new.children.iter().enumerate() {
            let is_source = |&it: &usize| fits(&old.children[it], entry) && !sources.contains(&Some(it));
            sources[index] = sources[index].or_else(|| (0..old.children.len()).find(is_source));
        }
    }
    let key_at = |entry: &Node, place: usize| entry.key.clone().map_or(Key::Index(place), Key::Name);
    let removed = (0..old.children.len()).rev().filter(|&it| !sources.contains(&Some(it)));
    let mut changes: Vec<_> = removed.map(|it| (key_at(&old.children[it], it), Change::Remove)).collect();
    // This has the index in `new` of each entry, in the order in which the entries now stand.
    let mut order: Vec<usize> =
        (0..old.children.len()).filter_map(|it| sources.iter().position(|&source| source == Some(it))).collect();
    order.extend((0..sources.len()).filter(|&index| sources[index].is_none()));
    for (place, &index) in order.iter().enumerate() {
        let entry = &new.children[index];
        if sources[index].is_none_or(|source| !is_same(&old.children[source], entry)) {
            changes.push((key_at(entry, place), Change::Set(new_text[entry.value.clone()].to_owned())));
        }
    }
    for wanted in (0..order.len()).filter(|&index| new.children[index].key.is_none()) {
        for place in (wanted..order.iter().position(|&it| it == wanted).unwrap_or(wanted)).rev() {
            changes.push((Key::Index(place), Change::Swap));
            order.swap(place, place + 1);
        }
    }
    changes
}
