//! The one way in which minds drive bodies, whether those are built in or the game's: a request with a ticket.

use glam::{Vec2, Vec3};
use pique_core::{AgentId, NEVER, Tick};

use super::links::{start_route, stop_using_links};
use super::turning::{ticks_to_turn, turn_to};
use crate::api::{Outcome, Request, RequestKind, Ticket};
use crate::pack::Channels;
use crate::sim::dialogue;
use crate::sim::ordered::Sim;
use crate::sim::state::{Destination, OpenRequests, OpenTicket, TicketResult, Timer, WalkFailure, degrees};

/// A walk that leads more than this many metres from the point that its agent has reserved gives that point up.
const AT_RESERVED_POINT: f32 = 1.0;

/// Passes a request to the game, if it owns the body, or if this is a line and it plays recorded voices.
pub(crate) fn send_request(sim: &mut Sim<'_>, id: AgentId, number: u32, kind: RequestKind) {
    let (state, mind) = (&mut *sim.state, &sim.minds[id]);
    let agent = &state.agents[id];
    let is_awaited = |number| OpenRequests::is_awaited(agent, mind, number, state.tick);
    let is_for_game =
        agent.is_hosted || matches!(kind, RequestKind::Speak { .. }) && state.dialogue.has_recorded_voices();
    let is_kept = match kind {
        RequestKind::Move { .. } | RequestKind::Speak { .. } => is_for_game,
        RequestKind::Animate { .. } => is_for_game || is_awaited(number),
        _ => false,
    };
    let request = Request { ticket: Ticket::new(id, number), kind };
    if is_kept {
        state.open_requests.add(&request, is_awaited);
    }
    if is_for_game {
        sim.out.requests.push(request);
    }
}

/// Tells the game to stop a line, if it was asked to speak it.
pub(crate) fn send_speech_withdrawal(sim: &mut Sim<'_>, id: AgentId, number: u32) {
    if sim.state.agents[id].is_hosted || sim.state.open_requests.get(id, number).is_some() {
        sim.out.requests.push(Request { ticket: Ticket::new(id, number), kind: RequestKind::Withdraw });
    }
}

/// Makes a request that no task waits on, and gives its ticket's number.
pub(crate) fn send_new_request(sim: &mut Sim<'_>, id: AgentId, kind: RequestKind) -> u32 {
    let number = sim.minds.tickets_mut(id).next_number();
    send_request(sim, id, number, kind);
    number
}

/// Starts a ticket's timer, and says whether its task still waits on it.
pub(super) fn start_ticket(sim: &mut Sim<'_>, id: AgentId, number: u32, deadline: Tick) -> bool {
    let Some(ticket) = sim.minds.tickets_mut(id).get_mut(number) else { return false };
    ticket.deadline = deadline;
    if deadline != NEVER {
        sim.state.timers.set(deadline, Timer::Ticket(id, number));
    }
    true
}

/// The tick at which a walk that starts now has failed. A built-in body needs none, since it knows when it is stuck.
pub(super) fn deadline_of_walk(sim: &Sim<'_>, id: AgentId, to: Vec3, speed: f32) -> Tick {
    if !sim.state.agents[id].is_hosted {
        return NEVER;
    }
    // A long way takes long, so the game gets twice the time of a straight walk on top of its usual allowance.
    let straight_seconds = f64::from(sim.view().position(id).distance(to) / speed.max(0.1));
    sim.after(sim.setup.settings.ticket_timeout + 2.0 * straight_seconds)
}

pub(crate) fn walk(sim: &mut Sim<'_>, id: AgentId, number: u32, to: Vec3, within: f32, speed: f32) {
    let is_hosted = sim.state.agents[id].is_hosted;
    if !start_ticket(sim, id, number, deadline_of_walk(sim, id, to, speed)) {
        return;
    }
    if let Some(replaced) = sim.state.agents.replace_walk_ticket(id, Some(number)) {
        send_request(sim, id, replaced, RequestKind::Withdraw);
        end_ticket(sim, id, replaced, TicketResult::Failed);
    }
    send_request(sim, id, number, RequestKind::Move { to: to.into(), within, speed });
    if !is_hosted {
        start_route(sim, id, Destination { to, within, speed });
    }
    if sim.state.places.reservation(id).is_some_and(|it| it.point.distance(to) > AT_RESERVED_POINT) {
        sim.state.places.release(id);
    }
}

