//! One body's step among others: part, give way, dodge, or just walk.

use glam::Vec2;

use super::crowd::{Crowd, Neighbours};
use super::grid::Entry;
use super::manners::{Class, Home, Manners, Rank};
use super::neighbours::Neighbour;
use super::plan::locate;
use super::steer::{OVERLAPPING, Regard, SNUG, SQUEEZE, Stance, allowance, horizon, is_in_lane, is_threat};
use super::walk::{Surround, Walker};
use super::{Body, BodyEvent, Gait, Mode};
use crate::geometry::{NONE, distance_to_segment, flat, greatest, least, lifted};
use crate::nav::Spot;

/// The gap in metres within which a walker heeds another body, and the most that it may grow to at speed.
const LOOK: f32 = 1.2;
const FURTHEST_LOOK: f32 = 10.0;

/// The metres ahead that a body asks to have cleared.
const LANE: f32 = 0.35;

/// The gap within which others must heed a body that is not getting on. It takes in the lane.
const WIDE_BERTH: f32 = 0.4;

/// Metres a second at which a body with no pace of its own steps aside and comes back.
const SHUFFLE: f32 = 1.4;

/// Seconds that a body waits after giving way before it goes back.
const LINGER: f32 = 0.7;

/// Seconds held up beside those who stand at the goal, after which a body stops there.
const SETTLE: f32 = 0.8;

/// Seconds that a jam lasts before its leader lets others go first, and for how long it does.
const DEADLOCK: f32 = 1.5;
const DEFERENCE: f32 = 20.0;

/// The stretch that a walker wants cleared.
pub(super) fn lane_of(heading: Vec2, speed: f32, metres_to_go: f32) -> Vec2 {
    heading * least(least(metres_to_go, LANE), greatest(speed, 0.1))
}

fn pace(body: &Body) -> f32 {
    if body.mode == Mode::Walking { greatest(body.speed, SHUFFLE) } else { SHUFFLE }
}

impl Surround<'_> {
    /// A solid body's entry in the crowd's grid.
    #[inline(always)]
    pub fn entry(&self, slot: u32, body: &Body, manners: &Manners, point: Vec2, velocity: Vec2) -> Entry {
        let (walking, seconds) = (body.mode == Mode::Walking, self.seconds_of_move(body));
        let is_fixed = body.mode == Mode::Hosted || (body.mode == Mode::Resting && body.anchored);
        let mut look = 0.0;
        if !is_fixed && self.since_look(slot, body) == 0 {
            look = if walking || manners.home.is_some() { LOOK } else { LANE + 0.1 };
            look = least(greatest(look, 2.0 * pace(body) * seconds), FURTHEST_LOOK);
        }
        let is_steady = walking & (body.gait == Gait::Steady);
        let is_getting_on = is_steady || (walking && manners.is_getting_on());
        // With the narrower berth, neither can reach the other in one move.
        let berth = if is_getting_on { 2.0 * body.speed * seconds } else { WIDE_BERTH };
        Entry { point, radius: body.radius, berth, velocity, look: if is_steady { look } else { -look }, slot }
    }
}

impl<'a> Walker<'a> {
    /// Takes a step with avoidance on.
    pub fn step_among(&mut self, crowd: &Crowd, last_velocity: Vec2) {
        let since_look = self.surround.since_look(self.slot, self.body);
        if since_look > 0 {
            return self.step_unseeing(since_look, last_velocity);
        }
        let mut neighbours = Neighbours::new();
        crowd.neighbours(self.slot, *self.position, self.body.radius, &mut neighbours);
        let neighbours = &mut neighbours[..];
        let walking = self.body.mode == Mode::Walking;
        let point = flat(*self.position);
        let rank = self.manners.own_rank(self.slot, self.body, point);
        let own_velocity = if self.manners.borrowed.take().is_some() { Vec2::ZERO } else { last_velocity };
        self.manners.lane = Vec2::ZERO;
        let way_left = self.body.way_left(point);

        if walking {
            self.manners.join_stream(self.body, point, neighbours);
        }

        let mut pushed = None;
        if !self.body.anchored && neighbours.first().is_some_and(|nearest| nearest.gap() < WIDE_BERTH) {
            pushed = self.part(last_velocity, neighbours).or_else(|| self.give_way(rank, own_velocity, neighbours));
        }
        if pushed.is_none() && self.manners.is_blocked() {
            neighbours.iter_mut().filter(|it| !it.figure.fixed).for_each(|it| it.contact *= SQUEEZE);
        }
        let aside = pushed.or_else(|| walking.then(|| self.make_headway(rank, last_velocity, neighbours)).flatten());
        let steps = f32::from(self.surround.steps_of_move(self.body));
        if let Some((stance, to)) = aside {
            let to = if steps > 1.0 { stance.slide((to.point - stance.spot.point) / steps) } else { to };
            self.move_aside(stance, to, pushed.is_none());
        }
        let gait = std::mem::replace(&mut self.body.gait, if aside.is_some() { Gait::Aside } else { Gait::Wary });
        let mut is_held_up = pushed.is_some();
        if self.body.mode == Mode::Walking {
            let gain = steps * (way_left - self.body.way_left(flat(*self.position)));
            self.take_stock(gait, gain, neighbours);
            is_held_up |= gain < 0.5 * self.body.speed * self.surround.seconds_of_move(self.body);
            if let Some((stance, _)) = aside {
                self.mend_route(stance);
            }
            self.judge_progress(rank, neighbours);
        } else if self.body.mode != Mode::Waiting {
            self.think_of_home(pushed.is_some(), neighbours);
        }
        if self.body.steering_period > 1 {
            let is_clear = self.body.gait == Gait::Steady || neighbours.first().is_none_or(|it| it.gap() > WIDE_BERTH);
            self.body.pressed = !is_clear && (is_held_up || self.body.pressed);
        }
    }

