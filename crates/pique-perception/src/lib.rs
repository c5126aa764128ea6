//! Sight, hearing and awareness for game characters, in 3D. It needs no engine and nothing else of Pique's.
//!
//! A look has three steps, so that its rays can be counted, shared out, or cast by someone else:
//!
//! 1. [`Sight::glance`] tests range and cones, and gives the rays to cast.
//! 2. [`Glance::cast`] casts them through [`Surroundings`]. An engine may cast [`Glance::rays`] itself instead.
//! 3. [`Memory::glimpse`] builds awareness from the result, and [`Memory::end_look`] drains the rest.
//!
//! ```
//! use pique_perception::{Memory, OpenAir, Sight, SightSettings, Target, Viewer};
//!
//! let sight = Sight::new(&SightSettings::new(15.0, 120.0))?;
//! let guard = Viewer::new([0.0, 0.0, 0.0], [1.0, 0.0, 0.0]);
//! let thief = Target::person([8.0, 0.0, 2.0]);
//! let mut memory = Memory::default();
//! for tick in (0..30).step_by(6) {
//!     if let Some(glance) = sight.glance(&guard, &thief, memory.sees("thief")) {
//!         memory.glimpse("thief", glance.cast(&OpenAir) * 0.2, thief.position, tick);
//!     }
//!     memory.end_look(sight.drain() * 0.2, |lost| println!("lost {}", lost.subject));
//! }
//! assert!(memory.sees("thief"));
//! # Ok::<(), pique_perception::SettingError>(())
//! ```
//!
//! Distances are in metres and angles in degrees, with Y up. `docs/perception.md` gives the model.

mod budget;
mod memory;
mod sight;
mod spatial;
mod surroundings;

pub use budget::{RayClaim, share_rays};
pub use memory::{Contact, Memory};
pub use sight::{Cone, Glance, Ray, SettingError, Sight, SightSettings, Target, Viewer};
pub use spatial::SpatialIndex;
pub use surroundings::{OpenAir, SoundRoute, Surroundings};
