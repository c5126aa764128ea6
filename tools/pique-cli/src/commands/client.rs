//! Stands in for a game's network client, to show the events that one observer receives.

use pique::{Event, ObserverId, Replica, Update, World};

use crate::failure::Failure;

pub struct Client {
    observer: ObserverId,
    replica: Replica,
}

impl Client {
    /// Creates a client for the named observer, and brings its replica up to date.
    pub fn new(world: &World, name: &str) -> Result<Self, Failure> {
        let mut client = Self { observer: world.observer_named(name)?, replica: Replica::default() };
        if let Some(full_update) = world.catch_up(client.observer)? {
            client.apply(&full_update)?;
        }
        Ok(client)
    }

    fn apply(&mut self, update: &Update) -> Result<(), Failure> {
        self.replica.apply(update).map_err(|error| Failure::Content(error.to_string()))
    }

    /// Applies the update from the world's last step, and returns the events in it.
    pub fn receive(&mut self, world: &World) -> Result<&[Event], Failure> {
        let Some(update) = world.update_for(self.observer)? else { return Ok(&[]) };
        self.apply(update)?;
        Ok(self.replica.events())
    }
}
