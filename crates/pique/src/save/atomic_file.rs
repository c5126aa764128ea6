//! Writes a file whole or not at all.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

/// A file that is being written. It takes the place of the old one only when it is finished, so a write that fails or
/// is abandoned leaves the old one as it was.
#[derive(Debug)]
pub struct AtomicFile(Target);

#[derive(Debug)]
enum Target {
    /// A temporary file in the folder of the path that it will be renamed to.
    Beside(NamedTempFile, PathBuf),
    /// A device or a pipe, which must not be renamed over.
    Device(File),
}

impl AtomicFile {
    /// Starts a file. This fails at once if its folder cannot be written to.
    pub fn create(path: &Path) -> io::Result<Self> {
        let old = std::fs::metadata(path).ok();
        if old.as_ref().is_some_and(|old| !old.is_file()) {
            return File::create(path).map(|device| Self(Target::Device(device)));
        }
        let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        // The file gets the usual permissions, and not those of a temporary file, which only its owner can read.
        // Its name starts with a dot, so the loader of packs ignores it.
        let create = |path: &Path| File::create_new(path);
        let new = tempfile::Builder::new().prefix(".pique").suffix(".part").make_in(folder, create)?;
        if let Some(old) = old {
            new.as_file().set_permissions(old.permissions())?;
        }
        Ok(Self(Target::Beside(new, path)))
    }

    /// Renames the new file over the old, once it is safely on the disk.
    pub fn finish(self) -> io::Result<()> {
        self.finish_if(|| true).map(drop)
    }

    /// Finishes the file only if `is_wanted` says so at the last moment before the rename, and returns whether it did.
    pub fn finish_if(self, is_wanted: impl FnOnce() -> bool) -> io::Result<bool> {
        let Target::Beside(new, path) = self.0 else { return Ok(true) };
        new.as_file().sync_all()?;
        if !is_wanted() {
            return Ok(false);
        }
        new.persist(&path).map(|_| true).map_err(|failure| failure.error)
    }

    /// Finishes the file only if there is none at its path, and returns whether it did. The test and the rename are one step.
    #[cfg(feature = "unstable")]
    pub fn finish_if_absent(self) -> io::Result<bool> {
        let Target::Beside(new, path) = self.0 else { return Ok(true) };
        new.as_file().sync_all()?;
        match new.persist_noclobber(&path) {
            Err(failure) if failure.error.kind() == io::ErrorKind::AlreadyExists => Ok(false),
            renamed => renamed.map(|_| true).map_err(|failure| failure.error),
        }
    }

    /// Writes a whole file in one call.
    pub fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
        let mut file = Self::create(path)?;
        file.write_all(bytes)?;
        file.finish()
    }
}

impl Write for AtomicFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match &mut self.0 {
            Target::Beside(new, _) => new.as_file_mut().write(bytes),
            Target::Device(device) => device.write(bytes),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
