//! The blocks for places keep their promises in a level that keeps changing, with a game's own level, and on any number
//! of threads.

use std::sync::atomic::{AtomicU32, Ordering};

use glam::{Vec2, Vec3, Vec3Swizzles};
use pique::{ActionContext, AgentSpec, EventKind, Replay, RequestKind, Settings, Surroundings, Threads, World};
use pique_core::Random;
use pique_core::testing::sampling;

use crate::common::{of_kind, pack, run_until, world_of};
use crate::manual_examples::{PLACES, listings};
use crate::saves::cut;

/// A wall along X = 10 has a door that takes a key, and a ladder that takes a tag. Nothing else leads through it.
const DIVIDED: &str = r#"[
    Tags(["Key", "Nimble"]), Archetype(name: "Guard"),
    Interest(name: "Crate", users: Players, lifespan: 4, obstacle: (kind: Wall, size: (1, 2, 2))),
    Scenario(name: "divided", seconds: 60, level: Open(size: (20, 12)),
        obstacles: [Wall(from: (9.9, 0, 0), to: (10.1, 0, 5)), Wall(from: (9.9, 0, 7), to: (10.1, 0, 12))],
        doors: [(name: "door", from: (10, 0, 5), to: (10, 0, 7), locked: true, key: "Key")],
        links: [(name: "ladder", from: (9.3, 0, 2), to: (10.7, 0, 2), requires: ["Nimble"])],
        crowds: [(archetype: "Guard", count: 14)]),
]"#;

#[test]
fn nobody_is_left_in_an_obstacle_or_gets_through_without_a_key_or_a_tag() {
    let (pack, mut passages) = (pack(DIVIDED), [0, 0]);
    for seed in 0..24 / u64::from(sampling()).min(6) {
        let (mut world, mut random) = (world_of(pack.scenario("divided").unwrap()), Random::new(seed));
        let agents: Vec<_> = world.view().agents().map(|it| it.id()).collect();
        // For each agent, the last tick at which it had the key and the tag.
        let (mut held_at, mut crates, mut twin) = (vec![[None::<u64>; 2]; agents.len()], Vec::new(), None::<World>);
        for tick in 0..1200 {
            let [x, z] = [20.0, 12.0].map(|side| (side * random.unit()) as f32);
            let order = match random.below(40) {
                0..4 => format!("MoveTo(to: ({x}, 0, {z}), run: true)"),
                4..6 => format!(
                    "{}Tag({:?})",
                    ["Add", "Remove"][random.below(2) as usize],
                    ["Key", "Nimble"][random.below(2) as usize]
                ),
                6 => format!("Spawn(interest: \"Crate\", with: (facing: {}))", tick % 360),
                _ => String::new(),
            };
            let (actions, agent) =
                (pack.compile_actions(&format!("[{order}]")).unwrap(), agents[random.below(14) as usize]);
            let before: Vec<f32> = world.view().agents().map(|it| it.position()[0]).collect();
            for world in [&mut world].into_iter().chain(&mut twin) {
                let mut context = ActionContext::agent(agent);
                context.position = Some([x, 0.0, z]);
                world.run(&actions, context).unwrap();
                world.step();
            }
            if order.starts_with("Spawn") {
                let (sine, cosine) = libm::sincosf(((tick % 360) as f32).to_radians());
                crates.push((tick, Vec2::new(x, z), Vec2::new(cosine, sine)));
            }
            crates.retain(|&(since, ..)| tick < since + 115);
            for (index, agent) in world.view().agents().enumerate() {
                let at = Vec3::from(agent.position()).xz();
                for (tag, held_at) in ["Key", "Nimble"].into_iter().zip(&mut held_at[index]) {
                    *held_at = agent.tags().any(|it| it == tag).then_some(tick).or(*held_at);
                }
                // A crossing takes 30 ticks, and is finished whatever happens.
                let may_climb = held_at[index][1].is_some_and(|last| tick <= last + 31) && at.y < 4.0;
                if (before[index] < 10.0) != (at.x < 10.0) {
                    assert!(
                        may_climb || held_at[index][0] == Some(tick),
                        "seed {seed}, tick {tick}: {} at {at}",
                        agent.name()
                    );
                    passages[usize::from(may_climb)] += 1;
                }
                for &(_, centre, facing) in crates.iter().filter(|_| !may_climb) {
                    let is_inside = facing.dot(at - centre).abs() < 0.78 && facing.perp_dot(at - centre).abs() < 1.28;
                    assert!(!is_inside, "seed {seed}, tick {tick}: {} at {at}", agent.name());
                }
            }
            // A world that was loaded carves its navmesh afresh, and must go on as the one that has changed it bit by bit.
            if tick % 97 == 0 {
                assert!(twin.is_none_or(|twin| twin.state_hash() == world.state_hash()), "seed {seed}, tick {tick}");
                twin = Some(cut(&pack, &world));
            }
        }
    }
    assert!(passages.iter().all(|&count| count > 10), "{passages:?}");
}

