//! Users' text files: decoding them, reading RON from them, and pointing at what is wrong in them.

mod decode;
mod located;
mod parse;
mod problem;
mod salvage;

pub use decode::{MAX_FILE_BYTES, decode_text, read_text};
pub use located::{Located, Raw, Text};
pub use parse::{MAX_NESTING, compact_ron, parse_ron, write_ron};
pub use problem::{Problem, Severity, Span, line_and_column, nearest};
pub use salvage::{Salvaged, salvage_ron, split_list};
