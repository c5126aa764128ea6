//! How a save refers to the pack and the level: by name. What is no longer there is left out, and reported.

use std::sync::Arc;

use pique_core::action::{Listing, Routine, SelfStep, Step, Steps};
use pique_core::{AlertId, DefinitionId, FactId, Facts, Name, Names, TagId, TagSet, Value};
use pique_level::DoorId;

use super::codec::{SaveReader, SaveWriter, Stored, corrupt, plain, require};
use crate::api::Error;
use crate::pack::DefinitionSnapshot;
use crate::sim::state::is_games_door;

plain! { Listing, }

impl SaveWriter<'_> {
    /// Writes one owner's facts. The hash leaves out those that still have their `start` value, so that declaring a new
    /// fact changes no hash.
    pub fn facts(&mut self, declared: &Facts, codes: &[f64], start: &dyn Fn(usize) -> f64) {
        let is_hash = self.is_hash;
        let facts = declared
            .all()
            .iter()
            .zip(codes)
            .enumerate()
            .filter(move |&(index, (_, &code))| !is_hash || code != start(index));
        self.each(facts, |out, (_, (fact, &code))| {
            out.put(&fact.name);
            out.put(&out.view.stored_value(fact.start.kind(), code));
        });
    }

    /// Writes a door or a light: by name, or by index if it has none.
    pub fn fixture(&mut self, name: Option<&String>, index: u32) {
        self.put(&(Name::from(name.map_or("", String::as_str)), name.is_some_and(String::is_empty).then_some(index)));
    }

    /// Writes a door. One of the game's goes by its id, which the save keeps.
    pub fn door(&mut self, DoorId(door): DoorId) {
        if is_games_door(DoorId(door)) {
            return self.fixture(Some(&String::new()), door);
        }
        self.fixture(self.view.setup.level().and_then(|level| Some(&level.doors().get(door as usize)?.name)), door);
    }

    /// Writes the version of an interest that an activation is played by. A save carries its text.
    pub fn definition_version(&mut self, kind: DefinitionId, version: DefinitionId) {
        let DefinitionSnapshot { texts, script, digest } = &*self.view.content.definition_snapshots[version.index()];
        if self.is_hash {
            self.put(&(kind != version).then_some(*digest));
        } else if self.is_first_mention(|out| &mut out.definition_versions, &version) {
            self.put(digest);
            self.put(texts);
            self.plain(script);
        }
    }
}

impl SaveReader<'_> {
    /// Reads a name, and gives its id. `what` and `outcome` are for the report if the pack no longer has it.
    pub fn named<Id: From<u32>>(&mut self, names: &Names, what: &str, outcome: &str) -> Result<Option<Id>, Error> {
        let name: Name = self.take()?;
        let id = names.find(&name);
        if id.is_none() {
            self.migrator.report(format!("the {what} `{name}` is no longer in the pack, so {outcome}"));
        }
        Ok(id)
    }

    /// Reads a fact and its value. The inner error is the fact's name, if it is no longer declared with that type.
    pub fn fact(&mut self, declared: &Facts) -> Result<Result<(FactId, Value), Name>, Error> {
        let (name, value): (Name, Value) = self.take()?;
        match &value {
            Value::Text(text) => _ = self.fixups.texts.insert(text.clone()),
            Value::Point(Some(point)) => self.fixups.points.push((*point).into()),
            _ => {}
        }
        let found = declared.find(&name).filter(|(_, fact)| fact.start.kind() == value.kind());
        Ok(found.map(|(id, _)| (id, value)).ok_or(name))
    }

    /// Writes the saved facts over `codes`, which are the starting values. With no declarations, the owner has gone.
    pub fn facts(&mut self, declared: Option<&Facts>, codes: &mut [f64]) -> Result<(), Error> {
        let none = Facts::default();
        self.each(|from| {
            match from.fact(declared.unwrap_or(&none))? {
                Ok((fact, value)) => codes[fact.index()] = value.code(),
                Err(name) if declared.is_some() => {
                    from.migrator.report(format!(
                        "the fact `{name}` is no longer declared with the type that it had, so its values were dropped"
                    ));
                }
                Err(_) => {}
            }
            Ok(())
        })
    }

    /// Reads the index of a door or a light, given which indices there are and how a name is found.
    pub fn fixture(
        &mut self,
        exists: impl FnOnce(u32) -> bool,
        find: impl FnOnce(&str) -> Option<u32>,
    ) -> Result<Option<u32>, Error> {
        let (name, index): (Name, Option<u32>) = self.take()?;
        Ok(if name.is_empty() { index.filter(|&index| exists(index)) } else { find(&name) })
    }

    pub fn door(&mut self) -> Result<Option<DoorId>, Error> {
        let level = self.level;
        let count = level.map_or(0, |level| level.doors().len());
        Ok(self
            .fixture(
                |index| (index as usize) < count || is_games_door(DoorId(index)),
                |name| Some(level?.door_named(name)?.0),
            )?
            .map(DoorId))
    }

    pub fn definition_version(&mut self, kind: DefinitionId) -> Result<DefinitionId, Error> {
        let version = self.mention(
            |from| &mut from.definition_versions,
            |from| {
                let version = DefinitionSnapshot { digest: from.take()?, texts: from.take()?, script: from.plain()? };
                if from
                    .migrator
                    .pack
                    .definition_snapshots
                    .get(kind.index())
                    .is_some_and(|own| own.digest == version.digest)
                {
                    return Ok(kind);
                }
                from.migrator.old_interest(kind, version).ok_or_else(corrupt)
            },
        )?;
        let interests = &self.migrator.content.interests;
        require(interests[version.index()].name == interests[kind.index()].name).map(|()| version)
    }
}

