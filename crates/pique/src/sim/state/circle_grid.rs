//! A grid of circles, for finding the things whose senses reach a point.
//!
//! Agents outnumber instances, and look far more often than instances move. So an instance is entered in every cell
//! that it reaches, and an agent reads only the cell that it stands in.

use glam::{Vec2, Vec4};
use pique_core::prefetch;

/// How many times larger each band's cells are than the last's.
const GROWTH: f32 = 5.0;
const MAX_BANDS: usize = 16;

#[derive(Clone, Copy)]
struct Circle {
    centre: Vec2,
    radius: f32,
    key: u32,
}

/// Four circles in one cache line, laid out to be tested at once. An unused lane holds no point.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Block {
    x: Vec4,
    z: Vec4,
    radius: Vec4,
    keys: [u32; 4],
}

/// The circles of one cell. Every block but the last is full.
#[derive(Clone, Default)]
struct Cell {
    blocks: Vec<Block>,
}

/// One cell size: a grid over X and Z that wraps round, for circles that touch at most two cells along each axis.
#[derive(Clone)]
struct Band {
    cells_per_metre: f32,
    /// Cells along each axis, a power of two.
    side: u32,
    cells: Vec<Cell>,
    count: usize,
}

/// Where a circle is stored: its band, and each of its cells with its index in that cell.
#[derive(Clone, Copy, Default)]
struct Place {
    band: u8,
    count: u8,
    entries: [(u32, u32); 4],
}

/// Circles by number, each with a label from 0 to 63. The order in which they are visited depends on past changes, so
/// callers sort what they find.
#[derive(Clone)]
pub(super) struct CircleGrid {
    smallest_cell: f32,
    bands: Vec<Band>,
    places: Vec<Place>,
}

/// A search for the circles that hold a point, and whose labels have their bits set in `labels`.
#[derive(Clone, Copy)]
pub(crate) struct Probe {
    pub point: Vec2,
    pub labels: u64,
}

/// A key holds a circle's number above this many bits of its label.
const LABEL_BITS: u32 = 6;

impl Cell {
    fn len(&self) -> usize {
        self.blocks
            .last()
            .map_or(0, |last| 4 * self.blocks.len() - last.x.is_nan_mask().bitmask().count_ones() as usize)
    }

    fn get(&self, index: usize) -> Circle {
        let (block, lane) = (&self.blocks[index / 4], index % 4);
        Circle { centre: Vec2::new(block.x[lane], block.z[lane]), radius: block.radius[lane], key: block.keys[lane] }
    }

    fn set(&mut self, index: usize, Circle { centre, radius, key }: Circle) {
        let (block, lane) = (&mut self.blocks[index / 4], index % 4);
        (block.x[lane], block.z[lane], block.radius[lane], block.keys[lane]) = (centre.x, centre.y, radius, key);
    }

    fn push(&mut self, circle: Circle) -> usize {
        let index = self.len();
        if index.is_multiple_of(4) {
            if self.blocks.len() == self.blocks.capacity() {
                self.blocks.reserve_exact(1 + self.blocks.len() / 2);
            }
            self.blocks.push(Block { x: Vec4::NAN, z: Vec4::ZERO, radius: Vec4::ZERO, keys: [0; 4] });
        }
        self.set(index, circle);
        index
    }

    /// Takes a circle out, and gives the one that has taken its place.
    fn swap_remove(&mut self, index: usize) -> Option<Circle> {
        let last = self.len() - 1;
        let moved = self.get(last);
        self.set(index, moved);
        self.set(last, Circle { centre: Vec2::NAN, ..moved });
        self.blocks.truncate(last.div_ceil(4));
        (index < last).then_some(moved)
    }
}

impl Band {
    #[inline]
    fn coordinate(&self, metres: f32) -> u32 {
        // Adding this much leaves the rounded quotient in the float's lowest bits, which is quicker than a cast.
        (metres * self.cells_per_metre + (3 << 22) as f32).to_bits() & (self.side - 1)
    }

    #[inline]
    fn cell_at(&self, point: Vec2) -> &Cell {
        &self.cells[(self.coordinate(point.y) * self.side + self.coordinate(point.x)) as usize]
    }
}

/// The side of the smallest cell that suits a circle. The margins cover rounding, even far from the origin.
pub(super) fn cell_for(radius: f32) -> f32 {
    2.01 * radius + 0.5
}

impl CircleGrid {
    pub fn new(smallest_cell: f32) -> Self {
        Self { smallest_cell: smallest_cell.max(4.0), bands: Vec::new(), places: Vec::new() }
    }

    pub fn is_empty(&self) -> bool {
        self.bands_in_use().next().is_none()
    }

    fn cell_metres(&self, band: usize) -> f32 {
        (0..band).fold(self.smallest_cell, |metres, _| metres * GROWTH)
    }

    /// Adds a circle, or changes it.
    pub fn set(&mut self, number: u32, label: u8, centre: Vec2, radius: f32) {
        self.remove(number);
        if centre.is_nan() {
            return;
        }
        let level = (0..MAX_BANDS).find(|&band| self.cell_metres(band) >= cell_for(radius)).unwrap_or(MAX_BANDS);
        for band in self.bands.len()..=level {
            let cells_per_metre = 1.0 / self.cell_metres(band);
            self.bands.push(Band { cells_per_metre, side: 2, cells: vec![Cell::default(); 4], count: 0 });
        }
        if self.places.len() <= number as usize {
            self.places.resize(number as usize + 1, Place::default());
        }
        self.bands[level].count += 1;
        if self.bands[level].count > self.bands[level].cells.len() {
            self.grow(level);
        }
        self.enter(level, Circle { centre, radius, key: number << LABEL_BITS | u32::from(label) });
    }

