//! Runs the timers that have fallen due.

use super::changes::decay_alert;
use super::hooks::flush_hooks;
use super::relations::end_hostility;
use crate::sim::ordered::Sim;
use crate::sim::state::Timer;
use crate::sim::{lifecycle, motion};

pub(crate) fn run_timers(sim: &mut Sim<'_>) {
    while let Some(timer) = sim.state.timers.pop_due(sim.state.tick) {
        match timer {
            Timer::FreeSlot(slot) => sim.state.agents.free_slot(slot),
            Timer::AlertDecay(id) => decay_alert(sim, id),
            Timer::Ticket(id, number) => motion::time_out_ticket(sim, id, number),
            Timer::RepeatSound(id) => {
                if let Some(handle) = sim.state.instances.handle_of(id) {
                    lifecycle::make_sound(sim, handle);
                }
            }
            Timer::HostilityEnds(id, other) => end_hostility(sim, (id, other)),
            Timer::Reconsider(handle) => sim.state.claim_queue.add_instance(handle),
        }
    }
    flush_hooks(sim);
}
