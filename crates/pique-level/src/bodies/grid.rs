//! The spatial hash of all solid bodies, which is rebuilt in each step.
//!
//! The rows of cells wrap around a table whose size depends only on the number of slots. Adjacent cells therefore get
//! adjacent buckets, and a world of any extent fits. Distant cells may share a bucket, which costs only time.

use std::ops::Range;

use glam::{Mat4, UVec2, Vec2, Vec4};
use pique_core::Workers;

use super::body::{SLOTS_PER_JOB, grow};

/// The side of a cell, in metres. A typical body scans no further than the cells next to its own.
const CELL_SIZE: f32 = 2.25;

/// A body with a larger radius than this is listed in every cell that its excess radius covers, so that one giant does
/// not slow the other bodies' queries.
const TYPICAL_RADIUS: f32 = 0.5;

/// The maximum number of bodies read from one cell. Only overlapping bodies can exceed it, and a sample is enough to
/// separate them.
const MAX_PER_CELL: usize = 48;

/// The quick query marks this many entries from each of three rows of cells in one word.
const MAX_PER_ROW: usize = 21;

/// The table is filled in shards of at least this many buckets, and in no more than this many shards.
const MIN_SHARD_SIZE: usize = 1 << 13;
const MAX_SHARDS: usize = 64;

/// Entries are read four at a time, so this many padding entries follow the last one.
const PADDING: usize = 4;

/// The data of a body that is needed to decide which bodies must avoid each other.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C, align(16))]
pub(super) struct GridEntry {
    pub point: Vec2,
    pub radius: f32,
    /// The gap within which this body and another must consider each other, whichever way they are moving.
    pub clearance: f32,
    pub velocity: Vec2,
    /// The gap within which the body sees others, or 0 if it does not scan in this step. The value is negative if the
    /// body considers everyone that it sees. A separate flag for that would make an entry 50% larger.
    pub scan_range: f32,
    pub slot: u32,
}

impl GridEntry {
    fn is_wide(&self) -> bool {
        self.radius > TYPICAL_RADIUS
    }

    /// Returns a bit for each of four entries that is within this entry's scan range.
    #[inline(always)]
    fn sees(&self, four: &[Self; 4]) -> u32 {
        let column = |entry: &Self| Vec4::new(entry.point.x, entry.point.y, entry.radius, entry.clearance);
        let rows = Mat4::from_cols(column(&four[0]), column(&four[1]), column(&four[2]), column(&four[3])).transpose();
        let (x, z) = (rows.x_axis - self.point.x, rows.y_axis - self.point.y);
        let reach = rows.z_axis + (self.radius + self.scan_range.abs());
        (x * x + z * z).cmplt(reach * reach).bitmask()
    }
}

/// The mapping from cells to buckets, and from buckets to shards.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Layout {
    buckets: u32,
    row_length: u32,
    shard_bits: u32,
}

/// Returns the cell of a point, counted from a distant origin. The added constant is so large that the float's lowest
/// bits hold the rounded quotient.
fn cell_at(point: Vec2) -> UVec2 {
    let cell = (point * (1.0 / CELL_SIZE)).clamp(Vec2::splat(-1e6), Vec2::splat(1e6)) + (3 << 22) as f32;
    UVec2::new(cell.x.to_bits(), cell.y.to_bits())
}

impl Layout {
    pub fn new(slots: usize) -> Self {
        let buckets = (slots * 5 / 2).next_power_of_two().max(256);
        let shard = (buckets / MAX_SHARDS).max(MIN_SHARD_SIZE).min(buckets);
        Self { buckets: buckets as u32, row_length: (buckets.isqrt() * 11 / 8) as u32 | 1, shard_bits: shard.ilog2() }
    }

    fn shards(self) -> usize {
        (self.buckets >> self.shard_bits) as usize
    }

    fn bucket(self, cell: UVec2) -> u32 {
        cell.y.wrapping_mul(self.row_length).wrapping_add(cell.x) & (self.buckets - 1)
    }

    /// Returns the buckets of the cells that a wide body covers, other than the cell of its centre.
    fn extra_buckets(self, entry: &GridEntry) -> impl Iterator<Item = u32> + use<> {
        let spread = entry.radius - TYPICAL_RADIUS;
        let [low, home, high] = [-spread, 0.0, spread].map(|offset| cell_at(entry.point + offset));
        let cells = (low.y..=high.y).flat_map(move |row| (low.x..=high.x).map(move |column| UVec2::new(column, row)));
        cells.filter(move |&cell| cell != home).map(move |cell| self.bucket(cell))
    }
}

