//! The state that avoidance keeps for each body: who gives way to whom, and how long a body has been held up.
//!
//! The body with the shortest distance left has the right of way. Winning brings it nearer to its goal and pushes the
//! loser further, so a contest does not swing back and forth. A body that gives way inherits the rank of the body that
//! it gives way to, and so can clear the bodies behind it in turn. Time lost counts as distance covered, so that no
//! body waits for ever.

use glam::{Vec2, Vec3};

use super::body::{AvoidanceMode, Body, Mode, STUCK_TIMEOUT};
use super::neighbours::{BodySnapshot, Neighbour};
use super::rank::{Rank, RankClass};
use super::steer::lane_of;
use crate::geometry::{fast_max, fast_min, flat};

/// The seconds that a body may queue without beating its best progress before it gives up.
const MAX_QUEUE_TIME: f32 = 240.0;

/// The metres that a body must gain for that to count as progress.
const MIN_PROGRESS: f32 = 0.1;

/// A walker that standing bodies hold up first asks for a detour after this many seconds, and then at this interval.
const FIRST_DETOUR: f32 = 0.5;
const DETOUR_INTERVAL: f32 = 1.5;

/// The pose that a body had before it stepped aside.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Home {
    pub position: Vec3,
    pub facing: Vec2,
}

/// The state that avoidance keeps for one body.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct YieldState {
    /// The lane that the body wants cleared, as an offset from its centre. A cruising walker's lane is derived from its
    /// route instead.
    pub lane: Vec2,
    /// The rank that the body has inherited while it gives way.
    pub inherited_rank: Option<Rank>,
    pub home: Option<Home>,
    /// The seconds since the body last had to give way.
    pub time_undisturbed: f32,
    /// Whether the body stopped short of its last goal because others were there.
    pub stopped_in_crowd: bool,
    /// The seconds for which the body must still let others go first.
    pub defer_time: f32,
    /// The metres that count as already covered, for time lost on this trip or for moving with bodies that rank higher.
    pub credit: f32,
    /// The metres that the body is behind its best progress, and the seconds since it was there.
    pub behind: f32,
    pub time_queued: f32,
    /// The metres gained since the body last made progress or gave way, and the seconds since then.
    pub gained: f32,
    pub time_held: f32,
    /// The seconds since the body, or any body in the same queue, made progress.
    pub time_jammed: f32,
}

impl YieldState {
    /// Returns a fresh state for the walk back to `home`.
    pub fn at_home(home: Home) -> Self {
        Self { home: Some(home), ..Self::default() }
    }

    fn queue_position(&self, body: &Body, point: Vec2) -> f32 {
        body.distance_left(point) - self.credit
    }

    /// Adopts the best queue position of the nearby bodies that go the same way, allowing for which is in front.
    ///
    /// As a result a queue is served from its front, and keeps a doorway until the whole queue has gone through.
    pub fn join_queue(&mut self, body: &Body, point: Vec2, neighbours: &[Neighbour]) {
        let heading = (body.corner - point).normalize_or_zero();
        for neighbour in
            neighbours.iter().take_while(|it| it.gap() < 0.6).filter(|it| it.snapshot.heading.dot(heading) > 0.4)
        {
            let behind = (heading + neighbour.snapshot.heading).normalize().dot(neighbour.toward);
            // The 0.6 is a penalty that stops a position from improving as it is passed round a ring of bodies.
            let queue_position = neighbour.snapshot.queue_position + (behind + 0.6) * neighbour.distance;
            self.credit = self.credit.max(body.distance_left(point) - queue_position);
        }
    }

    /// Returns a body's own rank, ignoring any that it has inherited.
    pub fn own_rank(&self, slot: u32, body: &Body, point: Vec2) -> Rank {
        let class = match body.mode {
            Mode::Walking | Mode::Waiting if body.returning => RankClass::Returning,
            Mode::Walking if body.anchored => RankClass::Anchored,
            Mode::Walking if self.defer_time > 0.0 => RankClass::Deferring,
            Mode::Walking => RankClass::Walking,
            _ => return Rank { slot, ..Rank::default() },
        };
        let centimetres = (self.queue_position(body, point) * 100.0) as i32;
        Rank { class, centimetres, slot, pushes: 0 }
    }

