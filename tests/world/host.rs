//! A game can own its bodies and its line of sight, and gets the same outcomes as the built-in ones.

use std::collections::BTreeMap;

use glam::Vec3;
use pique::{
    ActionContext, AgentId, AgentSpec, Body, Command, Error, Event, EventKind, FactOwner, InterestSpec, Outcome, Pack,
    RequestKind, Scenario, Settings, Surroundings, Ticket, Topic, World,
};

use crate::common::{failures, fixture, of_kind, pack, run_until};

/// The game's physics: at most one wall, along X = `wall`.
pub struct Physics {
    pub wall: f32,
}

impl Surroundings for Physics {
    fn clear_line(&self, from: [f32; 3], to: [f32; 3]) -> bool {
        (from[0] < self.wall) == (to[0] < self.wall)
    }
}

struct Puppet {
    at: Vec3,
    facing: f32,
    walk: Option<(Ticket, Vec3, f32, f32)>,
}

/// Plays a scenario as a game would, walking its bodies in straight lines.
pub fn play(scenario: &Scenario, physics: &Physics, batch_rays: bool) -> (Vec<Event>, pique::Judge) {
    let mut judge = scenario.judge();
    let mut settings = scenario.settings();
    (settings.bodies, settings.batch_rays) = (Body::Host, batch_rays);
    let tick_seconds = 1.0 / settings.rate as f32;
    let mut world = World::from_scenario(scenario, settings).unwrap();
    let puppets =
        world.view().agents().map(|it| (it.id(), Puppet { at: it.position().into(), facing: it.facing(), walk: None }));
    let (mut puppets, mut events): (BTreeMap<AgentId, Puppet>, Vec<Event>) = (puppets.collect(), Vec::new());
    while world.tick() <= world.tick_at(scenario.seconds()) {
        if batch_rays {
            world.step();
            let answers: Vec<_> = world.rays().map(|ray| physics.clear_line(ray.from, ray.to).then_some(1.0)).collect();
            world.answer_rays(&answers).unwrap();
        } else {
            world.step_with(physics);
        }
        judge.observe(&world);
        events.extend_from_slice(world.events());
        for request in world.requests().to_vec() {
            let Some(puppet) = puppets.get_mut(&request.ticket.agent()) else { continue };
            match request.kind {
                RequestKind::Move { to, within, speed, .. } => {
                    puppet.walk = Some((request.ticket, to.into(), within, speed))
                }
                RequestKind::Face { facing, .. } => puppet.facing = facing,
                RequestKind::Teleport { to, .. } => puppet.at = to.into(),
                RequestKind::Withdraw => puppet.walk = puppet.walk.filter(|walk| walk.0 != request.ticket),
                _ => world.answer(request.ticket, Outcome::Done),
            }
        }
        puppets.retain(|&id, _| world.view().agent(id).is_some());
        for (&id, puppet) in &mut puppets {
            if let Some((ticket, to, within, speed)) = puppet.walk {
                puppet.facing = libm::atan2f(to.z - puppet.at.z, to.x - puppet.at.x).to_degrees();
                puppet.at = puppet.at.move_towards(to, speed * tick_seconds);
                if puppet.at.distance(to) <= within {
                    world.answer(ticket, Outcome::Done);
                    puppet.walk = None;
                }
            }
            world.set_pose(id, puppet.at, puppet.facing).unwrap();
        }
    }
    (events, judge)
}

/// `PIQUE_HOSTED_PACK` names one more pack to test in this way. Its levels must be open floors.
#[test]
fn a_game_that_answers_its_tickets_gets_each_scenarios_outcomes() {
    let another = std::env::var_os("PIQUE_HOSTED_PACK").map(|path| Pack::load(path).unwrap());
    for pack in another.into_iter().chain([fixture("yard")]) {
        for (scenario, batch_rays) in pack.scenarios().iter().flat_map(|scenario| [(scenario, false), (scenario, true)])
        {
            let (events, judge) = play(scenario, &Physics { wall: f32::MAX }, batch_rays);
            assert_eq!(failures(scenario, &judge, &events), "");
        }
    }
}

#[test]
fn the_games_own_wall_hides_what_the_level_would_show() {
    let pack = fixture("yard");
    for batch_rays in [false, true] {
        let (events, _) = play(pack.scenario("wall").unwrap(), &Physics { wall: 9.0 }, batch_rays);
        let joined: Vec<&str> =
            of_kind(&events, "joined").iter().map(|event| event.agent.as_ref().unwrap().name.as_str()).collect();
        assert_eq!(joined, ["Ned"]);
    }
}

