//! Sets of tags, stored as bits.

use smallvec::SmallVec;

use crate::TagId;

/// A set of tags. A pack's first 128 tags need no allocation.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct TagSet(SmallVec<[u64; 2]>);

impl TagSet {
    /// Whether the tag is in the set.
    pub fn contains(&self, tag: TagId) -> bool {
        self.word(tag.index() / 64) >> (tag.0 % 64) & 1 == 1
    }

    /// Puts the tag in the set, or takes it out.
    pub fn set(&mut self, tag: TagId, present: bool) {
        let (word, bit) = (tag.index() / 64, tag.0 % 64);
        if self.0.len() <= word {
            self.0.resize(word + 1, 0);
        }
        self.0[word] = self.0[word] & !(1 << bit) | u64::from(present) << bit;
        // Trailing zero words are dropped, so that equal sets are stored alike and hash alike.
        while self.0.last() == Some(&0) {
            self.0.pop();
        }
    }

    /// Whether every tag of `other` is in this set.
    pub fn contains_all(&self, other: &Self) -> bool {
        other.0.iter().enumerate().all(|(index, &word)| self.word(index) & word == word)
    }

    /// Whether the sets share a tag.
    pub fn intersects(&self, other: &Self) -> bool {
        self.0.iter().zip(&other.0).any(|(left, right)| left & right != 0)
    }

    /// Whether the set is empty.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Returns the tags, in the order of their ids.
    pub fn iter(&self) -> impl Iterator<Item = TagId> + '_ {
        self.0.iter().zip(0u32..).flat_map(|(&word, index)| {
            std::iter::successors(Some(word), |rest| Some(rest & rest.wrapping_sub(1)))
                .take_while(|&rest| rest != 0)
                .map(move |rest| TagId(index * 64 + rest.trailing_zeros()))
        })
    }

    fn word(&self, index: usize) -> u64 {
        self.0.get(index).copied().unwrap_or(0)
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
