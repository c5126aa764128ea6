//! Internal to Pique: what `pique demo` plays.

/// The pack's one file.
pub const TEXT: &str = include_str!("night_watch.ron");
