//! `pique new` writes a starter pack.

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::Path;

use pique_demo::text::escape_controls;

use crate::failure::Failure;

const STARTER: [(&str, &str); 3] = [
    ("pack.ron", include_str!("../../starter/pack.ron")),
    ("bench.ron", include_str!("../../starter/bench.ron")),
    ("noise.ron", include_str!("../../starter/noise.ron")),
];

const STEALTH_STARTER: [(&str, &str); 1] = [("pack.ron", include_str!("../../starter/stealth/pack.ron"))];

const SOCIAL_STARTER: [(&str, &str); 1] = [("pack.ron", include_str!("../../starter/social/pack.ron"))];

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Library {
    /// Guards and civilians, with their senses, their habits and their ways of fighting
    Stealth,
    /// The stealth library, with trespassing, disguises, witnesses and panic
    Social,
}

pub fn new(folder: &Path, library: Option<Library>) -> Result<(), Failure> {
    let files: &[_] = match library {
        None => &STARTER,
        Some(Library::Stealth) => &STEALTH_STARTER,
        Some(Library::Social) => &SOCIAL_STARTER,
    };
    let failure = |cause: String| Failure::Usage(format!("cannot start a pack in `{}`: {cause}", folder.display()));
    match fs::read_dir(folder) {
        // Hidden files, such as `.git`, are not part of a pack, so a folder that holds only those counts as empty.
        Ok(entries) => {
            if entries.flatten().any(|entry| !entry.file_name().as_encoded_bytes().starts_with(b".")) {
                return Err(failure("it already exists, and is not empty".to_owned()));
            }
        }
        Err(error) if error.kind() == ErrorKind::NotFound => {}
        Err(_) if folder.is_file() => return Err(failure("a file of that name already exists".to_owned())),
        Err(error) => return Err(failure(error.to_string())),
    }
    let write = || {
        fs::create_dir_all(folder)?;
        files.iter().try_for_each(|(name, text)| File::create_new(folder.join(name))?.write_all(text.as_bytes()))
    };
    write().map_err(|error| failure(error.to_string()))?;
    let folder = escape_controls(&folder.to_string_lossy());
    Ok(writeln!(
        std::io::stdout(),
        "Made a pack in `{folder}`. Give that to `pique run`, `pique test` or `pique check`."
    )?)
}
