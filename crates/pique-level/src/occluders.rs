//! Raycasts against walls, cover, windows and doors, through a grid of their bounding boxes.

use std::ops::ControlFlow;

use glam::{Mat4, Vec2, Vec3, Vec4};
use pique_core::prefetch_at;
use smallvec::SmallVec;

use crate::blocks::Blocks;
use crate::cell_index::CellIndex;
use crate::geometry::{Rect, at_height, flat, set_bits, side, sides};
use crate::level_data::LevelData;
use crate::parts::{DoorId, DoorState, ObstacleKind, STOREY_HEIGHT};

/// The metres at each end of a ray that hit nothing, so that an object on the face of a wall can be seen.
const END_GAP: f32 = 2e-3;

/// The metres at each end of a ray that ignore the faces of a mesh. An object that is put on a floor is seldom exactly
/// on it.
const TERRAIN_GAP: f32 = 0.05;

/// The depth in metres to which a door or an obstacle extends into the floor of a mesh level.
const FLOOR_DEPTH: f32 = 0.2;

/// Faces nearer together than this, in metres, are the two sides of one wall.
const MAX_WALL_THICKNESS: f32 = 1.01;

/// The metres by which a door's ends overlap its frame, so that rounding leaves no crack.
const DOOR_OVERLAP: f32 = 1e-3;

#[derive(Clone, Copy, Debug)]
enum Shape {
    /// The occluder fills its bounding box.
    Box,
    /// The occluder has the outline of the obstacle with this index.
    Outline(u32),
    Door(DoorId),
}

/// What an occluder is made of. A shut door is a wall.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Material {
    Wall,
    Cover,
    Window,
}

/// What a ray stands for, which decides what stops it. A wall stops them all.
#[derive(Clone, Copy)]
enum RayKind {
    /// Cover stops sight too.
    Sight,
    Sound,
    /// A window stops a hand too, unless this point, which the hand is reaching for, is in the window.
    Touch(Vec3),
}

#[derive(Clone, Copy, Debug)]
struct Occluder {
    min: Vec3,
    max: Vec3,
    shape: Shape,
    material: Material,
}

/// The data that a raycast reads besides the occluders: the exact shapes, the state of each door, and the blocks.
pub(crate) struct RayScene<'a> {
    pub data: &'a LevelData,
    pub doors: &'a [DoorState],
    pub blocks: &'a Blocks,
}

impl RayScene<'_> {
    #[inline(never)]
    fn has_block_on(&self, from: Vec3, to: Vec3, kind: RayKind) -> bool {
        self.blocks.may_overlap(Rect::of([flat(from), flat(to)]))
            && self.blocks.on_ray(from, to).any(|(_, block)| match (block.kind, kind) {
                (ObstacleKind::Wall | ObstacleKind::Window, RayKind::Touch(target)) => !block.covers(flat(target), 0.0),
                (ObstacleKind::Wall, _) | (ObstacleKind::Cover { .. }, RayKind::Sight) => true,
                _ => false,
            })
    }

    /// Returns whether, seen from above, a block comes within `spread` metres of a line.
    #[inline(never)]
    fn has_block_near(&self, from: Vec3, to: Vec3, spread: f32) -> bool {
        let area = Rect::of([flat(from), flat(to)]).expanded(spread);
        self.blocks.may_overlap(area)
            && self.blocks.near(area).any(|(_, block)| {
                block.is_crossed_by(from.with_y(block.centre.y), to.with_y(block.centre.y), Vec3::splat(spread))
            })
    }
}

/// Everything that can block a line.
#[derive(Debug)]
pub(crate) struct Occluders {
    occluders: Vec<Occluder>,
    cells: CellIndex,
    /// The centre and half-size, seen from above, of each item in `cells`, followed by three padding entries that no
    /// ray hits. The half-size is positive only for a plain wall, which fills its box and has no top.
    footprints: Vec<Vec4>,
    has_cover: bool,
}

