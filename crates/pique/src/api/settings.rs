//! How a world is set up, and what it reports of its own work.

use std::time::Duration;

use pique_core::Workers;
use serde::{Deserialize, Serialize};

use super::Level;

/// Who moves an agent's body.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Body {
    /// The world does, over its level, or over an endless floor if it has none.
    #[default]
    BuiltIn,
    /// The game does. It [writes the pose](crate::World::set_pose), and [answers](crate::World::answer) requests.
    Host,
}

/// How often an agent looks, tests the conditions that must be polled, and steers round others. At every level its
/// timers are exact, it hears every sound, and it walks as fast.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Detail {
    /// Five looks a second, and the rest at every tick.
    #[default]
    Full,
    /// A third as often.
    Reduced,
    /// A tenth as often.
    Low,
}

impl Detail {
    /// How many times less often.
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
    /// On the thread that calls `step`, alone.
    pub fn none() -> Self {
        Self(Workers::Inline)
    }

    /// On a rayon pool of the game's.
    #[cfg(feature = "parallel")]
    pub fn pool(pool: std::sync::Arc<rayon::ThreadPool>) -> Self {
        Self(Workers::Pool(pool))
    }

    /// On a new pool of that many threads, from 1 to 1,024.
    #[cfg(feature = "parallel")]
    pub fn count(threads: u32) -> Result<Self, super::Error> {
        if super::within("the number of threads", threads, 1.0..=1024.0)? == 1 {
            return Ok(Self::none());
        }
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads as usize).build();
        pool.map(|pool| Self::pool(pool.into())).map_err(|error| super::Error::BadValue(error.to_string()))
    }
}

/// On rayon's current or global pool, if the `parallel` feature is on.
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
    /// Ticks in a second, from 1 to 1,000. The default is 30.
    pub rate: f64,
    /// Seeds every random stream. The default is 0.
    pub seed: u64,
    /// Walls, doors and lights. With none, the world is an endless, lit floor, or whatever the game says it is.
    pub level: Option<Level>,
    /// Who moves the bodies, where an [`AgentSpec`](crate::AgentSpec) does not say.
    pub bodies: Body,
    /// Whether built-in bodies keep out of each other. The default is true.
    pub avoidance: bool,
    /// The most rays that sight casts in a tick. By default there is no limit.
    pub ray_budget: Option<u32>,
    /// Whether the game casts the [rays](crate::World::rays) between steps. The default is false.
    pub batch_rays: bool,
    /// The work of path searches in a tick, in nodes. The default is 200,000.
    pub path_budget: u32,
    /// Seconds that a game has to answer a ticket, above 0. A walk gets twice its straight time more. The default is 30.
    pub ticket_timeout: f64,
    /// Metres from the nearest player beyond which an agent has [`Reduced`](crate::Detail::Reduced) detail, and beyond
    /// which it has [`Low`](crate::Detail::Low). By default everyone has full detail.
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
    /// Casting.
    pub cast: Duration,
    /// The trees.
    pub think: Duration,
    /// Intents, hooks and `Later` actions.
    pub commit: Duration,
    /// Paths and steering.
    pub movement: Duration,
    /// Observers' updates.
    pub publish: Duration,
    /// Of all those together, the time that threads could not share.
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
    /// Those of them that needed a search of the navmesh.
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
