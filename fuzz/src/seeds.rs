//! Starting inputs, which are made from the project's own content each time that a target starts.

use std::fs;
use std::path::{Path, PathBuf};

use xxhash_rust::xxh3::xxh3_64;

/// Larger seeds slow the search more than they widen it.
const MAX_SEED_BYTES: usize = 48 << 10;

/// Returns the path of something in the project.
pub fn in_project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

/// Writes seeds into the folder from which `cargo fuzz run` reads a target's corpus.
pub fn write(target: &str, seeds: impl IntoIterator<Item = impl AsRef<[u8]>>) {
    let folder = in_project("fuzz/corpus").join(target);
    fs::create_dir_all(&folder).unwrap();
    for seed in seeds.into_iter().filter(|seed| seed.as_ref().len() <= MAX_SEED_BYTES) {
        fs::write(folder.join(format!("seed-{:016x}", xxh3_64(seed.as_ref()))), seed).unwrap();
    }
}

/// Returns the text of each of the project's files that has this extension.
pub fn files(extension: &str) -> Vec<String> {
    let folders = ["content", "crates/pique-voice", "docs", "fixtures", "tests"];
    let entries = folders.into_iter().flat_map(|folder| walkdir::WalkDir::new(in_project(folder)));
    let paths = entries.map(|entry| entry.unwrap().into_path());
    let wanted = paths.filter(|path| path.extension().is_some_and(|found| found == extension));
    wanted.map(|path| fs::read_to_string(path).unwrap()).collect()
}

/// Returns the manual's examples in a language.
pub fn examples(language: &str) -> Vec<String> {
    let opening = format!("{language}\n");
    let pages = files("md");
    let blocks = pages.iter().flat_map(|page| page.split("```").skip(1).step_by(2));
    blocks.filter_map(|block| block.strip_prefix(&opening)).map(str::to_owned).collect()
}

/// Returns each piece of a text that lies between a pair of marks.
pub fn between(mark: char, text: &str) -> impl Iterator<Item = &str> {
    text.lines().flat_map(move |line| line.split(mark).skip(1).step_by(2))
}
