//! What only the `pique` command and the inspector need. The `unstable` feature turns it on, so a game does not compile
//! it. It is not part of the API, and may change in any version.

pub mod inspect;
pub mod tooling;
