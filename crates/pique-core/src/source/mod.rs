//! Reads users' text files: decodes them, parses RON from them, and reports errors with their positions.

mod conflict;
mod decode;
mod located;
mod ordered_map;
mod parse;
pub mod probe;
mod problem;
mod recovery;

pub use conflict::merge_conflict;
pub use decode::{MAX_FILE_BYTES, decode_text, read_bytes, read_text};
pub(crate) use located::word_or;
pub use located::{Located, Raw, Text};
pub use ordered_map::OrderedMap;
pub use parse::{MAX_NESTING, compact_ron, parse_ron, write_ron};
pub use problem::{Problem, Severity, Span, likely_meant, line_and_column, nearest};
pub use recovery::{Recovered, parse_ron_with_recovery, split_list};
