//! Links entities to agents and instances, and unlinks them when either side is removed.

use bevy_app::App;
use bevy_ecs::lifecycle::{Discard, Insert};
use bevy_ecs::prelude::*;
use bevy_transform::components::Transform;
use bevy_transform::helper::TransformHelper;
use pique::{Body, Error, EventKind};

use crate::components::{NewlyLinked, PlayerCommand, SpawnedByPack, Synced};
use crate::poses::pose_of;
use crate::{Agent, AgentHandle, Interest, InterestHandle, OwnBody, Pique, Player, SpawnFailed};

type Waiting<Handle> = (Without<Handle>, Without<SpawnFailed>);

/// Adds the observers that keep the maps in [`Pique`] in step with the handle components.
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
                commands.entity(on.entity).try_insert(NewlyLinked);
                pique.agents.insert(handle.0, on.entity);
                pique.unlinked.0.remove(&handle.0);
            }
        },
    );
    app.add_observer(
        |on: On<Insert, InterestHandle>, handles: Query<&InterestHandle>, pique: Option<ResMut<Pique>>| {
            if let Some((mut pique, handle)) = pique.zip(handles.get(on.entity).ok()) {
                pique.interests.insert(handle.0, on.entity);
                pique.unlinked.1.remove(&handle.0);
            }
        },
    );
    app.add_observer(discard_agent).add_observer(discard_interest);
}

fn discard_agent(on: On<Discard, AgentHandle>, handles: Query<&AgentHandle>, pique: Option<ResMut<Pique>>) {
    if let Some((mut pique, &AgentHandle(id))) = pique.zip(handles.get(on.entity).ok())
        && pique.agent_entity(id) == Some(on.entity)
    {
        // This fails only if the agent has despawned already.
        pique.despawn(id).ok();
        let tick = pique.tick();
        pique.unlinked.0.insert(id, tick);
    }
}

fn discard_interest(on: On<Discard, InterestHandle>, handles: Query<&InterestHandle>, pique: Option<ResMut<Pique>>) {
    if let Some((mut pique, &InterestHandle(id))) = pique.zip(handles.get(on.entity).ok())
        && pique.interest_entity(id) == Some(on.entity)
    {
        pique.remove_interest(id).ok();
        let tick = pique.tick();
        pique.unlinked.1.insert(id, tick);
    }
}

/// Despawns an entity that the plugin made as a mirror, and only removes the components from one that the game made.
fn unlink<Components: Bundle>(commands: &mut Commands, entity: Entity, is_mirror: bool) {
    match is_mirror {
        true => commands.entity(entity).try_despawn(),
        false => _ = commands.entity(entity).try_remove::<Components>(),
    }
}

type Linked<'a, Handle> = (Entity, &'a Handle, Has<SpawnedByPack>);

/// Unlinks each entity whose handle was not inserted again after a load, since that handle refers to the previous
/// world.
pub(crate) fn unlink_stale_entities(
    pique: Res<Pique>,
    agents: Query<Linked<AgentHandle>>,
    instances: Query<Linked<InterestHandle>>,
    mut commands: Commands,
) {
    if !pique.needs_matching {
        return;
    }
    for (entity, _, is_mirror) in agents.iter().filter(|it| pique.agent_entity(it.1.0) != Some(it.0)) {
        unlink::<(Agent, AgentHandle)>(&mut commands, entity, is_mirror);
    }
    for (entity, _, is_mirror) in instances.iter().filter(|it| pique.interest_entity(it.1.0) != Some(it.0)) {
        unlink::<(Interest, InterestHandle)>(&mut commands, entity, is_mirror);
    }
}

fn spawn_mirror(commands: &mut Commands, handle: impl Bundle, name: &str, at: [f32; 3]) -> Entity {
    commands.spawn((handle, SpawnedByPack, Name::new(name.to_owned()), Transform::from_translation(at.into()))).id()
}

/// Spawns an entity for each agent and instance that a scenario or a save has created.
pub(crate) fn mirror_world(mut pique: ResMut<Pique>, mut commands: Commands) {
    if !std::mem::take(&mut pique.needs_matching) {
        return;
    }
    for agent in pique.view().agents().filter(|agent| pique.agent_entity(agent.id()).is_none()) {
        spawn_mirror(&mut commands, AgentHandle(agent.id()), agent.name(), agent.position());
    }
    for instance in pique.view().interests().filter(|instance| pique.interest_entity(instance.id()).is_none()) {
        spawn_mirror(&mut commands, InterestHandle(instance.id()), instance.name(), instance.position());
    }
}

/// Gives an entity its handle, or a [`SpawnFailed`] if the spawn was refused.
fn link(commands: &mut Commands, entity: Entity, transform: Transform, spawned: Result<impl Bundle, Error>) {
    let mut own = commands.entity(entity);
    match spawned {
        Ok(handle) => own.try_insert((handle, Synced(Some(transform)))).try_remove::<NewlyLinked>(),
        Err(error) => {
            tracing::error!("{entity} was not spawned in Pique: {error}");
            own.try_insert(SpawnFailed { error })
        }
    };
}

