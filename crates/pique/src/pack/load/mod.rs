//! Finds and parses the files of a pack and of the packs that it uses.
//!
//! A [`PackSource`] lists and reads files. [`resolve`] follows `uses` from pack to pack, and [`parse`] turns each file
//! into definitions. The result is a [`ParsedPacks`], which is the compiler's input.

mod built_in;
mod disk;
mod level_files;
mod memory;
mod parse;
mod paths;
mod recovery;
mod resolve;
mod source;
#[cfg(feature = "watch")]
mod watch;

pub use disk::Disk;
pub(super) use level_files::LoggedFiles;
pub(super) use memory::LooseFiles;
pub(super) use paths::relative_to;

pub(super) use parse::{ParsedDefinition, ParsedPacks};
pub use paths::is_pack_file;
pub use source::PackSource;
#[cfg(feature = "watch")]
pub use watch::PackWatcher;
