//! The factors of a state's utility, and their response curves.

use pique_core::source::Located;
use serde::{Deserialize, Serialize};

/// Turns a score into a factor of utility.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename = "curve", deny_unknown_fields)]
#[non_exhaustive]
pub enum Curve {
    /// The factor is the score itself.
    #[default]
    Linear,
    /// The factor is one minus the score.
    Inverse,
    /// The factor is the score raised to this power, which must be above 0.
    Power(f64),
    /// An S-shaped curve from 0 to 1.
    Logistic {
        /// The score that gives one half.
        midpoint: f64,
        /// How sharply the curve rises. A negative steepness makes it fall.
        steepness: f64,
    },
    /// The factor is 1 from this score up, and 0 below it.
    Step(f64),
    /// Straight lines join these `(score, factor)` points, which are in rising order of score. The curve is flat beyond
    /// the ends.
    Points(Vec<(f64, f64)>),
}

impl Curve {
    /// Returns the factor for a score, which is always finite and at least 0. A score of NaN gives 0.
    pub fn apply(&self, score: f64) -> f64 {
        let factor = match *self {
            _ if score.is_nan() => 0.0,
            Self::Linear => score,
            Self::Inverse => 1.0 - score,
            Self::Power(power) => libm::pow(score.max(0.0), power),
            Self::Logistic { midpoint, steepness } => 1.0 / (1.0 + libm::exp(steepness * (midpoint - score))),
            Self::Step(threshold) => f64::from(score >= threshold),
            Self::Points(ref points) => {
                let (below, above) = points.split_at(points.partition_point(|point| point.0 <= score));
                match (below.last(), above.first()) {
                    (Some(low), Some(high)) => low.1 + (high.1 - low.1) * (score - low.0) / (high.0 - low.0),
                    (low, high) => low.or(high).map_or(0.0, |end| end.1),
                }
            }
        };
        if factor > 0.0 { factor.min(f64::MAX) } else { 0.0 }
    }

    /// Returns an error message if the curve's numbers are invalid.
    pub(crate) fn error(&self) -> Option<&'static str> {
        let finite = |numbers: [f64; 2]| numbers.iter().all(|number| number.is_finite());
        let (is_valid, rule) = match *self {
            Self::Linear | Self::Inverse => return None,
            Self::Power(power) => (power.is_finite() && power > 0.0, "a power must be finite and above 0"),
            Self::Logistic { midpoint, steepness } => (finite([midpoint, steepness]), "a curve must be finite"),
            Self::Step(threshold) => (threshold.is_finite(), "a curve must be finite"),
            Self::Points(ref points) => (
                !points.is_empty()
                    && points.iter().all(|&point| finite(point.into()))
                    && points.is_sorted_by(|low, high| low.0 < high.0),
                "a curve needs one or more finite points, in rising order of score",
            ),
        };
        (!is_valid).then_some(rule)
    }
}

/// One factor of a state's utility: a score that is scaled to a range and then passed through a curve.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[must_use]
pub struct Consideration<Score> {
    pub(crate) score: Score,
    #[serde(default)]
    pub(crate) range: Option<Located<(f64, f64)>>,
    #[serde(default)]
    pub(crate) curve: Located<Curve>,
}

impl<Score> Consideration<Score> {
    /// Returns a factor that is the score itself.
    pub fn new(score: Score) -> Self {
        Self { score, range: None, curve: Curve::Linear.into() }
    }

    /// Scales the score so that `zero` gives 0 and `one` gives 1, and clamps the result to that range. The two must
    /// differ.
    pub fn range(self, zero: f64, one: f64) -> Self {
        Self { range: Some((zero, one).into()), ..self }
    }

    /// Sets the curve.
    pub fn curve(self, curve: Curve) -> Self {
        Self { curve: curve.into(), ..self }
    }

    pub(crate) fn factor(&self, score: f64) -> f64 {
        let scale = |&(zero, one): &(f64, f64)| ((score - zero) / (one - zero)).clamp(0.0, 1.0);
        self.curve.apply(self.range.as_deref().map_or(score, scale))
    }
}
