//! The tests of `pique-core`, in one binary.

mod expressions;
mod source;
