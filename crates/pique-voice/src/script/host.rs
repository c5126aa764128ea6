//! The world around a conversation.

use std::collections::BTreeMap;

use pique_core::Random;
use serde::{Deserialize, Serialize};

use super::{Event, Value, Variable};

/// Whoever runs a conversation.
pub trait Host {
    /// The value of a variable that the host owns. It is asked first, for globals too; `None` leaves it to the script.
    fn read(&self, variable: &Variable) -> Option<Value>;

    /// Offers the host a `[set]`. If it answers `true`, it has claimed the value and the script keeps no copy.
    fn write(&mut self, variable: &Variable, value: &Value) -> bool;

    /// An `[event]` has been reached.
    fn event(&mut self, event: &Event, arguments: &[Value]);

    /// Where `global.` variables are kept, unless the host claims them.
    fn globals(&mut self) -> &mut Globals;

    /// The stream that `[random]` draws on, once for each block.
    fn random(&mut self) -> &mut Random;
}

/// The variables that all conversations share. Names ignore case and are given without `global.`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Globals(BTreeMap<String, Value>);

impl Globals {
    /// The value of a global.
    pub fn get(&self, name: &str) -> Value {
        self.0.get(&name.to_lowercase()).cloned().unwrap_or_default()
    }

    /// Sets a global.
    pub fn set(&mut self, name: &str, value: Value) {
        self.0.insert(name.to_lowercase(), value);
    }
}

/// A host for playing a script with no world. It owns no variables, and collects the events.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Standalone {
    /// The `global.` variables.
    pub globals: Globals,
    /// The stream for `[random]`.
    pub random: Random,
    /// The name and arguments of each event so far, for the caller to drain.
    pub events: Vec<(String, Vec<Value>)>,
}

impl Standalone {
    /// A host with no globals yet.
    pub fn new(random: Random) -> Self {
        Self { random, ..Self::default() }
    }
}

impl Host for Standalone {
    fn read(&self, _: &Variable) -> Option<Value> {
        None
    }

    fn write(&mut self, _: &Variable, _: &Value) -> bool {
        false
    }

    fn event(&mut self, event: &Event, arguments: &[Value]) {
        self.events.push((event.name.clone(), arguments.to_vec()));
    }

    fn globals(&mut self) -> &mut Globals {
        &mut self.globals
    }

    fn random(&mut self) -> &mut Random {
        &mut self.random
    }
}

/// Stands in for a host while a copy of a conversation looks ahead, so that the real one is only read.
pub(super) struct Rehearsal<'a> {
    real: &'a mut dyn Host,
    written: BTreeMap<u32, Value>,
    random: Random,
}

impl<'a> Rehearsal<'a> {
    pub fn new(real: &'a mut dyn Host) -> Self {
        Self { random: *real.random(), real, written: BTreeMap::new() }
    }
}

impl Host for Rehearsal<'_> {
    fn read(&self, variable: &Variable) -> Option<Value> {
        self.written.get(&variable.index).cloned().or_else(|| self.real.read(variable))
    }

    fn write(&mut self, variable: &Variable, value: &Value) -> bool {
        self.written.insert(variable.index, value.clone());
        true
    }

    fn event(&mut self, _: &Event, _: &[Value]) {}

    fn globals(&mut self) -> &mut Globals {
        self.real.globals()
    }

    fn random(&mut self) -> &mut Random {
        &mut self.random
    }
}