    fn grow(&mut self, level: usize) {
        let (band, mut circles) = (&mut self.bands[level], Vec::new());
        band.side *= 2;
        let old = std::mem::replace(&mut band.cells, vec![Cell::default(); (band.side * band.side) as usize]);
        for (number, cell) in (0..).zip(old) {
            let is_first_entry = |it: &Circle| self.places[(it.key >> LABEL_BITS) as usize].entries[0].0 == number;
            circles.extend((0..cell.len()).map(|index| cell.get(index)).filter(is_first_entry));
        }
        for circle in circles {
            self.enter(level, circle);
        }
    }

    fn enter(&mut self, level: usize, circle: Circle) {
        let (band, mut place) = (&mut self.bands[level], Place { band: level as u8, ..Place::default() });
        let span = |middle: f32| {
            let [first, last] = [-1.001, 1.001].map(|side| band.coordinate(middle + side * circle.radius));
            [first, last].into_iter().take(1 + usize::from(first != last))
        };
        let (columns, rows) = (span(circle.centre.x), span(circle.centre.y));
        for cell in rows.flat_map(|row| columns.clone().map(move |column| (row, column))) {
            let cell = cell.0 * band.side + cell.1;
            place.entries[usize::from(place.count)] = (cell, band.cells[cell as usize].push(circle) as u32);
            place.count += 1;
        }
        self.places[(circle.key >> LABEL_BITS) as usize] = place;
    }

    /// Takes a circle out, if it is there.
    pub fn remove(&mut self, number: u32) {
        let Some(place) = self.places.get_mut(number as usize).map(std::mem::take).filter(|it| it.count > 0) else {
            return;
        };
        let band = &mut self.bands[usize::from(place.band)];
        band.count -= 1;
        for &(cell, index) in &place.entries[..place.count.into()] {
            if let Some(moved) = band.cells[cell as usize].swap_remove(index as usize)
                && let Some(entry) =
                    self.places[(moved.key >> LABEL_BITS) as usize].entries.iter_mut().find(|it| it.0 == cell)
            {
                entry.1 = index;
            }
        }
    }

    fn bands_in_use(&self) -> impl Iterator<Item = &Band> {
        self.bands.iter().filter(|band| band.count > 0)
    }

    /// Prefetches the cells that [`CircleGrid::at`] reads, or once those are in the cache, their `contents`.
    pub fn prefetch(&self, probes: &[Probe], contents: bool) {
        for band in self.bands_in_use() {
            let cells = probes.iter().map(|probe| band.cell_at(probe.point));
            if contents {
                // The first and the last line, even if they are the same, spare a branch that cannot be predicted.
                let ends = cells.filter_map(|cell| cell.blocks.first().zip(cell.blocks.last()));
                ends.for_each(|(first, last)| _ = (prefetch(first), prefetch(last)));
            } else {
                cells.for_each(prefetch);
            }
        }
    }

    /// Visits the index of each probe with the number of each circle that it finds.
    #[inline(always)]
    pub fn at(&self, probes: &[Probe], mut visit: impl FnMut(u32, u32)) {
        for band in self.bands_in_use() {
            for (probe, &Probe { point, labels }) in (0..).zip(probes) {
                let mut rest = &band.cell_at(point).blocks[..];
                while !rest.is_empty() {
                    let run;
                    (run, rest) = rest.split_at(rest.len().min(16));
                    // The processor cannot predict which circles hold the point, so they are first marked with no branch.
                    let mut bits = 0;
                    for block in run.iter().rev() {
                        let (x, z) = (block.x - point.x, block.z - point.y);
                        bits = bits << 4 | u64::from((x * x + z * z).cmple(block.radius * block.radius).bitmask());
                    }
                    while bits != 0 {
                        let index = bits.trailing_zeros() as usize;
                        let key = run[index / 4].keys[index % 4];
                        if labels >> (key % (1 << LABEL_BITS)) & 1 != 0 {
                            visit(probe, key >> LABEL_BITS);
                        }
                        bits &= bits - 1;
                    }
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use pique_core::Random;

    use super::*;

    #[test]
    fn the_grid_finds_what_a_plain_search_finds() {
        let mut found_in_all = 0;
        for (seed, origin) in [(1, 0.0), (2, -999_000.0), (3, 640.0)] {
            let (mut random, mut grid, mut plain) = (Random::new(seed), CircleGrid::new(4.0), [None; 200]);
            for _ in 0..3000 {
                let [centre, point] =
                    [(); 2].map(|()| Vec2::from([90.0, 90.0].map(|span| origin + (random.unit() as f32 - 0.5) * span)));
                let radius = [1.8, 10.0, 60.0, 1e6][random.below(4) as usize] * random.unit() as f32;
                let slot = random.below(200);
                plain[slot as usize] = (random.below(4) > 0).then_some((centre, radius));
                match plain[slot as usize] {
                    Some(_) => grid.set(slot, slot as u8 % 64, centre, radius),
                    None => grid.remove(slot),
                }
                let holds = |&slot: &u32| {
                    plain[slot as usize]
                        .is_some_and(|(at, radius): (Vec2, f32)| at.distance_squared(point) <= radius * radius)
                        && slot % 64 != 5
                };
                let mut found = Vec::new();
                grid.at(&[Probe { point, labels: !(1 << 5) }], |_, slot| found.push(slot));
                found.sort_unstable();
                assert_eq!(found, (0..200).filter(holds).collect::<Vec<_>>());
                found_in_all += found.len();
            }
        }
        assert!(found_in_all > 100_000);
    }
}
