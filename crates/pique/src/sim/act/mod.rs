//! Step 3, act: agents' state trees run.
//!
//! [`think()`] runs the trees in parallel. A tree changes nothing but its own agent's mind, and leaves intents for
//! whatever else it wants done. [`commit_intents`] then carries those out in order.

mod approach;
mod background_walk;
mod commit;
mod following;
mod goals;
mod intent;
mod place_query;
mod queueing;
mod role_phases;
mod routine;
mod task_memory;
mod tasks;
mod think;
mod thinker;
mod trees;
mod walking;

pub(crate) use commit::{commit_intents, face_interest};
pub(crate) use intent::ThinkJob;
pub(crate) use place_query::grant_place_queries;
pub(crate) use routine::end_routine_stop;
pub(crate) use think::think;
pub(crate) use thinker::Thinker;
pub(crate) use trees::{send_to_role_tree, send_to_trees, stop_own_tree, stop_role_tree, stop_tree};
