//! Writes a run as one HTML page, which needs no server and no other file.
//!
//! The page holds the run as gzip in base 64, so the HTML parser never sees any of a pack's text.

mod stills;

use std::collections::BTreeMap;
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
use crate::{find, page};
use stills::Stills;

/// The most bytes of frames, before compression. Past this, every second frame is dropped.
const MAX_BYTES: usize = 32 << 20;
const FRAME_SECONDS: f64 = 0.1;
/// A world with no more agents and instances than this also has a frame in each tick that has events.
const MAX_POPULATION_FOR_EVENT_FRAMES: usize = 500;
const MAX_SOUND_FIELDS: usize = 200;

struct StoredFrame {
    tick: u64,
    frame: Vec<u8>,
}

/// Collects a run, for `pique run --html`.
pub struct SharedPage {
    scene: Value,
    log: EventLog,
    frames: Vec<StoredFrame>,
    stills: Stills,
    /// The name and the label of each agent, and of each instance, by its id.
    names: [BTreeMap<u64, (String, Option<String>)>; 2],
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
            "version": 0, "run": 0,
            "mode": "shared",
            "title": title,
            "scenarios": [],
            "can_edit": false,
            "can_play": false,
            "event_kinds": inspect::event_kinds().collect::<Vec<_>>(),
            "world": inspect::scene(world),
        });
        let ((log, frames, names, sound_fields), stills) = (Default::default(), Stills::new(world));
        let gap = world.tick_at(FRAME_SECONDS).max(1);
        let mut page = Self { scene, log, frames, stills, names, sound_fields, bytes: 0, gap };
        page.stills.note(world, &page.log, true);
        page.keep(world);
        page
    }

    /// Records the step that has just run.
    pub fn note(&mut self, world: &World) {
        self.log.record(world);
        let room = MAX_SOUND_FIELDS - self.sound_fields.len();
        let sounds = self.log.sounds(world.tick().saturating_sub(1)..world.tick()).take(room);
        self.sound_fields.extend(sounds.map(|sound| json!([sound, inspect::sound_field(world, sound)])));
        let has_events = self.stills.note(world, &self.log, false);
        if world.tick().is_multiple_of(self.gap)
            || has_events && inspect::population(world) <= MAX_POPULATION_FOR_EVENT_FRAMES
        {
            self.keep(world);
        }
    }

    fn keep(&mut self, world: &World) {
        let frame = frame(world, &self.log, &FrameRequest::default(), ()).unwrap_or_default();
        for (known, present) in self.names.iter_mut().zip(find::everything(world)) {
            for (id, name, label) in present {
                known.entry(id).or_insert_with(|| (name.to_owned(), label.map(str::to_owned)));
            }
        }
        self.bytes += frame.len();
        self.frames.push(StoredFrame { tick: world.tick(), frame });
        if self.bytes > MAX_BYTES {
            self.gap = self.gap.saturating_mul(2).min(1 << 48);
            let (first, now) = (self.frames[0].tick, world.tick());
            self.frames.retain(|stored| [first, now].contains(&stored.tick) || stored.tick.is_multiple_of(self.gap));
            self.bytes = self.frames.iter().map(|stored| stored.frame.len()).sum();
        }
    }

    /// Returns the page's HTML. The run ends with the world's current state.
    pub fn finish(mut self, world: &World) -> io::Result<String> {
        self.frames.pop_if(|stored| stored.tick == world.tick());
        self.keep(world);
        self.stills.note(world, &self.log, true);
        let index = json!({
            "scene": self.scene,
            "events": self.log.rows().collect::<Vec<_>>(),
            "sound_fields": self.sound_fields,
            "dropped": self.log.dropped,
            "names": self.names,
            "frames": self.frames.iter().map(|it| (it.tick, it.frame.len())).collect::<Vec<_>>(),
            "stills": self.stills.kept.iter().map(|it| (it.tick, it.json.len(), &it.subjects)).collect::<Vec<_>>(),
        });
        let index = index.to_string();
        let mut run = GzEncoder::new(Vec::new(), Compression::default());
        run.write_all(&(index.len() as u32).to_le_bytes())?;
        run.write_all(index.as_bytes())?;
        // All the frames come before all the panels, because similar data compresses better together.
        self.frames.iter().try_for_each(|stored| run.write_all(&stored.frame))?;
        self.stills.kept.iter().try_for_each(|still| run.write_all(&still.json))?;
        Ok(html(&STANDARD.encode(run.finish()?)))
    }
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
