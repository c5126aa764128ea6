//! Local avoidance for one body. In order of priority, the body separates from overlaps, gives way, dodges or just
//! walks.

use glam::Vec2;

use super::body::{AvoidanceMode, Body, BodyEvent, Mode};
use super::context::StepContext;
use super::crowd::{Crowd, Neighbours};
use super::grid::GridEntry;
use super::neighbours::Neighbour;
use super::plan::locate;
use super::rank::{Rank, RankClass};
use super::risk::Precedence;
use super::steer::{
    LANE_LENGTH, MIN_SEPARATION, OVERLAP_THRESHOLD, SQUEEZE_FACTOR, Steering, horizon, is_in_lane, is_threat, lane_of,
    max_approach,
};
use super::walker::Walker;
use super::yielding::{Home, YieldState};
use crate::geometry::{NONE, at_height, distance_to_segment, fast_max, fast_min, flat};
use crate::nav::NavPoint;

/// The gap in metres within which a walker considers another body, and the limit to which that gap grows with speed.
const SCAN_RANGE: f32 = 1.2;
const MAX_SCAN_RANGE: f32 = 10.0;

/// The gap within which others must consider a body that is not making progress. The gap includes the body's lane.
const WIDE_CLEARANCE: f32 = 0.4;

/// The speed in metres a second at which a standing body steps aside and comes back.
const SIDESTEP_SPEED: f32 = 1.4;

/// The seconds that a body waits after giving way before it goes back.
const RETURN_DELAY: f32 = 0.7;

/// The seconds that a body is held up beside bodies that stand at its goal before it stops there.
const CROWDED_DELAY: f32 = 0.8;

/// The seconds that a jam lasts before its leader lets others go first, and the seconds for which the leader then does
/// so.
const DEADLOCK_TIME: f32 = 1.5;
const DEFER_TIME: f32 = 20.0;

/// Returns the speed at which a body moves aside.
fn sidestep_speed(body: &Body) -> f32 {
    if body.mode == Mode::Walking { fast_max(body.speed, SIDESTEP_SPEED) } else { SIDESTEP_SPEED }
}

impl StepContext<'_> {
    /// Builds a solid body's entry in the crowd's grid.
    #[inline(always)]
    pub fn entry(&self, slot: u32, body: &Body, yielding: &YieldState, point: Vec2, velocity: Vec2) -> GridEntry {
        let (walking, seconds) = (body.mode == Mode::Walking, self.seconds_of_move(body));
        let is_fixed = body.mode == Mode::Hosted || (body.mode == Mode::Resting && body.anchored);
        let mut scan_range = 0.0;
        if !is_fixed && self.steps_since_scan(slot, body) == 0 {
            scan_range = if walking || yielding.home.is_some() { SCAN_RANGE } else { LANE_LENGTH + 0.1 };
            scan_range = fast_min(fast_max(scan_range, 2.0 * sidestep_speed(body) * seconds), MAX_SCAN_RANGE);
        }
        let is_cruising = walking & (body.avoidance == AvoidanceMode::Cruising);
        let is_progressing = is_cruising || (walking && yielding.is_progressing());
        // With this narrower clearance, two bodies still cannot reach each other in one move.
        let clearance = if is_progressing { 2.0 * body.speed * seconds } else { WIDE_CLEARANCE };
        GridEntry {
            point,
            radius: body.radius,
            clearance,
            velocity,
            scan_range: if is_cruising { scan_range } else { -scan_range },
            slot,
        }
    }
}

