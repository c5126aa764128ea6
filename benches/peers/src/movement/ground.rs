//! The city's rooms as a navmesh, and the trips of a crowd on it.
//!
//! The mesh is built directly and not baked, so the peers get far fewer polygons than a navmesh baker would give them.

use pique_bench::{City, Rooms};
use pique_core::Random;

/// A position's X and Z, in metres.
pub type Point = [f32; 2];

/// Each agent cycles through this many goals, which takes over five minutes.
pub const LEGS: usize = 16;
const PITCH: f32 = Rooms::PITCH as f32;
/// The range of a body's centre along a room, and along a doorway.
const ROOM: [f32; 2] = [City::RADIUS, PITCH - 1.0 - City::RADIUS];
const DOOR: [f32; 2] = [Rooms::DOORWAY.start as f32 + City::RADIUS, Rooms::DOORWAY.end as f32 - City::RADIUS];

pub struct Trips {
    pub home: Point,
    pub ends: [Point; LEGS],
}

pub struct Ground {
    pub rooms: Rooms,
    pub trips: Vec<Trips>,
}

/// The corners of one room's part of the mesh. They wind from +X toward +Z.
pub struct Room {
    /// The four corners, each followed by the two sides of the next wall's doorway.
    pub outline: [Point; 12],
    /// The passages to the next rooms along X and Z, if there are any.
    pub doorways: Vec<[Point; 4]>,
}

pub fn distance(from: Point, to: Point) -> f32 {
    let (x, z) = (to[0] - from[0], to[1] - from[1]);
    (x * x + z * z).sqrt()
}

impl Ground {
    /// Chooses homes and goals at random as the city does: anywhere that a body can stand, with the goals within reach
    /// of the home.
    pub fn new(agents: u32) -> Self {
        let (rooms, mut random) = (Rooms::for_agents(agents), Random::new(3));
        let (side, reach) = (rooms.metres() as f32, City::WANDER_METRES as f32);
        let mut draw = |centre: Point, half: f32, reach: f32| loop {
            let point = centre.map(|along| along + half * (2.0 * random.unit() as f32 - 1.0));
            if distance(point, centre) <= reach && can_stand(rooms, point) {
                return point;
            }
        };
        let trips = (0..agents).map(|_| {
            let home = draw([side / 2.0; 2], side / 2.0, side);
            Trips { home, ends: std::array::from_fn(|_| draw(home, reach, reach)) }
        });
        Self { rooms, trips: trips.collect() }
    }

    /// Returns one room's polygons. `bulge` moves the sides of each doorway that far into it, so that no three corners
    /// are collinear.
    pub fn room(&self, column: u32, row: u32, bulge: f32) -> Room {
        let ([low, high], [first, last]) = (ROOM, DOOR);
        let (before, after, next) = (low - bulge, high + bulge, PITCH + low - bulge);
        // Positions are rounded to millimetres, so that a corner that two rooms share is identical in both.
        let place =
            |[x, z]: Point| [(column, x), (row, z)].map(|(room, along)| millimetres(room, along) as f32 / 1000.0);
        let walls = [
            [[low, low], [first, before], [last, before]],
            [[high, low], [after, first], [after, last]],
            [[high, high], [last, after], [first, after]],
            [[low, high], [before, last], [before, first]],
        ];
        let along_x =
            (column + 1 < self.rooms.across).then_some([[after, first], [next, first], [next, last], [after, last]]);
        let along_z =
            (row + 1 < self.rooms.across).then_some([[first, after], [last, after], [last, next], [first, next]]);
        Room {
            outline: std::array::from_fn(|corner| place(walls[corner / 3][corner % 3])),
            doorways: along_x.into_iter().chain(along_z).map(|doorway| doorway.map(place)).collect(),
        }
    }
}

fn millimetres(room: u32, along: f32) -> u32 {
    room * Rooms::PITCH * 1000 + (along * 1000.0).round() as u32
}

fn can_stand(rooms: Rooms, point: Point) -> bool {
    let is_floor = |offset: Point| {
        let [x, z] = [0, 1].map(|axis| point[axis] + offset[axis] * City::RADIUS);
        let side = 0.0..rooms.metres() as f32;
        side.contains(&x) && side.contains(&z) && !Rooms::is_wall(x as u32, z as u32)
    };
    [[-1.0, -1.0], [1.0, -1.0], [1.0, 1.0], [-1.0, 1.0]].into_iter().all(is_floor)
}

/// Polygons that share their corners.
#[derive(Default)]
pub struct Mesh {
    pub corners: Vec<Point>,
    pub polygons: Vec<Vec<usize>>,
    places: std::collections::HashMap<[u32; 2], usize>,
}

impl Mesh {
    pub fn add(&mut self, polygon: impl IntoIterator<Item = Point>) {
        let index = |corner: Point| {
            *self.places.entry(corner.map(f32::to_bits)).or_insert_with(|| {
                self.corners.push(corner);
                self.corners.len() - 1
            })
        };
        let polygon = polygon.into_iter().map(index).collect();
        self.polygons.push(polygon);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_mesh_covers_just_where_a_body_can_stand_in_the_rooms() {
        let ground = Ground::new(30);
        let mut polygons: Vec<Vec<Point>> = Vec::new();
        for room in (0..9).map(|room| ground.room(room % 3, room / 3, 0.0)) {
            polygons.push(room.outline.into());
            polygons.extend(room.doorways.into_iter().map(Vec::from));
        }
        assert_eq!((ground.rooms.across, polygons.len()), (3, 9 + 12));
        for point in (0..240 * 240).map(|cell| [cell % 240, cell / 240].map(|along| along as f32 / 10.0 + 0.05)) {
            let holds = |polygon: &Vec<Point>| {
                let mut edges = polygon.iter().zip(polygon.iter().cycle().skip(1));
                edges.all(|(from, to)| {
                    (to[0] - from[0]) * (point[1] - from[1]) >= (to[1] - from[1]) * (point[0] - from[0])
                })
            };
            assert_eq!(polygons.iter().any(holds), can_stand(ground.rooms, point), "{point:?}");
        }
    }
}
