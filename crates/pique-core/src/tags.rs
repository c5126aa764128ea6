//! Sets of tags, stored as bits.

use crate::TagId;

/// A set of tags. A pack's first 128 tags need no allocation.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct TagSet {
    first: [u64; 2],
    /// The later words. The last is never zero, so that equal sets are stored alike.
    #[expect(clippy::box_collection, reason = "nearly every set has none, and then this takes one word")]
    rest: Option<Box<Vec<u64>>>,
}

impl TagSet {
    /// Whether the tag is in the set.
    #[inline]
    pub fn contains(&self, tag: TagId) -> bool {
        let index = tag.index() / 64;
        let word = self.first.get(index).or_else(|| self.rest().get(index - 2));
        word.is_some_and(|word| word >> (tag.0 % 64) & 1 == 1)
    }

    /// Puts the tag in the set, or takes it out.
    pub fn set(&mut self, tag: TagId, present: bool) {
        let (index, bit) = (tag.index() / 64, tag.0 % 64);
        let with_bit = |word: u64| word & !(1 << bit) | u64::from(present) << bit;
        if let Some(word) = self.first.get_mut(index) {
            return *word = with_bit(*word);
        }
        let rest = self.rest.get_or_insert_default();
        let length = rest.len().max(index - 1);
        rest.resize(length, 0);
        rest[index - 2] = with_bit(rest[index - 2]);
        while rest.pop_if(|word| *word == 0).is_some() {}
        self.rest.take_if(|rest| rest.is_empty());
    }

    /// Whether every tag of `other` is in this set.
    #[inline]
    pub fn contains_all(&self, other: &Self) -> bool {
        let has_word = |(index, &word): (usize, &u64)| self.rest().get(index).unwrap_or(&0) & word == word;
        (other.first[0] & !self.first[0]) | (other.first[1] & !self.first[1]) == 0
            && (other.rest.is_none() || other.rest().iter().enumerate().all(has_word))
    }

    /// Whether the sets share a tag.
    #[inline]
    pub fn intersects(&self, other: &Self) -> bool {
        (other.first[0] & self.first[0]) | (other.first[1] & self.first[1]) != 0
            || other.rest.is_some() && self.rest().iter().zip(other.rest()).any(|(left, right)| left & right != 0)
    }

    /// Whether the set is empty.
    pub fn is_empty(&self) -> bool {
        self.first == [0; 2] && self.rest.is_none()
    }

    /// Returns the tags, in the order of their ids.
    pub fn iter(&self) -> impl Iterator<Item = TagId> + '_ {
        self.first.iter().chain(self.rest()).zip(0u32..).flat_map(|(&word, index)| {
            std::iter::successors(Some(word), |rest| Some(rest & rest.wrapping_sub(1)))
                .take_while(|&rest| rest != 0)
                .map(move |rest| TagId(index * 64 + rest.trailing_zeros()))
        })
    }

    #[inline]
    fn rest(&self) -> &[u64] {
        self.rest.as_ref().map_or(&[], |rest| rest)
    }
}

impl Extend<TagId> for TagSet {
    fn extend<I: IntoIterator<Item = TagId>>(&mut self, tags: I) {
        tags.into_iter().for_each(|tag| self.set(tag, true));
    }
}

impl FromIterator<TagId> for TagSet {
    fn from_iter<I: IntoIterator<Item = TagId>>(tags: I) -> Self {
        let mut set = Self::default();
        set.extend(tags);
        set
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equal_sets_compare_equal_however_they_were_built() {
        let mut set: TagSet = [3, 64, 700].map(TagId).into_iter().collect();
        assert_eq!(set.iter().collect::<Vec<_>>(), [3, 64, 700].map(TagId));
        let small: TagSet = [TagId(3)].into_iter().collect();
        assert!(set.contains_all(&small) && !small.contains_all(&set) && small.intersects(&set));
        set.set(TagId(700), false);
        set.set(TagId(64), false);
        assert_eq!(set, small);
    }
}
