//! A picture of the solid bodies, taken before anyone moves: who must heed whom, and what can be told of those heeded.
//!
//! Most walkers have no one in their way. One sweep in order of place finds the few who have, and only they and their
//! neighbours are looked at again.

use std::ops::Range;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use glam::{Mat4, Vec3, Vec4};
use pique_core::Workers;
use smallvec::SmallVec;

use super::SLOTS_PER_JOB;
use super::grid::{Entry, Grid, Intake, Layout, PADDING, USUAL_RADIUS};
use super::neighbours::{Figure, HEADROOM, Neighbour};
use super::steer::{MARGIN, QUEUE_GAP, SLOW_SQUARED, horizon};

/// The most neighbours that a body heeds.
const MOST_NEIGHBOURS: usize = 14;

/// The berth of any body but a steady walker. It takes in the stretch that such a body may want cleared.
pub(super) const WIDE_BERTH: f32 = 0.4;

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
        let (mut marked, mut count) = ([0; SLOTS_PER_JOB], 0);
        for (index, mark) in (0_u16..).zip(marks) {
            marked[count % SLOTS_PER_JOB] = index;
            count += std::mem::replace(mark.figure.get_mut(), count as u32) as usize;
        }
        self.figures.clear();
        self.figures.extend(marked[..count].iter().map(|&index| figure(index.into())));
    }
}

/// What one job of the sweep found.
#[derive(Debug, Default)]
struct Lists {
    /// For each body that heeds others, their number and then their slots, nearest first.
    words: Vec<u32>,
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
        let jobs = grid.entries()[..grid.entries().len() - PADDING].chunks(ENTRIES_PER_JOB);
        lists.resize_with(lists.len().max(jobs.len()), Lists::default);
        workers.each(jobs.zip(lists).enumerate(), |(job, (entries, Lists { words, found }))| {
            words.clear();
            let (mut heeding, mut count) = ([0; ENTRIES_PER_JOB], 0);
            for (index, seeker) in (0_u16..).zip(entries).filter(|(_, seeker)| seeker.look > 0.0) {
                heeding[count % ENTRIES_PER_JOB] = index;
                count += usize::from(must_heed(grid, seeker, job * ENTRIES_PER_JOB + usize::from(index)));
            }
            for seeker in heeding[..count].iter().map(|&index| &entries[usize::from(index)]) {
                find_nearest(grid, seeker, positions, found);
                words.push(found.len() as u32);
                marks[seeker.slot as usize].list.store((job * WORDS_PER_JOB + words.len()) as u32, Relaxed);
                for slot in found.iter().map(|&key| key as u32) {
                    words.push(slot);
                    marks[slot as usize].figure.store(1, Relaxed);
                }
            }
        });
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

/// Four entries as a seeker sees them, one in each lane.
struct Four<'a> {
    entries: &'a [Entry; 4],
    x: Vec4,
    z: Vec4,
    velocity_x: Vec4,
    velocity_z: Vec4,
    distance_squared: Vec4,
    contact: Vec4,
}

impl<'a> Four<'a> {
    #[inline(always)]
    fn new(seeker: &Entry, entries: &'a [Entry; 4]) -> Self {
        let [a, b, c, d] = entries;
        let motions = Mat4::from_cols(a.motion, b.motion, c.motion, d.motion).transpose();
        let (x, z) = (motions.x_axis - seeker.motion.x, motions.y_axis - seeker.motion.y);
        let contact = Vec4::new(a.radius, b.radius, c.radius, d.radius) + seeker.radius;
        let (velocity_x, velocity_z) = (motions.z_axis, motions.w_axis);
        Self { entries, x, z, velocity_x, velocity_z, distance_squared: x * x + z * z, contact }
    }

    /// Visits a run four at a time, with the index of the first of them. The last four may reach beyond the run.
    #[inline(always)]
    fn each(grid: &'a Grid, seeker: &Entry, run: Range<usize>, mut visit: impl FnMut(usize, Self)) {
        let mut first = run.start;
        while let Some(entries) = grid.entries()[first..].first_chunk() {
            visit(first, Self::new(seeker, entries));
            first += 4;
            if first >= run.end {
                break;
            }
        }
    }

    /// A bit for each that is less than its `gap` from touching the seeker.
    #[inline(always)]
    fn within(&self, gap: Vec4) -> u32 {
        let reach = self.contact + gap;
        self.distance_squared.cmplt(reach * reach).bitmask()
    }

    /// A bit for each that may come too near within `seconds`. It takes in all that `is_threat` does.
    #[inline(always)]
    fn threats(&self, seeker: &Entry, seconds: f32) -> u32 {
        let (x, z) = (seeker.motion.z - self.velocity_x, seeker.motion.w - self.velocity_z);
        let (closing, relative) = (x * self.x + z * self.z, x * x + z * z + 1e-12);
        let when = (closing / relative).min(Vec4::splat(seconds));
        let nearest = self.distance_squared - when * (closing + closing - when * relative);
        let speeds = self.velocity_x * self.velocity_x + self.velocity_z * self.velocity_z;
        let slow = speeds.cmplt(Vec4::splat(SLOW_SQUARED));
        let near = self.contact + Vec4::select(slow, Vec4::splat(QUEUE_GAP), Vec4::splat(MARGIN));
        (closing.cmpgt(Vec4::ZERO) & nearest.cmplt(near * near)).bitmask()
    }
}

/// Whether the body of the entry at `index` has anyone to heed. A steady walker minds only those who are in its way.
#[inline(always)]
fn must_heed(grid: &Grid, seeker: &Entry, index: usize) -> bool {
    let berth = Vec4::splat(if seeker.berth < WIDE_BERTH { seeker.berth } else { seeker.look });
    let speed = (seeker.motion.z * seeker.motion.z + seeker.motion.w * seeker.motion.w).sqrt();
    let seconds = horizon(speed.max(1e-3), f32::MAX);
    let mut heeded = 0;
    grid.runs_near(seeker, |run| {
        Four::each(grid, seeker, run, |first, four| {
            let [a, b, c, d] = four.entries;
            let close = four.within(berth.max(Vec4::new(a.berth, b.berth, c.berth, d.berth)));
            let itself = 1 << index.wrapping_sub(first).min(4);
            heeded |= four.within(Vec4::splat(seeker.look)) & (close | four.threats(seeker, seconds)) & !itself;
        });
    });
    heeded != 0
}

/// Lists the nearest bodies that a seeker sees, in order.
fn find_nearest(grid: &Grid, seeker: &Entry, positions: &[Vec3], found: &mut Vec<u64>) {
    found.clear();
    let mut any_wide = false;
    let repeats = grid.runs_near(seeker, |run| {
        let end = run.end;
        Four::each(grid, seeker, run, |first, four| {
            let mut seen = four.within(Vec4::splat(seeker.look)) & ((1 << (end - first).min(4)) - 1);
            while seen != 0 {
                let lane = seen.trailing_zeros() as usize % 4;
                seen &= seen - 1;
                let other = &four.entries[lane];
                if other.slot != seeker.slot {
                    let gap = four.distance_squared[lane].sqrt() - four.contact[lane];
                    // The bits of a float, turned so that they sort as it does.
                    let order = gap.to_bits() ^ ((gap.to_bits() as i32 >> 31) as u32 | 1 << 31);
                    found.push(u64::from(order) << 32 | u64::from(other.slot));
                    any_wide |= other.radius > USUAL_RADIUS;
                }
            }
        });
    });
    if repeats || any_wide {
        found.sort_unstable();
        found.dedup();
    }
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
