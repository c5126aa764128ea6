//! The data of one body, and the events that it reports.

use glam::Vec2;
use serde::{Deserialize, Serialize};

use super::routes::Span;
use crate::parts::DoorId;

/// The number of slots in one job of a step.
pub(super) const SLOTS_PER_JOB: usize = 1024;

/// The highest speed, in metres a second.
pub(super) const MAX_SPEED: f32 = 1e6;

/// The seconds without progress after which a body gives up.
pub(super) const STUCK_TIMEOUT: f32 = 5.0;

/// The system that moves a body.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Driver {
    /// [`Bodies::step`](crate::Bodies::step) moves the body.
    BuiltIn,
    /// The game moves the body, through [`Bodies::set_position`](crate::Bodies::set_position). Other bodies walk round
    /// it.
    Host,
}

/// An event of one body in a step. Every event but `WantsDoor` and `WantsRoom` ends the body's [`go`](crate::Bodies::go).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum BodyEvent {
    /// The body is within the requested distance of its goal.
    Arrived,
    /// Standing bodies fill the body's goal, so it has stopped beside them.
    Crowded,
    /// No path leads to the body's goal.
    NoRoute,
    /// The body has made no progress for some seconds.
    Stuck,
    /// The body has come to a shut door that is not locked. The event repeats in each step until the door is open.
    WantsDoor(DoorId),
    /// The body in this slot never makes way, and the walker has found no way round it.
    WantsRoom(u32),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Mode {
    /// The slot holds no body.
    #[default]
    Absent,
    Hosted,
    Resting,
    /// The body stopped in the last step, and its velocity has yet to be cleared.
    Stopping,
    /// The body has a goal and is waiting for a path.
    Waiting,
    Walking,
}

/// The way in which a body last moved among others.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum AvoidanceMode {
    /// The body stood still or kept to its route. It considers every body in range.
    #[default]
    Cautious,
    /// The body is making good progress along its route, and ignores others until one is in its way.
    Cruising,
    /// The body dodged, gave way or was held up.
    Dodging,
}

/// The hot data of a body, which is read in every step of a walk.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Body {
    pub mode: Mode,
    pub avoidance: AvoidanceMode,
    pub anchored: bool,
    pub solid: bool,
    /// Whether each move must be checked against the navmesh, because of doors or slopes on the route.
    pub needs_mesh_checks: bool,
    /// Whether the body is off the navmesh, in which case `corner` is the way back on.
    pub off_mesh: bool,
    /// Whether the body is walking back of its own accord to where it stood before it stepped aside.
    pub returning: bool,
    /// The number of steps from one scan of the body's neighbours to the next.
    pub steering_period: u8,
    /// Whether the body is held up by others, and so must scan more often than `steering_period` says.
    pub congested: bool,
    pub radius: f32,
    pub speed: f32,
    /// The point that the body is walking to now.
    pub corner: Vec2,
    /// The length of the route after `corner`.
    pub length_after_corner: f32,
    pub goal: Vec2,
    /// The distance from `goal` at which the body has arrived.
    pub within: f32,
    /// The polygon that the body was last known to be in.
    pub polygon: u32,
}

impl Body {
    /// Returns the steering period that applies now. A jam does not clear if the bodies in it are slow to see each
    /// other.
    pub fn period(&self) -> u8 {
        if self.congested { self.steering_period.min(2) } else { self.steering_period }
    }

    pub fn distance_left(&self, point: Vec2) -> f32 {
        if self.mode == Mode::Walking { point.distance(self.corner) + self.length_after_corner } else { 0.0 }
    }
}

/// The cold data of a body, which is read only occasionally.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Trip {
    pub goal_height: f32,
    /// The height of the floor where the route ends.
    pub end_height: f32,
    /// The corners after the current one.
    pub corners: Span,
    /// Whether the route is missing or out of date.
    pub wants_path: bool,
    /// Whether the slot is in the path queue. The slot keeps its place there whatever happens to the body.
    pub queued: bool,
    /// The seconds for which the body has tried to walk without moving.
    pub stalled: f32,
    /// Whether the body has been wedged on this walk, so that its routes go round standing bodies.
    pub makes_detours: bool,
    /// Whether a locked door has left the body too little room on this walk, so that it brushes past doors.
    pub squeezes_past_doors: bool,
    /// The body's keys to doors. The caller sets them, so they are not saved.
    pub keys: u64,
}

/// Resizes a column. Growing by an eighth, where a `Vec` would double, leaves little memory unused.
pub(super) fn grow<T: Clone>(column: &mut Vec<T>, length: usize, value: T) {
    if length > column.capacity() {
        column.reserve_exact(length + length / 8 - column.len());
    }
    column.resize(length, value);
}
