//! The outlines of Tiled's shapes, and the obstacles that they make.

use glam::{Mat2, Vec2, Vec3};
use pique_level::for_importers::{Rect, at_height, convex_pieces, flat, sides};
use pique_level::{Obstacle, ObstacleKind};

use super::object::{Object, Shape};
use super::sorting::sorted;

/// The thickness of a wall that is drawn as a line, in metres.
const LINE_THICKNESS: f32 = 0.1;

/// The number of segments in each quarter of an ellipse.
const QUARTER_SEGMENTS: u8 = 4;

/// The points of a shape, and whether they enclose an area.
#[derive(Clone, Debug)]
pub(super) struct Outline {
    pub points: Vec<Vec2>,
    pub closed: bool,
}

/// Returns a rotation by this many degrees, clockwise on the screen. Right angles are exact.
pub(super) fn turn(degrees: f32) -> Mat2 {
    let (sine, cosine) = libm::sincos(f64::from(degrees).to_radians());
    let [sine, cosine] = [sine, cosine].map(|value| if value.abs() < 1e-9 { 0.0 } else { value as f32 });
    Mat2::from_cols(Vec2::new(cosine, sine), Vec2::new(-sine, cosine))
}

/// Returns the outline of a box of `size` whose corners are quarters of an ellipse with these radii.
fn rounded(size: Vec2, radii: Vec2) -> Vec<Vec2> {
    let centres = [size - radii, Vec2::new(radii.x, size.y - radii.y), radii, Vec2::new(size.x - radii.x, radii.y)];
    let point = |quarter: u8, step: u8| {
        let degrees = 90.0 * (f32::from(quarter) + f32::from(step) / f32::from(QUARTER_SEGMENTS));
        centres[usize::from(quarter)] + turn(degrees).x_axis * radii
    };
    (0..4).flat_map(|quarter| (0..=QUARTER_SEGMENTS).map(move |step| point(quarter, step))).collect()
}

impl Outline {
    pub fn of_box(size: Vec2) -> Self {
        Self { points: Rect { min: Vec2::ZERO, max: size }.corners().into(), closed: true }
    }

    /// Returns an object's shape, in pixels from its own origin and before its rotation.
    pub fn of_shape(object: &Object) -> Self {
        let size = object.size;
        match &object.shape {
            Shape::Rectangle => Self::of_box(size),
            Shape::Ellipse => Self { points: rounded(size, size / 2.0), closed: true },
            Shape::Capsule => Self { points: rounded(size, Vec2::splat(size.min_element() / 2.0)), closed: true },
            Shape::Polygon(points) => Self { points: points.clone(), closed: true },
            Shape::Polyline(points) => Self { points: points.clone(), closed: false },
            Shape::Point | Shape::Text => Self { points: vec![Vec2::ZERO], closed: false },
        }
    }

    /// Returns whether the outline has neither an area nor a length, as when a click with a drawing tool made it.
    pub fn is_empty(&self) -> bool {
        self.points.iter().all(|&point| point == self.points[0])
    }

    /// Applies an object's rotation and position to the points.
    pub fn placed_as(self, object: &Object) -> Self {
        let turn = turn(object.rotation);
        self.map(|point| turn.x_axis * point.x + turn.y_axis * point.y + object.position)
    }

    pub fn map(mut self, change: impl Fn(Vec2) -> Vec2) -> Self {
        self.points.iter_mut().for_each(|point| *point = change(*point));
        self
    }

    pub fn rect(&self) -> Rect {
        Rect::of(self.points.iter().copied())
    }

    /// Adds the convex obstacles that cover this outline, which is in metres. A shape with no area blocks as a line,
    /// which is how Tiled draws it.
    pub fn add_obstacles(&self, kind: ObstacleKind, obstacles: &mut Vec<Obstacle>) {
        let rect = self.rect();
        let mut add = |outline: &[Vec2]| obstacles.push(Obstacle { kind, outline: outline.into(), base: 0.0 });
        let along_axes = sides(&self.points).all(|(start, end)| (start.x == end.x) != (start.y == end.y));
        if self.closed && self.points.len() == 4 && along_axes && rect.size().min_element() > 0.0 {
            return add(&rect.corners());
        }
        let pieces = if self.closed { convex_pieces(&self.points) } else { Vec::new() };
        if !pieces.is_empty() {
            return pieces.iter().for_each(|piece| add(piece));
        }
        let mut line = self.points.clone();
        line.dedup();
        // A flat rectangle goes out and comes back along the same line.
        line.pop_if(|last| self.closed && *last == self.points[0]);
        for ends in line.windows(2) {
            let Some(along) = (ends[1] - ends[0]).try_normalize().map(|it| it * LINE_THICKNESS / 2.0) else {
                continue;
            };
            let (start, end, across) = (ends[0] - along, ends[1] + along, along.perp());
            add(&[start - across, end - across, end + across, start + across]);
        }
    }
}

/// Joins boxes that line up, first along X and then along Z, so that a wall of many tiles is one obstacle.
pub(super) fn join_boxes(obstacles: &mut Vec<Obstacle>) {
    let mut boxes: Vec<(ObstacleKind, Rect)> =
        obstacles.extract_if(.., |it| it.is_box()).map(|it| (it.kind, it.rect())).collect();
    let kind_order = |kind| match kind {
        ObstacleKind::Wall => -3.0,
        ObstacleKind::Window => -2.0,
        ObstacleKind::Water => -1.0,
        ObstacleKind::Cover { height } => height,
    };
    for (along, across) in [(0, 1), (1, 0)] {
        let row =
            |&(kind, rect): &(ObstacleKind, Rect)| Vec3::new(kind_order(kind), rect.min[across], rect.max[across]);
        boxes = sorted(&boxes, |a, b| {
            let rows = row(a).to_array().map(f32::to_bits).cmp(&row(b).to_array().map(f32::to_bits));
            rows.then(a.1.min[along].total_cmp(&b.1.min[along]))
        });
        boxes.dedup_by(|next, last| {
            let joins = row(next) == row(last) && next.1.min[along] <= last.1.max[along];
            if joins {
                last.1.max = last.1.max.max(next.1.max);
            }
            joins
        });
    }
    obstacles.extend(boxes.into_iter().map(|(kind, rect)| Obstacle {
        kind,
        outline: rect.corners().into(),
        base: 0.0,
    }));
}

/// Returns the two ends of a door: the ends of a line, or the middles of the short sides of a box.
pub(super) fn door_ends(outline: &Outline) -> Option<[Vec3; 2]> {
    let ends = match (&outline.points[..], outline.closed) {
        (&[from, to], _) => [from, to],
        (&[a, b, c, d], true) if a.distance(b) >= b.distance(c) => [d.midpoint(a), b.midpoint(c)],
        (&[a, b, c, d], true) => [a.midpoint(b), c.midpoint(d)],
        _ => return None,
    };
    Some(ends.map(|end| at_height(end, 0.0))).filter(|[from, to]| flat(*from) != flat(*to))
}
