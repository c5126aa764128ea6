//! Reads a pack's file so that it can be written back as it was saved, and replaces it in one step.

use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use pique::inspect::decode_text;
use xxhash_rust::xxh3::xxh3_128;

const MOST_BYTES: u64 = 16 << 20;
const MARK: char = '\u{FEFF}';

#[derive(Clone, Copy)]
enum Encoding {
    Utf8,
    Utf16Little,
    Utf16Big,
}

pub struct File {
    /// As the loader names it.
    pub path: PathBuf,
    /// With its own line endings, and without its byte-order mark.
    pub text: String,
    /// A hash of its bytes. It is empty if there is no such file.
    pub revision: String,
    encoding: Encoding,
    marks: usize,
}

impl File {
    pub fn read(path: &Path) -> Result<Self, String> {
        let refusal = |cause: String| format!("cannot read `{}`: {cause}", path.display());
        let absent = Self {
            path: path.to_owned(),
            text: String::new(),
            revision: String::new(),
            encoding: Encoding::Utf8,
            marks: 0,
        };
        match std::fs::metadata(path) {
            Err(error) if error.kind() == ErrorKind::NotFound && !path.is_symlink() => return Ok(absent),
            Err(error) => return Err(refusal(error.to_string())),
            Ok(it) if !it.is_file() => return Err(refusal("it is not an ordinary file".to_owned())),
            Ok(it) if it.len() > MOST_BYTES => {
                return Err(refusal("the editor takes files of up to 16 MiB".to_owned()));
            }
            Ok(_) => {}
        }
        let bytes = std::fs::read(path).map_err(|error| refusal(error.to_string()))?;
        // What passes this is sound, so nothing below is lost.
        decode_text(&bytes).map_err(refusal)?;
        let utf16 = |unit: fn([u8; 2]) -> u16| {
            String::from_utf16_lossy(&bytes.as_chunks().0.iter().copied().map(unit).collect::<Vec<_>>())
        };
        let (encoding, whole) = match bytes[..] {
            [0xFF, 0xFE, ..] => (Encoding::Utf16Little, utf16(u16::from_le_bytes)),
            [0xFE, 0xFF, ..] => (Encoding::Utf16Big, utf16(u16::from_be_bytes)),
            _ => (Encoding::Utf8, String::from_utf8_lossy(&bytes).into_owned()),
        };
        let text = whole.trim_start_matches(MARK).to_owned();
        let marks = (whole.len() - text.len()) / MARK.len_utf8();
        Ok(Self { text, revision: format!("{:032x}", xxh3_128(&bytes)), encoding, marks, ..absent })
    }

    pub fn exists(&self) -> bool {
        !self.revision.is_empty()
    }

    /// Where a write would really land, if that is inside `root`, which is a real path.
    pub fn target_inside(&self, root: &Path) -> Result<PathBuf, String> {
        let unmade = || Some(self.path.parent()?.canonicalize().ok()?.join(self.path.file_name()?));
        let real = if self.exists() { self.path.canonicalize().ok() } else { unmade() };
        let shown = self.path.display();
        match real.filter(|real| real.starts_with(root)) {
            None => Err(format!("`{shown}` leads outside the pack's folder, and nothing is written there")),
            Some(real) if std::fs::metadata(&real).is_ok_and(|it| it.permissions().readonly()) => {
                Err(format!("`{shown}` is read-only"))
            }
            Some(real) => Ok(real),
        }
    }

    /// Says whether it was written, which it is not if it has changed since it was read.
    pub fn replace(&self, text: &str, root: &Path) -> Result<bool, String> {
        let target = self.target_inside(root)?;
        let refusal = |error: std::io::Error| format!("cannot write `{}`: {error}", self.path.display());
        let whole = String::from(MARK).repeat(self.marks) + text;
        let bytes: Vec<u8> = match self.encoding {
            Encoding::Utf8 => whole.into_bytes(),
            Encoding::Utf16Little => whole.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            Encoding::Utf16Big => whole.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        };
        // Made as any new file is, and not for its owner alone. Its name starts with a dot, so no loader takes it up.
        let create = |path: &Path| std::fs::File::create_new(path);
        let mut new = tempfile::Builder::new().make_in(target.parent().unwrap_or(root), create).map_err(refusal)?;
        if let Ok(old) = std::fs::metadata(&target) {
            new.as_file().set_permissions(old.permissions()).map_err(refusal)?;
        }
        new.write_all(&bytes).and_then(|()| new.as_file().sync_all()).map_err(refusal)?;
        // As late as can be, since the checks and the write took time.
        if Self::read(&target)?.revision != self.revision {
            return Ok(false);
        }
        let written = if self.exists() { new.persist(&target) } else { new.persist_noclobber(&target) };
        written.map(|_| true).map_err(|error| refusal(error.error))
    }
}
