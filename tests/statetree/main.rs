//! The tests of `pique-statetree`, which use only its public API.

mod data;
mod generate;
mod host;
mod loading;
mod nodes;
mod properties;
mod saving;
mod selection;
mod states;
mod transitions;
