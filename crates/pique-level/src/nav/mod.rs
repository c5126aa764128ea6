//! Navmeshes: convex polygons that cover the places where the centre of a body of one radius can be.
//!
//! The walls are moved in by the radius when the mesh is built, so everything here treats a body as a point. A door
//! is a run of edges, called gates, across the mesh.

mod carving;
mod clip;
mod draft;
mod flat_floor;
mod funnel;
mod heightfield;
mod locate;
mod mesh;
mod pieces;
mod reach;
mod rectangles;
mod rooms;
mod search;
mod trace;

pub use draft::{Corner, Draft};
pub(crate) use flat_floor::build_flat_floor;
pub use flat_floor::convex_pieces;
pub(crate) use funnel::string_pull;
pub use heightfield::Heightfield;
pub(crate) use mesh::{Edge, NavMesh, NavPoint};
pub(crate) use reach::Reach;
pub(crate) use search::{FloodRoute, Search, with_search};
pub(crate) use trace::Trace;
