//! Replays: a starting state, and everything that came from the game after it.

mod tape;

use std::path::Path;
use std::sync::Arc;

use pique_perception::OpenAir;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub(crate) use tape::{Question, Tape};

use crate::pack::Bundle;
use crate::save::Envelope;
use crate::{Command, Error, Extensions, Level, Pack, Save, Settings, Snapshot, Threads, World};

const ENVELOPE: Envelope = Envelope { magic: *b"PIQUEREP", format: 1, noun: "replay" };

/// One thing that a game did. New kinds go at the end.
#[derive(Serialize, Deserialize)]
pub(crate) enum Input {
    Call(Command),
    Rays(Vec<Option<f32>>),
    /// With the commands that other threads had sent, and whether the game lent its surroundings.
    Step {
        commands: Vec<Command>,
        is_lent: bool,
        check: Check,
    },
    Reload(Bundle),
    /// It restored a snapshot: the pack, if that changed with it, and the state as a save.
    Become(Option<Bundle>, Vec<u8>),
}

/// Hashes of how a step came out.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Check {
    pub events: u64,
    pub positions: u64,
    pub state: Option<u64>,
}

/// A replay's content as it grows: the pack, the starting save, and then each input with the answers that it drew.
pub(crate) struct Recorder {
    ticks: std::ops::Range<u64>,
    bytes: Vec<u8>,
}

impl Recorder {
    pub fn new(bundle: &Bundle, start: &Save) -> Self {
        Self {
            ticks: start.tick()..start.tick(),
            bytes: postcard::to_stdvec(&(bundle, start.as_bytes())).unwrap_or_default(),
        }
    }

    pub fn add(&mut self, input: Input, tape: &Tape, next_tick: u64) {
        self.ticks.end = self.ticks.end.max(next_tick);
        self.bytes.extend(postcard::to_stdvec(&(input, tape.take())).unwrap_or_default());
    }

    pub fn replay(&self) -> Replay {
        let head = postcard::to_stdvec(&(self.ticks.start, self.ticks.end)).unwrap_or_default();
        Replay { bytes: ENVELOPE.seal(&[&head, &self.bytes]).into(), ticks: self.ticks.clone() }
    }
}

fn take<T: DeserializeOwned>(bytes: &[u8]) -> Result<(T, &[u8]), Error> {
    postcard::take_from_bytes(bytes).map_err(|_| ENVELOPE.damaged("its content makes no sense"))
}

/// A recorded run, from [`World::stop_recording`]. It holds its pack and its level, so it plays with no game and no
/// other file. A clone is cheap.
#[derive(Clone, PartialEq, Eq)]
pub struct Replay {
    bytes: Arc<[u8]>,
    ticks: std::ops::Range<u64>,
}

impl Replay {
    /// Checks the bytes that [`Replay::as_bytes`] gave.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        let ((first, end), _) = take(ENVELOPE.open(bytes)?)?;
        Ok(Self { bytes: bytes.into(), ticks: first..end })
    }

    /// Its bytes, which are the same on every target.
    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Reads and checks a file.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, Error> {
        ENVELOPE.read(path.as_ref(), Self::from_bytes)
    }

    /// Replaces a file in one step, so that a failure leaves the old one whole.
    pub fn write(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        ENVELOPE.write(path.as_ref(), &self.bytes)
    }

    /// From the first tick that was recorded to the one after the highest.
    pub fn ticks(&self) -> std::ops::Range<u64> {
        self.ticks.clone()
    }

    /// The pack, the starting save, and how many bytes of inputs follow them.
    fn opening(&self) -> Result<(Bundle, Vec<u8>, usize), Error> {
        let ((_, _, bundle, start), rest) = take::<(u64, u64, _, _)>(Envelope::content(&self.bytes))?;
        Ok((bundle, start, rest.len()))
    }

    /// Stand-ins for the game's extensions, with which its packs load for [`Replay::play_with`].
    pub fn extensions(&self) -> Result<Extensions, Error> {
        Ok(self.opening()?.0.extensions.stand_ins())
    }

    /// Stands at its start.
    pub fn play(&self, threads: Threads) -> Result<Playback, Error> {
        self.start(None, threads)
    }

    /// Stands at its start, with another version of its pack, to find the first tick that a patch changes.
    pub fn play_with(&self, pack: &Pack, threads: Threads) -> Result<Playback, Error> {
        self.start(Some(pack.clone()), threads)
    }

    fn start(&self, patched: Option<Pack>, threads: Threads) -> Result<Playback, Error> {
        let (bundle, start, left) = self.opening()?;
        let (start, tape) = (Save::from_bytes(&start)?, Arc::new(Tape::default()));
        let stage = Staging::new(&bundle, patched.as_ref())?;
        tape.play(Default::default());
        let world = World::resume(&stage.pack, &start, stage.settings(&start, &threads), tape.clone())?;
        Ok(Playback { replay: self.clone(), left, world, tape, stage, patched, threads })
    }
}