/// A game's level of three points, of which one has no route and one is behind a wall along X = 10.
#[derive(Default)]
struct OwnLevel {
    calls: [AtomicU32; 3],
}

impl Surroundings for OwnLevel {
    fn clear_line(&self, from: [f32; 3], to: [f32; 3]) -> bool {
        (from[0] < 10.0) == (to[0] < 10.0)
    }

    fn clear_lines(&self, lines: &[[[f32; 3]; 2]], clear: &mut [bool]) {
        self.calls[0].fetch_add(1, Ordering::Relaxed);
        lines.iter().zip(clear).for_each(|(&[from, to], clear)| *clear = self.clear_line(from, to));
    }

    fn standable_points(&self, _: [f32; 3], _: f32, _: f32, _: f32) -> Option<Vec<[f32; 3]>> {
        self.calls[1].fetch_add(1, Ordering::Relaxed);
        Some(vec![[5.0, 0.0, 0.0], [11.0, 0.0, 0.0], [f32::NAN; 3], [13.0, 0.0, 3.0]])
    }

    fn route_lengths(&self, _: [f32; 3], goals: &[[f32; 3]], _: f32, tags: &[&str]) -> Option<Vec<Option<f32>>> {
        self.calls[2].fetch_add(1, Ordering::Relaxed);
        assert_eq!(tags, ["Nimble"]);
        Some(goals.iter().map(|goal| (goal[0] != 11.0).then_some(goal[0])).collect())
    }
}

fn hider(batch_rays: bool) -> (pique::Pack, World) {
    let pack = pack(
        r#"[Tags(["Nimble"]), Archetype(name: "Hider", tags: ["Nimble"], tree: "Hide"), Tree(name: "Hide", run: Sequence([
            Wait(2), Task(GoTo(to: Best(around: Post, radius: 12, when: "not line(self, here) and unseen(here) > 9", score: "-route(self, here)")))]))]"#,
    );
    let mut settings = Settings::default();
    (settings.bodies, settings.batch_rays) = (pique::Body::Host, batch_rays);
    let mut world = World::new(&pack, settings).unwrap();
    world.spawn_agent(AgentSpec::new("Hider", [4.0, 0.0, 0.0])).unwrap();
    (pack, world)
}

fn moves(world: &World) -> impl Iterator<Item = [f32; 3]> + '_ {
    world.requests().iter().filter_map(|it| if let RequestKind::Move { to, .. } = it.kind { Some(to) } else { None })
}

#[test]
fn a_game_answers_a_query_in_three_calls_and_a_replay_does_without_it() {
    let ((_, mut world), game, mut goals) = (hider(false), OwnLevel::default(), Vec::new());
    world.start_recording();
    for _ in 0..90 {
        world.step_with(&game);
        goals.extend(moves(&world));
    }
    assert_eq!((goals, game.calls.map(AtomicU32::into_inner)), (vec![[13.0, 0.0, 3.0]], [1; 3]));
    let mut playback =
        Replay::from_bytes(world.stop_recording().unwrap().as_bytes()).unwrap().play(Threads::none()).unwrap();
    while playback.step().unwrap() {}
    assert_eq!(playback.world().state_hash(), world.state_hash());
}

#[test]
fn a_query_waits_for_rays_in_batches_across_saves() {
    let ((pack, mut world), mut goals) = (hider(true), Vec::new());
    for _ in 0..90 {
        world.step();
        goals.extend(moves(&world));
        world.reload(&pack).unwrap();
        let answers: Vec<_> =
            world.rays().map(|ray| OwnLevel::default().clear_line(ray.from, ray.to).then_some(1.0)).collect();
        world.answer_rays(&answers).unwrap();
    }
    assert_eq!(goals, [[10.0, 0.0, 0.0]]);
    let read = pack.compile_actions(r#"[If("unseen(self) < 2", Signal("seen"))]"#).unwrap();
    let agent = world.view().agents().next().unwrap().id();
    world.run(&read, ActionContext::agent(agent)).unwrap();
    world.step();
    assert!(world.events().iter().any(|event| matches!(event.kind, EventKind::Signal { .. })));
}

#[test]
fn nearest_goes_by_the_games_own_routes() {
    let pack = pack(
        r#"[Tags(["Nimble"]), Archetype(name: "A", tags: ["Nimble"], tree: "Go"), Interest(name: "Rack", users: Players),
            Tree(name: "Go", run: Task(GoTo(to: Nearest("Rack"))))]"#,
    );
    let mut world = World::new(&pack, Settings::default()).unwrap();
    for x in [11.0, 13.0] {
        world.spawn_interest(pique::InterestSpec::new("Rack", [x, 0.0, 0.0])).unwrap();
    }
    world.spawn_agent(AgentSpec::new("A", [4.0, 0.0, 0.0]).body(pique::Body::Host)).unwrap();
    world.step_with(&OwnLevel::default());
    assert_eq!(moves(&world).collect::<Vec<_>>(), [[13.0, 0.0, 0.0]]);
}

