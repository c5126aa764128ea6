//! What a side perceives at this moment, whatever its members have had time to notice, and where things are.

use glam::Vec3;
use pique_core::{AgentId, FactionId};
use pique_perception::{Glance, Target};

use super::{Life, Stage};
use crate::pack::Factions;
use crate::{Subject, Viewpoint};

impl Stage<'_> {
    pub(super) fn is_inside(self, point: Vec3, region: &str) -> bool {
        let region = self.state.regions.get(region).or_else(|| self.setup.plan.as_ref()?.regions.get(region));
        region.is_some_and(|region| point.cmpge(region.low).all() && point.cmple(region.high).all())
    }

    /// Tests a target against an agent's range and cones. Someone who is not awake sees nothing.
    fn glance(self, id: AgentId, target: &Target) -> Option<Glance> {
        let agent = self.state.agent(id).filter(|agent| agent.life == Life::Awake)?;
        self.content.archetypes[agent.archetype.index()].sight.glance(&self.viewer(id, agent), target, false)
    }

    /// Whether a faction has an agent in view: it is one of them, the game has revealed it, or one of them can see it.
    pub(super) fn side_perceives(self, side: FactionId, id: AgentId) -> bool {
        let Some(agent) = self.state.agent(id) else { return false };
        let disclosed = || {
            let viewpoint = Viewpoint::Faction(self.content.names.factions[side.index()].clone());
            self.state.disclosures.get(&viewpoint)?.get(&Subject::Agent(id)).copied()
        };
        if let Some(verdict) = (agent.faction == side).then_some(true).or_else(disclosed) {
            return verdict;
        }
        // Where no ray can be cast now, what the members saw when they last looked has to do.
        let can_cast = self.host.is_some() || !(self.setup.settings.batch_rays || self.state.was_lent_surroundings);
        let mut members = smallvec::SmallVec::<[AgentId; 16]>::new();
        self.agents_near(self.position(id), self.content.longest_sight, Factions::layer(side), |member| {
            members.extend((self.state.agents[member.index()].faction == side).then_some(member));
        });
        members.sort_unstable();
        let target = self.as_target(id, agent);
        members.into_iter().any(|member| match self.glance(member, &target) {
            Some(glance) if can_cast => self.with_surroundings(|surroundings| glance.cast(surroundings) > 0.0),
            Some(_) if !self.content.factions.are_enemies(side, agent.faction) => true,
            _ => !can_cast && self.state.percepts[member.index()].enemies.sees(id),
        })
    }

    /// The nearest waking ally, or enemy, within `metres` that an agent's side perceives.
    pub(super) fn nearest(self, id: AgentId, wants_ally: bool, metres: f32) -> Option<AgentId> {
        let (own, here, factions) = (self.state.agent(id)?, self.position(id), &self.content.factions);
        let mut found = smallvec::SmallVec::<[(u32, AgentId); 16]>::new();
        let layers = if wants_ally { u32::MAX } else { factions.enemy_layers(own.faction) };
        self.agents_near(here, metres, layers, |other| {
            let agent = &self.state.agents[other.index()];
            let fits = match wants_ally {
                true => factions.are_allies(own.faction, agent.faction),
                false => self.takes_for_enemy(own, here, other),
            };
            let distance = here.distance_squared(self.position(other)).to_bits();
            found.extend((fits && other != id && agent.life == Life::Awake).then_some((distance, other)));
        });
        found.sort_unstable();
        found.into_iter().map(|(_, other)| other).find(|&other| self.side_perceives(own.faction, other))
    }
}
