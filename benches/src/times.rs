//! A series of timed ticks.

use std::time::{Duration, Instant};

/// How long each of some ticks took.
#[derive(Clone, Debug, Default)]
pub struct Times(Vec<Duration>);

impl Times {
    /// Times one more.
    pub fn time<T>(&mut self, tick: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let result = tick();
        self.push(start.elapsed());
        result
    }

    /// Adds one that was timed elsewhere.
    pub fn push(&mut self, time: Duration) {
        self.0.push(time);
    }

    /// The milliseconds that `percent` of them were within, or 0 if there are none.
    pub fn percentile_ms(&self, percent: usize) -> f64 {
        milliseconds(percentile(&self.0, percent))
    }

    /// The median, in milliseconds.
    pub fn median_ms(&self) -> f64 {
        self.percentile_ms(50)
    }
}

/// By nearest rank, so it is always one of the values.
pub(crate) fn percentile<T: Copy + Default + Ord>(values: &[T], percent: usize) -> T {
    let mut sorted = values.to_vec();
    sorted.sort_unstable();
    sorted.get((sorted.len() * percent).div_ceil(100).saturating_sub(1)).copied().unwrap_or_default()
}

pub(crate) fn milliseconds(time: Duration) -> f64 {
    time.as_nanos() as f64 / 1e6
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentiles_go_by_nearest_rank() {
        let values: Vec<u32> = (1..=300).rev().collect();
        assert_eq!([50, 99, 100].map(|percent| percentile(&values, percent)), [150, 297, 300]);
        assert_eq!((percentile(&[7], 50), percentile::<u32>(&[], 99)), (7, 0));
    }
}
