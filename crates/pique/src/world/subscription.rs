//! Events of one instance or one definition, delivered to any thread.

use std::collections::BTreeMap;

use crossbeam::channel::{Receiver, Sender, unbounded};
use pique_core::Name;

use crate::api::{Event, EventKind, InterestId};

/// Which events a subscription gets. No topic has the signals that an instance sends: read those from the world's events.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Topic {
    /// The events about one instance, and the `retargeted` that takes its activation away.
    Instance(InterestId),
    /// The events about any instance of the definition with this name.
    Definition(Name),
}

/// The events of one topic, which arrive at the end of each step. Dropping it ends the subscription.
#[derive(Debug)]
pub struct Subscription(Receiver<Event>);

impl Subscription {
    /// Takes the events that have arrived, in order.
    pub fn drain(&self) -> impl Iterator<Item = Event> + '_ {
        self.0.try_iter()
    }
}

#[derive(Default)]
pub(super) struct Subscribers(BTreeMap<Topic, Vec<Sender<Event>>>);

impl Subscribers {
    pub fn add(&mut self, topic: Topic) -> Subscription {
        let (sender, receiver) = unbounded();
        self.0.entry(topic).or_default().push(sender);
        Subscription(receiver)
    }

    /// `has_ended` says whether an instance will have no more events.
    pub fn publish(&mut self, events: &[Event], has_ended: impl Fn(InterestId) -> bool) {
        if self.0.is_empty() {
            return;
        }
        let mut finished = Vec::new();
        for (event, interest) in events.iter().filter_map(|event| Some((event, event.about_interest()?))) {
            let left = if let EventKind::Retargeted { from } = event.kind { Some(Topic::Instance(from)) } else { None };
            for topic in
                [Topic::Instance(interest.id), Topic::Definition(interest.name.clone())].into_iter().chain(left)
            {
                if let Some(senders) = self.0.get_mut(&topic) {
                    senders.retain(|sender| sender.send(event.clone()).is_ok());
                    if senders.is_empty() || matches!(topic, Topic::Instance(id) if has_ended(id)) {
                        finished.push(topic);
                    }
                }
            }
        }
        for topic in finished {
            self.0.remove(&topic);
        }
    }
}
