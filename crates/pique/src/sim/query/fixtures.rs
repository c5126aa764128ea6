//! Finds doors, lights and links by name, among the level's and the game's own.

use glam::Vec3;
use pique_core::Name;
use pique_level::{DoorId, LightId};

use super::SimView;
use crate::api::{Error, FixtureKind};
use crate::sim::state::GameLink;

pub(crate) enum AnyLight {
    OfLevel(LightId),
    OfGame(Name),
}

impl<'a> SimView<'a> {
    /// The names that the level has for one kind of fixture.
    pub fn names_in_level(self, kind: FixtureKind) -> Vec<&'a str> {
        let Some(level) = self.setup.level() else { return Vec::new() };
        match kind {
            FixtureKind::Door => level.doors().iter().map(|door| door.name.as_str()).collect(),
            FixtureKind::Light => level.lights().iter().map(|light| light.name.as_str()).collect(),
            FixtureKind::Link => level.links().iter().map(|link| link.name.as_str()).collect(),
            FixtureKind::Region => Vec::new(),
        }
    }

    pub fn unknown_fixture(self, kind: FixtureKind, name: &str) -> Error {
        let regions = self.state.environment.region_names().filter(|_| kind == FixtureKind::Region);
        let known = self.names_in_level(kind).into_iter().chain(self.state.game_fixtures.names(kind)).chain(regions);
        Error::unknown(kind.name(), name, known)
    }

    pub fn door_named(self, name: &str) -> Option<DoorId> {
        self.state.game_fixtures.door_named(name).or_else(|| self.setup.level()?.door_named(name))
    }

    pub fn light_named(self, name: &str) -> Option<AnyLight> {
        match self.state.game_fixtures.light(name) {
            Some(_) => Some(AnyLight::OfGame(name.into())),
            None => self.setup.level()?.light_named(name).map(AnyLight::OfLevel),
        }
    }

    pub fn nearest_light(self, to: Vec3) -> Option<AnyLight> {
        let of_level = self.setup.level().and_then(|level| {
            level.nearest_light(to).map(|light| (level.lights()[light.0 as usize].position, AnyLight::OfLevel(light)))
        });
        let of_game =
            self.state.game_fixtures.nearest_light(to).map(|(name, it)| (it.position, AnyLight::OfGame(name.clone())));
        let nearest =
            of_level.into_iter().chain(of_game).min_by_key(|(position, _)| position.distance_squared(to).to_bits());
        nearest.map(|(_, light)| light)
    }

    /// A link, and whether a built-in body is on it.
    pub fn link_named(self, name: &str) -> Option<(GameLink, bool)> {
        if let Some(link) = self.state.game_fixtures.link(name) {
            return Some((link.clone(), false));
        }
        let (link, index) = self.setup.level()?.links().iter().zip(0..).find(|(link, _)| link.name == name)?;
        let is_busy = self.state.link_walks.iter().any(|(_, walk)| walk.is_crossing() && walk.crossing.link.0 == index);
        let requires = link.requires.iter().map(|tag| tag.as_str().into()).collect();
        Some((GameLink { ends: [link.from, link.to], requires, is_one_way: link.one_way }, is_busy))
    }
}
