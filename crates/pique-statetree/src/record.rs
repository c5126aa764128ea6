//! The saved form of an instance. Saves are stored and hashed, so this layout must stay the same when [`Instance`]
//! changes.
//!
//! A record holds nothing that depends on the platform, and no memory that is no longer in use. It is checked against a
//! tree when the instance is first used with that tree.
//!
//! The patterns here name every field, so that a new field does not compile until it is saved or marked as derived.

use std::borrow::Cow;

use pique_core::NEVER;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::instance::{Completion, Core};
use crate::store::{Event, Store};
use crate::{Instance, Progress, StateId, Value, Wake};

#[derive(Serialize, Deserialize)]
#[serde(rename = "Instance", deny_unknown_fields)]
struct Record<'a> {
    /// The fingerprint of the tree's structure, or 0 if the instance has not run a tree.
    tree: u32,
    stage: Stage,
    /// The tick at which the instance wakes, or `None` for never.
    deadline: Option<u64>,
    channels: u64,
    /// The instance's memory in the tree's layout: node statuses, then timers and the memory of tasks, then cooldowns.
    words: Cow<'a, [u64]>,
    values: Cow<'a, [Value]>,
    /// The queued events, each as an index into the tree's events and a payload.
    events: Vec<(u32, Option<Value>)>,
    /// The payloads of delayed transitions, sorted by the index of each timer's word.
    delayed: Cow<'a, [(u32, Value)]>,
}

#[derive(Serialize, Deserialize)]
enum Stage {
    Starting,
    Running { leaf: u16 },
    Completed { leaf: u16, succeeded: bool, spent: bool },
    Succeeded,
    Failed,
    Stopped,
}

impl Serialize for Instance {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self { core, words } = self;
        let Core { wake, fingerprint, progress, leaf: StateId(leaf), completion, ref store } = *core;
        let (values, events, delayed) = store.parts();
        let stage = match (progress, completion) {
            (Progress::Starting, _) => Stage::Starting,
            (Progress::Running, None) => Stage::Running { leaf },
            (Progress::Running, Some(it)) => {
                Stage::Completed { leaf, succeeded: it.succeeded(), spent: it.needs_restart() }
            }
            (Progress::Succeeded, _) => Stage::Succeeded,
            (Progress::Failed, _) => Stage::Failed,
            (Progress::Stopped, _) => Stage::Stopped,
        };
        let record = Record {
            tree: fingerprint,
            stage,
            deadline: Some(wake.deadline()).filter(|&deadline| deadline != NEVER),
            channels: wake.channels(),
            words: Cow::Borrowed(words),
            values: values.into(),
            events: events.iter().map(|Event { id, payload }| (*id, payload.clone())).collect(),
            delayed: delayed.into(),
        };
        record.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Instance {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let record = Record::deserialize(deserializer)?;
        record.check().map_err(D::Error::custom)?;
        let (progress, leaf, completion) = match record.stage {
            Stage::Starting => (Progress::Starting, 0, None),
            Stage::Running { leaf } => (Progress::Running, leaf, None),
            Stage::Completed { leaf, succeeded, spent } => {
                (Progress::Running, leaf, Some(Completion::new(succeeded, spent)))
            }
            Stage::Succeeded => (Progress::Succeeded, 0, None),
            Stage::Failed => (Progress::Failed, 0, None),
            Stage::Stopped => (Progress::Stopped, 0, None),
        };
        let events = record.events.into_iter().map(|(id, payload)| Event { id, payload }).collect();
        let core = Core {
            wake: Wake::at(record.deadline.unwrap_or(NEVER)) | Wake::on(record.channels),
            fingerprint: record.tree,
            progress,
            leaf: StateId(leaf),
            completion,
            store: Store::new(record.values.into_owned(), events, record.delayed.into_owned()),
        };
        Ok(Self { core, words: record.words.as_ref().into() })
    }
}

impl Record<'_> {
    fn check(&self) -> Result<(), &'static str> {
        let payloads = self.events.iter().filter_map(|(_, payload)| payload.as_ref());
        let delayed = self.delayed.iter().map(|(_, payload)| payload);
        if !self.values.iter().chain(payloads).chain(delayed).all(Value::is_finite) {
            Err("a state tree's instance holds a number that is not finite")
        } else if self.events.len() > Instance::MAX_EVENTS {
            Err("a state tree's instance holds more events than can wait")
        } else if !self.delayed.is_sorted_by(|earlier, later| earlier.0 < later.0) {
            Err("a state tree's instance holds its delayed payloads out of order")
        } else {
            Ok(())
        }
    }
}