impl Stored for TagSet {
    fn put(&self, out: &mut SaveWriter<'_>) {
        let names = &out.view.content.names.tags;
        out.each(self.iter().collect::<smallvec::SmallVec<[_; 8]>>().iter(), |out, tag| out.put(&names[tag.index()]));
    }

    fn take(from: &mut SaveReader<'_>) -> Result<Self, Error> {
        let names = &from.migrator.pack.names.tags;
        from.each_that_remains(|from| from.named::<TagId>(names, "tag", "nobody has it"))
    }
}

/// A tag that the pack no longer has is read as `None`.
impl Stored for Option<TagId> {
    fn put(&self, out: &mut SaveWriter<'_>) {
        out.put(&self.map(|tag| out.view.content.names.tags[tag.index()].clone()).unwrap_or_default());
    }

    fn take(from: &mut SaveReader<'_>) -> Result<Self, Error> {
        from.take().map(|name: Name| from.migrator.pack.names.tags.find(&name))
    }
}

/// A routine is written in the pack's own language, as the action that sets it.
impl Stored for Routine {
    fn put(&self, out: &mut SaveWriter<'_>) {
        if out.is_first_mention(|out| &mut out.listings, &self.listing) {
            out.put(&self.listing);
        }
    }

    fn take(from: &mut SaveReader<'_>) -> Result<Self, Error> {
        match &from.steps()?[..] {
            [Step::OnSelf(SelfStep::SetRoutine(routine))] => Ok(Arc::unwrap_or_clone(routine.clone())),
            _ => Err(corrupt()),
        }
    }
}

impl Stored for AlertId {
    fn put(&self, out: &mut SaveWriter<'_>) {
        out.put(&out.view.content.names.alerts[self.index()]);
    }

    fn take(from: &mut SaveReader<'_>) -> Result<Self, Error> {
        let level =
            from.named(&from.migrator.pack.names.alerts, "alert level", "those who were at it are now at the lowest")?;
        Ok(level.unwrap_or_default())
    }
}

impl Stored for DefinitionId {
    fn put(&self, out: &mut SaveWriter<'_>) {
        out.put(&out.view.content.interests[self.index()].name);
    }

    fn take(from: &mut SaveReader<'_>) -> Result<Self, Error> {
        let name: Name = from.take()?;
        if let Some(id) = from.migrator.pack.names.interests.find(&name).or(from.removed_interests.get(&name).copied())
        {
            return Ok(id);
        }
        let id = from.migrator.removed_interest(&name).ok_or_else(corrupt)?;
        from.removed_interests.insert(name, id);
        Ok(id)
    }
}

impl SaveWriter<'_> {
    /// Writes the rest of a list of actions, in the pack's own language.
    pub fn steps(&mut self, steps: &Steps, first: u32) {
        let listing = steps.listing(first as usize);
        if self.is_first_mention(|out| &mut out.listings, &listing) {
            self.put(&listing);
        }
    }
}

impl SaveReader<'_> {
    pub fn steps(&mut self) -> Result<Steps, Error> {
        self.mention(|from| &mut from.listings, |from| from.take().map(|listing| from.migrator.actions(&listing)))
    }
}
