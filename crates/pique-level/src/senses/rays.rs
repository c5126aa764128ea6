//! Rays against walls, cover and doors, through a grid of their bounding boxes.

use std::ops::ControlFlow;

use glam::{Mat4, Vec2, Vec3, Vec4};
use smallvec::SmallVec;

use crate::cells::CellIndex;
use crate::geometry::{Rect, flat, lifted, side, sides};
use crate::import::Ground;
use crate::level::{LevelView, STOREY};
use crate::parts::{DoorId, ObstacleKind};
use crate::state::DoorState;

/// Metres at each end of a ray that hit nothing, so that a thing on the face of a wall can be seen.
const END_GAP: f32 = 2e-3;

/// The same for the faces of a mesh, as a thing that is put on a floor is seldom exactly on it.
const TERRAIN_GAP: f32 = 0.05;

/// Metres that a door or an obstacle reaches into a floor that is not flat.
const SUNK: f32 = 0.2;

/// Faces nearer together than this, in metres, are the two sides of one wall.
const THICKEST_WALL: f32 = 1.01;

/// Metres by which a door's ends overlap its frame, so that rounding leaves no crack.
const DOOR_OVERLAP: f32 = 1e-3;

#[derive(Clone, Copy, Debug)]
enum Shape {
    /// It fills its bounding box.
    Box,
    /// The outline of the obstacle with this index.
    Outline(u32),
    Door(DoorId),
}

#[derive(Clone, Copy, Debug)]
struct Solid {
    min: Vec3,
    max: Vec3,
    shape: Shape,
    is_cover: bool,
}

/// Everything that can block a line.
#[derive(Debug)]
pub(crate) struct Occluders {
    solids: Vec<Solid>,
    cells: CellIndex,
    /// The middle and half the size of each solid that `cells` lists, from above, and then three that are nowhere.
    /// The size is negative unless the solid is a wall that fills it and has no top.
    footprints: Vec<Vec4>,
}

/// What a sound meets on a straight line.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Barriers {
    /// Pieces of wall that touch count as one.
    pub walls: u32,
    pub door_loss: f32,
}

struct Ray {
    from: Vec3,
    to: Vec3,
    /// The part of the ray that counts, where 0 is `from` and 1 is `to`.
    span: (f32, f32),
}

impl Ray {
    fn new(from: Vec3, to: Vec3) -> Self {
        let gap = (END_GAP + from.abs().max_element() * 4e-7) / from.distance(to);
        Self { from, to, span: (gap, 1.0 - gap) }
    }

    /// Visits the faces of the level's mesh that the ray meets, if it has one, with the metres to each.
    fn faces(&self, view: &LevelView, visit: &mut dyn FnMut(f32) -> ControlFlow<()>) -> ControlFlow<()> {
        let Some(terrain) = &view.level.ground.terrain else { return ControlFlow::Continue(()) };
        let length = self.from.distance(self.to);
        terrain.hits(self.from, self.to, &mut |share| {
            let counts = share.min(1.0 - share) * length > TERRAIN_GAP;
            if counts { visit(share * length) } else { ControlFlow::Continue(()) }
        })
    }

    /// The part of the ray that is inside a solid. Touching counts, so no ray slips between diagonal cells.
    fn inside(&self, solid: &Solid, view: &LevelView) -> Option<(f32, f32)> {
        let (mut enter, mut leave) = self.span;
        // Keeps the part in which a depth that runs from `start` to `end` along the ray is not negative.
        let mut clip = |start: f32, end: f32| {
            match (start < 0.0, end < 0.0) {
                (true, true) => return None,
                (true, false) => enter = enter.max(start / (start - end)),
                (false, true) => leave = leave.min(start / (start - end)),
                (false, false) => {}
            }
            Some(())
        };
        for axis in [0, 2, 1] {
            clip(self.from[axis] - solid.min[axis], self.to[axis] - solid.min[axis])?;
            clip(solid.max[axis] - self.from[axis], solid.max[axis] - self.to[axis])?;
        }
        let (from, to) = (flat(self.from), flat(self.to));
        match solid.shape {
            Shape::Box => {}
            Shape::Outline(index) => {
                for (start, end) in sides(&view.level.obstacles()[index as usize].outline) {
                    clip(side(start, end, from), side(start, end, to))?;
                }
            }
            Shape::Door(id) => {
                if view.state.door(id) == DoorState::Open {
                    return None;
                }
                let door = view.level.door(id);
                let [before, after] = [from, to].map(|point| side(flat(door.from), flat(door.to), point));
                if before == after {
                    return None;
                }
                clip(before, after)?;
                clip(-before, -after)?;
            }
        }
        (enter <= leave + 1e-6).then_some((enter, leave))
    }
}

