//! Test helpers. `Scene` is a level with bodies, which checks in every step that no body goes through a wall or a shut
//! door.

use glam::{Vec2, Vec3};
use pique_core::{Random, Rate, Workers};
use pique_level::{Bodies, BodyEvent, DoorState, Driver, Level, LevelBuilder, LevelState, LevelView, StepSettings};
use pique_perception::{SoundRoute, Surroundings};

pub fn at(x: f32, z: f32) -> Vec3 {
    Vec3::new(x, 0.0, z)
}

pub fn open(x: f32, z: f32) -> LevelBuilder {
    LevelBuilder::open(Vec2::new(x, z)).unwrap()
}

pub fn grid(rows: &[impl AsRef<str>]) -> LevelBuilder {
    LevelBuilder::grid(rows, 1.0).unwrap()
}

/// Returns a square grid in which one cell in `one_in` is a wall.
pub fn scattered_walls(seed: u64, side: usize, one_in: u32) -> Vec<String> {
    let mut random = Random::new(seed);
    (0..side).map(|_| (0..side).map(|_| if random.below(one_in) == 0 { '#' } else { '.' }).collect()).collect()
}

/// Returns a square grid of rooms of uneven sizes, with a doorway one or two cells wide in most walls.
pub fn rooms(seed: u64, side: usize) -> Vec<String> {
    let (mut random, mut cells) = (Random::new(seed), vec![vec!['.'; side]; side]);
    let lines = [(); 2].map(|()| {
        let next = |&line: &usize| Some(line + 4 + random.below(4) as usize).filter(|&next| next + 3 < side);
        std::iter::successors(Some(3), next).collect::<Vec<_>>()
    });
    for (axis, walls) in lines.iter().enumerate() {
        for &wall in walls {
            let mut first = 0;
            for &end in lines[1 - axis].iter().chain([&side]) {
                let door = first + random.below((end - first - 1) as u32) as usize;
                let gap = door..door + [0, 1, 1, 2, 2, 2][random.below(6) as usize];
                for along in (first..side.min(end + 1)).filter(|along| !gap.contains(along)) {
                    let (x, z) = if axis == 0 { (wall, along) } else { (along, wall) };
                    cells[z][x] = '#';
                }
                first = end + 1;
            }
        }
    }
    cells.into_iter().map(String::from_iter).collect()
}

/// Returns the walls of a grid, as their lowest corners.
pub fn wall_cells(rows: &[String]) -> Vec<Vec2> {
    let cells = rows.iter().enumerate().flat_map(|(z, row)| row.match_indices('#').map(move |(x, _)| (x, z)));
    cells.map(|(x, z)| Vec2::new(x as f32, z as f32)).collect()
}

/// Writes files to a new folder, and loads the first.
pub fn load(files: &[(&str, &[u8])], scale: f32) -> Result<Level, String> {
    let folder = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, bytes)| std::fs::write(folder.path().join(name), bytes).unwrap());
    pique_import::level_from_file(&folder.path().join(files[0].0), scale)
        .and_then(LevelBuilder::build)
        .map_err(|it| it.message)
}

#[track_caller]
pub fn assert_refused(outcome: Result<Level, String>, cause: &str) {
    let message = outcome.map(|_| ()).unwrap_err();
    assert!(message.contains(cause), "{message:?} does not say {cause:?}");
}

#[track_caller]
pub fn assert_near(found: f32, expected: f32, tolerance: f32) {
    assert!((found - expected).abs() <= tolerance, "{found} is not within {tolerance} of {expected}");
}

pub fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config { cases, rng_seed, failure_persistence: None, ..Default::default() }
}

pub struct Scene {
    pub level: Level,
    pub state: LevelState,
    pub bodies: Bodies,
    pub settings: StepSettings,
    pub opens_doors: bool,
    pub steps: u32,
    pub events: Vec<(u32, BodyEvent)>,
    pub walked: Vec<f32>,
}

impl Scene {
    pub fn new(builder: LevelBuilder) -> Self {
        Self::of(builder.build().unwrap())
    }

    pub fn of(level: Level) -> Self {
        let (state, bodies, settings) = (LevelState::new(&level), Bodies::default(), StepSettings::default());
        Self { level, state, bodies, settings, opens_doors: true, steps: 0, events: Vec::new(), walked: Vec::new() }
    }

