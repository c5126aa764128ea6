//! Encodes one tick as the frame that the map draws. `page/frame.js` decodes it.
//!
//! A frame is the length of its header in 4 bytes, the header as JSON, and then columns of little-endian numbers. The
//! columns start at a multiple of 8 and go from wide to narrow, so that the page can view them as typed arrays without
//! copying.

use pique::inspect::{self, Figure, Marker, Sound};
use pique::{AgentId, World};
use serde::Serialize;

use crate::event_log::EventLog;
use crate::protocol::{Answer, FrameRequest, json};

/// With more agents than this in view, their names, paths, roles and speech would overlap, so they are not sent.
const MAX_CLOSE_UPS: usize = 150;
const MAX_SOUNDS: usize = 200;
/// How long the page shows a sound spreading, in seconds.
const SOUND_SECONDS: f64 = 1.2;

#[derive(Serialize)]
struct Header<'a, Status, CloseUp, Places> {
    status: Status,
    tick: u64,
    agents: usize,
    interests: usize,
    doors: Vec<&'a str>,
    lights: Vec<bool>,
    sounds: Vec<Sound>,
    places: Places,
    dependents: Vec<(&'a str, [f32; 3])>,
    /// The details of each agent that is shown closely, with its index in the columns and the line that it is speaking.
    close_ups: Vec<(usize, CloseUp, Option<&'a str>)>,
}

pub fn frame(world: &World, log: &EventLog, request: &FrameRequest, status: impl Serialize) -> Answer {
    let (figures, markers): (Vec<Figure>, Vec<Marker>) =
        (inspect::figures(world).collect(), inspect::markers(world).collect());
    let is_in_view = |[x, _, z]: [f32; 3], margin: f32| {
        request.view.is_none_or(|[left, top, right, bottom]| {
            x >= left - margin && x <= right + margin && z >= top - margin && z <= bottom + margin
        })
    };
    let places = || 0..figures.len();
    let mut close: Vec<usize> =
        places().filter(|&at| is_in_view(figures[at].at, 2.0)).take(MAX_CLOSE_UPS + 1).collect();
    if close.len() > MAX_CLOSE_UPS {
        close.clear();
    }
    let chosen = places().find(|&at| request.agent.map(AgentId::from_bits) == Some(figures[at].id));
    if let Some(at) = chosen.filter(|at| !close.contains(at)) {
        close.push(at);
    }

    let speakers = close.iter().map(|&at| &figures[at]).filter(|figure| figure.is_speaking);
    let lines = log.lines(&speakers.map(|figure| figure.id.to_bits()).collect::<Vec<_>>(), world.tick());
    let close_ups = close.iter().filter_map(|&at| {
        let id = figures[at].id;
        Some((at, inspect::close_up(world, id)?, lines.get(&id.to_bits()).copied()))
    });
    let sounds = log.sounds(world.tick().saturating_sub(world.tick_at(SOUND_SECONDS))..world.tick());
    let dependents = world.view().dependents().map(|(_, name, at)| (name, at)).filter(|it| is_in_view(it.1, 2.0));
    let (doors, lights) = inspect::fixtures(world);
    let header = json(&Header {
        status,
        tick: world.tick(),
        agents: figures.len(),
        interests: markers.len(),
        doors,
        lights,
        places: inspect::places(world, request.agent.map(AgentId::from_bits), &is_in_view),
        sounds: sounds.filter(|sound| is_in_view(sound.at, sound.range)).take(MAX_SOUNDS).collect(),
        dependents: dependents.take(MAX_CLOSE_UPS).collect(),
        close_ups: close_ups.collect(),
    })?;

    let mut bytes = Vec::with_capacity(header.len() + 12 + figures.len() * 26 + markers.len() * 23);
    bytes.extend((header.len() as u32).to_le_bytes());
    bytes.extend(header);
    bytes.resize(bytes.len().next_multiple_of(8), 0);
    // An id is far below 2^53, which a float holds exactly.
    column(&mut bytes, &figures, |it| (it.id.to_bits() as f64).to_le_bytes());
    column(&mut bytes, &markers, |it| (it.id as f64).to_le_bytes());
    (0..3).for_each(|axis| column(&mut bytes, &figures, |it| it.at[axis].to_le_bytes()));
    (0..3).for_each(|axis| column(&mut bytes, &markers, |it| it.at[axis].to_le_bytes()));
    column(&mut bytes, &figures, |it| narrow(it.archetype));
    column(&mut bytes, &markers, |it| narrow(it.definition));
    (0..2).for_each(|axis| column(&mut bytes, &figures, |it| ((it.facing[axis] * 127.0).round() as i8).to_le_bytes()));
    column(&mut bytes, &figures, |it| [it.alert.min(255) as u8]);
    column(&mut bytes, &figures, |it| [(it.awareness * 255.0) as u8]);
    column(&mut bytes, &figures, |it| [bits([it.is_player, it.is_knocked_out, it.is_low, it.has_role])]);
    column(&mut bytes, &markers, |it| [bits([it.is_active])]);
    Ok(bytes)
}

fn column<T, const WIDTH: usize>(bytes: &mut Vec<u8>, items: &[T], cell: impl Fn(&T) -> [u8; WIDTH]) {
    items.iter().for_each(|item| bytes.extend_from_slice(&cell(item)));
}

fn narrow(index: u32) -> [u8; 2] {
    u16::try_from(index).unwrap_or(u16::MAX).to_le_bytes()
}

/// Packs flags into a byte, with the first flag in the lowest bit.
fn bits<const COUNT: usize>(flags: [bool; COUNT]) -> u8 {
    flags.into_iter().rev().fold(0, |bits, flag| bits << 1 | u8::from(flag))
}
