//! Bodies and voices that a game owns: their speed, handing them over, and lines that last as long as their recordings.

use pique::{
    ActionContext, AgentId, AgentSpec, Body, EventKind, InterestSpec, Outcome, Request, RequestKind, Settings, World,
};

use crate::common::*;

/// When a guard sees a thief who circles him at a speed, in a game with this many frames a second.
fn seconds_until_seen(speed: f64, frame_rate: f64, writes_each_frame: bool, ticks_before: u32) -> f64 {
    let pack = pack(
        r#"[Archetype(name: "G", sight: (cones: [(range: 40, angle: 360, rate: 0.1)])), Archetype(name: "T", player: true)]"#,
    );
    let mut world = World::new(&pack, Settings::default()).unwrap();
    run_ticks(&mut world, ticks_before);
    world.spawn_agent(AgentSpec::new("G", [0.0; 3])).unwrap();
    let thief = world.spawn_agent(AgentSpec::new("T", [10.0, 0.0, 0.0]).body(Body::Host)).unwrap();
    for now in (1..).map(|frame| f64::from(frame) / frame_rate) {
        let (sine, cosine) = libm::sincos(speed * now / 10.0);
        let at = [10.0 * cosine as f32, 0.0, 10.0 * sine as f32];
        if writes_each_frame {
            world.set_pose(thief, at, 0.0).unwrap();
        }
        while (world.tick() - u64::from(ticks_before) + 1) as f64 <= now * 30.0 + 1e-6 {
            world.set_pose(thief, at, 0.0).unwrap();
            if !of_kind(&run_ticks(&mut world, 1), "saw").is_empty() {
                return world.view().time();
            }
        }
    }
    unreachable!()
}

#[test]
fn detection_differs_by_at_most_one_look_between_15_and_240_frames_a_second() {
    for (speed, ticks_before) in [(1.4, 0), (4.0, 0), (4.0, 1), (2.5, 4)] {
        let rates = [15.0, 17.0, 20.0, 24.0, 30.0, 45.0, 60.0, 144.0, 240.0];
        let times =
            rates.map(|rate| [true, false].map(|each_frame| seconds_until_seen(speed, rate, each_frame, ticks_before)));
        let (least, most) =
            times.as_flattened().iter().fold((f64::MAX, 0.0_f64), |(low, high), &it| (low.min(it), high.max(it)));
        assert!(most - least < 0.201, "at {speed} m/s: {times:?}");
        assert!(most < seconds_until_seen(0.0, 30.0, true, ticks_before) - 1.0, "moving makes her easier to see");
    }
}

#[test]
fn a_body_that_stops_or_is_put_somewhere_has_no_speed() {
    let (pack, mut world) = stealth_world("", Body::Host);
    world.start_recording();
    let wren = world.spawn_agent(AgentSpec::new("Thief", [0.0; 3])).unwrap();
    let speed_after = |world: &mut World, x: f32| {
        world.set_pose(wren, [x, 0.0, 0.0], 0.0).unwrap();
        world.step();
        world.view().agent(wren).unwrap().velocity()[0]
    };
    assert_eq!(speed_after(&mut world, 100.0), 0.0);
    run_ticks(&mut world, 5);
    assert!((speed_after(&mut world, 100.1) - 3.0).abs() < 0.01);
    check_save_and_replay(&pack, &mut world);
    assert_eq!(world.view().agent(wren).unwrap().velocity(), [0.0; 3]);
}

fn requests_of(world: &mut World, ticks: u32) -> Vec<Request> {
    let step = |_| {
        world.step();
        world.requests().to_vec()
    };
    (0..ticks).flat_map(step).collect()
}

fn x_of(world: &World, id: AgentId) -> f32 {
    world.view().agent(id).unwrap().position()[0]
}

const BENCH: &str = r#"Interest(name: "Bench", priority: 90, senses: [Nearby(range: 30)],
    roles: [(name: "Sitter", approach: (within: 0.5), interact: (seconds: 20, animation: "sit"))])"#;

