//! The city's rooms as a navmesh, and the trips of a crowd on it.
//!
//! The mesh is drawn and not baked, so that the peers get far fewer polygons than a baker would give them.

use pique_bench::{City, Rooms};
use pique_core::Random;

/// X and Z, in metres.
pub type Spot = [f32; 2];

/// Each agent goes round this many ends of legs, which lasts over five minutes.
pub const LEGS: usize = 16;
const PITCH: f32 = Rooms::PITCH as f32;
/// Where a body's centre can be, along a room and along its doorways.
const ROOM: [f32; 2] = [City::RADIUS, PITCH - 1.0 - City::RADIUS];
const DOOR: [f32; 2] = [Rooms::DOORWAY.start as f32 + City::RADIUS, Rooms::DOORWAY.end as f32 - City::RADIUS];

pub struct Trips {
    pub home: Spot,
    pub ends: [Spot; LEGS],
}

pub struct Ground {
    pub rooms: Rooms,
    pub trips: Vec<Trips>,
}

/// The corners of one room's part of the mesh. They go round it from +X toward +Z.
pub struct Room {
    /// Four corners, each followed by the two jambs of the next wall.
    pub outline: [Spot; 12],
    /// The passages to the next rooms along X and Z, if there are any.
    pub doorways: Vec<[Spot; 4]>,
}

pub fn apart(from: Spot, to: Spot) -> f32 {
    let (x, z) = (to[0] - from[0], to[1] - from[1]);
    (x * x + z * z).sqrt()
}

impl Ground {
    /// Homes and legs are drawn as the city's are: anywhere that a body can stand, and within reach of the home.
    pub fn new(agents: u32) -> Self {
        let (rooms, mut random) = (Rooms::for_agents(agents), Random::new(3));
        let (side, reach) = (rooms.metres() as f32, City::WANDER_METRES as f32);
        let mut draw = |centre: Spot, half: f32, reach: f32| loop {
            let spot = centre.map(|along| along + half * (2.0 * random.unit() as f32 - 1.0));
            if apart(spot, centre) <= reach && can_stand(rooms, spot) {
                return spot;
            }
        };
        let trips = (0..agents).map(|_| {
            let home = draw([side / 2.0; 2], side / 2.0, side);
            Trips { home, ends: std::array::from_fn(|_| draw(home, reach, reach)) }
        });
        Self { rooms, trips: trips.collect() }
    }

    /// `bulge` moves the jambs that far into their doorways, so that no three corners are in line.
    pub fn room(&self, column: u32, row: u32, bulge: f32) -> Room {
        let ([low, high], [first, last]) = (ROOM, DOOR);
        let (before, after, next) = (low - bulge, high + bulge, PITCH + low - bulge);
        // By whole millimetres, so that a corner that two rooms share is the same in both.
        let place =
            |[x, z]: Spot| [(column, x), (row, z)].map(|(room, along)| millimetres(room, along) as f32 / 1000.0);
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

fn can_stand(rooms: Rooms, spot: Spot) -> bool {
    let is_floor = |offset: Spot| {
        let [x, z] = [0, 1].map(|axis| spot[axis] + offset[axis] * City::RADIUS);
        let side = 0.0..rooms.metres() as f32;
        side.contains(&x) && side.contains(&z) && !Rooms::is_wall(x as u32, z as u32)
    };
    [[-1.0, -1.0], [1.0, -1.0], [1.0, 1.0], [-1.0, 1.0]].into_iter().all(is_floor)
}

/// Polygons that share their corners.
#[derive(Default)]
pub struct Mesh {
    pub corners: Vec<Spot>,
    pub polygons: Vec<Vec<usize>>,
    places: std::collections::HashMap<[u32; 2], usize>,
}

impl Mesh {
    pub fn add(&mut self, polygon: impl IntoIterator<Item = Spot>) {
        let index = |corner: Spot| {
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
        let mut polygons: Vec<Vec<Spot>> = Vec::new();
        for room in (0..9).map(|room| ground.room(room % 3, room / 3, 0.0)) {
            polygons.push(room.outline.into());
            polygons.extend(room.doorways.into_iter().map(Vec::from));
        }
        assert_eq!((ground.rooms.across, polygons.len()), (3, 9 + 12));
        for spot in (0..240 * 240).map(|cell| [cell % 240, cell / 240].map(|along| along as f32 / 10.0 + 0.05)) {
            let holds = |polygon: &Vec<Spot>| {
                let mut edges = polygon.iter().zip(polygon.iter().cycle().skip(1));
                edges.all(|(from, to)| {
                    (to[0] - from[0]) * (spot[1] - from[1]) >= (to[1] - from[1]) * (spot[0] - from[0])
                })
            };
            assert_eq!(polygons.iter().any(holds), can_stand(ground.rooms, spot), "{spot:?}");
        }
    }
}
