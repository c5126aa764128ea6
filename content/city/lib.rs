//! Internal to Pique: the definitions of the benchmark city.

/// The pack's one file.
pub const TEXT: &str = include_str!("city.ron");
