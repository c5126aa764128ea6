//! NPC behaviour that lives in the world, as data.
//!
//! A noise, a chair or a corpse is an *interest*, and one state tree takes any NPC through perceiving it, claiming a
//! role, acting, and completing or cancelling. In order, the goals are: the same result every time, no behaviour that
//! needs code, speed, and a small API.
//!
//! Load a [`Pack`], make a [`World`], spawn into it, [`step`](World::step), and read the [`Event`]s.
//!
//! ```
//! use pique::{AgentSpec, InterestSpec, Pack, Settings, World};
//!
//! let pack = Pack::from_ron(r#"[
//!     Archetype(name: "Guard"),
//!     Interest(name: "Creak", senses: [Sound(range: 15)], roles: [(name: "Listener", on_join: [Say("Who's there?")])]),
//! ]"#)?;
//! let mut world = World::new(&pack, Settings::default())?;
//! world.spawn_agent(AgentSpec::new("Guard", [0.0, 0.0, 0.0]).name("Abe"))?;
//! world.spawn_interest(InterestSpec::new("Creak", [8.0, 0.0, 3.0]))?;
//! world.step();
//! assert!(world.events().iter().any(|event| event.to_string() == r#"Abe says, "Who's there?""#));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Units are metres, seconds and degrees. Y is up. Facing 0 looks along +X, and 90 along +Z.

mod api;
mod judge;
mod observe;
mod pack;
mod replay;
mod save;
mod sim;
#[cfg(feature = "unstable")]
mod unstable;
mod why;
mod world;

pub use api::{
    ActionContext, Actions, AgentRef, AgentSpec, Body, Command, Counters, DependentId, DependentSpec, Detail,
    Diagnostic, DoorSpec, DoorState, EntityId, EntityKind, EntityRef, Error, Event, EventKind, FactOwner, FixtureKind,
    InterestId, InterestRef, InterestSpec, LeaveReason, Level, LightSpec, LinkSpec, LoadError, Location, ObserverId,
    Outcome, Profile, Refusal, Remote, RemoveReason, Request, RequestKind, Sense, Settings, Situation, Subject,
    Threads, Ticket, Viewpoint, Visibility,
};
pub use judge::{Judge, Verdict};
pub use observe::{DelayedFeed, Entity, Replica, Update, UpdateError};
#[cfg(feature = "watch")]
pub use pack::PackWatcher;
pub use pack::{Extensions, Pack, PackSource, Scenario};
pub use pique_core::action::{Audience, Stance};
pub use pique_core::{AgentId, Kind, Name, Value};
pub use pique_interest::Phase;
pub use pique_perception::{Contact, OpenAir, Ray, SoundRoute, Surroundings};
pub use replay::{Bookmark, Playback, Replay};
pub use save::{Area, Save};
pub use sim::host::{AgentView, Argument, Behaviour, InterestView, Invocation, Task, TaskRun, TaskStatus, View};
#[cfg(feature = "unstable")]
#[doc(hidden)]
pub use unstable::inspect;
pub use why::{Explanation, Finding, Question};
pub use world::{Snapshot, Subscription, Topic, World, WorldQueries};

/// What the `pique` command and the Bevy plugin need beyond the API. It may change in any version.
#[doc(hidden)]
pub mod tooling {
    pub use crate::pack::{Disk, is_pack_file};
    #[cfg(feature = "unstable")]
    pub use crate::unstable::tooling::*;
}
