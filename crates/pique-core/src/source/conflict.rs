//! Finds the markers that version control leaves in a file when a merge has a conflict.

use super::{Problem, Span};

/// The length of a marker. Git can be set to write longer ones.
const MARKER_LENGTH: usize = 7;

/// Returns an error for the first line of `text` that is a merge-conflict marker.
///
/// A row of `=` counts only if `equals_is_marker`, because a script may use one to fence its header.
pub fn merge_conflict(file: u32, text: &str, equals_is_marker: bool) -> Option<Problem> {
    let mut start = 0;
    for line in text.split_inclusive('\n') {
        let first = line.as_bytes()[0];
        let length = line.bytes().take_while(|&byte| byte == first).count();
        if length >= MARKER_LENGTH
            && (b"<>|".contains(&first) || (first == b'=' && equals_is_marker))
            && line[length..].chars().next().is_none_or(char::is_whitespace)
        {
            let message = format!("`{}` is a merge-conflict marker", &line[..MARKER_LENGTH]);
            let help = "finish the merge: keep the lines that you want, and delete the markers";
            return Some(Problem::error(Span::new(file, start..start + length), message).with_help(help));
        }
        start += line.len();
    }
    None
}
