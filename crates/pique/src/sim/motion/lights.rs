//! Switches the lights of the built-in level.

use pique_core::AgentId;
use pique_level::LightId;

use crate::api::EventKind;
use crate::sim::ordered::Sim;
use crate::sim::state::light_state_name;

pub(crate) fn set_light(sim: &mut Sim<'_>, light: LightId, is_on: bool, by: Option<AgentId>) {
    if let Some(level) = sim.setup.level()
        && sim.state.environment.replace_light(light, is_on) == Some(!is_on)
    {
        let (name, state) = (level.lights()[light.0 as usize].name.as_str().into(), light_state_name(is_on).into());
        sim.emit(by.filter(|&id| sim.state.agents.exists(id)), None, EventKind::Light { name, state });
    }
}
