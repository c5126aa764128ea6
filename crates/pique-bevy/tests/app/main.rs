//! Tests of the plugin in a real `App` with no window.

mod assets;
mod common;
mod entities;
mod own_level;
mod scenes;