fn errand() -> (World, AgentId) {
    let pack = pack(
        r#"[Archetype(name: "A"), Facts({"n": 0}), Action(name: "Hi", run: [Signal("hi")]),
            Interest(name: "Errand", senses: [Nearby(range: 9)], retry: 99, roles: [(name: "R", approach: (within: 1), interact: (animation: "bow"))])]"#,
    );
    let mut settings = Settings::default();
    (settings.bodies, settings.ticket_timeout) = (Body::Host, 2.0);
    let mut world = World::new(&pack, settings).unwrap();
    let agent = world.spawn_agent(AgentSpec::new("A", [0.0; 3])).unwrap();
    world.spawn_interest(InterestSpec::new("Errand", [1.4, 0.0, 0.0])).unwrap();
    world.step();
    (world, agent)
}

fn left(events: &[Event]) -> Vec<(u64, &'static str)> {
    events
        .iter()
        .filter_map(|event| {
            if let EventKind::Left { reason, .. } = event.kind { Some((event.tick, reason.name())) } else { None }
        })
        .collect()
}

#[test]
fn a_ticket_that_fails_or_is_never_answered_ends_the_role() {
    let (mut world, _) = errand();
    world.answer(world.requests()[0].ticket, Outcome::Failed);
    assert_eq!(left(&run_until(&mut world, 9.0)), [(1, "unreachable")]);
    // Two seconds of allowance, and twice the one-second walk.
    assert_eq!(left(&run_until(&mut errand().0, 9.0)), [(120, "unreachable")]);
}

#[test]
fn an_animation_with_no_length_lasts_until_the_game_answers() {
    let (mut world, _) = errand();
    world.answer(world.requests()[0].ticket, Outcome::Done);
    world.step();
    let bow =
        world.requests().iter().find(|request| matches!(request.kind, RequestKind::Animate { .. })).unwrap().ticket;
    assert_eq!(left(&run_until(&mut world, 1.5)), []);
    world.answer(bow, Outcome::Done);
    assert_eq!(left(&run_until(&mut world, 2.0)), [(46, "completed")]);
}

#[test]
fn a_late_answer_and_a_refused_call_change_nothing() {
    let (mut world, agent) = errand();
    let walk = world.requests()[0].ticket;
    world.leave(agent).unwrap();
    world.step();
    assert!(world.requests().iter().any(|request| request.ticket == walk && request.kind == RequestKind::Withdraw));
    let gone = world.spawn_agent(AgentSpec::new("A", [0.0; 3])).unwrap();
    world.despawn(gone).unwrap();
    run_until(&mut world, 2.5);
    assert_eq!(world.spawn_agent(AgentSpec::new("A", [50.0; 3])).unwrap().index(), gone.index());

    let before = world.state_hash();
    world.answer(walk, Outcome::Done);
    assert_eq!(world.despawn(gone), Err(Error::StaleAgent));
    assert!(
        world.set_pose(agent, [f32::NAN, 0.0, 0.0], 0.0).is_err()
            && world.set_pose(agent, [0.0; 3], f32::INFINITY).is_err()
    );
    assert!(
        world.set_fact(FactOwner::Agent(agent), "n", true).is_err()
            && world.set_fact(FactOwner::Agent(agent), "n", f64::NAN).is_err()
    );
    assert!(world.spawn_interest(InterestSpec::new("Errand", [0.0; 3]).lifespan(-1.0)).is_err());
    let typo = world.spawn_interest(InterestSpec::new("Erand", [0.0; 3])).unwrap_err();
    assert_eq!(typo.to_string(), "unknown interest `Erand`: did you mean `Errand`?");
    assert_eq!(world.state_hash(), before);
}

#[test]
fn another_thread_sends_commands_and_hears_of_its_topic() {
    let (mut world, agent) = errand();
    let (remote, id) = (world.remote(), world.view().interests().next().unwrap().id());
    let subscriptions =
        [Topic::Instance(id), Topic::Definition("Errand".into())].map(|topic| world.subscribe(topic).unwrap());
    let another = Command::SpawnInterest(InterestSpec::new("Errand", [99.0; 3]));
    let commands = [
        Command::RunNamed("Hi".into(), ActionContext::agent(agent)),
        Command::RemoveInterest(id),
        Command::RemoveInterest(id),
        another,
    ];
    assert!(std::thread::spawn(move || commands.into_iter().all(|command| remote.send(command))).join().unwrap());
    world.step();
    assert_eq!(of_kind(world.events(), "signal").len(), 1);
    assert_eq!(world.diagnostics()[0].message, "a command was refused: that interest no longer exists");
    let [one, all] =
        subscriptions.map(|subscription| subscription.drain().map(|event| event.kind.name()).collect::<Vec<_>>());
    assert_eq!((&one[..], &all[3..]), (&["left", "cancelled", "removed"][..], &["spawned"][..]));
}

