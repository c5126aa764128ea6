//! The ways in which a command can fail. `main` turns each into an exit status.

use crate::report;

/// The reason that a command did not succeed.
pub enum Failure {
    /// The content was bad or an expectation failed, and the details have already been printed.
    Reported,
    /// A file is bad, or cannot be read or written. The exit status is 1.
    Content(String),
    /// The command line is wrong. The exit status is 2.
    Usage(String),
    /// The program that was reading the output has closed the pipe, as `head` does. The exit status is 0.
    BrokenPipe,
}

impl From<std::io::Error> for Failure {
    fn from(error: std::io::Error) -> Self {
        match error.kind() {
            std::io::ErrorKind::BrokenPipe => Self::BrokenPipe,
            _ => Self::Content(format!("cannot write the output: {error}")),
        }
    }
}

impl From<pique::Error> for Failure {
    fn from(error: pique::Error) -> Self {
        match error {
            pique::Error::File(_) | pique::Error::Level(_) | pique::Error::Diverged { .. } => {
                Self::Content(error.to_string())
            }
            _ => Self::Usage(error.to_string()),
        }
    }
}

impl From<pique::LoadError> for Failure {
    fn from(error: pique::LoadError) -> Self {
        report::all(&error.diagnostics);
        Self::Reported
    }
}
