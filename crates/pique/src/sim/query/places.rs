//! Questions about places: how far they are by route, where a body could stand, and when they were last seen.

use glam::{IVec2, Vec3, Vec3Swizzles};
use pique_core::AgentId;
use pique_level::{DEFAULT_RADIUS, Journey, LevelView};
use pique_perception::Surroundings;

use super::SimView;
use crate::api::RequestKind;
use crate::sim::state::{Destination, FloorCell};

/// What `route`, `unseen` and `distance_to_reserved` give when there is no answer.
pub(crate) const FAR_OR_NEVER: f64 = 1e6;

/// The speed that a route is measured for when there is no `self`.
const DEFAULT_SPEED: f32 = 1.4;
/// A route counts as leading to a point if it ends within this many metres, from where the point can be touched.
const ROUTE_SLACK: f32 = 1.0;
/// A query takes no more than this many points from the game.
const MAX_POINTS: usize = 8_192;

impl<'a> SimView<'a> {
    pub fn radius(self, id: AgentId) -> f32 {
        self.state.bodies.radius(id.slot())
    }

    /// The level as it is to an agent, whose tags may open doors and allow links.
    pub fn level_for(self, id: AgentId) -> Option<LevelView<'a>> {
        let level = self.level()?;
        Some(if level.level.key_tags().is_empty() { level } else { level.with_keys(self.state.bodies.keys(id.slot())) })
    }

    /// A walk of an agent's, from where it is.
    pub fn journey(self, id: AgentId, to: Vec3, within: f32) -> Journey {
        let speed = self.state.agents[id].archetype(self.content).speed;
        Journey { from: self.position(id), to, within, radius: self.radius(id), speed }
    }

    /// Where the walk that an agent's body is on is to end, whoever moves that body.
    pub fn destination(self, id: AgentId) -> Option<Destination> {
        let (state, agent) = (self.state, &self.state.agents[id]);
        match (state.open_requests.get(id, agent.walk_ticket?), state.link_walks.get(id)) {
            (Some(&RequestKind::Move { to, within, speed }), _) => Some(Destination { to: to.into(), within, speed }),
            (_, Some(walk)) => walk.destination,
            _ => {
                let (to, within, speed) = state.bodies.last_goal(id.slot());
                (!agent.is_hosted).then_some(Destination { to, within, speed })
            }
        }
    }

    /// The game's own answer about routes, if it has lent its surroundings and gives one.
    fn routes_from_game(self, walker: Option<AgentId>, from: Vec3, goals: &[Vec3]) -> Option<Vec<Option<f32>>> {
        self.host?;
        let tags = walker.into_iter().flat_map(|id| self.state.agents[id].tags.iter());
        let tags: Vec<&str> = tags.map(|tag| self.content.names.tags[tag.index()].as_str()).collect();
        let (points, radius) = (
            goals.iter().map(|&goal| goal.into()).collect::<Vec<_>>(),
            walker.map_or(DEFAULT_RADIUS, |id| self.radius(id)),
        );
        let lengths = self.with_surroundings(|game| game.route_lengths(from.into(), &points, radius, &tags))?;
        let length = |index: usize| lengths.get(index).copied().flatten().filter(|it| it.is_finite() && *it >= 0.0);
        Some((0..goals.len()).map(length).collect())
    }

    /// The length of the route between two points that an agent could take. Its search nodes are added to `work`.
    pub fn route_between(self, walker: Option<AgentId>, from: Vec3, to: Vec3, work: &mut u32) -> Option<f32> {
        if let Some(lengths) = self.routes_from_game(walker, from, &[to]) {
            return lengths[0];
        }
        let default = Journey { from, to, within: ROUTE_SLACK, radius: DEFAULT_RADIUS, speed: DEFAULT_SPEED };
        let journey = walker.map_or(default, |id| Journey { from, ..self.journey(id, to, ROUTE_SLACK) });
        let level = walker.map_or(self.level(), |id| self.level_for(id));
        level.map_or(Some(from.distance(to)), |level| level.route_length(journey, work, &mut |_, _| {}))
    }

    /// [`SimView::route_between`] for many goals at which the agent could stand.
    pub fn routes_to(self, id: AgentId, from: Vec3, goals: &[Vec3]) -> Vec<Option<f32>> {
        self.routes_from_game(Some(id), from, goals).unwrap_or_else(|| match self.level_for(id) {
            Some(level) => level.route_lengths(from, goals, self.radius(id), self.journey(id, from, 0.0).speed),
            None => goals.iter().map(|goal| Some(from.distance(*goal))).collect(),
        })
    }

    /// The points within `reach` metres of a centre at which an agent could stand, on a grid of this spacing. A point
    /// of the grid that is just inside a wall moves to the wall's side.
    pub fn points_around(self, id: AgentId, centre: Vec3, reach: f32, spacing: f32) -> Vec<Vec3> {
        let radius = self.radius(id);
        let from_game = self
            .host
            .and_then(|_| self.with_surroundings(|it| it.standable_points(centre.into(), reach, spacing, radius)));
        if let Some(points) = from_game {
            let is_sane =
                |point: &Vec3| point.abs().max_element() <= pique_core::MAX_METRES as f32 && point.is_finite();
            return points.into_iter().map(Vec3::from).filter(is_sane).take(MAX_POINTS).collect();
        }
        let (level, rings, mut points) = (self.level_for(id), (reach / spacing) as i32, Vec::new());
        // Something above the floor, such as a noise, has the floor below it as its centre.
        let centre = match level {
            Some(level) if level.level.is_flat() => centre.with_y(0.0),
            Some(level) => level.nearest_standable(centre, radius, 2.0).map_or(centre, |floor| centre.with_y(floor.y)),
            None => centre,
        };
        for (row, column) in (-rings..=rings).flat_map(|row| (-rings..=rings).map(move |column| (row, column))) {
            let point = centre + Vec3::new(column as f32, 0.0, row as f32) * spacing;
            match level {
                _ if point.distance(centre) > reach => {}
                Some(level) => level.footholds_near(point, 0.5 * spacing, reach, radius, &mut points),
                None => points.push(point),
            }
        }
        points.retain(|point| point.distance(centre) <= reach);
        points
    }

    /// The middle of a square metre, on the floor that is near a height.
    #[inline]
    pub fn floor_of_square(self, square: IVec2, near: f32) -> Vec3 {
        let point = FloorCell::centre_of(square, near);
        match self.setup.level() {
            Some(level) if level.is_flat() => point.with_y(0.0),
            Some(level) => level
                .nearest_standable(point + Vec3::Y * 0.5, DEFAULT_RADIUS, 0.75)
                .map_or(point, |it| point.with_y(it.y)),
            None => point,
        }
    }

    /// The seconds since an agent's faction last had a point in view.
    pub fn seconds_unseen(self, id: AgentId, point: Vec3) -> f64 {
        let (faction, own) =
            (&self.content.names.factions[self.state.agents[id].faction.index()], FloorCell::square_at(point));
        // A thin wall can run between a point and the middle of its cell. The nearest cell on its own side then stands in.
        let is_on_this_side = |middle: &Vec3| {
            let level = self.level().filter(|_| self.host.is_none());
            level.is_none_or(|level| {
                level.clear_line((point.with_y(middle.y) + Vec3::Y).into(), (*middle + Vec3::Y).into())
            })
        };
        let middle = self.floor_of_square(own, point.y);
        let stand_in = || {
            let around = (0..9).map(|index| self.floor_of_square(own + IVec2::new(index % 3, index / 3) - 1, point.y));
            around.filter(is_on_this_side).min_by_key(|middle| middle.xz().distance(point.xz()).to_bits())
        };
        let cell = FloorCell::at(Some(middle).filter(is_on_this_side).or_else(stand_in).unwrap_or(middle));
        let since = |tick| self.setup.rate.seconds(self.state.tick.saturating_sub(tick)).min(FAR_OR_NEVER);
        self.state.seen.last_seen(faction, cell).map_or(FAR_OR_NEVER, since)
    }

    /// The points near a centre that an agent's allies have reserved, with those allies.
    pub fn reserved_by_allies(self, id: AgentId, centre: Vec3, reach: f32) -> impl Iterator<Item = (AgentId, Vec3)> {
        self.state.places.reserved_near(centre, reach).filter(move |&(other, _)| other != id && self.is_ally(id, other))
    }
}
