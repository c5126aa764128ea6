//! A lift that answers calls, holds its doors, and goes to the ground floor in a fire.
//!
//! Run it with `cargo run -p pique-examples --example lift`.

use pique_statetree::{Clock, Context, ExitReason, Instance, Library, Notice, Run, Status, Verbatim, View, Wake};
use serde::Deserialize;

const TREES: &str = r#"[
    Tree(name: "Lift", reactive: true, repeat: true, states: [
        (name: "Evacuate", when: Fire, run: Sequence([Task(Travel(Ground)), Task(HoldDoors)])),
        (name: "Serve", when: Called, select: Sequence, states: [
            (name: "Travel", tasks: [Travel(Nearest)]),
            (name: "Board", background: [HoldDoors], run: Wait(3),
                transitions: [(on: Event("doorway"), to: "Board", restart: true)]),
        ]),
        (name: "Idle"),
    ]),
]"#;

#[derive(Clone, Copy, Deserialize)]
enum Task {
    Travel(Floor),
    HoldDoors,
}

#[derive(Clone, Copy, Deserialize)]
enum Floor {
    Ground,
    Nearest,
}

#[derive(Clone, Copy, Deserialize)]
enum Condition {
    Fire,
    Called,
}

/// The wake channels. Each is a bit for something that can change outside the tree.
const ALARM: u64 = 1;
const CALLS: u64 = 2;
const SECONDS_PER_FLOOR: f64 = 2.0;

#[derive(Default)]
struct Lift {
    clock: Clock,
    floor: u64,
    calls: Vec<u64>,
    fire: bool,
    changed: u64,
    log: Vec<String>,
}

impl Lift {
    fn record(&mut self, what: &str) {
        self.log.push(format!("{:2} s, floor {}: {what}", self.clock.now() / 30, self.floor));
    }
}

impl Context for Lift {
    type Task = Task;
    type Condition = Condition;

    fn clock(&self) -> Clock {
        self.clock
    }

    fn enter(&mut self, task: &Task, run: &mut Run<'_>) -> Status {
        match task {
            Task::Travel(to) => {
                let nearest = self.calls.iter().copied().min_by_key(|call| call.abs_diff(self.floor));
                let goal = nearest.filter(|_| matches!(to, Floor::Nearest)).unwrap_or(0);
                run.memory = [goal, self.clock.after(SECONDS_PER_FLOOR)];
                self.record(&format!("sets off for floor {goal}"));
            }
            Task::HoldDoors => self.record("doors open"),
        }
        self.tick(task, run)
    }

    fn tick(&mut self, task: &Task, run: &mut Run<'_>) -> Status {
        let Task::Travel(_) = task else { return Status::Running(Wake::NEVER) };
        let [goal, next_floor_at] = &mut run.memory;
        // The tree may wake for something else, so the task checks its own deadline.
        if self.clock.now() >= *next_floor_at {
            self.floor = if *goal > self.floor { self.floor + 1 } else { self.floor - 1 };
            *next_floor_at = self.clock.after(SECONDS_PER_FLOOR);
        }
        if self.floor == *goal { Status::Succeeded } else { Status::Running(Wake::at(*next_floor_at)) }
    }

    // However the task ends, the doors shut before the lift moves. The call is cleared only if boarding finished.
    fn exit(&mut self, task: &Task, _: &mut Run<'_>, reason: ExitReason) {
        if let Task::HoldDoors = task {
            if reason == ExitReason::StateCompleted {
                self.calls.retain(|&call| call != self.floor);
                self.changed |= CALLS;
            }
            self.record(&format!("doors shut ({reason:?})"));
        }
    }

    fn test(&mut self, condition: &Condition, _: &View<'_>) -> (bool, Wake) {
        match condition {
            Condition::Fire => (self.fire, Wake::on(ALARM)),
            Condition::Called => (!self.calls.is_empty(), Wake::on(CALLS)),
        }
    }

    fn notice(&mut self, notice: Notice<'_>) {
        self.record(&notice.to_string());
    }
}

/// Simulates forty seconds of the lift, and returns its log.
fn simulate() -> Result<Vec<String>, Box<dyn std::error::Error>> {
    let library = Library::from_ron::<Task, Condition>(TREES, &mut Verbatim)?;
    let tree = library.get("Lift").ok_or("no tree is named Lift")?;
    let (mut instance, mut lift, mut awake) = (Instance::default(), Lift::default(), 0);
    for tick in 0..1200 {
        lift.clock = lift.clock.at(tick);
        match tick {
            30 => (lift.calls, lift.changed) = (vec![5, 2], lift.changed | CALLS),
            210 => instance.send(tree, "doorway", None)?,
            510 | 1050 => (lift.fire, lift.changed) = (!lift.fire, lift.changed | ALARM),
            _ => {}
        }
        let changed = std::mem::take(&mut lift.changed);
        awake += u32::from(instance.wake().is_due(tick, changed));
        instance.tick(tree, &mut lift, changed);
    }
    lift.log.push(format!("The tree was awake in {awake} of 1200 ticks."));
    Ok(lift.log)
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("{}", simulate()?.join("\n"));
    Ok(())
}
