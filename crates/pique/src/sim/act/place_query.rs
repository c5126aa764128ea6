//! The goal `Best`, which tries the points of an area and chooses one.
//!
//! A query takes three ticks. In the first, its task asks for a turn, and Commit grants turns under a budget. In the
//! second, the task scores the points in parallel with other agents' thinking, and Commit reserves the best that is
//! still free. In the third, the agent sets off.

use std::cell::RefCell;

use glam::Vec3;
use pique_core::{AgentId, Tick};
use pique_statetree::{Run, Status, View, Wake};

use super::intent::Intent;
use super::task_memory::TaskMemory;
use super::thinker::Thinker;
use crate::pack::{Channels, PlaceQuery, Test};
use crate::sim::ordered::Sim;
use crate::sim::perceive::ticks_between_views;
use crate::sim::query::{Bindings, Evaluator, PointColumns, RESERVATIONS_REACH, SimView};
use crate::sim::state::{BatchedQuery, QueryReport, QueryRequest, Reservation, Verdict, WalkFailure};

/// The points that allies reserve are at least this many metres apart.
const APART: f32 = 1.01;
/// A `GoTo` sets its local value to this when it has scored the points.
const SCORED: u32 = 1;
/// A task that has somehow missed its turn asks again after this many seconds.
const ASK_AGAIN_SECONDS: f64 = 1.0;
/// An `until` of a query that reads `unseen` need be tested only this many times between two of an agent's views.
const TESTS_PER_VIEW: Tick = 4;
/// No more requests than this are put off in one tick to wait for an ally's choice.
const MAX_PUT_OFF: usize = 64;

impl Thinker<'_> {
    /// The point for a `GoTo`, which is then reserved. Until there is one, the error is the task's status.
    pub(super) fn reserve_best(&mut self, query: &PlaceQuery, run: &mut Run<'_>) -> Result<Vec3, Status> {
        let now = self.view.state.tick;
        if run.local_value() != SCORED {
            let report = self.try_points(query, &run.view())?;
            self.intend(Intent::ChoosePlace { report: report.into(), reserves: true });
            run.set_local_value(SCORED);
            run.set_deadline(now);
        }
        let reservation = self.view.state.places.reservation(self.id).filter(|it| it.made_at == run.deadline());
        match reservation {
            _ if now == run.deadline() => Err(Status::Running(Wake::at(now + 1))),
            Some(reservation) => Ok(reservation.point),
            None => Err(self.fail_walk(WalkFailure::NoPlace, self.view.position(self.id))),
        }
    }

    /// Whether a query's `until` holds of the point that the agent is walking to.
    pub(super) fn is_done_with(&mut self, query: &PlaceQuery, blackboard: &View<'_>) -> bool {
        let Some(until) = &query.until else { return false };
        let point = self.view.state.places.reservation(self.id).map_or(self.tickets.walk_goal, |it| it.point);
        let reads = until.expression.reads();
        let columns = PointColumns { points: &[point], reads, is_immediate: true, ..PointColumns::default() };
        let mut evaluator = Evaluator::new(self.view, self.bindings_at(point));
        (evaluator.blackboard, evaluator.point_of_query) =
            (Some((blackboard, &until.entries[..])), Some((&columns, 0)));
        evaluator.holds(&until.expression, &mut self.job.warnings)
    }

    /// How often a query's `until` is tested. Where views are recorded seldom, `unseen` changes seldom too.
    pub(super) fn ticks_between_tests(&self, query: &PlaceQuery) -> Tick {
        let for_views = if query.reads_unseen { ticks_between_views(self.view) / TESTS_PER_VIEW } else { 0 };
        self.view.setup.look_period().max(for_views)
    }

    /// The target may be an enemy who is only remembered, since cover is most wanted just when he has gone out of sight.
    fn bindings_at(&self, here: Vec3) -> Bindings {
        let target = self.bindings().target.or_else(|| Some(self.view.main_enemy(self.id)?.subject));
        Bindings { here, target, ..self.bindings() }
    }

    /// The point for a `Face`, which is not reserved.
    pub(super) fn find_best(&mut self, query: &PlaceQuery, blackboard: &View<'_>) -> Result<Vec3, Status> {
        let report = self.try_points(query, blackboard)?;
        let best = report.best().map(|index| report.points[index].0);
        self.intend(Intent::ChoosePlace { report: report.into(), reserves: false });
        best.ok_or(Status::Failed)
    }

    /// Judges every point of a query, once it is the agent's turn and the game has cast any rays that it needs.
    fn try_points(&mut self, query: &PlaceQuery, blackboard: &View<'_>) -> Result<QueryReport, Status> {
        let (view, id) = (self.view, self.id);
        let (points, lines) =
            if let Some(BatchedQuery { points, known, asked }) = view.state.places.batched_query(id, query.key) {
                let is_clear = |answers: &[Option<f32>], index: usize| answers.get(index).is_some_and(Option::is_some);
                let answered = asked
                    .iter()
                    .map(|(key, it)| (*key, (0..points.len()).map(|index| is_clear(&it.answers, index)).collect()));
                (points.clone(), known.iter().cloned().chain(answered).collect())
            } else {
                let Some(centre) = self.goal_position(&query.around) else {
                    return Err(self.fail_walk(WalkFailure::NoGoal, self.view.position(self.id)));
                };
                if !view.state.places.is_granted(id) {
                    let &PlaceQuery { reads_unseen, reads_reservations, .. } = query;
                    self.intend(Intent::AskToQuery(QueryRequest {
                        agent: id,
                        work: query.work(),
                        reads_unseen,
                        reads_reservations,
                    }));
                    return Err(Status::Running(Channels::BODY.wake() | Wake::at(view.after(ASK_AGAIN_SECONDS))));
                }
                (view.points_around(id, centre, query.radius, query.spacing), Vec::new())
            };
        let reach = if query.reads_reservations { RESERVATIONS_REACH } else { APART };
        let (low, high) = points.iter().fold((Vec3::MAX, Vec3::MIN), |(low, high), &it| (low.min(it), high.max(it)));
        let columns = PointColumns {
            points: &points,
            reads: query.when.iter().chain(&query.score).flat_map(|test| test.expression.reads()).collect(),
            reserved: match points.is_empty() {
                true => Vec::new(),
                false => view.reserved_by_allies(id, low.midpoint(high), low.distance(high) / 2.0 + reach).collect(),
            },

            lines: RefCell::new(lines),
            ..PointColumns::default()
        };
        let verdicts = self.judge(query, &columns, blackboard);
        let (known, asked) = (columns.lines.into_inner(), columns.wanted.into_inner());
        if asked.is_empty() {
            return Ok(QueryReport { tick: view.state.tick, span: query.span, points: verdicts });
        }
        self.intend(Intent::AskLines(query.key, BatchedQuery { points, known, asked }.into()));
        Err(Status::Running(Wake::at(view.state.tick + 1)))
    }

    fn judge<'c>(
        &mut self,
        query: &'c PlaceQuery,
        columns: &'c PointColumns<'c>,
        blackboard: &View<'_>,
    ) -> Vec<(Vec3, Verdict)> {
        let (view, id, bindings) = (self.view, self.id, self.bindings_at(Vec3::ZERO));
        let mut value = |test: &'c Test, index: usize| {
            let mut evaluator = Evaluator::new(view, Bindings { here: columns.points[index], ..bindings });
            (evaluator.blackboard, evaluator.point_of_query) =
                (Some((blackboard, &test.entries[..])), Some((columns, index)));
            evaluator.value(&test.expression, &mut self.job.warnings)
        };
        let (mut verdicts, mut contenders) = (Vec::with_capacity(columns.points.len()), Vec::new());
        for (index, &point) in columns.points.iter().enumerate() {
            let verdict = if query.when.as_ref().is_some_and(|when| value(when, index).is_none_or(|code| code == 0.0)) {
                Verdict::FailsWhen
            } else if let Some(&(ally, _)) =
                columns.reserved.iter().find(|(_, reserved)| reserved.distance(point) < APART)
            {
                Verdict::ReservedBy(ally)
            } else {
                contenders.push(index);
                Verdict::NoRoute
            };
            verdicts.push((point, verdict));
        }
        // The routes cost most, so they are found last, and only to the points that are left.
        for &index in columns.contenders.get_or_init(|| contenders) {
            if let Some(route) = columns.route(view, id, view.position(id), index) {
                let score = query.score.as_ref().map_or(Some(0.0), |score| value(score, index));
                // Adding 0.0 turns -0.0 into 0.0, so that equal scores compare as equal.
                verdicts[index].1 =
                    score.map_or(Verdict::HasNoScore, |score| Verdict::Scored { score: score + 0.0, route });
            }
        }
        verdicts
    }
}

