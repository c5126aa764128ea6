//! Sight, hearing and awareness for game characters.

mod surroundings;

pub use surroundings::{OpenAir, SoundRoute, Surroundings};
