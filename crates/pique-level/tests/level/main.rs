//! The promises of levels and bodies, one module for each.

mod avoidance;
mod crowds;
mod determinism;
mod doors;
mod errors;
#[cfg(feature = "mesh")]
mod meshes;
mod paths;
mod places;
mod saves;
mod scene;
mod sight;
mod sound;
#[cfg(feature = "tiled")]
mod tiled_maps;
mod walking;
