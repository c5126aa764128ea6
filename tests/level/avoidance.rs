//! Bodies avoid each other and still reach their goals.

use glam::{Vec2, Vec3};
use pique_core::Random;
use pique_level::BodyEvent::{Arrived, Crowded, Stuck};
use pique_level::{Door, Driver};

use crate::scene::{Scene, at, grid, open};

const DOORWAY: [&str; 5] = ["....#....", "....#....", ".........", "....#....", "....#...."];

/// Builds two rooms of 10 by 11 m, joined by a gap of 1 m, with a crowd in each that is heading for the other.
pub fn crossing_crowds(seed: u64, each: u32, thickness: usize, gap_row: usize, mixed: bool) -> Scene {
    let wall = |row: usize| if row == gap_row { "." } else { "#" }.repeat(thickness);
    let rows: Vec<String> = (0..11).map(|row| format!("..........{}..........", wall(row))).collect();
    let (mut scene, mut random) = (Scene::new(grid(&rows)), Random::new(seed));
    let mut taken = [Vec::new(), Vec::new()];
    for index in 0..2 * each {
        let [from, to] = [0, 1].map(|end| {
            let west = (index + end) % 2 == 0;
            let draw = || at(0.5 + random.below(8) as f32, 0.5 + random.below(11) as f32);
            let mirror = |point: Vec3| if west { point } else { point.with_x(20.0 + thickness as f32 - point.x) };
            let point = std::iter::repeat_with(draw).map(mirror).find(|it| !taken[end as usize].contains(it)).unwrap();
            taken[end as usize].push(point);
            point
        });
        let [radius, speed] = if mixed { [0.2 + 0.24 * random.unit(), 0.8 + 2.0 * random.unit()] } else { [0.3, 1.4] };
        let body = scene.add_sized(from, radius as f32, Driver::BuiltIn);
        scene.bodies.go(body, to, 0.0, speed as f32);
    }
    scene
}

#[test]
fn two_crowds_both_get_through_a_doorway_one_body_wide() {
    for (each, thickness, gap_row, mixed) in [(20, 1, 5, false), (24, 1, 0, false), (20, 4, 5, false), (20, 1, 3, true)]
    {
        for seed in 0..3 {
            let mut scene = crossing_crowds(seed, each, thickness, gap_row, mixed);
            scene.finish_apart();
            assert_eq!(scene.count(Arrived), 2 * each as usize, "seed {seed}, {thickness} m thick, row {gap_row}");
        }
    }
}

#[test]
fn walkers_who_meet_head_on_pass_with_hardly_a_detour() {
    for width in [1.5, 2.0, 10.0] {
        let mut scene = Scene::new(open(12.0, width));
        let [west, east] = [1.0, 11.0].map(|x| at(x, width / 2.0));
        scene.send(west, east);
        scene.send(east, west);
        scene.finish_apart();
        assert_eq!(scene.count(Arrived), 2);
        assert!(scene.walked.iter().all(|&walked| walked < 10.8), "{width}: {:?}", scene.walked);
    }
}

#[test]
fn one_walker_backs_out_of_a_corridor_that_is_too_narrow_for_two() {
    let through = ["...######...", "............", "...######..."];
    let dead_end = ["...######", ".........", "...######"];
    for (rows, far_end) in [(through, 10.5), (dead_end, 8.5)] {
        let mut scene = Scene::new(grid(&rows));
        scene.send(at(4.5, 1.5), at(far_end, 1.5));
        scene.send(at(far_end, 1.5), at(0.5, 0.5));
        scene.finish_apart();
        assert_eq!(scene.count(Arrived), 2);
    }
}

#[test]
fn a_ring_of_walkers_crosses_its_middle() {
    let mut scene = Scene::new(open(20.0, 20.0));
    for index in 0..24 {
        let (sine, cosine) = libm::sincosf(index as f32 * std::f32::consts::TAU / 24.0);
        scene.send(at(10.0 + 6.0 * cosine, 10.0 + 6.0 * sine), at(10.0 - 6.0 * cosine, 10.0 - 6.0 * sine));
    }
    scene.finish_apart();
    assert_eq!(scene.count(Arrived), 24);
}

#[test]
fn a_guard_in_a_doorway_lets_a_walker_by_and_goes_back() {
    let mut scene = Scene::new(grid(&DOORWAY));
    let guard = scene.add(at(4.5, 2.5));
    scene.bodies.face(guard, Vec2::NEG_Y);
    scene.send(at(1.0, 2.5), at(8.0, 2.5));
    scene.finish_apart();
    scene.run(5.0);
    assert_eq!(scene.events, [(1, Arrived)]);
    assert!(scene.walked[0] > 1.0 && scene.position(guard).abs_diff_eq(at(4.5, 2.5), 2e-3));
    assert_eq!(scene.bodies.facings()[0], Vec2::NEG_Y);
}

