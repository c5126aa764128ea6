//! The tree in bonsai-bt, which is ticked for every agent in every tick.
//!
//! The library's reactive selector rebuilds its children in every tick, so each branch is a `While` with a guard
//! instead. The branches are siblings, which makes the tree as shallow as it can be: a tick visits five nodes.

use bonsai_bt::Behavior::{self, WaitForever, While};
use bonsai_bt::{ActionArgs, BT, Event, RUNNING, Status, UpdateArgs};

use super::{Action, Change, Guards, Tally};

#[derive(Clone, Copy)]
enum Leaf {
    /// Runs for as long as the branch that starts with this action is the chosen one.
    Chosen(Action),
    Do(Action),
}

struct Guard {
    conditions: u8,
    /// The tick at which the current action ends.
    end: Option<u32>,
}

pub struct Crowd {
    trees: Vec<BT<Leaf, Guard>>,
    tally: Tally,
}

impl Crowd {
    pub fn new(conditions: Vec<u8>) -> Self {
        let branch = |actions: &[Action]| {
            let guard = Box::new(Behavior::Action(Leaf::Chosen(actions[0])));
            While(guard, actions.iter().map(|&action| Behavior::Action(Leaf::Do(action))).collect())
        };
        let branches: [&[_]; 4] =
            [&[Action::Attack], &[Action::Chase], &[Action::Go, Action::Look], &[Action::Walk, Action::Wait]];
        let tree = While(Box::new(WaitForever), branches.map(branch).into());
        let trees = conditions.into_iter().map(|conditions| BT::new(tree.clone(), Guard { conditions, end: None }));
        Self { trees: trees.collect(), tally: Tally::default() }
    }
}

impl Guards for Crowd {
    fn tick(&mut self, now: u32, changes: &[Change]) {
        for change in changes {
            self.trees[change.agent as usize].blackboard_mut().conditions ^= change.condition;
        }
        let event: Event = UpdateArgs { dt: 1.0 }.into();
        for (tree, agent) in self.trees.iter_mut().zip(0..) {
            tree.tick(&event, &mut |arguments: ActionArgs<'_, Event, Leaf>, guard: &mut Guard| {
                let goes_on = match *arguments.action {
                    Leaf::Chosen(branch) => Action::chosen_by(guard.conditions) == branch,
                    Leaf::Do(action) => now < *guard.end.get_or_insert_with(|| self.tally.start(agent, action, now)),
                };
                if goes_on {
                    return RUNNING;
                }
                guard.end = None;
                (Status::Success, arguments.dt)
            });
        }
    }

    fn tally(&self) -> Tally {
        self.tally
    }
}
