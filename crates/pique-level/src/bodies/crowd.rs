//! A picture of the solid bodies, taken before anyone moves: who must heed whom, and what can be told of those heeded.
//!
//! Most walkers have no one in their way. One sweep in order of place finds the few who have, and only they and their
//! neighbours are looked at again.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use glam::Vec3;
use pique_core::Workers;
use smallvec::SmallVec;

use super::SLOTS_PER_JOB;
use super::grid::{Entry, Grid, Intake, Layout};
use super::neighbours::{Figure, HEADROOM, Neighbour};
use super::steer::{MARGIN, QUEUE_GAP, SLOW_SQUARED, horizon};
use crate::geometry::{greatest, least};

/// The most neighbours that a body heeds.
const MOST_NEIGHBOURS: usize = 14;

/// Entries in one job of the sweep, and more than the words of all their lists.
const ENTRIES_PER_JOB: usize = 1024;
const WORDS_PER_JOB: usize = ENTRIES_PER_JOB * (MOST_NEIGHBOURS + 2);

pub(super) type Neighbours<'a> = SmallVec<[Neighbour<'a>; MOST_NEIGHBOURS]>;

/// What the sweep found of one slot. Its jobs write these in any order, but never with different values.
#[derive(Debug, Default)]
pub(super) struct Mark {
    /// Where its list of neighbours is, just after the count, or 0.
    list: AtomicU32,
    /// 1 if it is in anyone's list, and then its place among its job's figures.
    figure: AtomicU32,
}

impl Mark {
    /// Whether its body has neighbours to heed.
    pub fn heeds(&self) -> bool {
        self.list.load(Relaxed) != 0
    }
}

/// The share of the picture that comes from one job's slots.
#[derive(Debug, Default)]
pub(super) struct Batch {
    layout: Layout,
    intake: Intake,
    figures: Vec<Figure>,
}

impl Batch {
    pub fn list(&mut self, entries: impl Iterator<Item = Entry>) {
        self.intake.fill(self.layout, entries);
    }

    /// Keeps the figure of each marked slot.
    pub fn portray(&mut self, marks: &mut [Mark], figure: impl Fn(usize) -> Figure) {
        let (mut marked, mut count, slots) = ([0; SLOTS_PER_JOB], 0, marks.len());
        for (index, mark) in (0_u16..).zip(marks) {
            marked[count % SLOTS_PER_JOB] = index;
            count += std::mem::replace(mark.figure.get_mut(), count as u32) as usize;
        }
        self.figures.clear();
        self.figures.reserve(count.max(slots * 3 / 8));
        self.figures.extend(marked[..count].iter().map(|&index| figure(index.into())));
    }
}

/// What one job of the sweep found.
#[derive(Debug, Default)]
struct Lists {
    /// For each body that heeds others, their number and then their slots, nearest first.
    words: Vec<u32>,
    seen: Vec<Entry>,
    /// The bits of a gap above a slot, for sorting.
    found: Vec<u64>,
}

#[derive(Debug, Default)]
pub(super) struct Crowd {
    grid: Grid,
    batches: Vec<Batch>,
    lists: Vec<Lists>,
    marks: Vec<Mark>,
}

impl Crowd {
    /// Makes room for this many slots.
    pub fn begin(&mut self, slots: usize) {
        self.batches.resize_with(slots.div_ceil(SLOTS_PER_JOB), Batch::default);
        self.batches.iter_mut().for_each(|batch| batch.layout = Layout::new(slots));
        self.marks.resize_with(slots, Mark::default);
    }

    /// The share of each job.
    pub fn shares(&mut self) -> impl Iterator<Item = (&mut Batch, &mut [Mark])> {
        self.batches.iter_mut().zip(self.marks.chunks_mut(SLOTS_PER_JOB))
    }

    pub fn marks(&self) -> &[Mark] {
        &self.marks
    }

