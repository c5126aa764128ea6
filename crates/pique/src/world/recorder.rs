//! Writes down everything that comes from the game, while a recording is being made. `replay` plays it back.

use std::ops::Range;

use pique_core::Name;
use pique_core::action::Line;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::World;
use crate::api::{Command, EventKind, RequestKind, Ticket, UntimedEvent};
use crate::pack::ReplayBundle;

/// The format in which replays are written.
pub(crate) const REPLAY_FORMAT: u32 = 2;
/// A recording hashes the whole state at every tick up to this many agents and interests, and beyond that less often.
const HASHED_IN_A_TICK: usize = 1000;

/// One thing that the game did. Replays hold an input by its place in this list, so new kinds go at the end.
#[derive(Serialize, Deserialize)]
pub(crate) enum Input {
    Call(Command),
    Rays(Vec<Option<f32>>),
    /// The game stepped the world, with the commands that other threads had sent, and perhaps with its own
    /// surroundings.
    Step {
        commands: Vec<Command>,
        is_lent: bool,
        check: StepCheck,
    },
    Reload(ReplayBundle),
    /// The game restored a snapshot. This has the pack, if that changed with it, and the state as a save.
    Restore(Option<ReplayBundle>, Vec<u8>),
    /// The game took out the area between these corners.
    TakeArea([[f32; 3]; 2]),
    /// The game put back the area with these bytes.
    PutBack(Vec<u8>),
}

/// Hashes of how a step came out, which a replay has to match.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct StepCheck {
    pub events: u64,
    pub positions: u64,
    pub state: Option<u64>,
}

/// A replay's content as it grows: the pack, the starting save, and then each input with the game's answers during it.
pub(crate) struct Recorder {
    pub ticks: Range<u64>,
    pub bytes: Vec<u8>,
}

impl Recorder {
    pub fn starting_from(world: &World) -> Self {
        let bytes = postcard::to_stdvec(&(world.bundle(), world.save_without_level().as_bytes())).unwrap_or_default();
        Self { ticks: world.tick()..world.tick(), bytes }
    }
}

impl World {
    /// The pack and the level, as a replay carries them.
    pub(super) fn bundle(&self) -> ReplayBundle {
        ReplayBundle::of(&self.setup.content, self.setup.plan.as_deref(), self.setup.settings.level.as_ref())
    }

    /// Adds an input to the recording, if one is being made.
    pub(super) fn record(&mut self, input: impl FnOnce(&Self) -> Input) {
        if let Some(mut recorder) = self.recorder.take() {
            let entry = (input(self), self.setup.host_log.take_answers());
            recorder.ticks.end = recorder.ticks.end.max(self.tick());
            recorder.bytes.extend(postcard::to_stdvec(&entry).unwrap_or_default());
            self.recorder = Some(recorder);
        }
    }

    /// The hashes of the last step. `hashes_state` says whether the whole state is hashed. With `None`, its size
    /// decides.
    /// `format` is that of the replay that they are for.
    pub(crate) fn step_check(&self, hashes_state: Option<bool>, format: u32) -> StepCheck {
        let population = self.state.agents.slot_count() + self.state.instances.live_count();
        let period = population.div_ceil(HASHED_IN_A_TICK).max(1) as u64;
        let mut events: Vec<UntimedEvent> = self.events().iter().map(UntimedEvent::from).collect();
        let mut requests: Vec<_> =
            self.requests().iter().map(|request| (request.ticket, request.kind.clone())).collect();
        if format < 2 {
            strip_to_format_1(&mut events, &mut requests);
        }
        let hash = |bytes: postcard::Result<Vec<u8>>| xxh3_64(&bytes.unwrap_or_default());
        StepCheck {
            events: hash(postcard::to_stdvec(&(events, requests))),
            positions: hash(postcard::to_stdvec(self.state.bodies.positions())),
            state: hashes_state.unwrap_or(self.tick().is_multiple_of(period)).then(|| self.state_hash()),
        }
    }
}

/// Takes out what the events and requests of format 1 did not have, so that its replays still match: the source of a
/// signal, and the id of a line that is not from a script.
fn strip_to_format_1(events: &mut [UntimedEvent], requests: &mut [(Ticket, RequestKind)]) {
    let strip = |id: &mut Option<Name>| _ = id.take_if(|id| id.starts_with(Line::DERIVED_ID_PREFIX));
    for event in events {
        match &mut event.kind {
            EventKind::Signal { .. } => event.interest = None,
            EventKind::Said { line, .. } => strip(line),
            _ => {}
        }
    }
    for (_, request) in requests {
        if let RequestKind::Speak { line, .. } = request {
            strip(line);
        }
    }
}
