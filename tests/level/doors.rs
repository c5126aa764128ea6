//! A body asks for a shut door to be opened, goes round a locked door, and never walks through either.

use glam::Vec3;
use pique_core::Random;
use pique_core::testing::sampled;
use pique_level::BodyEvent::{Arrived, NoRoute, Stuck, WantsDoor};
use pique_level::{Door, DoorId, DoorState, Journey, LevelBuilder, LevelState};
use proptest::prelude::*;

use crate::scene::{Scene, assert_near, at, grid, open, scattered_walls, seeded};

const GATE: DoorId = DoorId(0);
const ONE_GAP: [&str; 3] = ["...#...", ".......", "...#..."];
const TWO_GAPS: [&str; 7] = ["....#....", ".........", "....#....", "....#....", "....#....", ".........", "....#...."];

fn with_door(mut builder: LevelBuilder, from: Vec3, to: Vec3) -> Scene {
    builder.door(Door::new("Gate", from, to));
    Scene::new(builder)
}

#[test]
fn a_door_seals_its_gap_however_it_is_placed() {
    let mid_cell = (at(3.5, 1.0), at(3.5, 2.0));
    let on_the_edge = (at(3.0, 2.0), at(3.0, 1.0));
    let diagonal = (at(3.0, 1.0), at(4.0, 2.0));
    let into_the_walls = (at(3.3, 0.5), at(3.6, 2.5));
    for (from, to) in [mid_cell, on_the_edge, diagonal, into_the_walls] {
        let mut scene = with_door(grid(&ONE_GAP), from, to);
        let [west, east] = [at(1.5, 1.5), at(5.5, 1.5)];
        assert!(!scene.sees(west, east) && !scene.view().can_walk_straight(west, east, 0.3));
        assert_near(scene.hears(west, east).unwrap().length, 12.0, 1e-3);
        scene.state.set_door(GATE, DoorState::Locked);
        assert_eq!((scene.trip(west, east, 0.3, 0.0).0, scene.bodies.path_counters().searches), (NoRoute, 0));
        scene.state.set_door(GATE, DoorState::Shut);
        scene.trip(west, east, 0.3, 0.0);
        assert_eq!(scene.events[1..], [(1, WantsDoor(GATE)), (1, Arrived)]);
        assert!(scene.sees(west, east) && scene.view().can_walk_straight(west, east, 0.3));
    }
}

/// A state keeps its record of which rooms are joined for as long as no lock can have changed that.
#[test]
fn a_long_history_of_locks_cuts_off_what_the_same_locks_do_afresh() {
    let rows: Vec<String> = (0..19)
        .map(|z| {
            (0..19).map(|x| if x % 4 == 3 && z % 4 != 1 || z % 4 == 3 && x % 4 != 1 { '#' } else { '.' }).collect()
        })
        .collect();
    let (mut builder, mut random, mut outcomes) = (grid(&rows), Random::new(1), [0; 2]);
    for (wall, room) in (0..4).flat_map(|wall| (0..5).map(move |room| (wall, room))) {
        let (across, along) = (4.0 * wall as f32 + 3.5, 4.0 * room as f32 + 1.0);
        builder.door(Door::new(format!("X{wall}{room}"), at(across, along), at(across, along + 1.0)));
        builder.door(Door::new(format!("Z{wall}{room}"), at(along, across), at(along + 1.0, across)));
    }
    let mut scene = Scene::new(builder);
    for _ in 0..600 {
        for _ in 0..=random.below(3) {
            scene
                .state
                .set_door(DoorId(random.below(40)), [DoorState::Locked, DoorState::Shut][random.below(2) as usize]);
        }
        let mut afresh = LevelState::new(&scene.level);
        (0..40).map(DoorId).for_each(|door| _ = afresh.set_door(door, scene.state.door(door)));
        for _ in 0..8 {
            let [x, z, to_x, to_z] = [(); 4].map(|()| 4.0 * random.below(5) as f32 + 1.5);
            let journey = Journey { from: at(x, z), to: at(to_x, to_z), within: 0.0, radius: 0.3, speed: 1.4 };
            let nearest = scene.view().nearest_if_unreachable(journey);
            assert_eq!(nearest, scene.level.view(&afresh).nearest_if_unreachable(journey));
            outcomes[usize::from(nearest.is_some())] += 1;
        }
    }
    assert!(outcomes.iter().all(|&count| count > 500), "{outcomes:?}");
}

#[test]
fn a_door_that_opens_at_once_does_not_slow_the_walker() {
    let mut scene = with_door(grid(&ONE_GAP), at(3.5, 1.0), at(3.5, 2.0));
    scene.send(at(1.0, 1.5), at(6.0, 1.5));
    scene.finish();
    assert_eq!(scene.steps, (5.0_f32 / 1.4 * 30.0).ceil() as u32);
}

#[test]
fn a_body_waits_clear_of_a_door_that_stays_shut_and_then_gives_up() {
    for avoidance in [false, true] {
        let mut scene = with_door(grid(&ONE_GAP), at(3.5, 1.0), at(3.5, 2.0));
        (scene.opens_doors, scene.settings.avoidance) = (false, avoidance);
        let (event, end, _) = scene.trip(at(1.0, 1.5), at(6.0, 1.5), 0.3, 0.0);
        assert_eq!(event, Stuck);
        assert_near(end.x, 3.2, 0.01);
    }
}

