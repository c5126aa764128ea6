//! Recording what comes from the game.

use xxhash_rust::xxh3::xxh3_64;

use super::World;
use crate::Replay;
use crate::api::Untimed;
use crate::pack::Bundle;
use crate::replay::{Check, Input, Recorder};

/// A recording hashes the whole state at every tick up to this many agents and interests, and beyond that less often.
const HASHED_IN_A_TICK: usize = 1000;

impl World {
    /// Starts to record, in place of any recording under way: the world as it is, its pack and level, and from now on
    /// every call, and every answer from the game's own code and surroundings.
    pub fn start_recording(&mut self) {
        self.setup.tape.record();
        self.recorder = Some(Recorder::new(
            &Bundle::of(&self.setup.content, self.setup.plan.as_deref(), self.setup.settings.level.as_ref()),
            &self.save(),
        ));
    }

    /// What has been recorded so far. The recording goes on.
    pub fn recording(&self) -> Option<Replay> {
        self.recorder.as_ref().map(Recorder::replay)
    }

    /// Ends the recording, and gives it.
    pub fn stop_recording(&mut self) -> Option<Replay> {
        self.setup.tape.stop();
        self.recorder.take().map(|recorder| recorder.replay())
    }

    pub(super) fn record(&mut self, input: impl FnOnce(&Self) -> Input) {
        if let Some(mut recorder) = self.recorder.take() {
            recorder.add(input(self), &self.setup.tape, self.tick());
            self.recorder = Some(recorder);
        }
    }

    /// What a replay of the last step is held to. `is_thorough` says whether the whole state is hashed.
    pub(crate) fn check(&self, is_thorough: Option<bool>) -> Check {
        let period = (self.state.agents.len() + self.state.by_id.len()).div_ceil(HASHED_IN_A_TICK).max(1) as u64;
        let events: Vec<Untimed> = self.events().iter().map(Untimed::from).collect();
        let requests: Vec<_> = self.requests().iter().map(|request| (request.ticket, &request.kind)).collect();
        let hash = |bytes: postcard::Result<Vec<u8>>| xxh3_64(&bytes.unwrap_or_default());
        Check {
            events: hash(postcard::to_stdvec(&(events, requests))),
            positions: hash(postcard::to_stdvec(self.state.bodies.positions())),
            state: is_thorough.unwrap_or(self.tick().is_multiple_of(period)).then(|| self.state_hash()),
        }
    }
}
