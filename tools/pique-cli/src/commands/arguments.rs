//! The kinds of argument that several commands take.

use super::stream::is_standard_output;
use crate::failure::Failure;
use crate::output::{FileOption, check_paths};

/// A list of seeds. It has a name so that clap takes it for one value.
pub type Seeds = Vec<u64>;

pub fn parse_seconds(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|seconds| (0.0..=1e9).contains(seconds)).ok_or("it must be a number from 0 to 1000000000")
}

/// Does what [`check_paths`] does, and also refuses `-`, which other options take for standard output.
pub fn check_file_paths(written: &[FileOption<'_>]) -> Result<(), Failure> {
    match written.iter().find(|(_, path)| path.is_some_and(|path| is_standard_output(path))) {
        Some((option, _)) => Err(Failure::Usage(format!("`{option}` cannot go to standard output, so name a file"))),
        None => check_paths(("", None), written),
    }
}
