//! Finding points on a navmesh: the nearest one, and random ones.

use glam::{Vec2, Vec3};
use pique_core::Random;

use super::{NavMesh, Polygon, Spot};
use crate::geometry::{Rect, flat, lifted, nearest_on_segment, side, sides};

/// A point counts as on a floor from this far below it to this far above it, in metres.
const BELOW_FLOOR: f32 = 0.5;
const ABOVE_FLOOR: f32 = 2.0;

/// A part of a baked mesh that is cut off from the rest is a scrap if it is less than this share of the largest.
const SCRAP: f64 = 0.1;

/// How often a random point is drawn before another way is tried.
const DRAWS: u32 = 32;

impl NavMesh {
    /// The point of a polygon that is nearest to `point`: itself, if it is inside.
    #[inline]
    pub fn nearest_in(&self, polygon: u32, point: Vec2) -> Spot {
        let Polygon { bounds, is_box, .. } = self.polygons[polygon as usize];
        if is_box { Spot { polygon, point: bounds.nearest(point) } } else { self.nearest_in_outline(polygon, point) }
    }

    fn nearest_in_outline(&self, polygon: u32, point: Vec2) -> Spot {
        if self.is_plainly_in(polygon, point) {
            return Spot { polygon, point };
        }
        // Where a door was cut, rounding leaves a polygon not quite convex. Counting crossings does not mind that.
        let (mut best, mut inside) = ((f32::INFINITY, point), false);
        for (start, end) in sides(self.outline(polygon)) {
            inside ^= (start.y > point.y) != (end.y > point.y) && (side(start, end, point) > 0.0) == (end.y > start.y);
            let nearest = nearest_on_segment(start, end, point);
            if nearest.distance_squared(point) <= best.0 {
                best = (nearest.distance_squared(point), nearest);
            }
        }
        Spot { polygon, point: if inside { point } else { best.1 } }
    }

    /// The quick test, which may miss a point on or very near the outline.
    #[inline]
    pub(super) fn is_plainly_in(&self, polygon: u32, point: Vec2) -> bool {
        let Polygon { bounds, is_box, .. } = &self.polygons[polygon as usize];
        bounds.holds(point) && (*is_box || self.is_in_outline(polygon, point))
    }

    fn is_in_outline(&self, polygon: u32, point: Vec2) -> bool {
        sides(self.outline(polygon)).all(|(start, end)| side(start, end, point) >= 0.0)
    }

    /// The first polygon that a point is plainly in.
    fn polygon_at(&self, point: Vec2) -> Option<u32> {
        self.cells.at(point).iter().copied().find(|&polygon| self.is_plainly_in(polygon, point))
    }

    /// Whether a point is in a polygon, or within rounding error of it.
    #[inline]
    pub fn holds(&self, polygon: u32, point: Vec2) -> bool {
        polygon < self.polygon_count() && {
            let Polygon { bounds, is_box, .. } = &self.polygons[polygon as usize];
            bounds.nearest(point).distance_squared(point) <= self.tolerance * self.tolerance
                && (*is_box || self.outline_holds(polygon, point))
        }
    }

    fn outline_holds(&self, polygon: u32, point: Vec2) -> bool {
        // Most polygons that are asked about are well clear of the point, which one long edge shows.
        let well_outside = |(start, end): (Vec2, Vec2)| {
            side(start, end, point) < -8.0 * self.tolerance * (1.0 + start.distance_squared(end))
        };
        let touches =
            || self.nearest_in(polygon, point).point.distance_squared(point) <= self.tolerance * self.tolerance;
        self.is_in_outline(polygon, point) || (!sides(self.outline(polygon)).any(well_outside) && touches())
    }

    /// The triangles of a polygon, fanned out from its first corner.
    fn fan(&self, polygon: u32) -> impl Iterator<Item = [Vec3; 3]> + Clone {
        let corners = self.corners(polygon);
        let first = corners.clone().next().unwrap_or_default();
        corners.clone().skip(1).zip(corners.skip(2)).map(move |(second, third)| [first, second, third])
    }