/// Records that an entry belongs in a bucket. A wide body has extra listings, and does not scan from those.
#[derive(Clone, Copy, Debug, Default)]
struct Listing {
    bucket: u32,
    entry: u16,
    is_extra: bool,
}

/// One job's input to the grid: its entries in slot order, and their listings sorted by shard.
#[derive(Debug, Default)]
pub(super) struct GridInput {
    entries: Vec<GridEntry>,
    listings: Vec<Listing>,
    /// The offset at which each shard's listings end.
    ends: Vec<u32>,
}

impl GridInput {
    pub fn fill(&mut self, layout: Layout, entries: impl Iterator<Item = GridEntry>) {
        self.entries.clear();
        self.entries.reserve_exact(entries.size_hint().1.unwrap_or(0));
        let (mut homes, mut next, mut any_wide) = ([0; SLOTS_PER_JOB], [0; MAX_SHARDS], false);
        let shard = |bucket: u32| (bucket >> layout.shard_bits) as usize % MAX_SHARDS;
        entries.for_each(|entry| {
            let home = layout.bucket(cell_at(entry.point));
            homes[self.entries.len()] = home;
            next[shard(home)] += 1;
            any_wide |= entry.is_wide();
            self.entries.push(entry);
        });
        let wide = (0..).zip(if any_wide { &self.entries[..] } else { &[] }).filter(|(_, entry)| entry.is_wide());
        let extra = |(entry, wide)| layout.extra_buckets(wide).map(move |bucket| (entry, bucket));
        wide.clone().flat_map(extra).for_each(|(_, bucket)| next[shard(bucket)] += 1);
        let mut total = 0;
        for count in &mut next[..layout.shards()] {
            total += std::mem::replace(count, total);
        }
        self.listings.resize(total as usize, Listing::default());
        let mut list = |(entry, bucket), is_extra| {
            self.listings[next[shard(bucket)] as usize] = Listing { bucket, entry, is_extra };
            next[shard(bucket)] += 1;
        };
        (0..).zip(&homes[..self.entries.len()]).for_each(|(entry, &bucket)| list((entry, bucket), false));
        wide.flat_map(extra).for_each(|listing| list(listing, true));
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
    /// The offset in `entries` at which each bucket starts, followed by the total.
    starts: Vec<u32>,
    /// The entries sorted by bucket, followed by the padding.
    entries: Vec<GridEntry>,
}

impl Grid {
    /// Sorts the inputs' entries into their buckets, with one parallel job for each shard.
    pub fn fill<'a>(
        &mut self,
        layout: Layout,
        inputs: impl DoubleEndedIterator<Item = &'a GridInput> + Clone + Sync,
        workers: &Workers,
    ) {
        let mut ends = [0; MAX_SHARDS];
        for input in inputs.clone() {
            ends.iter_mut().zip(&input.ends).for_each(|(total, end)| *total += end);
        }
        let total = ends[layout.shards() - 1];
        self.layout = layout;
        self.starts.resize(layout.buckets as usize + 1, 0);
        self.starts.shrink_to_fit();
        self.starts[layout.buckets as usize] = total;
        grow(&mut self.entries, total as usize + PADDING, GridEntry::default());

        let (mut rest, mut done) = (&mut self.entries[..], 0);
        let shards = self.starts.chunks_exact_mut(1 << layout.shard_bits).zip(ends).map(|(starts, end)| {
            let first = std::mem::replace(&mut done, end);
            (starts, first, rest.split_off_mut(..(end - first) as usize).unwrap_or_default())
        });
        workers.each(shards.enumerate(), |(shard, (starts, first, entries))| {
            let within = starts.len() - 1;
            starts.fill(0);
            for input in inputs.clone() {
                input.listings_in(shard).iter().for_each(|listing| starts[listing.bucket as usize & within] += 1);
            }
            let mut end = first;
            for start in starts.iter_mut() {
                end += *start;
                *start = end;
            }
            for input in inputs.clone().rev() {
                for listing in input.listings_in(shard).iter().rev() {
                    let start = &mut starts[listing.bucket as usize & within];
                    *start -= 1;
                    let stored = &mut entries[(*start - first) as usize];
                    *stored = input.entries[usize::from(listing.entry)];
                    if listing.is_extra {
                        stored.scan_range = 0.0;
                    }
                }
            }
        });
    }