/// The walls and doors that a sound meets on a straight line.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Barriers {
    /// The number of walls. Pieces of wall that touch count as one.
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

    /// Visits the distance in metres to each face of the level's mesh that the ray hits. A flat level has no faces.
    fn faces(&self, scene: &RayScene, visit: &mut dyn FnMut(f32) -> ControlFlow<()>) -> ControlFlow<()> {
        let Some(terrain) = &scene.data.terrain else { return ControlFlow::Continue(()) };
        let length = self.from.distance(self.to);
        terrain.hits(self.from, self.to, &mut |fraction| {
            let counts = fraction.min(1.0 - fraction) * length > TERRAIN_GAP;
            if counts { visit(fraction * length) } else { ControlFlow::Continue(()) }
        })
    }

    /// Returns the part of the ray that is inside an occluder. Touching counts, so no ray slips between diagonal cells.
    fn inside(&self, occluder: &Occluder, scene: &RayScene) -> Option<(f32, f32)> {
        let (mut enter, mut leave) = self.span;
        // This clips the ray to where a signed depth, which runs from `start` to `end` along the ray, is not negative.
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
            clip(self.from[axis] - occluder.min[axis], self.to[axis] - occluder.min[axis])?;
            clip(occluder.max[axis] - self.from[axis], occluder.max[axis] - self.to[axis])?;
        }
        let (from, to) = (flat(self.from), flat(self.to));
        match occluder.shape {
            Shape::Box => {}
            Shape::Outline(index) => {
                for (start, end) in sides(&scene.data.obstacles[index as usize].outline) {
                    clip(side(start, end, from), side(start, end, to))?;
                }
            }
            Shape::Door(id) => {
                if scene.doors[id.0 as usize] == DoorState::Open {
                    return None;
                }
                let door = &scene.data.doors[id.0 as usize];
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

/// A ray seen from above, for the broad phase. Testing it against four footprints at a time decides most occluders.
struct FlatRay {
    middle: Vec2,
    half: Vec2,
    /// A margin in metres that covers both rounding and [`END_GAP`].
    tolerance: f32,
}

impl FlatRay {
    fn new(from: Vec3, to: Vec3) -> Self {
        let tolerance = 1.5 * END_GAP + flat(from).abs().max(flat(to).abs()).max_element() * 2e-6 + from.y.abs() * 4e-7;
        Self { middle: flat(from).midpoint(flat(to)), half: (flat(to) - flat(from)) * 0.5, tolerance }
    }

    /// Returns two bitmasks: the footprints that the ray may touch, and the plain walls that it certainly hits.
    #[inline(always)]
    fn overlaps(&self, &[a, b, c, d]: &[Vec4; 4]) -> (u32, u32) {
        let footprints = Mat4::from_cols(a, b, c, d).transpose();
        let (x, z) = (footprints.x_axis - self.middle.x, footprints.y_axis - self.middle.y);
        let (width, depth, reach) = (footprints.z_axis.abs(), footprints.w_axis.abs(), self.half.abs());
        // The ray misses a footprint if there is a separating axis along X, along Z or across the ray.
        let gap = (x.abs() - width - reach.x).max(z.abs() - depth - reach.y);
        let across = (x * self.half.y - z * self.half.x).abs() - width * reach.y - depth * reach.x;
        let (tolerance, tolerance_across) =
            (Vec4::splat(self.tolerance), Vec4::splat(self.tolerance * reach.element_sum()));
        let apart = gap.cmpgt(tolerance) | across.cmpgt(tolerance_across);
        let into = gap.cmplt(-tolerance) & across.cmplt(-tolerance_across) & footprints.z_axis.cmpgt(Vec4::ZERO);
        ((!apart).bitmask(), if reach.max_element() > self.tolerance { into.bitmask() } else { 0 })
    }
}

impl Occluders {
    pub fn new(data: &LevelData) -> Self {
        let is_flat = data.terrain.is_none();
        let heights =
            |base: f32| if is_flat { (f32::MIN, f32::MAX) } else { (base - FLOOR_DEPTH, base + STOREY_HEIGHT) };
        let mut occluders = Vec::new();
        let mut add = |rect: Rect, (bottom, top), shape, material| {
            occluders.push(Occluder {
                min: at_height(rect.min, bottom),
                max: at_height(rect.max, top),
                shape,
                material,
            });
        };
        for (index, obstacle) in (0..).zip(&data.obstacles) {
            let (rect, (bottom, top)) = (obstacle.rect(), heights(obstacle.base));
            let shape = if obstacle.is_box() { Shape::Box } else { Shape::Outline(index) };
            match obstacle.kind {
                ObstacleKind::Wall => add(rect, (bottom, top), shape, Material::Wall),
                ObstacleKind::Cover { height } => add(rect, (bottom, obstacle.base + height), shape, Material::Cover),
                ObstacleKind::Window => add(rect, (bottom, top), shape, Material::Window),
                ObstacleKind::Water => {}
            }
        }
        for (id, door) in (0..).zip(&data.doors) {
            let rect = Rect::of([flat(door.from), flat(door.to)]).expanded(DOOR_OVERLAP);
            add(rect, heights(door.from.y.min(door.to.y)), Shape::Door(DoorId(id)), Material::Wall);
        }
        let rects: Vec<Rect> =
            occluders.iter().map(|occluder| Rect { min: flat(occluder.min), max: flat(occluder.max) }).collect();
        let cells = CellIndex::new(&rects);
        let footprint = |&index: &u32| {
            let (rect, occluder) = (rects[index as usize], &occluders[index as usize]);
            let is_plain = is_flat && occluder.material == Material::Wall && matches!(occluder.shape, Shape::Box);
            Vec4::from((rect.min.midpoint(rect.max), rect.size() * if is_plain { 0.5 } else { -0.5 }))
        };
        let footprints =
            cells.all_items().iter().map(footprint).chain([Vec4::new(f32::MAX, 0.0, 0.0, 0.0); 3]).collect();
        occluders.shrink_to_fit();
        Self { has_cover: occluders.iter().any(|it| it.material == Material::Cover), occluders, cells, footprints }
    }

    fn is_clear(&self, scene: &RayScene, from: Vec3, to: Vec3, kind: RayKind) -> bool {
        // Zero times an infinity or a NaN is NaN, so this rejects points that are not finite.
        if (from * 0.0 + to * 0.0).element_sum() != 0.0 {
            return false;
        }
        let flat_ray = FlatRay::new(from, to);
        let walk = self.cells.along(flat(from), flat(to), flat_ray.tolerance, |run| {
            let mut first = run.start;
            while first < run.end
                && let Some(four) = self.footprints[first..].first_chunk()
            {
                let (touched, entered) = flat_ray.overlaps(four);
                let may_hit = touched != 0
                    && !(matches!(kind, RayKind::Sight | RayKind::Sound) && self.hide_nothing(scene, first, touched));
                if entered != 0 || may_hit && self.hits_any(scene, from, to, first, touched, kind) {
                    return ControlFlow::Break(());
                }
                first += 4;
            }
            ControlFlow::Continue(())
        });
        walk.is_continue()
            && (scene.blocks.is_empty() || !scene.has_block_on(from, to, kind))
            && (scene.data.terrain.is_none()
                || Ray::new(from, to).faces(scene, &mut |_| ControlFlow::Break(())).is_continue())
    }

    /// Runs the exact test on those of the four items from `first` on whose bits are set in `bits`.
    #[inline(never)]
    fn hits_any(&self, scene: &RayScene, from: Vec3, to: Vec3, first: usize, bits: u32, kind: RayKind) -> bool {
        let ray = Ray::new(from, to);
        self.marked(first, bits).any(|occluder| match (occluder.material, kind) {
            (Material::Wall, _) | (Material::Cover, RayKind::Sight) => ray.inside(occluder, scene).is_some(),
            (Material::Window, RayKind::Touch(target)) => {
                ray.inside(occluder, scene).is_some()
                    && Ray::new(target, target - Vec3::Y * 0.1).inside(occluder, scene).is_none()
            }
            _ => false,
        })
    }

    /// Returns whether sight is clear along every ray that, seen from above, starts at `from` and ends within `spread`
    /// metres of `to`. It returns `None` if that could differ from one such ray to another.
    ///
    /// In a flat level a wall or a door has no top, so this settles most glances with one pass over the grid.
    pub fn clear_bundle(&self, scene: &RayScene, from: Vec3, to: Vec3, spread: f32) -> Option<bool> {
        if scene.data.terrain.is_some() || (from * 0.0 + to * 0.0).element_sum() != 0.0 {
            return None;
        }
        let (mut flat_ray, mut is_settled) = (FlatRay::new(from, to), true);
        flat_ray.tolerance += spread;
        let walk = self.cells.along(flat(from), flat(to), flat_ray.tolerance, |run| {
            let mut first = run.start;
            while first < run.end
                && let Some(four) = self.footprints[first..].first_chunk()
            {
                let (touched, entered) = flat_ray.overlaps(four);
                if entered != 0 {
                    return ControlFlow::Break(());
                }
                is_settled &= touched == 0 || self.hide_nothing(scene, first, touched);
                first += 4;
            }
            ControlFlow::Continue(())
        });
        if walk.is_break() {
            return Some(false);
        }
        (is_settled && (scene.blocks.is_empty() || !scene.has_block_near(from, to, flat_ray.tolerance))).then_some(true)
    }

    /// Returns whether any cover may overlap an area.
    pub fn has_cover_in(&self, area: Rect) -> bool {
        self.has_cover && self.cells.near(area).any(|index| self.occluders[index as usize].material == Material::Cover)
    }

    /// Returns whether the occluders are too many to stay in the processor's nearer caches.
    pub fn is_large(&self) -> bool {
        self.footprints.len() > 16_384
    }

    /// Prefetches most of what a short ray reads.
    #[inline]
    pub fn prefetch(&self, from: Vec2, to: Vec2) {
        for point in [from, from.midpoint(to), to] {
            let first = self.cells.start_at(point);
            prefetch_at(&self.footprints, first);
            prefetch_at(&self.footprints, first + 3);
        }
    }

    /// Returns whether those of the four items from `first` on whose bits are set are all windows or open doors.
    #[inline]
    fn hide_nothing(&self, scene: &RayScene, first: usize, bits: u32) -> bool {
        self.marked(first, bits).all(|occluder| match occluder.shape {
            Shape::Door(id) => scene.doors[id.0 as usize] == DoorState::Open,
            _ => occluder.material == Material::Window,
        })
    }

    /// Returns those of the four items from `first` on whose bits are set in `bits`.
    #[inline]
    fn marked(&self, first: usize, bits: u32) -> impl Iterator<Item = &Occluder> {
        let listed = set_bits(bits.into()).filter_map(move |bit| self.cells.all_items().get(first + bit));
        listed.map(|&index| &self.occluders[index as usize])
    }

    /// Returns whether nothing opaque lies between two points.
    pub fn clear_line(&self, scene: &RayScene, from: Vec3, to: Vec3) -> bool {
        self.is_clear(scene, from, to, RayKind::Sight)
    }

    /// Returns whether no wall and no shut door lies between two points. Cover does not count.
    pub fn no_wall(&self, scene: &RayScene, from: Vec3, to: Vec3) -> bool {
        self.is_clear(scene, from, to, RayKind::Sound)
    }

    /// Returns whether no wall, window or shut door lies between two points, on the way to `target`.
    pub fn nothing_solid(&self, scene: &RayScene, from: Vec3, to: Vec3, target: Vec3) -> bool {
        self.is_clear(scene, from, to, RayKind::Touch(target))
    }

    /// Counts the walls and shut doors between two points.
    pub(crate) fn barriers(&self, scene: &RayScene, from: Vec3, to: Vec3) -> Barriers {
        let ray = Ray::new(from, to);
        let mut hits: SmallVec<[(f32, u32, f32); 16]> = SmallVec::new();
        let _ = self.cells.along(flat(from), flat(to), FlatRay::new(from, to).tolerance, |run| {
            for &index in &self.cells.all_items()[run] {
                let occluder = &self.occluders[index as usize];
                if occluder.material == Material::Wall
                    && let Some((enter, leave)) = ray.inside(occluder, scene)
                {
                    hits.push((enter, index, leave));
                }
            }
            ControlFlow::Continue(())
        });
        hits.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        hits.dedup();
        let (mut barriers, mut wall_ends) = (Barriers::default(), f32::MIN);
        for (enter, index, leave) in hits {
            if let Shape::Door(door) = self.occluders[index as usize].shape {
                barriers.door_loss += scene.data.doors[door.0 as usize].loss;
            } else {
                barriers.walls += u32::from(enter > wall_ends + ray.span.0);
                wall_ends = wall_ends.max(leave);
            }
        }
        let blocks = scene.blocks.on_ray(from, to).filter(|(_, block)| block.stops_sound());
        barriers.walls += blocks.map(|(id, _)| id).collect::<std::collections::BTreeSet<_>>().len() as u32;
        // The distances are positive, so their bits sort in the same order, with a sort that is compiled anyway.
        let mut faces: SmallVec<[u32; 8]> = SmallVec::new();
        let _ = ray.faces(scene, &mut |metres| {
            faces.push(metres.to_bits());
            ControlFlow::Continue(())
        });
        faces.sort_unstable();
        barriers.walls += faces
            .chunk_by(|&near, &far| f32::from_bits(far) - f32::from_bits(near) < MAX_WALL_THICKNESS)
            .count() as u32;
        barriers
    }
}
