//! `pique new`.

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::Path;

use crate::Failure;
use crate::report::plain;

const STARTER: [(&str, &str); 3] = [
    ("pack.ron", include_str!("../starter/pack.ron")),
    ("bench.ron", include_str!("../starter/bench.ron")),
    ("noise.ron", include_str!("../starter/noise.ron")),
];

pub fn new(folder: &Path) -> Result<(), Failure> {
    let refusal = |cause: String| Failure::Call(format!("cannot start a pack in `{}`: {cause}", folder.display()));
    match fs::read_dir(folder) {
        // Hidden names, such as `.git`, are no part of a pack.
        Ok(entries) => {
            if entries.flatten().any(|entry| !entry.file_name().as_encoded_bytes().starts_with(b".")) {
                return Err(refusal("it already exists, and is not empty".to_owned()));
            }
        }
        Err(error) if error.kind() == ErrorKind::NotFound => {}
        Err(_) if folder.is_file() => return Err(refusal("a file of that name already exists".to_owned())),
        Err(error) => return Err(refusal(error.to_string())),
    }
    let write = || {
        fs::create_dir_all(folder)?;
        STARTER.iter().try_for_each(|(name, text)| File::create_new(folder.join(name))?.write_all(text.as_bytes()))
    };
    write().map_err(|error| refusal(error.to_string()))?;
    let folder = plain(&folder.to_string_lossy());
    Ok(writeln!(
        std::io::stdout(),
        "Made a pack in `{folder}`. Give that to `pique run`, `pique test` or `pique check`."
    )?)
}
