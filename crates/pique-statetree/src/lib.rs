//! Hierarchical state trees with behaviour-tree nodes, on any context type.
//!
//! 1. Write a [`TreeDef`], in RON or with its builder, from your own task and condition types.
//! 2. Compile it to a [`Tree`], which every agent shares. A [`Library`] holds trees that link to each other.
//! 3. Implement [`Context`], which runs your tasks and tests your conditions.
//! 4. Give each agent an [`Instance`], and tick it. It sleeps until a [`Wake`] is due.
//!
//! `docs/state-trees.md` gives the format and the exact order of execution.

mod compile;
mod context;
mod definition;
mod error;
mod instance;
mod record;
mod report;
mod run;
mod store;
mod tree;
mod value;
mod wake;

#[doc(hidden)]
pub use compile::compile_located;
pub use compile::{Compiler, Library, Scope, Verbatim};
pub use context::{Context, ExitReason, Run, Status, View};
pub use definition::{Binding, Consideration, Curve, Node, Select, StateDef, Target, Transition, TreeDef};
pub use error::{Diagnostic, LoadError, Refusal};
pub use instance::{Instance, Progress};
pub use report::{Notice, Trace};
pub use tree::{StateId, Tree};
pub use value::{Data, Key, Kind, Value};
pub use wake::{Clock, Wake};

/// Runs the manual's example as a test.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/state-trees.md")]
struct Manual;
