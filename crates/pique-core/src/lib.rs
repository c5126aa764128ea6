//! The basic types that Pique's crates share: ticks, ids, names, facts, random streams, RON parsing, expressions and
//! actions.
//!
//! This crate is internal: it may change in any release. Depend on `pique`, `pique-statetree` or `pique-perception`.

pub mod action;
mod checks;
pub mod expression;
mod facts;
mod ids;
#[cfg(feature = "parallel")]
mod job_sharing;
mod names;
mod prefetch;
mod random;
mod references;
mod slots;
pub mod source;
mod tags;
pub mod testing;
mod time;
mod vocabulary;
mod workers;

pub use checks::{MAX_METRES, MAX_SECONDS, Number, Point, Problems, is_valid_point};
pub use facts::{Fact, FactEntries, Facts, Kind, Value, text_code};
pub use ids::{AgentId, AlertId, ArchetypeId, DefinitionId, FactId, FactionId, InterestId, NamedActionId, TagId};
pub use names::{Name, Names};
pub use prefetch::{prefetch, prefetch_at, prefetch_list};
pub use random::{Random, key_of};
pub use references::{agent_code, agent_of, instance_code, instance_of, point_code};
pub use slots::{Handle, Slots};
pub use tags::TagSet;
pub use time::{NEVER, Rate, Tick};
pub use vocabulary::{Signature, Vocabulary};
pub use workers::{MAX_THREADS, Workers, core_count};
