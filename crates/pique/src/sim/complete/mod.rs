//! Step 4, complete or cancel: agents finish or leave their roles, and activations end.
//!
//! This is no phase of its own, since any ordered phase can end a role. Every way out of a role is [`leave()`]. After
//! it, [`refill_or_cancel`] decides what becomes of the other members. Every activation ends in [`end_activation`].

mod end;
mod leave;
mod refill;

pub(crate) use end::{ActivationResult, end_activation, finish_role};
pub(crate) use leave::{eject_if_ineligible, leave, leave_and_refill, quit_role};
pub(crate) use refill::refill_or_cancel;
