//! A glTF file is read, as JSON or as GLB.
#![no_main]

use std::path::Path;

use pique_fuzz::seeds;

/// At this scale nearly every mesh is refused as too small once it has been read. Baking it would take all the time.
const SCALE: f32 = 1e-4;

fn write_seeds() {
    let json = include_bytes!("gltf.json");
    let word = |value: usize| (value as u32).to_le_bytes();
    let header = [*b"glTF", word(2), word(32 + json.len()), word(json.len()), *b"JSON"];
    seeds::write("gltf", [json.to_vec(), [header.as_flattened(), json, &word(4), b"BIN\0", &[0; 4]].concat()]);
}

libfuzzer_sys::fuzz_target!(init: write_seeds(), |bytes: &[u8]| {
    _ = pique_import::level_from_source(Path::new("level.gltf"), SCALE, &|_: &Path| Ok(bytes.to_vec()));
});
