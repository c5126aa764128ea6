//! A spatial hash grid, which finds the points near a position.

use glam::Vec3;

/// A table with fewer cells than this is cheap, so it is kept sparse.
const SPARSE_TABLE_LIMIT: usize = 1 << 14;
const ABSENT: (u32, u32) = (u32::MAX, 0);

#[derive(Clone, Copy, Debug)]
struct Entry {
    position: Vec3,
    id: u32,
    layers: u32,
}

/// Points in a grid over X and Z. The grid wraps round, so it needs no bounds. Each point belongs to some of 32 layers.
///
/// Ids index a table, so keep them small and dense. The order in which a query visits points depends on the history
/// of the index: sort what it finds where the order matters.
#[derive(Clone, Debug)]
pub struct SpatialIndex {
    cells_per_metre: f32,
    /// The number of cells along each axis, which is a power of two.
    side: u32,
    cells: Vec<Vec<Entry>>,
    /// The layers that each cell may hold, so that a query for a rare layer reads few cells.
    cell_layers: Vec<u32>,
    /// The cell of each id, and the id's index in that cell.
    locations: Vec<(u32, u32)>,
    count: usize,
}

impl SpatialIndex {
    /// Creates an empty index. Queries are fastest when a cell is about as wide as their radius. Cells are at least 1
    /// cm wide.
    pub fn new(cell_metres: f32) -> Self {
        let cells_per_metre = 1.0 / cell_metres.max(0.01);
        Self {
            cells_per_metre,
            side: 1,
            cells: vec![Vec::new()],
            cell_layers: vec![0],
            locations: Vec::new(),
            count: 0,
        }
    }

    /// Adds a point, or moves it.
    pub fn set(&mut self, id: u32, position: impl Into<[f32; 3]>, layers: u32) {
        let entry = Entry { position: position.into().into(), id, layers };
        if let Some(&(cell, index)) = self.locations.get(id as usize)
            && cell as usize == self.cell_at(entry.position)
            && let Some(old) = self.cells[cell as usize].get_mut(index as usize).filter(|old| old.layers == layers)
        {
            return *old = entry;
        }
        self.remove(id);
        if self.locations.len() <= id as usize {
            self.locations.resize(id as usize + 1, ABSENT);
        }
        self.count += 1;
        // Distant cells share an entry of the table. A small table is cheap, so it grows well ahead of the number of
        // points.
        if self.count > if self.cells.len() < SPARSE_TABLE_LIMIT { self.cells.len() / 8 } else { 2 * self.cells.len() }
        {
            self.grow();
        }
        self.insert(entry);
    }

    /// Removes a point, if it is present.
    pub fn remove(&mut self, id: u32) {
        let place = self.locations.get_mut(id as usize).map(|place| std::mem::replace(place, ABSENT));
        let Some((cell, index)) = place.filter(|&place| place != ABSENT) else { return };
        let entries = &mut self.cells[cell as usize];
        entries.swap_remove(index as usize);
        if let Some(moved) = entries.get(index as usize) {
            self.locations[moved.id as usize] = (cell, index);
        }
        // A crowded cell keeps its old layers, which costs a query little and keeps removal quick.
        if entries.len() <= 3 {
            self.cell_layers[cell as usize] = entries.iter().fold(0, |layers, entry| layers | entry.layers);
        }
        self.count -= 1;
    }

    /// Returns the number of points.
    pub fn len(&self) -> usize {
        self.count
    }

