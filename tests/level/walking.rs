//! A body walks at its speed to where it was sent, and says how the walk ended.

use glam::{Vec2, Vec3};
use pique_core::{Rate, Workers};
use pique_level::BodyEvent::{Arrived, NoRoute, Stuck};
use pique_level::{Bodies, Driver, StepSettings};

use crate::scene::{Scene, assert_near, at, grid, open};

const HAIRPIN: [&str; 4] = ["..#..", "..#..", "..#..", "....."];

#[test]
fn a_body_starts_at_once_and_keeps_its_speed_round_corners() {
    let mut scene = Scene::new(grid(&HAIRPIN));
    let body = scene.send(at(1.7, 0.5), at(3.3, 0.5));
    scene.step();
    assert!(scene.position(body).abs_diff_eq(at(1.7, 0.5 + 1.4 / 30.0), 1e-3));
    assert!(scene.bodies.facings()[0].abs_diff_eq(Vec2::Y, 1e-3));
    assert_near(scene.bodies.velocities()[0].length(), 1.4, 1e-4);
    assert_eq!(scene.finish(), Arrived);
    assert_eq!(scene.steps, ((2.8_f32 + 1.6 + 2.8) / 1.4 * 30.0).ceil() as u32);
    assert_eq!(scene.position(body), at(3.3, 0.5));
    scene.step();
    assert_eq!((scene.bodies.velocities()[0], scene.events.len()), (Vec2::ZERO, 1));
}

#[test]
fn with_no_level_paths_are_straight_and_keep_their_height() {
    let mut bodies = Bodies::default();
    bodies.insert(7, Vec3::new(-30.0, 2.0, 0.0), Vec2::X, 0.3, Driver::BuiltIn);
    bodies.go(7, at(0.0, -40.0), 0.0, 10.0);
    (0..75).for_each(|_| bodies.step(None, Rate::default(), &Workers::Inline, StepSettings::default()));
    assert!(bodies.positions()[7].abs_diff_eq(Vec3::new(-15.0, 2.0, -20.0), 1e-2));
    assert!(bodies.is_going(7) && !bodies.contains(6));
}

#[test]
fn a_body_stops_as_soon_as_it_is_near_enough_but_not_through_a_wall() {
    let (event, end, _) = Scene::new(open(20.0, 5.0)).trip(at(1.0, 1.0), at(15.0, 1.0), 0.3, 2.0);
    assert_eq!(event, Arrived);
    assert!((13.0..13.11).contains(&end.x), "{end}");
    let (event, end, _) = Scene::new(grid(&HAIRPIN)).trip(at(1.5, 0.5), at(3.5, 0.5), 0.3, 2.5);
    assert_eq!(event, Arrived);
    assert!(end.x > 3.0, "{end}");
}

#[test]
fn a_goal_on_or_in_a_wall_is_reached_from_its_own_side() {
    let mut scene = Scene::new(grid(&HAIRPIN));
    for (goal, within) in [(Vec3::new(3.0, 1.4, 0.5), 0.0), (at(2.9, 0.5), 0.0), (at(2.8, 0.5), 1.5)] {
        let (event, end, _) = scene.trip(at(1.5, 0.5), goal, 0.3, within);
        assert!(event == Arrived && end.x > 3.0 && end.distance(goal.with_y(0.0)) < within + 0.5, "{event:?} {end}");
    }
    assert_eq!(scene.trip(at(1.5, 0.5), at(0.0, 0.0), 0.3, 0.0).0, Arrived);
    assert_eq!(scene.trip(at(1.5, 0.5), at(2.5, 0.5), 0.3, 0.0).0, NoRoute);
    assert_eq!(scene.trip(at(0.5, 0.5), at(2.5, 0.5), 0.3, 1.0).2.round(), 1.0);
}

#[test]
fn a_goal_across_water_is_reached_from_the_bank_if_that_is_near_enough() {
    let mut scene = Scene::new(grid(&["...~.", "...~."]));
    assert_eq!(scene.trip(at(0.5, 0.5), at(4.5, 0.5), 0.3, 2.0).0, Arrived);
    assert_eq!(scene.trip(at(0.5, 0.5), at(4.5, 0.5), 0.3, 1.0).0, NoRoute);
}

