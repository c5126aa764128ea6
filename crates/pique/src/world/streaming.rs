//! Takes areas out of the world and puts them back, for a game that streams its level.

use super::{Input, World};
use crate::api::{Error, Region, point};
use crate::save::Area;
use crate::sim::{actions, lifecycle};

impl World {
    /// Takes the NPCs and the instances in the box between two corners out of the world, for a game that streams its
    /// level. If the corners are level with each other, the box takes in every height. Players stay.
    ///
    /// What is going on there is interrupted first, with the usual events and hooks. Time then stands still for the area.
    pub fn take_area(&mut self, from: impl Into<[f32; 3]>, to: impl Into<[f32; 3]>) -> Result<Area, Error> {
        let corners = [from.into(), to.into()];
        let region = Region::between(point(corners[0])?, point(corners[1])?);
        let area = self.change_between_steps(|sim| {
            let contents = lifecycle::take_area(sim, region);
            let area = Area::of(sim.view(), &contents);
            actions::flush_hooks(sim);
            area
        });
        self.record(|_| Input::TakeArea(corners));
        Ok(area)
    }

    /// Puts an area back, with the same handles, and with its facts, memories and history. That can be done once, in the
    /// world that it was taken from or in one that was loaded from a save made while it was out.
    pub fn put_back(&mut self, area: &Area) -> Result<(), Error> {
        self.change_between_steps(|sim| area.put_into(sim).map(|()| actions::flush_hooks(sim)))?;
        self.record(|_| Input::PutBack(area.as_bytes().to_vec()));
        Ok(())
    }
}
