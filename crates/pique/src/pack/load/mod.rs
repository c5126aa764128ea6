//! Finds and parses the files of a pack and of the packs that it uses.
//!
//! A [`PackSource`] lists and reads files. [`resolve`] follows `uses` from pack to pack, and [`parse`] turns each file
//! into definitions. The result is a [`ParsedPacks`], which is the compiler's input.

mod disk;
mod memory;
mod parse;
mod paths;
mod recovery;
mod resolve;
mod source;
#[cfg(feature = "watch")]
mod watch;

pub(crate) use disk::Disk;
pub(super) use memory::LooseFiles;
pub use memory::used_folders;
pub(super) use parse::{ParsedDefinition, ParsedPacks};
pub use paths::is_pack_file;
#[cfg(feature = "unstable")]
pub(crate) use resolve::resolve_use;
pub use source::PackSource;
#[cfg(feature = "watch")]
pub use watch::PackWatcher;