#[test]
fn an_unreachable_goal_fails_in_the_first_step_with_no_search() {
    for goal in [at(4.5, 0.5), at(-3.0, 0.5), Vec3::NAN, Vec3::INFINITY, Vec3::MAX] {
        let mut scene = Scene::new(grid(&["..#..", "..#.."]));
        scene.send(at(0.5, 0.5), goal);
        assert_eq!((scene.finish(), scene.steps, scene.bodies.path_counters().searches), (NoRoute, 1, 0));
    }
}

#[test]
fn a_walk_at_no_speed_ends() {
    for speed in [0.0, -1.0, f32::NAN, 1e-30, 2e-3] {
        let mut scene = Scene::new(open(9000.0, 9000.0));
        scene.settings.avoidance = false;
        let body = scene.add(at(8000.0, 8000.0));
        scene.bodies.go(body, at(5.0, 5.0), 0.0, speed);
        assert_eq!(scene.finish(), Stuck);
    }
}

#[test]
fn following_a_moving_goal_does_not_stutter_even_when_paths_are_late() {
    let mut scene = Scene::new(open(60.0, 20.0));
    scene.settings.path_budget = 0;
    let followers = [2.0, 6.0, 10.0, 14.0].map(|z| scene.send(at(1.0, z), at(30.0, z)));
    scene.run(0.2);
    for step in 0..120 {
        for body in followers {
            scene.bodies.go(body, at(30.0 + step as f32 * 0.1, scene.position(body).z), 1.0, 1.4);
        }
        scene.step();
        scene.bodies.velocities().iter().for_each(|velocity| assert_near(velocity.length(), 1.4, 1e-3));
    }
}

#[test]
fn the_path_budget_serves_the_oldest_request_first() {
    let mut scene = Scene::new(open(20.0, 20.0));
    scene.settings.path_budget = 1;
    let bodies = [2.0, 6.0, 10.0].map(|z| scene.add(at(1.0, z)));
    [2, 0, 1].into_iter().for_each(|index| scene.bodies.go(bodies[index], at(19.0, 19.0), 0.0, 1.4));
    for expected in [&[2][..], &[0, 2], &[0, 1, 2]] {
        scene.step();
        assert_eq!(scene.bodies.moved().collect::<Vec<_>>(), expected);
    }
    let counters = scene.bodies.path_counters();
    assert_eq!((counters.searches, counters.longest_wait), (3, 2));
}

#[test]
fn a_teleported_body_keeps_its_goal_and_a_stopped_one_reports_no_event() {
    let mut scene = Scene::new(grid(&HAIRPIN));
    let body = scene.send(at(4.5, 3.5), at(4.5, 0.5));
    scene.run(0.5);
    scene.bodies.teleport(body, at(0.5, 0.5));
    assert_eq!((scene.finish(), scene.position(body)), (Arrived, at(4.5, 0.5)));
    scene.bodies.go(body, at(0.5, 0.5), 0.0, 1.4);
    scene.run(0.5);
    scene.bodies.stop(body);
    let stopped = scene.position(body);
    scene.run(1.0);
    assert_eq!((scene.position(body), scene.events.len()), (stopped, 1));
}

#[test]
fn a_body_that_starts_in_a_wall_stays_until_sent_and_then_walks_out() {
    for start in [at(2.1, 0.5), at(1.9, 0.5), at(0.0, 0.0), at(-0.2, 1.0)] {
        let mut scene = Scene::new(grid(&HAIRPIN));
        let body = scene.add(start);
        scene.run(0.5);
        assert_eq!(scene.position(body), start);
        scene.bodies.go(body, at(4.5, 0.5), 0.0, 1.4);
        scene.step();
        assert_near(scene.position(body).distance(start), 1.4 / 30.0, 1e-3);
        assert_eq!(scene.finish(), Arrived);
    }
}

#[test]
fn a_new_body_in_an_old_slot_inherits_nothing() {
    let mut scene = Scene::new(open(9.0, 9.0));
    let body = scene.send(at(1.0, 1.0), at(8.0, 8.0));
    scene.bodies.remove(body);
    scene.bodies.insert(body, at(2.0, 2.0), Vec2::Y, 0.3, Driver::BuiltIn);
    scene.run(0.5);
    assert_eq!((scene.position(body), scene.events.len()), (at(2.0, 2.0), 0));
    scene.bodies.go(body, at(3.0, 2.0), 0.0, 1.4);
    assert_eq!(scene.finish(), Arrived);
}
