//! Point queries on a navmesh: containment, height, the nearest point and random points.

use glam::{Vec2, Vec3};
use pique_core::Random;

use super::mesh::{NavMesh, NavPoint, Polygon};
use crate::geometry::{Rect, at_height, flat, nearest_on_segment, side, sides};

/// A point counts as on a floor from this far below it to this far above it, in metres.
const BELOW_FLOOR: f32 = 0.5;
const ABOVE_FLOOR: f32 = 2.0;

/// Random points are not drawn from an island of a baked mesh whose area is less than this fraction of the largest
/// island's.
const MIN_ISLAND_FRACTION: f64 = 0.1;

/// The number of attempts at drawing a random point before the method is given up.
const MAX_ATTEMPTS: u32 = 32;

impl NavMesh {
    /// Returns the point of a polygon that is nearest to `point`, which is `point` itself if it is inside.
    #[inline]
    pub fn nearest_in(&self, polygon: u32, point: Vec2) -> NavPoint {
        let Polygon { bounds, is_box, .. } = self.polygons[polygon as usize];
        if is_box {
            NavPoint { polygon, point: bounds.nearest(point) }
        } else {
            self.nearest_in_outline(polygon, point)
        }
    }

    fn nearest_in_outline(&self, polygon: u32, point: Vec2) -> NavPoint {
        if self.contains_fast(polygon, point) {
            return NavPoint { polygon, point };
        }
        // Where a door was cut, rounding can leave a polygon slightly concave. Counting crossings works for such a
        // polygon too.
        let (mut best, mut inside) = ((f32::INFINITY, point), false);
        for (start, end) in sides(self.outline(polygon)) {
            inside ^= (start.y > point.y) != (end.y > point.y) && (side(start, end, point) > 0.0) == (end.y > start.y);
            let nearest = nearest_on_segment(start, end, point);
            if nearest.distance_squared(point) <= best.0 {
                best = (nearest.distance_squared(point), nearest);
            }
        }
        NavPoint { polygon, point: if inside { point } else { best.1 } }
    }

    /// Tests quickly whether a point is in a polygon. The test may miss a point on or very near the outline.
    #[inline]
    pub(super) fn contains_fast(&self, polygon: u32, point: Vec2) -> bool {
        let Polygon { bounds, is_box, .. } = &self.polygons[polygon as usize];
        bounds.contains(point) && (*is_box || self.is_in_outline(polygon, point))
    }

    /// Tests quickly whether a rectangle is in a polygon. Only a polygon that is a box passes.
    #[inline]
    pub fn surely_contains(&self, polygon: u32, area: Rect) -> bool {
        let Polygon { bounds, is_box, .. } = &self.polygons[polygon as usize];
        *is_box & bounds.encloses(area)
    }

    fn is_in_outline(&self, polygon: u32, point: Vec2) -> bool {
        sides(self.outline(polygon)).all(|(start, end)| side(start, end, point) >= 0.0)
    }

    /// Returns the first polygon for which [`contains_fast`](Self::contains_fast) is true.
    fn polygon_at(&self, point: Vec2) -> Option<u32> {
        let mut found = self.cells.at(point).iter().copied().find(|&polygon| self.contains_fast(polygon, point));
        if found.is_none() && self.is_carved() {
            self.visit_near(Rect::around(point, 0.0), |it| {
                found = found.or(self.contains_fast(it, point).then_some(it))
            });
        }
        found
    }

    /// Returns whether a point is in a polygon, or within rounding error of it.
    #[inline]
    pub fn contains(&self, polygon: u32, point: Vec2) -> bool {
        polygon < self.polygon_count() && {
            let Polygon { bounds, is_box, .. } = &self.polygons[polygon as usize];
            bounds.nearest(point).distance_squared(point) <= self.tolerance * self.tolerance
                && (*is_box || self.outline_contains(polygon, point))
        }
    }

    fn outline_contains(&self, polygon: u32, point: Vec2) -> bool {
        // Most of the polygons tested are far from the point, and one long edge is enough to show that.
        let well_outside = |(start, end): (Vec2, Vec2)| {
            side(start, end, point) < -8.0 * self.tolerance * (1.0 + start.distance_squared(end))
        };
        let touches =
            || self.nearest_in(polygon, point).point.distance_squared(point) <= self.tolerance * self.tolerance;
        self.is_in_outline(polygon, point) || (!sides(self.outline(polygon)).any(well_outside) && touches())
    }

    /// Returns the triangles of a polygon, fanned out from its first corner.
    fn fan(&self, polygon: u32) -> impl Iterator<Item = [Vec3; 3]> + Clone {
        let corners = self.corners(polygon);
        let first = corners.clone().next().unwrap_or_default();
        corners.clone().skip(1).zip(corners.skip(2)).map(move |(second, third)| [first, second, third])
    }

