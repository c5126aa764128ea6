//! The store of place queries: who waits to run one, and which points have been reserved.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;

use glam::Vec3;
use pique_core::source::Span;
use pique_core::{AgentId, Tick};

use super::RayBatch;
use super::rows::{in_square, row_key};
use super::store::store;

/// An agent's request to run a query.
#[derive(Clone, Copy, Debug)]
pub(crate) struct QueryRequest {
    pub agent: AgentId,
    /// In the unit of the path budget.
    pub work: u32,
    pub reads_unseen: bool,
    pub reads_reservations: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Reservation {
    pub point: Vec3,
    pub made_at: Tick,
}

/// Tells one `line` of a query from the others: its place among the query's reads, and the bits of its height.
pub(crate) type LineKey = (u32, Option<u32>);

/// A query that waits for the game to cast its rays.
#[derive(Clone, Debug)]
pub(crate) struct BatchedQuery {
    pub points: Vec<Vec3>,
    /// The lines that the game has answered in earlier ticks, each for every point.
    pub known: Vec<(LineKey, Vec<bool>)>,
    pub asked: Vec<(LineKey, RayBatch)>,
}

/// What became of a point that a query tried.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Verdict {
    NoRoute,
    ReservedBy(AgentId),
    FailsWhen,
    /// The score needs someone or something that is absent.
    HasNoScore,
    Scored {
        score: f64,
        route: f32,
    },
}

/// What an agent's last query found.
#[derive(Clone, Debug)]
pub(crate) struct QueryReport {
    pub tick: Tick,
    pub span: Span,
    pub points: Vec<(Vec3, Verdict)>,
}

impl QueryReport {
    /// The index of the point with the highest score, and among equals of the one with the shortest route.
    pub fn best(&self) -> Option<usize> {
        let scored = self.points.iter().enumerate().filter_map(|(index, (_, verdict))| match *verdict {
            Verdict::Scored { score, route } => Some((score, route, index)),
            _ => None,
        });
        scored.min_by(|left, right| right.0.total_cmp(&left.0).then(left.1.total_cmp(&right.1))).map(|best| best.2)
    }
}

store! {
    pub(crate) struct Places, saved as SavedPlaces {
        saved {
            /// The oldest is first, and each agent has at most one.
            requests: VecDeque<QueryRequest>,
            /// The agents who may run their queries in the next Think, each with whether those read `unseen`.
            granted: BTreeMap<AgentId, bool>,
            reservations: BTreeMap<AgentId, Reservation>,
            /// With `batch_rays`, by the agent and the query's key.
            batched: BTreeMap<(AgentId, u64), BatchedQuery>,
        }
        derived {
            /// The agents in `requests`. `rebuild_indices` fills it in.
            waiting: BTreeSet<AgentId>,
            /// The row, the whole metres along X and the agent of each reservation. `rebuild_indices` fills it in.
            by_place: BTreeSet<(i32, i32, AgentId)>,
            /// These are only for `why` and the inspector, and a load leaves them out.
            reports: BTreeMap<AgentId, Arc<QueryReport>>,
        }
    }
}

fn index_entry(id: AgentId, point: Vec3) -> (i32, i32, AgentId) {
    (row_key(point).0, row_key(point).1, id)
}

impl Places {
    pub fn rebuild_indices(&mut self) {
        self.waiting = self.requests.iter().map(|request| request.agent).collect();
        self.by_place = self.reservations.iter().map(|(&id, it)| index_entry(id, it.point)).collect();
    }

    pub fn request(&mut self, request: QueryRequest) {
        if self.waiting.insert(request.agent) {
            self.requests.push_back(request);
        }
    }

    pub fn is_waiting(&self, id: AgentId) -> bool {
        self.waiting.contains(&id)
    }

    pub fn take_request(&mut self) -> Option<QueryRequest> {
        self.requests.pop_front().inspect(|request| _ = self.waiting.remove(&request.agent))
    }

    /// Puts a request back at the front.
    pub fn put_back(&mut self, request: QueryRequest) {
        self.waiting.insert(request.agent);
        self.requests.push_front(request);
    }

    pub fn grant(&mut self, request: QueryRequest) {
        self.granted.insert(request.agent, request.reads_unseen);
    }

    pub fn is_granted(&self, id: AgentId) -> bool {
        self.granted.contains_key(&id)
    }

    /// The agents who are about to run a query that reads `unseen`.
    pub fn about_to_read_unseen(&self) -> impl Iterator<Item = AgentId> + '_ {
        self.granted.iter().filter(|&(_, &reads)| reads).map(|(&id, _)| id)
    }

    /// Drops what was meant for the Think that has just run.
    pub fn end_think(&mut self) {
        self.granted.clear();
        self.batched.clear();
    }

    pub fn batched_query(&self, id: AgentId, key: u64) -> Option<&BatchedQuery> {
        self.batched.get(&(id, key))
    }

    pub fn add_batched_query(&mut self, id: AgentId, key: u64, query: BatchedQuery) {
        self.batched.insert((id, key), query);
    }

    pub fn batches(&self) -> impl Iterator<Item = &RayBatch> {
        self.batched.values().flat_map(|query| &query.asked).map(|(_, batch)| batch)
    }

    pub fn batches_mut(&mut self) -> impl Iterator<Item = &mut RayBatch> {
        self.batched.values_mut().flat_map(|query| &mut query.asked).map(|(_, batch)| batch)
    }

    #[inline]
    pub fn reservation(&self, id: AgentId) -> Option<Reservation> {
        self.reservations.get(&id).copied()
    }

    pub fn reserve(&mut self, id: AgentId, reservation: Reservation) {
        self.release(id);
        self.by_place.insert(index_entry(id, reservation.point));
        self.reservations.insert(id, reservation);
    }

    pub fn release(&mut self, id: AgentId) {
        if let Some(old) = self.reservations.remove(&id) {
            self.by_place.remove(&index_entry(id, old.point));
        }
    }

    /// The reserved points within `reach` metres of a centre, with their agents.
    pub fn reserved_near(&self, centre: Vec3, reach: f32) -> impl Iterator<Item = (AgentId, Vec3)> + '_ {
        let from = |(row, x)| self.by_place.range((row, x, AgentId::new(0, 0))..).map(|&(row, x, id)| ((row, x), id));
        let reserved = in_square(centre, reach, from).map(|id| (id, self.reservations[&id].point));
        reserved.filter(move |(_, point)| point.distance(centre) <= reach)
    }

    pub fn report(&self, id: AgentId) -> Option<&QueryReport> {
        self.reports.get(&id).map(Arc::as_ref)
    }

    pub fn set_report(&mut self, id: AgentId, report: QueryReport) {
        self.reports.insert(id, report.into());
    }

    pub fn remove_agent(&mut self, id: AgentId) {
        self.release(id);
        self.reports.remove(&id);
    }
}
