//! A page on which to watch, question and edit a Pique world. A game serves it on its own world in a few lines:
//!
//! ```
//! use pique::{Pack, Settings, World};
//! use pique_inspector::Inspector;
//!
//! let pack = Pack::from_ron(r#"[Archetype(name: "Guard")]"#)?;
//! let mut world = World::new(&pack, Settings::default())?;
//! let mut inspector = Inspector::serve(0)?;
//! println!("The inspector is at {}", inspector.url());
//!
//! // In each fixed update, in place of `world.step()`:
//! inspector.update(&mut world, |world| world.step());
//! assert_eq!(world.tick(), 1);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! It listens on the loopback address alone, and has no password: any program on the same machine can use it. Leave
//! it out of the build that players get.

mod editor;
mod frame;
mod journal;
mod keeper;
mod page;
mod panels;
mod player;
mod protocol;
mod server;
mod session;
mod share;
mod source;

use std::io;
use std::path::Path;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::{Duration, Instant};

use pique::{Pack, Playback, Scenario, Threads, World};

use crate::protocol::Message;
use crate::server::Server;
use crate::session::Session;
#[doc(hidden)]
pub use crate::share::SharedPage;
use crate::source::{Game, GameHistory, Recording, Rehearsal, Source};

/// Serves the page until it is dropped.
pub struct Inspector {
    server: Server,
    mailbox: (Sender<Message>, Receiver<Message>),
    session: Session,
    history: GameHistory,
}

impl Inspector {
    /// Starts to listen on `127.0.0.1`, at `port` or, if that is 0, at any that is free.
    pub fn serve(port: u16) -> io::Result<Self> {
        let mailbox = channel();
        let server = Server::start(port, mailbox.0.clone())?;
        Ok(Self { server, mailbox, session: Session::new(), history: GameHistory::default() })
    }

    /// The address to open in a browser.
    pub fn url(&self) -> &str {
        self.server.url()
    }

    /// Lets the page edit the pack that was loaded from `path`, and reloads the world whenever its files change.
    pub fn edit_pack(&mut self, path: impl AsRef<Path>, pack: &Pack) -> Result<(), pique::Error> {
        self.server.set_keeper(keeper::start(path.as_ref(), pack, self.mailbox.0.clone())?);
        self.session.set_pack(pack.clone());
        Ok(())
    }

    /// Answers the page, and calls `step` as often as the page's controls ask: once, unless it is paused or its speed
    /// has been changed. `step` should step the world once, and do whatever the game does with the result.
    ///
    /// Call it in each fixed update. It never waits, and it never takes the world back in time.
    pub fn update(&mut self, world: &mut World, mut step: impl FnMut(&mut World)) {
        let mut game = Game::new(world, &mut step, &mut self.history);
        self.session.follow(&mut game);
        let waiting: Vec<Message> = self.mailbox.1.try_iter().collect();
        waiting.into_iter().for_each(|message| self.session.receive(message, &mut game));
        self.session.advance(&mut game, 1.0);
        self.session.answer(&game);
    }

    /// Runs a scenario of the pack given to [`Inspector::edit_pack`], for ever.
    #[doc(hidden)]
    pub fn run_scenario(self, scenario: &Scenario, threads: Threads) -> Result<(), pique::Error> {
        self.run(Rehearsal::new(scenario, threads)?)
    }

    /// Shows a replay that ends at the tick `end`, for ever.
    #[doc(hidden)]
    pub fn run_replay(self, title: &str, playback: Playback, end: u64) -> Result<(), pique::Error> {
        self.run(Recording::new(title, playback, end))
    }

    fn run(mut self, mut source: impl Source) -> Result<(), pique::Error> {
        const IDLE: Duration = Duration::from_millis(200);
        self.session.start(&source);
        let mut last = Instant::now();
        loop {
            let (rate, was_playing) = (source.world().settings().rate, self.session.is_playing());
            let wait = self.session.ticks_until_due().map_or(IDLE, |ticks| Duration::from_secs_f64(ticks / rate));
            let first = self.mailbox.1.recv_timeout(wait.min(IDLE)).ok();
            let waiting: Vec<Message> = first.into_iter().chain(self.mailbox.1.try_iter()).collect();
            waiting.into_iter().for_each(|message| self.session.receive(message, &mut source));
            let elapsed = std::mem::replace(&mut last, Instant::now()).elapsed();
            self.session.advance(&mut source, if was_playing { elapsed.as_secs_f64() * rate } else { 0.0 });
            self.session.answer(&source);
        }
    }
}

impl std::fmt::Debug for Inspector {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Inspector").field("url", &self.url()).finish_non_exhaustive()
    }
}
