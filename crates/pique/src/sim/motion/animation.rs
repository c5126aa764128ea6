//! Has bodies play animations.

use glam::{Vec3, Vec3Swizzles};
use pique_core::{AgentId, NEVER, Name, Tick};

use super::requests::{face, send_new_request, send_request, start_ticket};
use super::teleporting::place_body;
use super::turning::turn_to;
use crate::api::{EventKind, RequestKind};
use crate::sim::dialogue;
use crate::sim::ordered::Sim;
use crate::sim::state::direction;

/// How long a built-in body takes over an animation that is given no length.
const BUILT_IN_ANIMATION_SECONDS: f64 = 1.0;

/// The tick at which an animation that starts now, and has no length of its own, counts as played.
pub(super) fn deadline_of_animation(sim: &Sim<'_>, id: AgentId) -> Tick {
    sim.after(if sim.state.agents[id].is_hosted {
        sim.setup.settings.ticket_timeout
    } else {
        BUILT_IN_ANIMATION_SECONDS
    })
}

/// Plays an animation that a task waits on. An open-ended one lasts until the task withdraws it.
pub(crate) fn animate_for_task(
    sim: &mut Sim<'_>,
    id: AgentId,
    number: u32,
    is_open_ended: bool,
    mut request: RequestKind,
) {
    // A phase of no length has closed its ticket already, and its animation is still played.
    start_ticket(sim, id, number, if is_open_ended { NEVER } else { deadline_of_animation(sim, id) });
    if let RequestKind::Animate { animation, .. } = &mut request {
        *animation = dialogue::swap_animation(sim, id, animation.clone(), None);
        sim.emit(Some(id), None, EventKind::Animated { animation: animation.clone() });
    }
    send_request(sim, id, number, request);
}

/// Plays an animation that nothing waits on. With `align`, the body is first put at that position and facing.
pub(crate) fn animate(
    sim: &mut Sim<'_>,
    id: AgentId,
    animation: Name,
    target: Option<AgentId>,
    align: Option<(Vec3, f32)>,
) {
    let Some(agent) = sim.state.agents.awake(id) else { return };
    if let Some((position, facing)) = align.filter(|_| !agent.is_hosted) {
        place_body(sim, id, position);
        turn_to(sim.state, id, direction(facing));
        // The animation needs the whole pose at once.
        sim.state.bodies.face(id.slot(), direction(facing));
    }
    let animation = dialogue::swap_animation(sim, id, animation, target);
    sim.emit(Some(id), None, EventKind::Animated { animation: animation.clone() });
    let align = align.map(|(position, facing)| (position.into(), facing));
    send_new_request(sim, id, RequestKind::Animate { animation, seconds: None, align });
}

/// The `Duet` action: turns two agents to each other, and starts an animation on each. Unless both can, neither does.
pub(crate) fn animate_pair(sim: &mut Sim<'_>, pair: [(AgentId, &Name); 2]) {
    let [(first, _), (second, _)] = pair;
    if first == second || sim.state.agents.awake(first).is_none() || sim.state.agents.awake(second).is_none() {
        return;
    }
    for ((id, animation), partner) in pair.into_iter().zip([second, first]) {
        face(sim, id, (sim.view().position(partner) - sim.view().position(id)).xz());
        animate(sim, id, animation.clone(), Some(partner), None);
    }
}
