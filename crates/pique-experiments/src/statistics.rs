//! Rates and means, with their 95% confidence intervals.

use statrs::distribution::{ContinuousCDF, StudentsT};
use statrs::statistics::Statistics;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimate {
    pub value: f64,
    /// The lower and the upper end of the interval. A mean of one sample has none.
    pub interval: Option<[f64; 2]>,
}

/// Estimates a rate, with Wilson's interval, which stays sensible near 0 and 1.
pub fn rate(successes: usize, trials: usize) -> Estimate {
    const Z: f64 = 1.959_963_984_540_054;
    let (count, value) = (trials as f64, successes as f64 / trials as f64);
    let (middle, scale) = (value + Z * Z / (2.0 * count), 1.0 + Z * Z / count);
    let half = Z * (value * (1.0 - value) / count + Z * Z / (4.0 * count * count)).sqrt();
    Estimate { value, interval: Some([middle - half, middle + half].map(|end| (end / scale).clamp(0.0, 1.0))) }
}

/// Estimates the mean of samples that cannot be negative, with Student's interval. It is `None` if there are no samples.
pub fn mean(samples: &[f64]) -> Option<Estimate> {
    let (count, value) = (samples.len() as f64, samples.mean());
    let interval = StudentsT::new(0.0, 1.0, count - 1.0).ok().map(|distribution| {
        let half = distribution.inverse_cdf(0.975) * samples.std_dev() / count.sqrt();
        [(value - half).max(0.0), value + half]
    });
    (!samples.is_empty()).then_some(Estimate { value, interval })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rounded(estimate: Estimate) -> [f64; 3] {
        let [low, high] = estimate.interval.unwrap();
        [low, estimate.value, high].map(|it| (it * 1000.0).round() / 1000.0)
    }

    #[test]
    fn intervals_are_those_of_the_tables() {
        assert_eq!(rounded(rate(0, 10)), [0.0, 0.0, 0.278]);
        assert_eq!(rounded(rate(50, 100)), [0.404, 0.5, 0.596]);
        // Student's t for four degrees of freedom is 2.776.
        assert_eq!(rounded(mean(&[1.0, 2.0, 3.0, 4.0, 5.0]).unwrap()), [1.037, 3.0, 4.963]);
        assert_eq!(mean(&[2.0]), Some(Estimate { value: 2.0, interval: None }));
        assert_eq!(mean(&[]), None);
    }
}
