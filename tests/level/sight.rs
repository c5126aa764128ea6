//! Lines of sight agree with brute force, and lights cast shadows.

use glam::{DVec3, Vec3};
use pique_core::Random;
use pique_level::{Door, DoorId, DoorState, Light, ObstacleKind};
use pique_perception::Surroundings;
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
