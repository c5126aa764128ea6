//! Who gives way to whom, and how long a body has been held up.
//!
//! The body with the least way left to go has the right of way. Winning brings it nearer and pushes the loser further,
//! so a contest does not swing back and forth. A body that gives way takes on the rank of the one that it gives way
//! to, and so can clear those behind it in turn. Time lost counts as way made good, so that no one waits for ever.

use glam::{Vec2, Vec3};

use super::avoid::lane_of;
use super::neighbours::{Figure, Neighbour};
use super::walk::PATIENCE;
use super::{Body, Gait, Mode};
use crate::geometry::{flat, greatest, least};

/// Seconds that a body queues without once getting further than it has been, before it gives up.
const LONGEST_QUEUE: f32 = 240.0;

/// Metres gained that count as progress.
const PROGRESS: f32 = 0.1;

/// The most bodies through which a push is passed on.
const LONGEST_PUSH: u8 = 40;

/// A lower rank has the right of way. The slot breaks ties.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Rank {
    pub class: Class,
    pub centimetres: i32,
    pub slot: u32,
    pub pushes: u8,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Class {
    /// It overlaps another, and needs room to get clear.
    Parting,
    Anchored,
    Walking,
    /// It had the right of way and got nowhere, so it lets the others try.
    Deferring,
    Returning,
    #[default]
    Standing,
}

impl Rank {
    pub fn parting(slot: u32) -> Self {
        Self { class: Class::Parting, slot, ..Self::default() }
    }

    /// The rank of a body that gives way to this one, unless the push has come too far already.
    pub fn passed_on(self) -> Option<Self> {
        (self.pushes < LONGEST_PUSH).then_some(Self { pushes: self.pushes.wrapping_add(1), ..self })
    }
}

/// Where a body stood before it stepped aside.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Home {
    pub position: Vec3,
    pub facing: Vec2,
}

/// What avoidance remembers of a body.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Manners {
    /// The stretch that it wants cleared, from its centre. That of a steady walker follows from its route.
    pub lane: Vec2,
    /// The rank that it has taken on, while it gives way.
    pub borrowed: Option<Rank>,
    pub home: Option<Home>,
    /// Seconds since it last had to give way.
    pub left_alone: f32,
    /// Whether it stopped short of its last goal because others were there.
    pub gathered: bool,
    /// Seconds for which it has yet to let others go first.
    pub deferring: f32,
    /// Metres that count as made good: for time lost on this trip, or for going with those who rank higher.
    pub credit: f32,
    /// Metres behind the furthest that it has been, and seconds since it was there.
    pub behind: f32,
    pub queued: f32,
    /// Metres gained since it last made progress or gave way, and seconds since then.
    pub gained: f32,
    pub held: f32,
    /// Seconds since it, or anyone in the same queue, made progress.
    pub jammed: f32,
}

impl Manners {
    /// A fresh start on the way back to `home`.
    pub fn at_home(home: Home) -> Self {
        Self { home: Some(home), ..Self::default() }
    }

    fn place(&self, body: &Body, point: Vec2) -> f32 {
        body.way_left(point) - self.credit
    }

    /// Takes on the best place of those close by who go the same way, allowing for who is in front.
    ///
    /// So a queue is served from its front, and keeps the doorway until it has gone through.
    pub fn join_stream(&mut self, body: &Body, point: Vec2, neighbours: &[Neighbour]) {
        let heading = (body.corner - point).normalize_or_zero();
        for neighbour in
            neighbours.iter().take_while(|it| it.gap() < 0.6).filter(|it| it.figure.heading.dot(heading) > 0.4)
        {
            let behind = (heading + neighbour.figure.heading).normalize().dot(neighbour.toward);
            // The toll keeps a place from getting better by being handed round a ring.
            let place = neighbour.figure.place + (behind + 0.6) * neighbour.distance;
            self.credit = self.credit.max(body.way_left(point) - place);
        }
    }

