//! A run as one page, which needs no server and no other file.
//!
//! The run is in it as gzip in base 64, so no text of a pack's is ever seen by the HTML parser.

use std::io::{self, Write};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use flate2::Compression;
use flate2::write::GzEncoder;
use pique::{World, inspect};
use serde_json::{Map, Value, json};

use crate::frame::frame;
use crate::journal::Journal;
use crate::protocol::FrameRequest;
use crate::{page, panels};

/// Before compression. Past this, every second frame is dropped.
const MOST_BYTES: usize = 48 << 20;
const FRAME_SECONDS: f64 = 0.1;
/// Agents and interests can be selected in a world with no more of them than this, at every fifth frame.
const MOST_SHEETS: usize = 60;
const FRAMES_TO_A_SHEET: u64 = 5;
const MOST_SOUND_FIELDS: usize = 200;

struct Still {
    tick: u64,
    frame: Vec<u8>,
    /// JSON, or nothing.
    sheets: Vec<u8>,
}

/// Collects a run, for `pique run --html`.
pub struct SharedPage {
    scene: Value,
    journal: Journal,
    stills: Vec<Still>,
    sound_fields: Vec<Value>,
    /// Of all the stills.
    bytes: usize,
    /// Ticks between frames.
    gap: u64,
}

impl SharedPage {
    /// Starts at the world as it is.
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
        let (journal, stills, sound_fields) = Default::default();
        let mut page =
            Self { scene, journal, stills, sound_fields, bytes: 0, gap: world.tick_at(FRAME_SECONDS).max(1) };
        page.keep(world, true);
        page
    }

    /// Takes in the step that has just run.
    pub fn note(&mut self, world: &World) {
        self.journal.note(world);
        let room = MOST_SOUND_FIELDS - self.sound_fields.len();
        let sounds = self.journal.sounds(world.tick().saturating_sub(1)..world.tick()).take(room);
        self.sound_fields.extend(sounds.map(|sound| json!([sound, inspect::sound_field(world, sound)])));
        if world.tick().is_multiple_of(self.gap) {
            self.keep(world, world.tick().is_multiple_of(self.gap * FRAMES_TO_A_SHEET));
        }
    }

    fn keep(&mut self, world: &World, has_sheets: bool) {
        let frame = frame(world, &self.journal, &FrameRequest::default(), ()).unwrap_or_default();
        let sheets = if has_sheets { sheets(world).to_string().into_bytes() } else { Vec::new() };
        self.bytes += frame.len() + sheets.len();
        self.stills.push(Still { tick: world.tick(), frame, sheets });
        if self.bytes > MOST_BYTES {
            self.gap = self.gap.saturating_mul(2).min(1 << 48);
            let (first, now) = (self.stills[0].tick, world.tick());
            self.stills.retain(|still| [first, now].contains(&still.tick) || still.tick.is_multiple_of(self.gap));
            self.bytes = self.stills.iter().map(|still| still.frame.len() + still.sheets.len()).sum();
        }
    }

    /// The page, ending at the world as it is.
    pub fn finish(mut self, world: &World) -> io::Result<String> {
        self.stills.pop_if(|still| still.tick == world.tick());
        self.keep(world, true);
        let index = json!({
            "scene": self.scene,
            "events": self.journal.rows().collect::<Vec<_>>(),
            "sound_fields": self.sound_fields,
            "stills": self.stills.iter().map(|it| (it.tick, it.frame.len(), it.sheets.len())).collect::<Vec<_>>(),
        });
        let index = index.to_string();
        let mut run = GzEncoder::new(Vec::new(), Compression::default());
        run.write_all(&(index.len() as u32).to_le_bytes())?;
        run.write_all(index.as_bytes())?;
        // Like lies beside like, which packs better.
        self.stills.iter().try_for_each(|still| run.write_all(&still.frame))?;
        self.stills.iter().try_for_each(|still| run.write_all(&still.sheets))?;
        Ok(html(&STANDARD.encode(run.finish()?)))
    }
}

fn sheets(world: &World) -> Value {
    let (view, most) = (world.view(), if inspect::population(world) <= MOST_SHEETS { MOST_SHEETS } else { 0 });
    let agents = view.agents().take(most).map(|it| (it.id().to_bits(), panels::agent(world, it.id(), None, None)));
    let interests = view.interests().take(most).map(|it| (it.id().0, panels::interest(world, it.id())));
    let entry = |(id, sheet): (u64, Option<Value>)| Some((id.to_string(), without_folders(sheet?)));
    json!({
        "facts": panels::facts(world),
        "agents": agents.filter_map(entry).collect::<Map<_, _>>(),
        "interests": interests.filter_map(entry).collect::<Map<_, _>>(),
    })
}

/// Where the pack lay on its author's machine is nobody else's business.
fn without_folders(mut sheet: Value) -> Value {
    let whys = sheet["nearby"].as_array_mut().into_iter().flatten();
    for finding in whys.filter_map(|why| why["answer"]["findings"].as_array_mut()).flatten() {
        let place = finding["location"].take();
        if let Some(name) = place["path"].as_str().and_then(|path| path.rsplit(['/', '\\']).next()) {
            finding["location"] = json!({ "path": name, "line": place["line"] });
        }
    }
    sheet
}

/// The served page, with its links to files replaced by the files.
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
        formatter.debug_struct("SharedPage").field("frames", &self.stills.len()).finish_non_exhaustive()
    }
}
