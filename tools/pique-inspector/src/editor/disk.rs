//! Reads a pack's file so that it can be written back in the same encoding, and replaces it atomically.

use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use pique::inspect::decode_text;
use pique::tooling::AtomicFile;
use xxhash_rust::xxh3::xxh3_128;

const MAX_BYTES: u64 = 16 << 20;
const BYTE_ORDER_MARK: char = '\u{FEFF}';

pub struct File {
    /// The path, as the loader reports it.
    pub path: PathBuf,
    /// The text, with its original line endings and without its byte-order mark.
    pub text: String,
    /// A hash of the file's bytes, or empty if there is no such file.
    pub revision: String,
    encoding: &'static Encoding,
    /// The number of byte-order marks at the start of the file.
    marks: usize,
}

impl File {
    pub fn read(path: &Path) -> Result<Self, String> {
        let describe = |cause: String| format!("cannot read `{}`: {cause}", path.display());
        let absent =
            Self { path: path.to_owned(), text: String::new(), revision: String::new(), encoding: UTF_8, marks: 0 };
        match std::fs::metadata(path) {
            Err(error) if error.kind() == ErrorKind::NotFound && !path.is_symlink() => return Ok(absent),
            Err(error) => return Err(describe(error.to_string())),
            Ok(it) if !it.is_file() => return Err(describe("it is not an ordinary file".to_owned())),
            Ok(it) if it.len() > MAX_BYTES => {
                return Err(describe("the editor takes files of up to 16 MiB".to_owned()));
            }
            Ok(_) => {}
        }
        let bytes = std::fs::read(path).map_err(|error| describe(error.to_string()))?;
        // Bytes that pass this check are valid, so the lossy conversion below loses nothing.
        decode_text(&bytes).map_err(describe)?;
        let encoding = Encoding::for_bom(&bytes).map_or(UTF_8, |(encoding, _)| encoding);
        let (whole, _) = encoding.decode_without_bom_handling(&bytes);
        let text = whole.trim_start_matches(BYTE_ORDER_MARK).to_owned();
        let marks = (whole.len() - text.len()) / BYTE_ORDER_MARK.len_utf8();
        Ok(Self { text, revision: format!("{:032x}", xxh3_128(&bytes)), encoding, marks, ..absent })
    }

    pub fn exists(&self) -> bool {
        !self.revision.is_empty()
    }

    /// Returns the file that a write would reach after following links, if that is inside the canonical path `root`.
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

    /// Replaces the file's text. Returns false, and writes nothing, if the file has changed since it was read.
    pub fn replace(&self, text: &str, root: &Path) -> Result<bool, String> {
        let target = self.target_inside(root)?;
        let describe = |error: std::io::Error| format!("cannot write `{}`: {error}", self.path.display());
        let whole = String::from(BYTE_ORDER_MARK).repeat(self.marks) + text;
        // `encoding_rs` reads UTF-16, but does not write it.
        let bytes: Vec<u8> = if self.encoding == UTF_16LE {
            whole.encode_utf16().flat_map(u16::to_le_bytes).collect()
        } else if self.encoding == UTF_16BE {
            whole.encode_utf16().flat_map(u16::to_be_bytes).collect()
        } else {
            whole.into_bytes()
        };
        let mut new = AtomicFile::create(&target).map_err(describe)?;
        new.write_all(&bytes).map_err(describe)?;
        if !self.exists() {
            return new.finish_if_absent().map_err(describe);
        }
        // The revision is checked as late as possible, because the file may have changed during the write.
        new.finish_if(|| Self::read(&target).is_ok_and(|now| now.revision == self.revision)).map_err(describe)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_appears_after_the_read_is_not_replaced() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        let absent = File::read(&root.join("pack.ron")).unwrap();
        assert_eq!([absent.replace("first", &root), absent.replace("second", &root)], [Ok(true), Ok(false)]);
        assert_eq!(std::fs::read_to_string(&absent.path).unwrap(), "first");
    }

    #[test]
    fn a_file_keeps_its_encoding_byte_order_marks_and_line_endings() {
        let encoders: [fn(&str) -> Vec<u8>; 3] = [
            |text| text.into(),
            |text| text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            |text| text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        ];
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        let path = root.join("pack.ron");
        for encode in encoders {
            for marks in ["\u{FEFF}", "\u{FEFF}\u{FEFF}"] {
                std::fs::write(&path, encode(&format!("{marks}é\r\n猫\n"))).unwrap();
                let file = File::read(&path).unwrap();
                assert_eq!(file.text, "é\r\n猫\n");
                assert!(file.replace("🐈\r\n", &root).unwrap());
                assert_eq!(std::fs::read(&path).unwrap(), encode(&format!("{marks}🐈\r\n")));
            }
        }
    }
}