    /// Takes a step between two looks: on with the move that the last one chose, or else along the route.
    fn step_unseeing(&mut self, since_look: u8, last_velocity: Vec2) {
        // What it will see at its next look is not known yet.
        self.report.stirring = true;
        if self.body.gait == Gait::Aside && since_look < self.surround.steps_of_move(self.body) {
            if let Some(stance) = self.stance().filter(|_| last_velocity != Vec2::ZERO) {
                let by = last_velocity.clamp_length_max(pace(self.body)) * self.surround.seconds;
                self.move_aside(stance, stance.slide(by), false);
                if self.body.mode == Mode::Walking {
                    self.mend_route(stance);
                }
            }
        } else if self.body.mode == Mode::Walking {
            self.follow_route();
        }
    }

    /// Takes note of what a walker's move gained, and makes it steady if it is getting on along its route.
    fn take_stock(&mut self, last_gait: Gait, gain: f32, neighbours: &[Neighbour]) {
        let seconds = self.surround.seconds_of_move(self.body);
        let stride = self.body.speed * seconds;
        let has_lane = neighbours.is_empty() || self.manners.lane != Vec2::ZERO;
        let is_free = self.body.gait == Gait::Wary && gain > 0.9 * stride && has_lane;
        if !(is_free && last_gait == Gait::Steady) {
            self.manners.record(gain, stride, seconds, neighbours);
        }
        if is_free && self.manners.calm_down() {
            (self.body.gait, self.manners.lane) = (Gait::Steady, Vec2::ZERO);
        }
    }

    /// The metres that the body may go in one move aside.
    fn stride(&self) -> f32 {
        pace(self.body) * self.surround.seconds_of_move(self.body)
    }