impl<'a> Walker<'a> {
    /// Takes a step with avoidance on.
    pub fn step_with_avoidance(&mut self, crowd: &Crowd, last_velocity: Vec2) {
        let steps_since_scan = self.context.steps_since_scan(self.slot, self.body);
        if steps_since_scan > 0 {
            return self.step_between_scans(steps_since_scan, last_velocity);
        }
        let mut neighbours = Neighbours::new();
        crowd.neighbours(self.slot, *self.position, self.body.radius, &mut neighbours);
        let neighbours = &mut neighbours[..];
        let walking = self.body.mode == Mode::Walking;
        let point = flat(*self.position);
        let rank = self.yielding.own_rank(self.slot, self.body, point);
        let own_velocity = if self.yielding.inherited_rank.take().is_some() { Vec2::ZERO } else { last_velocity };
        self.yielding.lane = Vec2::ZERO;
        let distance_left = self.body.distance_left(point);

        if walking {
            self.yielding.join_queue(self.body, point, neighbours);
        }

        let mut pushed = None;
        if !self.body.anchored && neighbours.first().is_some_and(|nearest| nearest.gap() < WIDE_CLEARANCE) {
            pushed = self.separate(last_velocity, neighbours).or_else(|| self.give_way(rank, own_velocity, neighbours));
        }
        if pushed.is_none() && self.yielding.is_blocked() {
            neighbours.iter_mut().filter(|it| !it.snapshot.fixed).for_each(|it| it.contact *= SQUEEZE_FACTOR);
        }
        let aside = pushed.or_else(|| walking.then(|| self.walk_or_dodge(rank, last_velocity, neighbours)).flatten());
        let steps = f32::from(self.context.steps_of_move(self.body));
        if let Some((steering, to)) = aside {
            let to = if steps > 1.0 { steering.slide((to.point - steering.spot.point) / steps) } else { to };
            self.move_aside(steering, to, pushed.is_none());
        }
        let avoidance = std::mem::replace(
            &mut self.body.avoidance,
            if aside.is_some() { AvoidanceMode::Dodging } else { AvoidanceMode::Cautious },
        );
        let mut is_held_up = pushed.is_some();
        if self.body.mode == Mode::Walking {
            let gain = steps * (distance_left - self.body.distance_left(flat(*self.position)));
            self.record_progress(avoidance, gain, neighbours);
            is_held_up |= gain < 0.5 * self.body.speed * self.context.seconds_of_move(self.body);
            if let Some((steering, _)) = aside {
                self.repair_route(steering);
            }
            self.check_progress(rank, neighbours);
        } else if self.body.mode != Mode::Waiting {
            self.return_home_if_free(pushed.is_some(), neighbours);
        }
        if self.body.steering_period > 1 {
            let is_clear = self.body.avoidance == AvoidanceMode::Cruising
                || neighbours.first().is_none_or(|it| it.gap() > WIDE_CLEARANCE);
            self.body.congested = !is_clear && (is_held_up || self.body.congested);
        }
    }

    /// Takes a step in which the body does not scan its neighbours. The body continues the move that its last scan
    /// chose, or else follows its route.
    fn step_between_scans(&mut self, steps_since_scan: u8, last_velocity: Vec2) {
        // The crowd cannot count as at rest, because the body's next scan may find a reason to move.
        self.report.is_active = true;
        if self.body.avoidance == AvoidanceMode::Dodging && steps_since_scan < self.context.steps_of_move(self.body) {
            if let Some(steering) = self.steering().filter(|_| last_velocity != Vec2::ZERO) {
                let by = last_velocity.clamp_length_max(sidestep_speed(self.body)) * self.context.seconds;
                self.move_aside(steering, steering.slide(by), false);
                if self.body.mode == Mode::Walking {
                    self.repair_route(steering);
                }
            }
        } else if self.body.mode == Mode::Walking {
            self.follow_route();
        }
    }

    /// Records the distance that a walker's move gained, and lets the walker cruise if it is making good progress.
    fn record_progress(&mut self, last_avoidance: AvoidanceMode, gain: f32, neighbours: &[Neighbour]) {
        let seconds = self.context.seconds_of_move(self.body);
        let stride = self.body.speed * seconds;
        let has_lane = neighbours.is_empty() || self.yielding.lane != Vec2::ZERO;
        let is_free = self.body.avoidance == AvoidanceMode::Cautious && gain > 0.9 * stride && has_lane;
        if !(is_free && last_avoidance == AvoidanceMode::Cruising) {
            self.yielding.record(gain, stride, seconds, neighbours);
        }
        if is_free && self.yielding.reset_if_clear() {
            (self.body.avoidance, self.yielding.lane) = (AvoidanceMode::Cruising, Vec2::ZERO);
        }
    }

    /// Returns the metres that the body may cover in one move aside.
    fn stride(&self) -> f32 {
        sidestep_speed(self.body) * self.context.seconds_of_move(self.body)
    }

