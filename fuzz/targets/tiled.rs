//! A Tiled map is read and built. An input holds the map, its tileset, its template and its project, with `~` between them.
#![no_main]

use std::path::{Path, PathBuf};

use pique_fuzz::seeds;
use pique_import::LevelFiles;

const NAMES: [&str; 4] = ["a.tmx", "a.tsx", "a.tx", "a.tiled-project"];

struct Parts<'a>(&'a [u8]);

impl LevelFiles for Parts<'_> {
    fn read(&self, file: &Path) -> Result<Vec<u8>, String> {
        let mut parts = NAMES.iter().zip(self.0.split(|&byte| byte == b'~'));
        parts
            .find(|(name, _)| file == Path::new(name))
            .map(|(_, part)| part.to_vec())
            .ok_or_else(|| "no file".to_owned())
    }

    fn tiled_projects(&self, _: &Path) -> Vec<PathBuf> {
        vec![NAMES[3].into()]
    }
}

libfuzzer_sys::fuzz_target!(init: seeds::write("tiled", [include_str!("tiled.txt")]), |bytes: &[u8]| {
    let builder = pique_import::level_from_source(Path::new(NAMES[0]), 1.0, &Parts(bytes));
    if let Ok(level) = builder.and_then(|builder| builder.build()) {
        level.prepare(0.3).expect("a flat level always has a navmesh");
    }
});
