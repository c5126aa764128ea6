//! The layout of a save's content, from first to last. The state hash is taken of the same bytes.
//!
//! [`write()`] takes the state and each store's record apart by naming every field, and [`read`] builds them again. So
//! a new field does not compile until it has a place in both, or is marked as derived.

use std::borrow::Cow::Owned;
use std::collections::BTreeMap;

use pique_core::{AgentId, FactId, Name, Rate};
use pique_level::{Bodies, DoorId, LevelState};

use super::codec::{LARGEST_COUNT, SaveReader, SaveWriter, Stored, put_all, record, require, take_all};
use super::{ENVELOPE, WorldParts};
use crate::api::{Counters, Error, Request, RequestKind, UntimedEvent};
use crate::observe::Feeds;
use crate::sim::output::{Output, Warnings};
use crate::sim::state::{
    AbsentAreas, ActionQueue, Activations, Agent, Agents, Chain, ClaimQueue, ClosingDoor, Dependents, Dialogue,
    Environment, Families, GameFixtures, HostSpeeds, InstanceHandle, Instances, LinkWalks, Minds, MissionProgress,
    MissionResult, Observers, ObstaclesAndLights, OnAgents, OpenRequests, Percepts, Places, Relations,
    SavedAbsentAreas, SavedActionQueue, SavedActivations, SavedAgents, SavedClaimQueue, SavedDependents, SavedDialogue,
    SavedEnvironment, SavedFamilies, SavedGameFixtures, SavedHostSpeeds, SavedInstances, SavedLinkWalks, SavedMinds,
    SavedMissionProgress, SavedObservers, SavedObstaclesAndLights, SavedOnAgents, SavedOpenRequests, SavedPercepts,
    SavedPlaces, SavedRelations, SavedSeenMap, SavedSenseQueue, SavedSerials, SavedTimers, SavedTurns, SavedWorldFacts,
    SeenMap, SenseQueue, Serials, Spatial, State, Timers, Turns, WorldFacts,
};

record!(ClosingDoor { locks, by, origin });
record!(MissionResult { is_won, text, figures });
// The bodies keep their own counters of paths.
record!(
    Counters { agents_spawned, rays, longest_look_wait, sounds, activations, interrupts, completions }
    derived { paths, path_searches, longest_path_wait }
    where |it, _| [it.agents_spawned, it.rays, it.sounds, it.activations, it.interrupts, it.completions].iter().all(|&count| count < LARGEST_COUNT)
);

