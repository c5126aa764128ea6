//! A series of timed ticks.

use std::time::{Duration, Instant};

/// The duration of each tick in a series.
#[derive(Clone, Debug, Default)]
pub struct Times(Vec<Duration>);

impl Times {
    /// Runs a tick, and records its duration.
    pub fn time<T>(&mut self, tick: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let result = tick();
        self.push(start.elapsed());
        result
    }

    /// Records a tick that was timed elsewhere.
    pub fn push(&mut self, time: Duration) {
        self.0.push(time);
    }

    /// Returns a percentile of the durations in milliseconds, or 0 if there are none.
    pub fn percentile_ms(&self, percent: usize) -> f64 {
        milliseconds(percentile(&self.0, percent))
    }

    /// Returns the median duration, in milliseconds.
    pub fn median_ms(&self) -> f64 {
        self.percentile_ms(50)
    }
}

/// Returns a percentile by the nearest-rank method, so the result is always one of the values.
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
