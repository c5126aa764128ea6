//! An observer is sent all that its side can perceive and nothing else, whoever else is watching.

use std::collections::BTreeSet;

use glam::{Vec2, Vec3, Vec3Swizzles};
use pique::{
    AgentSpec, Body, DependentSpec, Entity, EntityKind, InterestSpec, Level, ObserverId, Replica, Settings, Subject,
    Surroundings, Update, Viewpoint, Visibility, World,
};
use pique_core::testing::sampled;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::common::{content, pack, world_of};

const DEFINITIONS: &str = r#"Tags(["Hurt"]), Facts({"health": 9}),
    Archetype(name: "Red", sight: (range: 9)), Archetype(name: "Blue", sight: (range: 9)),
    Interest(name: "Crate", senses: [Nearby(range: 4)], reuse: After(1), after_use: [Spawn(interest: "Clatter")], roles: [
        (name: "Porter", approach: (within: 1), interact: (seconds: 0.5), on_interact: [Say("Hup."), AddTag("Hurt"), Set("self.health", "self.health - 1")])]),
    Interest(name: "Clatter", tangible: false, priority: 5, lifespan: 0.5, senses: [Sound(range: 5)], roles: [(name: "Ear", react: (seconds: 0.3))]),"#;

fn config() -> Config {
    Config {
        cases: sampled(12),
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        max_shrink_iters: 0,
        ..Config::default()
    }
}

/// Two rooms and a door between them, with a third room beyond that nothing can see into or hear from.
pub fn skirmish(seed: u64) -> World {
    let pack = pack(&format!(
        r#"[{DEFINITIONS} Scenario(name: "s", seconds: 9, seed: {seed}, level: Open(size: (40, 14)),
        obstacles: [Wall(from: (12, 0, 0), to: (13, 0, 6)), Wall(from: (12, 0, 8), to: (13, 0, 14)), Wall(from: (26, 0, 0), to: (28, 0, 14))],
        doors: [(name: "door", from: (12.5, 0, 6), to: (12.5, 0, 8))], lights: [(name: "lamp", at: (6, 2, 6), range: 5)],
        script: [(time: 2, run: [LightOff("lamp")]), (every: 3, run: [CloseDoor("door")])])]"#
    ));
    let mut world = world_of(&pack.scenarios()[0]);
    populate(&mut world, seed, |_| {});
    world
}

/// `between` is called before each spawn.
fn populate(world: &mut World, seed: u64, mut between: impl FnMut(&mut World)) {
    for index in 0..10u64 {
        between(world);
        let hash = (seed.wrapping_add(index)).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 40;
        let at = [(hash % 10) as f32 + if index % 3 == 0 { 14.5 } else { 1.0 }, 0.0, 1.0 + index as f32 * 1.3];
        if index < 3 {
            world.spawn_interest(InterestSpec::new("Crate", at)).unwrap();
            continue;
        }
        let spec = AgentSpec::new(["Red", "Blue"][index as usize % 2], at).name(&format!("n{index}")).wander(9.0);
        let owner = Subject::Agent(world.spawn_agent(spec).unwrap());
        if index % 3 == 0 {
            let moon = world.add_dependent(DependentSpec::new("moon", owner).orbit(0.9, 1.3)).unwrap();
            world.add_dependent(DependentSpec::new("spark", Subject::Dependent(moon)).orbit(0.2, 0.4)).unwrap();
        }
    }
}

fn red() -> Viewpoint {
    Viewpoint::Faction("Red".into())
}

/// Steps, with someone despawning on the way, and gives each tick's bytes.
fn stream(
    world: &mut World,
    observer: ObserverId,
    ticks: u64,
    mut interfere: impl FnMut(&mut World),
) -> Vec<Option<Vec<u8>>> {
    let step = |_| {
        if let Some(id) = world.view().agent_named("n9").map(|it| it.id()).filter(|_| world.tick() == 150) {
            world.despawn(id).unwrap();
        }
        interfere(world);
        world.step();
        world.update_for(observer).unwrap().map(Update::to_bytes)
    };
    (0..ticks).map(step).collect()
}

