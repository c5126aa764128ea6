//! The parts of a glTF file that decide its geometry. The rest is never parsed, so an error in it refuses no level.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value as Json;

use crate::level_text;

/// A count, an offset or an index. glTF lets it be written as `2.0` or `2e0`.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(try_from = "f64")]
pub(super) struct Whole(pub usize);

impl TryFrom<f64> for Whole {
    type Error = String;

    fn try_from(number: f64) -> Result<Self, String> {
        let whole = number as u32;
        (f64::from(whole) == number).then_some(Self(whole as usize)).ok_or_else(|| format!("{number} is not a count"))
    }
}

pub(super) type Extensions = BTreeMap<String, Json>;
/// The accessor of each attribute, by name.
pub(super) type Attributes = BTreeMap<String, Whole>;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Document {
    pub scene: Option<Whole>,
    pub scenes: Vec<Scene>,
    pub nodes: Vec<Node>,
    pub meshes: Vec<Mesh>,
    pub skins: Vec<Skin>,
    pub accessors: Vec<Accessor>,
    pub buffer_views: Vec<View>,
    pub buffers: Vec<Buffer>,
    pub extensions_required: Vec<String>,
    pub extensions: Extensions,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Scene {
    pub nodes: Vec<Whole>,
    pub extensions: Extensions,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Node {
    pub name: Option<String>,
    pub children: Vec<Whole>,
    pub mesh: Option<Whole>,
    pub skin: Option<Whole>,
    pub weights: Option<Vec<f32>>,
    pub matrix: Option<[f32; 16]>,
    pub translation: [f32; 3],
    pub rotation: Option<[f32; 4]>,
    pub scale: Option<[f32; 3]>,
    pub extensions: Extensions,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Mesh {
    pub primitives: Vec<Primitive>,
    pub weights: Vec<f32>,
    pub extensions: Extensions,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Primitive {
    pub attributes: Attributes,
    pub indices: Option<Whole>,
    pub mode: Option<Whole>,
    pub targets: Vec<Attributes>,
    pub extensions: Extensions,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Skin {
    pub joints: Vec<Whole>,
    pub inverse_bind_matrices: Option<Whole>,
    pub extensions: Extensions,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Accessor {
    pub buffer_view: Option<Whole>,
    pub byte_offset: Whole,
    pub component_type: Whole,
    pub normalized: bool,
    pub count: Whole,
    #[serde(rename = "type")]
    pub shape: String,
    pub sparse: Option<Sparse>,
    pub extensions: Extensions,
}

/// The items of an accessor that differ from those in its view, or from zero.
#[derive(Deserialize)]
pub(super) struct Sparse {
    pub count: Whole,
    pub indices: SparsePart,
    pub values: SparsePart,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct SparsePart {
    pub buffer_view: Whole,
    #[serde(default)]
    pub byte_offset: Whole,
    #[serde(default)]
    pub component_type: Whole,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct View {
    pub buffer: Whole,
    pub byte_offset: Whole,
    pub byte_length: Whole,
    pub byte_stride: Whole,
    pub extensions: Extensions,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Buffer {
    pub uri: Option<String>,
    pub byte_length: Whole,
    pub extensions: Extensions,
}

/// What every version of glTF has in common.
#[derive(Deserialize)]
struct Header {
    asset: Asset,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Asset {
    version: String,
    min_version: Option<String>,
}

/// Returns the item of a list that an index refers to. `noun` says what the list holds.
pub(super) fn find<'a, T>(items: &'a [T], Whole(index): Whole, noun: &str) -> Result<&'a T, String> {
    items.get(index).ok_or_else(|| format!("it uses {noun} {index}, which does not exist"))
}

impl Document {
    /// Parses a file of JSON or a GLB file. The latter may also hold the first buffer.
    pub fn parse(bytes: &[u8]) -> Result<(Self, Option<&[u8]>), String> {
        let (json, blob) = if bytes.starts_with(b"glTF") { split_glb(bytes)? } else { (bytes, None) };
        let json = level_text(json)?;
        let invalid = |error: serde_json::Error| match error.is_eof() {
            true => format!("it is empty or cut off: {error}"),
            false => format!("it is not valid glTF: {error}"),
        };
        let Asset { version, min_version } = serde_json::from_str::<Header>(&json).map_err(invalid)?.asset;
        if version.split('.').next() != Some("2") || min_version.is_some_and(|least| least != "2.0") {
            return Err(other_version(version));
        }
        Ok((serde_json::from_str(&json).map_err(invalid)?, blob))
    }
}

fn other_version(version: impl std::fmt::Display) -> String {
    format!("it is in version {version} of glTF: export it as glTF 2.0")
}

/// Returns the JSON and the binary data of a GLB file. Chunks of other kinds belong to extensions, and are ignored.
fn split_glb(bytes: &[u8]) -> Result<(&[u8], Option<&[u8]>), String> {
    let damaged = || format!("it is cut off or damaged: its {} bytes are not what its header states", bytes.len());
    let word = |bytes: &[u8], at: usize| Some(u32::from_le_bytes(*bytes.get(at..)?.first_chunk()?) as usize);
    if let Some(version) = word(bytes, 4).filter(|&version| version != 2) {
        return Err(other_version(version));
    }
    let mut rest = word(bytes, 8).and_then(|length| bytes.get(12..length)).ok_or_else(damaged)?;
    let (mut json, mut blob) = (None, None);
    while let Some((head, body)) = rest.split_first_chunk::<8>() {
        let (chunk, after) = word(head, 0).and_then(|length| body.split_at_checked(length)).ok_or_else(damaged)?;
        match &head[4..] {
            b"JSON" => json = json.or(Some(chunk)),
            b"BIN\0" => blob = blob.or(Some(chunk)),
            _ => {}
        }
        rest = after;
    }
    // Some exporters pad the JSON with zeros in place of spaces.
    let json = json.ok_or_else(damaged)?;
    Ok((&json[..json.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)], blob))
}
