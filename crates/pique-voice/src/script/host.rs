//! The interface through which a conversation reaches the game.

use std::collections::BTreeMap;

use pique_core::Random;
use serde::{Deserialize, Serialize};

use super::{Event, Value, Variable};

/// The owner of a conversation, which supplies its variables and receives its events.
pub trait Host {
    /// Returns the value of a variable that the host owns, or `None` to leave the variable to the script. The host is
    /// asked first for every variable, including globals.
    fn read(&self, variable: &Variable) -> Option<Value>;

    /// Offers a `[set]` to the host. If the host returns `true`, it has stored the value and the script keeps no copy.
    fn write(&mut self, variable: &Variable, value: &Value) -> bool;

    /// Receives an `[event]` that the script has reached.
    fn event(&mut self, event: &Event, arguments: &[Value]);

    /// Returns the store for `global.` variables that the host does not own.
    fn globals(&mut self) -> &mut Globals;

    /// Returns the random stream, from which each `[random]` block takes one number.
    fn random(&mut self) -> &mut Random;
}

/// The variables that all conversations share. Names ignore case and are given without `global.`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Globals(BTreeMap<String, Value>);

impl Globals {
    /// Returns the value of a global.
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
    /// Returns a host with no globals yet.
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

/// Wraps a host while a copy of a conversation looks ahead, so that the real host is only read.
pub(super) struct LookAheadHost<'a> {
    real: &'a mut dyn Host,
    written: BTreeMap<u32, Value>,
    random: Random,
}

impl<'a> LookAheadHost<'a> {
    pub fn new(real: &'a mut dyn Host) -> Self {
        Self { random: *real.random(), real, written: BTreeMap::new() }
    }
}

impl Host for LookAheadHost<'_> {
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
