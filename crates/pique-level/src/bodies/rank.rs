//! The ranks that decide which of two bodies has the right of way.

/// The maximum number of bodies through which a push is passed on.
const MAX_PUSH_CHAIN: u8 = 40;

/// A body's priority in a crowd. The lower rank has the right of way, and the slot breaks ties.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Rank {
    pub class: RankClass,
    pub centimetres: i32,
    pub slot: u32,
    pub pushes: u8,
}

/// The most significant part of a [`Rank`], from the highest priority to the lowest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum RankClass {
    /// The body overlaps another, and needs room to get clear.
    Separating,
    Anchored,
    Walking,
    /// The body had the right of way and made no progress, so it lets the others try.
    Deferring,
    Returning,
    #[default]
    Standing,
}

impl Rank {
    pub fn separating(slot: u32) -> Self {
        Self { class: RankClass::Separating, slot, ..Self::default() }
    }

    /// Returns the rank of a body that gives way to this rank, or `None` if the push has already been passed on too
    /// often.
    pub fn passed_on(self) -> Option<Self> {
        (self.pushes < MAX_PUSH_CHAIN).then_some(Self { pushes: self.pushes.wrapping_add(1), ..self })
    }
}
