//! A stable sort that is compiled only once. Each call of a slice's own `sort_by` compiles a new copy of the sort.

use std::cmp::Ordering;

/// Returns the items in stable sorted order. The comparison is an indirect call, so this does not suit a hot path.
pub(super) fn sorted<T: Clone>(items: &[T], compare: impl Fn(&T, &T) -> Ordering) -> Vec<T> {
    let order = sorted_indices(items.len(), &|first, second| compare(&items[first], &items[second]));
    order.iter().map(|&index| items[index].clone()).collect()
}

fn sorted_indices(count: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<usize> {
    let mut indices: Vec<usize> = (0..count).collect();
    indices.sort_by(|&first, &second| compare(first, second));
    indices
}
