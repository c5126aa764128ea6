//! The layout of instances, activations and conversations.

use pique_core::action::Line;
use pique_core::{DefinitionId, Facts, Slots};
use pique_interest::Family;
use pique_voice::script::{Conversation, Globals};

use super::codec::{
    LARGEST_COUNT, SaveReader, SaveWriter, Stored, choice, corrupt, plain, put_all, record, require, take_all,
};
use crate::api::{Error, InterestId};
use crate::sim::state::{
    Activation, ActivationHandle, ActiveConversation, BackOff, Echo, Instance, InstanceHandle, Owner, RecentLine,
    SoundSource, Trail, Turn,
};

plain! {
    Conversation, Globals,
    Line: |line, _| line.seconds.is_none_or(f64::is_finite),
    InterestId: |id, _| id.0 < LARGEST_COUNT,
}
choice!(SoundSource { 0 => Instance(handle), 1 => Tell(teller, metres), 2 => Radio(teller, tag), });
choice!(Turn { 0 => Ready, 1 => LineDue { role, line, cues, gives_up_at, depends_on }, 2 => Speaking(speaker, ticket), 3 => Choosing { player, gives_up_at }, });
record!(ActiveConversation { progress, turn, random, last_speaker });
record!(BackOff { until, times_unreachable } added in 2 { cause } where |back_off, _| back_off.times_unreachable < 1 << 30);
record!(Echo { chain, ancestors, has_repeated });
record!(RecentLine { key, position, until });
record!(Family { first, others } derived { ref_count });
record!(Trail { followed_by } derived { marks });

impl Stored for Instance {
    fn put(&self, out: &mut SaveWriter<'_>) {
        let Self {
            // `rebuild_after_load` counts the references again.
            ref_count: _,
            id,
            definition,
            activation,
            queue,
            held_by,
            version,
            facts,
            owner,
            position,
            facing,
            priority,
            range,
            lifespan,
            spawned_at,
            count,
            cause,
            family,
            is_root,
            was_activated,
            is_removed,
            expires_at,
            next_sound_at,
            ready_at,
            gather_ends_at,
            labels,
            children,
            known_by,
            used_by,
            back_offs,
            echo,
        } = self;
        put_all!(out: id, definition, activation);
        out.put_added(queue);
        if activation.is_some() || queue.is_some() {
            out.definition_version(*definition, *version);
        }
        let declared = &out.view.content.names.interest_facts[definition.index()];
        out.facts(declared, facts, &|fact| declared.all()[fact].start.code());
        out.put(&(self.carrier(), matches!(owner, Some(Owner::Door(_)))));
        if let Some(Owner::Door(door)) = owner {
            out.door(*door);
        }
        put_all!(out: position, facing, priority, range, lifespan, spawned_at, count, cause, family);
        put_all!(out: is_root, was_activated, is_removed, expires_at, next_sound_at, ready_at, gather_ends_at);
        put_all!(out: labels, children, known_by, used_by, back_offs);
        out.put_added(echo);
        out.put_added(held_by);
    }

    fn take(from: &mut SaveReader<'_>) -> Result<Self, Error> {
        let ((id, definition), activation): ((_, DefinitionId), Option<ActivationHandle>) = from.take()?;
        let queue: Option<ActivationHandle> = from.take_added(2)?;
        let version =
            if activation.is_some() || queue.is_some() { from.definition_version(definition)? } else { definition };
        let declared = from.migrator.pack.names.interest_facts.get(definition.index());
        let mut facts = declared.map(Facts::starting_codes).unwrap_or_default();
        from.facts(declared, &mut facts)?;
        let (carrier, has_door): (Option<_>, bool) = from.take()?;
        let door = if has_door { from.door()? } else { None };
        take_all!(from: position, facing, priority, range, lifespan, spawned_at, count, cause, family);
        take_all!(from: is_root, was_activated, is_removed, expires_at, next_sound_at, ready_at, gather_ends_at);
        take_all!(from: labels, children, known_by, used_by, back_offs);
        require(spawned_at <= from.now && Option::is_none_or(range, |range: f32| (0.0..=1e6).contains(&range)))?;
        Ok(Self {
            ref_count: 0,
            id,
            definition,
            activation,
            version,
            facts,
            owner: carrier.map(Owner::Agent).or(door.map(Owner::Door)),
            position,
            facing,
            priority,
            range,
            lifespan,
            spawned_at,
            count,
            cause,
            family,
            is_root,
            was_activated,
            is_removed,
            expires_at,
            next_sound_at,
            ready_at,
            gather_ends_at,
            labels,
            children,
            known_by,
            used_by,
            back_offs,
            queue,
            echo: from.take_added(2)?,
            held_by: from.take_added(2)?,
        })
    }
}

impl SaveWriter<'_> {
    /// An activation's own changes name its instance's facts, so activations need the instances to be written.
    pub fn activations(&mut self, activations: &Slots<Activation>, instances: &Slots<Instance>) {
        let (names, (entries, free)) = (&self.view.content.names, activations.parts());
        self.each(entries.iter(), |out, (generation, activation)| {
            out.put(&(*generation, activation.as_ref().map(|activation| activation.instance)));
            let Some(Activation {
                // `rebuild_after_load` counts these two again.
                unfinished_drivers: _,
                unfinished_members: _,
                instance,
                serial,
                lead,
                has_interacted,
                must_complete,
                members,
                cues,
                children,
                own_changes,
            }) = activation
            else {
                return;
            };
            let Some(instance) = instances.get(*instance) else { return };
            put_all!(out: serial, lead, has_interacted, must_complete, members, cues, children);
            out.own_changes(own_changes, &names.interest_facts[instance.definition.index()]);
        });
        self.each(free.iter(), |out, slot| out.put(slot));
    }
}

impl SaveReader<'_> {
    pub fn activations(&mut self, instances: &Slots<Instance>) -> Result<Slots<Activation>, Error> {
        let (interest_facts, no_facts) = (&self.migrator.pack.names.interest_facts, Facts::default());
        let entries = self.each(|from| {
            let (generation, instance): (u32, Option<InstanceHandle>) = from.take()?;
            let Some(instance) = instance else { return Ok((generation, None)) };
            let definition = instances.get(instance).ok_or_else(corrupt)?.definition;
            take_all!(from: serial, lead, has_interacted, must_complete, members, cues, children);
            let activation = Activation {
                unfinished_drivers: 0,
                unfinished_members: 0,
                instance,
                serial,
                lead,
                has_interacted,
                must_complete,
                members,
                cues,
                children,
                own_changes: from.own_changes(interest_facts.get(definition.index()).unwrap_or(&no_facts))?,
            };
            Ok((generation, Some(activation)))
        })?;
        Slots::from_parts(entries, self.take()?).ok_or_else(corrupt)
    }
}
