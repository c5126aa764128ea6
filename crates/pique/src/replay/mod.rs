//! Replays: a starting state, and everything that came from the game after it.

mod recording;

use std::path::Path;
use std::sync::Arc;

use pique_perception::OpenAir;
use serde::de::DeserializeOwned;

use crate::api::{Command, Error, Level, Settings, Threads};
use crate::pack::{Extensions, Pack, ReplayBundle};
use crate::save::{Area, Envelope, Save};
use crate::sim::host::call_log::HostCallLog;
use crate::world::{Input, REPLAY_FORMAT, Snapshot, StepCheck, World};

const ENVELOPE: Envelope = Envelope { magic: *b"PIQUEREP", format: REPLAY_FORMAT, noun: "replay" };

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

    /// The replay's bytes, which are the same on every target.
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
    fn read_start(&self) -> Result<(ReplayBundle, Vec<u8>, usize), Error> {
        let ((_, _, bundle, start), rest) = take::<(u64, u64, _, _)>(Envelope::content(&self.bytes))?;
        Ok((bundle, start, rest.len()))
    }

    /// Stand-ins for the game's extensions, with which its packs load for [`Replay::play_with`].
    pub fn extensions(&self) -> Result<Extensions, Error> {
        Ok(self.read_start()?.0.extensions.stand_ins())
    }

    /// Starts a playback.
    pub fn play(&self, threads: Threads) -> Result<Playback, Error> {
        self.start(None, threads)
    }

    /// Starts a playback with another version of the replay's pack, to find the first tick that a patch changes.
    pub fn play_with(&self, pack: &Pack, threads: Threads) -> Result<Playback, Error> {
        self.start(Some(pack.clone()), threads)
    }

    fn start(&self, patched: Option<Pack>, threads: Threads) -> Result<Playback, Error> {
        let (bundle, start, bytes_left) = self.read_start()?;
        let (start, host_log) = (Save::from_bytes(&start)?, Arc::new(HostCallLog::default()));
        let assets = Assets::new(&bundle, patched.as_ref())?;
        host_log.play(Default::default());
        let world = World::from_save(&assets.pack, &start, assets.settings(&start, &threads), host_log.clone())?;
        Ok(Playback { replay: self.clone(), bytes_left, world, host_log, assets, patched, threads })
    }
}

impl std::fmt::Debug for Replay {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Replay").field("ticks", &self.ticks).finish_non_exhaustive()
    }
}

/// The pack and the level that a playback is on.
#[derive(Clone)]
struct Assets {
    pack: Pack,
    level: Option<Level>,
}

impl Assets {
    fn new(bundle: &ReplayBundle, patched: Option<&Pack>) -> Result<Self, Error> {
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
    bytes_left: usize,
    world: World,
    host_log: Arc<HostCallLog>,
    assets: Assets,
    patched: Option<Pack>,
    threads: Threads,
}

/// A place in a [`Playback`], to go back to.
#[derive(Clone)]
pub struct Bookmark {
    snapshot: Snapshot,
    bytes_left: usize,
    assets: Assets,
}

impl Playback {
    /// The world, as far as it has been played.
    pub fn world(&self) -> &World {
        &self.world
    }

    /// Plays up to the end of the next step, and says whether there was one. If that step comes out otherwise than it
    /// was recorded, the error is [`Error::Diverged`], and the playback can still go on.
    pub fn step(&mut self) -> Result<bool, Error> {
        while self.bytes_left > 0 {
            let content = Envelope::content(&self.replay.bytes);
            let ((input, answers), rest) = take(&content[content.len() - self.bytes_left..])?;
            self.bytes_left = rest.len();
            self.host_log.play(answers);
            match input {
                // What was refused then is refused now, and anything else shows in the step's check.
                Input::Call(command) => drop(self.world.call(command)),
                Input::Rays(lights) => drop(self.world.answer_rays(&lights)),
                Input::Reload(bundle) => self.replace_world(Some(&bundle), &self.world.save_without_level())?,
                Input::TakeArea([from, to]) => drop(self.world.take_area(from, to)),
                Input::PutBack(bytes) => drop(self.world.put_back(&Area::from_bytes(&bytes)?)),
                Input::Restore(bundle, save) => self.replace_world(bundle.as_ref(), &Save::from_bytes(&save)?)?,
                Input::Step { commands, is_lent, check } => return self.run(commands, is_lent, check).map(|()| true),
            }
        }
        Ok(false)
    }

    fn replace_world(&mut self, bundle: Option<&ReplayBundle>, save: &Save) -> Result<(), Error> {
        if let Some(bundle) = bundle {
            self.assets = Assets::new(bundle, self.patched.as_ref())?;
        }
        self.world.replace_with(&self.assets.pack, save, self.assets.settings(save, &self.threads))
    }

    fn run(&mut self, commands: Vec<Command>, is_lent: bool, recorded: StepCheck) -> Result<(), Error> {
        let (tick, remote) = (self.world.tick(), self.world.remote());
        for command in commands {
            remote.send(command);
        }
        if is_lent {
            self.world.step_with(&OpenAir)
        } else {
            self.world.step()
        }
        let found = self.world.step_check(Some(recorded.state.is_some()), Envelope::format_of(&self.replay.bytes));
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
        Bookmark { snapshot: self.world.snapshot(), bytes_left: self.bytes_left, assets: self.assets.clone() }
    }

    /// Goes back, or forward, to one of this playback's own bookmarks.
    pub fn go_to(&mut self, bookmark: &Bookmark) -> Result<(), Error> {
        self.world.restore(&bookmark.snapshot)?;
        (self.bytes_left, self.assets) = (bookmark.bytes_left, bookmark.assets.clone());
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