    pub fn view(&self) -> LevelView<'_> {
        self.level.view(&self.state)
    }

    pub fn sees(&self, from: Vec3, to: Vec3) -> bool {
        self.view().clear_line(from.into(), to.into())
    }

    pub fn hears(&self, source: Vec3, listener: Vec3) -> Option<SoundRoute> {
        let mut routes = [None];
        self.view().sound_routes(source.into(), 500.0, &[listener.into()], &mut routes);
        routes[0]
    }

    pub fn add_sized(&mut self, position: Vec3, radius: f32, driver: Driver) -> u32 {
        let slot = self.walked.len() as u32;
        self.walked.push(0.0);
        self.bodies.insert(slot, position, Vec2::X, radius, driver);
        slot
    }

    pub fn add(&mut self, position: Vec3) -> u32 {
        self.add_sized(position, 0.3, Driver::BuiltIn)
    }

    pub fn send(&mut self, from: Vec3, to: Vec3) -> u32 {
        let slot = self.add(from);
        self.bodies.go(slot, to, 0.0, 1.4);
        slot
    }

    pub fn position(&self, slot: u32) -> Vec3 {
        self.bodies.positions()[slot as usize]
    }

    pub fn step(&mut self) {
        let before = self.bodies.positions().to_vec();
        self.bodies.step(Some(self.level.view(&self.state)), Rate::default(), &Workers::Inline, self.settings);
        self.steps += 1;
        for (slot, from) in (0..).zip(before) {
            let to = self.position(slot);
            assert_eq!(from != to, self.bodies.moved().any(|moved| moved == slot));
            let [from_eye, to_eye] = [from, to].map(|point| point + Vec3::Y * 1.5);
            let started_in_wall = || !self.sees(from_eye, from_eye + Vec3::Y * 0.2);
            assert!(self.sees(from_eye, to_eye) || started_in_wall(), "{slot} went through from {from} to {to}");
            self.walked[slot as usize] += from.distance(to);
        }
        for &(slot, event) in self.bodies.events() {
            self.events.push((slot, event));
            if let (BodyEvent::WantsDoor(door), true) = (event, self.opens_doors) {
                self.state.set_door(door, DoorState::Open);
            }
        }
    }

    pub fn run(&mut self, seconds: f32) {
        (0..(seconds * 30.0).round() as u32).for_each(|_| self.step());
    }

    pub fn is_busy(&self) -> bool {
        (0..self.walked.len() as u32).any(|slot| self.bodies.is_going(slot))
    }

    /// Steps until every walk has ended, and returns the event that ended the last one.
    pub fn finish(&mut self) -> BodyEvent {
        let limit = self.steps + 30 * 300;
        while self.is_busy() {
            assert!(self.steps < limit, "a walk has not ended");
            self.step();
        }
        self.events.last().unwrap().1
    }

    /// Sends a new body on a trip and removes it afterwards. Returns its last event, position and distance walked.
    pub fn trip(&mut self, from: Vec3, to: Vec3, radius: f32, within: f32) -> (BodyEvent, Vec3, f32) {
        let slot = self.add_sized(from, radius, Driver::BuiltIn);
        self.bodies.go(slot, to, within, 3.0);
        let outcome = (self.finish(), self.position(slot), self.walked[slot as usize]);
        self.bodies.remove(slot);
        outcome
    }

    pub fn count(&self, event: BodyEvent) -> usize {
        self.events.iter().filter(|it| it.1 == event).count()
    }

    /// Returns the smallest distance between two bodies, as a fraction of the sum of their radii.
    pub fn closest(&self) -> f32 {
        let pairs = (0..self.walked.len() as u32).flat_map(|first| (0..first).map(move |second| (first, second)));
        let fraction =
            |(a, b)| self.position(a).distance(self.position(b)) / (self.bodies.radius(a) + self.bodies.radius(b));
        pairs.map(fraction).fold(f32::MAX, f32::min)
    }

    /// Steps until every walk has ended, and checks in every step that no two bodies overlap.
    pub fn finish_apart(&mut self) {
        while self.is_busy() {
            assert!(self.steps < 30 * 300, "a walk has not ended");
            self.step();
            assert!(self.closest() > 0.9, "two bodies overlap in step {}", self.steps);
        }
    }
}
