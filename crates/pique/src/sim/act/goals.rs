//! Turns the goal of a `GoTo` or a `Face` into a point.

use glam::{Vec2, Vec3, Vec3Swizzles};
use pique_core::{DefinitionId, Random, key_of};
use pique_level::Journey;
use pique_perception::Target;
use smallvec::SmallVec;

use super::thinker::Thinker;
use crate::api::InterestId;
use crate::pack::Goal;
use crate::sim::claim::BASE_WORK;
use crate::sim::query::Evaluator;
use crate::sim::state::{Instance, direction};

/// Someone who flees may pass the threat at this many metres, or else at nearly the distance that it is at now.
const SAFE_PASSING: f32 = 5.0;

fn flat_offset(direction: Vec2, metres: f32) -> Vec3 {
    Vec3::new(direction.x, 0.0, direction.y) * metres
}

impl Thinker<'_> {
    pub(super) fn goal_position(&self, goal: &Goal) -> Option<Vec3> {
        let (view, here) = (self.view, self.view.position(self.id));
        let enemy = || view.main_enemy(self.id).map(|enemy| Vec3::from(enemy.position));
        let interest = || self.bindings().source.map(|source| view.last_known_position(self.id, source));
        let mut random = view.random_stream(Some(self.agent), key_of("goal")).keyed(view.state.tick);
        match *goal {
            Goal::At(ref party) => Evaluator::new(view, self.bindings()).believed_position(party),
            // A place query takes several ticks, so its task finds the point.
            Goal::Best(_) => None,
            Goal::Nearest(definition) => self.nearest_instance(definition).map(|(_, position)| position),
            Goal::Post => Some(self.agent.post.position),
            Goal::Point(point) => Some(point),
            Goal::Interest | Goal::Trail => interest(),
            Goal::Enemy => enemy(),
            Goal::NearEnemy(metres) => self.random_point_near(enemy()?, metres, &mut random),
            Goal::Around(metres) => self.random_point_near(here, metres, &mut random),
            Goal::AwayFromEnemy(metres) => self.point_away_from(enemy()?, metres, &mut random),
            Goal::AwayFromInterest(metres) => self.point_away_from(interest()?, metres, &mut random),
            Goal::WhereEnemyWent(metres) => self.where_enemy_went(metres),
        }
    }

    /// Where the instance is that a walk to the `Nearest` has chosen. Once that has gone, another is chosen. `choice`
    /// holds its id, and 0 before the first choice.
    pub(super) fn follow_nearest(&self, definition: DefinitionId, choice: &mut u32) -> Option<Vec3> {
        let view = self.view;
        match view.state.instances.with_id(InterestId((*choice).into())) {
            // The agent has no way to know where an enemy takes it.
            Some(it) if it.held_by.or(it.carrier()).is_some_and(|other| view.recognises_enemy(self.id, other)) => {
                Some(self.tickets.walk_goal)
            }
            Some(instance) => Some(instance.position),
            None => self.nearest_instance(definition).map(|(id, position)| {
                *choice = u32::try_from(id.0).unwrap_or(0);
                position
            }),
        }
    }

    /// The instance of an interest that has the shortest route, and where it is, leaving out any that the agent carries. If none
    /// has a route, it is the nearest in a straight line, so that the walk fails with that cause.
    fn nearest_instance(&self, definition: DefinitionId) -> Option<(InterestId, Vec3)> {
        /// Once the routes have taken this many search nodes, the best so far has to do.
        const MAX_WORK: u32 = 100_000;
        let (view, here, mut work) = (self.view, self.view.position(self.id), 0);
        let (mut best, mut closest, mut searched) = (None::<(f32, (InterestId, Vec3))>, None, -1.0);
        // The straight line is a lower limit on a route, so the search widens only while a shorter route is possible.
        for radius in [16.0, 64.0, 256.0, f32::INFINITY] {
            let mut ring = Vec::new();
            let mut consider = |it: &Instance| {
                let (distance, is_own) = (it.position.distance(here), it.held_by.or(it.carrier()) == Some(self.id));
                if it.definition == definition && !is_own && distance > searched && distance <= radius {
                    ring.push((distance, it.id, it.position));
                }
            };
            match radius.is_finite() {
                true => view.instances_near(here, radius + 1.0, |_, instance| consider(instance)),
                false => view.state.instances.iter_live().for_each(|(_, instance)| consider(instance)),
            }
            ring.sort_unstable_by_key(|&(distance, id, _)| (distance.to_bits(), id));
            for (distance, id, to) in ring {
                closest = closest.or(Some((id, to)));
                if work > MAX_WORK || best.is_some_and(|(route, _)| route <= distance - 1.0) {
                    return best.map(|(_, found)| found).or(closest);
                }
                work += BASE_WORK;
                let route = view.route_between(Some(self.id), here, to, &mut work);
                best = route
                    .filter(|&route| best.is_none_or(|(least, _)| route < least))
                    .map(|route| (route, (id, to)))
                    .or(best);
            }
            if best.is_some_and(|(route, _)| route <= radius - 1.0) {
                break;
            }
            searched = radius;
        }
        best.map(|(_, found)| found).or(closest)
    }

    pub(super) fn radius(&self) -> f32 {
        self.view.radius(self.id)
    }

    pub(super) fn random_point_near(&self, centre: Vec3, reach: f32, random: &mut Random) -> Option<Vec3> {
        let Some(level) = self.view.level_for(self.id) else {
            let flat: Vec2 = direction(random.unit() as f32 * 360.0) * reach * (random.unit() as f32).sqrt();
            return Some(centre + flat_offset(flat, 1.0));
        };
        let radius = self.radius();
        level.random_reachable(level.nearest_standable(centre, radius, 2.0 * radius + 1.0)?, reach, radius, random)
    }

    /// A point that is further from a threat, and whose route does not lead past it. Someone who is cornered has none.
    fn point_away_from(&self, threat: Vec3, metres: f32, random: &mut Random) -> Option<Vec3> {
        let (here, level) = (self.view.position(self.id), self.view.level_for(self.id));
        let away = (here - threat).xz().normalize_or(-self.view.facing(self.id));
        // Random points can miss the end of a narrow passage, so the directions that lead straight away are tried too.
        let straight = [0.0, 45.0, -45.0].into_iter().filter_map(|turn| {
            let point = here + flat_offset(direction(turn).rotate(away), metres);
            level.map_or(Some(point), |level| level.nearest_standable(point, self.radius(), metres))
        });
        let tries = straight.chain((0..12).filter_map(|_| self.random_point_near(here, metres, random)));
        let helps = |point: &Vec3| {
            point.distance(threat) > here.distance(threat) + 0.1 * metres.min(5.0)
                && point.distance(here) <= 1.01 * metres
        };
        let mut points: SmallVec<[Vec3; 16]> = tries.filter(helps).collect();
        let safety = |point: Vec3| 2.0 * point.distance(threat) - point.distance(here);
        loop {
            let best =
                (0..points.len()).max_by(|&left, &right| safety(points[left]).total_cmp(&safety(points[right])))?;
            let point = points.swap_remove(best);
            if self.leads_away(point, threat, 2.0 * metres) {
                return Some(point);
            }
        }
    }

    /// Whether the route to a point is no longer than `longest`, and keeps clear of a threat or has a wall between.
    fn leads_away(&self, to: Vec3, threat: Vec3, longest: f32) -> bool {
        let (from, mut is_safe) = (self.view.position(self.id), true);
        let least = (0.85 * from.xz().distance(threat.xz())).min(SAFE_PASSING);
        let mut check_leg = |start: Vec2, end: Vec2| {
            let along =
                ((threat.xz() - start).dot(end - start) / start.distance_squared(end).max(1e-6)).clamp(0.0, 1.0);
            let nearest = start.lerp(end, along);
            is_safe &= nearest.distance(threat.xz()) >= least
                || !self.view.can_touch(Vec3::new(nearest.x, from.y, nearest.y), threat);
        };
        let length = match self.view.level_for(self.id) {
            Some(level) => level.route_length(self.view.journey(self.id, to, 0.0), &mut 0, &mut check_leg),
            None => {
                check_leg(from.xz(), to.xz());
                Some(from.distance(to))
            }
        };
        is_safe && length.is_some_and(|length| length <= longest)
    }

    /// A guess at where an enemy who has just been lost has gone: a place beyond where he was last seen that
    /// is out of this agent's sight. His true position plays no part.
    fn where_enemy_went(&self, metres: f32) -> Option<Vec3> {
        const DIRECTIONS: u32 = 16;
        let (view, radius) = (self.view, self.radius());
        let enemy = view.main_enemy(self.id).filter(|enemy| !enemy.in_sight && enemy.awareness > 0.0)?;
        let (level, last_seen) = (view.level_for(self.id)?, Vec3::from(enemy.position));
        let ahead = (last_seen - view.position(self.id)).xz().normalize_or(view.facing(self.id));
        // The far ring comes first, because it leads along a passage, and not merely into the corner at its mouth.
        [metres, 0.5 * metres].into_iter().find_map(|ring| {
            let places = (0..DIRECTIONS).filter_map(|step| {
                let way = direction((step * 360) as f32 / DIRECTIONS as f32);
                let to = level.nearest_standable(last_seen + flat_offset(way, ring), radius, 0.25 * ring)?;
                let onward = (to - last_seen).xz().dot(ahead);
                if onward < -0.4 * ring || view.could_see(self.id, &Target::person(to)) {
                    return None;
                }
                let route = level.route_length(
                    Journey { from: last_seen, ..view.journey(self.id, to, 0.0) },
                    &mut 0,
                    &mut |_, _| {},
                );
                route
                    .filter(|&route| route < 1.6 * ring)
                    .map(|route| (route / to.distance(last_seen) - 0.1 * onward / ring, to))
            });
            places.min_by(|left, right| left.0.total_cmp(&right.0)).map(|(_, point)| point)
        })
    }
}
