//! The layout of timers, of actions that wait, and of rules that may yet get a reply.

use pique_core::Facts;

use super::codec::{
    LARGEST_COUNT, SaveReader, SaveWriter, Stored, choice, corrupt, put_all, record, require, take_all,
};
use crate::api::Error;
use crate::sim::state::{
    ActionRun, Context, Credit, Frame, Lineage, Parent, Precondition, ReplyOffer, ReplyStage, RuleContext, Timer,
};

choice!(Timer { 0 => FreeSlot(slot), 1 => AlertDecay(agent), 2 => Ticket(agent, number), 3 => RepeatSound(instance), 4 => Reconsider(instance), 5 => HostilityEnds(agent, other), });
choice!(Precondition { 0 => None, 1 => SourceIsLive, 2 => RoleIsHeld, 3 => IsJoining, });
choice!(ReplyStage { 0 => JustRan(ticket), 1 => Speaking(ticket, audiences, until), });
record!(Lineage { chain, generation } where |lineage, _| lineage.generation < 1 << 30);
record!(Credit { activation, origin });
record!(Context { agent, target, position, source, cause, family, parent, credit, assignment, lineage });
record!(ActionRun { stack, steps, spawns } derived { span } where |run, _| run.steps.max(run.spawns) < LARGEST_COUNT);
record!(ReplyOffer { speaker, triggers, reach, context, rule, stage });

impl Stored for Parent {
    fn put(&self, out: &mut SaveWriter<'_>) {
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

    fn take(from: &mut SaveReader<'_>) -> Result<Self, Error> {
        Ok(match from.take::<u8>()? {
            0 => Self::None,
            1 => Self::Instance(from.take()?),
            2 => Self::Activation(from.take()?),
            3 => {
                let is_open = from.take()?;
                from.door()?.map_or(Self::None, |door| Self::Door(door, is_open))
            }
            _ => return Err(corrupt()),
        })
    }
}

impl Stored for Frame {
    fn put(&self, out: &mut SaveWriter<'_>) {
        let Self { steps, next, context, precondition, rule } = self;
        // Only the rest of the list is written. If it has started already, it has passed its precondition.
        out.steps(steps, *next);
        out.put(&(*context, if *next == 0 { *precondition } else { Precondition::None }));
        out.put(rule);
    }

    fn take(from: &mut SaveReader<'_>) -> Result<Self, Error> {
        Ok(Self {
            steps: from.steps()?,
            next: 0,
            context: from.take()?,
            precondition: from.take()?,
            rule: from.take()?,
        })
    }
}

impl Stored for RuleContext {
    fn put(&self, out: &mut SaveWriter<'_>) {
        // The redaction only ever applies within one tick.
        let Self { facts, subject, near, depth, depends_on, redaction: _ } = self;
        let names = &out.view.content.names;
        out.each(facts.iter(), |out, (owner, fact, value)| {
            let declared = if owner.is_some() { &names.agent_facts } else { &names.world_facts };
            out.put(&(*owner, (declared.names()[fact.index()].clone(), value.clone())));
        });
        put_all!(out: subject, near, depth, depends_on);
    }

    fn take(from: &mut SaveReader<'_>) -> Result<Self, Error> {
        let names = &from.migrator.pack.names;
        let facts = from.each_that_remains(|from| {
            let owner: Option<_> = from.take()?;
            let declared: &Facts = if owner.is_some() { &names.agent_facts } else { &names.world_facts };
            Ok(from.fact(declared)?.ok().map(|(fact, value)| (owner, fact, value)))
        })?;
        take_all!(from: subject, near, depth, depends_on);
        require(depth < u8::MAX)?;
        Ok(Self { facts, subject, near, depth, depends_on, redaction: None })
    }
}
