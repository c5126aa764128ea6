//! Hills and clutter bake at every radius, into a floor that has each of their holes and no others.

use glam::{Vec3, vec3};
use pique_core::Random;
use pique_level::BodyEvent::Arrived;
use pique_level::Level;

use crate::meshes::{face, floor};
use crate::scene::{Scene, at, load};

/// Returns a square of rolling ground. Some of its slopes are too steep to walk on.
fn hills(seed: u64) -> Level {
    let mut random = Random::new(seed);
    let waves = [(); 4].map(|()| [(); 3].map(|()| random.unit() as f32));
    let point = |x: u8, z: u8| {
        let (x, z) = (2.0 * f32::from(x), 2.0 * f32::from(z));
        vec3(x, waves.iter().map(|[a, b, c]| 1.2 * libm::sinf((a - 0.5) * x + (b - 0.5) * z + 6.0 * c)).sum(), z)
    };
    let cells = (0..14).flat_map(|x| (0..14).map(move |z| (x, z)));
    let faces = cells.map(|(x, z)| face(&[point(x, z), point(x, z + 1), point(x + 1, z + 1), point(x + 1, z)]));
    load(&[("hills.obj", faces.collect::<String>().as_bytes())], 1.0).unwrap()
}

/// Returns a room with thin screens at every angle, and the middle of each.
fn screens(seed: u64) -> (Level, Vec<Vec3>) {
    let mut random = Random::new(seed);
    let mut point = |side: f32| at(side * random.unit() as f32, side * random.unit() as f32);
    let screens: Vec<(Vec3, Vec3)> = (0..25).map(|_| (at(1.0, 1.0) + point(10.0), point(1.6) - at(0.8, 0.8))).collect();
    let up = Vec3::Y * 3.0;
    let faces = screens.iter().map(|&(at, half)| face(&[at - half, at + half, at + half + up, at - half + up]));
    let text = floor(Vec3::ZERO, at(12.0, 12.0)) + &faces.collect::<String>();
    (load(&[("screens.obj", text.as_bytes())], 1.0).unwrap(), screens.iter().map(|screen| screen.0).collect())
}

fn is_floor(level: &Level, point: Vec3, radius: f32) -> bool {
    level.nearest_standable(point, radius, 0.0).is_some()
}

/// The first two seeds give a region that surrounds a steep slope. The last gives polygons that lie over another region.
#[test]
fn gentle_slopes_are_floor_and_steep_ones_are_not() {
    for seed in [36, 117, 150] {
        let level = hills(seed);
        level.prepare(0.1).unwrap();
        for &[a, b, c] in level.triangles() {
            let (cosine, middle) = ((b - a).cross(c - a).normalize().y, (a + b + c) / 3.0);
            if !(0.6..0.72).contains(&cosine) {
                assert_eq!(is_floor(&level, middle, 0.1), cosine > 0.6, "seed {seed}, at {middle}");
            }
        }
    }
}

/// The first two seeds give a region that surrounds a screen, and the others one whose outline crosses itself.
#[test]
fn no_screen_is_lost_from_the_floor_and_the_floor_stays_joined() {
    for seed in [4, 20, 97, 266] {
        let (level, middles) = screens(seed);
        let mut scene = Scene::of(level);
        for radius in [0.1, 0.3] {
            scene.level.prepare(radius).unwrap();
            assert!(middles.iter().all(|&it| !is_floor(&scene.level, it, radius)), "seed {seed}, radius {radius}");
        }
        assert_eq!(scene.trip(at(0.3, 0.3), at(11.7, 11.7), 0.1, 0.0).0, Arrived, "seed {seed}");
    }
}
