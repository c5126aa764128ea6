//! The queries for where a body can stand: the nearest point, random points and straight walks.

use glam::Vec3;
use pique_core::Random;

use crate::scene::{Scene, at, grid};

const TWO_ROOMS: [&str; 2] = ["..#......", "..#......"];

#[test]
fn the_nearest_standable_point_is_a_radius_from_the_wall() {
    let level = grid(&TWO_ROOMS).build().unwrap();
    assert_eq!(level.nearest_standable(Vec3::new(1.0, 1.5, 1.0), 0.3, 0.0), Some(at(1.0, 1.0)));
    assert_eq!(level.nearest_standable(at(2.6, 1.0), 0.25, 1.0), Some(at(3.25, 1.0)));
    assert_eq!(level.nearest_standable(at(500.0, 1.0), 0.25, f32::INFINITY), Some(at(8.75, 1.0)));
    for (point, radius, within) in [(at(2.6, 1.0), 0.25, 0.6), (at(5.0, 1.0), 1.1, 99.0), (Vec3::NAN, 0.3, 1.0)] {
        assert_eq!(level.nearest_standable(point, radius, within), None);
    }
    assert_eq!(level.bounds(), (Vec3::ZERO, at(9.0, 2.0)));
}

#[test]
fn random_points_are_uniform_by_area() {
    let (level, mut random) = (grid(&TWO_ROOMS).build().unwrap(), Random::new(1));
    let mut counts = [0; 9];
    (0..6000).for_each(|_| counts[level.random_standable(0.5, &mut random).unwrap().x as usize] += 1);
    for (count, expected) in counts.into_iter().zip([500, 500, 0, 500, 1000, 1000, 1000, 1000, 500]) {
        assert!(i32::abs(count - expected) <= expected / 6, "{counts:?}");
    }
}

#[test]
fn a_random_reachable_point_is_in_range_and_in_the_same_room() {
    let (scene, mut random) = (Scene::new(grid(&TWO_ROOMS)), Random::new(1));
    for reach in [0.0, 3.0, 1e4, f32::INFINITY] {
        let near = |_| scene.view().random_reachable(at(3.5, 1.0), reach, 0.3, &mut random).unwrap();
        let places: Vec<Vec3> = (0..200).map(near).collect();
        assert!(places.iter().all(|place| place.x > 3.29 && place.distance(at(3.5, 1.0)) <= reach));
        assert!(places.iter().any(|place| place.x >= 3.5 + 0.8 * reach.min(5.0)));
    }
}

#[test]
fn a_straight_walk_needs_room_for_the_whole_body() {
    let scene = Scene::new(grid(&["..=..", "....."]));
    let clear = |z: f32, radius| scene.view().can_walk_straight(at(0.5, z), at(4.5, z), radius);
    assert_eq!([clear(0.5, 0.1), clear(1.2, 0.1), clear(1.2, 0.3), clear(1.25, 0.25)], [false, true, false, true]);
}
