//! The neighbour search for avoidance. Before any body moves, it finds each solid body's neighbours and takes snapshots
//! of them.
//!
//! Most walkers have no one in their way. One sweep over the grid finds the few that do, and only those walkers and
//! their neighbours are read again.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use glam::Vec3;
use pique_core::Workers;
use smallvec::SmallVec;

use super::body::SLOTS_PER_JOB;
use super::grid::{Grid, GridEntry, GridInput, Layout};
use super::neighbours::{BodySnapshot, Neighbour};
use super::risk::{MARGIN, QUEUE_GAP, WAITING_SPEED_SQUARED};
use super::steer::horizon;
use crate::geometry::{fast_max, fast_min};
use crate::touch::HEADROOM;

/// The maximum number of neighbours that a body considers.
const MAX_NEIGHBOURS: usize = 14;

/// The number of grid entries in one job of the sweep, and an upper bound on the total length of their neighbour lists.
const ENTRIES_PER_JOB: usize = 1024;
const WORDS_PER_JOB: usize = ENTRIES_PER_JOB * (MAX_NEIGHBOURS + 2);

pub(super) type Neighbours<'a> = SmallVec<[Neighbour<'a>; MAX_NEIGHBOURS]>;

/// The sweep's results for one slot. Jobs write these in any order, but never with different values, so the result is
/// deterministic.
#[derive(Debug, Default)]
pub(super) struct SlotLinks {
    /// The index of the first slot in this body's neighbour list, which follows the list's length, or 0 if there is no
    /// list.
    list: AtomicU32,
    /// During the sweep, this is 1 if the body is in any neighbour list. Afterwards it is the index of the body's
    /// snapshot in its chunk.
    snapshot: AtomicU32,
}

impl SlotLinks {
    /// Returns whether the slot's body has neighbours to avoid.
    pub fn has_neighbours(&self) -> bool {
        self.list.load(Relaxed) != 0
    }
}

/// The grid entries and snapshots of one job's slots.
#[derive(Debug, Default)]
pub(super) struct CrowdChunk {
    layout: Layout,
    input: GridInput,
    snapshots: Vec<BodySnapshot>,
}

impl CrowdChunk {
    pub fn list_entries(&mut self, entries: impl Iterator<Item = GridEntry>) {
        self.input.fill(self.layout, entries);
    }

    /// Takes a snapshot of each body that is in some neighbour list.
    pub fn take_snapshots(&mut self, links: &mut [SlotLinks], snapshot: impl Fn(usize) -> BodySnapshot) {
        let (mut marked, mut count, slots) = ([0; SLOTS_PER_JOB], 0, links.len());
        for (index, link) in (0_u16..).zip(links) {
            marked[count % SLOTS_PER_JOB] = index;
            count += std::mem::replace(link.snapshot.get_mut(), count as u32) as usize;
        }
        self.snapshots.clear();
        self.snapshots.reserve(count.max(slots * 3 / 8));
        self.snapshots.extend(marked[..count].iter().map(|&index| snapshot(index.into())));
    }
}

/// The output and buffers of one job of the sweep.
#[derive(Debug, Default)]
struct NeighbourLists {
    /// For each body with neighbours, this holds their count and then their slots, nearest first.
    words: Vec<u32>,
    seen: Vec<GridEntry>,
    /// Sort keys, with the bits of a gap in the high half and a slot in the low half.
    found: Vec<u64>,
}

/// The neighbours of all solid bodies in the current step.
#[derive(Debug, Default)]
pub(super) struct Crowd {
    grid: Grid,
    chunks: Vec<CrowdChunk>,
    lists: Vec<NeighbourLists>,
    links: Vec<SlotLinks>,
}

impl Crowd {
    /// Makes room for this many slots.
    pub fn begin(&mut self, slots: usize) {
        self.chunks.resize_with(slots.div_ceil(SLOTS_PER_JOB), CrowdChunk::default);
        self.chunks.iter_mut().for_each(|chunk| chunk.layout = Layout::new(slots));
        self.links.resize_with(slots, SlotLinks::default);
    }

    /// Returns each job's chunk and the links of its slots.
    pub fn chunks_mut(&mut self) -> impl Iterator<Item = (&mut CrowdChunk, &mut [SlotLinks])> {
        self.chunks.iter_mut().zip(self.links.chunks_mut(SLOTS_PER_JOB))
    }

    pub fn links(&self) -> &[SlotLinks] {
        &self.links
    }

