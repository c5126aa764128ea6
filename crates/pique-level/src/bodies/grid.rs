//! All solid bodies, sorted by place anew in each step.
//!
//! The rows of cells are wound round a table whose size depends only on the number of slots. So cells side by side get
//! buckets side by side, a world of any extent fits, and cells far apart share buckets, which costs only time.

use std::ops::Range;

use glam::{UVec2, Vec2, Vec4, Vec4Swizzles};
use pique_core::Workers;

/// The side of a cell, in metres.
const CELL: f32 = 2.0;

/// A body wider than this is listed in every cell that the rest of it covers, so one giant slows no one else.
pub(super) const USUAL_RADIUS: f32 = 0.5;

/// The most bodies read from one cell. Only bodies that overlap fill a cell so, and a sample will part them.
const MOST_PER_CELL: usize = 48;

/// The table is filled in shards of at least this many buckets, and in no more than this many shards.
const SMALLEST_SHARD: usize = 1 << 13;
const MOST_SHARDS: usize = 64;

/// Entries are read four at a time, so this many more follow the last.
pub(super) const PADDING: usize = 4;

/// Just enough of a body to tell who must heed whom.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Entry {
    /// Its place and its velocity.
    pub motion: Vec4,
    pub radius: f32,
    /// The gap within which it sees others. It is 0 if it does not look in this step.
    pub look: f32,
    /// The gap within which it and another must heed each other, whichever way they go.
    pub berth: f32,
    pub slot: u32,
}

impl Entry {
    pub fn point(&self) -> Vec2 {
        self.motion.xy()
    }
}

/// Which bucket each cell has, and which shard each bucket is in.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Layout {
    buckets: u32,
    row_length: u32,
    shard_bits: u32,
}

/// Counts cells from a far corner. The sum is so large that its lowest bits are the rounded quotient.
fn cell_at(point: Vec2) -> UVec2 {
    let cell = (point / CELL).clamp(Vec2::splat(-1e6), Vec2::splat(1e6)) + (3 << 22) as f32;
    UVec2::new(cell.x.to_bits(), cell.y.to_bits())
}

impl Layout {
    pub fn new(slots: usize) -> Self {
        let buckets = (slots * 5 / 2).next_power_of_two().max(256);
        let shard = (buckets / MOST_SHARDS).max(SMALLEST_SHARD).min(buckets);
        Self { buckets: buckets as u32, row_length: (buckets.isqrt() * 11 / 8) as u32 | 1, shard_bits: shard.ilog2() }
    }

    fn shards(self) -> usize {
        (self.buckets >> self.shard_bits) as usize
    }

    fn bucket(self, cell: UVec2) -> u32 {
        cell.y.wrapping_mul(self.row_length).wrapping_add(cell.x) & (self.buckets - 1)
    }

    /// Visits each bucket that an entry is listed in, and says whether it is a further one of a wide body.
    #[inline(always)]
    fn buckets_of(self, entry: &Entry, mut visit: impl FnMut(u32, bool)) {
        let (home, spread) = (cell_at(entry.point()), entry.radius - USUAL_RADIUS);
        visit(self.bucket(home), false);
        if spread > 0.0 {
            let (low, high) = (cell_at(entry.point() - spread), cell_at(entry.point() + spread));
            let cells = (low.y..=high.y).flat_map(|row| (low.x..=high.x).map(move |column| UVec2::new(column, row)));
            cells.filter(|&cell| cell != home).for_each(|cell| visit(self.bucket(cell), true));
        }
    }
}

#[derive(Clone, Copy, Debug, Default)]
struct Listing {
    bucket: u32,
    entry: u16,
    is_further: bool,
}

/// One job's entries in slot order, and their listings in order of shard.
#[derive(Debug, Default)]
pub(super) struct Intake {
    entries: Vec<Entry>,
    listings: Vec<Listing>,
    /// Where each shard's listings end.
    ends: Vec<u32>,
}

impl Intake {
    pub fn fill(&mut self, layout: Layout, entries: impl Iterator<Item = Entry>) {
        let mut next = [0; MOST_SHARDS];
        let shard = |bucket: u32| (bucket >> layout.shard_bits) as usize % MOST_SHARDS;
        self.entries.clear();
        entries.for_each(|entry| {
            layout.buckets_of(&entry, |bucket, _| next[shard(bucket)] += 1);
            self.entries.push(entry);
        });
        let mut total = 0;
        for count in &mut next[..layout.shards()] {
            total += std::mem::replace(count, total);
        }
        self.listings.resize(total as usize, Listing::default());
        for (index, entry) in (0..).zip(&self.entries) {
            layout.buckets_of(entry, |bucket, is_further| {
                self.listings[next[shard(bucket)] as usize] = Listing { bucket, entry: index, is_further };
                next[shard(bucket)] += 1;
            });
        }
        self.ends.clear();
        self.ends.extend(&next[..layout.shards()]);
    }