pub(super) fn write(out: &mut SaveWriter<'_>, world: WorldParts<'_>) {
    let WorldParts { view, minds: all_minds, feeds, unreported } = world;
    let state = view.state;
    // The tick is in the header, and the spatial index is derived.
    let State {
        tick: _,
        spatial: _,
        serials,
        counters,
        timers,
        facts,
        environment,
        game_fixtures,
        absent_areas,
        mission,
        host_speeds,
        agents,
        bodies,
        percepts,
        turns,
        obstacles_and_lights,
        seen,
        link_walks,
        places,
        relations,
        on_agents,
        open_requests,
        dependents,
        instances,
        activations,
        families,
        sense_queue,
        claim_queue,
        actions,
        dialogue,
        observers,
    } = state;
    let SavedSerials { last: serial } = serials.to_saved();
    let SavedTimers { queue: timers } = timers.to_saved();
    let SavedWorldFacts { codes: fact_codes, writers: fact_writers } = facts.to_saved();
    let SavedEnvironment { level, closing_doors, door_children, regions } = environment.to_saved();
    let SavedGameFixtures { doors, lights, links, requests: fixture_requests, crossings } = game_fixtures.to_saved();
    let SavedAbsentAreas { by_serial: absent_areas } = absent_areas.to_saved();
    let SavedMissionProgress { done: objectives_done, result: mission_result } = mission.to_saved();
    let SavedHostSpeeds { moving: host_speeds } = host_speeds.to_saved();
    let SavedAgents { records: agents, free_slots } = agents.to_saved();
    let SavedPercepts { memories } = percepts.to_saved();
    let SavedTurns { by_agent: turns } = turns.to_saved();
    let SavedRelations { opinions, hostility } = relations.to_saved();
    let SavedObstaclesAndLights { blocks, lamps } = obstacles_and_lights.to_saved();
    let SavedSeenMap { tiles: seen_tiles, batched: batched_seeing } = seen.to_saved();
    let SavedLinkWalks { by_agent: link_walks } = link_walks.to_saved();
    let SavedPlaces { requests: place_requests, granted, reservations, batched: batched_queries } = places.to_saved();
    let SavedOnAgents { made: on_agents } = on_agents.to_saved();
    let SavedOpenRequests { by_agent: open_requests } = open_requests.to_saved();
    let SavedDependents { by_id: dependents, last_id: last_dependent } = dependents.to_saved();
    let SavedInstances { slots: instances, last_id: last_instance, trails, removed: removed_instances } =
        instances.to_saved();
    let SavedActivations { slots: activations } = activations.to_saved();
    let SavedFamilies { slots: families, unreferenced: unreferenced_families } = families.to_saved();
    let SavedSenseQueue {
        sounds,
        overdue_looks,
        batched_looks,
        host_lent_surroundings,
        batched_touches,
        sound_chains,
        batched_views,
        in_view,
    } = sense_queue.to_saved();
    let SavedClaimQueue { instances: instances_to_fill, retarget_offers, agents_to_offer_roles, eligibility_checks } =
        claim_queue.to_saved();
    let SavedActionQueue { delayed, later, carried_over, chains, rolls } = actions.to_saved();
    let SavedDialogue {
        conversations,
        script_globals,
        shared_uses,
        reply_offers,
        has_recorded_voices,
        recent_lines,
        dropped_at,
    } = dialogue.to_saved();
    let SavedObservers { last_id: last_observer, members: observers, named: named_observers, overrides } =
        observers.to_saved();
    let SavedMinds { minds, sleep, changed_for_all } = all_minds.to_saved();
    // Warnings name places in the pack's files, which may have changed by the time of a load.
    let Output { events, requests, hints, warnings: _ } = unreported;

    out.put(&(agents.len() as u32));
    put_all!(out: serial, counters, timers, agents, memories, free_slots, instances, families, last_instance, trails);
    put_all!(out: removed_instances, unreferenced_families, sounds, overdue_looks, instances_to_fill, retarget_offers);
    put_all!(out: agents_to_offer_roles, eligibility_checks, delayed, later, carried_over, rolls, conversations, script_globals);
    put_all!(out: shared_uses, reply_offers, regions, dependents, last_dependent, overrides, host_lent_surroundings);
    out.put_added(&batched_touches);
    out.put_added(&sound_chains);
    out.put_added(&recent_lines);
    out.put_added(&turns);
    out.put_added(&hostility);
    out.put_added(&on_agents);
    out.put_added(&in_view);
    out.added(|out| out.opinions(&opinions));
    out.added(|out| out.looks(&batched_views));
    out.put_added(&blocks);
    out.put_added(&lamps);
    out.put_added(&seen_tiles);
    out.put_added(&batched_seeing);
    out.put_added(&link_walks);
    out.put_added(&place_requests);
    out.put_added(&granted);
    out.put_added(&reservations);
    out.put_added(&batched_queries);
    out.put_added(&doors);
    out.put_added(&lights);
    out.put_added(&links);
    out.put_added(&fixture_requests);
    out.put_added(&crossings);
    out.put_added(&absent_areas);
    out.put_added(&host_speeds);
    out.put_added(&has_recorded_voices);
    out.put_added(&objectives_done);
    out.put_added(&mission_result);
    out.activations(&activations, &instances);
    for ((mind, sleep), agent) in minds.iter().zip(sleep.iter()).zip(agents.iter()) {
        out.mind(mind, agent);
        out.put(sleep);
    }
    out.put(&changed_for_all);
    out.looks(&batched_looks);

    let declared = &view.content.names.world_facts;
    out.facts(declared, &fact_codes, &|fact| declared.all()[fact].start.code());
    out.each(fact_writers.iter(), |out, (fact, writer)| out.put(&(declared.names()[fact.index()].clone(), *writer)));
    let stopped_chains = chains.iter().filter(|(_, chain)| chain.is_stopped && chain.waiting > 0);
    out.each(stopped_chains, |out, (serial, _)| out.put(serial));
    out.each(closing_doors.iter(), |out, (&door, closing)| {
        out.door(DoorId(door));
        out.put(closing);
    });
    out.each(door_children.iter(), |out, (&door, children)| {
        out.door(DoorId(door));
        out.put(children);
    });
    let open_requests = open_requests.iter().flat_map(|(&id, open)| open.iter().map(move |request| (id, request)));
    // The animation of a built-in body changes nothing unless the game takes that body over, so the hash leaves it out.
    let is_hash = out.is_hash;
    let awaited = open_requests.filter(|&(id, (number, kind))| {
        OpenRequests::is_awaited(&state.agents[id], &all_minds[id], *number, state.tick)
            && !(is_hash && !state.agents[id].is_hosted && matches!(kind, RequestKind::Animate { .. }))
    });
    out.each(awaited, |out, (id, request)| {
        out.put(&id);
        out.put(request);
    });
    out.blob(&bodies.to_saved());
    let level = Option::as_ref(&level).zip(view.setup.level());
    out.blob(&level.map(|(doors_and_lights, level)| doors_and_lights.to_saved(level)).unwrap_or_default());

    // Nothing that happens next depends on the rest, so the hash leaves it out.
    if !out.is_hash {
        // An activation's own changes are saved as bare codes, so the texts and the points behind those are listed here.
        let texts: Vec<_> = state.codes_in_own_changes().filter_map(|code| facts.text(code, view.content)).collect();
        out.each(texts.into_iter(), |out, text| out.put(text));
        out.put(&state.codes_in_own_changes().filter_map(|code| facts.point(code)).collect::<Vec<_>>());
        out.put(&dropped_at);
        out.put(&last_observer);
        out.put(&observers);
        out.put(&named_observers);
        out.put(feeds);
        out.each(events.iter(), |out, event| out.put(&UntimedEvent::from(event)));
        out.put(requests);
        out.put(hints);
    }
}

