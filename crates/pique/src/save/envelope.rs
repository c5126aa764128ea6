//! The file wrapper of a save or a replay: eight bytes that say which it is, the number of its format, the content's
//! length, the content, and a checksum of all that.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use xxhash_rust::xxh3::xxh3_64;

use super::AtomicFile;
use crate::api::Error;

const HEAD: usize = 8 + 4 + 8;
const TAIL: usize = 8;

pub(crate) struct Envelope {
    pub magic: [u8; 8],
    pub format: u32,
    pub noun: &'static str,
}

impl Envelope {
    pub fn damaged(&self, how: &str) -> Error {
        Error::File(format!("the {} is damaged: {how}", self.noun))
    }

    pub fn seal(&self, parts: &[&[u8]]) -> Vec<u8> {
        let length: usize = parts.iter().map(|part| part.len()).sum();
        let mut bytes = Vec::with_capacity(HEAD + length + TAIL);
        let head = [&self.magic[..], &self.format.to_le_bytes(), &(length as u64).to_le_bytes()];
        for part in head.iter().chain(parts) {
            bytes.extend_from_slice(part);
        }
        bytes.extend(xxh3_64(&bytes).to_le_bytes());
        bytes
    }

    /// The format of bytes that have been checked.
    pub fn format_of(bytes: &[u8]) -> u32 {
        bytes[8..].first_chunk().copied().map_or(0, u32::from_le_bytes)
    }

    /// The content of bytes that have been checked.
    pub fn content(bytes: &[u8]) -> &[u8] {
        &bytes[HEAD..bytes.len() - TAIL]
    }

    /// Checks the head, given how many bytes there are in all.
    fn check_head(&self, bytes: &[u8], size: u64) -> Result<(), Error> {
        let noun = self.noun;
        if bytes.iter().zip(self.magic).any(|(&byte, magic)| byte != magic) {
            return Err(Error::File(format!("this is not a Pique {noun}")));
        }
        let numbers = bytes.get(8..).and_then(|rest| rest.split_first_chunk()).and_then(|(format, rest)| {
            Some((
                u32::from_le_bytes(*format),
                u64::from_le_bytes(*rest.first_chunk()?).saturating_add((HEAD + TAIL) as u64),
            ))
        });
        match (numbers.ok_or_else(|| self.damaged("it is cut short"))?, size) {
            ((format, _), _) if format > self.format => Err(Error::File(format!(
                "the {noun} is in format {format}, which is newer than the format {} that this version of Pique reads",
                self.format
            ))),
            ((0, _), _) => Err(self.damaged("it is in no known format")),
            ((_, whole), size) if size < whole => {
                Err(self.damaged(&format!("it is cut short, at {size} of {whole} bytes")))
            }
            ((_, whole), size) if size > whole => Err(self.damaged("it goes on past its end")),
            _ => Ok(()),
        }
    }

    pub fn open<'a>(&self, bytes: &'a [u8]) -> Result<&'a [u8], Error> {
        self.check_head(bytes, bytes.len() as u64)?;
        let (sealed, checksum) = bytes.split_at(bytes.len() - TAIL);
        if xxh3_64(sealed).to_le_bytes() != checksum {
            return Err(self.damaged("its checksum does not match"));
        }
        Ok(Self::content(bytes))
    }

    pub fn read<T>(&self, path: &Path, parse: impl FnOnce(&[u8]) -> Result<T, Error>) -> Result<T, Error> {
        let refusal = |cause: &dyn std::fmt::Display| Error::File(format!("cannot read `{}`: {cause}", path.display()));
        // Opening a pipe that nobody writes to would wait for ever.
        let size = std::fs::metadata(path).map_err(|error| refusal(&error))?;
        let size = size.is_file().then_some(size.len()).ok_or_else(|| refusal(&"it is not a file"))?;
        let (mut file, mut bytes) = (File::open(path).map_err(|error| refusal(&error))?, Vec::new());
        // The head comes first, so that some other huge file is never read in.
        (&mut file).take(HEAD as u64).read_to_end(&mut bytes).map_err(|error| refusal(&error))?;
        self.check_head(&bytes, size).map_err(|error| refusal(&error))?;
        file.read_to_end(&mut bytes).map_err(|error| refusal(&error))?;
        parse(&bytes).map_err(|error| refusal(&error))
    }

    pub fn write(&self, path: &Path, bytes: &[u8]) -> Result<(), Error> {
        AtomicFile::replace(path, bytes)
            .map_err(|error| Error::File(format!("cannot write the {} `{}`: {error}", self.noun, path.display())))
    }
}
