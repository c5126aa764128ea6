//! Levels of detail: agents far from every player look, poll and steer less often.

use pique_core::{AgentId, Tick};
use pique_statetree::Wake;

use super::{Agent, Detail, Sim, Stage};

/// How many of its looks' turns pass between two checks of an agent's distance from the players, and of what
/// has faded from its memory: about a second.
pub(super) const TURNS_BETWEEN_CHECKS: Tick = 5;

impl Stage<'_> {
    /// Ticks between one agent's looks.
    pub(super) fn look_period(self, agent: &Agent) -> Tick {
        self.setup.look_period() * Tick::from(agent.detail.factor())
    }

    /// The same wake, with any polling in it slowed to the agent's detail. It must hold no timer, which that would hide.
    pub(super) fn paced(self, agent: &Agent, wake: Wake) -> Wake {
        match agent.detail {
            Detail::Full => wake,
            _ if wake.deadline() != 0 => wake,
            detail => Wake::at(self.state.tick + Tick::from(detail.factor())) | Wake::on(wake.channels()),
        }
    }

    /// The level that an agent should have, going by the game's word or else by the nearest player.
    pub(super) fn detail_due(self, id: AgentId, agent: &Agent) -> Detail {
        let Some([reduced, low]) = self.setup.settings.detail_ranges.filter(|_| agent.fixed_detail.is_none()) else {
            return agent.fixed_detail.unwrap_or_default();
        };
        match self.nearest_player(self.position(id), low) {
            Some(distance) if distance <= reduced => Detail::Full,
            Some(_) => Detail::Reduced,
            None => Detail::Low,
        }
    }
}

impl Sim<'_> {
    pub fn refresh_detail(&mut self, id: AgentId) {
        let detail = self.stage().detail_due(id, &self.state.agents[id.index()]);
        if std::mem::replace(&mut self.state.agents[id.index()].detail, detail) != detail {
            self.state.bodies.set_steering_period(id.slot(), detail.factor());
        }
    }
}