/// What a save's content holds. The derived fields are still empty.
pub(super) struct Contents {
    pub state: State,
    pub minds: Minds,
    pub feeds: Feeds,
    pub unreported: Output,
}

pub(super) fn read(from: &mut SaveReader<'_>, rate: Rate, has_level_changed: bool) -> Result<Contents, Error> {
    from.agent_count = from.take()?;
    take_all!(from: serial, counters, timers, agents, memories, free_slots, instances, families, last_instance, trails);
    take_all!(from: removed_instances, unreferenced_families, sounds, overdue_looks, instances_to_fill, retarget_offers);
    take_all!(from: agents_to_offer_roles, eligibility_checks, delayed, later, carried_over, rolls, conversations, script_globals);
    take_all!(from: shared_uses, reply_offers, regions, dependents, last_dependent, overrides, host_lent_surroundings);
    let (batched_touches, sound_chains, recent_lines) = (from.take_added(2)?, from.take_added(2)?, from.take_added(2)?);
    let (turns, hostility, on_agents) = (from.take_added(2)?, from.take_added(2)?, from.take_added(2)?);
    let (in_view, opinions) = (from.take_added(2)?, Owned(from.added(2, SaveReader::opinions)?));
    let batched_views = Owned(from.added(2, SaveReader::looks)?);
    let obstacles_and_lights = SavedObstaclesAndLights { blocks: from.take_added(2)?, lamps: from.take_added(2)? };
    let seen = SavedSeenMap { tiles: from.take_added(2)?, batched: from.take_added(2)? };
    let link_walks = SavedLinkWalks { by_agent: from.take_added(2)? };
    let places = SavedPlaces {
        requests: from.take_added(2)?,
        granted: from.take_added(2)?,
        reservations: from.take_added(2)?,
        batched: from.take_added(2)?,
    };
    let game_fixtures = SavedGameFixtures {
        doors: from.take_added(2)?,
        lights: from.take_added(2)?,
        links: from.take_added(2)?,
        requests: from.take_added(2)?,
        crossings: from.take_added(2)?,
    };
    let absent_areas = SavedAbsentAreas { by_serial: from.take_added(2)? };
    let (host_speeds, has_recorded_voices) = (SavedHostSpeeds { moving: from.take_added(2)? }, from.take_added(2)?);
    let mission = SavedMissionProgress { done: from.take_added(2)?, result: from.take_added(2)? };
    let agents = SavedAgents { records: agents, free_slots };
    let percepts = SavedPercepts { memories };
    require([agents.records.len(), percepts.memories.len()] == [from.agent_count as usize; 2])?;
    let instances = SavedInstances { slots: instances, last_id: last_instance, trails, removed: removed_instances };
    let activations = SavedActivations { slots: Owned(from.activations(&instances.slots)?) };
    let minds = read_minds(from, &agents.records)?;
    let batched_looks = Owned(from.looks()?);
    let facts = read_world_facts(from)?;
    let chains = Owned(from.each(|from| Ok((from.take()?, Chain { waiting: 0, is_stopped: true })))?);
    let closing_doors = Owned(from.each_that_remains(|from| Ok(from.door()?.map(|it| it.0).zip(Some(from.take()?))))?);
    let door_children = Owned(read_door_children(from)?);
    let open_requests = read_open_requests(from)?;
    let bodies =
        Bodies::from_saved(from.blob()?, from.level, has_level_changed).map_err(|how| ENVELOPE.damaged(&how))?;
    let level = Owned(read_doors_and_lights(from)?);

    let texts: Vec<Name> = from.take()?;
    from.fixups.texts.extend(texts);
    let (points, dropped_at): (Vec<glam::Vec3>, _) = (from.take_added(2)?, from.take_added(2)?);
    from.fixups.points.extend(points);
    let observers = SavedObservers { last_id: from.take()?, members: from.take()?, named: from.take()?, overrides };
    let mut feeds: Feeds = from.take()?;
    require(*observers.last_id < LARGEST_COUNT && feeds.count_members(observers.members.values()))?;
    let events = from.each(|from| Ok(from.take::<UntimedEvent>()?.at(from.now, rate)))?;
    let requests: Vec<Request> = from.take()?;
    let unreported = Output { events, requests, hints: from.take()?, warnings: Warnings::default() };
    require(from.is_at_end())?;

    let state = State {
        tick: from.now,
        spatial: Spatial::default(),
        serials: Serials::from_saved(SavedSerials { last: serial }),
        counters,
        timers: Timers::from_saved(SavedTimers { queue: timers }),
        facts: WorldFacts::from_saved(facts),
        environment: Environment::from_saved(SavedEnvironment { level, closing_doors, door_children, regions }),
        game_fixtures: GameFixtures::from_saved(game_fixtures),
        absent_areas: AbsentAreas::from_saved(absent_areas),
        mission: MissionProgress::from_saved(mission),
        host_speeds: HostSpeeds::from_saved(host_speeds),
        agents: Agents::from_saved(agents),
        bodies,
        percepts: Percepts::from_saved(percepts),
        obstacles_and_lights: ObstaclesAndLights::from_saved(obstacles_and_lights),
        seen: SeenMap::from_saved(seen),
        link_walks: LinkWalks::from_saved(link_walks),
        places: Places::from_saved(places),
        turns: Turns::from_saved(SavedTurns { by_agent: turns }),
        relations: Relations::from_saved(SavedRelations { opinions, hostility }),
        on_agents: OnAgents::from_saved(SavedOnAgents { made: on_agents }),
        open_requests: OpenRequests::from_saved(open_requests),
        dependents: Dependents::from_saved(SavedDependents { by_id: dependents, last_id: last_dependent }),
        instances: Instances::from_saved(instances),
        activations: Activations::from_saved(activations),
        families: Families::from_saved(SavedFamilies { slots: families, unreferenced: unreferenced_families }),
        sense_queue: SenseQueue::from_saved(SavedSenseQueue {
            sounds,
            overdue_looks,
            batched_looks,
            host_lent_surroundings,
            batched_touches,
            sound_chains,
            batched_views,
            in_view,
        }),
        claim_queue: ClaimQueue::from_saved(SavedClaimQueue {
            instances: instances_to_fill,
            retarget_offers,
            agents_to_offer_roles,
            eligibility_checks,
        }),
        actions: ActionQueue::from_saved(SavedActionQueue { delayed, later, carried_over, chains, rolls }),
        dialogue: Dialogue::from_saved(SavedDialogue {
            conversations,
            script_globals,
            shared_uses,
            reply_offers,
            has_recorded_voices,
            recent_lines,
            dropped_at,
        }),
        observers: Observers::from_saved(observers),
    };
    Ok(Contents { state, minds: Minds::from_saved(minds), feeds, unreported })
}

