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
//! The inspector listens only on the loopback address, and has no password, so any program on the same machine can use
//! it. Leave it out of the build that players get.

mod controller;
mod editor;
mod event_log;
mod event_pattern;
mod filter;
mod find;
mod frame;
mod hindsight;
mod page;
mod panels;
mod player;
mod protocol;
mod script;
mod server;
mod share;
mod source;
mod view;

use std::io;
use std::path::Path;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::{Duration, Instant};

use pique::{Pack, Playback, Scenario, Threads, World};

use crate::controller::Controller;
use crate::protocol::Message;
use crate::server::Server;
#[doc(hidden)]
pub use crate::share::SharedPage;
use crate::source::{Game, GameHistory, ReplayRun, ScenarioRun, Source};

/// Serves the inspector's page until this value is dropped.
pub struct Inspector {
    server: Server,
    mailbox: (Sender<Message>, Receiver<Message>),
    controller: Controller,
    history: GameHistory,
}

impl Inspector {
    /// Starts to listen on `127.0.0.1` at `port`, or at any free port if `port` is 0.
    pub fn serve(port: u16) -> io::Result<Self> {
        let mailbox = channel();
        let server = Server::start(port, mailbox.0.clone())?;
        Ok(Self { server, mailbox, controller: Controller::new(), history: GameHistory::default() })
    }

    /// Returns the address to open in a browser.
    pub fn url(&self) -> &str {
        self.server.url()
    }

    /// Lets the page edit the pack that was loaded from `path`, and reloads the world whenever its files change.
    pub fn edit_pack(&mut self, path: impl AsRef<Path>, pack: &Pack) -> Result<(), pique::Error> {
        self.server.set_editor(editor::start_thread(path.as_ref(), pack, self.mailbox.0.clone())?);
        self.controller.set_pack(pack.clone());
        Ok(())
    }

    /// Answers the page's requests, and calls `step` as often as the page's controls ask: once, unless the page has
    /// paused or changed the speed. `step` should step the world once, and do whatever the game does with the result.
    ///
    /// Call this in each fixed update. It never blocks, and it never takes the world back in time.
    pub fn update(&mut self, world: &mut World, mut step: impl FnMut(&mut World)) {
        let mut game = Game::new(world, &mut step, &mut self.history);
        self.controller.follow(&mut game);
        let waiting: Vec<Message> = self.mailbox.1.try_iter().collect();
        waiting.into_iter().for_each(|message| self.controller.receive(message, &mut game));
        self.controller.advance(&mut game, 1.0);
        self.controller.send_frames(&game);
    }

    /// Runs a scenario of the pack that was given to [`Inspector::edit_pack`], until the process ends.
    #[doc(hidden)]
    pub fn run_scenario(self, scenario: &Scenario, threads: Threads) -> Result<(), pique::Error> {
        self.run(ScenarioRun::new(scenario, threads)?)
    }

    /// Shows a replay that ends at the tick `end`, until the process ends.
    #[doc(hidden)]
    pub fn run_replay(self, title: &str, playback: Playback, end: u64) -> Result<(), pique::Error> {
        self.run(ReplayRun::new(title, playback, end))
    }

    fn run(mut self, mut source: impl Source) -> Result<(), pique::Error> {
        const IDLE: Duration = Duration::from_millis(200);
        self.controller.start(&source);
        let mut last = Instant::now();
        loop {
            let (rate, was_playing) = (source.world().settings().rate, self.controller.is_playing());
            let wait = self.controller.ticks_until_due().map_or(IDLE, |ticks| Duration::from_secs_f64(ticks / rate));
            let first = self.mailbox.1.recv_timeout(wait.min(IDLE)).ok();
            let waiting: Vec<Message> = first.into_iter().chain(self.mailbox.1.try_iter()).collect();
            waiting.into_iter().for_each(|message| self.controller.receive(message, &mut source));
            let elapsed = std::mem::replace(&mut last, Instant::now()).elapsed();
            self.controller.advance(&mut source, if was_playing { elapsed.as_secs_f64() * rate } else { 0.0 });
            self.controller.send_frames(&source);
        }
    }
}

impl std::fmt::Debug for Inspector {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Inspector").field("url", &self.url()).finish_non_exhaustive()
    }
}
