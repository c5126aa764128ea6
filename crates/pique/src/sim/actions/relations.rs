//! Changes to what one agent thinks of another: its opinions, and whom it treats as an enemy.

use pique_core::{AgentId, FactId, Tick};

use super::changes::record_agent_change;
use crate::pack::Channels;
use crate::sim::ordered::Sim;
use crate::sim::perceive;
use crate::sim::state::{Changed, OwnChange, Pair, Timer};

pub(super) fn set_opinion(sim: &mut Sim<'_>, (id, other): Pair, fact: FactId, after: f64) {
    let (before, start) =
        (sim.view().opinion(id, other, fact), sim.content.names.opinions.all()[fact.index()].start.code());
    if before != after {
        sim.state.relations.set_opinion((id, other), fact, (after != start).then_some(after));
        record_agent_change(sim, id, OwnChange { what: Changed::Opinion(other, fact), before, after });
    }
}

/// Raises an agent's opinion to a value that it has been told. It may have been told a higher one in the same tick.
pub(crate) fn share_opinion(sim: &mut Sim<'_>, (id, other): Pair, fact: FactId, told: f64) {
    if sim.state.agents.exists(other) && told > sim.view().opinion(id, other, fact) {
        set_opinion(sim, (id, other), fact, told);
    }
}

/// Has an agent treat another as an enemy until a tick, unless it does so for longer already.
pub(crate) fn treat_as_enemy(sim: &mut Sim<'_>, id: AgentId, other: AgentId, until: Tick) {
    if id != other && sim.state.agents.exists(other) && sim.state.relations.hostile_until((id, other)) < Some(until) {
        set_hostility(sim, (id, other), Some(until));
    }
}

/// The `Forgive` action. It also lets a disguise work again, which the mere end of a hostility does not.
pub(super) fn forgive(sim: &mut Sim<'_>, id: AgentId, other: AgentId) {
    if sim.state.agents.exists(other) {
        end_hostility(sim, (id, other));
        if sim.view().is_fooled(id, other) {
            perceive::forget_enemy(sim, id, other);
            sim.minds.notify(id, Channels::ENEMIES);
        }
    }
}

pub(super) fn end_hostility(sim: &mut Sim<'_>, (id, other): Pair) {
    if sim.view().treats_as_enemy(id, other) {
        set_hostility(sim, (id, other), None);
        if !sim.view().is_enemy(id, other) {
            perceive::forget_enemy(sim, id, other);
        }
    }
}

fn set_hostility(sim: &mut Sim<'_>, (id, other): Pair, until: Option<Tick>) {
    let (timer, before) = (Timer::HostilityEnds(id, other), sim.view().is_enemy(id, other).into());
    if let Some(earlier) = sim.state.relations.hostile_until((id, other)) {
        sim.state.timers.cancel(earlier, timer);
    }
    if let Some(until) = until {
        sim.state.timers.set(until, timer);
    }
    sim.state.relations.set_hostility((id, other), until);
    sim.minds.notify(id, Channels::ENEMIES);
    let after = sim.view().is_enemy(id, other).into();
    if before != after {
        record_agent_change(sim, id, OwnChange { what: Changed::Hostility(other), before, after });
    }
}