type Unspawned<'a, Kind> = (Entity, &'a Kind, &'a Transform, Option<&'a Name>);

pub(crate) fn spawn_agents(
    mut pique: ResMut<Pique>,
    waiting: Query<(Unspawned<Agent>, Has<OwnBody>), Waiting<AgentHandle>>,
    transforms: TransformHelper,
    mut commands: Commands,
) {
    // Ids break ties in the world, so they must not depend on how Bevy stores its entities.
    for ((entity, agent, &transform, name), is_own) in waiting.iter().sort_by_key::<Entity, _>(|it| it.index()) {
        let (position, facing) = pose_of(&transforms, entity);
        let body = if is_own { Body::Host } else { Body::BuiltIn };
        let mut spec = agent.0.clone().at(position).facing(facing).body(body);
        if let Some(name) = name {
            spec = spec.name(name.as_str());
        }
        link(&mut commands, entity, transform, pique.spawn_agent(spec).map(AgentHandle));
    }
}

pub(crate) fn spawn_interests(
    mut pique: ResMut<Pique>,
    waiting: Query<Unspawned<Interest>, Waiting<InterestHandle>>,
    transforms: TransformHelper,
    mut commands: Commands,
) {
    for (entity, interest, &transform, name) in waiting.iter().sort_by_key::<Entity, _>(|it| it.index()) {
        let (position, facing) = pose_of(&transforms, entity);
        let mut spec = interest.0.clone().at(position).facing(facing);
        if let Some(name) = name {
            spec = spec.label(name.as_str());
        }
        match pique.spawn_interest(spec) {
            // The spawn was merged into an instance that has an entity already.
            Ok(id) if pique.interests.contains_key(&id) => _ = commands.entity(entity).try_remove::<Interest>(),
            spawned => {
                if let Ok(id) = spawned {
                    pique.interests.insert(id, entity);
                }
                link(&mut commands, entity, transform, spawned.map(InterestHandle));
            }
        }
    }
}

pub(crate) fn apply_player_commands(
    mut pique: ResMut<Pique>,
    mut players: Query<(Entity, &mut Player, &AgentHandle)>,
    interests: Query<&InterestHandle>,
) {
    for (entity, mut player, agent) in players.iter_mut().sort_by_key::<&AgentHandle, _>(|handle| handle.0) {
        let outcome = match player.bypass_change_detection().command.take() {
            Some(PlayerCommand::Use(interest)) => (interests.get(interest).map_err(|_| Error::StaleInterest))
                .and_then(|interest| pique.use_interest(agent.0, interest.0, None)),
            Some(PlayerCommand::Leave) => pique.leave(agent.0),
            None => continue,
        };
        match outcome {
            // The world reports a refusal as an event, so it needs no warning.
            Ok(()) | Err(Error::Refused(_)) => {}
            Err(error) => tracing::warn!("the player {entity} could not act: {error}"),
        }
    }
}

/// Spawns an entity for each instance that the step has spawned, so that a game can attach a mesh or a sound to it.
pub(crate) fn mirror_instances(pique: ResMut<Pique>, mut commands: Commands) {
    let Pique { world, interests, .. } = pique.into_inner();
    for event in world.events() {
        if let (EventKind::Spawned { at, .. }, Some(instance)) = (&event.kind, &event.interest) {
            interests
                .entry(instance.id)
                .or_insert_with(|| spawn_mirror(&mut commands, InterestHandle(instance.id), &instance.name, *at));
        }
    }
}

/// Unlinks the entities of agents and instances that have left the world, now that their last events have been
/// published.
pub(crate) fn unlink_removed(
    pique: ResMut<Pique>,
    agents: Query<Linked<AgentHandle>>,
    instances: Query<Linked<InterestHandle>>,
    mut commands: Commands,
) {
    let Pique { world, agents: agent_entities, interests, unlinked, .. } = pique.into_inner();
    let view = world.view();
    for (entity, _, is_mirror) in agents.iter().filter(|(_, handle, _)| view.agent(handle.0).is_none()) {
        unlink::<(Agent, AgentHandle)>(&mut commands, entity, is_mirror);
    }
    for (entity, _, is_mirror) in instances.iter().filter(|(_, handle, _)| view.interest(handle.0).is_none()) {
        unlink::<(Interest, InterestHandle)>(&mut commands, entity, is_mirror);
    }
    // An observer of this step's events may have despawned an entity. Its id stays in the map until the next step has
    // published its last events.
    let has_been_reported = |tick: u64| tick != world.tick();
    for (id, _) in unlinked.0.extract_if(.., |_, &mut tick| has_been_reported(tick)) {
        agent_entities.remove(&id);
    }
    for (id, _) in unlinked.1.extract_if(.., |_, &mut tick| has_been_reported(tick)) {
        interests.remove(&id);
    }
}
