//! Levels of detail: agents far from every player look, poll and steer less often.

use pique_core::{AgentId, Tick};
use pique_statetree::Wake;

use crate::api::Detail;
use crate::sim::ordered::Sim;
use crate::sim::query::SimView;
use crate::sim::state::Agent;

/// The level that an agent should have: the one that the game has fixed, or else the one for the nearest player.
pub(super) fn wanted_detail(view: SimView<'_>, id: AgentId, agent: &Agent) -> Detail {
    let Some([reduced, low]) = view.setup.settings.detail_ranges.filter(|_| agent.fixed_detail.is_none()) else {
        return agent.fixed_detail.unwrap_or_default();
    };
    match view.nearest_player(view.position(id), low) {
        Some(distance) if distance <= reduced => Detail::Full,
        Some(_) => Detail::Reduced,
        None => Detail::Low,
    }
}

pub(crate) fn update_detail(sim: &mut Sim<'_>, id: AgentId) {
    let agent = &sim.state.agents[id];
    let detail = wanted_detail(sim.view(), id, agent);
    if detail != agent.detail {
        sim.state.agents.set_detail(id, detail);
        sim.state.bodies.set_steering_period(id.slot(), detail.factor());
    }
}

/// Slows a wake that polls at every tick to suit the level of detail. The wake must hold no timer, which would be lost.
pub(crate) fn slow_polling(wake: Wake, detail: Detail, now: Tick) -> Wake {
    if detail == Detail::Full || wake.deadline() != 0 {
        return wake;
    }
    Wake::at(now + Tick::from(detail.factor())) | Wake::on(wake.channels())
}