    /// Locates the body on its navmesh, for steering. A body that is off the navmesh gets the nearest point back on it.
    fn steering(&self) -> Option<Steering<'a>> {
        let (radius, point) = (self.body.radius, flat(*self.position));
        let Some(view) = self.view() else {
            return Some(Steering { spot: NavPoint { polygon: NONE, point }, radius, nav: None });
        };
        let mesh = view.mesh(radius);
        let spot = locate(mesh, self.body, *self.position).or_else(|| view.locate_or_nearest(mesh, *self.position))?;
        Some(Steering { spot, radius, nav: Some((view, mesh)) })
    }

    /// Remembers where a standing body is before it is pushed, so that it can go back.
    fn remember_home(&mut self) {
        // A body that stopped in a crowd has no home, because one place in the crowd is as good as another.
        if matches!(self.body.mode, Mode::Resting | Mode::Stopping)
            && !self.yielding.stopped_in_crowd
            && self.yielding.home.is_none()
        {
            self.yielding.home = Some(Home { position: *self.position, facing: *self.facing });
        }
    }

    /// Chooses a move out of any bodies that this body overlaps.
    fn separate(&mut self, last_velocity: Vec2, neighbours: &[Neighbour]) -> Option<(Steering<'a>, NavPoint)> {
        let overlaps = |neighbour: &&Neighbour| neighbour.distance < OVERLAP_THRESHOLD * neighbour.contact;
        let deepest = neighbours.iter().find(overlaps)?;
        self.report.is_active = true;
        let steering = self.steering()?;
        let push: Vec2 = neighbours.iter().filter(overlaps).map(|it| it.toward * it.gap()).sum();
        let stride = self.stride();
        let mut by = push.clamp_length_max(stride);
        // Deep in a pile the pushes cancel out, so the body keeps its direction until it reaches the edge.
        if neighbours.iter().filter(overlaps).count() > 3 {
            by = (0.15 * by + last_velocity.normalize_or_zero() * stride).normalize_or_zero() * stride;
        }
        let others = neighbours.iter().filter(|it| !overlaps(it));
        // The direction straight away from the other body may lead into a wall.
        if steering.slide(by).point.distance(steering.spot.point) < 0.5 * by.length() {
            by = steering.escape(deepest, Vec2::ZERO, neighbours, |it| it.snapshot.fixed) * by.length();
        }
        // Bodies that were spawned on one spot cannot all go back to it, but a body that a player walked into can.
        if deepest.snapshot.fixed {
            self.remember_home();
        }
        self.yielding.inherited_rank = Some(Rank::separating(self.slot));
        self.yielding.lane = by.normalize_or_zero() * 0.5 * LANE_LENGTH;
        Some((steering, steering.safe_move(by, others)))
    }

    /// Chooses a move out of the lane of the highest-ranking body that wants it cleared, if there is one.
    fn give_way(
        &mut self,
        rank: Rank,
        own_velocity: Vec2,
        neighbours: &[Neighbour],
    ) -> Option<(Steering<'a>, NavPoint)> {
        let point = flat(*self.position);
        let walking = self.body.mode == Mode::Walking;
        let preferred = if walking { (self.body.corner - point).normalize_or_zero() } else { Vec2::ZERO };
        let speed = if walking { self.body.speed } else { SIDESTEP_SPEED };
        let pushes = |it: &&Neighbour| {
            // A body that is already moving away from the pusher need not change course.
            if own_velocity.dot(it.toward) < -0.2 * speed.max(0.1) && it.snapshot.rank.class != RankClass::Separating {
                return false;
            }
            let stays_put = it.snapshot.rank.class == RankClass::Returning && rank.class == RankClass::Standing;
            it.snapshot.rank < rank && it.snapshot.rank.slot != self.slot && !stays_put && is_in_lane(it, point)
        };
        let pusher = neighbours
            .iter()
            .take_while(|it| it.gap() < WIDE_CLEARANCE)
            .filter(pushes)
            .min_by_key(|it| it.snapshot.rank)?;
        let inherited_rank = pusher.snapshot.rank.passed_on()?;
        let steering = self.steering()?;
        let direction =
            steering.escape(pusher, preferred, neighbours, |it| it.snapshot.fixed || it.snapshot.rank < inherited_rank);
        if inherited_rank.class != RankClass::Separating {
            self.remember_home();
        }
        (self.yielding.inherited_rank, self.yielding.lane) = (Some(inherited_rank), direction * 0.6 * LANE_LENGTH);
        // The move is only as long as needed, so a body at the edge of a lane does not jump.
        let from = pusher.snapshot.point;
        let depth = pusher.contact - distance_to_segment(from, from + pusher.snapshot.lane, point);
        let by = direction * self.stride().min(depth + 0.01);
        Some((steering, steering.safe_move(by, neighbours.iter())))
    }

    /// Returns whether a neighbour stands at this body's goal, or in the crowd around it.
    fn is_at_goal(&self, neighbour: &Neighbour) -> bool {
        let reach = MIN_SEPARATION * neighbour.contact + self.body.within;
        let places = [neighbour.snapshot.home, neighbour.snapshot.crowded_goal];
        neighbour.snapshot.standing && places.iter().any(|place| place.distance(self.body.goal) < reach)
    }

    /// Follows the route and returns `None`, or returns the dodge to make instead.
    fn walk_or_dodge(
        &mut self,
        rank: Rank,
        last_velocity: Vec2,
        neighbours: &[Neighbour],
    ) -> Option<(Steering<'a>, NavPoint)> {
        let (point, seconds) = (flat(*self.position), self.context.seconds_of_move(self.body));
        let (heading, distance) = (self.body.corner - point).normalize_and_length();
        if neighbours.is_empty() {
            self.follow_route();
            return None;
        }
        let precedence = |it: &Neighbour| {
            if self.is_at_goal(it) || (it.snapshot.standing && (it.snapshot.fixed || self.body.returning)) {
                if it.snapshot.velocity == Vec2::ZERO { Precedence::Stays } else { Precedence::GoesFirst }
            } else if it.snapshot.fixed || (it.snapshot.rank < rank && it.snapshot.rank.slot != self.slot) {
                Precedence::GoesFirst
            } else {
                Precedence::Yields
            }
        };
        let distance_left = self.body.distance_left(point);
        let to_go = (distance_left - self.body.within).max(0.01);
        let preferred = heading * self.body.speed;
        let horizon = horizon(self.body.speed, to_go);
        // When dodging has failed, the body keeps to its route and makes the others move.
        let insists = self.yielding.is_blocked()
            && neighbours.iter().all(|it| it.gap() > 0.2 || precedence(it) == Precedence::Yields);
        // A detour may lead through a gap between standing bodies that is too narrow to look safe. Dodging would stop before it.
        let is_planned_round = |it: &Neighbour| {
            let clearance = (MIN_SEPARATION * it.contact).min(it.distance) - 0.02;
            self.trip.makes_detours
                && precedence(it) == Precedence::Stays
                && distance_to_segment(point, self.body.corner, it.snapshot.point) >= clearance
        };
        let threatened =
            !insists && neighbours.iter().any(|it| is_threat(it, preferred, horizon) && !is_planned_round(it));
        let steering = threatened.then(|| self.steering()).flatten();
        let dodge =
            steering.and_then(|steering| steering.dodge(preferred, last_velocity, horizon, neighbours, precedence));
        let velocity = dodge.unwrap_or(preferred);
        let lane = lane_of(velocity.normalize_or_zero(), velocity.length(), to_go);
        // A body that reached the goal first is not pushed off it.
        let evicts = |it: &Neighbour| self.is_at_goal(it) && (it.snapshot.point - point).distance(lane) < it.contact;
        self.yielding.lane = if neighbours.iter().any(evicts) { Vec2::ZERO } else { lane };

        let stride = (self.body.speed * seconds).min(distance_left);
        let turning = (stride - distance).max(0.0);
        let has_room = |it: &Neighbour| (stride - turning) * heading.dot(it.toward) + turning <= max_approach(it);
        let is_free = dodge.is_none() && neighbours.iter().all(has_room);
        let Some(steering) = (!is_free).then(|| steering.or_else(|| self.steering())).flatten() else {
            self.follow_route();
            return None;
        };
        if self.body.needs_mesh_checks
            && let Some((view, mesh)) = steering.nav
        {
            let room = self.room_before_door(view, mesh, steering.spot, heading, distance);
            if room < stride {
                return Some((steering, steering.spot));
            }
        }
        Some((steering, steering.safe_move((velocity * seconds).clamp_length_max(stride), neighbours.iter())))
    }

    fn move_aside(&mut self, steering: Steering, to: NavPoint, by_choice: bool) {
        let (from, seconds) = (flat(*self.position), self.context.seconds);
        let stride = sidestep_speed(self.body) * seconds;
        if from.distance(steering.spot.point) > stride {
            *self.position = at_height(from.move_towards(steering.spot.point, stride), self.position.y);
        } else if to.point != from {
            let keeps_clear = steering.nav.filter(|_| !self.trip.squeezes_past_doors);
            let to = keeps_clear.map_or(to, |(view, mesh)| view.step_back_from_doors(mesh, to, &[from]));
            self.body.polygon = steering.nav.map_or(NONE, |(_, mesh)| mesh.lasting_id(to.polygon));
            self.body.off_mesh = false;
            *self.position = match steering.nav {
                Some((view, mesh)) => view.level.on_floor(mesh, to),
                None => at_height(to.point, self.position.y),
            };
        }
        *self.velocity = (flat(*self.position) - from) / seconds;
        // A body that is pushed, or that moves only slowly, keeps its facing.
        if by_choice && self.velocity.length() > 0.5 * self.body.speed {
            *self.facing = self.velocity.normalize_or(*self.facing);
        }
    }

    /// Returns whether a neighbour has been pushed onto this body's goal and has nowhere further to go.
    fn is_cornered_at_goal(&self, neighbour: &Neighbour) -> bool {
        let on_goal = neighbour.snapshot.point.distance(self.body.goal) < neighbour.contact + self.body.within;
        neighbour.snapshot.standing && on_goal && neighbour.gap() < 0.1 && self.yielding.time_held > DEADLOCK_TIME
    }

    /// Returns whether it is time to look for a way round a standing body that will not, or cannot, move.
    fn is_wedged(&self, neighbours: &[Neighbour]) -> bool {
        let wedges = |it: &Neighbour| {
            let stays = it.snapshot.fixed || self.yielding.has_waited_for_room();
            stays && it.snapshot.standing && it.gap() < WIDE_CLEARANCE && !self.is_at_goal(it)
        };
        self.yielding.is_detour_due(self.context.seconds_of_move(self.body))
            && !self.body.returning
            && neighbours.iter().any(wedges)
    }

    /// Ends a walk that can go no further, asks for a detour, or breaks a deadlock.
    fn check_progress(&mut self, rank: Rank, neighbours: &[Neighbour]) {
        let beside_goal = |it: &Neighbour| {
            let covers = it.snapshot.point.distance(self.body.goal) + self.body.within < MIN_SEPARATION * it.contact;
            self.is_at_goal(it)
                && (it.gap() < 0.1 && covers || self.yielding.time_held > CROWDED_DELAY * (1.0 + 3.0 * it.gap()))
        };
        if self.body.mode != Mode::Walking {
            return;
        }
        let this_side = |it: &Neighbour| {
            self.context
                .view
                .is_none_or(|view| view.can_touch(*self.position, at_height(it.snapshot.point, it.snapshot.height)))
        };
        let crowds =
            |it: &Neighbour| it.snapshot.standing && (beside_goal(it) || self.is_cornered_at_goal(it)) && this_side(it);
        if neighbours.iter().any(crowds) && !self.trip.wants_path {
            self.finish(BodyEvent::Crowded);
        } else if self.yielding.is_stuck() {
            self.finish(BodyEvent::Stuck);
        } else if self.is_wedged(neighbours) {
            self.trip.makes_detours = true;
            self.lose_route();
        } else if self.yielding.time_held > DEADLOCK_TIME
            && self.yielding.jammed_for(DEADLOCK_TIME)
            && neighbours
                .iter()
                .any(|it| it.gap() < 0.25 && it.snapshot.rank.slot == rank.slot && !it.snapshot.standing)
        {
            // The bodies that give way to this one have nowhere to go, as in a dead end, so they must come out first.
            self.yielding.defer_time = DEFER_TIME;
            self.yielding.time_held = 0.0;
        }
    }

    /// Starts the walk back to where the body stood, once it is no longer pushed and that place is free.
    fn return_home_if_free(&mut self, pushed: bool, neighbours: &[Neighbour]) {
        let Some(home) = self.yielding.home else { return };
        self.report.is_active = true;
        let seconds = self.context.seconds_of_move(self.body);
        self.yielding.time_undisturbed = if pushed { 0.0 } else { self.yielding.time_undisturbed + seconds };
        let in_the_way = |it: &Neighbour| {
            let clearance = if it.snapshot.standing { MIN_SEPARATION * it.contact } else { it.contact + LANE_LENGTH };
            it.snapshot.point.distance(flat(home.position)) < clearance
        };
        if self.yielding.time_undisturbed < RETURN_DELAY || neighbours.iter().any(in_the_way) {
            return;
        }
        *self.yielding = YieldState::at_home(home);
        (self.body.goal, self.trip.goal_height, self.body.within) = (flat(home.position), home.position.y, 0.0);
        (self.body.speed, self.body.returning, self.trip.stalled) = (SIDESTEP_SPEED, true, 0.0);
        self.lose_route();
    }
}
