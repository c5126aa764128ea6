//! Questions about what one agent thinks of another.

use pique_core::{AgentId, FactId};

use super::SimView;

impl SimView<'_> {
    /// The code of an agent's opinion of another.
    pub fn opinion(self, id: AgentId, other: AgentId, fact: FactId) -> f64 {
        let start = || self.content.names.opinions.all()[fact.index()].start.code();
        self.state.relations.opinion((id, other), fact).unwrap_or_else(start)
    }

    /// Whether `TreatAsEnemy` is in force between an agent and another.
    #[inline]
    pub fn treats_as_enemy(self, id: AgentId, other: AgentId) -> bool {
        self.state.relations.hostile_until((id, other)).is_some()
    }

    /// Whether another is an agent's enemy, by faction or in person, whatever he wears.
    pub fn is_enemy(self, id: AgentId, other: AgentId) -> bool {
        let agents = &self.state.agents;
        self.content.factions.are_enemies(agents[id].faction, agents[other].faction) || self.treats_as_enemy(id, other)
    }

    /// Whether another is of an allied faction, and is not being treated as an enemy.
    pub fn is_ally(self, id: AgentId, other: AgentId) -> bool {
        let agents = &self.state.agents;
        self.content.factions.are_allies(agents[id].faction, agents[other].faction) && !self.treats_as_enemy(id, other)
    }

    /// Whether another wears a disguise that an agent would not see through, if he did not remember him.
    pub fn is_fooled(self, id: AgentId, other: AgentId) -> bool {
        let (viewer, distance) = (&self.state.agents[id], self.position(id).distance(self.position(other)));
        self.content.factions.is_fooled(viewer.faction, &viewer.tags, &self.state.agents[other].tags, distance)
    }

    /// Whether an agent recognises another as an enemy. A disguise may prevent that, unless he is remembered as one.
    pub fn recognises_enemy(self, id: AgentId, other: AgentId) -> bool {
        let agents = &self.state.agents;
        let is_remembered = || self.state.percepts[id].enemies.get(other).is_some_and(|enemy| enemy.noticed);
        self.content.factions.are_enemies(agents[id].faction, agents[other].faction)
            && (!self.is_fooled(id, other) || is_remembered())
            || self.treats_as_enemy(id, other)
    }
}
