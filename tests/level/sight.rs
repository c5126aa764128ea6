//! Lines of sight agree with brute force, and lights cast shadows.

use glam::{DVec3, Vec3};
use pique_core::Random;
use pique_level::{Door, DoorId, DoorState, Light, LightId, ObstacleKind};
use pique_perception::{Sight, SightSettings, Surroundings, Target, Viewer};
use proptest::prelude::*;

use crate::scene::{Scene, assert_near, at, grid, open, scattered_walls, seeded, wall_cells};

/// Returns whether a segment intersects a box, by looking for a separating axis.
pub fn intersects(from: Vec3, to: Vec3, (low, high): (Vec3, Vec3), margin: f64) -> bool {
    let [from, to, low, high] = [from, to, low, high].map(|point| point.as_dvec3());
    let (reach, half, offset) = ((high - low) / 2.0 + margin, (to - from) / 2.0, (from + to - low - high) / 2.0);
    let mut axes = DVec3::AXES.into_iter().chain(DVec3::AXES.map(|axis| axis.cross(half)));
    axes.all(|axis| offset.dot(axis).abs() <= reach.dot(axis.abs()) + half.dot(axis).abs())
}

/// Checks random rays against every box. A ray that only grazes a box may have either result.
pub fn check_rays(scene: &Scene, boxes: &[(Vec3, Vec3)], size: Vec3, random: &mut Random) {
    let mut outcomes = [0; 2];
    for _ in 0..400 {
        let [from, to] = [(); 2].map(|()| Vec3::from([(); 3].map(|()| random.unit() as f32 * 1.2 - 0.1)) * size);
        let to = [to, from.lerp(to, 0.2), to.with_x(from.x), to.with_z(from.z)][random.below(4) as usize];
        let [grazed, hit] = [0.06, -0.06].map(|margin| boxes.iter().any(|&solid| intersects(from, to, solid, margin)));
        let inside = |point| boxes.iter().any(|&solid| intersects(point, point, solid, 0.06));
        if grazed == hit && !inside(from) && !inside(to) {
            assert_eq!([scene.sees(from, to), scene.sees(to, from)], [!hit; 2], "{from} to {to}");
            outcomes[usize::from(hit)] += 1;
        }
    }
    assert!(outcomes.iter().all(|&count| count > 10), "{outcomes:?}");
}

fn any_point(random: &mut Random, side: f32) -> Vec3 {
    at(side * random.unit() as f32, side * random.unit() as f32)
}

