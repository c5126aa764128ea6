//! The heightfield of a baked floor. The corners of the polygons alone would miss a hill in the middle of a polygon.

use glam::{IVec2, Vec2};

/// An estimate that is this close to a floor, in metres, is kept. It is smoother than the voxels are.
const ESTIMATE_TOLERANCE: f32 = 0.25;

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
        let mut offsets = [0, -1, 1, -2, 2].into_iter().flat_map(|z| [0, -1, 1, -2, 2].map(|x| IVec2::new(x, z)));
        offsets.find_map(|offset| {
            self.floors_in(centre.saturating_add(offset)).iter().find(|floor| floor.0 == patch).map(|floor| floor.1)
        })
    }

    /// Corrects a height that was estimated from a polygon's corners, at a point far from the polygon's patch. A winding
    /// border between two patches becomes one straight edge, so a polygon can cover much of a hill in the next patch.
    pub fn corrected(&self, estimate: f32, point: Vec2) -> f32 {
        let heights = self.floors_in(((point - self.origin) / self.cell).as_ivec2()).iter().map(|floor| floor.1);
        let nearest = heights.min_by(|a, b| (a - estimate).abs().total_cmp(&(b - estimate).abs()));
        nearest.filter(|height| (height - estimate).abs() > ESTIMATE_TOLERANCE).unwrap_or(estimate)
    }

    fn floors_in(&self, cell: IVec2) -> &[(u16, f32)] {
        let cell = cell.clamp(IVec2::ZERO, self.columns - 1);
        let column = (cell.y * self.columns.x + cell.x) as usize;
        &self.floors[self.starts[column] as usize..self.starts[column + 1] as usize]
    }
}
