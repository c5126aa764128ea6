//! A picture of all solid bodies, taken before anyone moves, and hashed by place.

use glam::{IVec2, Vec2, Vec3};
use pique_core::{Random, Workers};

use super::manners::Rank;
use crate::geometry::flat;

/// The side of a cell, in metres.
const CELL: f32 = 2.0;

/// A body wider than this is listed in every cell that the rest of it covers, so one giant slows no one else.
const USUAL_RADIUS: f32 = 0.5;

/// The most bodies read from one cell. Only bodies that overlap fill a cell so, and a sample will part them.
const MOST_PER_CELL: usize = 48;

/// The most neighbours that a body heeds.
const MOST_NEIGHBOURS: usize = 14;

/// Bodies this far apart in height, in metres, are on different floors.
const HEADROOM: f32 = 1.5;

const SLOTS_PER_JOB: usize = 2048;
const MOST_SHARDS: usize = 32;

/// More than the cells in the longest row that is ever read, so that no bucket is read twice.
const FEWEST_BUCKETS: usize = 64;

/// What others can tell of a body.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Figure {
    pub slot: u32,
    pub point: Vec2,
    pub height: f32,
    pub radius: f32,
    pub velocity: Vec2,
    /// The stretch that it wants cleared, from its centre.
    pub lane: Vec2,
    /// It is held up, and wants room at its sides too.
    pub elbows: bool,
    pub rank: Rank,
    /// The way to its next corner, or zero, and its place in the order of walkers, in metres.
    pub heading: Vec2,
    pub place: f32,
    /// Seconds since it, or the queue that it is in, made progress.
    pub jammed: f32,
    /// It never makes way.
    pub fixed: bool,
    /// It is going nowhere.
    pub standing: bool,
    /// Where it stands when left alone.
    pub home: Vec2,
    /// The goal that it stopped short of because others were there, or else its home.
    pub gathered_at: Vec2,
}

/// Another body, as one body sees it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Neighbour {
    pub figure: Figure,
    /// The unit vector toward it.
    pub toward: Vec2,
    pub distance: f32,
    /// The distance at which the two touch.
    pub contact: f32,
}

impl Neighbour {
    pub fn gap(&self) -> f32 {
        self.distance - self.contact
    }
}

/// A body's listing in one cell: just enough to rule it out.
#[derive(Clone, Copy, Debug, Default)]
struct Entry {
    cell: IVec2,
    point: Vec2,
    radius: f32,
    slot: u32,
}

/// The entries of every so many rows of cells, sorted by bucket and then by slot.
#[derive(Clone, Debug, Default)]
struct Shard {
    starts: Vec<u32>,
    entries: Vec<Entry>,
}

impl Shard {
    /// Cells side by side get buckets side by side.
    fn bucket(&self, cell: IVec2) -> usize {
        let row = (cell.y as u32).wrapping_mul(0x9E37_79B9) >> 8;
        row.wrapping_add(cell.x as u32) as usize & (self.starts.len() - 2)
    }

    fn fill<'a>(&mut self, lists: impl DoubleEndedIterator<Item = &'a Vec<Entry>> + Clone) {
        let count = lists.clone().map(Vec::len).sum::<usize>();
        self.starts.clear();
        self.starts.resize((8 * count).next_power_of_two().max(FEWEST_BUCKETS) + 1, 0);
        lists.clone().flatten().for_each(|entry| {
            let bucket = self.bucket(entry.cell);
            self.starts[bucket] += 1;
        });
        let mut total = 0;
        for start in &mut self.starts {
            total += *start;
            *start = total;
        }
        self.entries.resize(count, Entry::default());
        lists.flatten().rev().for_each(|entry| {
            let bucket = self.bucket(entry.cell);
            self.starts[bucket] -= 1;
            self.entries[self.starts[bucket] as usize] = *entry;
        });
    }

    /// Visits the entries of a run of cells, and of any others that share their buckets. `slot` picks the sample.
    fn visit(&self, first: IVec2, cells: usize, slot: u32, mut visit: impl FnMut(&Entry)) {
        let (bucket, buckets) = (self.bucket(first), self.starts.len() - 1);
        let run =
            |from: usize, cells: usize| &self.entries[self.starts[from] as usize..self.starts[from + cells] as usize];
        if bucket + cells <= buckets && run(bucket, cells).len() <= MOST_PER_CELL {
            return run(bucket, cells).iter().for_each(visit);
        }
        for entries in (bucket..bucket + cells).map(|bucket| run(bucket % buckets, 1)) {
            let skipped = slot as usize % (entries.len().saturating_sub(MOST_PER_CELL) + 1);
            entries[skipped..].iter().take(MOST_PER_CELL).for_each(&mut visit);
        }
    }
}

