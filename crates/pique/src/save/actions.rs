//! The layout of actions that wait, and of rules that may yet get a reply.

use pique_core::Facts;

use super::codec::{LARGEST_COUNT, Reader, Stored, Writer, choice, nonsense, record, require};
use crate::Error;
use crate::sim::context::{Lineage, Parent};
use crate::sim::reaction::{Proviso, Reaction};
use crate::sim::replies::{Course, Utterance};
use crate::sim::state::Timer;
use crate::sim::{Context, Frame, Moment};

choice!(Timer { 0 => FreeSlot(slot), 1 => AlertDecay(agent), 2 => Ticket(agent, number), 3 => RepeatSound(instance), 4 => Reconsider(instance), });
choice!(Proviso { 0 => None, 1 => SourceIsLive, 2 => RoleIsHeld, 3 => IsJoining, });
choice!(Course { 0 => Begun(ticket), 1 => Speaking(ticket, audiences, until), });
record!(Lineage { chain, generation } where |lineage, _| lineage.generation < 1 << 30);
record!(Context { agent, target, position, source, cause, family, parent, activation, origin, tenure, lineage });
record!(Reaction { stack, steps, spawns } derived { span } where |reaction, _| reaction.steps.max(reaction.spawns) < LARGEST_COUNT);
record!(Utterance { speaker, triggers, reach, context, moment, course });

impl Stored for Parent {
    fn put(&self, out: &mut Writer<'_>) {
        match *self {
            Self::None => out.put(&0u8),
            Self::Instance(handle) => out.put(&(1u8, handle)),
            Self::Activation(handle) => out.put(&(2u8, handle)),
            Self::Door(door, is_open) => {
                out.put(&(3u8, is_open));
                out.door(door);
            }
        }
    }

    fn take(from: &mut Reader<'_>) -> Result<Self, Error> {
        Ok(match from.take::<u8>()? {
            0 => Self::None,
            1 => Self::Instance(from.take()?),
            2 => Self::Activation(from.take()?),
            3 => {
                let is_open = from.take()?;
                from.door()?.map_or(Self::None, |door| Self::Door(door, is_open))
            }
            _ => return Err(nonsense()),
        })
    }
}

impl Stored for Frame {
    fn put(&self, out: &mut Writer<'_>) {
        out.steps(&self.steps, self.next);
        // What is left of a list that has started needs no leave to start.
        out.put(&(self.context, if self.next == 0 { self.proviso } else { Proviso::None }));
        out.put(&self.moment);
    }

    fn take(from: &mut Reader<'_>) -> Result<Self, Error> {
        Ok(Self { steps: from.steps()?, next: 0, context: from.take()?, proviso: from.take()?, moment: from.take()? })
    }
}

impl Stored for Moment {
    fn put(&self, out: &mut Writer<'_>) {
        let names = &out.stage.content.names;
        out.each(self.facts.iter(), |out, (owner, fact, value)| {
            let declared = if owner.is_some() { &names.agent_facts } else { &names.world_facts };
            out.put(&(*owner, (declared.names()[fact.index()].clone(), value.clone())));
        });
        out.put(&((self.subject, self.near), self.depth));
        out.put(&self.secrets);
    }

    fn take(from: &mut Reader<'_>) -> Result<Self, Error> {
        let names = &from.amender.pack.names;
        let facts = from.surviving(|from| {
            let owner: Option<_> = from.take()?;
            let declared: &Facts = if owner.is_some() { &names.agent_facts } else { &names.world_facts };
            Ok(from.fact(declared)?.ok().map(|(fact, value)| (owner, fact, value)))
        })?;
        let ((subject, near), depth) = from.take()?;
        require(depth < u8::MAX)?;
        Ok(Self { facts, subject, near, depth, secrets: from.take()?, instead: None })
    }
}
