//! Paths are close to the shortest, and keep a body's radius from every wall.

use glam::{Vec2, Vec3, Vec3Swizzles};
use pique_core::Random;
use pique_level::BodyEvent::{Arrived, NoRoute};
use pique_level::{LevelBuilder, ObstacleKind};
use proptest::prelude::*;

use crate::scene::{Scene, at, grid, open, rooms, scattered_walls, seeded, wall_cells};

/// Returns a function that gives the true shortest distance among a grid's walls, once they are inflated by `margin`.
pub fn oracle(rows: &[String], margin: f32) -> impl Fn(Vec3, Vec3) -> Option<f32> + use<> {
    let square =
        |low: Vec2, high: Vec2| [[low.x, low.y], [high.x, low.y], [high.x, high.y], [low.x, high.y]].map(Into::into);
    let mut floor = polyanya::Triangulation::from_outer_edges(&square(
        Vec2::splat(margin),
        Vec2::splat(rows.len() as f32 - margin),
    ));
    wall_cells(rows).into_iter().for_each(|cell| floor.add_obstacle(square(cell - margin, cell + 1.0 + margin)));
    let mesh = floor.as_navmesh();
    move |from, to| {
        let mut ends = square(from.xz(), to.xz()).into_iter().step_by(2);
        mesh.path(ends.next()?, ends.next()?).map(|path| path.length)
    }
}

fn route(scene: &mut Scene, from: Vec3, to: Vec3, radius: f32) -> Option<Vec<Vec2>> {
    scene.walked.clear();
    let body = scene.add_sized(from, radius, pique_level::Driver::BuiltIn);
    scene.bodies.go(body, to, 0.0, 0.01);
    scene.step();
    scene.bodies.is_going(body).then(|| [from.xz()].into_iter().chain(scene.bodies.route(body)).collect())
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn lengths_are_within_five_percent_of_polyanya_on_average(seed: u64, one_in in 5..20_u32) {
        let rows = scattered_walls(seed, 24, one_in);
        let (mut scene, shortest) = (Scene::new(grid(&rows)), oracle(&rows, 0.25));
        let (mut random, mut ratios) = (Random::new(seed), Vec::new());
        for _ in 0..40 {
            let [from, to] = [(); 2].map(|()| scene.level.random_standable(0.25, &mut random).unwrap());
            let Some(corners) = route(&mut scene, from, to, 0.25) else { continue };
            let length: f32 = corners.windows(2).map(|leg| leg[0].distance(leg[1])).sum();
            ratios.push(length / shortest(from, to).unwrap());
        }
        prop_assert!(ratios.len() > 30);
        prop_assert!(ratios.iter().all(|ratio| (0.97..1.2).contains(ratio)), "{ratios:?}");
        prop_assert!(ratios.iter().sum::<f32>() < 1.05 * ratios.len() as f32);
    }

    #[test]
    fn lengths_among_rooms_are_close_to_polyanya_too(seed: u64) {
        let rows = rooms(seed, 30);
        let (mut scene, shortest) = (Scene::new(grid(&rows)), oracle(&rows, 0.25));
        let (mut random, mut total) = (Random::new(seed), 0.0);
        for _ in 0..40 {
            let from = scene.level.random_standable(0.25, &mut random).unwrap();
            let to = scene.view().random_reachable(from, 40.0, 0.25, &mut random).unwrap();
            let corners = route(&mut scene, from, to, 0.25).unwrap();
            let ratio = corners.windows(2).map(|leg| leg[0].distance(leg[1])).sum::<f32>() / shortest(from, to).unwrap();
            prop_assert!((0.97..1.15).contains(&ratio), "{ratio}");
            total += ratio;
        }
        prop_assert!(total < 1.02 * 40.0, "{total}");
    }

    #[test]
    fn the_polygons_cover_the_floor_once(seed: u64, walled: bool) {
        let rows = if walled { rooms(seed, 30) } else { scattered_walls(seed, 30, 3) };
        let (level, walls, mut random) = (grid(&rows).build().unwrap(), wall_cells(&rows), Random::new(seed));
        let polygons: Vec<Vec<Vec3>> = level.polygons(0.1).collect();
        prop_assert!(polygons.iter().all(|corners| corners.len() == 4));
        for _ in 0..1000 {
            let point = Vec2::new(random.unit() as f32, random.unit() as f32) * 30.0;
            let to_walls = walls.iter().map(|&cell| (point - point.clamp(cell, cell + 1.0)).abs().max_element());
            let clearance = to_walls.fold(point.min(30.0 - point).min_element(), f32::min);
            let holds = |corners: &&Vec<Vec3>| (point.cmpge(corners[0].xz()) & point.cmplt(corners[2].xz())).all();
            let count = polygons.iter().filter(holds).count();
            prop_assert!((clearance - 0.1).abs() < 1e-3 || count == usize::from(clearance > 0.1), "{point}: {count}");
        }
    }

    #[test]
    fn a_route_keeps_the_radius_from_every_wall(seed: u64, centimetres in 5..80_u8) {
        let (rows, radius) = (scattered_walls(seed, 20, 9), f32::from(centimetres) / 100.0);
        let (mut scene, walls, mut random) = (Scene::new(grid(&rows)), wall_cells(&rows), Random::new(seed));
        for _ in 0..20 {
            let from = scene.level.random_standable(radius, &mut random).unwrap();
            let to = scene.view().random_reachable(from, 30.0, radius, &mut random).unwrap();
            let corners = route(&mut scene, from, to, radius).unwrap();
            for point in corners.windows(2).flat_map(|leg| (0..=30).map(|step| leg[0].lerp(leg[1], step as f32 / 30.0))) {
                let clearance = walls.iter().map(|&cell| point.distance(point.clamp(cell, cell + 1.0)));
                let to_edge = point.min(20.0 - point).min_element();
                prop_assert!(clearance.fold(to_edge, f32::min) > radius - 2e-3, "{point}");
            }
        }
    }

    #[test]
    fn cell_centres_are_joined_exactly_when_cells_are(seed: u64) {
        let rows = scattered_walls(seed, 12, 3);
        let free = |cell: &Vec2| rows.get(cell.y as usize).and_then(|row| row.as_bytes().get(cell.x as usize)) == Some(&b'.');
        let cells: Vec<Vec2> = (0..144).map(|index| Vec2::new((index % 12) as f32, (index / 12) as f32)).filter(free).collect();
        let mut joined = vec![cells[cells.len() / 2]];
        while let Some(&next) = cells.iter().find(|it| !joined.contains(it) && joined.iter().any(|by| by.distance(**it) == 1.0)) {
            joined.push(next);
        }
        let mut scene = Scene::new(grid(&rows));
        for cell in cells.iter().filter(|&&cell| cell != joined[0]) {
            let [from, to] = [joined[0], *cell].map(|cell| at(cell.x + 0.5, cell.y + 0.5));
            prop_assert_eq!(route(&mut scene, from, to, 0.3).is_some(), joined.contains(cell));
        }
    }
}

