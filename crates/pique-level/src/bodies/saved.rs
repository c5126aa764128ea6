//! The saved form of bodies: a head, a record for each slot, and the queue for paths.
//!
//! The records here are the layout. They hold what can affect a later step or a getter, and nothing else.

use glam::{Vec2, Vec3};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::manners::{Class, Home, Manners, Rank};
use super::routes::Routes;
use super::{Bodies, Body, FASTEST, Gait, Mode, PathCounters, SLOTS_PER_JOB, Trip};
use crate::bytes::{read, read_last, read_layout, require, write};
use crate::geometry::{NONE, Rect, flat, lifted};
use crate::level::{Level, RADIUS_RANGE};

const LAYOUT: u8 = 1;

/// A count above this could overflow later. No run gets near it.
const LARGEST_COUNT: u64 = 1 << 62;

/// The classes of rank, by their saved numbers.
const CLASSES: [Class; 6] =
    [Class::Parting, Class::Anchored, Class::Walking, Class::Deferring, Class::Returning, Class::Standing];

/// The gaits, likewise.
const GAITS: [Gait; 3] = [Gait::Wary, Gait::Steady, Gait::Aside];

#[derive(Serialize, Deserialize)]
struct Head {
    slots: u32,
    steps: u64,
    lockings: u64,
    /// Requests, searches, work and the longest wait.
    counters: [u64; 4],
}

#[derive(Serialize, Deserialize)]
struct SlotRecord {
    position: [f32; 3],
    facing: [f32; 2],
    body: Option<BodyRecord>,
}

#[derive(Serialize, Deserialize)]
struct BodyRecord {
    radius: f32,
    anchored: bool,
    solid: bool,
    steering_period: u8,
    pressed: bool,
    gait: u8,
    velocity: Option<[f32; 2]>,
    /// The polygon that it was last in, plus 1. It settles which side of a shared edge the body is on, and counts
    /// only while the body is in it, so any number is safe.
    polygon: u32,
    doing: Doing,
    manners: Option<MannersRecord>,
}

#[derive(Serialize, Deserialize)]
enum Doing {
    Hosted,
    /// `gathered_at` is the goal that it stopped short of because others were there.
    Standing {
        halting: bool,
        gathered_at: Option<[f32; 2]>,
    },
    Waiting(Errand),
    Walking(Errand, RouteRecord),
}

#[derive(Serialize, Deserialize)]
struct Errand {
    /// `None` if it was not finite.
    goal: Option<[f32; 3]>,
    within: f32,
    speed: f32,
    returning: bool,
    stalled: f32,
}

#[derive(Serialize, Deserialize)]
struct RouteRecord {
    /// In the order in which they are reached.
    corners: SmallVec<[[f32; 2]; 12]>,
    beyond: f32,
    end_height: f32,
    careful: bool,
    entering: bool,
    out_of_date: bool,
}

#[derive(Serialize, Deserialize)]
struct MannersRecord {
    lane: [f32; 2],
    /// Class, centimetres, slot and pushes.
    borrowed: Option<(u8, i32, u32, u8)>,
    /// Position and facing.
    home: Option<([f32; 3], [f32; 2])>,
    /// Seconds: left alone, deferring, queued, held and jammed.
    timers: [Option<f32>; 5],
    /// Metres: credit, behind and gained.
    progress: [Option<f32>; 3],
}

/// Each slot that waits for a path, oldest first, with the steps that it has waited.
type QueueRecord = Vec<(u32, u64)>;

fn number_in<T: PartialEq>(list: &[T], item: T) -> u8 {
    list.iter().take_while(|&other| *other != item).count() as u8
}

fn unless_zero(number: f32) -> Option<f32> {
    (number.to_bits() != 0).then_some(number)
}

fn finite(what: &str, numbers: &[f32]) -> Result<(), String> {
    if numbers.iter().all(|it| it.is_finite()) { Ok(()) } else { Err(format!("its {what} is not finite")) }
}

fn pose(position: [f32; 3], facing: [f32; 2]) -> Result<(Vec3, Vec2), String> {
    finite("position", &position)?;
    require((Vec2::from(facing).length() - 1.0).abs() < 0.1, "its facing is not a direction")?;
    Ok((position.into(), facing.into()))
}

impl Bodies {
    /// The bodies as bytes, which are the same on every target. [`events`](Self::events) and
    /// [`moved`](Self::moved) are left out.
    pub fn to_saved(&self) -> Vec<u8> {
        let PathCounters { requests, searches, work, longest_wait } = self.counters;
        let counters = [requests, searches, work, longest_wait];
        let head = Head { slots: self.slots() as u32, steps: self.steps, lockings: self.lockings, counters };
        let mut bytes = Vec::with_capacity(64 + 128 * self.slots());
        write(&mut bytes, &(LAYOUT, head));
        for slot in 0..self.slots() {
            let (position, facing) = (self.positions[slot].into(), self.facings[slot].into());
            write(&mut bytes, &SlotRecord { position, facing, body: self.record(slot) });
        }
        let queue: QueueRecord = self.queue.iter().map(|&(slot, asked)| (slot, self.steps - asked)).collect();
        write(&mut bytes, &queue);
        bytes
    }

