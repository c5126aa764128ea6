//! Deterministic random streams. Each use derives its own stream from a key, so that one roll never changes another.

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

/// Hashes a name to a key that is the same in every process and on every target.
pub fn key_of(name: impl AsRef<[u8]>) -> u64 {
    xxh3_64(name.as_ref())
}

/// A stream of random numbers. XXH3 is frozen by its specification, so stored runs keep their rolls.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Random(u64);

impl Random {
    /// Returns the stream for a seed.
    pub fn new(seed: u64) -> Self {
        Self(seed).keyed(0)
    }

    /// Derives an independent stream for one agent, purpose or event. This stream is not advanced.
    #[must_use]
    pub fn keyed(self, key: u64) -> Self {
        Self(xxh3_64_with_seed(&key.to_le_bytes(), self.0))
    }

    /// Returns the next 64 random bits.
    pub fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(1);
        xxh3_64(&self.0.to_le_bytes())
    }

    /// Returns the next number in `0..1`.
    pub fn unit(&mut self) -> f64 {
        (self.bits() >> 11) as f64 / (1u64 << 53) as f64
    }

    /// Returns the next whole number below `bound`, or 0 if `bound` is 0.
    pub fn below(&mut self, bound: u32) -> u32 {
        (((self.bits() >> 32) * u64::from(bound)) >> 32) as u32
    }

    /// Picks an index at random, in proportion to its weight. Returns `None` if no weight is positive.
    pub fn weighted(&mut self, weights: impl Iterator<Item = f64> + Clone) -> Option<usize> {
        let positive = weights.enumerate().filter(|&(_, weight)| weight > 0.0);
        let mut left = self.unit() * positive.clone().map(|(_, weight)| weight).sum::<f64>();
        let mut picked = None;
        for (index, weight) in positive {
            picked = Some(index);
            left -= weight;
            if left < 0.0 {
                break;
            }
        }
        picked
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn picks_follow_the_weights_and_skip_zero() {
        let mut random = Random::new(1);
        let mut counts = [0; 4];
        for _ in 0..4000 {
            counts[random.weighted([3.0, 0.0, 1.0, 0.0].into_iter()).unwrap()] += 1;
        }
        assert!((2900..3100).contains(&counts[0]), "{counts:?}");
        assert_eq!((counts[1], counts[3]), (0, 0));
        assert_eq!(random.weighted([0.0].into_iter()), None);
    }

    #[test]
    fn the_order_of_keys_matters() {
        assert_ne!(Random::new(0).keyed(1).keyed(2), Random::new(0).keyed(2).keyed(1));
    }
}
