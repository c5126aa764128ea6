//! Touch with a game's own walls and across floors, and what `why` says of a walk that fails.

use pique::{AgentSpec, Body, InterestSpec, Outcome, Pack, Question, RequestKind, Settings, Surroundings, World};

use crate::common::{failures, of_kind, pack, run_until, world_of};
use crate::saves::cut;

/// The game has a wall along X = 5, and a cupboard that fills the metre round (2, 8).
struct Walls;

impl Surroundings for Walls {
    fn clear_line(&self, from: [f32; 3], to: [f32; 3]) -> bool {
        let is_in_cupboard = |[x, _, z]: [f32; 3]| (x - 2.0).abs() < 0.5 && (z - 8.0).abs() < 0.5;
        (from[0] < 5.0) == (to[0] < 5.0) && !is_in_cupboard(to)
    }
}

#[test]
fn the_games_own_walls_stop_hands() {
    let pack = pack(
        r#"[Archetype(name: "Npc"), Archetype(name: "Player", faction: "Npc", player: true),
        Interest(name: "Switch", users: Anyone, roles: [(name: "R", approach: (within: 2), interact: (seconds: 0.1))])]"#,
    );
    let places = [
        ([4.5, 0.0, 2.0], [5.5, 1.0, 2.0], 0),
        ([3.0, 0.0, 2.0], [4.5, 1.0, 2.0], 1),
        ([3.0, 0.0, 8.0], [2.0, 0.0, 8.0], 1),
    ];
    for ((stand, switch, expected), batch_rays) in places.into_iter().flat_map(|place| [(place, false), (place, true)])
    {
        for kind in ["Npc", "Player"] {
            let mut settings = Settings::default();
            (settings.bodies, settings.batch_rays) = (Body::Host, batch_rays);
            let mut world = World::new(&pack, settings).unwrap();
            let agent = world.spawn_agent(AgentSpec::new(kind, stand)).unwrap();
            let switch = world.spawn_interest(InterestSpec::new("Switch", switch)).unwrap();
            world.use_interest(agent, switch, None).unwrap();
            let mut events = Vec::new();
            for _ in 0..12 {
                if batch_rays {
                    world.step()
                } else {
                    world.step_with(&Walls)
                }
                events.extend_from_slice(world.events());
                for request in world.requests().to_vec() {
                    if matches!(request.kind, RequestKind::Move { .. }) {
                        world.answer(request.ticket, Outcome::Done);
                    }
                }
                world = cut(&pack, &world);
                let answers: Vec<_> =
                    world.rays().map(|ray| Walls.clear_line(ray.from, ray.to).then_some(1.0)).collect();
                world.answer_rays(&answers).unwrap();
            }
            let counts = ["interacted", "completed", "left"].map(|kind| of_kind(&events, kind).len());
            assert_eq!(counts, [expected, expected, 1], "{kind} at {stand:?}, with batch_rays {batch_rays}");
        }
    }
}

#[test]
fn right_below_a_place_is_not_there() {
    let floor = |x: [u32; 2], y: [u32; 2], z: [u32; 2]| {
        let corners = [(0, 0), (0, 1), (1, 1), (1, 0)]
            .map(|(along, across)| format!("v {} {} {}\n", x[along], y[along], z[across]));
        corners.concat() + "f -4 -3 -2 -1\n"
    };
    let folder = tempfile::tempdir().unwrap();
    let house = floor([0, 14], [0, 0], [0, 6]) + &floor([0, 5], [3, 3], [0, 6]) + &floor([5, 11], [3, 0], [0, 2]);
    std::fs::write(folder.path().join("house.obj"), house).unwrap();
    let text = r#"[Archetype(name: "Npc", speed: 4), Archetype(name: "Player", faction: "Npc", player: true, reach: 5),
        Interest(name: "Mat", users: Anyone, roles: [(name: "R", approach: (within: 0), interact: (seconds: 0.1))]),
        Scenario(name: "s", seconds: 14, level: File(path: "house.obj"),
            agents: [(name: "Kay", archetype: "Npc", at: (2, 3, 4)), (name: "Lou", archetype: "Player", at: (4, 3, 5))],
            interests: [(interest: "Mat", at: (2, 0, 4), label: "mat")],
            script: [(agent: "Lou", run: [Use("mat")]), (time: 0.5, agent: "Kay", run: [Use("mat")])],
            expect: [
                Happens(event: "refused", agent: "Lou", reason: "out_of_reach"),
                InOrder([(event: "interacted", at: (2, 0, 4)), (event: "arrived", agent: "Kay", at: (2, 3, 4))]),
            ])]"#;
    std::fs::write(folder.path().join("pack.ron"), text).unwrap();
    let pack = Pack::load(folder.path()).unwrap_or_else(|error| panic!("{error}"));
    let scenario = &pack.scenarios()[0];
    let (mut world, mut judge) = (world_of(scenario), scenario.judge());
    while world.tick() <= world.tick_at(scenario.seconds()) {
        world.step();
        judge.observe(&world);
    }
    assert_eq!(failures(scenario, &judge, &[]), "");
}

#[test]
fn why_gives_the_cause_of_each_walk_that_fails() {
    let pack = crate::common::fixture("touch");
    let causes = [
        ("nobody_stands_in_a_locked_door", 1.0, "the door `vault` is locked"),
        ("a_seat_that_someone_stands_on_is_not_taken", 9.0, "someone is standing on its seat"),
        ("nobody_interacts_with_what_has_gone_or_goes_back_for_it", 19.0, "no longer there"),
        ("or_nearest_begins_no_interaction", 5.0, "there is no route"),
    ];
    for (scenario, seconds, cause) in causes {
        let mut world = world_of(pack.scenario(scenario).unwrap());
        run_until(&mut world, seconds);
        let kay = world.view().agent_named("Kay").unwrap().id();
        let why = world.why(kay, Question::Movement).unwrap().to_string();
        assert!(why.contains(cause), "{scenario}: {why}");
    }
}

#[test]
fn a_walker_whom_a_player_blocks_gives_up_and_says_so() {
    let pack = pack(
        r#"[Archetype(name: "Npc"), Archetype(name: "Player", faction: "Npc", player: true),
        Scenario(name: "s", seconds: 9, level: Grid(rows: ["...#...", ".......", "...#..."]),
            agents: [(name: "Kay", archetype: "Npc", at: (2, 0, 1.5)), (name: "Lou", archetype: "Player", at: (3.5, 0, 1.5))],
            script: [(agent: "Kay", run: [MoveTo(to: (6, 0, 1.5))])])]"#,
    );
    let mut world = world_of(&pack.scenarios()[0]);
    let kay = world.view().agent_named("Kay").unwrap().id();
    for (seconds, cause) in
        [(0.2, "is on the way to (6.0, 0.0, 1.5)"), (3.0, "has got no nearer"), (8.0, "it was stuck")]
    {
        run_until(&mut world, seconds);
        let verdict = world.why(kay, Question::Movement).unwrap().verdict;
        assert!(verdict.contains(cause), "{verdict}");
    }
    let in_state = world.why(kay, Question::State("Default".into())).unwrap();
    assert!(in_state.holds && in_state.to_string().contains("it was stuck"), "{in_state}");
}
