//! Questions about many places at once: where a body could stand in an area, and how far it would walk to each point.

use glam::{Vec2, Vec3};
use smallvec::SmallVec;

use crate::geometry::{Rect, at_height, flat};
use crate::links::Passage;
use crate::nav::{NavMesh, NavPoint, Search, with_search};
use crate::route_queries::Journey;
use crate::view::LevelView;

/// A flood stops at about this many search nodes, and all the floods of one question at a few times as many.
const NODES_PER_FLOOD: u32 = 8_000;
const MAX_NODES: u32 = 5 * NODES_PER_FLOOD;

/// How far something is: what the way there costs, with links counted by their time, and its length.
#[derive(Clone, Copy)]
struct Distance {
    cost: f32,
    metres: f32,
}

impl Distance {
    const UNKNOWN: Self = Self { cost: f32::INFINITY, metres: f32::INFINITY };

    fn plus(self, cost: f32, metres: f32) -> Self {
        Self { cost: self.cost + cost, metres: self.metres + metres }
    }
}

/// A goal, or the entry of a link.
struct Target {
    spot: Option<NavPoint>,
    distance: Distance,
}

impl LevelView<'_> {
    /// Adds the points at which a body can stand near one point of a grid: one for each floor that is within `height`
    /// metres above or below it. Each is no more than `slack` metres to the side.
    pub fn footholds_near(&self, point: Vec3, slack: f32, height: f32, radius: f32, found: &mut Vec<Vec3>) {
        let mesh = self.mesh(radius);
        if mesh.is_flat() {
            return found.extend(mesh.nearest(point, slack).map(|spot| at_height(spot.point, 0.0)));
        }
        let mut floors = SmallVec::<[(f32, NavPoint); 4]>::new();
        mesh.visit_near(Rect::around(flat(point), slack), |polygon| {
            let spot = mesh.nearest_in(polygon, flat(point));
            let distance = spot.point.distance(flat(point));
            if distance <= slack && (mesh.height(spot) - point.y).abs() <= height {
                match floors.iter_mut().find(|floor| mesh.same_floor(floor.1, spot)) {
                    Some(floor) if distance < floor.0 => *floor = (distance, spot),
                    Some(_) => {}
                    None => floors.push((distance, spot)),
                }
            }
        });
        found.extend(floors.into_iter().map(|(_, spot)| self.level.on_floor(mesh, spot)));
    }

    /// Returns the length of the route from one point to each of many at which a body can stand, or `None` for one with
    /// no route. This costs about as much as a few single routes.
    ///
    /// The work is bounded. Goals that are too far for that are measured by way of the first of them.
    pub fn route_lengths(&self, from: Vec3, goals: &[Vec3], radius: f32, speed: f32) -> Vec<Option<f32>> {
        let mesh = self.mesh(radius);
        let passages: Vec<Passage> = self.passages(speed).collect();
        let target = |spot| Target { spot, distance: Distance::UNKNOWN };
        let mut targets: Vec<Target> = goals.iter().map(|&goal| target(mesh.nearest(goal, 0.05))).collect();
        targets.extend(passages.iter().map(|it| target(self.locate_or_nearest(mesh, it.ends[0]))));
        let (mut is_crossed, mut work, mut detours) = (vec![false; passages.len()], 0, 0);
        let mut source = Some((from, Distance { cost: 0.0, metres: 0.0 }));
        while let Some((point, so_far)) = source.take().filter(|_| work < MAX_NODES) {
            let mut was_cut_short = false;
            if let Some(start) = self.locate_or_nearest(mesh, point) {
                let so_far = so_far.plus(0.0, start.point.distance(flat(point)));
                with_search(|search| {
                    was_cut_short = !self.flood_targets(search, mesh, (start, so_far), &mut targets, goals.len());
                    work += search.work() + targets.len() as u32 / 4;
                });
            }
            let (of_goals, of_entries) = targets.split_at(goals.len());
            let furthest =
                of_goals.iter().filter(|it| it.spot.is_some()).map(|it| it.distance.cost).fold(0.0, f32::max);
            let across = |index: usize| {
                let Passage { ends: [entry, exit], cost, .. } = passages[index];
                of_entries[index].distance.plus(cost, entry.distance(exit))
            };
            let useful = (0..passages.len()).filter(|&index| !is_crossed[index] && across(index).cost < furthest);
            let missed =
                || goals.iter().zip(of_goals).filter(|(_, it)| it.spot.is_some() && it.distance.cost.is_infinite());
            if was_cut_short && detours < 2 {
                detours += 1;
                source = missed().step_by(missed().count() / 4 + 1).find_map(|(&to, _)| {
                    let journey = Journey { from, to, within: 0.0, radius, speed };
                    self.route_length(journey, &mut 0, &mut |_, _| {})
                        .map(|metres| (to, Distance { cost: metres, metres }))
                });
            }
            if source.is_none()
                && let Some(index) = useful.min_by_key(|&index| across(index).cost.to_bits())
            {
                (source, is_crossed[index]) = (Some((passages[index].ends[1], across(index))), true);
            }
        }
        let length = |(goal, target): (&Vec3, &Target)| Some(target.distance.metres.max(from.distance(*goal)));
        goals.iter().zip(&targets).map(|it| length(it).filter(|metres| metres.is_finite())).collect()
    }

    /// Floods outward until the way to each target is known, and shortens their distances. The targets after the goals
    /// are entries of links. It returns false if it had to stop first.
    fn flood_targets(
        &self,
        search: &mut Search,
        mesh: &NavMesh,
        (start, so_far): (NavPoint, Distance),
        targets: &mut [Target],
        goal_count: usize,
    ) -> bool {
        let regions = self.regions(mesh);
        let is_joined = |spot: &NavPoint| regions[mesh.room_of(spot.polygon)] == regions[mesh.room_of(start.polygon)];
        let mut open: Vec<(usize, NavPoint)> =
            targets.iter().enumerate().filter_map(|(index, it)| Some((index, it.spot.filter(is_joined)?))).collect();
        // A link can lead to a goal that no walk leads to, however far off its entry is.
        let needs_links = targets[..goal_count].iter().any(|it| it.spot.is_some_and(|spot| !is_joined(&spot)));
        let straight = |point: Vec2| point.distance(start.point);
        let goals = open.iter().filter(|&&(index, _)| index < goal_count);
        let mut reach = goals.map(|(_, spot)| straight(spot.point)).fold(1.0, f32::max);
        search.begin(mesh, start);
        while open.first().is_some_and(|&(index, _)| needs_links || index < goal_count) {
            let loss = |gate| if self.is_unlocked(mesh, gate) { 0.0 } else { f32::INFINITY };
            let known = search.flood_on(mesh, f32::MAX, (reach, NODES_PER_FLOOD), loss);
            let is_last = search.work() >= NODES_PER_FLOOD;
            open.retain(|&(index, spot)| {
                let length = search.flooded_route(mesh, spot).map(|route| route.length);
                let Some(length) = length.filter(|&length| length <= known || is_last) else {
                    return known.is_finite() && so_far.cost + known < targets[index].distance.cost;
                };
                if so_far.cost + length < targets[index].distance.cost {
                    targets[index].distance = so_far.plus(length, length);
                }
                false
            });
            if is_last {
                return open.is_empty();
            }
            reach = known.max(1.25 * reach + 2.0);
        }
        true
    }
}