    /// Where the body is on its navmesh. One that is off it gets the way back on.
    fn stance(&self) -> Option<Stance<'a>> {
        let (radius, point) = (self.body.radius, flat(*self.position));
        let Some(view) = self.surround.view else {
            return Some(Stance { spot: Spot { polygon: NONE, point }, radius, ground: None });
        };
        let mesh = view.level.mesh(radius);
        let spot = locate(mesh, self.body, *self.position).or_else(|| view.footing(mesh, *self.position))?;
        Some(Stance { spot, radius, ground: Some((view, mesh)) })
    }

    fn leave_home(&mut self) {
        // One place in a huddle is as good as another.
        if matches!(self.body.mode, Mode::Resting | Mode::Halting)
            && !self.manners.gathered
            && self.manners.home.is_none()
        {
            self.manners.home = Some(Home { position: *self.position, facing: *self.facing });
        }
    }

    /// Moves out of any bodies that this one overlaps.
    fn part(&mut self, last_velocity: Vec2, neighbours: &[Neighbour]) -> Option<(Stance<'a>, Spot)> {
        let overlaps = |neighbour: &&Neighbour| neighbour.distance < OVERLAPPING * neighbour.contact;
        let deepest = neighbours.iter().find(overlaps)?;
        self.report.stirring = true;
        let stance = self.stance()?;
        let push: Vec2 = neighbours.iter().filter(overlaps).map(|it| it.toward * it.gap()).sum();
        let stride = self.stride();
        let mut by = push.clamp_length_max(stride);
        // Deep in a pile the pushes cancel out. Keeping on as it was going gets a body to the edge.
        if neighbours.iter().filter(overlaps).count() > 3 {
            by = (0.15 * by + last_velocity.normalize_or_zero() * stride).normalize_or_zero() * stride;
        }
        let others = neighbours.iter().filter(|it| !overlaps(it));
        // Straight away from the other may be straight into a wall.
        if stance.slide(by).point.distance(stance.spot.point) < 0.5 * by.length() {
            by = stance.escape(deepest, Vec2::ZERO, neighbours, |it| it.figure.fixed) * by.length();
        }
        // Bodies that were put on one spot cannot all go back to it, but one that a player walked into can.
        if deepest.figure.fixed {
            self.leave_home();
        }
        self.manners.borrowed = Some(Rank::parting(self.slot));
        self.manners.lane = by.normalize_or_zero() * 0.5 * LANE;
        Some((stance, stance.safe_move(by, others)))
    }

    /// Gets out of the lane of the highest-ranking body that wants it, if any does.
    fn give_way(&mut self, rank: Rank, own_velocity: Vec2, neighbours: &[Neighbour]) -> Option<(Stance<'a>, Spot)> {
        let point = flat(*self.position);
        let walking = self.body.mode == Mode::Walking;
        let preferred = if walking { (self.body.corner - point).normalize_or_zero() } else { Vec2::ZERO };
        let speed = if walking { self.body.speed } else { SHUFFLE };
        let pushes = |it: &&Neighbour| {
            // One that is getting on, and away from the pusher, is best left to it.
            if own_velocity.dot(it.toward) < -0.2 * speed.max(0.1) && it.figure.rank.class != Class::Parting {
                return false;
            }
            let stays_put = it.figure.rank.class == Class::Returning && rank.class == Class::Standing;
            it.figure.rank < rank && it.figure.rank.slot != self.slot && !stays_put && is_in_lane(it, point)
        };
        let pusher =
            neighbours.iter().take_while(|it| it.gap() < WIDE_BERTH).filter(pushes).min_by_key(|it| it.figure.rank)?;
        let borrowed = pusher.figure.rank.passed_on()?;
        let stance = self.stance()?;
        let direction = stance.escape(pusher, preferred, neighbours, |it| it.figure.fixed || it.figure.rank < borrowed);
        if borrowed.class != Class::Parting {
            self.leave_home();
        }
        (self.manners.borrowed, self.manners.lane) = (Some(borrowed), direction * 0.6 * LANE);
        // Brushed by the edge of a lane, it need not leap.
        let from = pusher.figure.point;
        let depth = pusher.contact - distance_to_segment(from, from + pusher.figure.lane, point);
        let by = direction * self.stride().min(depth + 0.01);
        Some((stance, stance.safe_move(by, neighbours.iter())))
    }

    /// Whether a neighbour stands at this body's goal, or in the huddle around it.
    fn is_at_goal(&self, neighbour: &Neighbour) -> bool {
        let reach = SNUG * neighbour.contact + self.body.within;
        let places = [neighbour.figure.home, neighbour.figure.gathered_at];
        neighbour.figure.standing && places.iter().any(|place| place.distance(self.body.goal) < reach)
    }

    /// Walks on along the route, or returns the dodge to make in place of that.
    fn make_headway(
        &mut self,
        rank: Rank,
        last_velocity: Vec2,
        neighbours: &[Neighbour],
    ) -> Option<(Stance<'a>, Spot)> {
        let (point, seconds) = (flat(*self.position), self.surround.seconds_of_move(self.body));
        let (heading, distance) = (self.body.corner - point).normalize_and_length();
        if neighbours.is_empty() {
            self.follow_route();
            return None;
        }
        let regard = |it: &Neighbour| {
            if self.is_at_goal(it) || (it.figure.standing && (it.figure.fixed || self.body.returning)) {
                if it.figure.velocity == Vec2::ZERO { Regard::Stays } else { Regard::Precedes }
            } else if it.figure.fixed || (it.figure.rank < rank && it.figure.rank.slot != self.slot) {
                Regard::Precedes
            } else {
                Regard::Yields
            }
        };
        let way_left = self.body.way_left(point);
        let to_go = (way_left - self.body.within).max(0.01);
        let preferred = heading * self.body.speed;
        let horizon = horizon(self.body.speed, to_go);
        // Once dodging has got it nowhere, it keeps to its route and has the others move.
        let insists =
            self.manners.is_blocked() && neighbours.iter().all(|it| it.gap() > 0.2 || regard(it) == Regard::Yields);
        let threatened = !insists && neighbours.iter().any(|it| is_threat(it, preferred, horizon));
        let stance = threatened.then(|| self.stance()).flatten();
        let dodge = stance.and_then(|stance| stance.dodge(preferred, last_velocity, horizon, neighbours, regard));
        let velocity = dodge.unwrap_or(preferred);
        let lane = lane_of(velocity.normalize_or_zero(), velocity.length(), to_go);
        // No one is turned out of the place that they came to first.
        let evicts = |it: &Neighbour| self.is_at_goal(it) && (it.figure.point - point).distance(lane) < it.contact;
        self.manners.lane = if neighbours.iter().any(evicts) { Vec2::ZERO } else { lane };

        let stride = (self.body.speed * seconds).min(way_left);
        let turning = (stride - distance).max(0.0);
        let has_room = |it: &Neighbour| (stride - turning) * heading.dot(it.toward) + turning <= allowance(it);
        let is_free = dodge.is_none() && neighbours.iter().all(has_room);
        let Some(stance) = (!is_free).then(|| stance.or_else(|| self.stance())).flatten() else {
            self.follow_route();
            return None;
        };
        if self.body.careful
            && let Some((view, mesh)) = stance.ground
        {
            let room = self.room_before_door(view, mesh, stance.spot, heading, distance);
            if room < stride {
                return Some((stance, stance.spot));
            }
        }
        Some((stance, stance.safe_move((velocity * seconds).clamp_length_max(stride), neighbours.iter())))
    }

    fn move_aside(&mut self, stance: Stance, to: Spot, by_choice: bool) {
        let (from, seconds) = (flat(*self.position), self.surround.seconds);
        let stride = pace(self.body) * seconds;
        if from.distance(stance.spot.point) > stride {
            *self.position = lifted(from.move_towards(stance.spot.point, stride), self.position.y);
        } else if to.point != from {
            self.body.polygon = to.polygon;
            self.body.entering = false;
            *self.position = match stance.ground {
                Some((view, mesh)) => view.level.on_floor(mesh, to),
                None => lifted(to.point, self.position.y),
            };
        }
        *self.velocity = (flat(*self.position) - from) / seconds;
        // A body that is jostled or only shuffles keeps looking where it was.
        if by_choice && self.velocity.length() > 0.5 * self.body.speed {
            *self.facing = self.velocity.normalize_or(*self.facing);
        }
    }

    /// Whether a neighbour has been driven onto this body's goal, and has nowhere further to go.
    fn is_cornered_at_goal(&self, neighbour: &Neighbour) -> bool {
        let on_goal = neighbour.figure.point.distance(self.body.goal) < neighbour.contact + self.body.within;
        neighbour.figure.standing && on_goal && neighbour.gap() < 0.1 && self.manners.held > DEADLOCK
    }

    /// Ends a walk that can go no further.
    fn judge_progress(&mut self, rank: Rank, neighbours: &[Neighbour]) {
        let beside_goal = |it: &Neighbour| {
            let covers = it.figure.point.distance(self.body.goal) + self.body.within < SNUG * it.contact;
            self.is_at_goal(it) && (it.gap() < 0.1 && covers || self.manners.held > SETTLE * (1.0 + 3.0 * it.gap()))
        };
        if self.body.mode != Mode::Walking {
            return;
        }
        let this_side = |it: &Neighbour| {
            self.surround
                .view
                .is_none_or(|view| view.touches(*self.position, lifted(it.figure.point, it.figure.height)))
        };
        let crowds =
            |it: &Neighbour| it.figure.standing && (beside_goal(it) || self.is_cornered_at_goal(it)) && this_side(it);
        if neighbours.iter().any(crowds) && !self.trip.wants_path {
            self.finish(BodyEvent::Crowded);
        } else if self.manners.is_stuck() {
            self.finish(BodyEvent::Stuck);
        } else if self.manners.held > DEADLOCK
            && self.manners.jammed_for(DEADLOCK)
            && neighbours.iter().any(|it| it.gap() < 0.25 && it.figure.rank.slot == rank.slot && !it.figure.standing)
        {
            // Those who give way to it have nowhere to go, as in a dead end. They must come out first.
            self.manners.deferring = DEFERENCE;
            self.manners.held = 0.0;
        }
    }

    /// Starts back to where the body stood, once it has been left alone and the place is free.
    fn think_of_home(&mut self, pushed: bool, neighbours: &[Neighbour]) {
        let Some(home) = self.manners.home else { return };
        self.report.stirring = true;
        let seconds = self.surround.seconds_of_move(self.body);
        self.manners.left_alone = if pushed { 0.0 } else { self.manners.left_alone + seconds };
        let in_the_way = |it: &Neighbour| {
            let clearance = if it.figure.standing { SNUG * it.contact } else { it.contact + LANE };
            it.figure.point.distance(flat(home.position)) < clearance
        };
        if self.manners.left_alone < LINGER || neighbours.iter().any(in_the_way) {
            return;
        }
        *self.manners = Manners::at_home(home);
        (self.body.goal, self.trip.goal_height, self.body.within) = (flat(home.position), home.position.y, 0.0);
        (self.body.speed, self.body.returning, self.trip.stalled) = (SHUFFLE, true, 0.0);
        self.lose_route();
    }
}
