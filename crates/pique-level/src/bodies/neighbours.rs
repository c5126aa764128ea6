//! A picture of all solid bodies, taken before anyone moves, and hashed by place.

use glam::{IVec2, Vec2, Vec3};
use pique_core::Workers;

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

/// The figures in every so many rows of cells, sorted by bucket and then by slot.
#[derive(Clone, Debug, Default)]
struct Shard {
    starts: Vec<u32>,
    figures: Vec<(IVec2, Figure)>,
}

impl Shard {
    /// Cells side by side get buckets side by side.
    fn bucket(&self, cell: IVec2) -> usize {
        let row = (cell.y as u32).wrapping_mul(0x9E37_79B9) >> 8;
        row.wrapping_add(cell.x as u32) as usize & (self.starts.len() - 2)
    }

    fn fill<'a>(&mut self, figures: impl DoubleEndedIterator<Item = &'a (IVec2, Figure)> + Clone) {
        let count = figures.clone().count();
        self.starts.clear();
        self.starts.resize((4 * count).next_power_of_two() + 1, 0);
        for (cell, _) in figures.clone() {
            let bucket = self.bucket(*cell);
            self.starts[bucket] += 1;
        }
        let mut total = 0;
        for start in &mut self.starts {
            total += *start;
            *start = total;
        }
        self.figures.resize(count, Default::default());
        for entry in figures.rev() {
            let bucket = self.bucket(entry.0);
            self.starts[bucket] -= 1;
            self.figures[self.starts[bucket] as usize] = *entry;
        }
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Crowd {
    /// For each job, its figures for each shard.
    sorted: Vec<Vec<Vec<(IVec2, Figure)>>>,
    shards: Vec<Shard>,
}

fn cell_at(point: Vec2) -> IVec2 {
    (point / CELL).clamp(Vec2::splat(-1e9), Vec2::splat(1e9)).floor().as_ivec2()
}

fn cells_within(point: Vec2, reach: f32) -> impl Iterator<Item = IVec2> {
    let (low, high) = (cell_at(point - reach), cell_at(point + reach));
    (low.y..high.y + 1).flat_map(move |row| (low.x..high.x + 1).map(move |column| IVec2::new(column, row)))
}

impl Crowd {
    /// Takes the picture. Both passes are parallel: first by slot, then by row.
    pub fn rebuild(&mut self, slots: usize, workers: &Workers, figure: impl Fn(usize) -> Option<Figure> + Sync) {
        let jobs = slots.div_ceil(SLOTS_PER_JOB);
        let shards = jobs.next_power_of_two().min(MOST_SHARDS);
        self.sorted.resize_with(jobs, Vec::new);
        self.shards.resize_with(shards, Shard::default);
        workers.each(self.sorted.iter_mut().enumerate(), |(job, lists)| {
            lists.resize_with(shards, Vec::new);
            lists.iter_mut().for_each(Vec::clear);
            for figure in (job * SLOTS_PER_JOB..slots.min((job + 1) * SLOTS_PER_JOB)).filter_map(&figure) {
                cells_within(figure.point, (figure.radius - USUAL_RADIUS).max(0.0))
                    .for_each(|cell| lists[cell.y as usize & (shards - 1)].push((cell, figure)));
            }
        });
        workers.each(self.shards.iter_mut().enumerate(), |(index, shard)| {
            shard.fill(self.sorted.iter().flat_map(|lists| &lists[index]));
        });
    }

    /// Lists the bodies that are less than `look` metres from touching one, nearest first.
    pub fn neighbours(&self, slot: u32, position: Vec3, radius: f32, look: f32, found: &mut Vec<Neighbour>) {
        found.clear();
        let point = flat(position);
        cells_within(point, radius + USUAL_RADIUS + look).for_each(|cell| {
            let shard = &self.shards[cell.y as usize & (self.shards.len() - 1)];
            let bucket = shard.bucket(cell);
            let mut figures = &shard.figures[shard.starts[bucket] as usize..shard.starts[bucket + 1] as usize];
            if figures.len() > MOST_PER_CELL {
                figures = &figures[slot as usize % (figures.len() - MOST_PER_CELL + 1)..][..MOST_PER_CELL];
            }
            for (_, figure) in figures.iter().filter(|(at, figure)| *at == cell && figure.slot != slot) {
                let (offset, contact) = (figure.point - point, figure.radius + radius);
                if offset.length_squared() >= (contact + look) * (contact + look)
                    || (figure.height - position.y).abs() >= HEADROOM
                {
                    continue;
                }
                // A wide body counts only in the one of its cells that is nearest.
                let spread = figure.radius - USUAL_RADIUS;
                if spread > 0.0 && cell_at(point.clamp(figure.point - spread, figure.point + spread)) != cell {
                    continue;
                }
                let distance = offset.length();
                let toward = if distance > 1e-4 { offset / distance } else { apart(slot, figure.slot) };
                found.push(Neighbour { figure: *figure, toward, distance, contact });
            }
        });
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
    let mut random = pique_core::Random::new(slot.min(other).into()).keyed(slot.max(other).into());
    let direction = Vec2::new(random.unit() as f32 - 0.5, random.unit() as f32 - 0.5).normalize_or(Vec2::X);
    if slot < other { direction } else { -direction }
}
