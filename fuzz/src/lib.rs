//! What the fuzz targets share. A target passes if no input makes it panic, hang or run out of memory.

pub mod envelope;
pub mod seeds;
pub mod worlds;
