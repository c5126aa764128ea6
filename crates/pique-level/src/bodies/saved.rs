//! The save format of bodies: a header, a record for each slot, the path queue, and the extras.
//!
//! The records here define the format. They hold everything that can affect a later step or a getter, and nothing else.
//!
//! The patterns here name every field, so that a new field does not compile until it is saved or marked as derived.

use std::collections::VecDeque;

use glam::{Vec2, Vec3};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::body::{AvoidanceMode, Body, MAX_SPEED, Mode, SLOTS_PER_JOB, Trip};
use super::coasting::{IDLE, MAX_COASTING_STEPS};
use super::path_results::PathCounters;
use super::rank::{Rank, RankClass};
use super::routes::{Routes, Span};
use super::store::{Bodies, Scratch};
use super::yielding::{Home, YieldState};
use crate::bytes::{read, read_last, read_version, require, write};
use crate::geometry::{Rect, at_height, flat};
use crate::level::{Level, RADIUS_RANGE};

/// The layout that ends with [`Extras`]. Bodies with none keep the older layout, and so their hash.
const WITH_EXTRAS: u8 = 2;
const WITHOUT_EXTRAS: u8 = 1;

/// A count above this could overflow later. No run gets near it.
const MAX_COUNT: u64 = 1 << 62;

/// The rank classes, indexed by their saved numbers.
const CLASSES: [RankClass; 6] = [
    RankClass::Separating,
    RankClass::Anchored,
    RankClass::Walking,
    RankClass::Deferring,
    RankClass::Returning,
    RankClass::Standing,
];

/// The avoidance modes, indexed by their saved numbers.
const AVOIDANCE_MODES: [AvoidanceMode; 3] = [AvoidanceMode::Cautious, AvoidanceMode::Cruising, AvoidanceMode::Dodging];

#[derive(Serialize, Deserialize)]
struct Header {
    slots: u32,
    steps: u64,
    lock_count: u64,
    /// The path counters: requests, searches, work and the longest wait.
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
    congested: bool,
    avoidance: u8,
    velocity: Option<[f32; 2]>,
    /// The polygon that the body was last in, plus 1. This decides which side of a shared edge the body is on. The
    /// polygon is used only while the body is inside it, so any number is safe.
    polygon: u32,
    mode: ModeRecord,
    yielding: Option<YieldRecord>,
}

#[derive(Serialize, Deserialize)]
enum ModeRecord {
    Hosted,
    /// `crowded_goal` is the goal that the body stopped short of because others were there.
    Standing {
        stopping: bool,
        crowded_goal: Option<[f32; 2]>,
    },
    Waiting(GoalRecord),
    Walking(GoalRecord, RouteRecord),
}

#[derive(Serialize, Deserialize)]
struct GoalRecord {
    /// The goal, or `None` if it was not finite.
    goal: Option<[f32; 3]>,
    within: f32,
    speed: f32,
    returning: bool,
    stalled: f32,
}

#[derive(Serialize, Deserialize)]
struct RouteRecord {
    /// The corners, in the order in which they are reached.
    corners: SmallVec<[[f32; 2]; 12]>,
    length_after_corner: f32,
    end_height: f32,
    needs_mesh_checks: bool,
    off_mesh: bool,
    out_of_date: bool,
}

#[derive(Serialize, Deserialize)]
struct YieldRecord {
    lane: [f32; 2],
    /// The inherited rank's class, centimetres, slot and pushes.
    inherited_rank: Option<(u8, i32, u32, u8)>,
    /// The home's position and facing.
    home: Option<([f32; 3], [f32; 2])>,
    /// The timers in seconds: `time_undisturbed`, `defer_time`, `time_queued`, `time_held` and `time_jammed`.
    timers: [Option<f32>; 5],
    /// The distances in metres: `credit`, `behind` and `gained`.
    progress: [Option<f32>; 3],
}

#[derive(Default, PartialEq, Serialize, Deserialize)]
struct Extras {
    /// The slots that make detours or squeeze past doors, with those two flags.
    detours: Vec<(u32, (bool, bool))>,
    /// The steps for which each slot coasts, without the zeros at the end.
    coasting: Vec<u8>,
    new_locks: Vec<([f32; 2], f32)>,
}

/// Each slot that waits for a path, oldest first, with the steps that it has waited.
type QueueRecord = Vec<(u32, u64)>;

