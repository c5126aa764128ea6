//! Status codes, and the guard that every call runs in.

use std::ffi::c_char;
use std::panic::{AssertUnwindSafe, catch_unwind};

use pique::{Error, LoadError};

use crate::buffers::{Buffer, last_lent, lend_text};

/// How a call ended: one of the constants from `PIQUE_OK` on. Take one that you do not know as a failure.
pub type PiqueStatus = i32;

/// It was done.
pub const PIQUE_OK: PiqueStatus = 0;
/// A pointer that is needed was null.
pub const PIQUE_NULL_POINTER: PiqueStatus = 1;
/// A handle stands for nothing, or for something that has gone.
pub const PIQUE_STALE_HANDLE: PiqueStatus = 2;
/// The pack or the level has nothing of that name.
pub const PIQUE_UNKNOWN_NAME: PiqueStatus = 3;
/// A value is out of range, not finite, of the wrong type, or not UTF-8.
pub const PIQUE_BAD_VALUE: PiqueStatus = 4;
/// An agent could not be given a seat, which is also an event, or a link.
pub const PIQUE_REFUSED: PiqueStatus = 5;
/// A pack, a level or a list of actions has errors. The message gives each, with its place.
pub const PIQUE_BAD_CONTENT: PiqueStatus = 6;
/// A save, a replay or an area is damaged, or is newer than this library.
pub const PIQUE_BAD_SAVE: PiqueStatus = 7;
/// The world is in another call: on another thread, or the one that this callback came from.
pub const PIQUE_BUSY: PiqueStatus = 8;
/// Pique has a bug. A world that met it refuses every later call but `pique_world_free`.
pub const PIQUE_PANICKED: PiqueStatus = 9;

/// A step of a replay came out otherwise than it was recorded.
pub const PIQUE_DIVERGED: PiqueStatus = 10;

pub(crate) struct Failure(pub PiqueStatus, pub String);

pub(crate) type CallResult<T = ()> = Result<T, Failure>;

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let status = match error {
            Error::Diverged { .. } => PIQUE_DIVERGED,
            Error::StaleAgent | Error::StaleInterest | Error::StaleObserver => PIQUE_STALE_HANDLE,
            Error::Unknown { .. } => PIQUE_UNKNOWN_NAME,
            Error::Refused(_) => PIQUE_REFUSED,
            Error::Level(_) => PIQUE_BAD_CONTENT,
            Error::File(_) => PIQUE_BAD_SAVE,
            _ => PIQUE_BAD_VALUE,
        };
        Self(status, error.to_string())
    }
}

impl From<LoadError> for Failure {
    fn from(error: LoadError) -> Self {
        Self(PIQUE_BAD_CONTENT, error.to_string())
    }
}

/// Runs a call's body, so that no panic crosses into C.
pub(crate) fn guard(body: impl FnOnce() -> CallResult) -> PiqueStatus {
    let outcome = catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(Failure(PIQUE_PANICKED, format!("Pique has a bug: {}", text.unwrap_or("a panic"))))
    });
    let Err(Failure(status, message)) = outcome else { return PIQUE_OK };
    lend_text(Buffer::Error, &message);
    status
}

/// Lends the message of this thread's last call that failed. It is never null.
#[unsafe(no_mangle)]
pub extern "C" fn pique_last_error() -> *const c_char {
    last_lent(Buffer::Error)
}

/// The library's version, such as "0.1.1". It lasts for ever.
#[unsafe(no_mangle)]
pub extern "C" fn pique_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

/// The value that a constant stands for. `what` names the kind of constant in the message.
pub(crate) fn from_constant<T: Copy>(table: &[(u32, T)], constant: u32, what: &str) -> CallResult<T> {
    let found = table.iter().find(|entry| entry.0 == constant).map(|entry| entry.1);
    found.ok_or_else(|| Failure(PIQUE_BAD_VALUE, format!("{constant} is not {what}")))
}
