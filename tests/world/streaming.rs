//! An area leaves a world as bytes, and comes back with its facts, memory and history.

use pique::{
    ActionContext, AgentSpec, Area, Body, DependentSpec, DoorSpec, Error, FactOwner, FixtureKind, InterestSpec,
    Replica, Settings, Subject, Viewpoint, World,
};
use pique_core::Random;

use crate::common::*;

const ROOM: [[f32; 3]; 2] = [[2.0, 0.0, -9.0], [20.0, 0.0, 9.0]];

fn take(world: &mut World, [from, to]: [[f32; 3]; 2]) -> Area {
    Area::from_bytes(world.take_area(from, to).unwrap().as_bytes()).unwrap()
}

#[test]
fn a_remark_is_not_made_again_whether_the_guard_or_the_hole_or_both_have_been_away() {
    for (from, to, counts) in [(2.0, 9.0, (0, 1)), (-9.0, 2.0, (1, 0)), (-9.0, 9.0, (1, 1))] {
        let (pack, mut world) = stealth_world("", Body::BuiltIn);
        world.start_recording();
        world.spawn_agent(AgentSpec::new("Guard", [0.0; 3])).unwrap();
        world.spawn_interest(InterestSpec::new("BulletHole", [3.0, 1.0, 0.0])).unwrap();
        assert_eq!(lines(&run_ticks(&mut world, 600)).len(), 1);
        let area = take(&mut world, [[from, 0.0, -9.0], [to, 0.0, 9.0]]);
        assert_eq!((area.agents().len(), area.interests().len()), counts);
        assert_eq!((1 - world.view().agents().count(), 1 - world.view().interests().count()), counts);
        check_save_and_replay(&pack, &mut world);
        world.reload(&pack).unwrap();
        world.put_back(&area).unwrap();
        assert_eq!(lines(&run_ticks(&mut world, 600)), [""; 0]);
        assert!(matches!(world.put_back(&area), Err(Error::BadValue(_))));
        check_save_and_replay(&pack, &mut world);
    }
}

const BELONGINGS: &str = r#"Facts({"note": "", "friend": Nobody}), Opinions({"debt": 0}),
    Interest(name: "Coin", lifespan: 20, facts: {"worth": 1}), Interest(name: "Key")"#;

#[test]
fn time_stands_still_for_an_area_and_its_handles_are_good_again() {
    let (pack, mut world) = stealth_world(BELONGINGS, Body::BuiltIn);
    let abe =
        world.spawn_agent(AgentSpec::new("Guard", [5.0, 0.0, 0.0]).fact("note", "only said at run time")).unwrap();
    let wren = world.spawn_agent(AgentSpec::new("Thief", [8.0, 0.0, 0.0])).unwrap();
    let [coin, key] =
        ["Coin", "Key"].map(|name| world.spawn_interest(InterestSpec::new(name, [6.0, 0.0, 0.0])).unwrap());
    world.set_fact(FactOwner::Interest(coin), "worth", 5.0).unwrap();
    world.add_dependent(DependentSpec::new("moth", Subject::Agent(abe))).unwrap();
    let mut context = ActionContext::agent(abe).with_target(wren);
    context.source = Some(key);
    let actions = r#"[PickUp, Set("self.friend", "target"), Set("opinion.debt", 3), After(5, Signal("late"))]"#;
    world.run(&pack.compile_actions(actions).unwrap(), context).unwrap();
    run_ticks(&mut world, 60);
    let describe = |world: &World| {
        let (view, abe) = (world.view(), world.view().agent(abe).unwrap());
        let (facts, enemies): (Vec<_>, Vec<_>) =
            (["note", "friend"].map(|name| abe.fact(name)).into(), abe.enemies().iter().map(|it| it.subject).collect());
        let things = (
            view.interest(coin).unwrap().fact("worth"),
            view.interest(key).unwrap().carrier(),
            view.dependents().count(),
        );
        format!(
            "{facts:?} {enemies:?} {} {:?} {:?} {things:?}",
            abe.alert(),
            abe.position(),
            abe.opinion_of(wren, "debt")
        )
    };
    let before = describe(&world);
    assert!(before.contains("Combat"), "{before}");

    let area = take(&mut world, ROOM);
    assert_eq!((area.agents(), world.set_tag(abe, "Guard", true)), (&[abe][..], Err(Error::StaleAgent)));
    world.set_pose(wren, [-90.0, 0.0, 0.0], 0.0).unwrap();
    let other = world.spawn_agent(AgentSpec::new("Civilian", [-50.0, 0.0, 0.0])).unwrap();
    assert!(of_kind(&run_ticks(&mut world, 3000), "signal").is_empty() && other != abe);
    let mut world = World::load(&pack, &world.save(), Settings::default()).unwrap();
    world.put_back(&area).unwrap();
    assert_eq!(describe(&world), before);
    let (now, events) = (world.tick(), run_ticks(&mut world, 600));
    let ticks_until = |text: &str| events.iter().find(|event| event.to_string().contains(text)).unwrap().tick - now;
    assert_eq!([ticks_until("signals late"), ticks_until("expired")], [90, 540]);
}

