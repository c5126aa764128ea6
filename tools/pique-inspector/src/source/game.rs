//! A live game's world. The rest of the game could not follow the world back in time, so the past is shown in a copy,
//! and only at the ticks that have a checkpoint.

use pique::{Command, Error, Pack, Snapshot, World, inspect};

use super::checkpoints::Checkpoints;
use super::{Mode, Source, Span};

/// The state that is kept from one update to the next.
#[derive(Default)]
pub struct GameHistory {
    checkpoints: Checkpoints<Snapshot>,
    /// The copy of the world, while the past is being shown.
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

    /// Offers the current tick as a checkpoint. Returns that tick if the game has rolled its world back.
    pub fn catch_up(&mut self) -> Option<u64> {
        let (tick, history) = (self.world.tick(), &mut *self.history);
        let has_gone_back = tick < std::mem::replace(&mut history.head, tick);
        if has_gone_back {
            history.past = None;
            history.checkpoints.forget_from(tick);
        }
        history.checkpoints.offer(self.world, 1, || self.world.snapshot());
        // A game cannot be run again, so the ticks in which sounds are made are the ones worth keeping for "why not?".
        if !inspect::sounds(self.world).is_empty() {
            history.checkpoints.favour(tick);
        }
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
        Span { first: self.history.checkpoints.first_tick().unwrap_or(head), head, end: head }
    }

    fn step(&mut self) -> Result<bool, Error> {
        match &self.history.past {
            Some(past) => self.jump_toward(self.history.checkpoints.after(past.tick()).unwrap_or(u64::MAX)),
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
        let checkpoint = history.checkpoints.before(tick).filter(|_| tick < self.world.tick());
        if let Some(((at, snapshot), mut past)) = checkpoint.zip(inspect::twin(self.world)) {
            if past.restore(snapshot).is_err() {
                while history.checkpoints.first_tick().is_some_and(|first| first <= at)
                    && history.checkpoints.forget_first()
                {}
                return Err(Error::BadValue("the game has replaced its world since that moment".to_owned()));
            }
            history.past = Some(past);
        }
        Ok(true)
    }

    fn look_back(&mut self, tick: u64, look: &mut dyn FnMut(&World)) {
        let checkpoint = self.history.checkpoints.before(tick).filter(|checkpoint| checkpoint.0 == tick);
        if let Some(((_, snapshot), mut past)) = checkpoint.zip(inspect::twin(self.world))
            && past.restore(snapshot).is_ok()
        {
            look(&past);
        }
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
