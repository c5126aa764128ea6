//! The heightfield of a baked floor. The corners of the polygons alone would miss a hill in the middle of a polygon.

use glam::{IVec2, Vec2};

/// A grid of columns, each with the floors that pass through it.
#[derive(Debug)]
pub struct Heightfield {
    /// The corner of the grid with the lowest X and Z.
    pub origin: Vec2,
    /// The side of a column in metres.
    pub cell: f32,
    /// The number of columns along X and Z.
    pub columns: IVec2,
    /// The offset in `floors` at which each column starts, followed by the total.
    pub starts: Vec<u32>,
    /// The patch (a Recast region) and the height of each floor. No patch lies above itself.
    pub floors: Vec<(u16, f32)>,
    /// The patch of each polygon.
    pub patches: Vec<u16>,
}

impl Heightfield {
    /// Returns the height of a polygon at a point. The polygon's straight edges may stray a cell or two beyond its
    /// patch, so nearby columns are searched too.
    pub fn height(&self, polygon: u32, point: Vec2) -> Option<f32> {
        let (patch, centre) = (self.patches[polygon as usize], ((point - self.origin) / self.cell).as_ivec2());
        let offsets = [0, -1, 1, -2, 2].into_iter().flat_map(|z| [0, -1, 1, -2, 2].map(|x| IVec2::new(x, z)));
        offsets.map(|offset| centre.saturating_add(offset).clamp(IVec2::ZERO, self.columns - 1)).find_map(|cell| {
            let column = (cell.y * self.columns.x + cell.x) as usize;
            let floors = &self.floors[self.starts[column] as usize..self.starts[column + 1] as usize];
            floors.iter().find(|floor| floor.0 == patch).map(|floor| floor.1)
        })
    }
}