#[test]
fn a_corridor_passes_any_body_narrower_than_itself() {
    let mut scene = Scene::new(grid(&["...###...", "....#....", "...#.#...", "...#.#..."]));
    assert_eq!(scene.trip(at(1.5, 1.5), at(7.5, 1.5), 0.01, 0.0).0, NoRoute);
    let mut scene = Scene::new(grid(&["...###...", ".....#...", "...#.....", "...###..."]));
    for (radius, expected) in [(0.3, Arrived), (0.499, Arrived), (0.5, NoRoute), (1.2, NoRoute), (19.0, NoRoute)] {
        assert_eq!(scene.trip(at(1.5, 1.5), at(7.5, 1.5), radius, 0.0).0, expected, "{radius}");
    }
}

#[test]
fn a_wide_body_goes_round_by_the_wide_gap() {
    let mut scene = Scene::new(grid(&["...#...", ".......", "...#...", "...#...", ".......", "......."]));
    let [slim, wide] = [0.3, 0.7].map(|radius| scene.trip(at(1.0, 1.5), at(6.0, 1.5), radius, 0.0));
    assert_eq!((slim.0, wide.0), (Arrived, Arrived));
    assert!(slim.2 < 5.01 && wide.2 > 8.0, "{slim:?} {wide:?}");
}

#[test]
fn a_round_body_fits_between_two_corners_that_a_square_one_would_not() {
    let mut builder = open(10.0, 10.0);
    builder.obstacle(ObstacleKind::Wall, at(0.0, 5.0), at(5.0, 10.0));
    builder.obstacle(ObstacleKind::Window, at(5.5, 0.0), at(10.0, 4.5));
    let mut scene = Scene::new(builder);
    assert_eq!(scene.trip(at(1.0, 1.0), at(9.0, 9.0), 0.33, 0.0).0, Arrived);
    assert_eq!(scene.trip(at(1.0, 1.0), at(9.0, 9.0), 0.36, 0.0).0, NoRoute);
}

#[test]
fn paths_work_in_the_far_corner_of_the_largest_level() {
    let far = pique_level::MAX_EXTENT;
    let mut builder = LevelBuilder::open(Vec2::splat(far)).unwrap();
    builder.obstacle(ObstacleKind::Wall, at(far - 5.0, far - 5.0), at(far - 4.0, far));
    let (event, _, walked) = Scene::new(builder).trip(at(far - 7.0, far - 1.0), at(far - 2.0, far - 1.0), 0.3, 0.0);
    assert!(event == Arrived && (10.0..11.5).contains(&walked), "{event:?} {walked}");
}
