//! The layout of agents, their roles, and what they perceive.

use std::collections::BTreeMap;

use glam::Vec3;
use pique_core::action::Stance;
use pique_core::{AgentId, AlertId, FactId, Facts, Name, TagSet};
use pique_interest::Phase;
use pique_perception::Glance;
use pique_voice::rules::{AgentUsage, SharedUsage, UsageOwner, Use};

use super::codec::{
    LARGEST_COUNT, SaveReader, SaveWriter, Stored, choice, corrupt, plain, put_all, record, require, take_all,
};
use crate::api::{Detail, Error};
use crate::sim::state::{
    AGENTS_PER_JOB, Agent, AgentMemory, BatchedTouch, BodyTurn, Changed, KnownEnemies, KnownInstances, Life,
    LookTarget, Looks, OwnChange, OwnChanges, Pair, Post, RoleAssignment, Route, SavedContact, Speech,
};

plain! {
    Stance, Phase, UsageOwner,
    Glance: |glance, _| pique_core::is_valid_point(glance.position().map(|metres| metres / 10.0)),
}
choice!(Life { 0 => Awake, 1 => KnockedOut, 2 => Gone, });
choice!(Detail { 0 => Full, 1 => Reduced, 2 => Low, });
choice!(Route { 0 => None, 1 => Patrol(points), 2 => Wander(metres), 3 => Routine(routine), });
choice!(LookTarget { 0 => Agent(id), 1 => Interest(id, handle), });
record!(Post { position, facing, route, is_ordered, run, version } where |post, _| !matches!(post.route, Route::Wander(metres) if metres < 0.0));
record!(BatchedTouch { agent, run_serial, stand, target, answers });
record!(BodyTurn { toward, ends_at } where |turn, _| (turn.toward.length() - 1.0).abs() < 0.1);
record!(Speech { since, until, priority, audiences, ticket });
record!(Use { count, ready_at, place, last_pick });
record!(RoleAssignment {
    activation,
    role,
    seat,
    offset,
    priority,
    protected_until,
    protected_up_to,
    serial,
    run_serial,
    phase,
    awaits_on_join,
    skips_intro,
    has_interacted,
    is_finished,
    trail_ended,
    own_changes
} added in 2 { touches_from, is_queued });

impl Stored for Agent {
    fn put(&self, out: &mut SaveWriter<'_>) {
        let Self {
            // These follow from the archetype, the name and the roles.
            faction: _,
            is_player: _,
            random_key: _,
            tags: _,
            generation,
            life,
            number,
            is_anonymous,
            is_hosted,
            name,
            namesake,
            archetype,
            facts,
            own_tags,
            alert,
            alert_decays_at,
            stance,
            acuity,
            tree_priority,
            walk_ticket,
            claimable_from,
            freed_at,
            detail,
            fixed_detail,
            post,
            roles,
            speech,
            rule_uses,
        } = self;
        let content = out.view.content;
        put_all!(out: generation, life, number, is_anonymous, is_hosted);
        out.plain(name);
        out.put(&content.names.archetypes[archetype.index()]);
        out.facts(&content.names.agent_facts, facts, &|fact| content.archetypes[archetype.index()].facts[fact]);
        // The usual deadline is `NEVER`, and adding one makes that the shortest number to write.
        let decay = &alert_decays_at.wrapping_add(1);
        put_all!(out: own_tags, alert, decay, stance, acuity, tree_priority, walk_ticket, claimable_from, freed_at);
        put_all!(out: detail, fixed_detail, post, roles, speech, rule_uses);
        out.put_added(namesake);
    }

    fn take(from: &mut SaveReader<'_>) -> Result<Self, Error> {
        take_all!(from: generation, life, number, is_anonymous, is_hosted);
        require(number < LARGEST_COUNT)?;
        let (name, kind): (Name, Name) = (from.plain()?, from.take()?);
        let names = &from.migrator.pack.names;
        let known = names.archetypes.find(&kind);
        if known.is_none() && life != Life::Gone {
            from.migrator
                .report(format!("the archetype `{kind}` is no longer in the pack, so its agents were despawned"));
        }
        let archetype = known.or_else(|| from.migrator.removed_archetype()).ok_or_else(corrupt)?;
        let definition = &from.migrator.content.archetypes[archetype.index()];
        let (faction, is_player) = (definition.faction, definition.is_player);
        let mut facts = smallvec::SmallVec::from_slice(&definition.facts);
        from.facts(Some(&names.agent_facts), &mut facts)?;
        take_all!(from: own_tags, alert, decay, stance, acuity, tree_priority, walk_ticket, claimable_from, freed_at);
        take_all!(from: detail, fixed_detail, post, roles, speech, rule_uses);
        let namesake = from.take_added(2)?;
        Ok(Self {
            faction,
            is_player,
            namesake,
            random_key: Self::random_key_of(&name, namesake),
            // `rebuild_after_load` adds the tags of the agent's roles.
            tags: TagSet::clone(&own_tags),
            generation,
            life,
            number,
            is_anonymous,
            is_hosted,
            name,
            archetype,
            facts,
            own_tags,
            alert,
            alert_decays_at: u64::wrapping_sub(decay, 1),
            stance,
            acuity,
            tree_priority,
            walk_ticket,
            claimable_from,
            freed_at,
            detail,
            fixed_detail,
            post,
            roles,
            speech,
            rule_uses,
        })
    }
}

