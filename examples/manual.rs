//! Runs the Rust snippets of the manual as tests.

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
#[doc = include_str!("../docs/getting-started.md")]
#[doc = include_str!("../docs/inspector.md")]
#[doc = include_str!("../docs/integration.md")]
#[doc = include_str!("../docs/library.md")]
struct Manual;
