//! The simulation. Start at [`tick`], which lists the phases.
//!
//! An NPC goes through four steps, and each has a folder: it [`perceive`]s an interest, [`claim`]s a role in it,
//! [`act`]s the role out, and the interest is then [`complete`]d or cancelled.
//!
//! All data lives in the stores of [`state`]. A parallel phase reads them through a [`query::SimView`], and each of its
//! jobs writes only its own chunk and its own list of results. An ordered phase takes a [`ordered::Sim`], and changes
//! the stores through their methods.

pub(crate) mod act;
pub(crate) mod actions;
pub(crate) mod claim;
pub(crate) mod complete;
pub(crate) mod dialogue;
pub(crate) mod host;
pub(crate) mod lifecycle;
pub(crate) mod motion;
pub(crate) mod ordered;
pub(crate) mod output;
pub(crate) mod perceive;
pub(crate) mod query;
pub(crate) mod setup;
pub(crate) mod state;
pub(crate) mod tick;
