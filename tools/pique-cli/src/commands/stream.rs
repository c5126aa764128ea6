//! Outputs that are written while a run goes on.

use std::io::{self, BufWriter, Stdout, Write};
use std::path::{Path, PathBuf};

use pique::tooling::AtomicFile;

use crate::failure::Failure;
use crate::output::cannot_write;

pub fn is_standard_output(path: &Path) -> bool {
    path.as_os_str() == "-"
}

enum Sink {
    File(AtomicFile),
    StandardOutput(Stdout),
}

/// Writes to a file or to standard output. Once the reader of a pipe has closed it, as `head` does, the rest is dropped,
/// so that the run can go on to write its other files.
pub struct Pipe {
    sink: Sink,
    /// Whether a closed pipe ends the run, because the run has nothing else to write.
    is_only_output: bool,
}

impl Pipe {
    pub fn standard_output(is_only_output: bool) -> Self {
        Self { sink: Sink::StandardOutput(io::stdout()), is_only_output }
    }

    fn call<T>(&mut self, if_closed: T, call: impl FnOnce(&mut dyn Write) -> io::Result<T>) -> io::Result<T> {
        let result = match &mut self.sink {
            Sink::File(file) => call(file),
            Sink::StandardOutput(out) => call(out),
        };
        match result {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe && !self.is_only_output => Ok(if_closed),
            other => other,
        }
    }
}

impl Write for Pipe {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.call(bytes.len(), |out| out.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.call((), |out| out.flush())
    }
}

/// An output that an option names, where `-` is standard output. A file takes the place of the old one only when it is
/// finished.
pub struct Stream {
    path: PathBuf,
    out: BufWriter<Pipe>,
}

impl Stream {
    pub fn open(path: &Path, is_only_output: bool) -> Result<Self, Failure> {
        let pipe = match is_standard_output(path) {
            true => Pipe::standard_output(is_only_output),
            false => {
                let file = AtomicFile::create(path).map_err(|error| cannot_write(path, error))?;
                Pipe { sink: Sink::File(file), is_only_output: false }
            }
        };
        Ok(Self { path: path.to_owned(), out: BufWriter::new(pipe) })
    }

    pub fn write(&mut self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Failure> {
        write(&mut self.out).map_err(|error| match is_standard_output(&self.path) {
            true => error.into(),
            false => cannot_write(&self.path, error),
        })
    }

    /// Writes a value as one line of JSON.
    pub fn write_json(&mut self, value: &impl serde::Serialize) -> Result<(), Failure> {
        self.write(|out| {
            serde_json::to_writer(&mut *out, value)?;
            out.write_all(b"\n")
        })
    }

    pub fn finish(mut self) -> Result<(), Failure> {
        self.write(|out| out.flush())?;
        match self.out.into_parts().0.sink {
            Sink::File(file) => file.finish().map_err(|error| cannot_write(&self.path, error)),
            Sink::StandardOutput(_) => Ok(()),
        }
    }
}