#[test]
fn a_signal_names_its_instance_and_is_not_among_that_instances_events() {
    let pack = crate::common::pack(r#"[Interest(name: "Bell", on_spawn: [Signal("ring")])]"#);
    let mut world = World::new(&pack, Settings::default()).unwrap();
    let subscription = world.subscribe(Topic::Definition("Bell".into())).unwrap();
    let bell = world.spawn_interest(InterestSpec::new("Bell", [0.0; 3])).unwrap();
    world.step();
    assert_eq!(of_kind(world.events(), "signal")[0].interest.as_ref().unwrap().id, bell);
    assert_eq!(subscription.drain().map(|event| event.kind.name()).collect::<Vec<_>>(), ["spawned"]);
}

#[test]
fn each_direct_call_does_what_it_says() {
    let pack = fixture("rules");
    let mut world =
        crate::common::world_of(pack.scenario("a_door_is_opened_to_pass_and_never_shut_on_anyone").unwrap());
    let [al, pat] = ["Al", "Pat"].map(|name| world.view().agent_named(name).unwrap().id());
    run_until(&mut world, 5.0);
    assert_eq!(AgentId::from_bits(pat.to_bits()), pat);

    world.set_door("gate", true, Some(pat)).unwrap();
    world.set_tag(al, "Officer", true).unwrap();
    assert!(world.view().is_door_open("gate") == Some(true) && world.view().agent(al).unwrap().has_tag("Officer"));

    world.perform(pat, "pump", [7.0, 0.0, 5.0], 90.0).unwrap();
    let player = world.view().agent(pat).unwrap();
    assert_eq!((player.position(), player.facing().round()), ([7.0, 0.0, 5.0], 90.0));

    let secret = world.spawn_interest(InterestSpec::new("Secret", [0.0; 3]).label("it")).unwrap();
    world.move_interest(secret, [8.0, 0.0, 4.0]).unwrap();
    assert_eq!(world.view().interest_labelled("it").unwrap().position(), [8.0, 0.0, 4.0]);
    assert_eq!(world.use_interest(pat, secret, None), Err(Error::Refused(pique::Refusal::Ineligible)));
    assert!(world.choose(pat, 0).is_err());
    world.notify(al, secret).unwrap();
    world
        .run(&pack.compile_actions(r#"[OnTarget(Signal("hi"))]"#).unwrap(), ActionContext::agent(al).with_target(pat))
        .unwrap();
    let told: Vec<String> = run_until(&mut world, 7.0).iter().map(Event::to_string).collect();
    for line in ["Pat plays the animation pump", "Pat signals hi", "Al is done with Secret #1 (it)"] {
        assert!(told.iter().any(|event| event == line), "{line}: {told:?}");
    }

    world.set_patrol(al, [[1.0, 0.0, 3.0]]).unwrap();
    run_until(&mut world, 11.0);
    assert!(Vec3::from(world.view().agent(al).unwrap().position()).distance(Vec3::new(1.0, 0.0, 3.0)) < 0.1);
}

#[test]
fn the_games_own_light_sets_the_awareness_that_a_hud_reads() {
    struct Lit(f32);

    impl Surroundings for Lit {
        fn clear_line(&self, _: [f32; 3], _: [f32; 3]) -> bool {
            true
        }

        fn light(&self, _: [f32; 3]) -> f32 {
            self.0
        }
    }

    let pack = pack(r#"[Archetype(name: "Guard"), Archetype(name: "Thief")]"#);
    let [dark, dim, bright] = [0.1, 0.3, 1.0].map(|light| {
        let mut world = World::new(&pack, Settings::default()).unwrap();
        let [guard, thief] = [("Guard", 0.0), ("Thief", 9.0)]
            .map(|(kind, x)| world.spawn_agent(AgentSpec::new(kind, [x, 0.0, 0.0])).unwrap());
        (0..12).for_each(|_| world.step_with(&Lit(light)));
        world.view().agent(guard).unwrap().awareness_of(thief)
    });
    assert!(dark == 0.0 && 0.0 < dim && dim < 1.0 && bright == 1.0, "{dark} {dim} {bright}");
}

#[test]
fn a_level_is_prepared_only_for_a_radius_that_a_body_can_have() {
    let level = pique::Level::open(9.0, 9.0).unwrap();
    assert_eq!([0.3, 0.0, f32::NAN, 1e9].map(|radius| level.prepare(radius).is_ok()), [true, false, false, false]);
}
