//! The layout of instances, activations and conversations.

use pique_core::action::Line;
use pique_core::{DefinitionId, Facts, Handle, Slots};
use pique_interest::Family;
use pique_voice::script::{Conversation, Globals};

use super::codec::{LARGEST_COUNT, Reader, Stored, Writer, choice, nonsense, plain, record, require};
use crate::sim::hearing::Sounding;
use crate::sim::instance::{Activation, BackOff, Trail};
use crate::sim::talking::{Talking, Turn};
use crate::sim::{Instance, Owner};
use crate::{Error, InterestId};

plain! {
    Conversation, Globals,
    Line: |line, _| line.seconds.is_none_or(f64::is_finite),
    InterestId: |id, _| id.0 < LARGEST_COUNT,
}
choice!(Sounding { 0 => Instance(handle), 1 => Telling(teller, metres), });
choice!(Turn { 0 => Ready, 1 => Due { role, line, cues, gives_up_at, secrets }, 2 => Speaking(speaker, ticket), 3 => Choosing { player, gives_up_at }, });
record!(Talking { conversation, turn, random, last_speaker });
record!(BackOff { until, times_unreachable } where |back_off, _| back_off.times_unreachable < 1 << 30);
record!(Family { first, others } derived { holders });
record!(Trail { followed_by } derived { marks });

impl Stored for Instance {
    fn put(&self, out: &mut Writer<'_>) {
        out.put(&(self.id, self.definition));
        out.put(&self.activation);
        if self.activation.is_some() {
            out.edition(self.definition, self.edition);
        }
        let declared = &out.stage.content.names.interest_facts[self.definition.index()];
        out.facts(declared, &self.facts, |fact| declared.all()[fact].start.code());
        out.put(&(self.owning_agent(), matches!(self.owner, Some(Owner::Door(_)))));
        if let Some(Owner::Door(door)) = self.owner {
            out.door(door);
        }
        out.put(&((self.position, self.facing), (self.priority, (self.range, self.lifespan))));
        out.put(&((self.spawned_at, self.count), (self.cause, self.family)));
        out.put(&([self.is_root, self.was_activated], self.is_removed));
        out.put(&([self.expires_at, self.next_sound_at], (self.ready_at, self.gathered_at)));
        out.put(&self.labels);
        out.put(&self.children);
        out.put(&self.aware);
        out.put(&self.used_by);
        out.put(&self.back_offs);
    }

    fn take(from: &mut Reader<'_>) -> Result<Self, Error> {
        let ((id, definition), activation): ((_, DefinitionId), Option<Handle>) = from.take()?;
        let edition = if activation.is_some() { from.edition(definition)? } else { definition };
        let declared = from.amender.pack.names.interest_facts.get(definition.index());
        let mut facts = declared.map(Facts::starting_codes).unwrap_or_default();
        from.facts(declared, &mut facts)?;
        let (carrier, has_door): (Option<_>, bool) = from.take()?;
        let door = if has_door { from.door()? } else { None };
        let ((position, facing), (priority, (range, lifespan))) = from.take()?;
        let ((spawned_at, count), (cause, family)) = from.take()?;
        let ([is_root, was_activated], is_removed) = from.take()?;
        let ([expires_at, next_sound_at], (ready_at, gathered_at)) = from.take()?;
        require(spawned_at <= from.now && Option::is_none_or(range, |range: f32| (0.0..=1e6).contains(&range)))?;
        Ok(Self {
            owner: carrier.map(Owner::Agent).or(door.map(Owner::Door)),
            labels: from.take()?,
            children: from.take()?,
            aware: from.take()?,
            used_by: from.take()?,
            back_offs: from.take()?,
            holders: 0,
            id,
            definition,
            edition,
            position,
            facing,
            priority,
            range,
            lifespan,
            facts,
            spawned_at,
            count,
            cause,
            family,
            is_root,
            was_activated,
            activation,
            expires_at,
            next_sound_at,
            ready_at,
            gathered_at,
            is_removed,
        })
    }
}

impl Writer<'_> {
    pub fn activations(&mut self) {
        let (state, names) = (self.stage.state, &self.stage.content.names);
        let (entries, free) = state.activations.parts();
        self.each(entries.iter(), |out, (generation, activation)| {
            let instance = activation.as_ref().and_then(|activation| state.instances.get(activation.instance));
            out.put(&(*generation, activation.as_ref().map(|activation| activation.instance)));
            let Some((activation, instance)) = activation.as_ref().zip(instance) else { return };
            out.put(&((activation.serial, activation.lead), [activation.has_interacted, activation.is_done]));
            out.put(&activation.members);
            out.put(&activation.cues);
            out.put(&activation.children);
            out.own_changes(&activation.own_changes, &names.interest_facts[instance.definition.index()]);
        });
        self.each(free.iter(), |out, slot| out.put(slot));
    }
}

impl Reader<'_> {
    pub fn activations(&mut self, instances: &Slots<Instance>) -> Result<Slots<Activation>, Error> {
        let none = Facts::default();
        let entries = self.each(|from| {
            let (generation, instance): (u32, Option<Handle>) = from.take()?;
            let Some(instance) = instance else { return Ok((generation, None)) };
            let kind = instances.get(instance).ok_or_else(nonsense)?.definition;
            let ((serial, lead), [has_interacted, is_done]) = from.take()?;
            let activation = Activation {
                members: from.take()?,
                cues: from.take()?,
                children: from.take()?,
                own_changes: from
                    .own_changes(from.amender.pack.names.interest_facts.get(kind.index()).unwrap_or(&none))?,
                // They are counted once the agents are known.
                drivers_left: 0,
                members_left: 0,
                instance,
                serial,
                lead,
                has_interacted,
                is_done,
            };
            Ok((generation, Some(activation)))
        })?;
        Slots::from_parts(entries, self.take()?).ok_or_else(nonsense)
    }
}
