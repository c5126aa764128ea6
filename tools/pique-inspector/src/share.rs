//! Writes a run as one HTML page, which needs no server and no other file.
//!
//! The page holds the run as gzip in base 64, so the HTML parser never sees any of a pack's text.

use std::io::{self, Write};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use flate2::Compression;
use flate2::write::GzEncoder;
use pique::{World, inspect};
use serde_json::{Map, Value, json};

use crate::event_log::EventLog;
use crate::frame::frame;
use crate::protocol::FrameRequest;
use crate::{page, panels};

/// The most bytes of frames, before compression. Past this, every second frame is dropped.
const MAX_BYTES: usize = 48 << 20;
const FRAME_SECONDS: f64 = 0.1;
/// Agents and interests can be selected only in a world that has no more of them than this.
const MAX_DETAILED_POPULATION: usize = 60;
/// The panels of agents and interests are stored with one frame in this many.
const FRAMES_PER_DETAILS: u64 = 5;
const MAX_SOUND_FIELDS: usize = 200;

struct StoredFrame {
    tick: u64,
    frame: Vec<u8>,
    /// The panels as JSON, or empty if this frame has none.
    details: Vec<u8>,
}

/// Collects a run, for `pique run --html`.
pub struct SharedPage {
    scene: Value,
    log: EventLog,
    frames: Vec<StoredFrame>,
    sound_fields: Vec<Value>,
    /// The total size of the stored frames.
    bytes: usize,
    /// The number of ticks between frames.
    gap: u64,
}

impl SharedPage {
    /// Starts with the world's current state.
    pub fn new(title: &str, world: &World) -> Self {
        let scene = json!({
            "version": 0,
            "mode": "shared",
            "title": title,
            "scenarios": [],
            "can_edit": false,
            "can_play": false,
            "event_kinds": inspect::event_kinds().collect::<Vec<_>>(),
            "world": inspect::scene(world),
        });
        let (log, frames, sound_fields) = Default::default();
        let mut page = Self { scene, log, frames, sound_fields, bytes: 0, gap: world.tick_at(FRAME_SECONDS).max(1) };
        page.keep(world, true);
        page
    }

    /// Records the step that has just run.
    pub fn note(&mut self, world: &World) {
        self.log.record(world);
        let room = MAX_SOUND_FIELDS - self.sound_fields.len();
        let sounds = self.log.sounds(world.tick().saturating_sub(1)..world.tick()).take(room);
        self.sound_fields.extend(sounds.map(|sound| json!([sound, inspect::sound_field(world, sound)])));
        if world.tick().is_multiple_of(self.gap) {
            self.keep(world, world.tick().is_multiple_of(self.gap * FRAMES_PER_DETAILS));
        }
    }

    fn keep(&mut self, world: &World, with_details: bool) {
        let frame = frame(world, &self.log, &FrameRequest::default(), ()).unwrap_or_default();
        let details = if with_details { details(world).to_string().into_bytes() } else { Vec::new() };
        self.bytes += frame.len() + details.len();
        self.frames.push(StoredFrame { tick: world.tick(), frame, details });
        if self.bytes > MAX_BYTES {
            self.gap = self.gap.saturating_mul(2).min(1 << 48);
            let (first, now) = (self.frames[0].tick, world.tick());
            self.frames.retain(|stored| [first, now].contains(&stored.tick) || stored.tick.is_multiple_of(self.gap));
            self.bytes = self.frames.iter().map(|stored| stored.frame.len() + stored.details.len()).sum();
        }
    }

    /// Returns the page's HTML. The run ends with the world's current state.
    pub fn finish(mut self, world: &World) -> io::Result<String> {
        self.frames.pop_if(|stored| stored.tick == world.tick());
        self.keep(world, true);
        let index = json!({
            "scene": self.scene,
            "events": self.log.rows().collect::<Vec<_>>(),
            "sound_fields": self.sound_fields,
            "stills": self.frames.iter().map(|it| (it.tick, it.frame.len(), it.details.len())).collect::<Vec<_>>(),
        });
        let index = index.to_string();
        let mut run = GzEncoder::new(Vec::new(), Compression::default());
        run.write_all(&(index.len() as u32).to_le_bytes())?;
        run.write_all(index.as_bytes())?;
        // All the frames come before all the panels, because similar data compresses better together.
        self.frames.iter().try_for_each(|stored| run.write_all(&stored.frame))?;
        self.frames.iter().try_for_each(|stored| run.write_all(&stored.details))?;
        Ok(html(&STANDARD.encode(run.finish()?)))
    }
}

fn details(world: &World) -> Value {
    let (view, most) =
        (world.view(), if inspect::population(world) <= MAX_DETAILED_POPULATION { MAX_DETAILED_POPULATION } else { 0 });
    let agents = view.agents().take(most).map(|it| (it.id().to_bits(), panels::agent(world, it.id(), None, None)));
    let interests = view.interests().take(most).map(|it| (it.id().0, panels::interest(world, it.id())));
    let entry = |(id, sheet): (u64, Option<Value>)| Some((id.to_string(), without_folders(sheet?)));
    json!({
        "facts": panels::facts(world),
        "agents": agents.filter_map(entry).collect::<Map<_, _>>(),
        "interests": interests.filter_map(entry).collect::<Map<_, _>>(),
    })
}

/// Removes the folders from file paths, so that a shared page does not reveal the layout of its author's machine.
fn without_folders(mut sheet: Value) -> Value {
    let explanations = sheet["nearby"].as_array_mut().into_iter().flatten();
    for finding in explanations.filter_map(|why| why["answer"]["findings"].as_array_mut()).flatten() {
        let place = finding["location"].take();
        if let Some(name) = place["path"].as_str().and_then(|path| path.rsplit(['/', '\\']).next()) {
            finding["location"] = json!({ "path": name, "line": place["line"] });
        }
    }
    sheet
}

/// Returns the page that the server would serve, with each linked file inlined.
fn html(run: &str) -> String {
    let data_url = |media_type: &str, text: &str| format!("data:{media_type};base64,{}", STANDARD.encode(text));
    // A relative import has no meaning in a `data:` URL, so each module gets a bare name.
    let imports = page::MODULES.iter().map(|&(name, text)| {
        (format!("pique/{name}"), data_url("text/javascript", &text.replace(" from \"./", " from \"pique/")).into())
    });
    let imports = json!({ "imports": imports.collect::<Map<_, _>>() });
    let nonce = format!("{:032x}", xxhash_rust::xxh3::xxh3_128(run.as_bytes()));
    let head = format!(
        "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; script-src 'nonce-{nonce}'; \
         style-src 'nonce-{nonce}'; img-src data:; base-uri 'none'; form-action 'none'\">\n\
         <style nonce=\"{nonce}\">{}</style>",
        page::STYLE
    );
    let scripts = format!(
        "<script type=\"application/gzip\" id=\"run\">{run}</script>\n\
         <script type=\"importmap\" nonce=\"{nonce}\">{imports}</script>\n\
         <script type=\"module\" nonce=\"{nonce}\">import \"pique/main.js\";</script>"
    );
    page::HTML
        .replace("icon.svg", &data_url("image/svg+xml", page::ICON))
        .replace("<link rel=\"stylesheet\" href=\"style.css\">", &head)
        .replace("<script type=\"module\" src=\"main.js\"></script>", &scripts)
}

impl std::fmt::Debug for SharedPage {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("SharedPage").field("frames", &self.frames.len()).finish_non_exhaustive()
    }
}