#[test]
fn a_walker_squeezes_past_a_guard_in_the_bend_of_a_corridor() {
    let mut scene = Scene::new(grid(&["....", "###.", "###.", "....", "...."]));
    scene.add(at(3.7, 0.3));
    scene.send(at(0.5, 0.5), at(0.5, 3.5));
    scene.finish_apart();
    assert_eq!(scene.count(Arrived), 1);
}

#[test]
fn a_guard_driven_onto_the_goal_in_a_dead_end_crowds_it() {
    let mut scene = Scene::new(grid(&["......"]));
    scene.add(at(3.0, 0.5));
    scene.send(at(0.5, 0.5), at(5.5, 0.5));
    assert_eq!(scene.finish(), Crowded);
}

#[test]
fn anchored_and_hosted_bodies_are_never_moved() {
    for driver in [Driver::BuiltIn, Driver::Host] {
        let mut scene = Scene::new(grid(&DOORWAY));
        for position in [at(4.5, 2.5), at(2.0, 2.5)] {
            let body = scene.add_sized(position, 0.3, driver);
            scene.bodies.anchor(body, driver == Driver::BuiltIn);
        }
        let walker = scene.send(at(0.5, 2.5), at(8.0, 2.5));
        scene.finish_apart();
        scene.events.dedup();
        assert_eq!(scene.events, [(walker, pique_level::BodyEvent::WantsRoom(0)), (walker, Stuck)]);
        assert_eq!(scene.walked[..2], [0.0; 2]);
        assert!(scene.position(walker).x > 3.0 && scene.steps < 30 * 12);
    }
}

#[test]
fn a_walker_finds_its_way_round_a_row_of_anchored_bodies() {
    let mut scene = Scene::new(open(12.0, 12.0));
    for index in 0..5 {
        let body = scene.add(at(6.0, 4.6 + 0.7 * index as f32));
        scene.bodies.anchor(body, true);
    }
    scene.send(at(1.0, 6.0), at(11.0, 6.0));
    scene.finish_apart();
    assert_eq!(scene.count(Arrived), 1);
}

#[test]
fn a_knocked_out_body_is_walked_over() {
    let mut scene = Scene::new(grid(&DOORWAY));
    let sleeper = scene.add(at(4.5, 2.5));
    scene.bodies.set_solid(sleeper, false);
    scene.send(at(1.0, 2.5), at(8.0, 2.5));
    assert_eq!((scene.finish(), scene.walked[0], scene.steps / 2), (Arrived, 0.0, 75));
}

#[test]
fn bodies_sent_to_one_spot_stop_around_it_and_stay_still() {
    let mut scene = Scene::new(open(20.0, 20.0));
    for index in 0..12 {
        scene.send(at(1.0 + (index % 3) as f32, 4.0 + index as f32), at(12.0, 10.0));
    }
    scene.finish_apart();
    assert_eq!((scene.count(Arrived), scene.count(Crowded)), (1, 11));
    scene.run(3.0);
    let settled = scene.bodies.positions().to_vec();
    scene.run(5.0);
    assert_eq!(scene.bodies.positions(), settled);
    assert!(settled.iter().all(|position| position.distance(at(12.0, 10.0)) < 3.0), "{settled:?}");
}

#[test]
fn a_group_finds_room_around_a_goal_with_some_reach() {
    let mut scene = Scene::new(open(20.0, 20.0));
    for index in 0..4 {
        let body = scene.add(at(1.0 + index as f32, 10.0));
        scene.bodies.go(body, at(12.0, 10.0), 1.5, 1.4);
    }
    scene.finish_apart();
    assert_eq!(scene.count(Arrived), 4);
}

#[test]
fn bodies_put_on_one_spot_separate_even_in_a_corner() {
    for (count, spot) in [(2, at(5.0, 5.0)), (2, at(0.3, 0.3)), (12, at(0.5, 0.5)), (60, at(5.0, 5.0))] {
        let mut scene = Scene::new(open(10.0, 10.0));
        (0..count).for_each(|_| _ = scene.add(spot));
        scene.run(10.0);
        assert!(scene.closest() > 0.9, "{count}: {}", scene.closest());
        assert_eq!((scene.bodies.moved().count(), scene.events.len()), (0, 0));
    }
}

#[test]
fn a_giant_is_avoided_like_any_other_body() {
    let mut scene = Scene::new(open(30.0, 30.0));
    let giant = scene.add_sized(at(15.0, 15.0), 4.0, Driver::BuiltIn);
    scene.bodies.anchor(giant, true);
    scene.send(at(2.0, 15.0), at(28.0, 15.0));
    scene.finish_apart();
    assert_eq!(scene.count(Arrived), 1);
}

#[test]
fn no_one_is_shoved_through_a_shut_door() {
    let mut builder = grid(&["...#####", "........", "...#####"]);
    builder.door(Door::new("Gate", at(6.0, 1.0), at(6.0, 2.0)));
    let mut scene = Scene::new(builder);
    scene.opens_doors = false;
    let guard = scene.add(at(4.5, 1.5));
    scene.send(at(1.0, 1.5), at(7.5, 1.5));
    scene.finish_apart();
    assert!(scene.position(guard).x <= 6.0 && scene.count(Stuck) == 1);
}
