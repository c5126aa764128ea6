//! The exports that `run.js` calls. Bytes are passed one at a time, so that no pointer has to be shared.
#![allow(unsafe_code, reason = "wasm exports only what has a fixed name, and these names clash with no other symbol")]

use std::cell::RefCell;
use std::collections::VecDeque;

thread_local! {
    static QUEUE: RefCell<VecDeque<u8>> = const { RefCell::new(VecDeque::new()) };
}

/// Appends one byte of the save to continue from.
#[unsafe(no_mangle)]
pub extern "C" fn pique_give(byte: u8) {
    QUEUE.with_borrow_mut(|queue| queue.push_back(byte));
}

/// Plays the scenario, from the save if one was given. Afterwards `pique_take` returns the hashes, a zero byte and the
/// save. If this returns false, `pique_take` returns the error message instead.
#[unsafe(no_mangle)]
pub extern "C" fn pique_play() -> bool {
    let given = Vec::from(QUEUE.take());
    let played = crate::play((!given.is_empty()).then_some(&given), pique::Threads::none());
    QUEUE.set(match &played {
        Ok(outcome) => [outcome.hashes.as_bytes(), &[0], outcome.save.as_bytes()].concat().into(),
        Err(error) => error.to_string().into_bytes().into(),
    });
    played.is_ok()
}

/// Returns the next byte of the result, or -1 at its end.
#[unsafe(no_mangle)]
pub extern "C" fn pique_take() -> i32 {
    QUEUE.with_borrow_mut(|queue| queue.pop_front().map_or(-1, i32::from))
}
