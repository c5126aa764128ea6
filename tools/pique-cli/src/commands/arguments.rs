//! The kinds of argument that several commands take.

/// A list of seeds. It has a name so that clap takes it for one value.
pub type Seeds = Vec<u64>;

pub fn parse_seconds(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|seconds| (0.0..=1e9).contains(seconds)).ok_or("it must be a number from 0 to 1000000000")
}