#[test]
fn a_door_that_is_streamed_with_its_area_keeps_what_is_bound_to_it_unless_it_has_shut() {
    for (state, count) in [(pique::DoorState::Open, 1), (pique::DoorState::Shut, 0)] {
        let (_, mut world) = stealth_world("", Body::BuiltIn);
        let wren = world.spawn_agent(AgentSpec::new("Thief", [-50.0, 0.0, 0.0])).unwrap();
        let door = DoorSpec::new("cellar", [5.0, 0.0, 0.0]).on_open("DoorOpened");
        world.add_door(door.clone()).unwrap();
        world.set_door("cellar", true, Some(wren)).unwrap();
        let area = take(&mut world, ROOM);
        world.remove_fixture(FixtureKind::Door, "cellar").unwrap();
        world.add_door(door.state(state)).unwrap();
        world.put_back(&area).unwrap();
        world.spawn_agent(AgentSpec::new("Guard", [0.0; 3])).unwrap();
        assert_eq!(of_kind(&run_ticks(&mut world, 300), "door_requested").len(), count);
    }
}

#[test]
fn an_area_is_fitted_to_a_patched_pack_and_a_damaged_or_foreign_one_is_refused() {
    let (_, mut world) = stealth_world(&format!(r#"{BELONGINGS}, Archetype(name: "Cat")"#), Body::BuiltIn);
    for archetype in ["Cat", "Guard"] {
        let agent = world.spawn_agent(AgentSpec::new(archetype, [5.0, 0.0, 0.0])).unwrap();
        world.spawn_interest(InterestSpec::new("Key", [0.0; 3]).attach(agent)).unwrap();
    }
    world.spawn_interest(InterestSpec::new("Coin", [5.0, 0.0, 0.0])).unwrap();
    let area = take(&mut world, ROOM);
    let (patched, mut other) = stealth_world(r#"Interest(name: "Key")"#, Body::BuiltIn);
    assert!(other.put_back(&area).unwrap_err().to_string().contains("not out of this world"));
    assert!(Area::from_bytes(&area.as_bytes()[..40]).unwrap_err().to_string().contains("cut short"));
    assert!(Area::from_bytes(world.save().as_bytes()).unwrap_err().to_string().contains("not a Pique area"));
    world.reload(&patched).unwrap();
    world.step();
    world.put_back(&area).unwrap();
    let reports = diagnostics_of(&mut world, 30);
    assert!(["`Cat`", "`Coin`", "`note`"].iter().all(|name| reports.contains(name)), "{reports}");
    assert_eq!((world.view().agents().count(), world.view().interests().count()), (1, 1));
    world.reload(&patched).unwrap();
}

/// Every scenario of three packs is streamed and handed over at random, while a twin is loaded afresh before each change.
#[test]
fn streaming_at_any_moment_leaves_a_world_that_saves_loads_and_can_be_observed() {
    let mut taken = 0;
    for pack in [content("stealth"), fixture("people"), fixture("places")] {
        for (scenario, seed) in pack.scenarios().iter().zip(0..) {
            let (mut world, mut random, mut replica) = (world_of(scenario), Random::new(seed), Replica::default());
            let faction = world.view().agents().next().map(|agent| Viewpoint::Faction(agent.faction().into()));
            let observer =
                world.add_observer(faction.filter(|_| seed % 2 == 0).unwrap_or(Viewpoint::Spectator)).unwrap();
            let mut out: Vec<Area> = Vec::new();
            for _ in 0..8 {
                let mut twin = World::load(&pack, &world.save(), scenario.settings()).unwrap();
                if !out.is_empty() && random.below(3) > 0 {
                    let area = out.swap_remove(random.below(out.len() as u32) as usize);
                    [&mut world, &mut twin].into_iter().for_each(|world| world.put_back(&area).unwrap());
                } else {
                    let x = random.below(12) as f32;
                    let corners = [[x, 0.0, -99.0], [x + 1.0 + random.below(12) as f32, 0.0, 99.0]];
                    out.push(take(&mut world, corners));
                    taken += take(&mut twin, corners).agents().len();
                }
                let handed =
                    world.view().agents().nth(random.below(4) as usize).map(|agent| (agent.id(), agent.body()));
                for ((id, body), world) in handed.into_iter().cycle().zip([&mut world, &mut twin]) {
                    world.set_body(id, if body == Body::Host { Body::BuiltIn } else { Body::Host }).unwrap();
                }
                for _ in 0..random.below(70) {
                    assert_eq!(run_ticks(&mut world, 1), run_ticks(&mut twin, 1), "{}", scenario.name());
                    world.update_for(observer).unwrap().into_iter().for_each(|update| replica.apply(update).unwrap());
                }
                assert_eq!(world.state_hash(), twin.state_hash(), "{}", scenario.name());
            }
        }
    }
    assert!(taken > 100);
}

#[test]
fn personal_hostility_stands_still_while_its_holder_is_away() {
    let pack = pack(r#"[Archetype(name: "A")]"#);
    let mut world = World::new(&pack, Settings::default()).unwrap();
    let [abe, bo] = [5.0, 30.0].map(|x| world.spawn_agent(AgentSpec::new("A", [x, 0.0, 0.0])).unwrap());
    world.run(&pack.compile_actions("[TreatAsEnemy(3)]").unwrap(), ActionContext::agent(abe).with_target(bo)).unwrap();
    run_ticks(&mut world, 30);
    let area = take(&mut world, ROOM);
    run_ticks(&mut world, 300);
    world.reload(&pack).unwrap();
    world.put_back(&area).unwrap();
    for (ticks, is_hostile) in [(55, true), (10, false)] {
        run_ticks(&mut world, ticks);
        assert_eq!(world.why(abe, pique::Question::Enemy(bo)).unwrap().holds, is_hostile);
    }
}

#[test]
fn the_slots_of_what_a_patch_has_removed_are_used_again() {
    let [before, after] = [r#"[Archetype(name: "Cat"), Interest(name: "Coin")]"#, "[]"].map(pack);
    let mut world = World::new(&before, Settings::default()).unwrap();
    let sizes = [(); 6].map(|()| {
        world.reload(&before).unwrap();
        world.spawn_agent(AgentSpec::new("Cat", [5.0, 0.0, 0.0])).unwrap();
        world.spawn_interest(InterestSpec::new("Coin", [5.0, 0.0, 0.0])).unwrap();
        let area = take(&mut world, ROOM);
        world.reload(&after).unwrap();
        world.put_back(&area).unwrap();
        run_ticks(&mut world, 130);
        world.save().as_bytes().len()
    });
    assert!(sizes[5] <= sizes[1], "{sizes:?}");
}
