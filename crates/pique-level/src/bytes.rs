//! Writing and reading the records of saves and recipes.

use serde::Serialize;
use serde::de::DeserializeOwned;

/// Appends a record to `bytes`.
pub(crate) fn write(bytes: &mut Vec<u8>, record: &impl Serialize) {
    postcard::to_io(record, bytes).expect("a record is plain data, and a Vec takes any amount");
}

pub(crate) fn to_bytes(record: &impl Serialize) -> Vec<u8> {
    let mut bytes = Vec::new();
    write(&mut bytes, record);
    bytes
}

/// Reads a record from the front of `bytes`. Memory is allocated as the data is read, so a corrupt length cannot cause
/// a huge allocation.
pub(crate) fn read<T: DeserializeOwned>(bytes: &mut &[u8]) -> Result<T, String> {
    let (record, rest) = postcard::take_from_bytes(bytes).map_err(|error| match error {
        postcard::Error::DeserializeUnexpectedEnd => "it is cut short",
        _ => "it is damaged",
    })?;
    *bytes = rest;
    Ok(record)
}

/// Reads a record that must be the last.
pub(crate) fn read_last<T: DeserializeOwned>(mut bytes: &[u8]) -> Result<T, String> {
    let record = read(&mut bytes)?;
    require(bytes.is_empty(), "there are bytes after its end").map(|()| record)
}

/// Reads the format version from the front of `bytes`, and rejects any version but `known`.
pub(crate) fn read_version(bytes: &mut &[u8], known: u8) -> Result<(), String> {
    match read::<u8>(bytes)? {
        layout if layout == known => Ok(()),
        layout => Err(format!("it has layout {layout}, and this version reads layout {known}")),
    }
}

pub(crate) fn require(condition: bool, message: &str) -> Result<(), String> {
    if condition { Ok(()) } else { Err(message.to_owned()) }
}
