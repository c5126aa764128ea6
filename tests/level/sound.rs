//! Sound takes the shortest open route, and loses range at shut doors.

use glam::{Vec3, vec2};
use pique_core::Random;
use pique_level::{Door, NoiseZone};
use pique_perception::Surroundings;
use proptest::prelude::*;

use crate::paths::oracle;
use crate::scene::{Scene, assert_near, at, grid, open, scattered_walls, seeded};

#[test]
fn with_nothing_in_the_way_a_route_is_exactly_straight() {
    let scene = Scene::new(grid(&["..=~+.."]));
    let (source, listener) = (at(0.5, 0.2), Vec3::new(6.3, 1.5, 0.9));
    let route = scene.hears(source, listener).unwrap();
    assert_eq!((route.length, route.apparent_source), (source.distance(listener), source.into()));
}

#[test]
fn sound_goes_round_a_corner_and_seems_to_come_from_it() {
    let scene = Scene::new(grid(&["..#..", "..#..", "....."]));
    let route = scene.hears(Vec3::new(1.0, 1.5, 0.5), Vec3::new(4.0, 1.5, 0.5)).unwrap();
    assert_near(route.length, 1.0 + 2.0 * vec2(1.0, 1.5).length(), 1e-4);
    assert_eq!(route.apparent_source, [3.0, 1.5, 2.0]);
}

#[test]
fn sound_passes_no_wall_unless_the_level_says_so() {
    let rows = [".#.##.", "#.###."];
    assert_eq!(Scene::new(grid(&rows)).hears(at(0.5, 0.5), at(1.5, 1.5)), None);
    let mut builder = grid(&rows);
    builder.wall_loss(10.0);
    assert_near(Scene::new(builder).hears(at(0.5, 0.5), at(5.5, 0.5)).unwrap().length, 25.0, 1e-4);
}

#[test]
fn a_source_or_listener_just_inside_a_wall_belongs_to_the_nearer_side() {
    let scene = Scene::new(grid(&["...#..."]));
    assert_near(scene.hears(at(3.1, 0.5), at(0.5, 0.5)).unwrap().length, 2.6, 1e-4);
    assert_near(scene.hears(at(6.5, 0.5), at(3.9, 0.5)).unwrap().length, 2.6, 1e-4);
    assert_eq!(scene.hears(at(3.1, 0.5), at(6.5, 0.5)), None);
}

#[test]
fn sound_goes_through_a_shut_door_or_round_it_whichever_is_shorter() {
    for (loss, length, apparent_source) in [(1.0, 7.0, [5.0, 0.0, 1.0]), (8.0, 10.0, [5.0, 0.0, 5.0])] {
        let mut builder = open(10.0, 10.0);
        builder.door(Door { loss, ..Door::new("Gate", at(5.0, 0.0), at(5.0, 5.0)) });
        let route = Scene::new(builder).hears(at(2.0, 1.0), at(8.0, 1.0)).unwrap();
        assert_near(route.length, length, 1e-2);
        assert!(Vec3::from(route.apparent_source).abs_diff_eq(apparent_source.into(), 1e-2), "{route:?}");
    }
}

#[test]
fn the_loudest_noise_zone_sets_the_masking() {
    let mut builder = open(20.0, 20.0);
    builder.noise_zone(NoiseZone { centre: at(5.0, 5.0), radius: 4.0, masking: 3.0 });
    builder.noise_zone(NoiseZone { centre: at(8.0, 5.0), radius: 2.0, masking: 7.0 });
    let scene = Scene::new(builder);
    assert_eq!([2.0, 7.0, 11.0].map(|x| scene.view().masking(at(x, 5.0).into())), [3.0, 7.0, 0.0]);
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn one_flood_gives_each_listener_nearly_the_shortest_route(seed: u64, one_in in 6..30_u32) {
        let (rows, mut random) = (scattered_walls(seed, 24, one_in), Random::new(seed));
        let (scene, shortest) = (Scene::new(grid(&rows)), oracle(&rows, 1.0 / 256.0));
        let source = scene.level.random_standable(0.3, &mut random).unwrap();
        let near = |_| scene.view().random_reachable(source, 30.0, 0.3, &mut random).unwrap().into();
        let (listeners, mut routes) = ((0..60).map(near).collect::<Vec<[f32; 3]>>(), [None; 60]);
        scene.view().sound_routes(source.into(), 15.0, &listeners, &mut routes);
        for (listener, route) in listeners.into_iter().zip(routes) {
            let expected = shortest(source, listener.into()).unwrap();
            match route {
                Some(route) => prop_assert!((0.98..1.04).contains(&(route.length / expected)), "{route:?} {expected}"),
                None => prop_assert!(expected > 14.5),
            }
        }
    }
}
