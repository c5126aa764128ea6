//! A stream that is held back, for broadcast.

use std::collections::VecDeque;

use super::{Replica, Update, UpdateError};

/// Holds one observer's updates back by a number of ticks, so that a broadcast tells the players nothing.
///
/// One serves any number of viewers, and it needs no world, so it can run on a relay.
#[derive(Clone, Debug)]
pub struct DelayedFeed {
    delay: u64,
    waiting: VecDeque<Update>,
    released: Replica,
}

impl DelayedFeed {
    /// A feed that is this many ticks behind.
    pub fn new(ticks: u64) -> Self {
        Self { delay: ticks, waiting: VecDeque::new(), released: Replica::default() }
    }

    /// Takes the observer's next update.
    pub fn push(&mut self, update: Update) {
        self.waiting.push_back(update);
    }

    /// The next update that is old enough, now that the tick `now` has run. One that gives an error is dropped.
    pub fn pop(&mut self, now: u64) -> Result<Option<Update>, UpdateError> {
        let due = self.waiting.pop_front_if(|update| update.tick().saturating_add(self.delay) <= now);
        if let Some(update) = &due {
            self.released.apply(update)?;
        }
        self.released.forget_before(u64::MAX);
        Ok(due)
    }

    /// The whole view as of the last update released, for a viewer who joins late or has lost its place.
    pub fn catch_up(&self) -> Option<Update> {
        self.released.catch_up()
    }
}
