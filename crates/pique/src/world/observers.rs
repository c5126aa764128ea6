//! The calls for observers and dependents.

use super::World;
use crate::api::{Command, DependentId, DependentSpec, Error, ObserverId, Subject, Viewpoint, Visibility};
use crate::observe::{Cohort, Entity, Feed, Update};
use crate::sim::actions;

impl World {
    /// Adds an observer. Its first update, from the next step, holds its whole view and no earlier events.
    pub fn add_observer(&mut self, viewpoint: Viewpoint) -> Result<ObserverId, Error> {
        self.change(viewpoint, Command::AddObserver, actions::add_observer)
    }

    /// Removes an observer.
    pub fn remove_observer(&mut self, observer: ObserverId) -> Result<(), Error> {
        self.call(Command::RemoveObserver(observer))
    }

    /// One of the observers that the world's scenario lists.
    pub fn observer_named(&self, name: &str) -> Result<ObserverId, Error> {
        let named = self.state.observers.named();
        named.get(name).copied().ok_or_else(|| Error::unknown("observer", name, named.keys().map(|name| name.as_str())))
    }

    fn stream(&self, observer: ObserverId) -> Result<(&Feed, &Cohort), Error> {
        self.state
            .observers
            .get(observer)
            .and_then(|(viewpoint, joined)| self.feeds.stream(viewpoint, *joined))
            .ok_or(Error::StaleObserver)
    }

    /// What the last step changed in an observer's view. If it changed nothing, there is nothing to send.
    pub fn update_for(&self, observer: ObserverId) -> Result<Option<&Update>, Error> {
        Ok(self.stream(observer)?.1.update.as_ref())
    }

    /// An observer's whole view as of the last step, with no events, for a client that has lost its place. Its stream
    /// goes on from there unchanged. There is none before its first step.
    pub fn catch_up(&self, observer: ObserverId) -> Result<Option<Update>, Error> {
        self.stream(observer).map(|(feed, cohort)| feed.catch_up(cohort, self.sim_view()))
    }

    /// What an observer could see at the end of the last step, as its replica holds it. With each entity comes what it
    /// is in the world, unless it is a door or a light. That tells a server what a client's ids mean.
    pub fn observed(
        &self,
        observer: ObserverId,
    ) -> Result<impl Iterator<Item = (Option<Subject>, Entity)> + '_, Error> {
        self.stream(observer).map(|(feed, cohort)| feed.entities(cohort))
    }

    /// Reveals something to a side, or hides it, whether or not the side has an observer. What is set for a faction
    /// holds for its members' own viewpoints too, unless they have their own. Rules heed a faction's; NPCs' senses do
    /// not.
    pub fn set_visibility(&mut self, to: Viewpoint, subject: Subject, visibility: Visibility) -> Result<(), Error> {
        self.call(Command::SetVisibility(to, subject, visibility))
    }

    /// Adds a dependent. It lasts until it, or its owner, is removed.
    pub fn add_dependent(&mut self, spec: DependentSpec) -> Result<DependentId, Error> {
        self.change(spec, Command::AddDependent, actions::add_dependent)
    }

    /// Removes a dependent, and those that it owns.
    pub fn remove_dependent(&mut self, dependent: DependentId) -> Result<(), Error> {
        self.call(Command::RemoveDependent(dependent))
    }
}
