//! Stands in for a game's client, to show what one observer is told.

use pique::{Event, ObserverId, Replica, Update, World};

use crate::Failure;

pub struct Client {
    observer: ObserverId,
    replica: Replica,
}

impl Client {
    /// One that has been following the observer of that name up to now.
    pub fn new(world: &World, name: &str) -> Result<Self, Failure> {
        let mut client = Self { observer: world.observer_named(name)?, replica: Replica::default() };
        world.catch_up(client.observer)?.iter().try_for_each(|whole| client.apply(whole))?;
        Ok(client)
    }

    fn apply(&mut self, update: &Update) -> Result<(), Failure> {
        self.replica.apply(update).map_err(|error| Failure::Content(error.to_string()))
    }

    /// What it is told of the world's last step.
    pub fn follow(&mut self, world: &World) -> Result<&[Event], Failure> {
        let Some(update) = world.update_for(self.observer)? else { return Ok(&[]) };
        self.apply(update)?;
        Ok(self.replica.events())
    }
}