/// A ray seen from above, which rules most solids out or in, four at a time.
struct Shadow {
    middle: Vec2,
    half: Vec2,
    /// Metres that cover both rounding and the ends that hit nothing.
    doubt: f32,
}

impl Shadow {
    fn new(from: Vec3, to: Vec3) -> Self {
        let doubt = 1.5 * END_GAP + flat(from).abs().max(flat(to).abs()).max_element() * 2e-6 + from.y.abs() * 4e-7;
        Self { middle: flat(from).midpoint(flat(to)), half: (flat(to) - flat(from)) * 0.5, doubt }
    }

    /// A bit for each footprint that it may touch, and a bit for each plain wall that it goes well into.
    #[inline(always)]
    fn meets(&self, &[a, b, c, d]: &[Vec4; 4]) -> (u32, u32) {
        let footprints = Mat4::from_cols(a, b, c, d).transpose();
        let (x, z) = (footprints.x_axis - self.middle.x, footprints.y_axis - self.middle.y);
        let (width, depth, reach) = (footprints.z_axis.abs(), footprints.w_axis.abs(), self.half.abs());
        // The two are apart if there is a gap along X, along Z, or across the ray.
        let gap = (x.abs() - width - reach.x).max(z.abs() - depth - reach.y);
        let across = (x * self.half.y - z * self.half.x).abs() - width * reach.y - depth * reach.x;
        let (doubt, doubt_across) = (Vec4::splat(self.doubt), Vec4::splat(self.doubt * reach.element_sum()));
        let apart = gap.cmpgt(doubt) | across.cmpgt(doubt_across);
        let into = gap.cmplt(-doubt) & across.cmplt(-doubt_across) & footprints.z_axis.cmpgt(Vec4::ZERO);
        ((!apart).bitmask(), if reach.max_element() > self.doubt { into.bitmask() } else { 0 })
    }
}

impl Occluders {
    pub fn new(ground: &Ground) -> Self {
        let is_flat = ground.terrain.is_none();
        let heights = |base: f32| if is_flat { (f32::MIN, f32::MAX) } else { (base - SUNK, base + STOREY) };
        let mut solids = Vec::new();
        let mut add = |rect: Rect, (bottom, top), shape, is_cover| {
            solids.push(Solid { min: lifted(rect.min, bottom), max: lifted(rect.max, top), shape, is_cover });
        };
        for (index, obstacle) in (0..).zip(&ground.obstacles) {
            let (rect, (bottom, top)) = (obstacle.rect(), heights(obstacle.base));
            let shape = if obstacle.is_box() { Shape::Box } else { Shape::Outline(index) };
            match obstacle.kind {
                ObstacleKind::Wall => add(rect, (bottom, top), shape, false),
                ObstacleKind::Cover { height } => add(rect, (bottom, obstacle.base + height), shape, true),
                ObstacleKind::Window | ObstacleKind::Water => {}
            }
        }
        for (id, door) in (0..).zip(&ground.doors) {
            let rect = Rect::of([flat(door.from), flat(door.to)]).grown(DOOR_OVERLAP);
            add(rect, heights(door.from.y.min(door.to.y)), Shape::Door(DoorId(id)), false);
        }
        let rects: Vec<Rect> = solids.iter().map(|solid| Rect { min: flat(solid.min), max: flat(solid.max) }).collect();
        let cells = CellIndex::new(&rects);
        let footprint = |&index: &u32| {
            let (rect, solid) = (rects[index as usize], &solids[index as usize]);
            let is_plain = is_flat && !solid.is_cover && matches!(solid.shape, Shape::Box);
            Vec4::from((rect.min.midpoint(rect.max), rect.size() * if is_plain { 0.5 } else { -0.5 }))
        };
        let footprints = cells.listed().iter().map(footprint).chain([Vec4::new(f32::MAX, 0.0, 0.0, 0.0); 3]).collect();
        solids.shrink_to_fit();
        Self { solids, cells, footprints }
    }

