//! Lets a game's action or task reach the world that is calling it, through a handle of its own.

use std::cell::Cell;

use pique::{Command, View};

use crate::handles::PiqueWorld;
use crate::status::{CallResult, Failure, PIQUE_STALE_HANDLE, PiqueStatus, guard};

/// The handle that stands for the world which is calling this thread's callback.
pub(crate) const CALLING_WORLD: PiqueWorld = 1 << 47;

type Lent<'a, 'b> = (View<'a>, &'b mut Vec<Command>);

thread_local! {
    /// This points to a `Lent` while a callback runs, and is null otherwise.
    static LENT: Cell<*mut ()> = const { Cell::new(std::ptr::null_mut()) };
}

/// Runs a callback, during which [`CALLING_WORLD`] reads this view and queues on this list.
pub(crate) fn lend_world<T>(view: View<'_>, commands: &mut Vec<Command>, callback: impl FnOnce() -> T) -> T {
    let mut lent: Lent<'_, '_> = (view, commands);
    // A callback may step another world, whose callbacks then run inside it.
    let outer = LENT.replace((&raw mut lent).cast());
    let result = callback();
    LENT.set(outer);
    result
}

pub(crate) fn with_calling_world(body: impl FnOnce(View<'_>, &mut Vec<Command>) -> CallResult) -> PiqueStatus {
    // SAFETY: a pointer that is not null leads into a `lend_world` further up this thread's stack, and `body` cannot keep
    // what it borrows.
    guard(|| match unsafe { LENT.get().cast::<Lent<'_, '_>>().as_mut() } {
        Some((view, commands)) => body(*view, commands),
        None => {
            Err(Failure(PIQUE_STALE_HANDLE, "a call's `world` is good only in its callback, on its thread".to_owned()))
        }
    })
}
