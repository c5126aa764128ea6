//! The game's own code: what it can read of the world, how it is called, and how its answers are recorded.

pub(crate) mod call_log;
mod extensions;
mod views;

pub use extensions::{Argument, Behaviour, Invocation, Task, TaskRun, TaskStatus};
pub use views::{AgentView, InterestView, View};
