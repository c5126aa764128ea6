//! Helpers that start an inspector and send it the requests that its page would.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::time::{Duration, Instant};

use pique::{Pack, Threads, World};
use pique_inspector::Inspector;
use serde_json::{Value, json};
use tempfile::TempDir;

/// Abe sits down, and then hears a noise that is not important enough to get him up.
pub const YARD: &str = r#"// The yard.
[
    Archetype(name: "Guard"),
    Interest(
        name: "Chair",
        priority: 20, // Comfortable.
        senses: [Nearby(range: 5)],
        roles: [(name: "Sitter", approach: (within: 0.5), interact: (seconds: 60))],
    ),
    /* A dull one. */
    Interest(name: "Noise", priority: 10, senses: [Sound(range: 15)], lifespan: 1, roles: [(name: "Looker", approach: ())]),
    Scenario(
        name: "yard",
        seconds: 10,
        level: Open(size: (20, 10)),
        agents: [(name: "Abe", archetype: "Guard", at: (2, 0, 2))],
        interests: [(interest: "Chair", at: (5, 0, 4))],
        script: [(time: 4, at: (12, 0, 5), run: [Spawn(interest: "Noise")])],
        expect: [Happens(event: "joined", role: "Sitter")],
    ),
]
"#;

pub fn folder(files: &[(&str, &[u8])]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, bytes).unwrap();
    }
    folder
}

pub struct Answer {
    pub status: u16,
    pub head: String,
    pub body: Vec<u8>,
}

pub struct Page {
    pub host: String,
}

impl Page {
    pub fn of(inspector: &Inspector) -> Self {
        Self { host: inspector.url().trim_start_matches("http://").trim_end_matches('/').to_owned() }
    }

    /// Runs a pack's first scenario until the tests end.
    pub fn of_scenario(path: impl AsRef<Path>) -> Self {
        let (pack, mut inspector) = (Pack::load(&path).unwrap(), Inspector::serve(0).unwrap());
        inspector.edit_pack(path, &pack).unwrap();
        let page = Self::of(&inspector);
        std::thread::spawn(move || inspector.run_scenario(&pack.scenarios()[0], Threads::none()));
        page
    }

    /// Sends a request that starts with `head`, and adds the last header lines and the body.
    pub fn send(&self, head: &str, body: &[u8]) -> Answer {
        let mut stream = TcpStream::connect(&self.host).unwrap();
        stream.write_all(&[format!("{head}\r\nConnection: close\r\n\r\n").as_bytes(), body].concat()).unwrap();
        let mut bytes = Vec::new();
        // The server may reset the connection after it has sent a refusal.
        stream.read_to_end(&mut bytes).ok();
        let end = bytes.windows(4).position(|it| it == b"\r\n\r\n").unwrap();
        let head = String::from_utf8_lossy(&bytes[..end]).into_owned();
        Answer { status: head[9..12].parse().unwrap(), head, body: bytes[end + 4..].to_vec() }
    }

    pub fn post(&self, path: &str, body: &str) -> Answer {
        let (host, length) = (&self.host, body.len());
        let head = format!(
            "POST {path} HTTP/1.1\r\nHost: {host}\r\nContent-Type: application/json\r\nContent-Length: {length}"
        );
        self.send(&head, body.as_bytes())
    }

    fn post_ok(&self, path: &str, request: Value) -> Vec<u8> {
        let answer = self.post(path, &request.to_string());
        assert_eq!(answer.status, 200, "{request}: {}", String::from_utf8_lossy(&answer.body));
        answer.body
    }

    pub fn world(&self, request: Value) -> Value {
        serde_json::from_slice(&self.post_ok("/world", request)).unwrap()
    }

    pub fn editor(&self, request: Value) -> Value {
        serde_json::from_slice(&self.post_ok("/editor", request)).unwrap()
    }

    /// Returns a frame's header and its columns.
    pub fn frame(&self) -> (Value, Vec<u8>) {
        let bytes = self.post_ok("/world", json!({ "frame": {} }));
        let end = 4 + u32::from_le_bytes(bytes[..4].try_into().unwrap()) as usize;
        (serde_json::from_slice(&bytes[4..end]).unwrap(), bytes[end.next_multiple_of(8)..].to_vec())
    }

    /// Returns the first frame whose header passes a test.
    pub fn frame_where(&self, holds: impl Fn(&Value) -> bool) -> (Value, Vec<u8>) {
        let start = Instant::now();
        loop {
            let frame = self.frame();
            if holds(&frame.0) {
                return frame;
            }
            assert!(start.elapsed().as_secs() < 120, "it is stuck at {}", frame.0);
            std::thread::sleep(Duration::from_millis(5));
        }
    }

    pub fn seek(&self, tick: u64) -> (Value, Vec<u8>) {
        self.world(json!({ "seek": tick }));
        self.frame_where(|header| header["status"]["target"].is_null())
    }

    /// Returns the sentences of the events that have all these words.
    pub fn events(&self, words: &str) -> Vec<String> {
        let panels = self.world(json!({ "panels": { "filter": { "text": words } } }));
        panels["events"]["rows"]
            .as_array()
            .unwrap()
            .iter()
            .map(|row| row["text"].as_str().unwrap().to_owned())
            .collect()
    }

    /// Opens an interest, makes edits, and asks for them to be checked or saved.
    pub fn edit(&self, verb: &str, name: &str, edits: Value) -> Value {
        let form = self.editor(json!({ "open": name }));
        self.editor(json!({ verb: { "name": name, "revision": form["revision"], "edits": edits } }))
    }
}

pub fn yard() -> (TempDir, PathBuf, Page) {
    let folder = folder(&[("yard.ron", YARD.as_bytes())]);
    let (file, page) = (folder.path().join("yard.ron"), Page::of_scenario(folder.path()));
    (folder, file, page)
}

type Errand = Box<dyn FnOnce(&mut World) + Send>;

/// A game that runs the yard on its own thread until this value is dropped.
pub struct Game {
    pub page: Page,
    errands: Sender<Errand>,
}

impl Game {
    pub fn start() -> Self {
        let pack = Pack::from_ron(YARD).unwrap();
        let (mut inspector, scenario) = (Inspector::serve(0).unwrap(), &pack.scenarios()[0]);
        let mut world = World::from_scenario(scenario, scenario.settings()).unwrap();
        let (page, (errands, waiting)) = (Page::of(&inspector), channel::<Errand>());
        std::thread::spawn(move || {
            loop {
                match waiting.recv_timeout(Duration::from_millis(1)) {
                    Ok(job) => job(&mut world),
                    Err(RecvTimeoutError::Timeout) => inspector.update(&mut world, World::step),
                    Err(RecvTimeoutError::Disconnected) => return,
                }
            }
        });
        Self { page, errands }
    }

    pub fn with_world<T: Send + 'static>(&self, job: impl FnOnce(&mut World) -> T + Send + 'static) -> T {
        let (sender, result) = channel();
        self.errands.send(Box::new(move |world| drop(sender.send(job(world))))).unwrap();
        result.recv().unwrap()
    }
}