#[test]
fn a_walk_goes_on_through_handovers_in_both_directions() {
    let (pack, mut world) = stealth_world(BENCH, Body::BuiltIn);
    world.start_recording();
    let abe = world.spawn_agent(AgentSpec::new("Guard", [0.0; 3])).unwrap();
    world.spawn_interest(InterestSpec::new("Bench", [20.0, 0.0, 0.0])).unwrap();
    assert_eq!(requests_of(&mut world, 60), []);
    let goal = |world: &World| world.view().agent(abe).unwrap().goal();
    assert_eq!(goal(&world), Some([20.0, 0.0, 0.0]));

    world.set_body(abe, Body::Host).unwrap();
    let (x, asked) = (x_of(&world, abe), requests_of(&mut world, 30));
    assert!(matches!(asked[..], [Request { kind: RequestKind::Move { to: [20.0, 0.0, 0.0], .. }, .. }]), "{asked:?}");
    assert_eq!((x_of(&world, abe), goal(&world)), (x, Some([20.0, 0.0, 0.0])));
    check_save_and_replay(&pack, &mut world);

    world.set_pose(abe, [10.0, 0.0, 0.0], 0.0).unwrap();
    world.set_body(abe, Body::BuiltIn).unwrap();
    let withdrawn = requests_of(&mut world, 30);
    assert!(
        matches!(withdrawn[..], [Request { kind: RequestKind::Withdraw, ticket, .. }] if ticket == asked[0].ticket)
    );
    assert!(x_of(&world, abe) > 11.0);
    world.answer(asked[0].ticket, Outcome::Failed);
    check_save_and_replay(&pack, &mut world);
    let events = run_ticks(&mut world, 150);
    assert_eq!((of_kind(&events, "interacted").len(), of_kind(&events, "left").len()), (1, 0));
    assert_eq!(goal(&world), None);
}

#[test]
fn a_game_that_takes_a_seated_body_is_asked_for_its_animation_even_after_a_load() {
    let (pack, mut world) = stealth_world(BENCH, Body::BuiltIn);
    let abe = world.spawn_agent(AgentSpec::new("Guard", [0.0; 3])).unwrap();
    world.spawn_interest(InterestSpec::new("Bench", [1.0, 0.0, 0.0])).unwrap();
    run_ticks(&mut world, 90);
    let mut world = World::load(&pack, &world.save(), Settings::default()).unwrap();
    assert_eq!(requests_of(&mut world, 1), []);
    world.set_body(abe, Body::Host).unwrap();
    let asked = requests_of(&mut world, 1);
    assert!(
        matches!(&asked[..], [Request { kind: RequestKind::Animate { animation, .. }, .. }] if animation == "sit"),
        "{asked:?}"
    );
    assert_eq!(of_kind(&run_ticks(&mut world, 20 * 30), "completed").len(), 1);
}

#[test]
fn a_patrol_that_the_game_keeps_failing_is_reported_but_one_failure_is_not() {
    for (failures, is_reported) in [(1, false), (usize::MAX, true)] {
        let (_, mut world) = stealth_world("", Body::Host);
        let abe = world
            .spawn_agent(AgentSpec::new("Guard", [0.0; 3]).name("Abe").patrol([[9.0, 0.0, 0.0], [9.0, 0.0, 9.0]]))
            .unwrap();
        let (mut reports, mut moves) = (String::new(), 0);
        for _ in 0..300 {
            reports += &diagnostics_of(&mut world, 1);
            for request in world.requests().to_vec() {
                if let RequestKind::Move { to, .. } = request.kind {
                    moves += 1;
                    world.set_pose(abe, if moves > failures { to } else { [0.0; 3] }, 0.0).unwrap();
                    world.answer(request.ticket, if moves > failures { Outcome::Done } else { Outcome::Failed });
                }
            }
        }
        assert_eq!(reports.contains("`Abe` keeps failing to walk its patrol"), is_reported, "{reports}");
        assert_eq!(reports.contains("the game answered that the body cannot get there"), is_reported);
    }
}