fn follow(replica: &mut Replica, world: &World, observer: ObserverId) {
    if let Some(update) = world.update_for(observer).unwrap() {
        replica.apply(&Update::from_bytes(&update.to_bytes()).unwrap()).unwrap();
    }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn a_replica_equals_the_servers_view_at_every_tick(seed: u64, joins_at in 0..60u64) {
        let mut world = skirmish(seed);
        let (mut clients, mut kinds) = (Vec::new(), BTreeSet::new());
        let scout = world.view().agent_named("n9").unwrap().id();
        for tick in 0..240 {
            if tick == joins_at {
                let viewpoints = [red(), Viewpoint::Agent(scout), Viewpoint::Spectator];
                clients.extend(viewpoints.map(|it| (world.add_observer(it).unwrap(), Replica::default())));
            } else if tick == 150 {
                world.despawn(scout).unwrap();
            }
            world.step();
            for (observer, replica) in &mut clients {
                follow(replica, &world, *observer);
                let (subjects, seen): (Vec<_>, Vec<Entity>) = world.observed(*observer).unwrap().unzip();
                prop_assert_eq!(replica.entities(), &seen[..]);
                for (subject, entity) in subjects.into_iter().zip(&seen) {
                    kinds.insert(entity.id().kind);
                    prop_assert!(entity.owner().is_none_or(|owner| replica.entity(owner).is_some()));
                    let Some(Subject::Agent(id)) = subject else { continue };
                    let agent = world.view().agent(id).unwrap();
                    prop_assert_eq!((entity.name(), entity.position()), (agent.name(), agent.position()));
                    let is_true = entity.tags().eq(agent.tags()) && entity.facts().map(|it| it.1.clone()).eq(agent.facts().map(|it| it.1));
                    prop_assert_eq!((is_true, entity.facts().count() > 0), (!entity.is_placeholder(), !entity.is_placeholder()));
                }
            }
        }
        prop_assert_eq!(kinds.len(), 5);
    }

    #[test]
    fn other_observers_change_no_byte(seed: u64, joins_at in 0..40u64, others in prop::collection::vec((0..200u64, 0..4u8), 1..20)) {
        let [alone, crowded] = [&[][..], &others].map(|others| {
            let (mut world, mut present) = (skirmish(seed), Vec::new());
            let mut interfere = |world: &mut World| {
                let now = world.tick();
                for &(_, kind) in others.iter().filter(|other| other.0 % if other.1 == 0 { 20 } else { 200 } == now) {
                    match kind {
                        3 => { if let Some(id) = present.pop() { world.remove_observer(id).unwrap(); } }
                        _ => present.insert(0, world.add_observer([red(), Viewpoint::Faction("Blue".into()), Viewpoint::Spectator][kind as usize].clone()).unwrap()),
                    }
                }
            };
            for _ in 0..joins_at {
                interfere(&mut world);
                world.step();
            }
            let observer = world.add_observer(red()).unwrap();
            (stream(&mut world, observer, 200, interfere), world.state_hash())
        });
        prop_assert!(alone == crowded);
    }

    #[test]
    fn what_a_side_cannot_perceive_changes_no_byte(seed: u64, busy in 1..30u64) {
        let [plain, haunted] = [false, true].map(|is_haunted| {
            let mut world = skirmish(seed);
            // Slots, instance numbers and dependents' numbers all shift.
            let haunt = |world: &mut World| {
                if is_haunted && world.tick().is_multiple_of(busy) {
                    let lurker = world.view().agents().find(|it| it.position()[0] > 28.0).map(|it| it.id());
                    if let Some(id) = lurker.filter(|_| world.tick() % 3 == 1) { world.despawn(id).unwrap(); }
                    let id = world.spawn_agent(AgentSpec::new("Blue", [37.0, 0.0, 7.0]).wander(2.0)).unwrap();
                    world.add_dependent(DependentSpec::new("moon", Subject::Agent(id))).unwrap();
                    world.spawn_interest(InterestSpec::new("Crate", [36.0, 0.0, 5.0])).unwrap();
                }
            };
            haunt(&mut world);
            let observer = world.add_observer(red()).unwrap();
            let bytes = stream(&mut world, observer, 200, |world| {
                haunt(world);
                if world.tick() == 40 {
                    world.spawn_interest(InterestSpec::new("Crate", [6.0, 0.0, 7.0])).unwrap();
                }
            });
            (bytes, world.view().interests().map(|it| it.id()).max())
        });
        prop_assert!(plain.0 == haunted.0 && plain.1 != haunted.1);
    }
}

