//! Limits how fast an agent with a `turn_rate` turns.
//!
//! The bodies know nothing of this. Between steps they hold the direction that such an agent has reached, which is
//! what everything else reads. During a step they hold the direction that it is turning to, and a walk may change that.

use glam::Vec2;
use pique_core::{AgentId, Tick};
use pique_level::Bodies;

use crate::sim::query::SimView;
use crate::sim::setup::Setup;
use crate::sim::state::{Agents, State, Turns, direction};

/// Has a body turn to a direction, which takes time if its agent has a `turn_rate`.
pub(crate) fn turn_to(state: &mut State, id: AgentId, toward: Vec2) {
    let reached = state.bodies.facings()[id.index()];
    state.bodies.face(id.slot(), toward);
    if let Some(turn) = state.turns.get_mut(id) {
        turn.toward = state.bodies.facings()[id.index()];
        state.bodies.show_facing(id.slot(), reached);
    }
}

/// How many ticks an agent needs to turn to a direction.
pub(crate) fn ticks_to_turn(view: SimView<'_>, id: AgentId, toward: Vec2) -> Tick {
    let Some(rate) = view.state.agents[id].archetype(view.content).turn_rate else { return 0 };
    let facing = view.facing(id);
    let degrees = libm::atan2f(facing.perp_dot(toward), facing.dot(toward)).abs().to_degrees();
    // The allowance keeps rounding from adding a tick to a turn that is a whole number of them.
    (f64::from(degrees / rate) * view.setup.rate.per_second() - 0.01).ceil().clamp(0.0, 1e15) as Tick
}

/// Exchanges the direction that each of these agents has reached with the one that it is turning to.
pub(crate) fn swap_turns(turns: &mut Turns, bodies: &mut Bodies) {
    for (id, turn) in turns.iter_mut() {
        let shown = bodies.facings()[id.index()];
        bodies.show_facing(id.slot(), std::mem::replace(&mut turn.toward, shown));
    }
}

/// Undoes [`swap_turns`] after a step, and turns each agent as far as it can in a tick.
pub(crate) fn advance_turns(setup: &Setup, agents: &Agents, turns: &mut Turns, bodies: &mut Bodies) {
    swap_turns(turns, bodies);
    for (id, turn) in turns.iter_mut() {
        let reached = bodies.facings()[id.index()];
        if reached == turn.toward || !agents[id].is_awake() {
            continue;
        }
        let rate = agents[id].archetype(&setup.content).turn_rate.unwrap_or(f32::INFINITY);
        let most = (rate * setup.rate.seconds(1) as f32).min(180.0);
        let left = libm::atan2f(reached.perp_dot(turn.toward), reached.dot(turn.toward)).to_degrees();
        let next = if left.abs() <= 1.01 * most {
            turn.toward
        } else {
            direction(most.copysign(left)).rotate(reached).normalize()
        };
        bodies.show_facing(id.slot(), next);
    }
}