    /// Reads and checks what [`to_saved`](Self::to_saved) wrote. The bodies go on exactly as the saved ones would.
    ///
    /// Set `level_changed` if the level's [`digest`](Level::digest) is not that of the saved one. Walkers then stop
    /// and ask for new paths.
    pub fn from_saved(bytes: &[u8], level: Option<&Level>, level_changed: bool) -> Result<Self, String> {
        // A new path is checked against the level as it is made, so the old corners may be anywhere.
        let area = level.filter(|_| !level_changed).map(|level| level.ground.area.grown(1.0));
        let mut bodies = Self::read(bytes, area).map_err(|cause| format!("cannot read the bodies: {cause}"))?;
        if level_changed {
            (0..bodies.slots() as u32).for_each(|slot| bodies.forget_route(slot));
        }
        Ok(bodies)
    }

    fn record(&self, slot: usize) -> Option<BodyRecord> {
        let (body, trip, manners) = (&self.bodies[slot], &self.trips[slot], &self.manners[slot]);
        let goal = lifted(body.goal, trip.goal_height);
        let errand = Errand {
            goal: goal.is_finite().then_some(goal.into()),
            within: body.within,
            speed: body.speed,
            returning: body.returning,
            stalled: trip.stalled,
        };
        let doing = match body.mode {
            Mode::Absent => return None,
            Mode::Hosted => Doing::Hosted,
            Mode::Resting | Mode::Halting => Doing::Standing {
                halting: body.mode == Mode::Halting,
                gathered_at: manners.gathered.then_some(body.goal.into()),
            },
            Mode::Waiting => Doing::Waiting(errand),
            Mode::Walking => Doing::Walking(
                errand,
                RouteRecord {
                    corners: self.route(slot as u32).map(Into::into).collect(),
                    beyond: body.beyond,
                    end_height: trip.end_height,
                    careful: body.careful,
                    entering: body.entering,
                    out_of_date: trip.wants_path,
                },
            ),
        };
        let velocity = self.velocities[slot].to_array();
        Some(BodyRecord {
            radius: body.radius,
            anchored: body.anchored,
            solid: body.solid,
            steering_period: body.steering_period,
            pressed: body.pressed,
            gait: number_in(&GAITS, body.gait),
            velocity: (velocity.map(f32::to_bits) != [0; 2]).then_some(velocity),
            polygon: body.polygon.wrapping_add(1),
            doing,
            manners: MannersRecord::of(manners),
        })
    }

    fn read(mut bytes: &[u8], area: Option<Rect>) -> Result<Self, String> {
        read_layout(&mut bytes, LAYOUT)?;
        let Head { slots, steps, lockings, counters } = read(&mut bytes)?;
        require(counters.iter().chain([&steps]).all(|&count| count <= LARGEST_COUNT), "a count is too large")?;
        let [requests, searches, work, longest_wait] = counters;
        let counters = PathCounters { requests, searches, work, longest_wait };
        let mut bodies = Self { steps, lockings, counters, ..Self::default() };
        for slot in 0..slots {
            let added = read(&mut bytes).and_then(|record| bodies.add(record, area));
            added.map_err(|cause| format!("slot {slot}: {cause}"))?;
        }
        for (slot, waited) in read_last::<QueueRecord>(bytes)? {
            let trip = bodies.trips.get_mut(slot as usize).filter(|trip| !trip.queued && waited <= steps);
            trip.ok_or_else(|| format!("slot {slot} cannot be where it is in the queue for paths"))?.queued = true;
            bodies.queue.push_back((slot, steps - waited));
        }
        match bodies.trips.iter().position(|trip| trip.wants_path && !trip.queued) {
            Some(slot) => Err(format!("slot {slot} waits for a path, but is not in the queue")),
            None => Ok(bodies),
        }
    }

