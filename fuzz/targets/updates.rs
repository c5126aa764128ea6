//! A stream of observer updates is applied to a replica.
//!
//! An input holds each update as its header and its body, each after its length in two bytes. The checksum is made
//! afresh, since otherwise nearly every update would be refused before it was decoded.
#![no_main]

use pique::{Replica, Update, Viewpoint};
use pique_fuzz::seeds;
use pique_fuzz::worlds::{PACKS, part_way};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

fn checksum(header: &[u8], body: &[u8]) -> [u8; 8] {
    xxh3_64_with_seed(header, xxh3_64(body)).to_le_bytes()
}

fn push(update: &Update, stream: &mut Vec<u8>) {
    let bytes = update.to_bytes();
    let (content, sum) = bytes.split_last_chunk::<8>().unwrap();
    let mut splits = (0..=content.len()).map(|at| content.split_at(at));
    let (header, body) = splits.find(|(header, body)| checksum(header, body) == *sum).unwrap();
    for part in [header, body] {
        stream.extend((part.len() as u16).to_le_bytes());
        stream.extend(part);
    }
}

fn take<'a>(stream: &mut &'a [u8]) -> Option<&'a [u8]> {
    let (length, rest) = stream.split_first_chunk()?;
    let (part, rest) = rest.split_at(rest.len().min(u16::from_le_bytes(*length).into()));
    *stream = rest;
    Some(part)
}

fn write_seeds() {
    let streams = PACKS.iter().flat_map(|pack| pack.scenarios()).map(|scenario| {
        let (mut world, mut stream) = (part_way(scenario, 0.0), Vec::new());
        let observer = world.add_observer(Viewpoint::Spectator).unwrap();
        for _ in 0..12 {
            world.step();
            if let Some(update) = world.update_for(observer).unwrap() {
                push(update, &mut stream);
            }
        }
        stream
    });
    seeds::write("updates", streams);
}

fn follow(mut stream: &[u8]) {
    _ = Update::from_bytes(stream);
    let mut replica = Replica::default();
    while let Some((header, body)) = take(&mut stream).zip(take(&mut stream)) {
        if let Ok(update) = Update::from_bytes(&[header, body, &checksum(header, body)].concat()) {
            _ = replica.apply(&update);
        }
    }
    if let Some(whole) = replica.catch_up() {
        let mut other = Replica::default();
        other.apply(&whole).expect("a replica's own view applies");
        assert_eq!(other.entities().len(), replica.entities().len());
    }
}

libfuzzer_sys::fuzz_target!(init: write_seeds(), |bytes: &[u8]| follow(bytes));
