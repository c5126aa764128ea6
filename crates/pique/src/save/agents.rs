//! The layout of agents, and of what they perceive.

use pique_core::action::Stance;
use pique_core::{AgentId, AlertId, FactId, Facts, Name, key_of};
use pique_interest::Phase;
use pique_perception::{Glance, Memory};
use pique_voice::rules::{Holder, OwnUses, SharedUses, Use};

use super::codec::{LARGEST_COUNT, Reader, Stored, Writer, choice, nonsense, plain, record, require};
use crate::Error;
use crate::sim::agent::{Part, Post, Speech};
use crate::sim::eligibility::{OwnChange, Subject as Changed};
use crate::sim::sense::{Looks, Subject};
use crate::sim::state::Percepts;
use crate::sim::{Agent, Detail, JOB_SIZE, Life, Route};

plain! {
    Stance, Phase, Holder,
    Glance: |glance, _| pique_core::is_valid_point(glance.position().map(|metres| metres / 10.0)),
}
choice!(Life { 0 => Awake, 1 => KnockedOut, 2 => Gone, });
choice!(Detail { 0 => Full, 1 => Reduced, 2 => Low, });
choice!(Route { 0 => None, 1 => Patrol(points), 2 => Wander(metres), });
choice!(Subject { 0 => Enemy(id), 1 => Thing(id, handle), });
record!(Post { position, facing, route, is_ordered, run, version } where |post, _| !matches!(post.route, Route::Wander(metres) if metres < 0.0));
record!(Speech { since, until, priority, audiences, ticket });
record!(Use { count, ready_at, place, last_pick });

impl Stored for Percepts {
    fn put(&self, out: &mut Writer<'_>) {
        out.put(&self.enemies);
        out.put(&self.things);
        out.put(&self.looked_at);
    }

    fn take(from: &mut Reader<'_>) -> Result<Self, Error> {
        let ((enemies, things), looked_at) = from.take()?;
        require(looked_at <= from.now)?;
        Ok(Self { enemies, things, looked_at, may_be_watching: true })
    }
}

impl Stored for OwnUses {
    fn put(&self, out: &mut Writer<'_>) {
        out.put(&self.0);
    }

    fn take(from: &mut Reader<'_>) -> Result<Self, Error> {
        from.take().map(Self)
    }
}

impl Stored for SharedUses {
    fn put(&self, out: &mut Writer<'_>) {
        out.put(&self.0);
    }

    fn take(from: &mut Reader<'_>) -> Result<Self, Error> {
        from.take().map(Self)
    }
}

impl<K: Stored + Copy + Ord> Stored for Memory<K> {
    fn put(&self, out: &mut Writer<'_>) {
        out.each(self.contacts().iter(), |out, contact| {
            out.put(&((contact.subject, contact.awareness), [contact.in_sight, contact.noticed]));
            out.put(&(glam::Vec3::from(contact.position), contact.sensed_at));
            out.put(&(contact.apparent != contact.position).then_some(glam::Vec3::from(contact.apparent)));
        });
    }

    fn take(from: &mut Reader<'_>) -> Result<Self, Error> {
        let mut memory = Self::default();
        from.each::<_, ()>(|from| {
            let ((subject, awareness), [in_sight, noticed]) = from.take()?;
            let (position, sensed_at): (glam::Vec3, _) = from.take()?;
            let apparent = from.take::<Option<_>>()?.unwrap_or(position);
            require(memory.contacts().last().is_none_or(|last| last.subject < subject))?;
            memory.restore(subject, (awareness, in_sight, noticed), [position.into(), apparent.into()], sensed_at);
            Ok(())
        })?;
        Ok(memory)
    }
}

impl Writer<'_> {
    /// `source` declares the facts of the activation's instance.
    pub fn own_changes(&mut self, changes: &[OwnChange], source: &Facts) {
        let names = &self.stage.content.names;
        self.each(changes.iter(), |out, &OwnChange { subject, before, after }| {
            let fact = |facts: &Facts, id: FactId| facts.names()[id.index()].clone();
            out.put(&match subject {
                Changed::Alert => {
                    out.put(&(0u8, Name::default()));
                    return out.put(&[before, after].map(|level| AlertId(level as u32)));
                }
                Changed::KnockedOut => (1u8, Name::default()),
                Changed::Tag(tag) => (2, names.tags[tag.index()].clone()),
                Changed::Fact(id) => (3, fact(&names.agent_facts, id)),
                Changed::WorldFact(id) => (4, fact(&names.world_facts, id)),
                Changed::SourceFact(id) => (5, fact(source, id)),
            });
            out.put(&[before, after]);
        });
    }
}

impl Reader<'_> {
    pub fn own_changes(&mut self, source: &Facts) -> Result<Vec<OwnChange>, Error> {
        let names = &self.amender.pack.names;
        self.surviving(|from| {
            let (kind, name): (u8, Name) = from.take()?;
            let subject = match kind {
                0 => Some(Changed::Alert),
                1 => Some(Changed::KnockedOut),
                2 => names.tags.find(&name).map(Changed::Tag),
                3 => names.agent_facts.names().find(&name).map(Changed::Fact),
                4 => names.world_facts.names().find(&name).map(Changed::WorldFact),
                5 => source.names().find(&name).map(Changed::SourceFact),
                _ => return Err(nonsense()),
            };
            let [before, after] =
                if kind == 0 { from.take::<[AlertId; 2]>()?.map(|level| level.0.into()) } else { from.take()? };
            Ok(subject.map(|subject| OwnChange { subject, before, after }))
        })
    }
}

