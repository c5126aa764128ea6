//! Decodes the cells of a tile layer, in each format that Tiled can write.

use std::io::Read;

use base64::Engine;
use glam::{IVec2, UVec2};
use pique_level::for_importers::check_cell_count;

use super::sorting::sorted;
use super::xml::Element;

/// A block of cells may start this many tiles from the origin.
const MAX_OFFSET: u32 = 1 << 24;

/// A rectangle of cells: a whole layer, or one chunk of a layer of an infinite map.
#[derive(Clone, Copy)]
pub(super) struct Block<'a> {
    /// The layer's `<data>`, which says how the cells are encoded.
    data: &'a Element,
    /// The element that holds the cells.
    holder: &'a Element,
    pub origin: IVec2,
    pub size: UVec2,
}

impl<'a> Block<'a> {
    /// Returns the blocks of a layer. Their order does not depend on the order in which they were saved.
    pub fn all_of(layer: &'a Element, map_size: UVec2, is_infinite: bool) -> Result<Vec<Self>, String> {
        let Some(data) = layer.child("data") else { return Ok(Vec::new()) };
        let whole = Self::new(data, data, layer, IVec2::ZERO, map_size)?;
        let chunks = data.all("chunk").map(|chunk| Self::new(data, chunk, chunk, whole.origin, UVec2::ZERO));
        let chunks = chunks.collect::<Result<Vec<_>, _>>()?;
        let is_blank = data.children.is_empty() && data.content.trim().is_empty();
        if chunks.is_empty() && !(is_infinite && is_blank) {
            return Ok(vec![whole]);
        }
        Ok(sorted(&chunks, |a, b| a.origin.to_array().cmp(&b.origin.to_array())))
    }

    /// Reads a block's place and size from `frame`. Its place is counted from `origin`, and `size` is its default.
    fn new(
        data: &'a Element,
        holder: &'a Element,
        frame: &Element,
        origin: IVec2,
        size: UVec2,
    ) -> Result<Self, String> {
        let offset = IVec2::new(frame.whole("x")?.unwrap_or(0), frame.whole("y")?.unwrap_or(0));
        if offset.x.unsigned_abs().max(offset.y.unsigned_abs()) > MAX_OFFSET {
            return Err(frame.error("the level is too large: a chunk is too far from the origin"));
        }
        let size = UVec2::new(frame.whole("width")?.unwrap_or(size.x), frame.whole("height")?.unwrap_or(size.y));
        Ok(Self { data, holder, origin: origin + offset, size })
    }

    /// Returns the global id in each cell, row by row. `total` counts the cells of all layers.
    pub fn global_ids(&self, total: &mut u64) -> Result<Vec<u32>, String> {
        let located = |cause| self.holder.error(cause);
        check_cell_count(self.size.x.into(), self.size.y.into()).map_err(located)?;
        let expected = self.size.x as usize * self.size.y as usize;
        *total += expected as u64;
        check_cell_count(*total, 1).map_err(|_| "the level is too large: its layers hold too many tiles")?;
        let ids = match self.data.text("encoding") {
            "" => self.holder.all("tile").map(|tile| Ok(tile.whole("gid")?.unwrap_or(0))).collect(),
            "csv" => from_csv(&self.holder.content).map_err(located),
            "base64" => from_base64(&self.holder.content, self.data.text("compression"), expected).map_err(located),
            other => Err(located(format!("the encoding `{other}` is unknown: set the tile layer format to CSV"))),
        }?;
        if ids.len() != expected {
            let (found, problem) = (ids.len(), if ids.len() < expected { "is cut off" } else { "is too long" });
            return Err(located(format!(
                "a layer {problem}: it holds {found} tiles, but its size calls for {expected}"
            )));
        }
        Ok(ids)
    }
}

fn from_csv(text: &str) -> Result<Vec<u32>, String> {
    let cells = text.split([',', '\n']).map(str::trim).filter(|cell| !cell.is_empty());
    cells.map(|cell| cell.parse().map_err(|_| format!("`{cell:.20}` in a layer's data is not a tile's id"))).collect()
}

/// Decodes at most one id more than is expected, so that a small file cannot unpack into a huge one.
fn from_base64(text: &str, compression: &str, expected: usize) -> Result<Vec<u32>, String> {
    const DAMAGED: &str = "a layer's data is damaged or cut off";
    let joined: String = text.split_ascii_whitespace().collect();
    let packed = base64::engine::general_purpose::STANDARD.decode(joined).map_err(|_| DAMAGED)?;
    let unpacked: Box<dyn Read> = match compression {
        "" => Box::new(&packed[..]),
        "zlib" => Box::new(flate2::read::ZlibDecoder::new(&packed[..])),
        "gzip" => Box::new(flate2::read::GzDecoder::new(&packed[..])),
        "zstd" => Box::new(ruzstd::decoding::StreamingDecoder::new(&packed[..]).map_err(|_| DAMAGED)?),
        other => return Err(format!("the compression `{other}` is unknown: set the tile layer format to CSV")),
    };
    let mut bytes = Vec::new();
    unpacked.take(4 * expected as u64 + 4).read_to_end(&mut bytes).map_err(|_| DAMAGED)?;
    match bytes.as_chunks() {
        (ids, []) => Ok(ids.iter().copied().map(u32::from_le_bytes).collect()),
        _ => Err(DAMAGED.to_owned()),
    }
}
