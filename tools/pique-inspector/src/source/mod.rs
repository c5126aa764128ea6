//! The three sources of a world to inspect: a scenario, a replay and a live game. Each goes back in time in its own
//! way.

mod checkpoints;
mod game;
mod replay;
mod scenario;

use pique::{Command, Error, Pack, Scenario, World};
use serde::Serialize;

pub use game::{Game, GameHistory};
pub use replay::ReplayRun;
pub use scenario::ScenarioRun;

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
    /// The latest tick that has been run.
    pub head: u64,
    /// The latest tick that the page can seek to.
    pub end: u64,
}

fn cannot<T>(what: &str) -> Result<T, Error> {
    Err(Error::BadValue(format!("this world cannot be {what}")))
}

/// A world with a timeline.
pub trait Source {
    fn mode(&self) -> Mode;

    fn title(&self) -> &str;

    /// Returns the world at the tick that is being shown.
    fn world(&self) -> &World;

    fn span(&self) -> Span;

    /// Runs one step, and returns whether there was a step to run.
    fn step(&mut self) -> Result<bool, Error>;

    /// Goes to the nearest checkpoint at or before a tick, unless the current tick is nearer. Returns true if the
    /// source can get no closer, and false if the caller should step the rest of the way.
    fn jump_toward(&mut self, tick: u64) -> Result<bool, Error>;

    /// Shows `look` the world as it was at an earlier tick, if that can be had. The tick that is being shown stays.
    fn look_back(&mut self, tick: u64, look: &mut dyn FnMut(&World));

    /// Changes the world at the current tick, and discards whatever had been run after that tick.
    fn call(&mut self, _: Command) -> Result<(), Error> {
        cannot("changed")
    }

    fn forget_future(&mut self) {}

    fn rename(&mut self, _: &str) {}

    fn reload(&mut self, _: &Pack) -> Result<(), Error> {
        cannot("reloaded")
    }

    fn restart(&mut self, _: &Scenario) -> Result<(), Error> {
        cannot("restarted")
    }
}