#[test]
fn each_player_sees_the_missiles_exactly_when_they_are_in_view() {
    let mut world = world_of(content("arena").scenario("missiles").unwrap());
    let mut clients =
        ["tide", "ember", "booth07"].map(|name| (world.observer_named(name).unwrap(), Replica::default()));
    let mut ticks_with_placeholder = 0;
    for _ in 0..=600 {
        world.step();
        clients.iter_mut().for_each(|(observer, replica)| follow(replica, &world, *observer));
        let vesper = Vec3::from(world.view().agent_named("Vesper").unwrap().position());
        let turn = (world.tick() - 1) as f32 / 30.0 * std::f32::consts::TAU;
        for (name, radius, angle) in [("wide", 1.9, turn / 2.0), ("far", -1.9, turn / 2.0), ("close", 0.4, turn)] {
            let place = vesper.xz() + Vec2::new(libm::cosf(angle), libm::sinf(angle)) * radius;
            for ((_, replica), sees_all) in clients.iter().zip([false, true, true]) {
                let held = replica.entities().iter().find(|it| it.name() == name && !it.is_placeholder());
                // Odile looks along z = 8, which is just where the wall ends.
                if (place.y - 8.0).abs() > 0.01 {
                    assert_eq!(held.is_some(), sees_all || place.y > 8.0, "{name} at tick {}", world.tick());
                }
                let Some(missile) = held else { continue };
                let owner = replica.entity(missile.owner().unwrap()).unwrap();
                assert!(
                    Vec3::from(missile.position()).xz().distance(place) < 1e-3
                        && owner.position() == <[f32; 3]>::from(vesper)
                );
                ticks_with_placeholder += u32::from(owner.is_placeholder());
            }
        }
    }
    assert!(ticks_with_placeholder > 50);
}

/// A red guard at the origin who looks along +X, and a replica of his side.
fn sentry(settings: Settings) -> (World, ObserverId, Replica) {
    let mut world = World::new(&pack(&format!("[{DEFINITIONS}]")), settings).unwrap();
    world.spawn_agent(AgentSpec::new("Red", [1.0, 0.0, 1.0]).name("Abe").body(Body::Host)).unwrap();
    let observer = world.add_observer(red()).unwrap();
    (world, observer, Replica::default())
}

fn step_and_describe(world: &mut World, observer: ObserverId, replica: &mut Replica) -> Vec<String> {
    world.step();
    follow(replica, world, observer);
    let events = replica.events().iter().filter(|event| event.tick + 1 == world.tick());
    events.filter(|event| !matches!(event.kind.name(), "saw" | "lost")).map(ToString::to_string).collect()
}