    pub fn entries(&self) -> &[GridEntry] {
        &self.entries[..self.entries.len() - PADDING]
    }

    /// Lists the other bodies that the entry at `index` can see, each once, or a sample where they are piled up.
    #[inline(always)]
    pub fn seen_by(&self, index: usize, seen: &mut Vec<GridEntry>) {
        seen.clear();
        if self.seen_in_adjacent_cells(index, seen).is_none() {
            seen.clear();
            self.seen_anywhere(index, seen);
        }
    }

    /// Handles the common case of a query over three rows of three cells. Returns `None` if the general query is needed.
    #[inline(always)]
    fn seen_in_adjacent_cells(&self, index: usize, seen: &mut Vec<GridEntry>) -> Option<()> {
        let seeker = &self.entries[index];
        if seeker.is_wide() || seeker.radius + TYPICAL_RADIUS + seeker.scan_range.abs() > CELL_SIZE {
            return None;
        }
        let corner = cell_at(seeker.point) - 1;
        let row = |row: u32| {
            let &[first, _, _, end] =
                self.starts[self.layout.bucket(corner + UVec2::Y * row) as usize..].first_chunk()?;
            Some((first as usize, self.seen_in_row(seeker, first, end)?))
        };
        let [above, own, below] = [row(0)?, row(1)?, row(2)?];
        let (firsts, mut any_wide) = ([above.0, own.0, below.0], false);
        let mut bits = above.1 | (own.1 & !(1 << (index - own.0))) << MAX_PER_ROW | below.1 << (2 * MAX_PER_ROW);
        while bits != 0 {
            let bit = bits.trailing_zeros() as usize;
            bits &= bits - 1;
            let other = &self.entries[firsts[bit / MAX_PER_ROW] + bit % MAX_PER_ROW];
            any_wide |= other.is_wide();
            seen.push(*other);
        }
        if any_wide {
            remove_duplicates(seeker, seen);
        }
        Some(())
    }

    /// Returns a bit for each entry of a run that is seen, or `None` if the run is too long.
    #[inline(always)]
    fn seen_in_row(&self, seeker: &GridEntry, first: u32, end: u32) -> Option<u64> {
        let count = Some((end - first) as usize).filter(|&count| count <= MAX_PER_ROW)?;
        let fours = self.entries[first as usize..].as_chunks().0;
        // The padding makes the first four safe to read, which spares most rows a branch.
        let mut seen = seeker.sees(fours.first()?);
        for place in 1..count.div_ceil(4) {
            seen |= seeker.sees(fours.get(place)?) << (4 * place);
        }
        Some(u64::from(seen & ((1 << count) - 1)))
    }

    /// Handles the general case of a query, with any range and any number of bodies.
    fn seen_anywhere(&self, index: usize, seen: &mut Vec<GridEntry>) {
        let seeker = &self.entries[index];
        let reach = seeker.radius + TYPICAL_RADIUS + seeker.scan_range.abs();
        let (low, high) = (cell_at(seeker.point - reach), cell_at(seeker.point + reach));
        for row in low.y..high.y + 1 {
            for column in low.x..high.x + 1 {
                let run = self.sample(self.layout.bucket(UVec2::new(column, row)) as usize, seeker.slot);
                for (first, four) in run.clone().step_by(4).zip(self.entries[run.start..].as_chunks().0) {
                    let mut bits = seeker.sees(four) & ((1 << (run.end - first).min(4)) - 1);
                    while bits != 0 {
                        let lane = bits.trailing_zeros() as usize % 4;
                        bits &= bits - 1;
                        if first + lane != index {
                            seen.push(four[lane]);
                        }
                    }
                }
            }
        }
        // Over a long reach, two cells may share a bucket.
        if (high - low).max_element() >= 8 || seen.iter().any(GridEntry::is_wide) {
            remove_duplicates(seeker, seen);
        }
    }

    fn sample(&self, bucket: usize, slot: u32) -> Range<usize> {
        let (mut start, end) = (self.starts[bucket] as usize, self.starts[bucket + 1] as usize);
        if end - start > MAX_PER_CELL {
            start += slot as usize % (end - start - MAX_PER_CELL + 1);
        }
        start..end.min(start + MAX_PER_CELL)
    }
}

#[cold]
fn remove_duplicates(seeker: &GridEntry, seen: &mut Vec<GridEntry>) {
    seen.retain(|other| other.slot != seeker.slot);
    seen.sort_unstable_by_key(|other| other.slot);
    seen.dedup_by_key(|other| other.slot);
}