    /// The height of the mesh at a spot.
    pub fn height(&self, spot: Spot) -> f32 {
        if self.is_flat() {
            return 0.0;
        }
        if let Some(height) = self.relief.as_ref().and_then(|relief| relief.height(spot.polygon, spot.point)) {
            return height;
        }
        let mut best = (f32::NEG_INFINITY, self.heights[self.corner_ids(spot.polygon).start]);
        for triangle in self.fan(spot.polygon) {
            let [a, b, c] = triangle.map(flat);
            let weights = Vec3::new(side(b, c, spot.point), side(c, a, spot.point), side(a, b, spot.point));
            let area = weights.element_sum();
            if area > 1e-5 && weights.min_element() / area > best.0 {
                let inside = weights.max(Vec3::ZERO);
                let height = inside.dot(triangle.map(|corner| corner.y).into()) / inside.element_sum();
                best = (weights.min_element() / area, height);
            }
        }
        best.1
    }

    /// Whether two spots that are at one place, seen from above, are also on one floor.
    pub fn same_floor(&self, first: Spot, second: Spot) -> bool {
        (self.height(first) - self.height(second)).abs() < 1.0
    }

    /// How far `point` is from counting as on the floor at a spot, and how far above that floor it is.
    pub fn off_floor(&self, spot: Spot, point: Vec3) -> (f32, f32) {
        let above = if self.is_flat() { 0.0 } else { point.y - self.height(spot) };
        ((above - ABOVE_FLOOR).max(-above - BELOW_FLOOR).max(0.0), above)
    }

    /// The nearest spot that is no more than `within` metres away.
    pub fn nearest(&self, point: Vec3, within: f32) -> Option<Spot> {
        if self.is_flat()
            && point.is_finite()
            && let Some(polygon) = self.polygon_at(flat(point))
        {
            return Some(Spot { polygon, point: flat(point) });
        }
        self.nearest_where(point, within, Vec2::ZERO, |_| true)
    }

    /// The nearest spot that `accept` takes. Of two equally near, the one further along `toward` wins.
    pub fn nearest_where(
        &self,
        point: Vec3,
        within: f32,
        toward: Vec2,
        mut accept: impl FnMut(Spot) -> bool,
    ) -> Option<Spot> {
        if !point.is_finite() || within.is_nan() {
            return None;
        }
        let within = within.max(0.0) + self.tolerance;
        let mut reach = within.min(1.0);
        loop {
            let window = Rect::around(flat(point), reach);
            let last = reach >= within || (window.min.cmple(self.area.min) & window.max.cmpge(self.area.max)).all();
            let limit = if last { within } else { reach };
            let mut best: Option<(f32, Spot)> = None;
            for polygon in self.cells.near(window) {
                if !self.polygons[polygon as usize].bounds.meets(window) {
                    continue;
                }
                let spot = self.nearest_in(polygon, flat(point));
                let (off, above) = self.off_floor(spot, point);
                let offset = spot.point - flat(point);
                let distance = lifted(offset, off).length();
                let score = distance + 0.01 * above.abs() - 0.001 * offset.dot(toward);
                if distance <= limit && best.is_none_or(|(least, _)| score < least) && accept(spot) {
                    best = Some((score, spot));
                }
            }
            if best.is_some() || last {
                return best.map(|(_, spot)| spot);
            }
            reach = (reach * 4.0).min(within);
        }
    }

    fn area_of(&self, polygon: u32) -> f64 {
        if let Polygon { bounds, is_box: true, .. } = self.polygons[polygon as usize] {
            return bounds.size().as_dvec2().element_product();
        }
        let triangles = self.fan(polygon).map(|triangle| triangle.map(flat));
        triangles.map(|[a, b, c]| f64::from(side(a, b, c).max(0.0)) / 2.0).sum()
    }

