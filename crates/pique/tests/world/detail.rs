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
fn the_games_word_comes_before_the_distance() {
    let mut world = world_of(&pack(&text(300.0)).scenarios()[0]);
    let id = guard(&world).id();
    world.set_detail(id, Some(Detail::Reduced)).unwrap();
    run_until(&mut world, 3.0);
    assert_eq!(guard(&world).detail(), Detail::Reduced);
    world.set_detail(id, None).unwrap();
    assert_eq!(guard(&world).detail(), Detail::Low);
}
