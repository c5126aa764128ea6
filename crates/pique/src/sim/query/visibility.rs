//! Questions about sight: what is within an agent's cones, what a ray meets, and what a whole side can see.
//!
//! Sense, rules, observers and `why` all cast their rays through a [`RayCaster`]. Only the looks of Sense count toward
//! `Counters::rays` and the ray budget, because the counters are hashed, and adding an observer or asking why must not
//! change a world's hash.

use pique_core::action::Stance;
use pique_core::{AgentId, FactionId};
use pique_perception::{Glance, Ray, Surroundings, Target, Viewer};
use smallvec::SmallVec;

use super::SimView;
use crate::api::{Subject, Viewpoint};
use crate::pack::{Archetype, Content, Factions};
use crate::sim::state::{Agent, Instance, LookTarget};

const EYE_SHARE_OF_HEIGHT: f32 = 0.92;

/// An agent's stance, or `Prone` if it is knocked out.
pub(super) fn posture(agent: &Agent) -> Stance {
    if agent.is_awake() { agent.stance } else { Stance::Prone }
}

/// An agent's own acuity times that of its alert level.
pub(super) fn acuity(content: &Content, agent: &Agent) -> f32 {
    agent.acuity * content.alerts[agent.alert.index()].acuity
}

/// How tall an agent is in a posture, and how easy that makes it to notice.
pub(crate) fn silhouette(archetype: &Archetype, posture: Stance) -> (f32, f32) {
    let (share, visibility) = match posture {
        Stance::Crouching => (0.55, 0.6),
        Stance::Prone => (0.2, 0.5),
        _ => (1.0, 1.0),
    };
    (archetype.height * share, visibility)
}

/// Casts rays against the level, or against the game's own surroundings.
#[derive(Clone, Copy)]
pub(crate) struct RayCaster<'a>(&'a dyn Surroundings);

impl RayCaster<'_> {
    /// The light at the end of a ray, or `None` if it is blocked.
    pub fn cast(self, ray: Ray) -> Option<f32> {
        self.0.clear_line(ray.from, ray.to).then(|| self.0.light(ray.to))
    }

    /// Casts a glance's rays one by one, as the results are asked for.
    pub fn cast_glance(self, glance: &Glance) -> impl Iterator<Item = Option<f32>> {
        glance.rays().map(move |ray| self.cast(ray))
    }
}

