//! The tests of levels and bodies, with one module for each topic.

mod avoidance;
mod blocks;
mod crowds;
mod determinism;
mod doors;
mod errors;
mod gltf_features;
mod meshes;
mod paths;
mod saves;
mod scene;
mod sight;
mod sound;
mod standable_points;
mod tiled_inheritance;
mod tiled_maps;
mod tiled_tiles;
mod uneven_floors;
mod walking;