    fn add(&mut self, record: SlotRecord, area: Option<Rect>) -> Result<(), String> {
        let slot = self.slots();
        self.grow_to(slot + 1);
        (self.positions[slot], self.facings[slot]) = pose(record.position, record.facing)?;
        let Some(record) = record.body else { return Ok(()) };
        let BodyRecord { radius, anchored, solid, steering_period, pressed, .. } = record;
        require(RADIUS_RANGE.contains(&radius), "its radius is out of range")?;
        require(steering_period > 0, "its steering period is 0")?;
        let velocity = record.velocity.unwrap_or_default();
        finite("velocity", &velocity)?;
        self.velocities[slot] = velocity.into();
        self.manners[slot] = record.manners.map_or(Ok(Manners::default()), MannersRecord::manners)?;

        let (body, trip) = (&mut self.bodies[slot], &mut self.trips[slot]);
        *body = Body {
            radius,
            anchored,
            solid,
            steering_period,
            pressed,
            polygon: record.polygon.wrapping_sub(1),
            ..*body
        };
        body.gait = *GAITS.get(usize::from(record.gait)).ok_or("its gait is of no known kind")?;
        body.mode = match record.doing {
            Doing::Hosted => Mode::Hosted,
            Doing::Standing { halting, gathered_at } => {
                finite("goal", &gathered_at.unwrap_or_default())?;
                body.goal = gathered_at.unwrap_or_default().into();
                self.manners[slot].gathered = gathered_at.is_some();
                if halting { Mode::Halting } else { Mode::Resting }
            }
            Doing::Waiting(errand) => {
                trip.wants_path = true;
                errand.restore(body, trip).map(|()| Mode::Waiting)?
            }
            Doing::Walking(errand, route) => {
                require(errand.goal.is_some() || route.out_of_date, "it has a route and no goal")?;
                let routes = &mut self.routes[slot / SLOTS_PER_JOB];
                errand.restore(body, trip).and(route.restore(body, trip, routes, area)).map(|()| Mode::Walking)?
            }
        };
        Ok(())
    }

    /// Drops what a body knows of its navmesh. A walker waits for a new path.
    pub(super) fn forget_route(&mut self, slot: u32) {
        let Some((body, _)) = self.parts(slot) else { return };
        (body.polygon, body.gait) = (NONE, Gait::Wary);
        if body.mode == Mode::Walking {
            body.mode = Mode::Waiting;
            self.request_path(slot);
        }
    }
}

impl Errand {
    fn restore(self, body: &mut Body, trip: &mut Trip) -> Result<(), String> {
        finite("goal", &self.goal.unwrap_or_default())?;
        require((0.0..=f32::MAX).contains(&self.within), "the distance to stop at is out of range")?;
        require((0.0..=FASTEST).contains(&self.speed), "its speed is out of range")?;
        require((0.0..=f32::MAX).contains(&self.stalled), "its time at a standstill is out of range")?;
        let goal = self.goal.map_or(Vec3::INFINITY, Vec3::from);
        (body.goal, trip.goal_height, trip.stalled) = (flat(goal), goal.y, self.stalled);
        (body.within, body.speed, body.returning) = (self.within, self.speed, self.returning);
        Ok(())
    }
}

impl RouteRecord {
    fn restore(self, body: &mut Body, trip: &mut Trip, routes: &mut Routes, area: Option<Rect>) -> Result<(), String> {
        finite("route", self.corners.as_flattened()).and(finite("route", &[self.beyond, self.end_height]))?;
        require(self.beyond >= 0.0, "its route has a negative length")?;
        let inside = |corner: &[f32; 2]| area.is_none_or(|area| area.holds((*corner).into()));
        require(self.corners.iter().all(inside), "its route leaves the level")?;
        trip.corners = routes.add(self.corners.into_iter().map(Vec2::from));
        body.corner = routes.pop(&mut trip.corners).ok_or("its route is empty")?;
        (body.beyond, body.careful, body.entering) = (self.beyond, self.careful, self.entering);
        (trip.end_height, trip.wants_path) = (self.end_height, self.out_of_date);
        Ok(())
    }
}

impl MannersRecord {
    fn of(manners: &Manners) -> Option<Self> {
        let Manners {
            lane, borrowed, home, left_alone, deferring, credit, behind, queued, gained, held, jammed, ..
        } = *manners;
        (Manners { gathered: false, ..*manners } != Manners::default()).then(|| Self {
            lane: lane.into(),
            borrowed: borrowed.map(|rank| (number_in(&CLASSES, rank.class), rank.centimetres, rank.slot, rank.pushes)),
            home: home.map(|home| (home.position.into(), home.facing.into())),
            timers: [left_alone, deferring, queued, held, jammed].map(unless_zero),
            progress: [credit, behind, gained].map(unless_zero),
        })
    }

    fn manners(self) -> Result<Manners, String> {
        let (timers, progress) =
            (self.timers.map(Option::unwrap_or_default), self.progress.map(Option::unwrap_or_default));
        require(timers.iter().all(|it| (0.0..=f32::MAX).contains(it)), "a timer is out of range")?;
        require(Vec2::from(self.lane).length() <= 1.0, "the room that it asks for is out of range")?;
        finite("progress", &progress)?;
        let rank = |(class, centimetres, slot, pushes): (u8, i32, u32, u8)| {
            let class = CLASSES.get(usize::from(class)).ok_or("its right of way is of no known class");
            class.map(|&class| Rank { class, centimetres, slot, pushes })
        };
        let home = self.home.map(|(position, facing)| pose(position, facing)).transpose()?;
        let ([left_alone, deferring, queued, held, jammed], [credit, behind, gained]) = (timers, progress);
        Ok(Manners {
            lane: self.lane.into(),
            borrowed: self.borrowed.map(rank).transpose()?,
            home: home.map(|(position, facing)| Home { position, facing }),
            gathered: false,
            left_alone,
            deferring,
            credit,
            behind,
            queued,
            gained,
            held,
            jammed,
        })
    }
}