    /// Returns whether the index holds no points.
    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    /// Visits the id and position of each point that is in any of `layers`, and at most `radius` from `centre`.
    #[inline]
    pub fn within(&self, centre: impl Into<[f32; 3]>, radius: f32, layers: u32, mut visit: impl FnMut(u32, [f32; 3])) {
        let centre = Vec3::from(centre.into());
        let span = |middle: f32| {
            // The margin covers rounding in the distance test.
            let reach = radius * 1.001;
            let (first, last) = (self.coordinate(middle - reach), self.coordinate(middle + reach));
            first..(last + 1).min(first + i64::from(self.side))
        };
        let (columns, rows) = (span(centre.x), span(centre.z));
        for top in rows.clone().step_by(4) {
            for left in columns.clone().step_by(4) {
                let mut bits = self.occupied([left, top], [columns.end - left, rows.end - top], layers);
                while bits != 0 {
                    let bit = i64::from(bits.trailing_zeros());
                    bits &= bits - 1;
                    for entry in &self.cells[self.cell(left + bit % 4, top + bit / 4)] {
                        if (entry.layers & layers != 0) & (entry.position.distance_squared(centre) <= radius * radius) {
                            visit(entry.id, entry.position.into());
                        }
                    }
                }
            }
        }
    }

    /// Calls `fetch` with something in each cache line that a small query will read: of its cells, or of their `contents`.
    #[doc(hidden)]
    #[inline]
    pub fn for_cells_near(&self, [x, _, z]: [f32; 3], radius: f32, contents: bool, fetch: &impl Fn(&u32)) {
        let span = |middle: f32| self.coordinate(middle - radius)..self.coordinate(middle + radius) + 1;
        for row in span(z).take(4) {
            for cell in span(x).take(4).map(|column| self.cell(column, row)) {
                match contents {
                    true => self.cells[cell].iter().step_by(3).take(16).for_each(|entry| fetch(&entry.id)),
                    false => fetch(&self.cell_layers[cell]),
                }
            }
        }
    }

    /// Calls `fetch` with something in each cache line that moving a point will read. Each depth from 0 to 1 leads to
    /// the next.
    #[doc(hidden)]
    #[inline]
    pub fn for_lines_of_move(&self, id: u32, position: [f32; 3], depth: u8, fetch: &impl Fn(&u32)) {
        let Some(location) = self.locations.get(id as usize) else { return };
        let new_cell = self.cell_at(position.into());
        if depth == 0 {
            fetch(&location.0);
            fetch(&self.cell_layers[new_cell]);
        } else if let Some(old) = self.cells.get(location.0 as usize) {
            let entries = [old.get(location.1 as usize), old.last(), self.cells[new_cell].last()];
            entries.into_iter().flatten().for_each(|entry| fetch(&entry.id));
        }
    }

    /// Returns a bit for each of up to four by four cells that may hold any of `layers`. The CPU cannot predict which
    /// do, so this uses no branches.
    #[inline]
    fn occupied(&self, [left, top]: [i64; 2], [columns, rows]: [i64; 2], layers: u32) -> u32 {
        let holds = |bit: i64| u32::from(self.cell_layers[self.cell(left + bit % 4, top + bit / 4)] & layers != 0);
        let wanted = (((1 << columns.min(4)) - 1) * 0x1111) & ((1 << (4 * rows.min(4))) - 1);
        (0..16).fold(0, |bits, bit| bits | holds(bit) << bit) & wanted
    }

    #[inline]
    fn coordinate(&self, metres: f32) -> i64 {
        // The cast rounds toward zero, which only makes the cell at the origin twice as wide.
        i64::from((metres * self.cells_per_metre) as i32)
    }

    #[inline]
    fn cell(&self, column: i64, row: i64) -> usize {
        let wrap = |coordinate: i64| (coordinate & i64::from(self.side - 1)) as usize;
        wrap(row) * self.side as usize + wrap(column)
    }

    fn cell_at(&self, position: Vec3) -> usize {
        self.cell(self.coordinate(position.x), self.coordinate(position.z))
    }

    fn insert(&mut self, entry: Entry) {
        let cell = self.cell_at(entry.position);
        self.locations[entry.id as usize] = (cell as u32, self.cells[cell].len() as u32);
        self.cell_layers[cell] |= entry.layers;
        self.cells[cell].push(entry);
    }

    fn grow(&mut self) {
        self.side *= 2;
        let count = self.cells.len() * 4;
        self.cell_layers = vec![0; count];
        for entry in std::mem::replace(&mut self.cells, vec![Vec::new(); count]).into_iter().flatten() {
            self.insert(entry);
        }
    }
}
