//! How a save refers to the pack and the level: by name. What is no longer there is left out, and reported.

use pique_core::action::{Listing, Steps};
use pique_core::{AlertId, DefinitionId, FactId, Facts, Name, Names, TagId, TagSet, Value};

use super::codec::{Reader, Stored, Writer, nonsense, plain, require};
use crate::Error;
use crate::pack::DefinitionSnapshot;

plain! { Listing, }

impl Writer<'_> {
    /// The facts of one owner. The hash leaves out those that are as they started, so that declaring one changes nothing.
    pub fn facts(&mut self, declared: &Facts, codes: &[f64], start: impl Fn(usize) -> f64 + Copy) {
        let is_hash = self.is_hash;
        let facts = declared
            .all()
            .iter()
            .zip(codes)
            .enumerate()
            .filter(move |&(index, (_, &code))| !is_hash || code != start(index));
        self.each(facts, |out, (_, (fact, &code))| {
            out.put(&fact.name);
            out.put(&out.stage.value(fact.start.kind(), code));
        });
    }

    /// A door or a light, which may have no name.
    pub fn fixture(&mut self, name: Option<&String>, index: u32) {
        self.put(&(Name::from(name.map_or("", String::as_str)), name.is_some_and(String::is_empty).then_some(index)));
    }

    pub fn door(&mut self, door: u32) {
        self.fixture(self.stage.setup.level().and_then(|level| Some(&level.doors().get(door as usize)?.name)), door);
    }

    /// The version of an interest that an activation is played by. A save carries its text.
    pub fn edition(&mut self, kind: DefinitionId, edition: DefinitionId) {
        let DefinitionSnapshot { texts, script, digest } = &*self.stage.content.definition_snapshots[edition.index()];
        if self.is_hash {
            self.put(&(kind != edition).then_some(*digest));
        } else if self.is_new(|out| &mut out.editions, &edition) {
            self.put(digest);
            self.put(texts);
            self.plain(script);
        }
    }
}

impl Reader<'_> {
    /// The id of a name. `what` and `outcome` are for the report if it has gone.
    pub fn named<Id: From<u32>>(&mut self, names: &Names, what: &str, outcome: &str) -> Result<Option<Id>, Error> {
        let name: Name = self.take()?;
        let id = names.find(&name);
        if id.is_none() {
            self.amender.report(format!("the {what} `{name}` is no longer in the pack, so {outcome}"));
        }
        Ok(id)
    }

    /// The value of a fact that is still declared with that type.
    pub fn fact(&mut self, declared: &Facts) -> Result<Result<(FactId, Value), Name>, Error> {
        let (name, value): (Name, Value) = self.take()?;
        if let Value::Text(text) = &value {
            self.endings.texts.insert(text.clone());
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
                    from.amender.report(format!(
                        "the fact `{name}` is no longer declared with the type that it had, so its values were dropped"
                    ));
                }
                Err(_) => {}
            }
            Ok(())
        })
    }

    /// The index of a door or a light, given how many there are and how they are found.
    pub fn fixture(&mut self, count: usize, find: impl FnOnce(&str) -> Option<u32>) -> Result<Option<u32>, Error> {
        let (name, index): (Name, Option<u32>) = self.take()?;
        Ok(if name.is_empty() { index.filter(|&index| (index as usize) < count) } else { find(&name) })
    }

    pub fn door(&mut self) -> Result<Option<u32>, Error> {
        let level = self.level;
        self.fixture(level.map_or(0, |level| level.doors().len()), |name| Some(level?.door_named(name)?.0))
    }

    pub fn edition(&mut self, kind: DefinitionId) -> Result<DefinitionId, Error> {
        let edition = self.once(
            |from| &mut from.editions,
            |from| {
                let edition = DefinitionSnapshot { digest: from.take()?, texts: from.take()?, script: from.plain()? };
                if from
                    .amender
                    .pack
                    .definition_snapshots
                    .get(kind.index())
                    .is_some_and(|own| own.digest == edition.digest)
                {
                    return Ok(kind);
                }
                from.amender.edition(kind, edition).ok_or_else(nonsense)
            },
        )?;
        let interests = &self.amender.content.interests;
        require(interests[edition.index()].name == interests[kind.index()].name).map(|()| edition)
    }
}

impl Stored for TagSet {
    fn put(&self, out: &mut Writer<'_>) {
        let names = &out.stage.content.names.tags;
        out.each(self.iter().collect::<smallvec::SmallVec<[_; 8]>>().iter(), |out, tag| out.put(&names[tag.index()]));
    }

    fn take(from: &mut Reader<'_>) -> Result<Self, Error> {
        let names = &from.amender.pack.names.tags;
        from.surviving(|from| from.named::<TagId>(names, "tag", "nobody has it"))
    }
}

impl Stored for AlertId {
    fn put(&self, out: &mut Writer<'_>) {
        out.put(&out.stage.content.names.alerts[self.index()]);
    }

    fn take(from: &mut Reader<'_>) -> Result<Self, Error> {
        let level =
            from.named(&from.amender.pack.names.alerts, "alert level", "those who were at it are now at the lowest")?;
        Ok(level.unwrap_or_default())
    }
}

impl Stored for DefinitionId {
    fn put(&self, out: &mut Writer<'_>) {
        out.put(&out.stage.content.interests[self.index()].name);
    }

    fn take(from: &mut Reader<'_>) -> Result<Self, Error> {
        let name: Name = from.take()?;
        if let Some(id) = from.amender.pack.names.interests.find(&name).or(from.removed_interests.get(&name).copied()) {
            return Ok(id);
        }
        let id = from.amender.removed_interest(&name).ok_or_else(nonsense)?;
        from.removed_interests.insert(name, id);
        Ok(id)
    }
}

impl Writer<'_> {
    /// The rest of a list of actions, in the pack's own language.
    pub fn steps(&mut self, steps: &Steps, first: u32) {
        let listing = steps.listing(first as usize);
        if self.is_new(|out| &mut out.listings, &listing) {
            self.put(&listing);
        }
    }
}

impl Reader<'_> {
    pub fn steps(&mut self) -> Result<Steps, Error> {
        self.once(|from| &mut from.listings, |from| from.take().map(|listing| from.amender.actions(&listing)))
    }
}
