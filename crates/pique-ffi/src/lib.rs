//! The C interface. `include/pique.h` is generated from it, and `docs/c-interface.md` is its manual.
//!
//! # Safety
//!
//! Every function has the same contract. A pointer is null, or is aligned and points to what its type says, as many
//! times as its count says. Text ends in a zero byte. Nothing that is pointed to changes during the call.
//!
//! A function checks all its pointers, through [`pointers`], before it changes anything.

mod agents;
mod ask_why;
mod bodies;
mod buffers;
mod callbacks;
mod changes;
mod events;
mod extensions;
mod fixtures;
mod handles;
#[cfg(feature = "inspector")]
mod inspector;
mod observers;
mod packs;
mod pointers;
mod prompts;
mod replays;
mod sight;
mod states;
mod status;
mod streaming;
#[cfg(test)]
mod tests;
mod worlds;