    pub fn snapshot(&self, slot: u32, body: &Body, position: Vec3, velocity: Vec2) -> BodySnapshot {
        let point = flat(position);
        let walking = body.mode == Mode::Walking;
        let home = self.home.map_or(point, |home| flat(home.position));
        let (heading, distance) = (body.corner - point).normalize_and_length();
        let heading = if walking && distance > 0.0 { heading } else { Vec2::ZERO };
        let to_go = (distance + body.length_after_corner - body.within).max(0.01);
        BodySnapshot {
            slot,
            point,
            height: position.y,
            radius: body.radius,
            velocity,
            lane: if walking && body.avoidance == AvoidanceMode::Cruising {
                lane_of(heading, body.speed, to_go)
            } else {
                self.lane
            },
            needs_side_room: self.lane != Vec2::ZERO
                && if self.inherited_rank.is_some() { velocity.length() < 0.05 } else { self.is_blocked() },
            heading: if body.returning { Vec2::ZERO } else { heading },
            queue_position: self.queue_position(body, point),
            rank: self.inherited_rank.unwrap_or_else(|| self.own_rank(slot, body, point)),
            time_jammed: if walking { self.time_jammed } else { f32::INFINITY },
            fixed: body.anchored || body.mode == Mode::Hosted,
            standing: body.returning || !(walking || body.mode == Mode::Waiting),
            home,
            crowded_goal: if self.stopped_in_crowd { body.goal } else { home },
        }
    }

    /// Records a step that could have gained `stride` metres and did gain `gain`.
    pub fn record(&mut self, gain: f32, stride: f32, seconds: f32, neighbours: &[Neighbour]) {
        self.defer_time = fast_max(self.defer_time - seconds, 0.0);
        self.credit += 0.5 * fast_min(fast_max(stride - gain, 0.0), stride);
        // A slow body gains little in the time allowed, so its threshold is lower.
        let enough = fast_min(0.25 * stride / seconds, MIN_PROGRESS);
        (self.behind, self.time_queued) = (self.behind - gain, self.time_queued + seconds);
        if self.behind < -enough {
            (self.behind, self.time_queued) = (0.0, 0.0);
        }
        // Each link adds a little time, so that two jammed bodies cannot keep resetting each other's timers.
        let queue = neighbours.iter().map(|it| it.snapshot.time_jammed + 0.05).fold(self.time_jammed, fast_min);
        (self.gained, self.time_held, self.time_jammed) =
            (self.gained + gain, self.time_held + seconds, queue + seconds);
        if self.gained > enough {
            (self.gained, self.time_held, self.time_jammed) = (0.0, 0.0, 0.0);
        } else if self.inherited_rank.is_some() {
            (self.gained, self.time_held) = (self.gained.max(0.0), 0.0);
        }
    }

    /// Returns whether the body is making progress and is not giving way.
    pub fn is_progressing(&self) -> bool {
        self.time_held < 0.2 && self.inherited_rank.is_none()
    }

    /// Resets the timers and returns true if the body has just made progress and has no lost ground to make up.
    pub fn reset_if_clear(&mut self) -> bool {
        let is_calm = self.time_held < 0.1 && self.behind <= 0.0 && self.defer_time == 0.0;
        if is_calm {
            (self.behind, self.time_queued, self.gained, self.time_held, self.time_jammed) = (0.0, 0.0, 0.0, 0.0, 0.0);
        }
        is_calm
    }

    /// Returns whether the body has been stalled for so long that it must squeeze past others or push them.
    pub fn is_blocked(&self) -> bool {
        self.time_jammed > 0.7 && self.time_held > 0.7
    }

    /// Returns whether a move that took this many seconds has brought the time for another try at a detour.
    pub fn is_detour_due(&self, seconds: f32) -> bool {
        let tries = |time_held: f32| ((time_held - FIRST_DETOUR) / DETOUR_INTERVAL).floor();
        self.time_held >= FIRST_DETOUR && tries(self.time_held) > tries((self.time_held - seconds).max(0.0))
    }

    /// Returns whether the body has been held up for so long that whoever could have stepped aside has done so.
    pub fn has_waited_for_room(&self) -> bool {
        self.time_held >= FIRST_DETOUR + DETOUR_INTERVAL
    }

    /// Returns whether the whole queue has stood still for this many seconds.
    pub fn jammed_for(&self, seconds: f32) -> bool {
        self.time_jammed > seconds
    }

    pub fn is_stuck(&self) -> bool {
        self.time_jammed > STUCK_TIMEOUT || self.time_queued > MAX_QUEUE_TIME
    }
}
