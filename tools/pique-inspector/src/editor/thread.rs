//! The thread that edits, watches and reloads the pack's files. Loading can be slow, and must not block the game.

use std::path::Path;
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::time::Duration;

use pique::{Error, Pack, PackWatcher, inspect};
use serde::Deserialize;

use super::{Draft, Editor};
use crate::protocol::{Message, Reply, json};

const POLL: Duration = Duration::from_millis(100);

#[derive(Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Request {
    Names,
    Open(String),
    Check(Draft),
    Save(Draft),
}

pub type Job = (Request, Reply);

/// Starts the thread. It ends when the returned sender is dropped.
pub fn start_thread(path: &Path, pack: &Pack, world: Sender<Message>) -> Result<Sender<Job>, Error> {
    let mut editor = Editor::new(path, pack.clone()).map_err(Error::File)?;
    let mut watcher = PackWatcher::new(path, pack)?;
    let (sender, jobs) = channel::<Job>();
    let work = move || {
        // The watcher also sees the editor's own saves, which have been sent to the world already.
        let mut has_just_saved = false;
        loop {
            match jobs.recv_timeout(POLL) {
                Ok((request, reply)) => {
                    let answer = match request {
                        Request::Names => json(&inspect::vocabulary(editor.pack())),
                        Request::Open(name) => editor.open(&name).and_then(|form| json(&form)),
                        Request::Check(draft) => editor.check(&draft).and_then(|result| json(&result)),
                        Request::Save(draft) => editor.save(&draft).and_then(|result| {
                            if result.is_saved {
                                has_just_saved = true;
                                world.send(Message::Loaded(editor.load())).ok();
                            }
                            json(&result)
                        }),
                    };
                    reply.send(answer).ok();
                }
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return,
            }
            if let Some(loaded) = watcher.poll() {
                let is_same = loaded.as_ref().is_ok_and(|pack| inspect::layers(pack) == inspect::layers(editor.pack()));
                if !(std::mem::take(&mut has_just_saved) && is_same) {
                    if let Ok(pack) = &loaded {
                        editor.set_pack(pack.clone());
                    }
                    world.send(Message::Loaded(loaded)).ok();
                }
            }
        }
    };
    // The thread gets as much stack as a main thread has, because the loader and the parser recurse.
    let thread = std::thread::Builder::new().name("pique-inspector-files".to_owned()).stack_size(8 << 20);
    thread.spawn(work).map_err(|error| Error::File(format!("cannot start a thread: {error}")))?;
    Ok(sender)
}
