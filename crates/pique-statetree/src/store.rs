//! An instance's blackboard and event queue.

use crate::tree::Shape;
use crate::{Instance, Refusal, Value};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Event {
    pub id: u32,
    pub payload: Option<Value>,
}

/// The blackboard and the events. They are on the heap, so that an instance that uses neither stays small.
#[derive(Clone, Debug, Default)]
pub(crate) struct Store(Option<Box<Stored>>);

/// An empty box and no box compare as equal.
impl PartialEq for Store {
    fn eq(&self, other: &Self) -> bool {
        (self.values(), self.events(), self.delayed()) == (other.values(), other.events(), other.delayed())
    }
}

#[derive(Clone, Debug, Default)]
struct Stored {
    values: Vec<Value>,
    events: Vec<Event>,
    /// The payloads of delayed transitions, sorted by the index of each timer's word.
    delayed: Vec<(u32, Value)>,
}

impl Store {
    pub fn new(values: Vec<Value>, events: Vec<Event>, delayed: Vec<(u32, Value)>) -> Self {
        let needed = !(values.is_empty() && events.is_empty() && delayed.is_empty());
        Self(needed.then(|| Box::new(Stored { values, events, delayed })))
    }

    /// Returns what [`new`](Self::new) takes, for saving. The pattern names every field so that none is forgotten.
    pub fn parts(&self) -> (&[Value], &[Event], &[(u32, Value)]) {
        match self {
            Self(Some(stored)) => {
                let Stored { values, events, delayed } = &**stored;
                (values, events, delayed)
            }
            Self(None) => (&[], &[], &[]),
        }
    }

    #[inline]
    pub fn matches(&self, shape: &Shape) -> bool {
        let Some(stored) = &self.0 else { return shape.initial.is_empty() };
        stored.values.len() == shape.initial.len()
            && stored.events.iter().all(|event| (event.id as usize) < shape.events.len())
    }

    #[inline]
    pub fn values(&self) -> &[Value] {
        self.0.as_ref().map_or(&[], |stored| &stored.values)
    }

    #[inline]
    pub fn events(&self) -> &[Event] {
        self.0.as_ref().map_or(&[], |stored| &stored.events)
    }

    pub fn delayed(&self) -> &[(u32, Value)] {
        self.0.as_ref().map_or(&[], |stored| &stored.delayed)
    }

    /// Writes a blackboard entry, and returns whether its value changed.
    pub fn set(&mut self, slot: u32, value: Value) -> Result<bool, Refusal> {
        let entry = self.0.as_mut().and_then(|stored| stored.values.get_mut(slot as usize));
        let entry = entry.ok_or(Refusal::WrongTree)?;
        if entry.kind() != value.kind() {
            return Err(Refusal::WrongKind { expected: entry.kind(), found: Some(value.kind()) });
        }
        if !value.is_finite() {
            return Err(Refusal::NotFinite);
        }
        Ok(std::mem::replace(entry, value) != *entry)
    }

    pub fn send(&mut self, shape: &Shape, name: &str, payload: Option<Value>) -> Result<(), Refusal> {
        let id = shape.events.iter().position(|event| event == name);
        let id = id.ok_or_else(|| Refusal::UnknownEvent(name.to_owned()))? as u32;
        if payload.as_ref().is_some_and(|payload| !payload.is_finite()) {
            return Err(Refusal::NotFinite);
        }
        if self.events().len() >= Instance::MAX_EVENTS {
            return Err(Refusal::QueueFull(name.to_owned()));
        }
        self.0.get_or_insert_default().events.push(Event { id, payload });
        Ok(())
    }

    pub fn take_event(&mut self, index: usize) -> Option<Event> {
        self.0.as_mut().filter(|stored| index < stored.events.len()).map(|stored| stored.events.remove(index))
    }

    pub fn delay_payload(&mut self, timer: u32, payload: Option<Value>) {
        if let Some(stored) = &mut self.0 {
            stored.delayed.retain(|&(other, _)| other != timer);
            if let Some(payload) = payload {
                stored.delayed.insert(stored.delayed.partition_point(|&(other, _)| other < timer), (timer, payload));
            }
        }
    }

    pub fn delayed_payload(&self, timer: u32) -> Option<Value> {
        self.delayed().iter().find(|&&(other, _)| other == timer).map(|(_, payload)| payload.clone())
    }
}