    /// Sorts the bodies into the grid, and builds a neighbour list for each body that has someone to avoid.
    pub fn sweep(&mut self, positions: &[Vec3], workers: &Workers) {
        let Self { grid, chunks, lists, links } = self;
        grid.fill(Layout::new(links.len()), chunks.iter().map(|chunk| &chunk.input), workers);
        let (grid, links) = (&*grid, &*links);
        let jobs = grid.entries().chunks(ENTRIES_PER_JOB);
        lists.resize_with(lists.len().max(jobs.len()), NeighbourLists::default);
        workers.each(jobs.zip(lists).enumerate(), |(job, (entries, NeighbourLists { words, seen, found }))| {
            words.clear();
            words.reserve(entries.len());
            for (index, seeker) in (job * ENTRIES_PER_JOB..).zip(entries).filter(|(_, seeker)| seeker.scan_range != 0.0)
            {
                grid.seen_by(index, seen);
                if !seen.iter().any(|other| must_consider(seeker, other)) {
                    continue;
                }
                find_nearest(seeker, seen, positions, found);
                words.push(found.len() as u32);
                links[seeker.slot as usize].list.store((job * WORDS_PER_JOB + words.len()) as u32, Relaxed);
                for slot in found.iter().map(|&key| key as u32) {
                    words.push(slot);
                    links[slot as usize].snapshot.store(1, Relaxed);
                }
            }
        });
    }

    /// Prefetches the snapshots of a body's neighbours.
    pub fn prefetch(&self, slot: usize) {
        self.snapshots_round(slot).for_each(pique_core::prefetch);
    }

    /// Returns the snapshots of a body's neighbours, nearest first.
    #[inline(always)]
    fn snapshots_round(&self, slot: usize) -> impl Iterator<Item = &BodySnapshot> {
        let slots = (self.links[slot].list.load(Relaxed) as usize).checked_sub(1).map_or(&[][..], |list| {
            let words = &self.lists[list / WORDS_PER_JOB].words[list % WORDS_PER_JOB..];
            &words[1..][..words[0] as usize]
        });
        slots.iter().map(|&other| {
            let place = self.links[other as usize].snapshot.load(Relaxed) as usize;
            &self.chunks[other as usize / SLOTS_PER_JOB].snapshots[place]
        })
    }

    /// Appends a body's neighbours to `found`, nearest first.
    pub fn neighbours<'a>(&'a self, slot: u32, position: Vec3, radius: f32, found: &mut Neighbours<'a>) {
        for snapshot in self.snapshots_round(slot as usize) {
            if (snapshot.height - position.y).abs() < HEADROOM {
                found.push(Neighbour::new(slot, position, radius, snapshot));
            }
        }
    }
}

/// Returns whether a body must consider another that is in its range. A cruising walker considers only the bodies in
/// its way, which include every body for which `is_threat` is true.
#[inline(always)]
fn must_consider(seeker: &GridEntry, other: &GridEntry) -> bool {
    let (offset, relative) = (other.point - seeker.point, seeker.velocity - other.velocity);
    let (apart, closing, speed) = (offset.length_squared(), relative.dot(offset), relative.length_squared());
    let contact = seeker.radius + other.radius;
    let is_within = |apart: f32, gap: f32| apart < (contact + gap) * (contact + gap);

    let when = fast_min(closing / (speed + 1e-12), horizon(seeker.velocity.length() + 1e-6, f32::MAX));
    let nearest = apart - when * (2.0 * closing - when * speed);
    let gap = [MARGIN, QUEUE_GAP][usize::from(other.velocity.length_squared() < WAITING_SPEED_SQUARED)];
    (seeker.scan_range < 0.0)
        | is_within(apart, fast_max(seeker.clearance, other.clearance))
        | ((closing > 0.0) & is_within(nearest, gap))
}

/// Fills `found` with the sort keys of the nearest bodies in `seen`, in order.
fn find_nearest(seeker: &GridEntry, seen: &[GridEntry], positions: &[Vec3], found: &mut Vec<u64>) {
    found.clear();
    found.extend(seen.iter().map(|other| {
        let gap = (seeker.point.distance(other.point) - (seeker.radius + other.radius)).to_bits();
        // This flips the float's bits so that they sort as integers in the same order as the floats.
        u64::from(gap ^ ((gap as i32 >> 31) as u32 | 1 << 31)) << 32 | u64::from(other.slot)
    }));
    if found.len() > MAX_NEIGHBOURS {
        let height = positions[seeker.slot as usize].y;
        found.retain(|&key| (positions[key as u32 as usize].y - height).abs() < HEADROOM);
    }
    if found.len() > MAX_NEIGHBOURS {
        found.select_nth_unstable(MAX_NEIGHBOURS);
        found.truncate(MAX_NEIGHBOURS);
    }
    found.sort_unstable();
}
