//! The tests of levels and bodies, with one module for each topic.

mod avoidance;
mod crowds;
mod determinism;
mod doors;
mod errors;
mod meshes;
mod paths;
mod saves;
mod scene;
mod sight;
mod sound;
mod standable_points;
mod tiled_maps;
mod walking;
