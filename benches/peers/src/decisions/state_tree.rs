//! The tree in Pique, through the public API of `pique-statetree`. As the manual describes, the host keeps each
//! instance's deadline in an array, and polls the instances that are due.

use std::hint::black_box;
use std::sync::Arc;

use pique_statetree::{Clock, Context, Instance, Library, Notice, Run, Status, Tree, Verbatim, View, Wake};

use super::{Action, Change, Deadlines, ENEMY, Guards, NEAR, NOISE, Tally};

fn tree() -> Arc<Tree<Action, u8>> {
    let text = format!(
        r#"[Tree(name: "Guard", reactive: true, repeat: true, states: [
            (name: "Combat", when: {ENEMY}, reactive: true, states: [
                (name: "Attack", when: {NEAR}, tasks: [Attack]),
                (name: "Chase", tasks: [Chase]),
            ]),
            (name: "Investigate", when: {NOISE}, select: Sequence, states: [
                (name: "Go", tasks: [Go]),
                (name: "Look", tasks: [Look]),
            ]),
            (name: "Patrol", select: Sequence, states: [(name: "Walk", tasks: [Walk]), (name: "Wait", tasks: [Wait])]),
        ])]"#
    );
    Library::from_ron::<Action, u8>(&text, &mut Verbatim).expect("the tree is sound").trees()[0].clone()
}

/// An instance is the size of a cache line, so this alignment keeps it in one line.
#[derive(Clone, Default)]
#[repr(align(64))]
struct Aligned(Instance);

pub struct Crowd {
    tree: Arc<Tree<Action, u8>>,
    instances: Vec<Aligned>,
    conditions: Vec<u8>,
    deadlines: Deadlines,
    tally: Tally,
}

impl Crowd {
    pub fn new(conditions: Vec<u8>) -> Self {
        let (instances, deadlines) = (vec![Aligned::default(); conditions.len()], Deadlines(vec![0; conditions.len()]));
        Self { tree: tree(), instances, conditions, deadlines, tally: Tally::default() }
    }
}

impl Guards for Crowd {
    fn tick(&mut self, now: u32, changes: &[Change]) {
        for &Change { agent, condition } in changes {
            self.conditions[agent as usize] ^= condition;
            let sleeps = !self.instances[agent as usize].0.wake().is_due(now.into(), condition.into());
            self.deadlines.0[agent as usize] *= u32::from(sleeps);
        }
        let clock = Clock::default().at(now.into());
        self.deadlines.wake_due(now, |due, deadlines| {
            // Reading all the due instances first lets their cache misses overlap.
            black_box(due.iter().fold(Wake::NEVER, |wake, &agent| wake | self.instances[agent as usize].0.wake()));
            for &agent in due {
                let Aligned(instance) = &mut self.instances[agent as usize];
                let mut guard =
                    Guard { agent, conditions: self.conditions[agent as usize], clock, tally: &mut self.tally };
                instance.poll(&self.tree, &mut guard);
                deadlines[agent as usize] = instance.wake().deadline().try_into().unwrap_or(u32::MAX);
            }
        });
    }

    fn tally(&self) -> Tally {
        self.tally
    }
}

struct Guard<'a> {
    agent: u32,
    conditions: u8,
    clock: Clock,
    tally: &'a mut Tally,
}

impl Context for Guard<'_> {
    type Task = Action;
    type Condition = u8;

    fn clock(&self) -> Clock {
        self.clock
    }

    fn enter(&mut self, &action: &Action, run: &mut Run<'_>) -> Status {
        run.memory[0] = self.tally.start(self.agent, action, self.clock.now() as u32).into();
        Status::Running(Wake::at(run.memory[0]))
    }

    fn tick(&mut self, _: &Action, run: &mut Run<'_>) -> Status {
        if self.clock.now() < run.memory[0] { Status::Running(Wake::at(run.memory[0])) } else { Status::Succeeded }
    }

    fn test(&mut self, &condition: &u8, _: &View<'_>) -> (bool, Wake) {
        (self.conditions & condition != 0, Wake::on(condition.into()))
    }

    fn notice(&mut self, notice: Notice<'_>) {
        panic!("{notice}");
    }
}
