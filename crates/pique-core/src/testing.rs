//! How much work the slowest tests of the workspace do.

/// Returns the `n` for which a slow test tries one in `n` of its seeds or ticks.
///
/// It is 5 in an ordinary run, and 1 when the environment has `PIQUE_THOROUGH`, which `.ci/run` sets.
pub fn sampling() -> u32 {
    if std::env::var_os("PIQUE_THOROUGH").is_some() { 1 } else { 5 }
}

/// Returns the part of a thorough run's count that this run tries.
pub fn sampled(count: u32) -> u32 {
    count.div_ceil(sampling())
}
