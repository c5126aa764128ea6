//! Ties entities to agents and instances, and unties them when either side goes.

use bevy_app::App;
use bevy_ecs::lifecycle::{Discard, Insert};
use bevy_ecs::prelude::*;
use bevy_transform::components::Transform;
use bevy_transform::helper::TransformHelper;
use pique::{Body, Error, EventKind};

use crate::components::{NewlyTied, SpawnedByPack, Synced, Wish};
use crate::poses::pose_of;
use crate::{Agent, AgentHandle, Interest, InterestHandle, OwnBody, Pique, Player, SpawnFailed};

type Waiting<Handle> = (Without<Handle>, Without<SpawnFailed>);

pub(crate) fn observe(app: &mut App) {
    app.add_observer(|on: On<Discard, Agent>, mut commands: Commands| {
        commands.entity(on.entity).try_remove::<(AgentHandle, SpawnFailed)>();
    });
    app.add_observer(|on: On<Discard, Interest>, mut commands: Commands| {
        commands.entity(on.entity).try_remove::<(InterestHandle, SpawnFailed)>();
    });
    app.add_observer(
        |on: On<Insert, AgentHandle>,
         handles: Query<&AgentHandle>,
         pique: Option<ResMut<Pique>>,
         mut commands: Commands| {
            if let Some((mut pique, handle)) = pique.zip(handles.get(on.entity).ok()) {
                commands.entity(on.entity).try_insert(NewlyTied);
                pique.agents.insert(handle.0, on.entity);
                pique.departed.0.retain(|&(id, _)| id != handle.0);
            }
        },
    );
    app.add_observer(
        |on: On<Insert, InterestHandle>, handles: Query<&InterestHandle>, pique: Option<ResMut<Pique>>| {
            if let Some((mut pique, handle)) = pique.zip(handles.get(on.entity).ok()) {
                pique.interests.insert(handle.0, on.entity);
                pique.departed.1.retain(|&(id, _)| id != handle.0);
            }
        },
    );
    app.add_observer(discard_agent).add_observer(discard_interest);
}

fn discard_agent(on: On<Discard, AgentHandle>, handles: Query<&AgentHandle>, pique: Option<ResMut<Pique>>) {
    if let Some((mut pique, &AgentHandle(id))) = pique.zip(handles.get(on.entity).ok())
        && pique.agent_entity(id) == Some(on.entity)
    {
        // It is refused only if the agent has gone already.
        pique.despawn(id).ok();
        let tick = pique.tick();
        pique.departed.0.push((id, tick));
    }
}

fn discard_interest(on: On<Discard, InterestHandle>, handles: Query<&InterestHandle>, pique: Option<ResMut<Pique>>) {
    if let Some((mut pique, &InterestHandle(id))) = pique.zip(handles.get(on.entity).ok())
        && pique.interest_entity(id) == Some(on.entity)
    {
        pique.remove_interest(id).ok();
        let tick = pique.tick();
        pique.departed.1.push((id, tick));
    }
}

fn untie<Components: Bundle>(commands: &mut Commands, entity: Entity, is_mirror: bool) {
    match is_mirror {
        true => commands.entity(entity).try_despawn(),
        false => _ = commands.entity(entity).try_remove::<Components>(),
    }
}

type Tied<'a, Handle> = (Entity, &'a Handle, Has<SpawnedByPack>);

/// After a load, an entity whose handle has not been inserted again belongs to the world that was.
pub(crate) fn untie_strangers(
    pique: Res<Pique>,
    agents: Query<Tied<AgentHandle>>,
    instances: Query<Tied<InterestHandle>>,
    mut commands: Commands,
) {
    if !pique.is_fresh {
        return;
    }
    for (entity, _, is_mirror) in agents.iter().filter(|it| pique.agent_entity(it.1.0) != Some(it.0)) {
        untie::<(Agent, AgentHandle)>(&mut commands, entity, is_mirror);
    }
    for (entity, _, is_mirror) in instances.iter().filter(|it| pique.interest_entity(it.1.0) != Some(it.0)) {
        untie::<(Interest, InterestHandle)>(&mut commands, entity, is_mirror);
    }
}

fn mirror(commands: &mut Commands, handle: impl Bundle, name: &str, at: [f32; 3]) -> Entity {
    commands.spawn((handle, SpawnedByPack, Name::new(name.to_owned()), Transform::from_translation(at.into()))).id()
}

/// Gives an entity to whatever a scenario or a save has brought.
pub(crate) fn mirror_world(mut pique: ResMut<Pique>, mut commands: Commands) {
    if !std::mem::take(&mut pique.is_fresh) {
        return;
    }
    for agent in pique.view().agents().filter(|agent| pique.agent_entity(agent.id()).is_none()) {
        mirror(&mut commands, AgentHandle(agent.id()), agent.name(), agent.position());
    }
    for instance in pique.view().interests().filter(|instance| pique.interest_entity(instance.id()).is_none()) {
        mirror(&mut commands, InterestHandle(instance.id()), instance.name(), instance.position());
    }
}

