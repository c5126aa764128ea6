//! The packs that are built into the library, such as `pique:stealth`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

const PREFIX: &str = "pique:";

/// The path and the text of each of a pack's files.
type Files = &'static [(&'static str, &'static str)];

const PACKS: [(&str, Files); 2] = [("pique:stealth", pique_stealth::FILES), ("pique:social", pique_social::FILES)];

/// Returns whether a path, or an entry of `uses`, asks for a built-in pack. There may be none of that name.
pub(super) fn is_built_in(path: &Path) -> bool {
    path.to_str().is_some_and(|path| path.starts_with(PREFIX))
}

/// Returns the files of a built-in pack as a source. The error lists the packs that there are.
pub(super) fn built_in_source(name: &Path) -> Result<BTreeMap<PathBuf, Vec<u8>>, String> {
    let unknown = || format!("the built-in packs are {}", PACKS.map(|(name, _)| format!("`{name}`")).join(" and "));
    let (_, files) = PACKS.iter().find(|(known, _)| name == Path::new(known)).ok_or_else(unknown)?;
    Ok(files.iter().map(|(path, text)| (name.join(path), text.as_bytes().to_vec())).collect())
}