impl Stored for AgentMemory {
    fn put(&self, out: &mut SaveWriter<'_>) {
        let Self { enemies, interests, looked_at } = self;
        put_all!(out: enemies, interests, looked_at);
    }

    fn take(from: &mut SaveReader<'_>) -> Result<Self, Error> {
        take_all!(from: enemies, interests, looked_at);
        require(looked_at <= from.now)?;
        Ok(Self { enemies, interests, looked_at })
    }
}

impl Stored for AgentUsage {
    fn put(&self, out: &mut SaveWriter<'_>) {
        out.put(&self.0);
    }

    fn take(from: &mut SaveReader<'_>) -> Result<Self, Error> {
        from.take().map(Self)
    }
}

impl Stored for SharedUsage {
    fn put(&self, out: &mut SaveWriter<'_>) {
        out.put(&self.0);
    }

    fn take(from: &mut SaveReader<'_>) -> Result<Self, Error> {
        from.take().map(Self)
    }
}

impl Stored for KnownEnemies {
    fn put(&self, out: &mut SaveWriter<'_>) {
        out.each(self.saved_contacts(), put_contact);
    }

    fn take(from: &mut SaveReader<'_>) -> Result<Self, Error> {
        let mut known = Self::default();
        known.change(|memory| {
            take_contacts(from, |(id, state, positions, tick)| memory.restore(id, state, positions, tick))
        })?;
        Ok(known)
    }
}

impl Stored for KnownInstances {
    fn put(&self, out: &mut SaveWriter<'_>) {
        out.each(self.contacts().iter().copied(), put_contact);
    }

    fn take(from: &mut SaveReader<'_>) -> Result<Self, Error> {
        let mut known = Self::default();
        take_contacts(from, |contact| known.restore(contact))?;
        Ok(known)
    }
}

fn put_contact<K: Stored>(out: &mut SaveWriter<'_>, (subject, state, [position, apparent], tick): SavedContact<K>) {
    let (awareness, in_sight, noticed) = state;
    out.put(&((subject, awareness), [in_sight, noticed]));
    out.put(&(Vec3::from(position), tick));
    out.put(&(apparent != position).then_some(Vec3::from(apparent)));
}

fn take_contacts<K: Stored + Copy + Ord>(
    from: &mut SaveReader<'_>,
    mut restore: impl FnMut(SavedContact<K>),
) -> Result<(), Error> {
    let mut last = None;
    from.each(|from| {
        take_all!(from: subject, awareness, in_sight, noticed);
        let (position, tick): (Vec3, _) = from.take()?;
        let apparent = from.take::<Option<_>>()?.unwrap_or(position);
        require(last.replace(subject) < Some(subject))?;
        restore((subject, (awareness, in_sight, noticed), [position.into(), apparent.into()], tick));
        Ok(())
    })
}

/// This is for a role assignment. Changes to an instance's facts are recorded only on its activation, never here.
impl Stored for OwnChanges {
    fn put(&self, out: &mut SaveWriter<'_>) {
        out.own_changes(self, &Facts::default());
    }

    fn take(from: &mut SaveReader<'_>) -> Result<Self, Error> {
        from.own_changes(&Facts::default())
    }
}

