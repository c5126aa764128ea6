//! A grid of spheres, for finding the instances whose senses reach a point.
//!
//! Agents outnumber instances, and look far more often than instances move. So an instance is entered in every cell
//! that it reaches, and an agent reads only the cell that it stands in.

use glam::Vec3;

/// The side of the smallest cells in metres, and how many times larger each band's are than the last's.
const SMALLEST_CELL: f32 = 4.0;
const GROWTH: f32 = 5.0;
const MOST_BANDS: usize = 16;

#[derive(Clone, Copy)]
struct Sphere {
    centre: Vec3,
    radius: f32,
    /// The sphere's slot times four, plus which of the sphere's four cells this entry is in.
    key: u32,
}

/// One cell size: a grid over X and Z that wraps round, for spheres that touch at most two cells along each axis.
#[derive(Clone)]
struct Band {
    cells_per_metre: f32,
    /// Cells along each axis, a power of two.
    side: u32,
    cells: Vec<Vec<Sphere>>,
    count: usize,
}

/// Where a sphere is stored: its band, and each of its cells with its index in that cell.
#[derive(Clone, Copy, Default)]
struct Place {
    band: u8,
    count: u8,
    entries: [(u32, u32); 4],
}

/// Spheres by slot. The order in which they are visited depends on past changes, so callers sort what they find.
#[derive(Clone, Default)]
pub(super) struct SphereGrid {
    bands: Vec<Band>,
    places: Vec<Place>,
}

fn cell_metres(band: usize) -> f32 {
    (0..band).fold(SMALLEST_CELL, |metres, _| metres * GROWTH)
}

impl Band {
    fn coordinate(&self, metres: f32) -> u32 {
        // The cast rounds toward zero, which only makes the cell at the origin twice as wide.
        (metres * self.cells_per_metre) as i32 as u32 & (self.side - 1)
    }
}

impl SphereGrid {
    pub fn is_empty(&self) -> bool {
        self.bands.iter().all(|band| band.count == 0)
    }

    /// Adds a sphere, or changes it.
    pub fn set(&mut self, slot: u32, centre: Vec3, radius: f32) {
        self.remove(slot);
        // The margins cover rounding, even far from the origin.
        let level = (0..MOST_BANDS).find(|&band| cell_metres(band) >= 2.01 * radius + 0.5).unwrap_or(MOST_BANDS);
        for band in self.bands.len()..=level {
            self.bands.push(Band {
                cells_per_metre: 1.0 / cell_metres(band),
                side: 2,
                cells: vec![Vec::new(); 4],
                count: 0,
            });
        }
        if self.places.len() <= slot as usize {
            self.places.resize(slot as usize + 1, Place::default());
        }
        let band = &mut self.bands[level];
        band.count += 1;
        if band.count > 2 * band.cells.len() {
            band.side *= 2;
            let old = std::mem::replace(&mut band.cells, vec![Vec::new(); (band.side * band.side) as usize]);
            for sphere in old.into_iter().flatten().filter(|sphere| sphere.key % 4 == 0) {
                self.enter(level, sphere.key / 4, sphere.centre, sphere.radius);
            }
        }
        self.enter(level, slot, centre, radius);
    }

    fn enter(&mut self, level: usize, slot: u32, centre: Vec3, radius: f32) {
        let (band, mut place) = (&mut self.bands[level], Place { band: level as u8, ..Place::default() });
        let span = |middle: f32| {
            let [first, last] = [-1.001, 1.001].map(|side| band.coordinate(middle + side * radius));
            [first, last].into_iter().take(1 + usize::from(first != last))
        };
        let (columns, rows) = (span(centre.x), span(centre.z));
        for cell in rows.flat_map(|row| columns.clone().map(move |column| (row, column))) {
            let cell = cell.0 * band.side + cell.1;
            let spheres = &mut band.cells[cell as usize];
            place.entries[usize::from(place.count)] = (cell, spheres.len() as u32);
            spheres.push(Sphere { centre, radius, key: slot * 4 + u32::from(place.count) });
            place.count += 1;
        }
        self.places[slot as usize] = place;
    }

    /// Takes a sphere out, if it is there.
    pub fn remove(&mut self, slot: u32) {
        let Some(place) = self.places.get_mut(slot as usize).map(std::mem::take).filter(|place| place.count > 0) else {
            return;
        };
        let band = &mut self.bands[usize::from(place.band)];
        band.count -= 1;
        for &(cell, index) in &place.entries[..place.count.into()] {
            let spheres = &mut band.cells[cell as usize];
            spheres.swap_remove(index as usize);
            if let Some(moved) = spheres.get(index as usize) {
                self.places[moved.key as usize / 4].entries[moved.key as usize % 4].1 = index;
            }
        }
    }

    /// Visits the slot of each sphere that holds a point.
    #[inline]
    pub fn at(&self, point: Vec3, mut visit: impl FnMut(u32)) {
        for band in self.bands.iter().filter(|band| band.count > 0) {
            let cell = &band.cells[(band.coordinate(point.z) * band.side + band.coordinate(point.x)) as usize];
            for run in cell.chunks(32) {
                // The processor cannot predict which spheres hold the point, so they are first marked with no branch.
                let holds = |sphere: &Sphere| sphere.centre.distance_squared(point) <= sphere.radius * sphere.radius;
                let mut bits = run.iter().rev().fold(0, |bits, sphere| bits << 1 | u32::from(holds(sphere)));
                while bits != 0 {
                    visit(run[bits.trailing_zeros() as usize].key / 4);
                    bits &= bits - 1;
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
            let (mut random, mut grid, mut plain) = (Random::new(seed), SphereGrid::default(), [None; 200]);
            for _ in 0..3000 {
                let [centre, point] = [(); 2]
                    .map(|()| Vec3::from([90.0, 4.0, 90.0].map(|span| origin + (random.unit() as f32 - 0.5) * span)));
                let radius = [1.8, 10.0, 60.0, 1e6][random.below(4) as usize] * random.unit() as f32;
                let slot = random.below(200);
                plain[slot as usize] = (random.below(4) > 0).then_some((centre, radius));
                match plain[slot as usize] {
                    Some(_) => grid.set(slot, centre, radius),
                    None => grid.remove(slot),
                }
                let holds = |&slot: &u32| {
                    plain[slot as usize]
                        .is_some_and(|(at, radius): (Vec3, f32)| at.distance_squared(point) <= radius * radius)
                };
                let mut found = Vec::new();
                grid.at(point, |slot| found.push(slot));
                found.sort_unstable();
                assert_eq!(found, (0..200).filter(holds).collect::<Vec<_>>());
                found_in_all += found.len();
            }
        }
        assert!(found_in_all > 100_000);
    }
}
