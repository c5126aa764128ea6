//! Loads packs for the commands, and protects pack files from being overwritten.

use std::path::Path;

use pique::Pack;

use crate::failure::Failure;
use crate::report;

/// Loads a pack, and prints its warnings.
pub fn load(path: &Path) -> Result<Pack, Failure> {
    let pack = Pack::load(path)?;
    report::all(pack.warnings());
    Ok(pack)
}

/// Refuses to write output under a name that a pack would read, since that may be a designer's file.
pub fn refuse_pack_file_name(path: &Path) -> Result<(), Failure> {
    match pique::tooling::is_pack_file(path) {
        true => Err(Failure::Usage(format!(
            "`{}` is named like one of a pack's files, so it is not written",
            path.display()
        ))),
        false => Ok(()),
    }
}
