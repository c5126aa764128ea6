//! Plain data that a game exchanges with a world: events, requests, commands, specs, settings, errors and ids.
//!
//! This is the lowest layer of the crate, so it imports nothing from the other modules.

mod command;
mod dependent;
mod diagnostic;
mod error;
mod event;
mod event_display;
mod fixture;
mod ids;
mod level;
mod region;
mod request;
mod settings;
mod spec;
mod visibility;

pub use command::{ActionContext, Actions, Command, FactOwner, Remote};
pub(crate) use dependent::{Dependent, Orbit};
pub(crate) use diagnostic::Sources;
pub use diagnostic::{Diagnostic, LoadError, Location};
pub use error::Error;
pub(crate) use error::{facing, find, point, within};
pub use event::{AgentRef, Event, EventKind, InterestRef, LeaveReason, Refusal, RemoveReason, Sense};
pub(crate) use event::{EVENT_FIELDS, Field, OBSERVER_ONLY_KINDS, UntimedEvent};
pub use fixture::{DoorSpec, DoorState, FixtureKind, LightSpec, LinkSpec};
pub use ids::{DependentId, EntityId, EntityKind, EntityRef, InterestId, ObserverId};
pub use level::Level;
pub(crate) use region::Region;
pub use request::{Outcome, Request, RequestKind, Ticket};
pub use settings::{Body, Counters, Detail, Profile, Settings, Threads};
pub(crate) use spec::MAX_INSTANCES;
pub use spec::{AgentSpec, DependentSpec, InterestSpec, Situation};
pub use visibility::{Subject, Viewpoint, Visibility};