    /// Returns the height of the navmesh at a point.
    pub fn height(&self, spot: NavPoint) -> f32 {
        if self.is_flat() {
            return 0.0;
        }
        if let Some(carving) = &self.carving {
            return carving.original.height(NavPoint { polygon: carving.origin(spot.polygon), ..spot });
        }
        if let Some(height) =
            self.heightfield.as_ref().and_then(|heightfield| heightfield.height(spot.polygon, spot.point))
        {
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
        self.heightfield.as_ref().map_or(best.1, |heightfield| heightfield.corrected(best.1, spot.point))
    }

    /// Returns whether two points that coincide when seen from above are also on the same floor.
    pub fn same_floor(&self, first: NavPoint, second: NavPoint) -> bool {
        (self.height(first) - self.height(second)).abs() < 1.0
    }

    /// Returns how far `point` is outside the heights that count as on the floor at `spot`, and its height above that
    /// floor.
    pub fn off_floor(&self, spot: NavPoint, point: Vec3) -> (f32, f32) {
        let above = if self.is_flat() { 0.0 } else { point.y - self.height(spot) };
        ((above - ABOVE_FLOOR).max(-above - BELOW_FLOOR).max(0.0), above)
    }

    /// Returns the nearest point of the navmesh that is no more than `within` metres away.
    pub fn nearest(&self, point: Vec3, within: f32) -> Option<NavPoint> {
        if self.is_flat()
            && point.is_finite()
            && let Some(polygon) = self.polygon_at(flat(point))
        {
            return Some(NavPoint { polygon, point: flat(point) });
        }
        self.nearest_where(point, within, Vec2::ZERO, |_| true)
    }

    /// Returns the nearest point that passes `accept`. Of two equally near points, the one further along `toward` wins.
    pub fn nearest_where(
        &self,
        point: Vec3,
        within: f32,
        toward: Vec2,
        mut accept: impl FnMut(NavPoint) -> bool,
    ) -> Option<NavPoint> {
        if !point.is_finite() || within.is_nan() {
            return None;
        }
        let within = within.max(0.0) + self.tolerance;
        let mut reach = within.min(1.0);
        loop {
            let window = Rect::around(flat(point), reach);
            let last = reach >= within || (window.min.cmple(self.area.min) & window.max.cmpge(self.area.max)).all();
            let limit = if last { within } else { reach };
            let mut best: Option<(f32, NavPoint)> = None;
            self.visit_near(window, |polygon| {
                if !self.polygons[polygon as usize].bounds.overlaps(window) {
                    return;
                }
                let spot = self.nearest_in(polygon, flat(point));
                let (off, above) = self.off_floor(spot, point);
                let offset = spot.point - flat(point);
                let distance = at_height(offset, off).length();
                let score = distance + 0.01 * above.abs() - 0.001 * offset.dot(toward);
                if distance <= limit && best.is_none_or(|(least, _)| score < least) && accept(spot) {
                    best = Some((score, spot));
                }
            });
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

    /// Computes the running totals of the polygons' areas. A baked mesh has small islands on tables and inside pillars,
    /// which are left out.
    fn sum_areas(&self) -> Vec<f64> {
        let region = |polygon: u32| self.rooms.unlocked_regions[self.room_of(polygon)] as usize;
        let mut regions = vec![0.0; self.rooms.unlocked_regions.len()];
        (0..self.polygon_count()).for_each(|polygon| regions[region(polygon)] += self.area_of(polygon));
        let least =
            if self.is_flat() { 0.0 } else { MIN_ISLAND_FRACTION * regions.iter().copied().fold(0.0, f64::max) };
        let areas =
            (0..self.polygon_count()).map(|it| if regions[region(it)] < least { 0.0 } else { self.area_of(it) });
        let running = areas.scan(0.0, |total, area| {
            *total += area;
            Some(*total)
        });
        running.collect()
    }

    fn random_spot_in(&self, polygon: u32, random: &mut Random) -> Option<NavPoint> {
        if let Polygon { bounds, is_box: true, .. } = self.polygons[polygon as usize] {
            let along = Vec2::new(random.unit() as f32, random.unit() as f32);
            return Some(NavPoint { polygon, point: bounds.nearest(bounds.min + along * bounds.size()) });
        }
        let triangles = self.fan(polygon).map(|triangle| triangle.map(flat));
        let picked = random.weighted(triangles.clone().map(|[a, b, c]| f64::from(side(a, b, c))))?;
        let [a, b, c] = triangles.clone().nth(picked)?;
        let along = Vec2::new(random.unit() as f32, random.unit() as f32);
        let along = if along.element_sum() > 1.0 { 1.0 - along } else { along };
        Some(NavPoint { polygon, point: a + (b - a) * along.x + (c - a) * along.y })
    }

    /// Returns a random point anywhere on the navmesh, uniform by area.
    pub fn random_spot(&self, random: &mut Random) -> Option<NavPoint> {
        let running_areas = self.running_areas.get_or_init(|| self.sum_areas());
        let target = random.unit() * running_areas.last()?;
        let polygon = running_areas.partition_point(|&area| area <= target) as u32;
        self.random_spot_in(polygon.min(self.polygon_count() - 1), random)
    }

    /// Returns a random point of the navmesh that is in a box, if it finds one. A floor that is a little below the box
    /// counts, since a box is usually drawn from the floor up.
    pub fn random_spot_in_box(&self, low: Vec3, high: Vec3, random: &mut Random) -> Option<NavPoint> {
        let window = Rect { min: flat(low).max(self.area.min), max: flat(high).min(self.area.max) };
        let running_areas = self.running_areas.get_or_init(|| self.sum_areas());
        let is_inside = |spot: &NavPoint| {
            let before = (spot.polygon as usize).checked_sub(1).map_or(0.0, |before| running_areas[before]);
            window.contains(spot.point)
                && running_areas[spot.polygon as usize] > before
                && (low.y - BELOW_FLOOR..=high.y).contains(&self.height(*spot))
        };
        if window.size().min_element() < 0.0 {
            return None;
        }
        let mut any_point = || window.min + Vec2::new(random.unit() as f32, random.unit() as f32) * window.size();
        let mut spots = Vec::new();
        for _ in 0..MAX_ATTEMPTS {
            let point = any_point();
            let at_point = self.cells.at(point).iter().map(|&polygon| NavPoint { polygon, point });
            spots.extend(at_point.filter(|spot| self.contains(spot.polygon, point) && is_inside(spot)));
            if !spots.is_empty() {
                break;
            }
        }
        if spots.is_empty() {
            // Little of the box is walkable, so each polygon that it overlaps offers a point.
            spots
                .extend(self.cells.near(window).map(|polygon| self.nearest_in(polygon, any_point())).filter(is_inside));
        }
        spots.get(random.below(spots.len().max(1) as u32) as usize).copied()
    }

    /// Returns a random point within `reach` of `centre`, uniform over the polygons that pass `accept`.
    pub fn random_spot_near(
        &self,
        centre: Vec3,
        reach: f32,
        random: &mut Random,
        mut accept: impl FnMut(u32) -> bool,
    ) -> Option<NavPoint> {
        let in_reach =
            |spot: NavPoint| at_height(spot.point - flat(centre), self.off_floor(spot, centre).1).length() <= reach;
        for _ in 0..MAX_ATTEMPTS {
            let point = flat(centre) + (Vec2::new(random.unit() as f32, random.unit() as f32) * 2.0 - 1.0) * reach;
            if point.distance(flat(centre)) > reach {
                continue;
            }
            if self.is_flat() {
                match self.polygon_at(point) {
                    Some(polygon) if accept(polygon) => return Some(NavPoint { polygon, point }),
                    _ => continue,
                }
            }
            let mut spots = smallvec::SmallVec::<[NavPoint; 4]>::new();
            self.visit_near(Rect::around(point, 0.0), |polygon| spots.push(NavPoint { polygon, point }));
            spots.retain(|&mut spot| in_reach(spot) && self.contains(spot.polygon, point) && accept(spot.polygon));
            if !spots.is_empty() {
                return Some(spots[random.below(spots.len() as u32) as usize]);
            }
        }
        // Every attempt missed, so little of the circle is walkable. The fallback samples the polygons in the circle
        // instead.
        let (window, mut polygons) = (Rect::around(flat(centre), reach), Vec::new());
        self.visit_near(window, |polygon| polygons.push(polygon));
        // The ids of the pieces depend on history, so they are put in the order of where they are.
        polygons.sort_unstable_by_key(|&polygon| {
            let corner = self.corners(polygon).fold(Vec3::ZERO, |sum, corner| sum + corner);
            (self.lasting_id(polygon), corner.to_array().map(f32::to_bits))
        });
        polygons.dedup();
        polygons.retain(|&polygon| in_reach(self.nearest_in(polygon, flat(centre))) && accept(polygon));
        (0..MAX_ATTEMPTS).find_map(|_| {
            let picked = random.weighted(polygons.iter().map(|&polygon| self.area_of(polygon)))?;
            self.random_spot_in(polygons[picked], random).filter(|&spot| in_reach(spot))
        })
    }
}