fn read_minds(from: &mut SaveReader<'_>, agents: &[Agent]) -> Result<SavedMinds<'static>, Error> {
    let (mut minds, mut sleep) = (Vec::new(), Vec::new());
    for (agent, slot) in agents.iter().zip(0..) {
        minds.push(from.mind(AgentId::new(slot, agent.generation), agent)?);
        sleep.push(from.take()?);
    }
    Ok(SavedMinds { minds: Owned(minds), sleep: Owned(sleep), changed_for_all: from.take()? })
}

fn read_world_facts(from: &mut SaveReader<'_>) -> Result<SavedWorldFacts<'static>, Error> {
    let declared = &from.migrator.pack.names.world_facts;
    let mut codes = declared.starting_codes();
    from.facts(Some(declared), &mut codes)?;
    let writers = from.each_that_remains(|from| {
        from.take().map(|(name, writer): (Name, _)| Some((declared.names().find::<FactId>(&name)?, writer)))
    })?;
    Ok(SavedWorldFacts { codes: Owned(codes), writers: Owned(writers) })
}

fn read_door_children(from: &mut SaveReader<'_>) -> Result<BTreeMap<u32, Vec<InstanceHandle>>, Error> {
    let mut by_door = BTreeMap::<_, Vec<_>>::new();
    from.each::<_, ()>(|from| {
        let (door, children): (_, Vec<InstanceHandle>) = (from.door()?, from.take()?);
        door.map_or(&mut from.fixups.orphans, |door| by_door.entry(door.0).or_default()).extend(children);
        Ok(())
    })?;
    Ok(by_door)
}

fn read_open_requests(from: &mut SaveReader<'_>) -> Result<SavedOpenRequests<'static>, Error> {
    let mut by_agent = BTreeMap::<_, Vec<_>>::new();
    from.each::<_, ()>(|from| from.take().map(|(id, request)| by_agent.entry(id).or_default().push(request)))?;
    Ok(SavedOpenRequests { by_agent: Owned(by_agent) })
}

fn read_doors_and_lights(from: &mut SaveReader<'_>) -> Result<Option<LevelState>, Error> {
    Ok(match (from.blob()?, from.level) {
        (_, None) => None,
        ([], Some(level)) => Some(LevelState::new(level)),
        (bytes, Some(level)) => {
            let (state, reports) = LevelState::from_saved(bytes, level).map_err(|how| ENVELOPE.damaged(&how))?;
            for report in reports {
                from.migrator.report(report);
            }
            Some(state)
        }
    })
}