impl std::fmt::Debug for Replay {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Replay").field("ticks", &self.ticks).finish_non_exhaustive()
    }
}

/// The pack and the level that a playback is on.
#[derive(Clone)]
struct Staging {
    pack: Pack,
    level: Option<Level>,
}

impl Staging {
    fn new(bundle: &Bundle, patched: Option<&Pack>) -> Result<Self, Error> {
        let level = bundle.level()?;
        Ok(Self { pack: patched.cloned().map_or_else(|| bundle.pack(level.clone()), Ok)?, level })
    }

    fn settings(&self, save: &Save, threads: &Threads) -> Settings {
        Settings { level: self.level.clone(), threads: threads.clone(), ..save.settings() }
    }
}

/// A [`Replay`] that is being played.
pub struct Playback {
    replay: Replay,
    /// How many bytes of inputs are still to come.
    left: usize,
    world: World,
    tape: Arc<Tape>,
    stage: Staging,
    patched: Option<Pack>,
    threads: Threads,
}

/// A place in a [`Playback`], to go back to.
#[derive(Clone)]
pub struct Bookmark {
    snapshot: Snapshot,
    left: usize,
    stage: Staging,
}

impl Playback {
    /// The world, as far as it has been played.
    pub fn world(&self) -> &World {
        &self.world
    }

    /// Plays up to the end of the next step, and says whether there was one. If that step comes out otherwise than it
    /// was recorded, the error is [`Error::Diverged`], and the playback can still go on.
    pub fn step(&mut self) -> Result<bool, Error> {
        while self.left > 0 {
            let content = Envelope::content(&self.replay.bytes);
            let ((input, answers), rest) = take(&content[content.len() - self.left..])?;
            self.left = rest.len();
            self.tape.play(answers);
            match input {
                // What was refused then is refused now, and anything else shows in the step's check.
                Input::Call(command) => drop(self.world.call(command)),
                Input::Rays(lights) => drop(self.world.answer_rays(&lights)),
                Input::Reload(bundle) => self.turn_into(Some(&bundle), &self.world.save())?,
                Input::Become(bundle, save) => self.turn_into(bundle.as_ref(), &Save::from_bytes(&save)?)?,
                Input::Step { commands, is_lent, check } => return self.run(commands, is_lent, check).map(|()| true),
            }
        }
        Ok(false)
    }

    fn turn_into(&mut self, bundle: Option<&Bundle>, save: &Save) -> Result<(), Error> {
        if let Some(bundle) = bundle {
            self.stage = Staging::new(bundle, self.patched.as_ref())?;
        }
        self.world.replace_with(&self.stage.pack, save, self.stage.settings(save, &self.threads))
    }

    fn run(&mut self, commands: Vec<Command>, is_lent: bool, recorded: Check) -> Result<(), Error> {
        let (tick, remote) = (self.world.tick(), self.world.remote());
        commands.into_iter().for_each(|command| _ = remote.send(command));
        if is_lent {
            self.world.step_with(&OpenAir)
        } else {
            self.world.step()
        }
        let found = self.world.check(Some(recorded.state.is_some()));
        let differences = [
            (found.events != recorded.events, "the events"),
            (found.positions != recorded.positions, "the positions"),
            (found.state != recorded.state, "the states"),
        ];
        differences
            .into_iter()
            .find(|(differs, _)| *differs)
            .map_or(Ok(()), |(_, what)| Err(Error::Diverged { tick, what }))
    }

    /// Marks the present place.
    pub fn bookmark(&self) -> Bookmark {
        Bookmark { snapshot: self.world.snapshot(), left: self.left, stage: self.stage.clone() }
    }

    /// Goes back, or forward, to one of its own bookmarks.
    pub fn go_to(&mut self, bookmark: &Bookmark) -> Result<(), Error> {
        self.world.restore(&bookmark.snapshot)?;
        (self.left, self.stage) = (bookmark.left, bookmark.stage.clone());
        Ok(())
    }
}

impl std::fmt::Debug for Playback {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Playback").field("world", &self.world).finish_non_exhaustive()
    }
}

impl std::fmt::Debug for Bookmark {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Bookmark").field("tick", &self.snapshot.tick()).finish_non_exhaustive()
    }
}