#[test]
fn the_game_reveals_and_hides_and_what_is_hidden_causes_no_traffic() {
    let (mut world, observer, mut replica) = sentry(Settings::default());
    let spy = world.spawn_agent(AgentSpec::new("Blue", [-20.0, 0.0, 1.0]).body(Body::Host)).unwrap();
    assert_eq!(step_and_describe(&mut world, observer, &mut replica), ["Abe comes into view at (1, 0, 1)"]);
    world.set_visibility(red(), Subject::Agent(spy), Visibility::Revealed).unwrap();
    assert_eq!(step_and_describe(&mut world, observer, &mut replica), ["Blue comes into view at (-20, 0, 1)"]);
    let id = replica.entities().iter().find(|it| it.name() == "Blue").unwrap().id();
    world
        .set_visibility(red(), Subject::Agent(spy), Visibility::Hidden)
        .and(world.set_pose(spy, [5.0, 0.0, 1.0], 0.0))
        .unwrap();
    assert_eq!(step_and_describe(&mut world, observer, &mut replica), ["Blue passes out of view"]);
    assert_eq!(
        replica.last_known().map(|(it, tick)| (it.position(), tick)).collect::<Vec<_>>(),
        [([-20.0, 0.0, 1.0], 1)]
    );
    world.set_tag(spy, "Hurt", true).unwrap();
    world.step();
    assert_eq!(world.update_for(observer), Ok(None));
    world.set_visibility(red(), Subject::Agent(spy), Visibility::Sensed).unwrap();
    step_and_describe(&mut world, observer, &mut replica);
    assert!(replica.entity(id).unwrap().tags().eq(["Hurt"]) && replica.last_known().count() == 0);
    world.set_pose(spy, [-20.0, 0.0, 1.0], 0.0).unwrap();
    (0..30).for_each(|_| drop(step_and_describe(&mut world, observer, &mut replica)));
    world.despawn(spy).unwrap();
    world.step();
    assert_eq!((world.update_for(observer), replica.last_known().count()), (Ok(None), 1));
}

#[test]
fn a_sound_is_heard_round_a_corner_without_its_cause_and_a_late_joiner_gets_no_old_barks() {
    let level = Level::grid(&["..#..", "..#..", "....."], 1.0).unwrap();
    let mut settings = Settings::default();
    settings.level = Some(level);
    let (mut world, observer, mut replica) = sentry(settings);
    let spy = world.spawn_agent(AgentSpec::new("Blue", [3.5, 0.0, 0.5]).name("Spy")).unwrap();
    step_and_describe(&mut world, observer, &mut replica);
    world.spawn_interest(InterestSpec::new("Clatter", [90.0, 0.0, 0.5])).unwrap();
    world.spawn_interest(InterestSpec::new("Clatter", [3.5, 0.0, 0.5]).cause(spy)).unwrap();
    let late = world.add_observer(Viewpoint::Spectator).unwrap();
    let told = step_and_describe(&mut world, observer, &mut replica);
    assert!(told.contains(&"Clatter #1 is heard from (3.5, 0, 0.5)".to_owned()), "{told:?}");
    assert!(told.contains(&"Abe joins Clatter #1 as Ear".to_owned()) && !told.concat().contains("Spy"));
    let mut spectator = Replica::default();
    follow(&mut spectator, &world, late);
    assert_eq!(spectator.entities().iter().filter(|it| it.id().kind == EntityKind::Interest).count(), 2);
    assert!(spectator.events().iter().all(|event| !matches!(event.kind.name(), "spawned" | "heard")));
}

#[test]
fn the_games_own_walls_hide_things_through_the_trait_and_in_batches() {
    struct Wall;
    impl Surroundings for Wall {
        fn clear_line(&self, _: [f32; 3], to: [f32; 3]) -> bool {
            to[0] < 6.0
        }
    }
    for batch_rays in [false, true] {
        let mut settings = Settings::default();
        settings.batch_rays = batch_rays;
        let (mut world, observer, mut replica) = sentry(settings);
        for (name, x) in [("Near", 5.0), ("Walled", 7.0)] {
            world.spawn_agent(AgentSpec::new("Blue", [x, 0.0, 1.0]).name(name)).unwrap();
        }
        for _ in 0..2 {
            if batch_rays {
                world.step()
            } else {
                world.step_with(&Wall)
            }
            let answers: Vec<_> = world.rays().map(|ray| Wall.clear_line(ray.from, ray.to).then_some(1.0)).collect();
            world.answer_rays(&answers).unwrap();
            follow(&mut replica, &world, observer);
        }
        assert_eq!(replica.entities().iter().map(Entity::name).collect::<BTreeSet<_>>(), ["Abe", "Near"].into());
    }
}

