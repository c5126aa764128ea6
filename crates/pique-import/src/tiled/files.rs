//! Loads a map's files for the `tiled` crate, after checking what that crate does not validate.

use pique_level::for_importers::check_cell_count;
use std::collections::HashMap;
use std::io::{Cursor, Read};
use std::path::{Path, PathBuf};

use base64::Engine;
use pique_core::source::{MAX_NESTING, read_text};
use quick_xml::events::{BytesStart, Event};

/// The maximum number of reads of one file. `tiled` caches what it has read, so only a template that refers back to
/// itself reaches this.
const MAX_READS: u32 = 16;

pub(super) fn load(path: &Path) -> Result<tiled::Map, String> {
    let map = tiled::Loader::with_reader(CheckedFiles::default()).load_tmx_map(path);
    map.map_err(|error| match error {
        tiled::Error::ResourceLoadingError { path: other, err } if other != path => {
            let is_template = other.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("tx"));
            format!("its {} {}: {err}", if is_template { "template" } else { "tileset" }, other.display())
        }
        tiled::Error::ResourceLoadingError { err, .. } => err.to_string(),
        error => format!("it is not a valid Tiled map: {error}"),
    })
}

#[derive(Default)]
struct CheckedFiles {
    reads: HashMap<PathBuf, u32>,
}

impl tiled::ResourceReader for CheckedFiles {
    type Resource = Cursor<String>;
    type Error = std::io::Error;

    fn read_from(&mut self, path: &Path) -> std::io::Result<Self::Resource> {
        let text = read_text(path).map_err(std::io::Error::other)?;
        let reads = self.reads.entry(path.canonicalize()?).or_default();
        *reads += 1;
        if *reads > MAX_READS {
            return Err(std::io::Error::other("it refers back to itself"));
        }
        check(&text).map_err(std::io::Error::other)?;
        Ok(Cursor::new(text))
    }
}

/// Checks that the XML is complete and not too deeply nested, and that each layer has all its tiles.
fn check(text: &str) -> Result<(), String> {
    if text.trim_start().starts_with('{') {
        return Err("it is JSON: save it from Tiled as XML (.tmx, .tsx or .tx)".to_owned());
    }
    let mut reader = quick_xml::Reader::from_str(text);
    reader.expand_empty_elements(true);
    let mut checker = XmlChecker::default();
    loop {
        let outcome = match reader.read_event() {
            Ok(Event::Start(element)) => checker.enter(&element),
            Ok(Event::End(element)) => checker.leave(element.name().as_ref()),
            Ok(Event::Text(data)) => checker.add_text(&data),
            Ok(Event::CData(data)) => checker.add_text(&data),
            Ok(Event::Eof) if checker.depth == 0 && checker.has_root => return Ok(()),
            Ok(Event::Eof) | Err(quick_xml::Error::UnexpectedEof(_)) => Err("it is empty or cut off".to_owned()),
            Ok(_) => Ok(()),
            Err(error) => Err(format!("it is not valid XML: {error}")),
        };
        let line = || text.bytes().take(reader.buffer_position()).filter(|&byte| byte == b'\n').count() + 1;
        outcome.map_err(|cause| format!("line {}: {cause}", line()))?;
    }
}

#[derive(Default)]
struct XmlChecker {
    depth: usize,
    has_root: bool,
    has_tileset: bool,
    is_infinite: bool,
    /// The number of tiles that the current layer or chunk must hold, and the total of all layers so far.
    expected: u64,
    total: u64,
    encoding: String,
    compression: String,
    data: Vec<u8>,
}

impl XmlChecker {
    fn enter(&mut self, element: &BytesStart) -> Result<(), String> {
        let attribute = |name: &str| {
            let found = element.try_get_attribute(name).ok().flatten();
            found.map(|it| String::from_utf8_lossy(&it.value).into_owned()).unwrap_or_default()
        };
        let count = |name: &str| attribute(name).parse::<u64>().unwrap_or(0);
        (self.depth, self.has_root) = (self.depth + 1, true);
        self.data.clear();
        // Each level of nesting takes a large frame of `tiled`'s stack.
        if self.depth > MAX_NESTING / 4 {
            return Err(format!("its elements are nested over {} deep", MAX_NESTING / 4));
        }
        match element.name().as_ref() {
            b"map" => self.is_infinite = attribute("infinite") == "1",
            b"tileset" => self.has_tileset = true,
            b"data" => (self.encoding, self.compression) = (attribute("encoding"), attribute("compression")),
            name @ (b"layer" | b"chunk") if self.is_infinite == (name == b"chunk") => {
                check_cell_count(count("width"), count("height"))?;
                self.expected = count("width") * count("height");
                self.total += self.expected;
                check_cell_count(self.total, 1)
                    .map_err(|_| "the level is too large: its layers hold too many tiles")?;
                if ["x", "y"]
                    .iter()
                    .any(|name| attribute(name).parse::<i64>().is_ok_and(|at| at.unsigned_abs() > 1 << 24))
                {
                    return Err("the level is too large: a chunk is too far from the origin".to_owned());
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn add_text(&mut self, text: &[u8]) -> Result<(), String> {
        self.data.extend(text);
        Ok(())
    }

    fn leave(&mut self, name: &[u8]) -> Result<(), String> {
        self.depth = self.depth.saturating_sub(1);
        if name != if self.is_infinite { &b"chunk"[..] } else { b"data" } || self.expected == 0 {
            return Ok(());
        }
        let (found, any_tile) = self.count_tiles()?;
        let expected = std::mem::take(&mut self.expected);
        if found != expected {
            let problem = if found < expected { "is cut off" } else { "is too long" };
            return Err(format!("a layer {problem}: it holds {found} tiles, but its size calls for {expected}"));
        }
        if any_tile && !self.has_tileset {
            return Err("a layer has tiles, but the map names no tileset before it".to_owned());
        }
        Ok(())
    }

    /// Returns the number of tiles in the data, and whether any of them is not empty.
    fn count_tiles(&self) -> Result<(u64, bool), String> {
        let data = self.data.trim_ascii();
        if self.encoding == "csv" {
            let tiles = data.split(|&byte| byte == b',').map(<[u8]>::trim_ascii).filter(|tile| !tile.is_empty());
            return Ok((tiles.clone().count() as u64, tiles.into_iter().any(|tile| tile != b"0")));
        }
        let damaged = |_| "a layer's data is damaged or cut off".to_owned();
        let packed = base64::engine::general_purpose::STANDARD.decode(data).map_err(std::io::Error::other);
        let packed = packed.map_err(damaged)?;
        let unpacked: Box<dyn Read> = match (self.encoding.as_str(), self.compression.as_str()) {
            ("base64", "") => Box::new(&packed[..]),
            ("base64", "zlib") => Box::new(flate2::read::ZlibDecoder::new(&packed[..])),
            ("base64", "gzip") => Box::new(flate2::read::GzDecoder::new(&packed[..])),
            _ => {
                return Err(
                    "set the map's tile layer format to CSV, or to Base64 with zlib, gzip or neither".to_owned()
                );
            }
        };
        let mut bytes = Vec::new();
        unpacked.take(4 * self.expected + 4).read_to_end(&mut bytes).map_err(damaged)?;
        Ok((bytes.len() as u64 / 4, bytes.iter().any(|&byte| byte != 0)))
    }
}
