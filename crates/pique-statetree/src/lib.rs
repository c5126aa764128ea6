//! State trees.
