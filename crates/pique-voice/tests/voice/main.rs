//! The tests of `pique-voice`, in one binary.

mod script;
