//! Plays the demo: `cargo run -p pique-demo`.

use std::io::{self, ErrorKind};
use std::process::ExitCode;

fn main() -> ExitCode {
    let Err(error) = pique_demo::play(&mut io::stdout()) else { return ExitCode::SUCCESS };
    // A reader such as `head` may close the pipe early, which is not an error.
    if error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == ErrorKind::BrokenPipe) {
        return ExitCode::SUCCESS;
    }
    eprintln!("error: {error}");
    ExitCode::FAILURE
}
