//! Turns the regions of a voxelised floor into polygons.
//!
//! rerecast takes each region's outline to be one simple polygon. That fails for a region that surrounds an obstacle or
//! another region, and for one whose outline crosses itself once it is simplified. Such a region is cut in two until its
//! parts are simple, which a single voxel always is.

use std::collections::{BTreeMap, BTreeSet};

use glam::IVec2;
use rerecast::{BuildContoursFlags, CompactHeightfield, Contour, ContourSet, PolygonNavmesh, RegionId};

const CORNERS_PER_POLYGON: u16 = 6;
/// Halving the largest region down to one voxel takes fewer rounds than this.
const MAX_ROUNDS: usize = 32;
/// rerecast keeps a flag in the top bit of a region's id, and counts up to twice the ids in 16 bits.
const MAX_REGIONS: u16 = 0x7FFF;

/// A voxel's column, and its index among the field's spans.
type Voxel = (IVec2, usize);

/// Returns the polygons of a field whose regions have been built. Outlines may stray `max_error` voxels from the floor's
/// edge, and their sides are at most `max_side` voxels long.
pub(super) fn polygons(
    field: &mut CompactHeightfield,
    max_error: f32,
    max_side: u16,
) -> Result<PolygonNavmesh, String> {
    for _ in 0..MAX_ROUNDS {
        let outlines = field.build_contours(max_error, max_side, BuildContoursFlags::default());
        let mut faulty = regions_with_holes(&outlines.contours);
        if faulty.is_empty() {
            let error = match outlines.clone().into_polygon_mesh(CORNERS_PER_POLYGON) {
                Ok(mesh) => return Ok(mesh),
                Err(error) => error.to_string(),
            };
            faulty = outlines.contours.into_iter().filter_map(region_if_tangled).collect();
            if faulty.is_empty() {
                return Err(error);
            }
        }
        halve(field, &faulty)?;
    }
    Err("a part of its floor cannot be cut into polygons".to_owned())
}

fn regions_with_holes(outlines: &[Contour]) -> BTreeSet<u16> {
    let mut seen = BTreeSet::new();
    outlines.iter().map(|outline| outline.region.bits()).filter(|&region| !seen.insert(region)).collect()
}

fn region_if_tangled(outline: Contour) -> Option<u16> {
    let region = outline.region.bits();
    ContourSet { contours: vec![outline], ..ContourSet::default() }.into_polygon_mesh(3).is_err().then_some(region)
}

/// Cuts each of the regions across its longer side, and makes a new region of each connected piece.
fn halve(field: &mut CompactHeightfield, regions: &BTreeSet<u16>) -> Result<(), String> {
    let (width, mut members) = (usize::from(field.width), BTreeMap::<u16, Vec<Voxel>>::new());
    for (index, cell) in field.cells.iter().enumerate() {
        let column = IVec2::new((index % width) as i32, (index / width) as i32);
        for span in cell.index_range().filter(|&span| regions.contains(&field.spans[span].region.bits())) {
            members.entry(field.spans[span].region.bits()).or_default().push((column, span));
        }
    }
    for (region, voxels) in members {
        let bounds = |(low, high): (IVec2, IVec2), voxel: &Voxel| (low.min(voxel.0), high.max(voxel.0));
        let (low, high) = voxels.iter().fold((IVec2::MAX, IVec2::MIN), bounds);
        let axis = usize::from(high.y - low.y > high.x - low.x);
        let is_beyond = |column: IVec2| 2 * column[axis] > low[axis] + high[axis];
        for voxel in voxels {
            if field.spans[voxel.1].region.bits() == region {
                relabel_piece(field, voxel, &|column| is_beyond(column) == is_beyond(voxel.0))?;
            }
        }
    }
    Ok(())
}

/// Gives a new region to the voxels of `start`'s region that can be reached from it through the allowed columns.
fn relabel_piece(
    field: &mut CompactHeightfield,
    start: Voxel,
    is_allowed: &dyn Fn(IVec2) -> bool,
) -> Result<(), String> {
    if field.max_region.bits() >= MAX_REGIONS {
        return Err(format!("its floor has over {MAX_REGIONS} separate parts"));
    }
    field.max_region = RegionId::from(field.max_region.bits() + 1);
    let old = std::mem::replace(&mut field.spans[start.1].region, field.max_region);
    let mut open = vec![start];
    while let Some((column, span)) = open.pop() {
        for direction in 0..4 {
            let Some(layer) = field.spans[span].con(direction) else { continue };
            let (x, z, next) = field.con_indices(column.x, column.y, direction, layer);
            if field.spans[next].region == old && is_allowed(IVec2::new(x, z)) {
                field.spans[next].region = field.max_region;
                open.push((IVec2::new(x, z), next));
            }
        }
    }
    Ok(())
}
