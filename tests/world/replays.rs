//! A recording plays back without the game, and a playback that diverges names the first tick that differs.

use std::cell::Cell;

use pique::{
    ActionContext, AgentSpec, AgentView, Behaviour, Body, Command, Error, Event, Extensions, FactOwner, InterestSpec,
    InterestView, Invocation, Kind, Level, Outcome, Pack, Replay, Settings, Surroundings, Task, TaskRun, TaskStatus,
    Threads, World,
};

const PACK: &str = r#"[Facts({"luck": 0}),
    Archetype(name: "Guard"), Archetype(name: "Thief", tree: "Fidget"),
    Tree(name: "Fidget", repeat: true, states: [(name: "A", tasks: [Call("Dither", (any: 1))], transitions: [(on: Success, to: "B")]), (name: "B", tasks: [Do([Say("Er.")])])]),
    Interest(name: "Noise", tangible: false, senses: [Sound(range: 12)], behaviour: ("Fickle", ()), roles: [
        (name: "Ear", approach: (within: 1), on_join: [If("dice(self) > 2", Call("Bless", ())), After(0.5, Call("Bless", /* again */ ()))])]),
]"#;

thread_local! {
/// The game's own state, which no replay can see. So small a world stays on its test's thread.
static CALLS: Cell<u64> = const { Cell::new(0) };
}

fn roll(sides: u64) -> u64 {
    (CALLS.replace(CALLS.get() + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 40) % sides
}

struct Game;

#[derive(serde::Deserialize)]
struct Any {
    any: u64,
}

impl Task for Game {
    type Parameters = Any;

    fn tick(&self, parameters: &Any, run: &mut TaskRun<'_>) -> TaskStatus {
        run.memory[0] += roll(3) * parameters.any;
        if run.memory[0] > 20 { TaskStatus::Succeeded } else { TaskStatus::Running }
    }
}

impl Behaviour for Game {
    type Parameters = ();

    fn admits(&self, (): &(), _: AgentView<'_>, _: InterestView<'_>) -> bool {
        roll(9) > 0
    }
}

impl Surroundings for Game {
    fn clear_line(&self, _: [f32; 3], _: [f32; 3]) -> bool {
        roll(4) > 0
    }
}

fn load(text: &str) -> Pack {
    let mut extensions = Extensions::default();
    extensions.task("Dither", Game).behaviour("Fickle", Game).function("dice", &[Kind::Agent], |_| roll(6) as f64);
    extensions.action("Bless", |call: &Invocation<'_, ()>, _, commands| {
        commands.extend(
            call.context
                .agent
                .map(|id| Command::SetFact(FactOwner::Agent(id), "luck".into(), (roll(99) as f64).into())),
        );
    });
    Pack::from_files([("pack.ron", text)], &extensions).unwrap()
}