/// Returns a dim level, 30 m square, with walls, low cover, doors and lights.
fn furnished(seed: u64) -> (Scene, Random) {
    let (mut builder, mut random) = (grid(&scattered_walls(seed, 30, 25)), Random::new(seed));
    builder.ambient(0.2);
    for number in 0..12 {
        let [cover, door, lamp] = [(); 3].map(|()| any_point(&mut random, 27.0));
        builder.obstacle(ObstacleKind::Cover { height: 1.1 }, cover, cover + at(2.0, 0.5));
        builder.door(Door::new(format!("D{number}"), door, door + at(0.5, 2.0)));
        let (position, on) = (lamp.with_y(2.0), number % 4 != 0);
        builder.light(Light { name: String::new(), position, range: 8.0, brightness: 0.5, on });
    }
    (Scene::new(builder), random)
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn rays_agree_with_brute_force(seed: u64, one_in in 8..60_u32) {
        let (rows, mut random) = (scattered_walls(seed, 30, one_in), Random::new(seed));
        let tall = |cell: glam::Vec2| (Vec3::new(cell.x, -99.0, cell.y), Vec3::new(cell.x + 1.0, 99.0, cell.y + 1.0));
        let (mut builder, mut boxes) = (grid(&rows), wall_cells(&rows).into_iter().map(tall).collect::<Vec<_>>());
        for _ in 0..20 {
            let [x, z, width, depth, height] = [28.0, 28.0, 6.0, 1.0, 2.5].map(|most| 0.2 + most * random.unit() as f32);
            builder.obstacle(ObstacleKind::Cover { height }, at(x, z), at(x + width, z + depth));
            builder.obstacle(ObstacleKind::Window, at(z, x), at(z + depth, x + width));
            boxes.push((Vec3::new(x, -99.0, z), Vec3::new(x + width, height, z + depth)));
        }
        check_rays(&Scene::new(builder), &boxes, Vec3::new(30.0, 3.0, 30.0), &mut random);
    }

    #[test]
    fn a_glance_cast_whole_gives_what_its_rays_give_one_by_one(seed: u64) {
        let (scene, mut random) = furnished(seed);
        let sight = Sight::new(&SightSettings::new(15.0, 360.0)).unwrap();
        let pairs = (0..600).map(|_| [(); 2].map(|()| any_point(&mut random, 30.0)));
        let glances: Vec<_> = pairs
            .filter_map(|[from, to]| sight.glance(&Viewer::new(from, Vec3::X), &Target::person(to), false))
            .collect();
        let (view, mut whole) = (scene.view(), Vec::new());
        view.cast_glances(glances.iter(), &mut whole);
        let rays = glances.iter().flat_map(|glance| glance.rays());
        let singly: Vec<_> = rays.map(|ray| view.clear_line(ray.from, ray.to).then(|| view.light(ray.to))).collect();
        assert_eq!(whole, singly);
        assert!(whole.contains(&None) && whole.iter().flatten().any(|&light| light > 0.3));
    }

    #[test]
    fn the_nearest_light_is_the_one_that_a_plain_search_finds(seed: u64) {
        let (scene, mut random) = furnished(seed);
        for side in [30.0, 300.0].repeat(50) {
            let (point, lights) = (any_point(&mut random, side), (0..).zip(scene.level.lights()));
            let nearest = lights.min_by_key(|(_, light)| light.position.distance_squared(point).to_bits());
            assert_eq!(scene.level.nearest_light(point), nearest.map(|(id, _)| LightId(id)));
        }
    }
}

#[test]
fn cover_blocks_low_rays_and_windows_and_water_block_none() {
    let scene = Scene::new(grid(&["....=.", "....+.", "....~.", "....#."]));
    let seen = |z: f32| [0.8, 1.7].map(|height| scene.sees(Vec3::new(0.5, 1.6, z), Vec3::new(5.5, height, z)));
    assert_eq!([0.5, 1.5, 2.5, 3.5].map(seen), [[false, true], [true; 2], [true; 2], [false; 2]]);
}

#[test]
fn no_ray_slips_between_diagonal_cells_but_a_face_can_be_seen() {
    let scene = Scene::new(grid(&[".#", "#."]));
    assert!(!scene.sees(at(0.5, 0.5), at(1.5, 1.5)));
    assert!(scene.sees(at(0.5, 0.5), at(1.0, 0.5)) && scene.sees(at(0.5, 0.5), at(0.5, 0.5)));
    assert!(!scene.sees(at(0.5, 0.5), Vec3::NAN));
}

#[test]
fn a_light_fades_casts_shadows_and_can_be_put_out() {
    let mut builder = open(20.0, 20.0);
    builder.ambient(0.1).door(Door::new("Gate", at(8.0, 0.0), at(8.0, 20.0)));
    builder.light(Light { name: "Lamp".into(), position: at(10.0, 10.0), range: 8.0, brightness: 0.8, on: true });
    let mut scene = Scene::new(builder);
    let lit = |scene: &Scene, x: f32| scene.view().light(at(x, 10.0).into());
    for (x, expected) in [(10.0, 0.9), (14.0, 0.7), (19.0, 0.1), (6.0, 0.1)] {
        assert_near(lit(&scene, x), expected, 1e-5);
    }
    scene.state.set_door(DoorId(0), DoorState::Open);
    assert_near(lit(&scene, 6.0), 0.7, 1e-5);
    scene.state.set_light(scene.level.light_named("Lamp").unwrap(), false);
    assert_eq!((lit(&scene, 10.0), lit(&Scene::new(open(20.0, 20.0)), 10.0)), (0.1, 1.0));
}
