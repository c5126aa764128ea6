//! Step 4, complete or cancel: agents finish or leave their roles, and activations end.
//!
//! This is no phase of its own, since any ordered step can end a role. Every way out of a role is [`leave()`].
//!
//! | The agent leaves as | When | From |
//! | --- | --- | --- |
//! | `Completed`, `Cancelled` | The activation ends | [`end_activation`] |
//! | `Interrupted` | Another interest, or a state of its own tree, has a higher priority | `claim/join.rs`, `act/think.rs` |
//! | `Unreachable` | Its walk to the instance fails, or it cannot touch that, or is parted from it | `act/think.rs`, [`leave_as_parted`] |
//! | `Quit` | The role's tree fails or times out, a `Leave` runs, or a player uses something else | `act/think.rs`, [`quit_role`], `claim/forced_use.rs` |
//! | `Displaced` | A player takes its place | `claim/forced_use.rs` |
//! | `Ineligible` | It no longer passes `eligible` | [`eject_if_ineligible`] |
//! | `KnockedOut`, `Despawned` | It is knocked out, or despawns | `lifecycle/agents.rs` |
//! | `Promoted` | It moves to a role that is short of members | [`refill_or_cancel`] |
//!
//! Every activation ends in [`end_activation`]. It is cancelled from two places: by [`refill_or_cancel`], when too few
//! members are left, and by `lifecycle::remove_instance`, when its instance is removed.

mod end;
mod leave;
mod refill;

pub(crate) use end::{ActivationResult, end_activation, finish_role};
pub(crate) use leave::{
    eject_if_ineligible, leave, leave_and_refill, leave_as_parted, leave_if_out_of_touch, quit_role,
};
pub(crate) use refill::refill_or_cancel;