/// The tick at which the second line of the library's conversation about a noise begins, and any diagnostics, when the
/// game gives this answer to the first line at this tick.
fn second_line(has_recorded_voices: bool, bodies: Body, answer: Option<(u64, Outcome)>) -> (u64, String) {
    let files = [
        (
            "p.ron",
            r#"[Archetype(name: "N"), Interest(name: "Chat", senses: [Nearby(range: 5)], conversation: "chat",
            roles: [(name: "A", interact: (seconds: 90)), (name: "B", min: 1, interact: (seconds: 90))])]"#,
        ),
        ("chat.sud", "A: One.\nB: Two.\n"),
    ];
    let pack = pique::Pack::from_files(files, &Default::default()).unwrap();
    let mut world = World::new(&pack, Settings::default()).unwrap();
    world.set_recorded_voices(has_recorded_voices);
    for x in [0.0, 1.0] {
        world.spawn_agent(AgentSpec::new("N", [x, 0.0, 0.0]).body(bodies)).unwrap();
    }
    world.spawn_interest(InterestSpec::new("Chat", [0.0; 3])).unwrap();
    let (mut ticket, mut first, mut reports) = (None, None, String::new());
    loop {
        reports += &diagnostics_of(&mut world, 1);
        let spoken = world.requests().iter().find(|request| matches!(request.kind, RequestKind::Speak { .. }));
        ticket = ticket.or(spoken.map(|request| request.ticket));
        match (of_kind(world.events(), "said").len(), first) {
            (0, _) => assert!(world.tick() < 2000),
            (_, None) => first = Some(world.tick()),
            (_, Some(first)) => return (world.tick() - first, reports),
        }
        if let Some((_, outcome)) = answer.filter(|(after, _)| first.map(|first| first + after) == Some(world.tick())) {
            world.reload(&pack).unwrap();
            world.answer(ticket.unwrap(), outcome);
        }
    }
}

#[test]
fn with_recorded_voices_a_line_lasts_until_it_is_answered() {
    assert_eq!(second_line(false, Body::Host, Some((150, Outcome::Done))), (36, String::new()));
    assert_eq!(second_line(false, Body::Host, Some((9, Outcome::Done))), (10, String::new()));
    for bodies in [Body::Host, Body::BuiltIn] {
        assert_eq!(second_line(true, bodies, Some((150, Outcome::Done))), (151, String::new()));
        assert_eq!(second_line(true, bodies, Some((0, Outcome::Failed))), (36, String::new()));
        let (ticks, reports) = second_line(true, bodies, None);
        assert!(ticks == 936 && reports.contains("the game did not answer a line"), "{ticks} {reports}");
    }
}

#[test]
fn a_barks_id_is_its_own_or_follows_from_its_words_and_survives_a_save() {
    let id_of = |definitions: &str, saves: bool| {
        let (pack, mut world) = stealth_world(definitions, Body::BuiltIn);
        let abe = world.spawn_agent(AgentSpec::new("Guard", [0.0; 3])).unwrap();
        world.run(&pack.action("Greet").unwrap(), ActionContext::agent(abe)).unwrap();
        if saves {
            world.reload(&pack).unwrap();
        }
        let id = |event: pique::Event| if let EventKind::Said { line, .. } = event.kind { line } else { None };
        run_ticks(&mut world, 40).into_iter().find_map(id).unwrap().to_string()
    };
    let hello = id_of(r#"Action(name: "Greet", run: [Say("Hello.")])"#, false);
    assert_eq!(
        id_of(r#"Action(name: "A", run: [Say("x")]), Action(name: "Greet", run: [After(1, Say("Hello."))])"#, true),
        hello
    );
    assert_ne!(id_of(r#"Action(name: "Greet", run: [Say("Hullo.")])"#, false), hello);
    assert_eq!(id_of(r#"Action(name: "Greet", run: [After(1, Line(text: "Hi.", id: "greet_1"))])"#, true), "greet_1");
}

#[test]
fn a_load_repeats_an_animation_once_however_often_its_body_was_handed_over() {
    let (pack, mut world) = stealth_world("", Body::BuiltIn);
    let abe = world.spawn_agent(AgentSpec::new("Guard", [0.0; 3])).unwrap();
    world.spawn_interest(InterestSpec::new("Chair", [1.0, 0.0, 0.0])).unwrap();
    for body in [Body::Host, Body::BuiltIn, Body::Host] {
        run_ticks(&mut world, 60);
        world.set_body(abe, body).unwrap();
    }
    world.step();
    let mut loaded = World::load(&pack, &world.save(), world.settings().clone()).unwrap();
    loaded.step();
    assert_eq!(loaded.requests().len(), 1);
}
