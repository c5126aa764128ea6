//! Random levels of rooms with doors and windows, and their geometry, for checks that do not rely on Pique's own.

use std::fmt::Write;

use glam::{Vec2, Vec3, Vec3Swizzles};
use pique_core::Random;

/// The cells from one wall to the next.
const PITCH: usize = 6;

pub struct Rooms {
    pub cells: Vec<Vec<char>>,
    pub doors: Vec<[Vec2; 2]>,
}

pub fn distance_to_segment([start, end]: [Vec2; 2], point: Vec2) -> f32 {
    let along = ((point - start).dot(end - start) / start.distance_squared(end).max(1e-9)).clamp(0.0, 1.0);
    start.lerp(end, along).distance(point)
}

pub fn segments_cross([a, b]: [Vec2; 2], [c, d]: [Vec2; 2]) -> bool {
    let sides = |from: Vec2, to: Vec2, ends: [Vec2; 2]| ends.map(|end| (to - from).perp_dot(end - from));
    [sides(a, b, [c, d]), sides(c, d, [a, b])].iter().all(|[first, second]| first * second < 0.0)
}

pub fn flat(point: [f32; 3]) -> Vec2 {
    Vec3::from(point).xz()
}

impl Rooms {
    /// Makes `side` by `side` rooms. Each wall has a doorway, most with a door in it, and some have a window.
    pub fn new(side: usize, has_windows: bool, random: &mut Random) -> Self {
        let (size, mut doors) = (side * PITCH - 1, Vec::new());
        let is_wall = |x: usize, z: usize| x % PITCH == PITCH - 1 || z % PITCH == PITCH - 1;
        let mut cells: Vec<Vec<char>> =
            (0..size).map(|z| (0..size).map(|x| if is_wall(x, z) { '#' } else { '.' }).collect()).collect();
        for (wall, room, is_turned) in
            (1..side).flat_map(|wall| (0..2 * side).map(move |it| (wall, it / 2, it % 2 == 1)))
        {
            let (across, width) = (wall * PITCH - 1, 1 + random.below(2) as usize);
            let (first, window) = (room * PITCH + random.below(4) as usize, room * PITCH + random.below(8) as usize);
            let mut set =
                |along: usize, cell| if is_turned { cells[across][along] = cell } else { cells[along][across] = cell };
            if has_windows && window < room * PITCH + 5 {
                set(window, '+');
            }
            (first..first + width).for_each(|along| set(along, '.'));
            // A door hangs in the middle of its wall, or flush with either face.
            let depth = across as f32 + [0.5, 0.5, 0.02, 0.98][random.below(4) as usize];
            let ends = [first, first + width].map(|along| Vec2::new(depth, along as f32));
            if random.below(5) > 0 {
                doors.push(if is_turned { ends.map(|end| Vec2::new(end.y, end.x)) } else { ends });
            }
        }
        Self { cells, doors }
    }

    /// The lowest corner of each wall and window.
    pub fn solid_cells(&self) -> impl Iterator<Item = Vec2> {
        let rows = self.cells.iter().zip(0..);
        rows.flat_map(|(row, z)| {
            row.iter().zip(0..).filter(|it| *it.0 != '.').map(move |(_, x)| Vec2::new(x as f32, z as f32))
        })
    }

    /// A point of a room, as RON, that is at least `margin` from its walls.
    pub fn random_point(&self, margin: f32, random: &mut Random) -> String {
        let side = self.cells.len().div_ceil(PITCH) as u32;
        let [x, z] = [(); 2].map(|()| {
            (random.below(side) as usize * PITCH) as f32
                + margin
                + random.unit() as f32 * (PITCH as f32 - 1.0 - 2.0 * margin)
        });
        format!("({x:.2}, 0, {z:.2})")
    }

    pub fn grid(&self) -> String {
        format!("Grid(rows: {:?})", self.cells.iter().map(String::from_iter).collect::<Vec<_>>())
    }

    /// The same level as a mesh, with a box for each cell of wall.
    pub fn obj(&self) -> String {
        let (size, mut text) = (self.cells.len() as f32, String::new());
        let mut face = |corners: [(f32, f32, f32); 4]| {
            corners.iter().for_each(|(x, y, z)| writeln!(text, "v {x} {y} {z}").unwrap());
            text += "f -4 -3 -2 -1\n";
        };
        face([(0.0, 0.0, 0.0), (0.0, 0.0, size), (size, 0.0, size), (size, 0.0, 0.0)]);
        for low in self.solid_cells() {
            let ring = [Vec2::ZERO, Vec2::Y, Vec2::ONE, Vec2::X, Vec2::ZERO].map(|corner| low + corner);
            for [a, b] in ring.array_windows() {
                face([(a.x, 0.0, a.y), (b.x, 0.0, b.y), (b.x, 3.0, b.y), (a.x, 3.0, a.y)]);
            }
            face([0, 1, 2, 3].map(|corner| (ring[corner].x, 3.0, ring[corner].y)));
        }
        text
    }

    pub fn door_list(&self) -> String {
        let door = |([a, b], index): (&[Vec2; 2], u32)| {
            format!(r#"(name: "d{index}", from: ({}, 0, {}), to: ({}, 0, {})),"#, a.x, a.y, b.x, b.y)
        };
        self.doors.iter().zip(0..).map(door).collect()
    }

    /// Cues that lock, unlock, shut and open doors at random, three times a second until `seconds`.
    pub fn door_cues(&self, seconds: u32, random: &mut Random) -> String {
        let cue = |step: u32| {
            let action = ["LockDoor", "UnlockDoor", "UnlockDoor", "CloseDoor", "OpenDoor"][random.below(5) as usize];
            format!(r#"(time: {}, run: [{action}("d{}")]),"#, step as f32 / 3.0, random.below(self.doors.len() as u32))
        };
        (0..if self.doors.is_empty() { 0 } else { 3 * seconds }).map(cue).collect()
    }
}
