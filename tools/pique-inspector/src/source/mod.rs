//! The three things that can be inspected, each with its own way of going back in time.

mod game;
mod moments;
mod recording;
mod rehearsal;

use pique::{Command, Error, Pack, Scenario, World};
use serde::Serialize;

pub use game::{Game, GameHistory};
pub use recording::Recording;
pub use rehearsal::Rehearsal;

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    Scenario,
    Replay,
    Game,
}

/// The ticks of the timeline.
#[derive(Serialize)]
pub struct Span {
    pub first: u64,
    /// The furthest that has been run.
    pub head: u64,
    /// The furthest that can be gone to.
    pub end: u64,
}

fn cannot<T>(what: &str) -> Result<T, Error> {
    Err(Error::BadValue(format!("this world cannot be {what}")))
}

pub trait Source {
    fn mode(&self) -> Mode;

    fn title(&self) -> &str;

    /// The world at the moment that is being looked at.
    fn world(&self) -> &World;

    fn span(&self) -> Span;

    /// Says whether there was a step to take.
    fn step(&mut self) -> Result<bool, Error>;

    /// Goes to the nearest kept moment at or before a tick, unless the present is nearer. Says whether that is as near
    /// as it can come, or else steps will take it the rest of the way.
    fn jump_toward(&mut self, tick: u64) -> Result<bool, Error>;

    /// Changes the world now. What had been run beyond this moment is forgotten.
    fn call(&mut self, _: Command) -> Result<(), Error> {
        cannot("changed")
    }

    fn forget_future(&mut self) {}

    fn reload(&mut self, _: &Pack) -> Result<(), Error> {
        cannot("reloaded")
    }

    fn restart(&mut self, _: &Scenario) -> Result<(), Error> {
        cannot("restarted")
    }
}
