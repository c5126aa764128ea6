//! Decodes bytes to text, for every kind of text file that Pique reads.

use std::io::Read;
use std::path::Path;

/// The size of the largest text file that is read.
pub const MAX_FILE_BYTES: u64 = 256 << 20;

/// Reads a text file. The error gives only the cause, because the caller knows how to name the file.
pub fn read_text(path: &Path) -> Result<String, String> {
    decode_text(&read_bytes(path)?)
}

/// Reads an ordinary file that is within the limit of size. The error gives only the cause.
pub fn read_bytes(path: &Path) -> Result<Vec<u8>, String> {
    let describe = |error: std::io::Error| match error.kind() {
        std::io::ErrorKind::NotFound => "there is no such file".to_owned(),
        _ => error.to_string(),
    };
    // The file's type is checked before it is opened, because opening a pipe would block for ever.
    let metadata = std::fs::metadata(path).map_err(describe)?;
    if !metadata.is_file() {
        return Err("it is not an ordinary file".to_owned());
    }
    if metadata.len() > MAX_FILE_BYTES {
        return Err(too_large());
    }
    let mut bytes = Vec::new();
    std::fs::File::open(path).and_then(|file| file.take(MAX_FILE_BYTES).read_to_end(&mut bytes)).map_err(describe)?;
    Ok(bytes)
}

fn too_large() -> String {
    format!("it is larger than the limit of {} MiB", MAX_FILE_BYTES >> 20)
}

/// Decodes UTF-8, or UTF-16 with a byte-order mark. Every kind of line ending becomes `\n`.
pub fn decode_text(bytes: &[u8]) -> Result<String, String> {
    if bytes.len() as u64 > MAX_FILE_BYTES {
        return Err(too_large());
    }
    let (text, encoding, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    // UTF-32's byte-order mark reads as UTF-16's followed by a zero, or as UTF-8 that starts with two zeros.
    if bytes.starts_with(&[0xFF, 0xFE, 0, 0]) || bytes.starts_with(&[0, 0, 0xFE, 0xFF]) {
        return Err("it is UTF-32: save it as UTF-8".to_owned());
    }
    if is_malformed && encoding != encoding_rs::UTF_8 {
        return Err("it is damaged or cut-off UTF-16".to_owned());
    }
    if is_malformed {
        let valid = &bytes[..encoding_rs::Encoding::utf8_valid_up_to(bytes)];
        let line = valid.iter().filter(|&&byte| byte == b'\n').count() + 1;
        return Err(format!("line {line} is not valid UTF-8: save the file as UTF-8"));
    }
    if text.contains('\0') {
        return Err("it holds zero bytes, so it is not text, or is UTF-16 with no byte-order mark".to_owned());
    }
    Ok(text.trim_start_matches('\u{FEFF}').replace("\r\n", "\n").replace('\r', "\n"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_encoding_and_line_ending_gives_the_same_text() {
        let units = || "\u{FEFF}é\r\n猫\r".encode_utf16();
        let little: Vec<u8> = units().flat_map(u16::to_le_bytes).collect();
        let big: Vec<u8> = units().flat_map(u16::to_be_bytes).collect();
        for bytes in [&little, &big, "\u{FEFF}é\n猫\n".as_bytes()] {
            assert_eq!(decode_text(bytes).unwrap(), "é\n猫\n");
        }
    }

    #[test]
    fn other_encodings_are_named() {
        assert!(decode_text(b"a\n\xE9").unwrap_err().contains("line 2 is not valid UTF-8"));
        assert!(decode_text(b"[\0]\0").unwrap_err().contains("byte-order mark"));
        assert!(decode_text(b"\xFF\xFE[\0]").unwrap_err().contains("cut-off"));
        assert!(decode_text(b"\xFF\xFE\0\xD8[\0").unwrap_err().contains("damaged"));
        assert!(decode_text(b"\xFF\xFE\0\0[\0\0\0").unwrap_err().contains("UTF-32"));
    }
}