impl Stored for Part {
    fn put(&self, out: &mut Writer<'_>) {
        out.put(&((self.activation, self.role), (self.seat, self.place)));
        out.put(&((self.priority, self.protected_until), (self.protected_up_to, [self.tenure, self.run])));
        out.put(&(
            (self.phase, self.awaits_on_join),
            [[self.has_opened, self.has_interacted], [self.is_finished, self.trail_ended]],
        ));
        out.own_changes(&self.own_changes, &Facts::default());
    }

    fn take(from: &mut Reader<'_>) -> Result<Self, Error> {
        let ((activation, role), (seat, place)) = from.take()?;
        let ((priority, protected_until), (protected_up_to, [tenure, run])) = from.take()?;
        let ((phase, awaits_on_join), [[has_opened, has_interacted], [is_finished, trail_ended]]) = from.take()?;
        // What is done to an instance's facts is noted on its activation, and never on a part.
        let own_changes = from.own_changes(&Facts::default())?;
        Ok(Self {
            activation,
            role,
            seat,
            place,
            priority,
            protected_until,
            protected_up_to,
            tenure,
            run,
            awaits_on_join,
            phase,
            has_opened,
            has_interacted,
            is_finished,
            trail_ended,
            own_changes,
        })
    }
}

impl Stored for Agent {
    fn put(&self, out: &mut Writer<'_>) {
        let content = out.stage.content;
        out.put(&((self.generation, self.life), (self.number, [self.is_anonymous, self.is_hosted])));
        out.plain(&self.name);
        out.put(&content.names.archetypes[self.archetype.index()]);
        out.facts(&content.names.agent_facts, &self.facts, |fact| {
            content.archetypes[self.archetype.index()].facts[fact]
        });
        out.put(&self.own_tags);
        // A deadline that never comes is the usual one, and this makes it the shortest.
        out.put(&((self.alert, self.alert_decays_at.wrapping_add(1)), (self.stance, self.acuity)));
        out.put(&((self.tree_priority, self.walking), (self.castable_from, self.freed_at)));
        out.put(&(self.detail, self.fixed_detail));
        out.put(&self.post);
        out.put(&self.parts);
        out.put(&self.speech);
        out.put(&self.uses);
    }

    fn take(from: &mut Reader<'_>) -> Result<Self, Error> {
        let ((generation, life), (number, [is_anonymous, is_hosted])) = from.take()?;
        let (name, kind): (Name, Name) = (from.plain()?, from.take()?);
        let names = &from.amender.pack.names;
        let known = names.archetypes.find(&kind);
        if known.is_none() && life != Life::Gone {
            from.amender
                .report(format!("the archetype `{kind}` is no longer in the pack, so its agents were despawned"));
        }
        let archetype = known.or_else(|| from.amender.removed_archetype()).ok_or_else(nonsense)?;
        let definition = &from.amender.content.archetypes[archetype.index()];
        let (faction, is_player, mut facts) =
            (definition.faction, definition.is_player, smallvec::SmallVec::from_slice(&definition.facts));
        from.facts(Some(&names.agent_facts), &mut facts)?;
        let own_tags: pique_core::TagSet = from.take()?;
        let ((alert, decay), (stance, acuity)): ((_, u64), _) = from.take()?;
        let ((tree_priority, walking), (castable_from, freed_at)) = from.take()?;
        let (detail, fixed_detail) = from.take()?;
        require(number < LARGEST_COUNT)?;
        Ok(Self {
            key: key_of(name.as_str()),
            // Those of its roles are added once the roles are known.
            tags: own_tags.clone(),
            alert_decays_at: decay.wrapping_sub(1),
            post: from.take()?,
            parts: from.take()?,
            speech: from.take()?,
            uses: from.take()?,
            generation,
            life,
            name,
            number,
            is_anonymous,
            archetype,
            faction,
            is_player,
            is_hosted,
            own_tags,
            facts,
            alert,
            stance,
            acuity,
            detail,
            fixed_detail,
            tree_priority,
            walking,
            castable_from,
            freed_at,
        })
    }
}

impl Writer<'_> {
    /// The looks that await the game's rays, looker by looker, each with the answers that it has had.
    pub fn looks(&mut self, jobs: &[Looks]) {
        let mut lookers = Vec::new();
        for job in jobs {
            let mut lights = job.lights.iter().copied();
            for (id, glances) in job.each() {
                let rays = glances.iter().map(|(_, glance)| glance.rays().len()).sum();
                lookers.push((id, (glances.to_vec(), lights.by_ref().take(rays).collect::<Vec<_>>())));
            }
        }
        self.put(&lookers);
    }
}

impl Reader<'_> {
    pub fn looks(&mut self) -> Result<Vec<Looks>, Error> {
        let mut jobs: Vec<Looks> = Vec::new();
        self.each::<_, ()>(|from| {
            let (id, glances): (AgentId, Vec<(Subject, Glance)>) = from.take()?;
            let lights: Vec<Option<f32>> = from.take()?;
            jobs.resize_with(jobs.len().max(id.index() / JOB_SIZE + 1), Looks::default);
            let job = &mut jobs[id.index() / JOB_SIZE];
            job.glances.extend(glances);
            job.lights.extend(lights);
            job.lookers.push((id, job.glances.len() as u32));
            Ok(())
        })?;
        Ok(jobs)
    }
}