    /// The rank of a body in its own right.
    pub fn own_rank(&self, slot: u32, body: &Body, point: Vec2) -> Rank {
        let class = match body.mode {
            Mode::Walking | Mode::Waiting if body.returning => Class::Returning,
            Mode::Walking if body.anchored => Class::Anchored,
            Mode::Walking if self.deferring > 0.0 => Class::Deferring,
            Mode::Walking => Class::Walking,
            _ => return Rank { slot, ..Rank::default() },
        };
        let centimetres = (self.place(body, point) * 100.0) as i32;
        Rank { class, centimetres, slot, pushes: 0 }
    }

    pub fn figure(&self, slot: u32, body: &Body, position: Vec3, velocity: Vec2) -> Figure {
        let point = flat(position);
        let walking = body.mode == Mode::Walking;
        let home = self.home.map_or(point, |home| flat(home.position));
        let (heading, distance) = (body.corner - point).normalize_and_length();
        let heading = if walking && distance > 0.0 { heading } else { Vec2::ZERO };
        let to_go = (distance + body.beyond - body.within).max(0.01);
        Figure {
            slot,
            point,
            height: position.y,
            radius: body.radius,
            velocity,
            lane: if walking && body.gait == Gait::Steady { lane_of(heading, body.speed, to_go) } else { self.lane },
            elbows: self.lane != Vec2::ZERO
                && if self.borrowed.is_some() { velocity.length() < 0.05 } else { self.is_blocked() },
            heading: if body.returning { Vec2::ZERO } else { heading },
            place: self.place(body, point),
            rank: self.borrowed.unwrap_or_else(|| self.own_rank(slot, body, point)),
            jammed: if walking { self.jammed } else { f32::INFINITY },
            fixed: body.anchored || body.mode == Mode::Hosted,
            standing: body.returning || !(walking || body.mode == Mode::Waiting),
            home,
            gathered_at: if self.gathered { body.goal } else { home },
        }
    }

    /// Takes note of a step that could have gained `stride` metres and did gain `gain`.
    pub fn record(&mut self, gain: f32, stride: f32, seconds: f32, neighbours: &[Neighbour]) {
        self.deferring = greatest(self.deferring - seconds, 0.0);
        self.credit += 0.5 * least(greatest(stride - gain, 0.0), stride);
        // A slow body gains little in the time allowed, so less is asked of it.
        let enough = least(0.25 * stride / seconds, PROGRESS);
        (self.behind, self.queued) = (self.behind - gain, self.queued + seconds);
        if self.behind < -enough {
            (self.behind, self.queued) = (0.0, 0.0);
        }
        // Each link adds a little, so that two bodies cannot keep each other's hopes up.
        let queue = neighbours.iter().map(|it| it.figure.jammed + 0.05).fold(self.jammed, least);
        (self.gained, self.held, self.jammed) = (self.gained + gain, self.held + seconds, queue + seconds);
        if self.gained > enough {
            (self.gained, self.held, self.jammed) = (0.0, 0.0, 0.0);
        } else if self.borrowed.is_some() {
            (self.gained, self.held) = (self.gained.max(0.0), 0.0);
        }
    }

    /// Whether it makes progress, and pushes no one aside on behalf of another.
    pub fn is_getting_on(&self) -> bool {
        self.held < 0.2 && self.borrowed.is_none()
    }

    /// If it has just made progress and has no ground to make up, forgets that it was held up and returns true.
    pub fn calm_down(&mut self) -> bool {
        let is_calm = self.held < 0.1 && self.behind <= 0.0 && self.deferring == 0.0;
        if is_calm {
            (self.behind, self.queued, self.gained, self.held, self.jammed) = (0.0, 0.0, 0.0, 0.0, 0.0);
        }
        is_calm
    }

    /// Whether it has been getting nowhere for long enough that good manners will not do.
    pub fn is_blocked(&self) -> bool {
        self.jammed > 0.7 && self.held > 0.7
    }

    /// Whether the whole queue has stood still for this many seconds.
    pub fn jammed_for(&self, seconds: f32) -> bool {
        self.jammed > seconds
    }

    pub fn is_stuck(&self) -> bool {
        self.jammed > PATIENCE || self.queued > LONGEST_QUEUE
    }
}
