//! A replay, which the page can seek through freely and cannot change.

use pique::{Bookmark, Error, Playback, World};

use super::checkpoints::Checkpoints;
use super::{Mode, Source, Span};

const TICKS_BETWEEN_BOOKMARKS: u64 = 15;

pub struct ReplayRun {
    title: String,
    playback: Playback,
    head: u64,
    end: u64,
    checkpoints: Checkpoints<Bookmark>,
}

impl ReplayRun {
    pub fn new(title: &str, playback: Playback, end: u64) -> Self {
        let mut checkpoints = Checkpoints::default();
        checkpoints.offer(playback.world(), TICKS_BETWEEN_BOOKMARKS, || playback.bookmark());
        Self { title: title.to_owned(), head: playback.world().tick(), playback, end, checkpoints }
    }
}

impl Source for ReplayRun {
    fn mode(&self) -> Mode {
        Mode::Replay
    }

    fn title(&self) -> &str {
        &self.title
    }

    fn world(&self) -> &World {
        self.playback.world()
    }

    fn span(&self) -> Span {
        Span { first: self.checkpoints.first_tick().unwrap_or_default(), head: self.head, end: self.end.max(self.head) }
    }

    fn step(&mut self) -> Result<bool, Error> {
        let stepped = self.playback.step();
        self.head = self.head.max(self.world().tick());
        self.checkpoints.offer(self.playback.world(), TICKS_BETWEEN_BOOKMARKS, || self.playback.bookmark());
        stepped
    }

    fn look_back(&mut self, tick: u64, look: &mut dyn FnMut(&World)) {
        let present = self.playback.bookmark();
        if self
            .checkpoints
            .before(tick)
            .is_some_and(|(at, bookmark)| at <= tick && self.playback.go_to(bookmark).is_ok())
        {
            // A replay that has diverged goes on all the same, as it does when it is played.
            while self.world().tick() < tick && matches!(self.playback.step(), Ok(true) | Err(Error::Diverged { .. })) {
            }
            look(self.world());
            self.playback.go_to(&present).ok();
        }
    }

    fn jump_toward(&mut self, tick: u64) -> Result<bool, Error> {
        let shortcut = self.checkpoints.shortcut(self.playback.world().tick(), tick);
        shortcut.map_or(Ok(()), |bookmark| self.playback.go_to(bookmark)).map(|()| false)
    }
}