    /// Sorts the listed bodies by place, and gives a list of neighbours to each that has someone to heed.
    pub fn sweep(&mut self, positions: &[Vec3], workers: &Workers) {
        let Self { grid, batches, lists, marks } = self;
        grid.fill(Layout::new(marks.len()), batches.iter().map(|batch| &batch.intake), workers);
        let (grid, marks) = (&*grid, &*marks);
        let jobs = grid.entries().chunks(ENTRIES_PER_JOB);
        lists.resize_with(lists.len().max(jobs.len()), Lists::default);
        workers.each(jobs.zip(lists).enumerate(), |(job, (entries, Lists { words, seen, found }))| {
            words.clear();
            words.reserve(entries.len());
            for (index, seeker) in (job * ENTRIES_PER_JOB..).zip(entries).filter(|(_, seeker)| seeker.look != 0.0) {
                grid.seen_by(index, seen);
                if !seen.iter().any(|other| must_heed(seeker, other)) {
                    continue;
                }
                find_nearest(seeker, seen, positions, found);
                words.push(found.len() as u32);
                marks[seeker.slot as usize].list.store((job * WORDS_PER_JOB + words.len()) as u32, Relaxed);
                for slot in found.iter().map(|&key| key as u32) {
                    words.push(slot);
                    marks[slot as usize].figure.store(1, Relaxed);
                }
            }
        });
    }

    /// Reads a little of a body's nearest neighbour, to bring it into the cache.
    pub fn warm(&self, slot: usize) -> u32 {
        let list = self.marks[slot].list.load(Relaxed) as usize;
        let other = self.lists.get(list / WORDS_PER_JOB).and_then(|lists| lists.words.get(list % WORDS_PER_JOB));
        let Some(&other) = other.filter(|&&other| (other as usize) < self.marks.len()) else { return 0 };
        let place = self.marks[other as usize].figure.load(Relaxed) as usize;
        let figure = self.batches[other as usize / SLOTS_PER_JOB].figures.get(place);
        figure.map_or(0, |figure| figure.point.x.to_bits() ^ figure.slot ^ u32::from(figure.fixed))
    }

    /// Adds the bodies that one must heed, nearest first.
    pub fn neighbours<'a>(&'a self, slot: u32, position: Vec3, radius: f32, found: &mut Neighbours<'a>) {
        let Some(list) = (self.marks[slot as usize].list.load(Relaxed) as usize).checked_sub(1) else { return };
        let words = &self.lists[list / WORDS_PER_JOB].words[list % WORDS_PER_JOB..];
        for &other in &words[1..][..words[0] as usize] {
            let place = self.marks[other as usize].figure.load(Relaxed) as usize;
            let figure = &self.batches[other as usize / SLOTS_PER_JOB].figures[place];
            if (figure.height - position.y).abs() < HEADROOM {
                found.push(Neighbour::new(slot, position, radius, figure));
            }
        }
    }
}

/// Whether a body must heed one that it sees. A steady walker minds only those who are in its way, which takes in all
/// that `is_threat` does.
#[inline(always)]
fn must_heed(seeker: &Entry, other: &Entry) -> bool {
    let (offset, relative) = (other.point - seeker.point, seeker.velocity - other.velocity);
    let (apart, closing, speed) = (offset.length_squared(), relative.dot(offset), relative.length_squared());
    let contact = seeker.radius + other.radius;
    let is_within = |apart: f32, gap: f32| apart < (contact + gap) * (contact + gap);

    let when = least(closing / (speed + 1e-12), horizon(seeker.velocity.length() + 1e-6, f32::MAX));
    let nearest = apart - when * (2.0 * closing - when * speed);
    let gap = [MARGIN, QUEUE_GAP][usize::from(other.velocity.length_squared() < SLOW_SQUARED)];
    (seeker.look < 0.0)
        | is_within(apart, greatest(seeker.berth, other.berth))
        | ((closing > 0.0) & is_within(nearest, gap))
}

/// Lists the nearest of the bodies that a seeker sees, in order.
fn find_nearest(seeker: &Entry, seen: &[Entry], positions: &[Vec3], found: &mut Vec<u64>) {
    found.clear();
    found.extend(seen.iter().map(|other| {
        let gap = (seeker.point.distance(other.point) - (seeker.radius + other.radius)).to_bits();
        // The bits of a float, turned so that they sort as it does.
        u64::from(gap ^ ((gap as i32 >> 31) as u32 | 1 << 31)) << 32 | u64::from(other.slot)
    }));
    if found.len() > MOST_NEIGHBOURS {
        let height = positions[seeker.slot as usize].y;
        found.retain(|&key| (positions[key as u32 as usize].y - height).abs() < HEADROOM);
    }
    if found.len() > MOST_NEIGHBOURS {
        found.select_nth_unstable(MOST_NEIGHBOURS);
        found.truncate(MOST_NEIGHBOURS);
    }
    found.sort_unstable();
}
