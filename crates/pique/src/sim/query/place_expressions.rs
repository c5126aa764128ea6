//! Evaluates `route`, `line` and `distance_to_reserved`, on their own or for each point of a place query.
//!
//! A query asks the same of every point. So the first time that it asks, the answer is found for all its points at once,
//! which takes one flood of the navmesh or one call to the game.

use std::cell::RefCell;

use glam::Vec3;
use pique_core::AgentId;
use pique_core::expression::{Party, Read, Who};
use pique_level::DEFAULT_RADIUS;

use super::places::FAR_OR_NEVER;
use super::{Evaluator, SimView};
use crate::sim::state::{LineKey, RayBatch};

/// The height of the eyes of someone who would stand at a point, or where an instance is.
const EYE_HEIGHT: f32 = 1.6;
/// A reserved point that is further than this many metres away does not count.
pub(crate) const RESERVATIONS_REACH: f32 = 30.0;
/// A query finds this many kinds of line for all its points at once. More come only of a height that depends on the point.
const MAX_LINE_COLUMNS: usize = 8;

/// What a place query knows about all of its points.
#[derive(Default)]
pub(crate) struct PointColumns<'a> {
    /// Whether each question is to be answered on its own, as for the one point of an `until`.
    pub is_immediate: bool,
    /// The routes between two places of which neither is the point.
    pub fixed_routes: RefCell<Vec<([Vec3; 2], Option<f32>)>>,
    pub points: &'a [Vec3],
    /// The reads of the query's expressions.
    pub reads: Vec<&'a Read>,
    /// The points that allies have reserved, near any of the query's.
    pub reserved: Vec<(AgentId, Vec3)>,
    /// The indices of the points that are still in the running, once `when` has been tested. No other needs a route.
    pub contenders: std::cell::OnceCell<Vec<usize>>,
    /// The routes from each start that has been asked about.
    pub routes: RefCell<Vec<(Vec3, Vec<Option<f32>>)>>,
    pub lines: RefCell<Vec<(LineKey, Vec<bool>)>>,
    /// With `batch_rays`, the lines that the game has yet to be asked about.
    pub wanted: RefCell<Vec<(LineKey, RayBatch)>>,
}

impl PointColumns<'_> {
    fn routes_from(&self, view: SimView<'_>, id: AgentId, start: Vec3) -> Vec<Option<f32>> {
        let Some(contenders) = self.contenders.get() else { return view.routes_to(id, start, self.points) };
        let (goals, mut all): (Vec<Vec3>, _) =
            (contenders.iter().map(|&index| self.points[index]).collect(), vec![None; self.points.len()]);
        contenders.iter().zip(view.routes_to(id, start, &goals)).for_each(|(&index, length)| all[index] = length);
        all
    }

    /// The length of an agent's route from a start to one of the points.
    pub fn route(&self, view: SimView<'_>, id: AgentId, start: Vec3, index: usize) -> Option<f32> {
        let mut routes = self.routes.borrow_mut();
        let column = routes.iter().position(|(known, _)| *known == start).unwrap_or_else(|| {
            routes.push((start, self.routes_from(view, id, start)));
            routes.len() - 1
        });
        routes[column].1[index]
    }
}

impl<'a> Evaluator<'a> {
    fn columns(&self) -> Option<(&'a PointColumns<'a>, usize)> {
        self.point_of_query.filter(|(columns, _)| !columns.is_immediate)
    }

    pub(super) fn route(&self, from: &Party, to: &Party) -> Option<f64> {
        let (view, walker) = (self.view(), self.id_of(&Who::Own));
        // A route is as long one way as the other, unless a link makes a difference.
        let is_reversible =
            || view.host.is_none() && view.setup.level().is_none_or(|level| level.links().iter().all(|it| !it.one_way));
        let other_end = match (from, to) {
            (Party::Here, Party::Here) => return Some(0.0),
            (other, Party::Here) => Some(other),
            (Party::Here, other) if is_reversible() => Some(other),
            _ => None,
        };
        let length = match (self.columns(), other_end, walker) {
            (Some((columns, index)), Some(other), Some(id)) => columns.route(view, id, self.position(other)?, index),
            (Some((columns, _)), ..) if *from != Party::Here => {
                let (ends, mut known) = ([self.position(from)?, self.position(to)?], columns.fixed_routes.borrow_mut());
                if known.iter().all(|(other, _)| *other != ends) {
                    known.push((ends, view.route_between(walker, ends[0], ends[1], &mut 0)));
                }
                known.iter().find(|(other, _)| *other == ends)?.1
            }
            _ => view.route_between(walker, self.position(from)?, self.position(to)?, &mut 0),
        };
        Some(length.map_or(FAR_OR_NEVER, f64::from))
    }

