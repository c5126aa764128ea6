//! Keeps each `Transform` in step with the world. Pique's facing 0 is along +X, and Bevy's forward is -Z.

use bevy_ecs::prelude::*;
use bevy_math::{Quat, Vec3};
use bevy_transform::helper::TransformHelper;
use bevy_transform::prelude::*;

use crate::components::Synced;
use crate::{AgentHandle, InterestHandle, OwnBody, Pique};

/// Pique's facing, from 0 to 360 degrees, of something that looks along its own -Z.
pub fn facing_of(rotation: Quat) -> f32 {
    let forward = rotation * Vec3::NEG_Z;
    (libm::atan2f(forward.z, forward.x).to_degrees() + 360.0) % 360.0
}

/// The upright rotation that turns -Z to a facing in degrees.
pub fn rotation_of(facing: f32) -> Quat {
    Quat::from_rotation_y(-(facing + 90.0).to_radians())
}

/// An entity's position and facing in the world. Its `GlobalTransform` would be a frame old.
pub(crate) fn pose_of(transforms: &TransformHelper, entity: Entity) -> ([f32; 3], f32) {
    let global = transforms.compute_global_transform(entity).unwrap_or_default();
    (global.translation().into(), facing_of(global.rotation()))
}

type Placed<'a> = (Entity, &'a Transform, &'a Synced);

/// Writes the game's bodies, and whatever else the game has moved, into the world.
pub(crate) fn read(
    mut pique: ResMut<Pique>,
    agents: Query<(Placed, &AgentHandle, Has<OwnBody>)>,
    interests: Query<(Placed, &InterestHandle, Has<ChildOf>)>,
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
    for (placed, handle, has_parent) in &interests {
        if has_parent || was_moved(placed) {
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
            let pose = Transform::from_translation(agent.position().into()).with_rotation(rotation_of(agent.facing()));
            let local = parents.get(&entity).map_or(pose, |parent| GlobalTransform::from(pose).reparented_to(parent));
            (wanted.translation, wanted.rotation) = (local.translation, local.rotation);
        } else if let Some(instance) = interest.and_then(|handle| pique.view().interest(handle.0))
            && parent.is_none()
        {
            wanted.translation = instance.position().into();
        }
        transform.set_if_neq(wanted);
        synced.0 = Some(wanted);
    }
}
