//! Questions about touch: whether a wall is in the way, and whether a participant is still at its instance.

use glam::Vec3;
use pique_core::AgentId;

use super::{RoleView, SimView, ViewWithoutPercepts};
use crate::sim::state::{Instance, RoleAssignment};

/// A participant and its instance may drift this many metres apart, or together, before anything is tested again.
const DRIFT: f32 = 0.3;
/// An NPC goes on interacting from this many metres further off than it began, so that it can make way for someone.
const LEEWAY: f32 = 1.5;

impl ViewWithoutPercepts<'_> {
    /// Where an agent was before its last step, and where it is now.
    pub fn last_step(self, id: AgentId) -> [Vec3; 2] {
        let (here, velocity) = (self.bodies.positions()[id.index()], self.bodies.velocities()[id.index()]);
        let step = self.host_speeds.get(id).map_or(velocity * self.setup.rate.seconds(1) as f32, |pace| pace.last_step);
        [here - Vec3::new(step.x, 0.0, step.y), here]
    }
}

impl SimView<'_> {
    /// The one test of touch: no wall, window or shut door is between a body and a point, and they are on one floor.
    /// The level is asked, and so is the game while it lends its surroundings.
    pub fn can_touch(self, stand: Vec3, target: Vec3) -> bool {
        self.level().is_none_or(|level| level.can_touch(stand, target))
            && (self.host.is_none() || self.with_surroundings(|game| game.can_touch(stand.into(), target.into())))
    }

    /// [`SimView::can_touch`] for an expression, which cannot wait for rays. When the game's walls cannot be asked
    /// about now, an enemy is out of touch unless he is in sight.
    pub fn can_touch_now(self, from: (Option<AgentId>, Vec3), to: (Option<AgentId>, Vec3)) -> bool {
        let is_hidden_enemy = |(own, other): (AgentId, AgentId)| {
            self.is_enemy(own, other) && !self.state.percepts[own].enemies.sees(other)
        };
        self.can_touch(from.1, to.1) && (self.can_cast_rays() || !from.0.zip(to.0).is_some_and(is_hidden_enemy))
    }

    /// Whether an agent's last step took it within an instance's `Touch` range, on the same side of every wall.
    pub fn is_touching(self, id: AgentId, instance: &Instance) -> bool {
        let passed_at = instance.touched_from(self.content, self.without_percepts().last_step(id));
        passed_at.is_some_and(|point| self.can_touch(point, instance.position))
    }

    /// The point that a participant has to touch. What is intangible, such as a sound, is wherever it was perceived.
    pub fn point_to_touch(self, id: AgentId, held: RoleView<'_>) -> Vec3 {
        if held.definition.tangible { held.instance.position } else { self.last_known_position(id, held.handle) }
    }

    /// Whether a participant who was in touch with its instance has since been parted from it.
    pub fn has_lost_touch(self, id: AgentId, assignment: &RoleAssignment) -> bool {
        let Some((began_at, held)) = assignment.touches_from.and_then(|it| Some((it, self.role_view(assignment)?)))
        else {
            return false;
        };
        let (agent, here, there) = (&self.state.agents[id], self.position(id), self.point_to_touch(id, held));
        let limit = if agent.is_player {
            began_at.length().max(agent.archetype(self.content).reach) + DRIFT
        } else {
            began_at.length() + LEEWAY
        };
        // The game is not asked, since it may have put the body inside the thing that it is using.
        let is_walled_off = || self.level().is_some_and(|level| !level.can_touch(here, there));
        (here - there).distance(began_at) > DRIFT && (here.distance(there) > limit || is_walled_off())
    }
}
