//! A game's own world. The rest of the game could not follow it back in time, so its past is shown in a copy, and
//! only at the moments that were kept.

use pique::{Command, Error, Pack, Snapshot, World, inspect};

use super::moments::Moments;
use super::{Mode, Source, Span};

/// What lasts from one update to the next.
#[derive(Default)]
pub struct GameHistory {
    moments: Moments<Snapshot>,
    /// The copy, while the past is being looked at.
    past: Option<World>,
    head: u64,
}

pub struct Game<'a> {
    world: &'a mut World,
    step: &'a mut dyn FnMut(&mut World),
    history: &'a mut GameHistory,
}

impl<'a> Game<'a> {
    pub fn new(world: &'a mut World, step: &'a mut dyn FnMut(&mut World), history: &'a mut GameHistory) -> Self {
        Self { world, step, history }
    }

    /// Keeps the present. If the game has rolled its world back, this gives the tick that it is now at.
    pub fn catch_up(&mut self) -> Option<u64> {
        let (tick, history) = (self.world.tick(), &mut *self.history);
        let has_gone_back = tick < std::mem::replace(&mut history.head, tick);
        if has_gone_back {
            history.past = None;
            history.moments.forget_from(tick);
        }
        history.moments.offer(self.world, 1, || self.world.snapshot());
        has_gone_back.then_some(tick)
    }
}

impl Source for Game<'_> {
    fn mode(&self) -> Mode {
        Mode::Game
    }

    fn title(&self) -> &str {
        "Live game"
    }

    fn world(&self) -> &World {
        self.history.past.as_ref().unwrap_or(self.world)
    }

    fn span(&self) -> Span {
        let head = self.world.tick();
        Span { first: self.history.moments.first_tick().unwrap_or(head), head, end: head }
    }

    fn step(&mut self) -> Result<bool, Error> {
        match &self.history.past {
            Some(past) => self.jump_toward(self.history.moments.after(past.tick()).unwrap_or(u64::MAX)),
            None => {
                (self.step)(self.world);
                self.catch_up();
                Ok(true)
            }
        }
    }

    fn jump_toward(&mut self, tick: u64) -> Result<bool, Error> {
        let history = &mut *self.history;
        history.past = None;
        let moment = history.moments.before(tick).filter(|_| tick < self.world.tick());
        if let Some(((at, snapshot), mut past)) = moment.zip(inspect::twin(self.world)) {
            if past.restore(snapshot).is_err() {
                while history.moments.first_tick().is_some_and(|first| first <= at) && history.moments.forget_first() {}
                return Err(Error::BadValue("the game has replaced its world since that moment".to_owned()));
            }
            history.past = Some(past);
        }
        Ok(true)
    }

    fn call(&mut self, command: Command) -> Result<(), Error> {
        if self.history.past.is_some() {
            return Err(Error::BadValue("a game's past cannot be changed: go to the end of the timeline".to_owned()));
        }
        self.world.call(command)
    }

    fn reload(&mut self, pack: &Pack) -> Result<(), Error> {
        self.world.reload(pack)?;
        self.history.past = None;
        Ok(())
    }
}
