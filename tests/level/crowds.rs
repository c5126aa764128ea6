//! Large crowds keep apart as small ones do, and bodies that steer less often still arrive.

use glam::{Vec2, Vec3, Vec3Swizzles};
use pique_core::{Random, Rate, Workers};
use pique_level::BodyEvent::{Arrived, Stuck};
use pique_level::{Bodies, Door, Driver, StepSettings};

use crate::avoidance::crossing_crowds;
use crate::scene::{Scene, at, grid, open, rooms};

/// Returns the smallest distance between two bodies, as a fraction of the sum of their radii.
fn closest(bodies: &Bodies) -> f32 {
    let mut discs: Vec<(Vec2, f32)> =
        (0..).zip(bodies.positions()).map(|(slot, at)| (at.xz(), bodies.radius(slot))).collect();
    discs.sort_by(|a, b| (a.0.x - a.1).total_cmp(&(b.0.x - b.1)));
    let pairs = discs.iter().enumerate().flat_map(|(index, a)| {
        discs[index + 1..].iter().take_while(|b| b.0.x - b.1 < a.0.x + a.1).map(|b| a.0.distance(b.0) / (a.1 + b.1))
    });
    pairs.fold(f32::MAX, f32::min)
}

#[test]
fn thousands_of_bodies_of_all_sizes_and_speeds_never_overlap() {
    let (mut bodies, mut random) = (Bodies::default(), Random::new(3));
    for slot in 0..5000 {
        // Multiplying by a number that is coprime to the count scatters the slots. The crowd lies across both axes.
        let place = slot * 1237 % 5000;
        let start = at((place % 71) as f32 - 35.0, (place / 71) as f32 - 35.0) * 3.0;
        let radius = if slot % 50 == 0 { 1.4 } else { 0.15 + 0.35 * random.unit() as f32 };
        let speed = if slot % 37 == 0 { 25.0 } else { 0.3 + 3.0 * random.unit() as f32 };
        bodies.insert(slot, start, Vec2::X, radius, Driver::BuiltIn);
        bodies.go(slot, start + at(random.unit() as f32 - 0.5, random.unit() as f32 - 0.5) * 60.0, 0.5, speed);
    }
    for step in 0..90 {
        bodies.step(None, Rate::default(), &Workers::Inline, StepSettings::default());
        assert!(closest(&bodies) > 0.9, "step {step}: {}", closest(&bodies));
    }
    assert!(bodies.moved().count() > 4500);
}

#[test]
fn walkers_in_rooms_keep_apart_and_keep_their_pace() {
    let (mut scene, mut random) = (Scene::new(grid(&rooms(5, 50))), Random::new(5));
    let mut goal = |scene: &Scene, from: Vec3| scene.view().random_reachable(from, 28.0, 0.3, &mut random).unwrap();
    for index in 0..144 {
        let point = at(1.5 + 4.0 * (index % 12) as f32, 1.5 + 4.0 * (index / 12) as f32);
        let start = scene.level.nearest_standable(point, 0.3, 2.0).unwrap();
        scene.send(start, goal(&scene, start));
    }
    for _ in 0..900 {
        scene.step();
        assert!(closest(&scene.bodies) > 0.9);
        for (slot, _) in scene.bodies.events().to_vec() {
            scene.bodies.go(slot, goal(&scene, scene.position(slot)), 0.3, 1.4);
        }
    }
    assert!(scene.count(Arrived) > 150 && scene.count(Stuck) == 0, "{}", scene.count(Arrived));
    assert!(scene.walked.iter().sum::<f32>() > 0.85 * 144.0 * 30.0 * 1.4);
}

#[test]
fn a_free_route_takes_the_same_steps_at_any_steering_period() {
    let walk = |period| {
        let mut builder = grid(&["..#..#...", "..#......", ".....#..."]);
        builder.door(Door::new("", at(5.5, 1.0), at(5.5, 2.0)));
        let mut scene = Scene::new(builder);
        let slot = scene.send(at(0.5, 0.5), at(8.5, 0.5));
        scene.bodies.set_steering_period(slot, period);
        let mut track = Vec::new();
        while scene.is_busy() {
            scene.step();
            track.push(scene.position(slot));
        }
        assert_eq!(scene.count(Arrived), 1);
        track
    };
    assert!([0, 2, 7, 255].into_iter().all(|period| walk(period) == walk(1)));
}

#[test]
fn walkers_who_steer_less_often_still_pass_each_other() {
    for periods in [[2, 2], [4, 4], [8, 8], [1, 8]] {
        let mut scene = Scene::new(open(12.0, 4.0));
        for (period, from) in periods.into_iter().zip([1.0, 11.0]) {
            let slot = scene.send(at(from, 2.0), at(12.0 - from, 2.0));
            scene.bodies.set_steering_period(slot, period);
        }
        scene.finish_apart();
        assert!(scene.count(Arrived) == 2 && scene.steps < 30 * 9, "{periods:?}: {}", scene.steps);
    }
}

#[test]
fn crowds_who_steer_less_often_get_through_a_doorway_and_through_no_wall() {
    for period in [2, 4, 8, 30, 255] {
        for seed in 0..2 {
            let mut scene = crossing_crowds(seed, 20, 1, 5, seed == 1);
            (0..40).for_each(|slot| scene.bodies.set_steering_period(slot, period));
            scene.finish();
            assert_eq!((scene.events.len(), scene.count(Stuck)), (40, 0), "period {period}, seed {seed}");
        }
    }
}