pub(crate) fn face(sim: &mut Sim<'_>, id: AgentId, toward: Vec2) {
    let Some(toward) = toward.try_normalize() else { return };
    if sim.state.turns.get(id).is_some() {
        let ends_at = sim.state.tick + ticks_to_turn(sim.view(), id, toward);
        sim.state.turns.get_mut(id).into_iter().for_each(|turn| turn.ends_at = ends_at);
    }
    if !sim.state.agents[id].is_hosted {
        turn_to(sim.state, id, toward);
    } else if sim.state.turns.get(id).map_or(sim.view().facing(id), |turn| turn.toward).distance(toward) > 0.01 {
        send_new_request(sim, id, RequestKind::Face { facing: degrees(toward) });
    }
}

/// Calls off what a task had asked for.
pub(crate) fn withdraw(sim: &mut Sim<'_>, id: AgentId, ticket: OpenTicket) {
    sim.state.timers.cancel(ticket.deadline, Timer::Ticket(id, ticket.number));
    if !ticket.is_walk {
        sim.state.open_requests.remove(id, ticket.number);
    }
    if !ticket.is_walk || stop_walk(sim, id, ticket.number) {
        send_request(sim, id, ticket.number, RequestKind::Withdraw);
    }
}

/// Stops the body if it is on the walk with this ticket, and says whether it was.
fn stop_walk(sim: &mut Sim<'_>, id: AgentId, number: u32) -> bool {
    let is_on_it = sim.state.agents[id].walk_ticket == Some(number);
    if is_on_it {
        sim.state.agents.replace_walk_ticket(id, None);
        sim.state.bodies.stop(id.slot());
        stop_using_links(sim, id);
    }
    is_on_it
}

/// Ends a ticket as failed. For a walk, the cause is kept for `why`.
pub(super) fn fail_ticket(sim: &mut Sim<'_>, id: AgentId, number: u32, cause: WalkFailure) {
    if sim.state.agents[id].walk_ticket == Some(number) {
        let tickets = sim.minds.tickets_mut(id);
        tickets.record_failure(cause, tickets.walk_goal, sim.state.tick);
    }
    end_ticket(sim, id, number, TicketResult::Failed);
}

/// Gives the waiting task its result. A late or repeated answer finds no open ticket, and is ignored.
pub(super) fn end_ticket(sim: &mut Sim<'_>, id: AgentId, number: u32, result: TicketResult) {
    if stop_walk(sim, id, number)
        && result != TicketResult::Failed
        && let Some(failure) = &mut sim.minds.tickets_mut(id).last_failure
    {
        failure.is_latest = false;
    }
    if let Some(ticket) = sim.minds.tickets_mut(id).get_mut(number).filter(|ticket| ticket.result.is_none()) {
        ticket.result = Some(result);
        if !ticket.is_walk {
            sim.state.open_requests.remove(id, number);
        }
        sim.state.timers.cancel(ticket.deadline, Timer::Ticket(id, number));
        sim.minds.notify(id, Channels::BODY);
    }
}

/// Takes the game's answer to a request.
pub(crate) fn answer_ticket(sim: &mut Sim<'_>, Ticket { agent: id, number }: Ticket, outcome: Outcome) {
    let Some(is_hosted) = sim.state.agents.get(id).map(|agent| agent.is_hosted) else { return };
    dialogue::answer_line(sim, id, number, outcome);
    if is_hosted {
        if outcome == Outcome::Done {
            end_ticket(sim, id, number, TicketResult::Done);
        } else {
            fail_ticket(sim, id, number, WalkFailure::RefusedByGame);
        }
    }
}

/// Ends a ticket whose time is up. A walk has then failed, and an animation or a line counts as played.
pub(crate) fn time_out_ticket(sim: &mut Sim<'_>, id: AgentId, number: u32) {
    if !sim.state.agents.exists(id) {
        return;
    }
    dialogue::time_out_line(sim, id, number);
    if let Some(&mut OpenTicket { is_walk, .. }) = sim.minds.tickets_mut(id).get_mut(number) {
        send_request(sim, id, number, RequestKind::Withdraw);
        if is_walk {
            fail_ticket(sim, id, number, WalkFailure::TimedOut);
        } else {
            end_ticket(sim, id, number, TicketResult::Done);
        }
    }
}
