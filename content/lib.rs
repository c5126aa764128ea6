//! Internal to Pique. A package can hold only files below its own folder, so the built-in packs are a crate.

/// What `pique demo` plays.
pub const DEMO: &str = include_str!("demo/night_watch.ron");

/// The definitions of the benchmark city.
pub const CITY: &str = include_str!("city/city.ron");
