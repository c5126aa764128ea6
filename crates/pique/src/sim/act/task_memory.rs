//! How the built-in tasks use the two words of memory that the executor keeps for each running task.
//!
//! The low half of the first word is the task's ticket, so that one `exit` can withdraw it for every task. The high
//! half is a local value, which each task uses in its own way. The second word is a deadline. Saves hold these words,
//! so their meaning is fixed.

use pique_core::Tick;
use pique_statetree::Run;

pub(super) trait TaskMemory {
    /// The ticket that the task waits on, or 0.
    fn ticket(&self) -> u32;
    fn set_ticket(&mut self, ticket: u32);
    fn local_value(&self) -> u32;
    fn set_local_value(&mut self, number: u32);
    fn deadline(&self) -> Tick;
    fn set_deadline(&mut self, tick: Tick);
}

impl TaskMemory for Run<'_> {
    fn ticket(&self) -> u32 {
        self.memory[0] as u32
    }

    fn set_ticket(&mut self, ticket: u32) {
        self.memory[0] = u64::from(self.local_value()) << 32 | u64::from(ticket);
    }

    fn local_value(&self) -> u32 {
        (self.memory[0] >> 32) as u32
    }

    fn set_local_value(&mut self, number: u32) {
        self.memory[0] = u64::from(number) << 32 | u64::from(self.ticket());
    }

    fn deadline(&self) -> Tick {
        self.memory[1]
    }

    fn set_deadline(&mut self, tick: Tick) {
        self.memory[1] = tick;
    }
}