/// Gives an entity its handle, or the reason that it has none.
fn tie(commands: &mut Commands, entity: Entity, transform: Transform, spawned: Result<impl Bundle, Error>) {
    let mut own = commands.entity(entity);
    match spawned {
        Ok(handle) => own.try_insert((handle, Synced(Some(transform)))).try_remove::<NewlyTied>(),
        Err(error) => {
            tracing::error!("{entity} was not spawned in Pique: {error}");
            own.try_insert(SpawnFailed { error })
        }
    };
}

type Unborn<'a, Kind> = (Entity, &'a Kind, &'a Transform, Option<&'a Name>);

pub(crate) fn spawn_agents(
    mut pique: ResMut<Pique>,
    waiting: Query<(Unborn<Agent>, Has<OwnBody>), Waiting<AgentHandle>>,
    transforms: TransformHelper,
    mut commands: Commands,
) {
    // Ids break ties in the world, so they must not depend on how Bevy stores its entities.
    for ((entity, agent, &transform, name), is_own) in waiting.iter().sort_by_key::<Entity, _>(|it| it.index()) {
        let (position, facing) = pose_of(&transforms, entity);
        let body = if is_own { Body::Host } else { Body::BuiltIn };
        let spec = agent.0.clone().at(position).facing(facing).body(body);
        let spec = name.into_iter().fold(spec, |spec, name| spec.name(name.as_str()));
        tie(&mut commands, entity, transform, pique.spawn_agent(spec).map(AgentHandle));
    }
}

pub(crate) fn spawn_interests(
    mut pique: ResMut<Pique>,
    waiting: Query<Unborn<Interest>, Waiting<InterestHandle>>,
    transforms: TransformHelper,
    mut commands: Commands,
) {
    for (entity, interest, &transform, name) in waiting.iter().sort_by_key::<Entity, _>(|it| it.index()) {
        let (position, facing) = pose_of(&transforms, entity);
        let spec = interest.0.clone().at(position).facing(facing);
        let spec = name.into_iter().fold(spec, |spec, name| spec.label(name.as_str()));
        match pique.spawn_interest(spec) {
            // It was merged into an instance that has an entity already.
            Ok(id) if pique.interests.contains_key(&id) => _ = commands.entity(entity).try_remove::<Interest>(),
            spawned => {
                pique.interests.extend(spawned.iter().map(|&id| (id, entity)));
                tie(&mut commands, entity, transform, spawned.map(InterestHandle));
            }
        }
    }
}

pub(crate) fn obey_players(
    mut pique: ResMut<Pique>,
    mut players: Query<(Entity, &mut Player, &AgentHandle)>,
    interests: Query<&InterestHandle>,
) {
    for (entity, mut player, agent) in players.iter_mut().sort_by_key::<&AgentHandle, _>(|handle| handle.0) {
        let outcome = match player.bypass_change_detection().wish.take() {
            Some(Wish::Use(interest)) => (interests.get(interest).map_err(|_| Error::StaleInterest))
                .and_then(|interest| pique.use_interest(agent.0, interest.0, None)),
            Some(Wish::Leave) => pique.leave(agent.0),
            None => continue,
        };
        match outcome {
            // A refusal is an event.
            Ok(()) | Err(Error::Refused(_)) => {}
            Err(error) => tracing::warn!("the player {entity} could not act: {error}"),
        }
    }
}

/// Gives each instance that the step has spawned an entity, on which a game can hang a mesh or a sound.
pub(crate) fn mirror_instances(pique: ResMut<Pique>, mut commands: Commands) {
    let Pique { world, interests, .. } = pique.into_inner();
    for event in world.events() {
        if let (EventKind::Spawned { at, .. }, Some(instance)) = (&event.kind, &event.interest) {
            interests
                .entry(instance.id)
                .or_insert_with(|| mirror(&mut commands, InterestHandle(instance.id), &instance.name, *at));
        }
    }
}

/// Unties the entities of whatever is no longer in the world, now that its last events have been published.
pub(crate) fn release_departed(
    pique: ResMut<Pique>,
    agents: Query<Tied<AgentHandle>>,
    instances: Query<Tied<InterestHandle>>,
    mut commands: Commands,
) {
    let Pique { world, agents: agent_entities, interests, departed, .. } = pique.into_inner();
    let view = world.view();
    for (entity, _, is_mirror) in agents.iter().filter(|(_, handle, _)| view.agent(handle.0).is_none()) {
        untie::<(Agent, AgentHandle)>(&mut commands, entity, is_mirror);
    }
    for (entity, _, is_mirror) in instances.iter().filter(|(_, handle, _)| view.interest(handle.0).is_none()) {
        untie::<(Interest, InterestHandle)>(&mut commands, entity, is_mirror);
    }
    // An observer of this step's events may have despawned an entity, whose own last events are yet to come.
    let has_been_reported = |tick: u64| tick != world.tick();
    for (id, _) in departed.0.extract_if(.., |&mut (_, tick)| has_been_reported(tick)) {
        agent_entities.remove(&id);
    }
    for (id, _) in departed.1.extract_if(.., |&mut (_, tick)| has_been_reported(tick)) {
        interests.remove(&id);
    }
}
