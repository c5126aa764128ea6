//! Decomposes a floor whose borders are all axis-aligned into rectangles, in one sweep.
//!
//! For rooms and corridors this is several times quicker than triangulating, and rectangles are quicker to use too.

use std::collections::BTreeMap;

use glam::{IVec2, Vec2};
use smallvec::SmallVec;

use super::draft::{Corner, Draft};
use crate::geometry::{NONE, at_height, sides};

/// Scattered obstacles produce long, thin strips. The decomposition is rejected if the rectangles' perimeters add up to
/// more than this many times the length of the walls.
const MAX_PERIMETER_RATIO: i64 = 2;

/// A rectangle, as its lowest and its highest corner.
type Block = [IVec2; 2];

/// A segment along X at one Z, as (z, lowest x, highest x).
type Segment = (i32, i32, i32);

/// Decomposes the area to the left of the contours into rectangles. Returns `None` if rectangles do not suit the area.
pub(super) fn decompose(contours: &[Vec<[i32; 2]>], metres_per_step: f32) -> Option<Draft> {
    let borders = || contours.iter().flat_map(|contour| sides(contour));
    if borders().any(|(start, end)| start[0] != end[0] && start[1] != end[1]) {
        return None;
    }
    let (mut starts, mut ends) = (Vec::new(), Vec::new());
    for ([from, z], [to, _]) in borders().filter(|(start, end)| start[0] != end[0]) {
        if from < to { starts.push((z, from, to)) } else { ends.push((z, to, from)) }
    }
    let blocks = sweep(starts, ends);
    let length = |size: IVec2| size.abs().as_i64vec2().element_sum();
    let walls: i64 = borders().map(|(start, end)| length(IVec2::from(end) - IVec2::from(start))).sum();
    let outlines: i64 = blocks.iter().map(|&[low, high]| 2 * length(high - low)).sum();
    (outlines <= MAX_PERIMETER_RATIO * walls).then(|| to_draft(&blocks, metres_per_step))
}

/// Sweeps along Z, given where floor starts and where it ends. A rectangle grows until the floor across it changes.
fn sweep(mut starts: Vec<Segment>, mut ends: Vec<Segment>) -> Vec<Block> {
    starts.sort_unstable();
    ends.sort_unstable();
    let mut end_corners: Vec<(i32, i32)> = ends.iter().flat_map(|&(z, low, high)| [(low, z), (high, z)]).collect();
    end_corners.sort_unstable();
    // Floor that starts beside a rectangle is a doorway in its side, if it ends again sooner than the rectangle is
    // wide.
    let is_doorway = |x: i32, z: i32, width: i32| {
        let next = end_corners.get(end_corners.partition_point(|&corner| corner <= (x, z)));
        next.is_some_and(|&(next_x, next_z)| next_x == x && next_z - z < width)
    };

    let (mut starts, mut ends) = (&starts[..], &ends[..]);
    let (mut blocks, mut closed, mut free) = (Vec::new(), Vec::new(), Vec::new());
    // This maps the highest X of each growing rectangle to its lowest corner.
    let mut open: BTreeMap<i32, IVec2> = BTreeMap::new();
    while let Some(z) = starts.first().into_iter().chain(ends.first()).map(|segment| segment.0).min() {
        let (starting, ending) = (take_row(&mut starts, z), take_row(&mut ends, z));
        let mut close = |open: &mut BTreeMap<i32, IVec2>, high: i32, low: IVec2| {
            open.remove(&high);
            blocks.push([low, IVec2::new(high, z)]);
            closed.push((low.x, high));
        };
        for &(_, from, to) in ending {
            while let Some((&high, &low)) = open.range(from + 1..).next().filter(|(_, low)| low.x < to) {
                close(&mut open, high, low);
            }
        }
        for &(_, from, to) in starting {
            for x in [from, to] {
                let beside = open.range(x..).next().filter(|&(&high, low)| high == x || low.x == x);
                if let Some((&high, &low)) = beside.filter(|&(&high, low)| !is_doorway(x, z, high - low.x)) {
                    close(&mut open, high, low);
                }
            }
        }
        free.extend(starting.iter().map(|&(_, from, to)| (from, to)));
        for (mut low, high) in closed.drain(..) {
            let overlapping = ending[ending.partition_point(|&(.., to)| to <= low)..].iter();
            for &(_, from, to) in overlapping.take_while(|&&(_, from, _)| from < high) {
                if low < from {
                    free.push((low, from));
                }
                low = to;
            }
            if low < high {
                free.push((low, high));
            }
        }
        free.sort_unstable();
        for joined in free.chunk_by(|left, right| left.1 == right.0) {
            open.insert(joined[joined.len() - 1].1, IVec2::new(joined[0].0, z));
        }
        free.clear();
    }
    blocks
}