/// Plays a game that does a bit of everything, and gives each step's events and hash from tick 10 on.
fn record(batch_rays: bool) -> (Replay, Vec<(Vec<Event>, u64)>) {
    let (pack, mut settings) = (load(PACK), Settings::default());
    (settings.batch_rays, settings.level) = (batch_rays, Some(Level::open(20.0, 20.0).unwrap()));
    let mut world = World::new(&pack, settings).unwrap();
    let guard = world.spawn_agent(AgentSpec::new("Guard", [2.0, 0.0, 2.0]).body(Body::Host)).unwrap();
    world.spawn_agent(AgentSpec::new("Guard", [3.0, 0.0, 5.0])).unwrap();
    let (remote, shout) =
        (world.remote(), pack.compile_actions(r#"[Random([(1, Say("Oi!")), (1, Signal("x"))])]"#).unwrap());
    let (mut steps, mut snapshot) = (Vec::new(), world.snapshot());
    for turn in 0..200 {
        match turn {
            10 => world.start_recording(),
            11 => _ = world.spawn_agent(AgentSpec::new("Thief", [9.0, 0.0, 3.0])).unwrap(),
            60 => snapshot = world.snapshot(),
            80 => world.reload(&load(&PACK.replace("Er.", "Um."))).unwrap(),
            160 => world.restore(&snapshot).unwrap(),
            _ if turn % 25 == 0 => {
                assert!(remote.send(Command::SpawnInterest(InterestSpec::new("Noise", [6.0, 0.0, 6.0]))))
            }
            _ if turn % 33 == 0 => world.run(&shout, ActionContext::agent(guard)).unwrap(),
            _ => world.set_pose(guard, [2.0 + roll(3) as f32, 0.0, 2.0], 0.0).unwrap(),
        }
        assert!(world.set_fact(FactOwner::Agent(guard), "luck", f64::NAN).is_err());
        if batch_rays {
            world.step()
        } else {
            world.step_with(&Game)
        }
        steps.extend((turn >= 10).then(|| (world.events().to_vec(), world.state_hash())));
        world.answer_rays(&world.rays().map(|_| (roll(4) > 0).then_some(1.0)).collect::<Vec<_>>()).unwrap();
        for request in world.requests().to_vec() {
            world.answer(request.ticket, [Outcome::Done, Outcome::Failed][roll(2) as usize]);
        }
    }
    (Replay::from_bytes(world.stop_recording().unwrap().as_bytes()).unwrap(), steps)
}

#[test]
fn a_game_replays_with_no_game() {
    for (replay, steps) in [false, true].map(record) {
        let told = |kind: &str| steps.iter().flat_map(|step| &step.0).any(|event| event.to_string().contains(kind));
        assert!(["spots", "joins", "Er.", "Um."].into_iter().all(told));
        let mut playback = replay.play(Threads::default()).unwrap();
        let start = playback.bookmark();
        for _ in 0..2 {
            for (events, hash) in &steps {
                assert_eq!(playback.step(), Ok(true));
                assert_eq!((playback.world().events(), playback.world().state_hash()), (&events[..], *hash));
            }
            assert_eq!(playback.step(), Ok(false));
            playback.go_to(&start).unwrap();
        }
    }
}

#[test]
fn a_replay_that_diverges_names_the_first_tick_that_differs() {
    let pack = |cups: u32| {
        crate::common::pack(&format!(
            r#"[WorldFacts({{"cups": 0}}), Scenario(name: "s", seconds: 3, level: Open(size: (5, 5)),
            script: [(time: 1.5, run: [Set("world.cups", {cups})]), (time: 2, run: [If("world.cups == 1", Signal("one"))])])]"#
        ))
    };
    let mut world = crate::common::world_of(&pack(1).scenarios()[0]);
    world.start_recording();
    crate::common::run_until(&mut world, 3.0);
    let replay = world.stop_recording().unwrap();
    let mut playback = replay.play_with(&pack(2), Threads::none()).unwrap();
    let first = replay.ticks().find_map(|_| playback.step().err());
    assert!(matches!(first, Some(Error::Diverged { tick: 45, what: "the states", .. })), "{first:?}");
    assert!((0..replay.as_bytes().len()).all(|length| Replay::from_bytes(&replay.as_bytes()[..length]).is_err()));
}

#[test]
fn a_replay_holds_paths_relative_to_its_pack_wherever_that_was() {
    let files = [
        ("base/people.ron", r#"[Archetype(name: "Guard")]"#),
        ("game/talk/chat.sud", "Guard: Evening."),
        ("game/pack.ron", r#"[Pack(uses: ["../base"]), Scenario(name: "s", seconds: 1, level: Open(size: (9, 9)))]"#),
    ];
    let record = |pack: Pack| {
        let mut world = crate::common::world_of(&pack.scenarios()[0]);
        world.start_recording();
        world.step();
        world.reload(&pack).unwrap();
        world.step();
        world.stop_recording().unwrap()
    };
    let [one, other] = [(); 2].map(|()| {
        let folder = tempfile::tempdir().unwrap();
        let files = files.map(|(name, text)| (folder.path().join(name), text));
        for (path, text) in &files {
            std::fs::create_dir_all(path.parent().unwrap()).and_then(|()| std::fs::write(path, text)).unwrap();
        }
        let from_disk = record(Pack::load(folder.path().join("game")).unwrap());
        assert!(from_disk == record(Pack::from_files(files, &Extensions::default()).unwrap()));
        from_disk
    });
    assert!(one == other);
    let text = String::from_utf8_lossy(one.as_bytes());
    assert!(text.contains("../base/people.ron") && text.contains("talk/chat.sud") && !text.contains("game/"));
    let mut playback = one.play(Threads::none()).unwrap();
    assert_eq!([(); 3].map(|()| playback.step().unwrap()), [true, true, false]);
}