#[test]
fn dark_floor_is_seen_by_a_cone_that_needs_no_light_when_rays_are_batched() {
    for needs_light in [false, true] {
        let pack = pack(&format!(
            r#"[Archetype(name: "A", sight: (cones: [(range: 8, angle: 90, needs_light: {needs_light})])),
                Action(name: "Read", run: [If("unseen(here) < 2", Signal("seen"))])]"#
        ));
        let mut settings = Settings::default();
        settings.batch_rays = true;
        let mut world = World::new(&pack, settings).unwrap();
        let mut context = ActionContext::agent(world.spawn_agent(AgentSpec::new("A", [0.0; 3])).unwrap());
        for _ in 0..60 {
            world.step();
            world.answer_rays(&vec![Some(0.0); world.rays().count()]).unwrap();
        }
        context.position = Some([4.5, 0.0, 0.5]);
        world.run(&pack.action("Read").unwrap(), context).unwrap();
        world.step();
        assert_eq!(of_kind(world.events(), "signal").is_empty(), needs_light);
    }
}

#[test]
fn queries_that_differ_only_in_their_centres_do_not_share_their_batched_points() {
    let best = |x: u32| format!(r#"Best(around: Point({x}, 0, 0), radius: 1, when: "line(self, here)")"#);
    let pack = pack(&format!(
        r#"[Archetype(name: "A", tree: "T"), Tree(name: "T", tasks: [GoTo(to: {}), Face({})])]"#,
        best(5),
        best(20)
    ));
    let mut settings = Settings::default();
    (settings.bodies, settings.batch_rays) = (pique::Body::Host, true);
    let (mut world, mut goals) = (World::new(&pack, settings).unwrap(), Vec::new());
    world.spawn_agent(AgentSpec::new("A", [0.0; 3])).unwrap();
    for _ in 0..60 {
        world.step();
        goals.extend(moves(&world));
        world.answer_rays(&vec![Some(1.0); world.rays().count()]).unwrap();
    }
    assert_eq!(goals, [[4.0, 0.0, 0.0]]);
}

#[test]
fn a_pack_that_does_not_read_unseen_casts_no_rays_for_it() {
    let mut settings = Settings::default();
    settings.batch_rays = true;
    let mut world = World::new(&pack(r#"[Archetype(name: "A")]"#), settings).unwrap();
    world.spawn_agent(AgentSpec::new("A", [0.0; 3])).unwrap();
    for _ in 0..60 {
        world.step();
        assert_eq!(world.rays().count(), 0);
    }
}

#[test]
fn a_crowd_that_uses_every_block_is_the_same_on_any_number_of_threads() {
    let pack = pack(&format!(
        r#"[{} Scenario(name: "crowd", seconds: 3, level: Open(size: (200, 120)), ambient: 0.1, path_budget: 30000,
            obstacles: [Wall(from: (100, 0, 0), to: (100.2, 0, 120))], links: [(name: "stile", from: (99, 0, 60), to: (101, 0, 60), seconds: 0.2)],
            agents: [(name: "Abe", archetype: "Guard", at: (98, 0, 60), patrol: [(103, 0, 60)])],
            crowds: [(archetype: "Guard", count: 1000, wander: 8), (archetype: "Seeker", count: 40), (archetype: "Ducker", count: 40), (archetype: "Thief", count: 30)],
            interests: [(interest: "Crate", count: 150), (interest: "Lantern", count: 200), (interest: "Armchair", count: 20)],
            script: [(time: 1, every: 0.5, anywhere: 10, run: [Spawn(interest: "Crate", with: (lifespan: 0.7, facing: 30))])])]"#,
        listings(PLACES).concat()
    ));
    let scenario = pack.scenario("crowd").unwrap();
    let [one, three] = [1, 3].map(|count| {
        let mut settings = scenario.settings();
        settings.threads = Threads::count(count).unwrap();
        let mut world = World::from_scenario(scenario, settings).unwrap();
        (run_until(&mut world, 3.0), world.state_hash())
    });
    for kind in ["crossed", "saw", "joined", "removed"] {
        assert!(!of_kind(&one.0, kind).is_empty(), "the run has no `{kind}`");
    }
    assert!(one == three);
}