/// One job's figures, by slot, and its entries for each shard.
#[derive(Clone, Debug, Default)]
struct Batch {
    figures: Vec<Figure>,
    entries: Vec<Vec<Entry>>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Crowd {
    batches: Vec<Batch>,
    shards: Vec<Shard>,
}

/// Rounding toward zero makes the cells along the axes twice as wide, which does no harm.
fn cell_at(point: Vec2) -> IVec2 {
    (point / CELL).clamp(Vec2::splat(-1e6), Vec2::splat(1e6)).as_ivec2()
}

impl Crowd {
    /// Takes the picture. Both passes are parallel: first by slot, then by row.
    pub fn rebuild(&mut self, slots: usize, workers: &Workers, figure: impl Fn(usize) -> Option<Figure> + Sync) {
        let jobs = slots.div_ceil(SLOTS_PER_JOB);
        let shards = jobs.next_power_of_two().min(MOST_SHARDS);
        self.batches.resize_with(jobs, Batch::default);
        self.shards.resize_with(shards, Shard::default);
        workers.each(self.batches.iter_mut().enumerate(), |(job, Batch { figures, entries })| {
            let first = job * SLOTS_PER_JOB;
            figures.resize(SLOTS_PER_JOB.min(slots - first), Figure::default());
            entries.resize_with(shards, Vec::new);
            entries.iter_mut().for_each(Vec::clear);
            for (slot, stored) in (first..).zip(figures) {
                let Some(figure) = figure(slot) else { continue };
                *stored = figure;
                let Figure { point, radius, slot, .. } = figure;
                let spread = (radius - USUAL_RADIUS).max(0.0);
                let (low, high) = (cell_at(point - spread), cell_at(point + spread));
                for row in low.y..high.y + 1 {
                    for cell in (low.x..high.x + 1).map(|column| IVec2::new(column, row)) {
                        entries[row as usize & (shards - 1)].push(Entry { cell, point, radius, slot });
                    }
                }
            }
        });
        workers.each(self.shards.iter_mut().enumerate(), |(index, shard)| {
            shard.fill(self.batches.iter().map(|batch| &batch.entries[index]));
        });
    }

    /// Lists the bodies that are less than `look` metres from touching one, nearest first.
    pub fn neighbours(&self, slot: u32, position: Vec3, radius: f32, look: f32, found: &mut Vec<Neighbour>) {
        found.clear();
        let (point, reach) = (flat(position), radius + USUAL_RADIUS + look);
        let (low, high) = (cell_at(point - reach), cell_at(point + reach));
        for row in low.y..high.y + 1 {
            let shard = &self.shards[row as usize & (self.shards.len() - 1)];
            shard.visit(low.with_y(row), (high.x - low.x + 1) as usize, slot, |entry| {
                let (offset, contact) = (entry.point - point, entry.radius + radius);
                let near = offset.length_squared() < (contact + look) * (contact + look);
                if !(near & (entry.slot != slot) & (entry.cell.y == row)) {
                    return;
                }
                // A wide body counts only in the one of its cells that is nearest.
                let spread = entry.radius - USUAL_RADIUS;
                if spread > 0.0 && cell_at(point.clamp(entry.point - spread, entry.point + spread)) != entry.cell {
                    return;
                }
                let figure =
                    self.batches[entry.slot as usize / SLOTS_PER_JOB].figures[entry.slot as usize % SLOTS_PER_JOB];
                if (figure.height - position.y).abs() < HEADROOM {
                    let distance = offset.length();
                    let toward = if distance > 1e-4 { offset / distance } else { apart(slot, entry.slot) };
                    found.push(Neighbour { figure, toward, distance, contact });
                }
            });
        }
        let nearer = |a: &Neighbour, b: &Neighbour| a.gap().total_cmp(&b.gap()).then(a.figure.slot.cmp(&b.figure.slot));
        if found.len() > MOST_NEIGHBOURS {
            found.select_nth_unstable_by(MOST_NEIGHBOURS, nearer);
            found.truncate(MOST_NEIGHBOURS);
        }
        found.sort_unstable_by(nearer);
    }
}

/// A direction for two bodies on one spot. Each gets the opposite of the other's.
fn apart(slot: u32, other: u32) -> Vec2 {
    let mut random = Random::new(slot.min(other).into()).keyed(slot.max(other).into());
    let direction = Vec2::new(random.unit() as f32 - 0.5, random.unit() as f32 - 0.5).normalize_or(Vec2::X);
    if slot < other { direction } else { -direction }
}
