//! Calls from the simulation to the game's own code.

mod extensions;

pub use extensions::{Argument, Behaviour, Invocation, Task, TaskRun, TaskStatus};