    /// Adds up the polygons' areas. A baked mesh has scraps of floor on tables and inside pillars, which are left out.
    fn sum_areas(&self) -> Vec<f64> {
        let region = |polygon: u32| self.rooms.unlocked_regions[self.room_of(polygon)] as usize;
        let mut regions = vec![0.0; self.rooms.unlocked_regions.len()];
        (0..self.polygon_count()).for_each(|polygon| regions[region(polygon)] += self.area_of(polygon));
        let least = if self.is_flat() { 0.0 } else { SCRAP * regions.iter().copied().fold(0.0, f64::max) };
        let areas =
            (0..self.polygon_count()).map(|it| if regions[region(it)] < least { 0.0 } else { self.area_of(it) });
        let running = areas.scan(0.0, |total, area| {
            *total += area;
            Some(*total)
        });
        running.collect()
    }

    fn random_spot_in(&self, polygon: u32, random: &mut Random) -> Option<Spot> {
        if let Polygon { bounds, is_box: true, .. } = self.polygons[polygon as usize] {
            let along = Vec2::new(random.unit() as f32, random.unit() as f32);
            return Some(Spot { polygon, point: bounds.nearest(bounds.min + along * bounds.size()) });
        }
        let triangles = self.fan(polygon).map(|triangle| triangle.map(flat));
        let picked = random.weighted(triangles.clone().map(|[a, b, c]| f64::from(side(a, b, c))))?;
        let [a, b, c] = triangles.clone().nth(picked)?;
        let along = Vec2::new(random.unit() as f32, random.unit() as f32);
        let along = if along.element_sum() > 1.0 { 1.0 - along } else { along };
        Some(Spot { polygon, point: a + (b - a) * along.x + (c - a) * along.y })
    }

    /// A spot anywhere, uniform by area.
    pub fn random_spot(&self, random: &mut Random) -> Option<Spot> {
        let running_areas = self.running_areas.get_or_init(|| self.sum_areas());
        let target = random.unit() * running_areas.last()?;
        let polygon = running_areas.partition_point(|&area| area <= target) as u32;
        self.random_spot_in(polygon.min(self.polygon_count() - 1), random)
    }

    /// A spot within `reach` of `centre`, uniform over the polygons that `accept` takes.
    pub fn random_spot_near(
        &self,
        centre: Vec3,
        reach: f32,
        random: &mut Random,
        accept: impl Fn(u32) -> bool,
    ) -> Option<Spot> {
        let in_reach = |spot: Spot| lifted(spot.point - flat(centre), self.off_floor(spot, centre).1).length() <= reach;
        for _ in 0..DRAWS {
            let point = flat(centre) + (Vec2::new(random.unit() as f32, random.unit() as f32) * 2.0 - 1.0) * reach;
            if point.distance(flat(centre)) > reach {
                continue;
            }
            if self.is_flat() {
                match self.polygon_at(point) {
                    Some(polygon) if accept(polygon) => return Some(Spot { polygon, point }),
                    _ => continue,
                }
            }
            let spots = self.cells.at(point).iter().map(|&polygon| Spot { polygon, point });
            let spots: smallvec::SmallVec<[Spot; 4]> = spots
                .filter(|&spot| accept(spot.polygon) && in_reach(spot) && self.holds(spot.polygon, point))
                .collect();
            if !spots.is_empty() {
                return Some(spots[random.below(spots.len() as u32) as usize]);
            }
        }
        // Little of the circle can be walked on, so draw from the polygons in it.
        let mut polygons: Vec<u32> = self.cells.near(Rect::around(flat(centre), reach)).collect();
        polygons.retain(|&polygon| accept(polygon) && in_reach(self.nearest_in(polygon, flat(centre))));
        polygons.sort_unstable();
        polygons.dedup();
        (0..DRAWS).find_map(|_| {
            let picked = random.weighted(polygons.iter().map(|&polygon| self.area_of(polygon)))?;
            self.random_spot_in(polygons[picked], random).filter(|&spot| in_reach(spot))
        })
    }
}