    fn clear_of(&self, view: &LevelView, from: Vec3, to: Vec3, cover_counts: bool) -> bool {
        // Nought times a number that is not finite is NaN.
        if (from * 0.0 + to * 0.0).element_sum() != 0.0 {
            return false;
        }
        let shadow = Shadow::new(from, to);
        let walk = self.cells.along(flat(from), flat(to), shadow.doubt, |run| {
            let mut first = run.start;
            while first < run.end
                && let Some(four) = self.footprints[first..].first_chunk()
            {
                let (touched, entered) = shadow.meets(four);
                if entered != 0 || (touched != 0 && self.hits_any(view, from, to, first, touched, cover_counts)) {
                    return ControlFlow::Break(());
                }
                first += 4;
            }
            ControlFlow::Continue(())
        });
        walk.is_continue()
            && (view.level.is_flat() || Ray::new(from, to).faces(view, &mut |_| ControlFlow::Break(())).is_continue())
    }

    /// The exact test of the listed solids from `first` on for which `bits` are set.
    #[inline(never)]
    fn hits_any(&self, view: &LevelView, from: Vec3, to: Vec3, first: usize, bits: u32, cover_counts: bool) -> bool {
        let ray = Ray::new(from, to);
        let listed = (0..4).filter(|bit| bits >> bit & 1 != 0).filter_map(|bit| self.cells.listed().get(first + bit));
        let mut solids = listed.map(|&index| &self.solids[index as usize]);
        solids.any(|solid| (cover_counts || !solid.is_cover) && ray.inside(solid, view).is_some())
    }

    /// Whether nothing opaque lies between two points.
    pub fn clear_line(&self, view: &LevelView, from: Vec3, to: Vec3) -> bool {
        self.clear_of(view, from, to, true)
    }

    /// Whether no wall and no shut door lies between two points. Cover does not count.
    pub fn no_wall(&self, view: &LevelView, from: Vec3, to: Vec3) -> bool {
        self.clear_of(view, from, to, false)
    }

    /// The walls and shut doors between two points.
    pub(super) fn barriers(&self, view: &LevelView, from: Vec3, to: Vec3) -> Barriers {
        let ray = Ray::new(from, to);
        let mut hits: SmallVec<[(f32, u32, f32); 16]> = SmallVec::new();
        let _ = self.cells.along(flat(from), flat(to), Shadow::new(from, to).doubt, |run| {
            for &index in &self.cells.listed()[run] {
                let solid = &self.solids[index as usize];
                let inside = ray.inside(solid, view).filter(|_| !solid.is_cover);
                hits.extend(inside.map(|(enter, leave)| (enter, index, leave)));
            }
            ControlFlow::Continue(())
        });
        hits.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        hits.dedup();
        let (mut barriers, mut wall_ends) = (Barriers::default(), f32::MIN);
        for (enter, index, leave) in hits {
            if let Shape::Door(door) = self.solids[index as usize].shape {
                barriers.door_loss += view.level.door(door).loss;
            } else {
                barriers.walls += u32::from(enter > wall_ends + ray.span.0);
                wall_ends = wall_ends.max(leave);
            }
        }
        let mut faces: SmallVec<[f32; 8]> = SmallVec::new();
        let _ = ray.faces(view, &mut |metres| {
            faces.push(metres);
            ControlFlow::Continue(())
        });
        faces.sort_unstable_by(f32::total_cmp);
        barriers.walls += faces.chunk_by(|near, far| far - near < THICKEST_WALL).count() as u32;
        barriers
    }
}
