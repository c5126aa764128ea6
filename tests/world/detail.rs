//! Far from the players an agent looks and polls less often. Its timers stay exact, and it misses no sound.

use pique::{Detail, Event, World};

use crate::common::{of_kind, pack, run_until, world_of};
use crate::saves::cut;

/// A guard who watches a thief, and hears a bell at odd times, with a player some way off.
fn text(player_x: f32) -> String {
    format!(
        r#"[Archetype(name: "Guard"), Archetype(name: "Thief", sight: (range: 0), hearing: 0), Archetype(name: "Hero", faction: "Guard", player: true),
        Interest(name: "Bell", tangible: false, lifespan: 0, senses: [Sound(range: 9)], roles: [
            (name: "Ear", interact: (seconds: 0.7, until: "time > 99"), conclude: (seconds: 0.1))]),
        Scenario(name: "s", seconds: 20, level: Open(size: (400, 20)), detail: (reduced: 40, low: 100),
            agents: [(name: "G", archetype: "Guard", at: (5, 0, 5)), (name: "T", archetype: "Thief", at: (9, 0, 5)), (name: "H", archetype: "Hero", at: ({player_x}, 0, 15))],
            script: [(time: 2, every: 1.37, at: (7, 0, 5), run: [Spawn(interest: "Bell")])])]"#
    )
}

fn guard(world: &World) -> pique::AgentView<'_> {
    world.view().agent_named("G").unwrap()
}

#[test]
fn distance_lowers_the_work_and_changes_no_timer_and_no_sound() {
    let [near, middle, far] = [30.0, 90.0, 300.0].map(|x| {
        let pack = pack(&text(x));
        let mut world = world_of(&pack.scenarios()[0]);
        let (mut events, rays) = (run_until(&mut world, 2.0), world.counters().rays);
        world = cut(&pack, &world);
        events.extend(run_until(&mut world, 20.0));
        assert_eq!((of_kind(&events, "saw").len(), of_kind(&events, "perceived").len()), (1, 14));
        let bells: Vec<Event> = events.into_iter().filter(|event| event.interest.is_some()).collect();
        (guard(&world).detail(), world.counters().rays - rays, bells)
    });
    assert_eq!([near.0, middle.0, far.0], [Detail::Full, Detail::Reduced, Detail::Low]);
    assert_eq!([middle.1 * 3, far.1 * 10], [near.1; 2]);
    assert!(near.2 == middle.2 && near.2 == far.2);
}

#[test]
fn a_level_of_detail_set_by_the_game_overrides_distance() {
    let mut world = world_of(&pack(&text(300.0)).scenarios()[0]);
    let id = guard(&world).id();
    world.set_detail(id, Some(Detail::Reduced)).unwrap();
    run_until(&mut world, 3.0);
    assert_eq!(guard(&world).detail(), Detail::Reduced);
    world.set_detail(id, None).unwrap();
    assert_eq!(guard(&world).detail(), Detail::Low);
}

#[test]
fn a_crowded_memory_keeps_what_matters_and_notices_nothing_twice() {
    let pack = crate::common::pack(
        r#"[Archetype(name: "Guard", memory: 8),
        Interest(name: "Junk", senses: [Nearby(range: 2)], roles: [(name: "R", min: 9)]),
        Interest(name: "Task", priority: 1, senses: [Nearby(range: 2)], roles: [(name: "R", min: 2)])]"#,
    );
    for detail in [Detail::Full, Detail::Low] {
        let mut world = pique::World::new(&pack, pique::Settings::default()).unwrap();
        let place = |world: &mut pique::World, name: &str, x: f32| {
            world.spawn_interest(pique::InterestSpec::new(name, [x, 0.0, 0.0])).unwrap()
        };
        let abe = world.spawn_agent(pique::AgentSpec::new("Guard", [0.0; 3]).body(pique::Body::Host)).unwrap();
        world.set_detail(abe, Some(detail)).unwrap();
        place(&mut world, "Task", 0.0);
        (0..600).for_each(|index| _ = place(&mut world, "Junk", if index < 300 { 10.0 } else { 20.0 }));
        let mut counts = std::collections::BTreeMap::<&str, u32>::new();
        for tick in 0..900 {
            match tick {
                59 | 119 => world.set_pose(abe, [(tick + 1) as f32 / 6.0, 0.0, 0.0], 0.0).unwrap(),
                200 => _ = world.spawn_agent(pique::AgentSpec::new("Guard", [0.0; 3])).unwrap(),
                _ => {}
            }
            world.step();
            world.events().iter().for_each(|event| *counts.entry(event.kind.name()).or_default() += 1);
        }
        assert_eq!((counts["perceived"], counts["completed"]), (602, 1), "{detail:?}");
    }
}