/// What the red side hears and is signalled, where it sees `Near` and a wall hides `Far`.
fn overheard(definitions: &str, script: &str) -> Vec<String> {
    let text = format!(
        r#"[{definitions} Archetype(name: "Red", player: true), Archetype(name: "Blue", rules: ["V"]),
        Scenario(name: "s", seconds: 4, level: Open(size: (20, 12)), obstacles: [Wall(from: (8, 0, 0), to: (9, 0, 5))],
        agents: [(name: "Red", archetype: "Red", at: (2, 0, 6)), (name: "Near", archetype: "Blue", at: (11, 0, 7)), (name: "Far", archetype: "Blue", at: (11, 0, 3))],
        observers: [(name: "red", faction: "Red")], script: [{script}])]"#
    );
    let script = "A: Hm.\n[if {B.present}]\n    A: Cover me, {B}.\n[endif]\n";
    let pack = pique::Pack::from_files([("p.ron", text.as_str()), ("chat.sud", script)], &Default::default()).unwrap();
    let (mut world, mut replica, mut told) = (world_of(&pack.scenarios()[0]), Replica::default(), Vec::new());
    let observer = world.observer_named("red").unwrap();
    for _ in 0..120 {
        step_and_describe(&mut world, observer, &mut replica);
        for event in replica.events().iter().filter(|event| event.tick + 1 == world.tick()) {
            match &event.kind {
                pique::EventKind::Said { text, .. } => told.push(text.to_string()),
                pique::EventKind::Signal { at, .. } | pique::EventKind::Heard { at, .. } => {
                    told.push(format!("{at:?}"))
                }
                _ => {}
            }
        }
    }
    told
}

#[test]
fn no_signal_branch_script_or_order_of_sounds_gives_away_what_is_hidden() {
    let rules = |rules: &str| format!(r#"Rules(name: "V", situations: [(name: "S", rules: [{rules}])]),"#);
    let raise = r#"(agent: "Near", run: [Situation("S")])"#;
    assert_eq!(
        overheard(&rules(""), r#"(agent: "Far", target: "Red", run: [OnTarget(Signal("hit"))])"#),
        ["[2.0, 0.0, 6.0]"]
    );
    assert_eq!(overheard(&rules(r#"(run: [IfElse("present(ally)", Say("We."), Say("I."))])"#), raise), [""; 0]);
    assert_eq!(
        overheard(&rules(r#"(when: "present(ally)", run: [Later(Say("We."))]), (run: [Later(Say("I."))])"#), raise),
        ["I."]
    );
    let chat = r#"Interest(name: "Chat", senses: [Nearby(range: 9)], conversation: "chat", roles: [(name: "A", interact: (seconds: 3)), (name: "B")]),"#;
    assert_eq!(overheard(&(rules("") + chat), r#"(at: (11, 0, 8), run: [Spawn(interest: "Chat")])"#), ["Hm."]);
    let hum = rules("")
        + r#"Interest(name: "Hum", users: Players, senses: [Sound(range: 3, every: 1)]), Interest(name: "Dust", lifespan: 0.6),"#;
    let hums = r#"(time: 0.3, at: (1, 0, 6), run: [Spawn(interest: "Hum")]), (time: 1.3, at: (3, 0, 6), run: [Spawn(interest: "Hum")]),"#;
    assert_eq!(
        overheard(&hum, hums),
        overheard(&hum, &format!(r#"(at: (19, 0, 1), run: [Spawn(interest: "Dust")]), {hums}"#))
    );
}
