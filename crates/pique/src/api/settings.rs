//! A world's settings, and the timings and counters that it reports.

use std::time::Duration;

use pique_core::Workers;
use serde::{Deserialize, Serialize};

use super::Level;

/// Who moves an agent's body.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Body {
    /// The world moves the body over its level, or over an endless floor if it has no level.
    #[default]
    BuiltIn,
    /// The game moves the body. The game [writes the pose](crate::World::set_pose), and [answers](crate::World::answer)
    /// requests.
    Host,
}

/// An agent's level of detail: how often it looks, tests the conditions that must be polled, and steers around others.
/// At every level the agent's timers are exact, it hears every sound, and it walks at the same speed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Detail {
    /// The agent looks five times a second, and polls and steers every tick.
    #[default]
    Full,
    /// The agent does each a third as often.
    Reduced,
    /// The agent does each a tenth as often.
    Low,
}

impl Detail {
    /// Returns how many times less often the agent does its work than at full detail.
    pub(crate) fn factor(self) -> u8 {
        match self {
            Self::Full => 1,
            Self::Reduced => 3,
            Self::Low => 10,
        }
    }
}

/// Where the parallel phases run. The results are the same in every case.
#[derive(Clone, Debug)]
pub struct Threads(pub(crate) Workers);

impl Threads {
    /// Runs everything on the thread that calls `step`.
    pub fn none() -> Self {
        Self(Workers::Inline)
    }

    /// Runs the parallel phases on the game's own rayon pool.
    #[cfg(feature = "parallel")]
    pub fn pool(pool: std::sync::Arc<rayon::ThreadPool>) -> Self {
        Self(Workers::Pool(pool))
    }

    /// Runs the parallel phases on a new pool of that many threads, from 1 to 1,024.
    #[cfg(feature = "parallel")]
    pub fn count(threads: u32) -> Result<Self, super::Error> {
        if super::within("the number of threads", threads, 1.0..=f64::from(pique_core::MAX_THREADS))? == 1 {
            return Ok(Self::none());
        }
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads as usize).build();
        pool.map(|pool| Self::pool(pool.into())).map_err(|error| super::Error::BadValue(error.to_string()))
    }
}

/// Uses rayon's current or global pool if the `parallel` feature is on, and otherwise the calling thread.
impl Default for Threads {
    fn default() -> Self {
        #[cfg(feature = "parallel")]
        return Self(Workers::Current);
        #[cfg(not(feature = "parallel"))]
        Self::none()
    }
}

/// How a world is set up. Start from the default, or from [`Scenario::settings`](crate::Scenario::settings).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Settings {
    /// The number of ticks per second, from 1 to 1,000. The default is 30.
    pub rate: f64,
    /// The seed of every random stream. The default is 0.
    pub seed: u64,
    /// The walls, doors and lights. With `None`, the world is an endless, lit floor, unless the game supplies its own
    /// surroundings.
    pub level: Option<Level>,
    /// Who moves the bodies, where an [`AgentSpec`](crate::AgentSpec) does not say.
    pub bodies: Body,
    /// Whether built-in bodies avoid each other. The default is true.
    pub avoidance: bool,
    /// The most rays that sight casts in a tick. By default there is no limit.
    pub ray_budget: Option<u32>,
    /// Whether the game casts the [rays](crate::World::rays) between steps. The default is false.
    pub batch_rays: bool,
    /// The budget for path searches in one tick, in nodes. The default is 200,000.
    pub path_budget: u32,
    /// The seconds that a game has to answer a ticket, which must be above 0. A walk also gets twice the time that it
    /// would take in a straight line. The default is 30.
    pub ticket_timeout: f64,
    /// The distances from the nearest player, in metres, beyond which an agent has [`Reduced`](Detail::Reduced) and
    /// [`Low`](Detail::Low) detail. By default every agent has full detail.
    pub detail_ranges: Option<[f32; 2]>,
    /// Where the parallel phases run.
    pub threads: Threads,
    /// Whether each step is timed, for [`World::profile`](crate::World::profile). The default is false.
    pub profile: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            rate: 30.0,
            seed: 0,
            level: None,
            bodies: Body::BuiltIn,
            avoidance: true,
            ray_budget: None,
            batch_rays: false,
            path_budget: pique_level::StepSettings::default().path_budget,
            ticket_timeout: 30.0,
            detail_ranges: None,
            threads: Threads::default(),
            profile: false,
        }
    }
}

/// How long each phase of a step took.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Profile {
    /// Commands, timers, delayed actions and cues.
    pub commands: Duration,
    /// Sight, hearing and proximity.
    pub sense: Duration,
    /// Finding agents for roles.
    pub cast: Duration,
    /// Running the state trees.
    pub think: Duration,
    /// Intents, hooks and `Later` actions.
    pub commit: Duration,
    /// Paths and steering.
    pub movement: Duration,
    /// Building the observers' updates.
    pub publish: Duration,
    /// The part of all those times that was spent on one thread, because the work has to be done in order.
    pub ordered: Duration,
}

/// The work that a world has done since it was made.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Counters {
    /// Agents spawned.
    pub agents_spawned: u64,
    /// Rays cast for sight.
    pub rays: u64,
    /// The most ticks that a look has waited for rays.
    pub longest_look_wait: u64,
    /// Sounds made.
    pub sounds: u64,
    /// Paths asked for.
    pub paths: u64,
    /// The requests for a path that needed a search of the navmesh.
    pub path_searches: u64,
    /// The most ticks that a body has waited for a path.
    pub longest_path_wait: u64,
    /// Activations begun.
    pub activations: u64,
    /// Participants that left as interrupted.
    pub interrupts: u64,
    /// Activations completed.
    pub completions: u64,
}
