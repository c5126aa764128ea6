//! One tick, as the list of its phases.

use std::time::{Duration, Instant};

use pique_core::{AlertId, Workers};

use super::Sim;
use super::state::Timer;
use crate::Profile;

impl Sim<'_> {
    pub fn tick(&mut self) -> Profile {
        if !self.setup.settings.profile {
            return self.run_phases(Duration::default);
        }
        let start = Instant::now();
        let mut last = start;
        let lap = || std::mem::replace(&mut last, Instant::now()).elapsed();
        let (profile, shared) = Workers::time_shared(|| self.run_phases(lap));
        Profile { ordered: start.elapsed().saturating_sub(shared), ..profile }
    }

    /// `lap` gives the time since it was last called.
    fn run_phases(&mut self, mut lap: impl FnMut() -> Duration) -> Profile {
        self.state.was_lent_surroundings = self.host.is_some();
        self.settle();
        self.run_timers();
        self.run_due_actions();
        self.run_cues();
        let commands = lap();

        self.sense();
        let sense = lap();

        self.cast();
        let cast = lap();

        self.think();
        let think = lap();

        self.commit();
        self.talk();
        let commit = lap();

        self.move_bodies();
        self.shut_waiting_doors();
        self.settle();
        let movement = lap();

        self.run_later_actions();
        self.reply();
        self.sweep();
        self.state.rolls.clear();
        let commit = commit + lap();
        self.publish();
        self.state.tick += 1;
        Profile { commands, sense, cast, think, commit, movement, publish: lap(), ordered: Duration::ZERO }
    }

    fn publish(&mut self) {
        let mut observers = std::mem::take(&mut self.state.observers);
        observers.publish(self.stage(), self.out);
        self.state.observers = observers;
        self.out.asides.clear();
    }

    fn run_timers(&mut self) {
        while let Some((_, timer)) = self.state.timers.first().copied().filter(|&(tick, _)| tick <= self.state.tick) {
            self.state.timers.pop_first();
            match timer {
                Timer::FreeSlot(slot) => self.state.free_slots.push(slot),
                Timer::AlertDecay(id) => {
                    let below = AlertId(self.state.agents[id.index()].alert.0.saturating_sub(1));
                    self.set_alert(id, below, None);
                }
                Timer::Ticket(id, number) => self.time_out(id, number),
                Timer::RepeatSound(instance) => self.make_sound(instance),
                Timer::Reconsider(instance) => self.state.unsettled.push(instance),
            }
        }
        self.settle();
    }
}
