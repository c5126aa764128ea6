//! Loads packs for the commands.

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