impl SaveWriter<'_> {
    /// `source_facts` declares the facts of the activation's instance.
    pub fn own_changes(&mut self, changes: &OwnChanges, source_facts: &Facts) {
        let names = &self.view.content.names;
        self.each(changes.0.iter(), |out, &OwnChange { what, before, after }| {
            let fact = |facts: &Facts, id: FactId| facts.names()[id.index()].clone();
            out.put(&match what {
                Changed::Alert => (0u8, Name::default()),
                Changed::KnockedOut => (1, Name::default()),
                Changed::Tag(tag) => (2, names.tags[tag.index()].clone()),
                Changed::AgentFact(id) => (3, fact(&names.agent_facts, id)),
                Changed::WorldFact(id) => (4, fact(&names.world_facts, id)),
                Changed::SourceFact(id) => (5, fact(source_facts, id)),
                Changed::Opinion(_, id) => (6, fact(&names.opinions, id)),
                Changed::Hostility(_) => (7, Name::default()),
                Changed::Carrying(id) => (8, out.view.content.interests[id.index()].name.clone()),
                Changed::Carrier => (9, Name::default()),
            });
            if let Changed::Opinion(other, _) | Changed::Hostility(other) = what {
                out.put(&other);
            }
            match what {
                Changed::Alert => out.put(&[before, after].map(|level| AlertId(level as u32))),
                _ => out.put(&[before, after]),
            }
        });
    }

    pub fn opinions(&mut self, opinions: &BTreeMap<(Pair, FactId), f64>) {
        self.each(opinions.iter(), |out, ((pair, id), &code)| {
            let fact = &out.view.content.names.opinions.all()[id.index()];
            out.put(&(*pair, (fact.name.clone(), out.view.stored_value(fact.start.kind(), code))));
        });
    }

    /// The looks that wait for the game's rays, agent by agent, each with the answers that it has had.
    pub fn looks(&mut self, jobs: &[Looks]) {
        let mut lookers = Vec::new();
        for job in jobs {
            let mut lights = job.ray_results.iter().copied();
            for (id, glances) in job.by_looker() {
                let rays = glances.iter().map(|(_, glance)| glance.rays().len()).sum();
                lookers.push((id, (glances.to_vec(), lights.by_ref().take(rays).collect::<Vec<_>>())));
            }
        }
        self.put(&lookers);
    }
}

impl SaveReader<'_> {
    /// Reads the opinions that the pack still declares, and that differ from their starting values now.
    pub fn opinions(&mut self) -> Result<BTreeMap<(Pair, FactId), f64>, Error> {
        let declared = &self.migrator.pack.names.opinions;
        self.each_that_remains(|from| {
            let (pair, fact) = (from.take()?, from.fact(declared)?);
            if let Err(name) = &fact {
                from.migrator.report(format!(
                    "the opinion `{name}` is no longer declared with the type that it had, so its values were dropped"
                ));
            }
            let changed = fact.ok().filter(|(id, value)| *value != declared.all()[id.index()].start);
            Ok(changed.map(|(id, value)| ((pair, id), value.code())))
        })
    }

    pub fn own_changes(&mut self, source_facts: &Facts) -> Result<OwnChanges, Error> {
        let names = &self.migrator.pack.names;
        let changes = self.each_that_remains(|from| {
            let (kind, name): (u8, Name) = from.take()?;
            let what = match kind {
                0 => Some(Changed::Alert),
                1 => Some(Changed::KnockedOut),
                2 => names.tags.find(&name).map(Changed::Tag),
                3 => names.agent_facts.names().find(&name).map(Changed::AgentFact),
                4 => names.world_facts.names().find(&name).map(Changed::WorldFact),
                5 => source_facts.names().find(&name).map(Changed::SourceFact),
                6 => from.take().map(|other| Some(Changed::Opinion(other, names.opinions.names().find(&name)?)))?,
                7 => Some(Changed::Hostility(from.take()?)),
                8 => names.interests.find(&name).map(Changed::Carrying),
                9 => Some(Changed::Carrier),
                _ => return Err(corrupt()),
            };
            let [before, after] =
                if kind == 0 { from.take::<[AlertId; 2]>()?.map(|level| level.0.into()) } else { from.take()? };
            Ok(what.map(|what| OwnChange { what, before, after }))
        });
        changes.map(OwnChanges)
    }

    pub fn looks(&mut self) -> Result<Vec<Looks>, Error> {
        let mut jobs: Vec<Looks> = Vec::new();
        self.each::<_, ()>(|from| {
            let (id, glances): (AgentId, Vec<(LookTarget, Glance)>) = from.take()?;
            let lights: Vec<Option<f32>> = from.take()?;
            jobs.resize_with(jobs.len().max(id.index() / AGENTS_PER_JOB + 1), Looks::default);
            let job = &mut jobs[id.index() / AGENTS_PER_JOB];
            job.glances.extend(glances);
            job.ray_results.extend(lights);
            job.lookers.push((id, job.glances.len() as u32));
            Ok(())
        })?;
        Ok(jobs)
    }
}