impl SimView<'_> {
    pub fn with_rays<T>(self, cast: impl FnOnce(RayCaster<'_>) -> T) -> T {
        self.with_surroundings(|surroundings| cast(RayCaster(surroundings)))
    }

    /// Whether a ray can be cast now against the walls that count. The game's own can be asked about only during a step
    /// that it lends them for.
    pub fn can_cast_rays(self) -> bool {
        self.host.is_some() || !(self.setup.settings.batch_rays || self.state.sense_queue.host_lent_surroundings())
    }

    /// Whether the game casts the rays, either through the surroundings that it has lent or in batches.
    pub fn game_casts_rays(self) -> bool {
        self.host.is_some() || self.setup.settings.batch_rays
    }

    /// Whether a ray has to wait for the game's next batch.
    pub fn rays_are_batched(self) -> bool {
        self.host.is_none() && self.setup.settings.batch_rays
    }

    /// An agent as one who looks.
    pub fn viewer(self, id: AgentId, agent: &Agent) -> Viewer {
        self.viewer_with(id, agent.archetype(self.content), posture(agent), acuity(self.content, agent))
    }

    #[inline]
    pub fn viewer_with(self, id: AgentId, archetype: &Archetype, posture: Stance, acuity: f32) -> Viewer {
        let facing = self.facing(id);
        let mut viewer = Viewer::new(self.position(id), [facing.x, 0.0, facing.y]);
        (viewer.eye_height, viewer.acuity) = (silhouette(archetype, posture).0 * EYE_SHARE_OF_HEIGHT, acuity);
        viewer
    }

    /// An agent as something to be looked at.
    pub fn agent_target(self, id: AgentId) -> Target {
        let agent = &self.state.agents[id];
        self.agent_target_with(id, agent.archetype(self.content), posture(agent))
    }

    #[inline]
    pub fn agent_target_with(self, id: AgentId, archetype: &Archetype, posture: Stance) -> Target {
        let mut target = Target::person(self.position(id));
        (target.height, target.visibility) = silhouette(archetype, posture);
        target.speed = self.state.bodies.velocities()[id.index()].length();
        target
    }

    /// An instance as something to be looked at. One that is attached to an agent is as easy to see as that agent.
    pub fn instance_target(self, instance: &Instance) -> Target {
        let senses = &self.definition(instance).senses;
        let mut target = match instance.carrier() {
            Some(carrier) => self.agent_target(carrier),
            None => {
                let mut thing = Target::thing(instance.position);
                thing.height = senses.height.unwrap_or(thing.height);
                thing
            }
        };
        target.range = instance.effective_range(senses.sight).unwrap_or(f32::INFINITY);
        target.visibility *= senses.visibility.unwrap_or(1.0);
        target
    }

    /// An agent or an instance as `in_view` looks at it. How far the instance's own `Sight` reaches plays no part.
    pub fn target_for_in_view(self, subject: LookTarget) -> Option<Target> {
        let mut target = match subject {
            LookTarget::Agent(id) => self.agent_target(id),
            LookTarget::Interest(_, handle) => self.instance_target(self.state.instances.get(handle)?),
        };
        target.range = f32::INFINITY;
        Some(target)
    }

    /// Whether an agent has another, or an instance, in view now. With `batch_rays`, the line of sight and the light are
    /// those of its last look.
    pub fn has_in_view(self, id: AgentId, subject: LookTarget) -> bool {
        let Some(target) = self.target_for_in_view(subject) else { return false };
        if self.host.is_none() && self.setup.batches_in_view() {
            return self.glance(id, &target).is_some() && self.state.sense_queue.had_in_view(id, subject);
        }
        self.could_see(id, &target)
    }

    /// Tests a target against an agent's range and cones. An agent who is not awake sees nothing.
    pub fn glance(self, id: AgentId, target: &Target) -> Option<Glance> {
        let agent = self.state.agents.awake(id)?;
        agent.archetype(self.content).sight.glance(&self.viewer(id, agent), target, false)
    }

    /// Whether a target would be in an agent's range, cones, light and line of sight.
    pub fn could_see(self, id: AgentId, target: &Target) -> bool {
        self.glance(id, target)
            .is_some_and(|glance| self.with_rays(|rays| glance.rate(rays.cast_glance(&glance)) > 0.0))
    }

    /// Whether a faction has an agent in view: it is a member, the game has revealed it, or a member can see it. This
    /// goes by what is visible at this moment, and not by what the members have had time to notice.
    pub fn side_perceives(self, side: FactionId, id: AgentId) -> bool {
        let Some(agent) = self.state.agents.get(id) else { return false };
        if agent.faction == side {
            return true;
        }
        let viewpoint = Viewpoint::Faction(self.content.names.factions[side.index()].clone());
        let overrides = self.state.observers.overrides_for(&viewpoint);
        if let Some(&is_revealed) = overrides.and_then(|overrides| overrides.get(&Subject::Agent(id))) {
            return is_revealed;
        }
        // When only the game can cast rays and it cannot be asked now, what the members saw at their last look has to
        // do.
        let can_cast = self.can_cast_rays();
        let mut members = SmallVec::<[AgentId; 16]>::new();
        self.agents_near(self.position(id), self.content.longest_sight, Factions::layer(side), |member| {
            if self.state.agents[member].faction == side {
                members.push(member);
            }
        });
        members.sort_unstable();
        let target = self.agent_target(id);
        members.into_iter().any(|member| match self.glance(member, &target) {
            Some(glance) if can_cast => self.with_rays(|rays| glance.rate(rays.cast_glance(&glance)) > 0.0),
            Some(_) if !self.content.factions.are_enemies(side, agent.faction) => {
                self.state.sense_queue.had_in_view(member, LookTarget::Agent(id))
            }
            _ => !can_cast && self.state.percepts[member].enemies.sees(id),
        })
    }

    /// The nearest ally, or enemy, within `metres` who is awake and whom an agent's side perceives.
    pub fn nearest_perceived(self, id: AgentId, wants_ally: bool, metres: f32) -> Option<AgentId> {
        let (own, here, factions) = (self.state.agents.get(id)?, self.position(id), &self.content.factions);
        let mut found = SmallVec::<[(u32, AgentId); 16]>::new();
        let has_personal_enemy = self.state.relations.personal_enemies(id).next().is_some();
        let layers = if wants_ally || has_personal_enemy { u32::MAX } else { factions.enemy_layers(own.faction) };
        self.agents_near(here, metres, layers, |other| {
            let agent = &self.state.agents[other];
            let fits = match wants_ally {
                true => self.is_ally(id, other),
                false => self.recognises_enemy(id, other),
            };
            if fits && other != id && agent.is_awake() {
                found.push((here.distance_squared(self.position(other)).to_bits(), other));
            }
        });
        found.sort_unstable();
        found.into_iter().map(|(_, other)| other).find(|&other| self.side_perceives(own.faction, other))
    }
}
