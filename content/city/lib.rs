//! Internal to Pique: the definitions of the benchmark city.

/// The text of the pack's only file.
pub const TEXT: &str = include_str!("city.ron");
