//! Keeps each `Transform` in step with the world. Pique's facing 0 is along +X, and Bevy's forward is -Z.

use bevy_ecs::prelude::*;
use bevy_math::{Quat, Vec3};
use bevy_transform::helper::TransformHelper;
use bevy_transform::prelude::*;
use pique::Body;

use crate::components::{NewlyLinked, Synced};
use crate::{AgentHandle, InterestHandle, OwnBody, Pique};

/// Returns Pique's facing, from 0 to 360 degrees, for a rotation whose forward is -Z.
pub fn facing_of(rotation: Quat) -> f32 {
    let forward = rotation * Vec3::NEG_Z;
    (libm::atan2f(forward.z, forward.x).to_degrees() + 360.0) % 360.0
}

/// Returns the upright rotation that turns -Z to a facing in degrees.
pub fn rotation_of(facing: f32) -> Quat {
    Quat::from_rotation_y(-(facing + 90.0).to_radians())
}

/// Computes an entity's position and facing in the world. The entity's `GlobalTransform` cannot be used, because it is
/// a frame old.
pub(crate) fn pose_of(transforms: &TransformHelper, entity: Entity) -> ([f32; 3], f32) {
    let global = transforms.compute_global_transform(entity).unwrap_or_default();
    (global.translation().into(), facing_of(global.rotation()))
}

/// Puts an agent's pose into a transform, which may be under a parent.
fn copy_pose(transform: &mut Transform, agent: pique::AgentView<'_>, parent: Option<&GlobalTransform>) {
    let pose = Transform::from_translation(agent.position().into()).with_rotation(rotation_of(agent.facing()));
    let local = parent.map_or(pose, |parent| GlobalTransform::from(pose).reparented_to(parent));
    (transform.translation, transform.rotation) = (local.translation, local.rotation);
}

/// Moves each newly linked entity to its agent's pose. Otherwise an [`OwnBody`] that is linked after a load would drag
/// its agent to wherever the entity was.
pub(crate) fn place_newly_linked(
    pique: Res<Pique>,
    linked: Query<(Entity, &AgentHandle, &Transform, Option<&ChildOf>), With<NewlyLinked>>,
    transforms: TransformHelper,
    mut commands: Commands,
) {
    for (entity, handle, &(mut transform), child) in &linked {
        let parent = child.and_then(|child| transforms.compute_global_transform(child.parent()).ok());
        if let Some(agent) = pique.view().agent(handle.0) {
            copy_pose(&mut transform, agent, parent.as_ref());
        }
        commands.entity(entity).try_insert((transform, Synced(Some(transform)))).try_remove::<NewlyLinked>();
    }
}

/// Hands over the body of each agent whose entity has gained or lost its [`OwnBody`].
pub(crate) fn hand_over(
    mut pique: ResMut<Pique>,
    gained: Query<Entity, Added<OwnBody>>,
    mut lost: RemovedComponents<OwnBody>,
    mut agents: Query<(&AgentHandle, Has<OwnBody>, &mut Synced)>,
) {
    let mut changed: Vec<Entity> = gained.iter().chain(lost.read()).collect();
    changed.sort_by_key(|entity| entity.index());
    for entity in changed {
        if let Ok((handle, is_own, mut synced)) = agents.get_mut(entity) {
            // The world has to take a body that is given back from wherever the game has left it.
            *synced = Synced::STALE;
            match pique.set_body(handle.0, if is_own { Body::Host } else { Body::BuiltIn }) {
                Ok(()) | Err(pique::Error::StaleAgent) => {}
                Err(error) => tracing::error!("the body of {entity} was not handed over: {error}"),
            }
        }
    }
}

type Placed<'a> = (Entity, &'a Transform, &'a Synced);

/// Writes the game's bodies, and whatever else the game has moved, into the world.
pub(crate) fn read(
    mut pique: ResMut<Pique>,
    agents: Query<(Placed, &AgentHandle, Has<OwnBody>)>,
    interests: Query<(Placed, &InterestHandle, Has<ChildOf>, Has<AgentHandle>)>,
    transforms: TransformHelper,
) {
    let report = |entity: Entity, outcome| match outcome {
        Ok(()) | Err(pique::Error::StaleAgent | pique::Error::StaleInterest) => {}
        Err(error) => tracing::warn!("{entity} was not moved: {error}"),
    };
    let was_moved = |(_, transform, synced): Placed| synced.0.is_some_and(|last| last != *transform);
    for (placed, handle, is_own) in &agents {
        if is_own || was_moved(placed) {
            let (position, facing) = pose_of(&transforms, placed.0);
            report(placed.0, pique.set_pose(handle.0, position, facing));
        }
    }
    for (placed, handle, has_parent, is_agent) in &interests {
        if has_parent || is_agent || was_moved(placed) {
            report(placed.0, pique.move_interest(handle.0, pose_of(&transforms, placed.0).0));
        }
    }
}

type BuiltInBody = (With<AgentHandle>, Without<OwnBody>);
type Handles<'a> = AnyOf<(&'a AgentHandle, &'a InterestHandle)>;
type Moved<'a> = (Entity, &'a mut Transform, &'a mut Synced, Handles<'a>, Option<&'a ChildOf>);

/// Writes built-in bodies, and instances that the world has moved, into their transforms.
pub(crate) fn write(
    pique: Res<Pique>,
    children: Query<(Entity, &ChildOf), BuiltInBody>,
    mut access: ParamSet<(TransformHelper, Query<Moved, Without<OwnBody>>)>,
) {
    let transforms = access.p0();
    let parent_of = |(entity, child): (Entity, &ChildOf)| {
        (entity, transforms.compute_global_transform(child.parent()).unwrap_or_default())
    };
    let parents: bevy_ecs::entity::EntityHashMap<GlobalTransform> = children.iter().map(parent_of).collect();

    for (entity, mut transform, mut synced, (agent, interest), parent) in &mut access.p1() {
        let mut wanted = *transform;
        if let Some(agent) = agent.and_then(|handle| pique.view().agent(handle.0)) {
            copy_pose(&mut wanted, agent, parents.get(&entity));
        } else if let Some(instance) = interest.and_then(|handle| pique.view().interest(handle.0))
            && parent.is_none()
        {
            wanted.translation = instance.position().into();
        }
        transform.set_if_neq(wanted);
        synced.0 = Some(wanted);
    }
}
