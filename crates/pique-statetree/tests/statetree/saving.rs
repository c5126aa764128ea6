//! An instance is small plain data, and one that does not fit its tree is refused rather than trusted.

use pique_core::Random;
use pique_statetree::{Clock, Context, Instance, Notice, Progress, Refusal, Run, Status, View, Wake};

use crate::generate::generate;
use crate::host::{Agent, Bound, Condition, Task, TestTree};
use crate::properties::{disturb, for_each_seed};

#[test]
fn an_instance_is_small_and_a_tree_can_be_shared_between_threads() {
    fn is_shared<T: Send + Sync>() {}
    is_shared::<(TestTree, Instance)>();
    assert!(size_of::<Instance>() <= 112, "{}", size_of::<Instance>());
}

#[test]
fn a_running_instance_is_refused_by_another_tree_and_left_as_it_was() {
    let running = Agent::started(r#"states: [(name: "A", run: Wait(1))]"#).instance;
    assert!(running.fits(&Agent::new(r#"states: [(name: "A", run: Wait(7))]"#).tree));
    let mut other = Agent { instance: running.clone(), ..Agent::new(r#"states: [(name: "B", run: Wait(1))]"#) };
    assert!(!running.fits(&other.tree));
    assert_eq!(other.poll(), "!the instance, key or state does not belong to this tree");
    assert_eq!(other.instance.send(&other.tree, "any", None), Err(Refusal::WrongTree));
    assert_eq!(other.instance, running);
}

#[test]
fn a_finished_instance_can_start_another_tree() {
    let mut other = Agent { instance: Agent::started("run: Wait(0)").instance, ..Agent::new(r#"tasks: [Hold("a")]"#) };
    assert_eq!(other.instance.start(&other.tree, &mut other.host), Progress::Running);
    assert_eq!(other.take_log(), "+a");
}

/// Answers at random, and expects nothing of the order of calls.
struct Careless {
    now: u64,
    random: Random,
    refusals: u32,
}

impl Context for Careless {
    type Task = Bound<Task>;
    type Condition = Bound<Condition>;

    fn clock(&self) -> Clock {
        Clock::default().at(self.now)
    }

    fn enter(&mut self, task: &Self::Task, run: &mut Run<'_>) -> Status {
        self.tick(task, run)
    }

    fn tick(&mut self, _: &Self::Task, _: &mut Run<'_>) -> Status {
        [Status::Running(Wake::EVERY_TICK), Status::Succeeded, Status::Failed][self.random.below(3) as usize]
    }

    fn test(&mut self, _: &Self::Condition, _: &View<'_>) -> (bool, Wake) {
        (self.random.below(2) == 0, Wake::EVERY_TICK)
    }

    fn notice(&mut self, notice: Notice<'_>) {
        self.refusals += u32::from(notice == Notice::Refused(Refusal::WrongTree));
    }
}

#[test]
fn a_damaged_save_runs_or_is_refused_and_never_panics() {
    for_each_seed(100, |seed| {
        let mut agent = Agent::first_of(&generate(seed).linked);
        let mut random = Random::new(seed);
        for now in (0..60).chain([u64::MAX - 1, u64::MAX]) {
            disturb(&mut agent, seed);
            let mut bytes = postcard::to_stdvec(&agent.instance).unwrap();
            let place = random.below(bytes.len() as u32) as usize;
            bytes[place] ^= 1 << random.below(8);
            if let Ok(mut damaged) = postcard::from_bytes::<Instance>(&bytes) {
                let (fits, mut host) = (damaged.fits(&agent.tree), Careless { now, random, refusals: 0 });
                (0..3).for_each(|_| _ = damaged.poll(&agent.tree, &mut host));
                assert_eq!(host.refusals == 0, fits);
            }
            agent.tick();
        }
    });
}