fn take_row<'a>(segments: &mut &'a [Segment], z: i32) -> &'a [Segment] {
    let count = segments.iter().take_while(|segment| segment.0 == z).count();
    segments.split_off(..count).unwrap_or_default()
}

/// A segment that a rectangle shares with a neighbour. Segments sort in the order of the rectangle's outline.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct SharedSegment {
    block: u32,
    /// The index of the corner at which the segment's side starts.
    side: usize,
    /// The distances from that corner to the segment's two ends, in grid steps.
    from: i32,
    to: i32,
    neighbour: u32,
}

fn shared_segments(blocks: &[Block]) -> Vec<SharedSegment> {
    let mut shared = Vec::new();
    for (across, along) in [(0, 1), (1, 0)] {
        let [lows, highs] = [0, 1].map(|end| {
            let side = |(id, block): (u32, &Block)| (block[end][across], block[1][along], block[0][along], id);
            let mut sides: Vec<_> = (0..).zip(blocks).map(side).collect();
            sides.sort_unstable();
            sides
        });
        let (mut next_low, mut next_high) = (0, 0);
        while let (Some(&low), Some(&high)) = (lows.get(next_low), highs.get(next_high)) {
            let (first, last) = (low.2.max(high.2), low.1.min(high.1));
            if low.0 == high.0 && first < last {
                for ((_, most, least, block), side, neighbour) in [(low, [3, 0], high.3), (high, [1, 2], low.3)] {
                    let side = side[across];
                    let (from, to) = if side < 2 { (first - least, last - least) } else { (most - last, most - first) };
                    shared.push(SharedSegment { block, side, from, to, neighbour });
                }
            }
            if low < high { next_low += 1 } else { next_high += 1 }
        }
    }
    shared.sort_unstable();
    shared
}

fn to_draft(blocks: &[Block], metres_per_step: f32) -> Draft {
    let shared = shared_segments(blocks);
    let (mut shared, mut points) = (shared.iter().peekable(), Vec::new());
    let mut polygons: Vec<SmallVec<[Corner; 4]>> = Vec::with_capacity(blocks.len());
    for (id, &[low, high]) in (0..).zip(blocks) {
        let mut outline: SmallVec<[Corner; 16]> = SmallVec::new();
        for (side, (start, end)) in sides(&[low, low.with_x(high.x), high, low.with_y(high.y)]).enumerate() {
            let mut add = |steps: i32, neighbour| {
                points.push(((start + (end - start).signum() * steps).to_array(), id, outline.len() as u32));
                outline.push(Corner { vertex: NONE, neighbour, gate: NONE });
            };
            let mut done = 0;
            while let Some(segment) = shared.next_if(|it| (it.block, it.side) == (id, side)) {
                if done < segment.from {
                    add(done, NONE);
                }
                add(segment.from, segment.neighbour);
                done = segment.to;
            }
            if done < (end - start).abs().element_sum() {
                add(done, NONE);
            }
        }
        polygons.push(SmallVec::from_slice(&outline));
    }
    // Corners at the same position are welded into one vertex.
    points.sort_unstable_by_key(|&([x, z], ..)| i64::from(z) << 32 | i64::from(x as u32));
    let mut vertices = Vec::new();
    for same in points.chunk_by(|first, second| first.0 == second.0) {
        for &(_, polygon, corner) in same {
            polygons[polygon as usize][corner as usize].vertex = vertices.len() as u32;
        }
        vertices.push(at_height(Vec2::from(same[0].0.map(|steps| steps as f32)) * metres_per_step, 0.0));
    }
    let mut draft = Draft { vertices, polygons, heightfield: None };
    draft.sort_by_position();
    draft
}
