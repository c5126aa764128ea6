//! The clock, and the conditions that wake a sleeping tree.

use std::ops::{BitOr, BitOrAssign};

use pique_core::{NEVER, Rate};
use serde::{Deserialize, Serialize};

/// When something next needs to be polled: at a tick, or after a change on one of 64 channels that the host defines.
/// `a | b` wakes for either.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Wake {
    deadline: u64,
    channels: u64,
}

impl Wake {
    /// Never wakes.
    pub const NEVER: Self = Self::at(NEVER);
    /// Wakes at every tick, because its deadline is 0.
    pub const EVERY_TICK: Self = Self::at(0);

    /// Wakes at that tick or any later one.
    #[inline]
    pub const fn at(deadline: u64) -> Self {
        Self { deadline, channels: 0 }
    }

    /// Wakes after a change on any channel whose bit is set.
    #[inline]
    pub const fn on(channels: u64) -> Self {
        Self { deadline: NEVER, channels }
    }

    /// Returns the first tick at which the wake is due even if nothing changes. `u64::MAX` means never.
    #[inline]
    pub const fn deadline(self) -> u64 {
        self.deadline
    }

    /// Returns the channels that the wake listens to.
    #[inline]
    pub const fn channels(self) -> u64 {
        self.channels
    }

    /// Whether the wake is due at the tick `now`, given the channels that have `changed`.
    #[inline]
    pub const fn is_due(self, now: u64, changed: u64) -> bool {
        (now >= self.deadline) | (self.channels & changed != 0)
    }
}

impl BitOr for Wake {
    type Output = Self;

    #[inline]
    fn bitor(self, other: Self) -> Self {
        Self { deadline: self.deadline.min(other.deadline), channels: self.channels | other.channels }
    }
}

impl BitOrAssign for Wake {
    #[inline]
    fn bitor_assign(&mut self, other: Self) {
        *self = *self | other;
    }
}

/// The current tick, and the rate that turns a definition's seconds into ticks. The default is tick 0 at 30 a second.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Clock {
    now: u64,
    rate: Rate,
}

impl Clock {
    /// Returns a clock at tick 0, or `None` unless the rate is from 1 to 1,000.
    pub fn new(ticks_per_second: f64) -> Option<Self> {
        Rate::new(ticks_per_second).map(|rate| Self { now: 0, rate })
    }

    #[doc(hidden)]
    #[inline]
    pub fn with_rate(now: u64, rate: Rate) -> Self {
        Self { now, rate }
    }

    /// Returns the same clock at another tick.
    #[inline]
    #[must_use]
    pub fn at(self, now: u64) -> Self {
        Self { now, ..self }
    }

    /// Returns the current tick.
    #[inline]
    pub fn now(self) -> u64 {
        self.now
    }

    /// Returns the tick that is nearest to `seconds` from now. A positive duration is at least one tick.
    #[inline]
    pub fn after(self, seconds: f64) -> u64 {
        self.rate.after(self.now, seconds)
    }
}
