//! The promises of `pique-statetree`, through its public API.

mod host;
mod states;
