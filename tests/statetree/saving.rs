//! An instance is small plain data, and one that does not fit its tree is refused rather than trusted.

use pique_core::Random;
use pique_statetree::{Clock, Context, Instance, Notice, Progress, Refusal, Run, Status, TreeDef, View, Wake};

use crate::generate::{generate, generate_below};
use crate::host::{Agent, Bound, Condition, Task, TestTree};
use crate::properties::{for_each_seed, randomise_world};

#[test]
fn an_instance_is_small_and_a_tree_can_be_shared_between_threads() {
    fn is_shared<T: Send + Sync>() {}
    is_shared::<(TestTree, Instance)>();
    assert!(size_of::<Instance>() <= 64, "{}", size_of::<Instance>());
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

fn saved(agent: &Agent) -> Vec<u8> {
    postcard::to_stdvec(&agent.instance).unwrap()
}

const BUSY: &str = r#"blackboard: {"n": 2}, run: Cooldown(9, Wait(0)), select: InOrder, states: [(
    name: "A", tasks: [Work("a", 200), Await("b", 3)], transitions: [(on: Event("go"), delay: 5, to: "A")],
)], background: [Hold("h")], tasks: [Hold("k")]"#;

#[test]
fn the_saved_layout_is_pinned() {
    let mut agent = Agent::started(BUSY);
    agent.send("go", Some(1.0));
    agent.instance.send(&agent.tree, "go", None).unwrap();
    let record = serde_json::json!({
        "tree": 3_089_772_693_u32, "stage": {"Running": {"leaf": 1}}, "deadline": 0, "channels": 8,
        "words": [0x11_0311, 0, 6, 200, 0, 9], "values": [{"Number": 2.0}],
        "events": [[0, null]], "delayed": [[2, {"Number": 1.0}]],
    });
    assert_eq!(serde_json::to_value(&agent.instance).unwrap(), record);
    let hex: String = saved(&agent).iter().map(|byte| format!("{byte:02x}")).collect();
    assert_eq!(hex, "95e1a8c10b0101010008069186440006c801000901010000000000000040010000010201000000000000f03f");
    assert_eq!(postcard::to_stdvec(&Instance::default()).unwrap(), [0, 0, 1, 0, 0, 0, 0, 0, 0]);
}

#[test]
fn a_save_holds_nothing_of_what_has_ended() {
    let tree = r#"reactive: true, states: [
        (name: "Busy", when: Flag(0), tasks: [Work("a", 50)], transitions: [(on: Event("go"), delay: 40, to: "Idle")],
            states: [(name: "Deep", run: Parallel([Timeout(30, Repeat(9, Wait(2))), Task(Count("c", 99))]))]),
        (name: "Steps", when: Flag(1), run: Sequence([Retry(2, Task(Fail("f", 1))), Check(Flag(7))]),
            transitions: [(on: Failure, to: "Idle")]),
        (name: "Kept", when: Flag(2), resume: true, states: [
            (name: "First", when: Flag(3), run: Sequence([Wait(1), Task(Work("w", 70))])), (name: "Second"),
        ]),
        (name: "Idle"),
    ]"#;
    let after = |flags: &[u8]| {
        let mut agent = Agent::started(tree);
        for &flag in flags {
            agent.toggle(flag);
            agent.send("go", Some(3.0));
            agent.run_to(agent.host.clock.now() + 3);
        }
        (agent.leaf().to_owned(), saved(&agent))
    };
    assert_ne!(after(&[0]), after(&[]));
    assert_eq!(after(&[0, 0]), after(&[]));
    assert_eq!(after(&[0, 1, 0, 1]), after(&[]));
    // A suspended run is kept until its state goes another way.
    assert_ne!(after(&[3, 2, 2, 3]), after(&[]));
    assert_eq!(after(&[3, 2, 2, 3, 2]), after(&[2]));
}

#[test]
fn a_node_that_has_ended_leaves_only_its_outcome() {
    let after = |ticks: u64| {
        let first = format!(r#"Race([Task(Work("a", {ticks})), Timeout(20, Forever(Wait(1)))])"#);
        let mut agent = Agent::new(&format!(r#"run: Sequence([{first}, Task(Label("done"))])"#));
        agent.run_to(10);
        saved(&agent)
    };
    assert_eq!(after(2), after(7));
}

#[test]
fn a_record_that_no_instance_could_have_written_is_an_error() {
    let record = serde_json::to_value(&Agent::started(BUSY).instance).unwrap();
    let error = |field: &str, value| {
        let mut record = record.clone();
        record[field] = value;
        serde_json::from_value::<Instance>(record).unwrap_err().to_string()
    };
    assert!(error("events", serde_json::json!(vec![(0, ()); 17])).contains("more events than can wait"));
    assert!(error("delayed", serde_json::json!([[2, {"Id": 1}], [2, {"Id": 1}]])).contains("out of order"));
    let mut bytes = saved(&Agent::started(BUSY));
    let two = bytes.windows(8).position(|window| window == 2_f64.to_le_bytes()).unwrap();
    bytes[two..two + 8].copy_from_slice(&f64::NAN.to_le_bytes());
    assert!(postcard::from_bytes::<Instance>(&bytes).is_err());
}

#[test]
fn a_definition_names_each_tree_that_it_links_once() {
    let text = r#"Tree(name: "T", states: [
        (name: "A", link: "walk"), (name: "B", states: [(name: "C", link: "sit"), (name: "D", link: "walk")]),
    ])"#;
    let definition: TreeDef<Task, Condition> = pique_core::source::parse_ron(0, text).unwrap();
    assert_eq!(definition.links(), ["sit", "walk"]);
}

/// A host that answers at random, and does not check the order of calls.
struct RandomHost {
    now: u64,
    random: Random,
    refusals: u32,
}

impl Context for RandomHost {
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
    for_each_seed(200, |seed| {
        let text = if seed % 2 == 0 { generate(seed).linked } else { generate_below("", seed, true) };
        let mut agent = Agent::first_of(&text);
        let mut random = Random::new(seed);
        for now in (0..60).chain([u64::MAX - 1, u64::MAX]) {
            randomise_world(&mut agent, seed);
            let mut bytes = postcard::to_stdvec(&agent.instance).unwrap();
            let place = random.below(bytes.len() as u32) as usize;
            bytes[place] ^= 1 << random.below(8);
            if let Ok(mut damaged) = postcard::from_bytes::<Instance>(&bytes) {
                let (fits, mut host) = (damaged.fits(&agent.tree), RandomHost { now, random, refusals: 0 });
                (0..3).for_each(|_| _ = damaged.poll(&agent.tree, &mut host));
                assert_eq!(host.refusals == 0, fits);
            }
            agent.tick();
        }
    });
}