    fn listings_in(&self, shard: usize) -> &[Listing] {
        &self.listings[shard.checked_sub(1).map_or(0, |before| self.ends[before]) as usize..self.ends[shard] as usize]
    }
}

#[derive(Debug, Default)]
pub(super) struct Grid {
    layout: Layout,
    /// Where each bucket starts in `entries`, and then where the last one ends.
    starts: Vec<u32>,
    /// In order of bucket, then of slot.
    entries: Vec<Entry>,
}

impl Grid {
    /// Sorts the intakes' entries into their buckets, each shard on its own.
    pub fn fill<'a>(
        &mut self,
        layout: Layout,
        intakes: impl DoubleEndedIterator<Item = &'a Intake> + Clone + Sync,
        workers: &Workers,
    ) {
        let mut ends = [0; MOST_SHARDS];
        for intake in intakes.clone() {
            ends.iter_mut().zip(&intake.ends).for_each(|(total, end)| *total += end);
        }
        let total = ends[layout.shards() - 1];
        self.layout = layout;
        self.starts.resize(layout.buckets as usize + 1, 0);
        self.starts[layout.buckets as usize] = total;
        self.entries.resize(total as usize + PADDING, Entry::default());
        self.entries[total as usize..].fill(Entry { motion: Vec4::MAX, ..Entry::default() });

        let (mut rest, mut done) = (&mut self.entries[..], 0);
        let shards = self.starts.chunks_exact_mut(1 << layout.shard_bits).zip(ends).map(|(starts, end)| {
            let first = std::mem::replace(&mut done, end);
            (starts, first, rest.split_off_mut(..(end - first) as usize).unwrap_or_default())
        });
        workers.each(shards.enumerate(), |(shard, (starts, first, entries))| {
            let within = starts.len() - 1;
            starts.fill(0);
            for intake in intakes.clone() {
                intake.listings_in(shard).iter().for_each(|listing| starts[listing.bucket as usize & within] += 1);
            }
            let mut end = first;
            for start in starts.iter_mut() {
                end += *start;
                *start = end;
            }
            for intake in intakes.clone().rev() {
                for listing in intake.listings_in(shard).iter().rev() {
                    let start = &mut starts[listing.bucket as usize & within];
                    *start -= 1;
                    let stored = &mut entries[(*start - first) as usize];
                    *stored = intake.entries[usize::from(listing.entry)];
                    if listing.is_further {
                        stored.look = 0.0;
                    }
                }
            }
        });
    }

    /// Every entry, and then the padding.
    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// Visits runs of entries that take in all those that `seeker` can see, or a sample where they are piled up.
    /// Returns whether a run may have come twice.
    #[inline(always)]
    pub fn runs_near(&self, seeker: &Entry, mut visit: impl FnMut(Range<usize>)) -> bool {
        let reach = seeker.radius + USUAL_RADIUS + seeker.look;
        let (low, high) = (cell_at(seeker.point() - reach), cell_at(seeker.point() + reach));
        let (size, buckets) = (high - low + 1, self.layout.buckets as usize);
        for row in low.y..high.y + 1 {
            let (mut bucket, mut left) = (self.layout.bucket(low.with_y(row)) as usize, size.x as usize);
            while left > 0 {
                let mut taken = left.min(buckets - bucket);
                let mut run = self.starts[bucket] as usize..self.starts[bucket + taken] as usize;
                if run.len() > MOST_PER_CELL {
                    (taken, run) = (1, self.sample(bucket, seeker.slot));
                }
                visit(run);
                (bucket, left) = ((bucket + taken) & (buckets - 1), left - taken);
            }
        }
        size.max_element() > 8
    }

    #[cold]
    fn sample(&self, bucket: usize, slot: u32) -> Range<usize> {
        let (start, end) = (self.starts[bucket] as usize, self.starts[bucket + 1] as usize);
        let start = start + slot as usize % ((end - start).saturating_sub(MOST_PER_CELL) + 1);
        start..end.min(start + MOST_PER_CELL)
    }
}