fn index_in<T: PartialEq>(list: &[T], item: T) -> u8 {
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
    /// Serialises the bodies to bytes that are the same on every target. [`events`](Self::events) and
    /// [`moved`](Self::moved) are left out.
    pub fn to_saved(&self) -> Vec<u8> {
        let Self {
            ref positions,
            ref facings,
            ref velocities,
            ref coasting,
            ref new_locks,
            ref bodies,
            ref trips,
            ref yielding,
            ref routes,
            ref queue,
            steps,
            lock_count,
            counters: PathCounters { requests, searches, work, longest_wait },
            // These flags only save work, and the next step sets them again.
            may_have_idle_bodies: _,
            all_at_rest: _,
            // The events are the output of the last step, and the next step replaces them.
            events: _,
            // Nothing in the buffers affects the next step.
            scratch: _,
        } = *self;
        let counters = [requests, searches, work, longest_wait];
        let header = Header { slots: self.slots() as u32, steps, lock_count, counters };
        let mut bytes = Vec::with_capacity(64 + 128 * self.slots());
        let ways_round = trips.iter().map(|trip| (trip.makes_detours, trip.squeezes_past_doors));
        let mut extras = Extras {
            detours: (0..).zip(ways_round).filter(|&(_, flags)| flags != (false, false)).collect(),
            coasting: coasting.iter().map(|&steps| if steps == IDLE { 0 } else { steps }).collect(),
            new_locks: new_locks.iter().map(|&(centre, reach)| (centre.into(), reach)).collect(),
        };
        while extras.coasting.pop_if(|steps| *steps == 0).is_some() {}
        let has_extras = extras != Extras::default();
        write(&mut bytes, &(if has_extras { WITH_EXTRAS } else { WITHOUT_EXTRAS }, header));
        for slot in 0..self.slots() {
            let (position, facing) = (positions[slot].into(), facings[slot].into());
            let routes = &routes[slot / SLOTS_PER_JOB];
            let body = BodyRecord::of(&bodies[slot], &trips[slot], &yielding[slot], velocities[slot], routes);
            write(&mut bytes, &SlotRecord { position, facing, body });
        }
        let queue: QueueRecord = queue.iter().map(|&(slot, asked)| (slot, steps - asked)).collect();
        write(&mut bytes, &queue);
        if has_extras {
            write(&mut bytes, &extras);
        }
        bytes
    }

    /// Reads and checks what [`to_saved`](Self::to_saved) wrote. The bodies go on exactly as the saved ones would.
    ///
    /// Set `level_changed` if the level's [`digest`](Level::digest) is not that of the saved one. Walkers then stop
    /// and ask for new paths.
    pub fn from_saved(bytes: &[u8], level: Option<&Level>, level_changed: bool) -> Result<Self, String> {
        // When the level has changed, every route is replaced, so the old corners need not be inside the level.
        let area = level.filter(|_| !level_changed).map(|level| level.data.area.expanded(1.0));
        let mut bodies = Self::read(bytes, area).map_err(|cause| format!("cannot read the bodies: {cause}"))?;
        if level_changed {
            (0..bodies.slots() as u32).for_each(|slot| bodies.forget_route(slot));
        }
        Ok(bodies)
    }

    fn read(mut bytes: &[u8], area: Option<Rect>) -> Result<Self, String> {
        let has_extras = bytes.first() != Some(&WITHOUT_EXTRAS);
        read_version(&mut bytes, if has_extras { WITH_EXTRAS } else { WITHOUT_EXTRAS })?;
        let Header { slots, steps, lock_count, counters } = read(&mut bytes)?;
        require(counters.iter().chain([&steps]).all(|&count| count <= MAX_COUNT), "a count is too large")?;
        let [requests, searches, work, longest_wait] = counters;
        let counters = PathCounters { requests, searches, work, longest_wait };
        let mut bodies = Self {
            steps,
            lock_count,
            counters,
            // The loops below fill the columns and the queue.
            positions: Vec::new(),
            facings: Vec::new(),
            velocities: Vec::new(),
            coasting: Vec::new(),
            new_locks: Vec::new(),
            bodies: Vec::new(),
            trips: Vec::new(),
            yielding: Vec::new(),
            routes: Vec::new(),
            queue: VecDeque::new(),
            // The remaining fields are not saved.
            all_at_rest: false,
            may_have_idle_bodies: false,
            events: Vec::new(),
            scratch: Scratch::default(),
        };
        for slot in 0..slots {
            let added = read(&mut bytes).and_then(|record| bodies.add(record, area));
            added.map_err(|cause| format!("slot {slot}: {cause}"))?;
        }
        for (slot, waited) in read::<QueueRecord>(&mut bytes)? {
            let trip = bodies.trips.get_mut(slot as usize).filter(|trip| !trip.queued && waited <= steps);
            trip.ok_or_else(|| format!("slot {slot} cannot be where it is in the queue for paths"))?.queued = true;
            bodies.queue.push_back((slot, steps - waited));
        }
        let Extras { detours, coasting, new_locks } =
            if has_extras { read_last(bytes)? } else { read_last(bytes).map(|()| Extras::default())? };
        bodies.new_locks = new_locks.into_iter().map(|(centre, reach)| (centre.into(), reach)).collect();
        for (slot, steps) in coasting.into_iter().enumerate().filter(|&(_, steps)| steps > 0) {
            let is_walking =
                |body: &Body| body.mode == Mode::Walking && bodies.velocities[slot].length() <= 1.01 * body.speed;
            require(
                steps <= MAX_COASTING_STEPS && bodies.bodies.get(slot).is_some_and(is_walking),
                "a body cannot be coasting",
            )?;
            bodies.coasting[slot] = steps;
        }
        for (slot, flags) in detours {
            let trip = bodies.trips.get_mut(slot as usize).ok_or("a slot that does not exist makes detours")?;
            (trip.makes_detours, trip.squeezes_past_doors) = flags;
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
        let BodyRecord {
            radius,
            anchored,
            solid,
            steering_period,
            congested,
            avoidance,
            velocity,
            polygon,
            mode,
            yielding,
        } = record;
        require(RADIUS_RANGE.contains(&radius), "its radius is out of range")?;
        require(steering_period > 0, "its steering period is 0")?;
        let velocity = velocity.unwrap_or_default();
        finite("velocity", &velocity)?;
        self.velocities[slot] = velocity.into();
        self.yielding[slot] = yielding.map_or(Ok(YieldState::default()), YieldRecord::restore)?;

        let (body, trip) = (&mut self.bodies[slot], &mut self.trips[slot]);
        *body = Body {
            radius,
            anchored,
            solid,
            steering_period,
            congested,
            avoidance: *AVOIDANCE_MODES.get(usize::from(avoidance)).ok_or("its gait is of no known kind")?,
            polygon: polygon.wrapping_sub(1),
            // The mode's record sets those of the remaining fields that the mode uses, and likewise the trip's.
            mode: Mode::Absent,
            goal: Vec2::ZERO,
            within: 0.0,
            speed: 0.0,
            returning: false,
            corner: Vec2::ZERO,
            length_after_corner: 0.0,
            needs_mesh_checks: false,
            off_mesh: false,
        };
        *trip = Trip {
            goal_height: 0.0,
            end_height: 0.0,
            corners: Span::default(),
            wants_path: false,
            queued: false,
            stalled: 0.0,
            makes_detours: false,
            squeezes_past_doors: false,
            keys: 0,
        };
        body.mode = match mode {
            ModeRecord::Hosted => Mode::Hosted,
            ModeRecord::Standing { stopping, crowded_goal } => {
                finite("goal", &crowded_goal.unwrap_or_default())?;
                body.goal = crowded_goal.unwrap_or_default().into();
                self.yielding[slot].stopped_in_crowd = crowded_goal.is_some();
                if stopping { Mode::Stopping } else { Mode::Resting }
            }
            ModeRecord::Waiting(goal_record) => {
                trip.wants_path = true;
                goal_record.restore(body, trip).map(|()| Mode::Waiting)?
            }
            ModeRecord::Walking(goal_record, route) => {
                require(goal_record.goal.is_some() || route.out_of_date, "it has a route and no goal")?;
                let routes = &mut self.routes[slot / SLOTS_PER_JOB];
                goal_record.restore(body, trip).and(route.restore(body, trip, routes, area)).map(|()| Mode::Walking)?
            }
        };
        Ok(())
    }
}

impl BodyRecord {
    /// Returns the record of a body, or `None` for an empty slot.
    fn of(body: &Body, trip: &Trip, yielding: &YieldState, velocity: Vec2, routes: &Routes) -> Option<Self> {
        let Body {
            mode,
            avoidance,
            anchored,
            solid,
            needs_mesh_checks,
            off_mesh,
            returning,
            steering_period,
            congested,
            radius,
            speed,
            corner,
            length_after_corner,
            goal,
            within,
            polygon,
        } = *body;
        let Trip {
            goal_height,
            end_height,
            corners,
            wants_path,
            stalled,
            // Loading sets this flag from the saved path queue.
            queued: _,
            // These slots are listed at the end.
            makes_detours: _,
            squeezes_past_doors: _,
            keys: _,
        } = *trip;
        let goal_point = at_height(goal, goal_height);
        let goal_record =
            GoalRecord { goal: goal_point.is_finite().then_some(goal_point.into()), within, speed, returning, stalled };
        let mode = match mode {
            Mode::Absent => return None,
            Mode::Hosted => ModeRecord::Hosted,
            Mode::Resting | Mode::Stopping => ModeRecord::Standing {
                stopping: mode == Mode::Stopping,
                crowded_goal: yielding.stopped_in_crowd.then_some(goal.into()),
            },
            Mode::Waiting => ModeRecord::Waiting(goal_record),
            Mode::Walking => ModeRecord::Walking(
                goal_record,
                RouteRecord {
                    corners: std::iter::once(corner).chain(routes.of(corners)).map(Into::into).collect(),
                    length_after_corner,
                    end_height,
                    needs_mesh_checks,
                    off_mesh,
                    out_of_date: wants_path,
                },
            ),
        };
        let velocity = velocity.to_array();
        Some(Self {
            radius,
            anchored,
            solid,
            steering_period,
            congested,
            avoidance: index_in(&AVOIDANCE_MODES, avoidance),
            velocity: (velocity.map(f32::to_bits) != [0; 2]).then_some(velocity),
            polygon: polygon.wrapping_add(1),
            mode,
            yielding: YieldRecord::of(yielding),
        })
    }
}

impl GoalRecord {
    fn restore(self, body: &mut Body, trip: &mut Trip) -> Result<(), String> {
        finite("goal", &self.goal.unwrap_or_default())?;
        require((0.0..=f32::MAX).contains(&self.within), "the distance to stop at is out of range")?;
        require((0.0..=MAX_SPEED).contains(&self.speed), "its speed is out of range")?;
        require((0.0..=f32::MAX).contains(&self.stalled), "its time at a standstill is out of range")?;
        let goal = self.goal.map_or(Vec3::INFINITY, Vec3::from);
        (body.goal, trip.goal_height, trip.stalled) = (flat(goal), goal.y, self.stalled);
        (body.within, body.speed, body.returning) = (self.within, self.speed, self.returning);
        Ok(())
    }
}

impl RouteRecord {
    fn restore(self, body: &mut Body, trip: &mut Trip, routes: &mut Routes, area: Option<Rect>) -> Result<(), String> {
        finite("route", self.corners.as_flattened())
            .and(finite("route", &[self.length_after_corner, self.end_height]))?;
        require(self.length_after_corner >= 0.0, "its route has a negative length")?;
        let inside = |corner: &[f32; 2]| area.is_none_or(|area| area.contains((*corner).into()));
        require(self.corners.iter().all(inside), "its route leaves the level")?;
        trip.corners = routes.add(self.corners.into_iter().map(Vec2::from));
        body.corner = routes.pop(&mut trip.corners).ok_or("its route is empty")?;
        (body.length_after_corner, body.needs_mesh_checks, body.off_mesh) =
            (self.length_after_corner, self.needs_mesh_checks, self.off_mesh);
        (trip.end_height, trip.wants_path) = (self.end_height, self.out_of_date);
        Ok(())
    }
}

impl YieldRecord {
    fn of(yielding: &YieldState) -> Option<Self> {
        let YieldState {
            lane,
            inherited_rank,
            home,
            time_undisturbed,
            defer_time,
            credit,
            behind,
            time_queued,
            gained,
            time_held,
            time_jammed,
            // The record of a standing body holds this flag as `crowded_goal`.
            stopped_in_crowd: _,
        } = *yielding;
        (YieldState { stopped_in_crowd: false, ..*yielding } != YieldState::default()).then(|| Self {
            lane: lane.into(),
            inherited_rank: inherited_rank.map(|Rank { class, centimetres, slot, pushes }| {
                (index_in(&CLASSES, class), centimetres, slot, pushes)
            }),
            home: home.map(|Home { position, facing }| (position.into(), facing.into())),
            timers: [time_undisturbed, defer_time, time_queued, time_held, time_jammed].map(unless_zero),
            progress: [credit, behind, gained].map(unless_zero),
        })
    }

    fn restore(self) -> Result<YieldState, String> {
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
        let ([time_undisturbed, defer_time, time_queued, time_held, time_jammed], [credit, behind, gained]) =
            (timers, progress);
        Ok(YieldState {
            lane: self.lane.into(),
            inherited_rank: self.inherited_rank.map(rank).transpose()?,
            home: home.map(|(position, facing)| Home { position, facing }),
            stopped_in_crowd: false,
            time_undisturbed,
            defer_time,
            credit,
            behind,
            time_queued,
            gained,
            time_held,
            time_jammed,
        })
    }
}