#[test]
fn locking_a_door_reroutes_only_the_walkers_whose_routes_use_it() {
    let mut scene = with_door(grid(&TWO_GAPS), at(4.5, 1.0), at(4.5, 2.0));
    let [diverted, _] = [1.5, 5.5].map(|z| scene.send(at(0.5, z), at(8.5, z)));
    scene.run(0.3);
    scene.state.set_door(GATE, DoorState::Locked);
    scene.run(0.1);
    assert_eq!(scene.bodies.path_counters().searches, 3);
    assert!(scene.bodies.route(diverted).any(|corner| corner.y > 5.0));
    scene.finish();
    assert_eq!((scene.count(Arrived), scene.events.len()), (2, 2));
}

#[test]
fn locking_the_only_door_ends_the_walk() {
    let mut scene = with_door(grid(&ONE_GAP), at(3.5, 1.0), at(3.5, 2.0));
    scene.send(at(0.5, 1.5), at(6.0, 1.5));
    scene.run(0.3);
    scene.state.set_door(GATE, DoorState::Locked);
    assert_eq!((scene.finish(), scene.steps), (NoRoute, 11));
}

#[test]
fn a_locked_door_in_the_open_is_walked_round() {
    let mut scene = with_door(open(10.0, 10.0), at(5.0, 3.0), at(5.0, 7.0));
    scene.state.set_door(GATE, DoorState::Locked);
    let (event, _, walked) = scene.trip(at(2.0, 5.0), at(8.0, 5.0), 0.3, 0.0);
    assert_eq!(event, Arrived);
    assert_near(walked, 2.0 * glam::vec2(3.0, 2.3).length(), 0.1);
}

#[test]
fn the_leaves_of_a_double_door_are_opened_as_needed() {
    let mut builder = open(10.0, 4.0);
    builder.door(Door { locked: true, ..Door::new("Left", at(5.0, 0.0), at(5.0, 2.0)) });
    builder.door(Door::new("Right", at(5.0, 2.0), at(5.0, 4.0)));
    let mut scene = Scene::new(builder);
    scene.trip(at(2.0, 1.0), at(8.0, 1.0), 0.3, 0.0);
    assert_eq!(scene.events, [(0, WantsDoor(scene.level.door_named("Right").unwrap())), (0, Arrived)]);
}

#[test]
fn in_doorway_lists_the_bodies_that_a_door_would_hit() {
    let mut scene = with_door(grid(&ONE_GAP), at(3.5, 1.0), at(3.5, 2.0));
    let [_, inside, _] = [3.1, 3.7, 5.0].map(|x| scene.add(at(x, 1.5)));
    assert_eq!(scene.bodies.in_doorway(&scene.level, GATE).collect::<Vec<_>>(), [inside]);
    scene.bodies.remove(inside);
    assert_eq!(scene.bodies.in_doorway(&scene.level, GATE).count(), 0);
    assert_eq!(scene.level.door(GATE).centre(), at(3.5, 1.5));
}

#[test]
fn a_corridor_of_three_thousand_doors_is_cut_by_one_lock() {
    let doors = sampled(3000);
    let (mut builder, end) = (open(doors as f32 + 1.0, 2.0), doors as f32);
    for x in 1..=doors {
        builder.door(Door::new(format!("{x}"), at(x as f32, 0.0), at(x as f32, 2.0)));
    }
    let mut scene = Scene::new(builder);
    scene.state.set_door(scene.level.door_named(&format!("{}", doors - 10)).unwrap(), DoorState::Locked);
    assert_eq!(scene.trip(at(0.5, 1.0), at(end + 0.5, 1.0), 0.3, 0.0).0, NoRoute);
    assert_eq!(scene.trip(at(end - 20.5, 1.0), at(end - 10.5, 1.0), 0.3, 0.0).0, Arrived);
    assert_eq!(scene.events.len(), 12);
}

proptest! {
    #![proptest_config(seeded(24))]

    /// The scene checks that no step crosses a shut door.
    #[test]
    fn randomly_placed_doors_are_never_walked_through(seed: u64, avoidance: bool) {
        let (mut builder, mut random) = (grid(&scattered_walls(seed, 14, 8)), Random::new(seed));
        for _ in 0..10 {
            let [x, z, along, across] = [28, 28, 9, 9].map(|bound| random.below(bound) as f32 / 2.0);
            let door = Door::new("", at(x, z), at(x + along + 0.5, z + across - 2.0));
            builder.door(Door { locked: random.below(2) == 0, ..door });
        }
        let mut scene = Scene::new(builder);
        scene.settings.avoidance = avoidance;
        for _ in 0..8 {
            let from = scene.level.random_standable(0.3, &mut random).unwrap();
            let to = scene.view().random_reachable(from, 20.0, 0.3, &mut random).unwrap();
            scene.send(from, to);
        }
        scene.finish();
        prop_assert_eq!((scene.count(NoRoute), scene.count(Stuck)), (0, 0));
    }
}
