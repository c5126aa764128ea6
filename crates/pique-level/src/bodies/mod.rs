//! The position of every agent, and the movement of the agents whose bodies are built in.
//!
//! `store` holds the bodies and takes commands, and `step` runs one tick in three stages:
//!
//! 1. Paths: `path_queue` serves requests under a budget, and `plan` finds each route. `detour` bends a route
//!    round the bodies that have wedged a walker.
//! 2. Neighbours: `crowd` finds which bodies are in each other's way, using the spatial hash in `grid`.
//! 3. Movement: each `job` moves a range of slots. `coasting` covers clear straight lines, `walker` follows a route, `avoid` decides whether to separate, give
//!    way or dodge, `steer` chooses the velocity, and `repair` fixes the route afterwards.

mod avoid;
mod body;
mod coasting;
mod context;
mod crowd;
mod detour;
mod grid;
mod job;
mod neighbours;
mod path_queue;
mod path_results;
mod plan;
mod rank;
mod repair;
mod report;
mod risk;
mod routes;
mod saved;
mod steer;
mod step;
mod store;
mod walker;
mod yielding;

pub use body::{BodyEvent, Driver};
pub use coasting::LONGEST_COAST;
pub use path_results::PathCounters;
pub use step::StepSettings;
pub use store::Bodies;
