//! The layout of a save's content, from first to last. What follows from the rest is not written.

use pique_core::{AgentId, Handle, Name};
use pique_level::{Bodies, LevelState};

use super::codec::{LARGEST_COUNT, Reader, Stored, Writer, nonsense, record, require};
use super::{ENVELOPE, Whole};
use crate::api::Untimed;
use crate::sim::doors::Closing;
use crate::sim::reaction::Chain;
use crate::sim::{Minds, Output, State};
use crate::{Counters, Error};

record!(Closing { locks, by, origin });
record!(
    Counters { agents_spawned, rays, longest_look_wait, sounds, activations, interrupts, completions }
    derived { paths, path_searches, longest_path_wait }
    where |it, _| [it.agents_spawned, it.rays, it.sounds, it.activations, it.interrupts, it.completions].iter().all(|&count| count < LARGEST_COUNT)
);

/// Fields of the state that are written as they are, in this order. The others have a place of their own below.
macro_rules! fields {
    ($($field:ident),*) => {
        fn put_fields(out: &mut Writer<'_>, state: &State) {
            $(out.put(&state.$field);)*
        }

        fn take_fields(from: &mut Reader<'_>, state: &mut State) -> Result<(), Error> {
            $(state.$field = from.take()?;)*
            Ok(())
        }
    };
}

fields!(
    serial,
    counters,
    timers,
    agents,
    percepts,
    free_slots,
    instances,
    families,
    last_instance,
    trails,
    dead_instances,
    dead_families,
    sounds,
    overdue_looks,
    unsettled,
    newer,
    freed,
    to_recheck,
    delayed,
    later,
    carried,
    rolls,
    talking,
    script_globals,
    shared_uses,
    utterances,
    regions,
    dependents,
    last_dependent,
    disclosures,
    was_lent_surroundings
);

pub(super) fn write(out: &mut Writer<'_>, Whole { stage, minds, pending }: Whole<'_>) {
    let (state, world_facts) = (stage.state, &stage.content.names.world_facts);
    out.put(&(state.agents.len() as u32));
    put_fields(out, state);
    out.activations();
    for ((mind, sleep), agent) in minds.minds.iter().zip(&minds.sleep).zip(&state.agents) {
        out.mind(mind, agent);
        out.put(sleep);
    }
    out.put(&minds.changed_for_all);
    out.looks(&state.pending_looks);
    out.facts(world_facts, &state.facts, |fact| world_facts.all()[fact].start.code());
    out.each(state.fact_writers.iter(), |out, (fact, writers)| {
        out.put(&(world_facts.names()[fact.index()].clone(), *writers))
    });
    out.each(state.chains.iter().filter(|(_, chain)| chain.is_stopped && chain.waiting > 0), |out, (chain, _)| {
        out.put(chain)
    });
    out.each(state.closing.iter(), |out, (&door, closing)| {
        out.door(door);
        out.put(closing);
    });
    out.each(state.door_children.iter(), |out, (&door, children)| {
        out.door(door);
        out.put(children);
    });
    let requests = state.open_requests.iter().flat_map(|(&id, open)| open.iter().map(move |request| (id, request)));
    out.each(requests.filter(|(id, request)| state.awaits_answer(minds, *id, request.0)), |out, (id, request)| {
        out.put(&id);
        out.put(request);
    });
    out.blob(&state.bodies.to_saved());
    out.blob(&stage.level().map(|view| view.state.to_saved(view.level)).unwrap_or_default());
    if !out.is_hash {
        out.each(state.texts.values(), |out, text| out.put(text));
        out.put(&state.observers);
        out.each(pending.events.iter(), |out, event| out.put(&Untimed::from(event)));
        out.put(&pending.requests);
        out.put(&pending.asides);
    }
}

pub(super) fn read(
    from: &mut Reader<'_>,
    rate: pique_core::Rate,
    has_level_changed: bool,
) -> Result<(State, Minds, Output), Error> {
    let (mut state, mut minds) = (State { tick: from.now, ..State::default() }, Minds::default());
    let world_facts = &from.amender.pack.names.world_facts;
    from.agent_count = from.take()?;
    take_fields(from, &mut state)?;
    require([state.agents.len(), state.percepts.len()] == [from.agent_count as usize; 2])?;
    state.activations = from.activations(&state.instances)?;
    for (agent, slot) in state.agents.iter().zip(0..) {
        minds.minds.push(from.mind(AgentId::new(slot, agent.generation), agent)?);
        minds.sleep.push(from.take()?);
    }
    minds.changed_for_all = from.take()?;
    state.pending_looks = from.looks()?;
    state.facts = world_facts.starting_codes();
    from.facts(Some(world_facts), &mut state.facts)?;
    state.fact_writers = from.surviving(|from| {
        from.take().map(|(name, writers): (Name, _)| Some((world_facts.names().find(&name)?, writers)))
    })?;
    state.chains = from.each(|from| Ok((from.take()?, Chain { waiting: 0, is_stopped: true })))?;
    state.closing = from.surviving(|from| Ok(from.door()?.zip(Some(from.take()?))))?;
    let bound: Vec<(Option<u32>, Vec<Handle>)> = from.each(|from| Ok((from.door()?, from.take()?)))?;
    for (door, children) in bound {
        door.map_or(&mut from.endings.orphans, |door| state.door_children.entry(door).or_default()).extend(children);
    }
    from.each::<_, ()>(|from| {
        from.take().map(|(id, request)| state.open_requests.entry(id).or_default().push(request))
    })?;
    let damaged = |how: String| ENVELOPE.damaged(&how);
    state.bodies = Bodies::from_saved(from.blob()?, from.level, has_level_changed).map_err(damaged)?;
    state.level = match (from.blob()?, from.level) {
        (_, None) => None,
        ([], Some(level)) => Some(LevelState::new(level)),
        (bytes, Some(level)) => {
            let (doors, gone) = LevelState::from_saved(bytes, level).map_err(damaged)?;
            gone.into_iter().for_each(|note| from.amender.report(note));
            Some(doors)
        }
    };
    let texts: Vec<Name> = from.take()?;
    from.endings.texts.extend(texts);
    state.observers = from.take()?;
    let events = from.each(|from| Ok(from.take::<Untimed>()?.at(from.now, rate)))?;
    let pending = Output { events, requests: from.take()?, asides: from.take()?, faults: Vec::new() };
    from.is_at_end().then_some((state, minds, pending)).ok_or_else(nonsense)
}