/// Reserves the best point of a query. An ally may have taken the one that was best, earlier in this Commit.
pub(super) fn choose_place(sim: &mut Sim<'_>, id: AgentId, mut report: QueryReport, reserves: bool) {
    while let Some(index) = report.best().filter(|_| reserves) {
        let (point, verdict) = &mut report.points[index];
        let Some((ally, _)) = sim.view().reserved_by_allies(id, *point, APART).next() else {
            sim.state.places.reserve(id, Reservation { point: *point, made_at: sim.state.tick });
            break;
        };
        *verdict = Verdict::ReservedBy(ally);
    }
    sim.state.places.set_report(id, report);
}

/// Whether a query has to see what another, which is about to run, will reserve.
fn must_wait_for(view: SimView<'_>, request: QueryRequest, other: AgentId) -> bool {
    request.reads_reservations
        && view.position(request.agent).distance(view.position(other)) < RESERVATIONS_REACH
        && view.is_ally(request.agent, other)
}

/// Lets the oldest requests run their queries in the next tick, for as long as the budget lasts.
pub(crate) fn grant_place_queries(sim: &mut Sim<'_>) {
    let (budget, mut spent, mut granted, mut put_off) = (sim.setup.settings.path_budget, 0_u32, Vec::new(), Vec::new());
    while (granted.is_empty() || spent < budget)
        && put_off.len() < MAX_PUT_OFF
        && let Some(request) = sim.state.places.take_request()
    {
        if sim.state.agents.awake(request.agent).is_none() {
            continue;
        } else if granted.iter().any(|&other| must_wait_for(sim.view(), request, other)) {
            put_off.push(request);
            continue;
        }
        spent = spent.saturating_add(request.work);
        granted.push(request.agent);
        sim.state.places.grant(request);
        sim.minds.notify(request.agent, Channels::BODY);
    }
    put_off.into_iter().rev().for_each(|request| sim.state.places.put_back(request));
}
