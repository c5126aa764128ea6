//! Takes the content out of a save or a replay, and wraps changed content again. Without a fresh length and checksum,
//! nearly every input would be refused before its content was read.

use xxhash_rust::xxh3::xxh3_64;

/// Returns a file's format as one byte, followed by its content.
pub fn open(file: &[u8]) -> Vec<u8> {
    [&file[8..9], &file[20..file.len() - 8]].concat()
}

/// Makes a file from what [`open`] gave.
pub fn seal(magic: &[u8; 8], opened: &[u8]) -> Vec<u8> {
    let (&format, content) = opened.split_first().unwrap_or((&0, &[]));
    let mut file =
        [magic, &u32::from(format).to_le_bytes()[..], &(content.len() as u64).to_le_bytes(), content].concat();
    file.extend(xxh3_64(&file).to_le_bytes());
    file
}
