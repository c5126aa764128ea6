//! The tree as a hand-written `match`, which shows the best that any library could do.

use super::{Action, Change, Deadlines, Guards, Tally};

#[derive(Clone, Copy)]
struct Guard {
    conditions: u8,
    action: Option<Action>,
}

impl Guard {
    /// Returns the action to start now, if there is one.
    #[inline]
    fn decide(&mut self, is_over: bool) -> Option<Action> {
        let chosen = Action::chosen_by(self.conditions);
        let next = match self.action.filter(|action| action.branch() == chosen) {
            Some(_) if !is_over => return None,
            Some(Action::Go) => Action::Look,
            Some(Action::Walk) => Action::Wait,
            _ => chosen,
        };
        self.action = Some(next);
        self.action
    }
}

fn guards(conditions: Vec<u8>) -> impl Iterator<Item = Guard> {
    conditions.into_iter().map(|conditions| Guard { conditions, action: None })
}

/// A crowd that updates every agent in every tick.
pub struct Polled {
    guards: Vec<(Guard, u32)>,
    tally: Tally,
}

impl Polled {
    pub fn new(conditions: Vec<u8>) -> Self {
        Self { guards: guards(conditions).map(|guard| (guard, 0)).collect(), tally: Tally::default() }
    }
}

impl Guards for Polled {
    fn tick(&mut self, now: u32, changes: &[Change]) {
        for change in changes {
            self.guards[change.agent as usize].0.conditions ^= change.condition;
        }
        for ((guard, end), agent) in self.guards.iter_mut().zip(0..) {
            if let Some(action) = guard.decide(now >= *end) {
                *end = self.tally.start(agent, action, now);
            }
        }
    }

    fn tally(&self) -> Tally {
        self.tally
    }
}

/// A crowd that updates only the agents whose action has ended or whose branch has changed.
pub struct Sleeping {
    guards: Vec<Guard>,
    deadlines: Deadlines,
    tally: Tally,
}

impl Sleeping {
    pub fn new(conditions: Vec<u8>) -> Self {
        Self {
            deadlines: Deadlines(vec![0; conditions.len()]),
            guards: guards(conditions).collect(),
            tally: Tally::default(),
        }
    }
}

impl Guards for Sleeping {
    fn tick(&mut self, now: u32, changes: &[Change]) {
        for change in changes {
            let guard = &mut self.guards[change.agent as usize];
            guard.conditions ^= change.condition;
            let stays = guard.action.map(Action::branch) == Some(Action::chosen_by(guard.conditions));
            self.deadlines.0[change.agent as usize] *= u32::from(stays);
        }
        self.deadlines.wake_due(now, |due, deadlines| {
            for &agent in due {
                let action = self.guards[agent as usize].decide(true);
                deadlines[agent as usize] = action.map_or(now, |action| self.tally.start(agent, action, now));
            }
        });
    }

    fn tally(&self) -> Tally {
        self.tally
    }
}
