//! Rays against walls, cover and doors, through a grid of their bounding boxes.

use std::ops::ControlFlow;

use glam::Vec3;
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
            let shape = if obstacle.outline[..] == rect.corners() { Shape::Box } else { Shape::Outline(index) };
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
        Self { cells: CellIndex::new(&rects), solids }
    }

    fn clear_of(&self, view: &LevelView, from: Vec3, to: Vec3, counts: impl Fn(&Solid) -> bool) -> bool {
        let ray = Ray::new(from, to);
        let test = |index: u32| {
            let solid = &self.solids[index as usize];
            let hit = counts(solid) && ray.inside(solid, view).is_some();
            if hit { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        from.is_finite()
            && to.is_finite()
            && self.cells.along(flat(from), flat(to), test).is_continue()
            && ray.faces(view, &mut |_| ControlFlow::Break(())).is_continue()
    }

    /// Whether nothing opaque lies between two points.
    pub fn clear_line(&self, view: &LevelView, from: Vec3, to: Vec3) -> bool {
        self.clear_of(view, from, to, |_| true)
    }

    /// Whether no wall and no shut door lies between two points. Cover does not count.
    pub fn no_wall(&self, view: &LevelView, from: Vec3, to: Vec3) -> bool {
        self.clear_of(view, from, to, |solid| !solid.is_cover)
    }

    /// The walls and shut doors between two points.
    pub(super) fn barriers(&self, view: &LevelView, from: Vec3, to: Vec3) -> Barriers {
        let ray = Ray::new(from, to);
        let mut hits: SmallVec<[(f32, u32, f32); 16]> = SmallVec::new();
        let _ = self.cells.along(flat(from), flat(to), |index| {
            let solid = &self.solids[index as usize];
            hits.extend(
                ray.inside(solid, view).filter(|_| !solid.is_cover).map(|(enter, leave)| (enter, index, leave)),
            );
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
