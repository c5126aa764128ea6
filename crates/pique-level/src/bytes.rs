//! Writing and reading the records of saves and recipes.

use serde::Serialize;
use serde::de::DeserializeOwned;

/// Appends a record.
pub(crate) fn write(bytes: &mut Vec<u8>, record: &impl Serialize) {
    postcard::to_io(record, bytes).expect("a record is plain data, and a Vec takes any amount");
}

pub(crate) fn written(record: &impl Serialize) -> Vec<u8> {
    let mut bytes = Vec::new();
    write(&mut bytes, record);
    bytes
}

/// Takes a record from the front. Memory is taken as the bytes come, never on the word of a length.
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

/// Takes the number of a layout from the front, and refuses any but the one given.
pub(crate) fn read_layout(bytes: &mut &[u8], known: u8) -> Result<(), String> {
    match read::<u8>(bytes)? {
        layout if layout == known => Ok(()),
        layout => Err(format!("it has layout {layout}, and this version reads layout {known}")),
    }
}

pub(crate) fn require(holds: bool, fault: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(fault.to_owned()) }
}