    /// One end of a line: a party's eyes, or a height above it. `here` is given, since it differs from point to point.
    fn end_of_line(&self, party: &Party, here: Vec3, height: Option<f32>) -> Option<Vec3> {
        let (view, position) = (self.view(), if *party == Party::Here { here } else { self.position(party)? });
        let eyes_of = |id: AgentId| view.viewer(id, &view.state.agents[id]).eye_height;
        Some(match (height, party) {
            (Some(height), _) => position + Vec3::Y * height,
            (None, Party::Agent(who)) => {
                // A query cannot know how an enemy who is out of sight stands.
                let is_hidden = |&id: &AgentId| {
                    let own =
                        self.id_of(&Who::Own).filter(|&own| self.point_of_query.is_some() && view.is_enemy(own, id));
                    own.is_some_and(|own| !view.state.percepts[own].enemies.sees(id))
                };
                position + Vec3::Y * self.id_of(who).filter(|id| !is_hidden(id)).map_or(EYE_HEIGHT, eyes_of)
            }
            (None, Party::Instance(which)) => match self.instance(which)?.1.carrier() {
                Some(carrier) => position + Vec3::Y * eyes_of(carrier),
                None => {
                    let floor =
                        view.setup.level().and_then(|level| level.nearest_standable(position, DEFAULT_RADIUS, 1.0));
                    position.with_y(position.y.max(floor.unwrap_or(position).y + EYE_HEIGHT))
                }
            },
            (None, _) => position + Vec3::Y * EYE_HEIGHT,
        })
    }

    pub(super) fn line(&self, read: &Read, height: Option<f32>) -> Option<bool> {
        let (view, Read::Line(from, to, _)) = (self.view(), read) else { return None };
        let ends = |here: Vec3| Some([self.end_of_line(from, here, None)?, self.end_of_line(to, here, height)?]);
        let [start, end] = ends(self.position(&Party::Here)?)?;
        let is_batched = view.rays_are_batched();
        if let Some((columns, index)) = self.columns().filter(|_| view.game_casts_rays()) {
            let key = (columns.reads.iter().position(|&known| known == read)? as u32, height.map(f32::to_bits));
            let (mut known, mut wanted) = (columns.lines.borrow_mut(), columns.wanted.borrow_mut());
            if let Some((_, column)) = known.iter().find(|(other, _)| *other == key) {
                return column.get(index).copied();
            } else if wanted.iter().any(|(other, _)| *other == key) {
                return None;
            } else if known.len() + wanted.len() < MAX_LINE_COLUMNS {
                let lines: Vec<[Vec3; 2]> = columns.points.iter().map(|&point| ends(point)).collect::<Option<_>>()?;
                if is_batched {
                    wanted.push((key, RayBatch { lines, answers: Vec::new() }));
                    return None;
                }
                let (lines, mut clear) =
                    (lines.iter().map(|it| it.map(Into::into)).collect::<Vec<_>>(), vec![false; lines.len()]);
                view.with_surroundings(|game| game.clear_lines(&lines, &mut clear));
                let is_clear = clear[index];
                known.push((key, clear));
                return Some(is_clear);
            }
        }
        // When the game's walls cannot be asked about now, the line between two enemies is clear only if one sees the other.
        let sees = |id: AgentId, other| view.state.percepts[id].enemies.sees(other);
        if let (false, Party::Agent(from), Party::Agent(to)) = (view.can_cast_rays(), from, to)
            && let Some((id, other)) = self.id_of(from).zip(self.id_of(to))
            && view.is_enemy(id, other)
            && !(sees(id, other) || sees(other, id))
        {
            return Some(false);
        }
        Some(view.with_surroundings(|it| it.clear_line(start.into(), end.into())))
    }

    pub(super) fn distance_to_reserved(&self, id: AgentId, party: &Party) -> Option<f64> {
        let point = self.position(party)?;
        let least = |least: f32, (_, reserved): (AgentId, Vec3)| least.min(reserved.distance(point));
        let distance = match self.columns().filter(|_| *party == Party::Here) {
            Some((columns, _)) => columns.reserved.iter().copied().fold(f32::INFINITY, least),
            None => self.view().reserved_by_allies(id, point, RESERVATIONS_REACH).fold(f32::INFINITY, least),
        };
        Some(if distance <= RESERVATIONS_REACH { distance.into() } else { FAR_OR_NEVER })
    }
}
