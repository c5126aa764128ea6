//! The editor of a pack's files. It runs on a thread of its own, because loading can be slow and must not block the game.

mod disk;
mod files;
mod form;
mod history;
mod inheritance;
mod refactor;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::time::Duration;

use pique::{Error, LoadError, Pack, PackWatcher, Threads, World, inspect};
pub use pique_edit::Key;
use serde::Deserialize;
use serde_json::json;

use crate::protocol::{Answer, Message, Reply, json};
use files::{Files, Texts};
use form::{Draft, Kind};
use history::History;
use refactor::Refactoring;

const POLL: Duration = Duration::from_millis(100);
/// How long a save waits to hear whether the world has taken the changed pack.
const RELOAD_WAIT: Duration = Duration::from_secs(20);

#[derive(Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Request {
    /// The names that a field can hold, by kind.
    Names,
    /// The names of the definitions that are on disk now, by kind.
    Definitions,
    /// Opens an interest.
    Open(String),
    OpenDefinition(Kind, String),
    Check(Draft),
    Save(Draft),
    /// Lists the uses that a refactoring would change.
    Preview(Refactoring),
    Refactor(Refactoring),
    Undo(u64),
    Redo(u64),
    /// Runs a scenario, and lists the expectations that fail.
    Test(String),
}

pub type Job = (Request, Reply);

struct Editor {
    files: Files,
    history: History,
    world: Sender<Message>,
    /// The watcher also sees the editor's own writes, which have been sent to the world already.
    has_just_written: bool,
}

/// Starts the thread. It ends when the returned sender is dropped.
pub fn start_thread(path: &Path, pack: &Pack, world: Sender<Message>) -> Result<Sender<Job>, Error> {
    let files = Files::new(path, pack.clone()).map_err(Error::File)?;
    let mut editor = Editor { files, history: History::default(), world, has_just_written: false };
    let mut watcher = PackWatcher::new(path, pack)?;
    let (sender, jobs) = channel::<Job>();
    let work = move || {
        loop {
            match jobs.recv_timeout(POLL) {
                Ok((request, reply)) => drop(reply.send(editor.respond(request))),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return,
            }
            watcher.poll().into_iter().for_each(|loaded| editor.on_files_changed(loaded));
        }
    };
    // The thread gets as much stack as a main thread has, because the loader and the parser recurse.
    let thread = std::thread::Builder::new().name("pique-inspector-files".to_owned()).stack_size(8 << 20);
    thread.spawn(work).map_err(|error| Error::File(format!("cannot start a thread: {error}")))?;
    Ok(sender)
}

impl Editor {
    fn respond(&mut self, request: Request) -> Answer {
        let files = &self.files;
        match request {
            Request::Names => json(&inspect::vocabulary(&files.pack)),
            Request::Definitions => json(&self.definition_names()),
            Request::Open(name) => json(&form::open(files, Kind::Interest, &name)?),
            Request::OpenDefinition(kind, name) => json(&form::open(files, kind, &name)?),
            Request::Check(draft) => json(&form::check(files, &draft)?),
            Request::Save(draft) => {
                let mut verdict = form::save(files, &draft)?;
                verdict.not_reloaded = verdict.is_saved.then(|| self.reload().err()).flatten();
                json(&verdict)
            }
            Request::Preview(refactoring) => json(&refactor::plan(files, &refactoring)?.uses),
            Request::Refactor(refactoring) => {
                let step = self.history.write(refactor::plan(files, &refactoring)?, &files.root)?;
                json(&json!({ "step": step, "not_reloaded": self.reload().err() }))
            }
            Request::Undo(step) | Request::Redo(step) => {
                self.history.revisit(step, matches!(request, Request::Undo(_)), &files.root)?;
                json(&json!({ "step": step, "not_reloaded": self.reload().err() }))
            }
            Request::Test(scenario) => json(&self.failures_of(&scenario).map_err(|error| error.to_string())?),
        }
    }

    fn definition_names(&self) -> BTreeMap<&'static str, Vec<String>> {
        let listed = self.files.list();
        let names_of = |kind: Kind| {
            let files = listed.iter().filter(|file| file.distance == 0 || kind != Kind::Scenario);
            let mut names: Vec<String> = files.flat_map(|file| file.names(kind.word())).collect();
            names.sort();
            names.dedup();
            (kind.word(), names)
        };
        Kind::ALL.map(names_of).into()
    }

    fn failures_of(&self, scenario: &str) -> Result<Vec<String>, Error> {
        let scenario = self.files.pack.scenario(scenario)?;
        let mut settings = scenario.settings();
        settings.threads = Threads::none();
        let (mut world, mut judge) = (World::from_scenario(scenario, settings)?, scenario.judge());
        while world.tick() <= world.tick_at(scenario.seconds()) {
            world.step();
            judge.observe(&world);
        }
        Ok(judge.verdicts().into_iter().filter_map(|verdict| verdict.failure).collect())
    }

    /// Loads what has just been written, and waits for the world to take it. The error says why it has not.
    fn reload(&mut self) -> Result<(), String> {
        let (loaded, (reply, outcome)) = (self.files.load(&Texts::new()), channel());
        self.has_just_written = true;
        self.send(loaded, Some(reply));
        outcome.recv_timeout(RELOAD_WAIT).unwrap_or_else(|_| Err("the game is not answering".to_owned()))
    }

    fn on_files_changed(&mut self, loaded: Result<Pack, LoadError>) {
        let is_same = loaded.as_ref().is_ok_and(|pack| inspect::layers(pack) == inspect::layers(&self.files.pack));
        if !(std::mem::take(&mut self.has_just_written) && is_same) {
            self.send(loaded, None);
        }
    }

    fn send(&mut self, loaded: Result<Pack, LoadError>, reply: Option<Sender<Result<(), String>>>) {
        match &loaded {
            Ok(pack) => self.files.pack = pack.clone(),
            // The watcher's next load must reach the world even if it is the last good version, to clear these errors.
            Err(_) => self.has_just_written = false,
        }
        self.world.send(Message::Loaded(loaded, reply)).ok();
    }
}
