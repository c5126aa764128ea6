//! Changes values in a RON file, and keeps its comments and its layout. The inspector's editor and the `--set` of a
//! sweep use it. It is not part of Pique's API.
#![allow(missing_docs, reason = "this crate is internal")]

mod comments;
mod difference;
mod splice;
mod syntax;

pub use splice::{Change, has_multiline_string, splice};
pub use syntax::{Key, Node, Shape, normalise_line_breaks, parse};
