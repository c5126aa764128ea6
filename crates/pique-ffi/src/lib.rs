//! The C interface. `include/pique.h` is generated from it, and `docs/c-interface.md` is its manual.
//!
//! # Safety
//!
//! Every function has the same contract. A pointer is null, or is aligned and points to what its type says, as many
//! times as its count says. Text ends in a zero byte. Nothing that is pointed to changes during the call.
//!
//! A function takes hold of all its pointers, through [`pointers`], before it changes anything.

mod agents;
mod asking;
mod bodies;
mod changes;
mod events;
mod handles;
mod lending;
mod packs;
mod pointers;
mod sight;
mod status;
#[cfg(test)]
mod tests;
mod worlds;
