//! Runs DetourCrowd in a child process that times its own ticks. `detour/crowd.cpp` describes the protocol.

use std::fmt::Write as _;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};
use std::str::FromStr;
use std::time::Duration;

use pique_bench::{City, Times};

use super::ground::{Ground, LEGS, Mesh, Point};
use super::{ARRIVAL_METRES, NEIGHBOUR_METRES, Walkers};
use crate::{Failure, sibling_program};

/// A Detour polygon has at most six corners, so each room is cut into three at the sides of its doorways. Each part
/// lists indices into the room's outline.
const PARTS: [&[usize]; 3] = [&[0, 1, 2, 3, 4, 11], &[11, 4, 5, 10], &[10, 5, 6, 7, 8, 9]];

pub struct Crowd {
    program: Child,
    answers: BufReader<ChildStdout>,
    positions: Vec<Point>,
    walks: u64,
}

impl Crowd {
    pub fn new(ground: &Ground) -> Result<Self, Failure> {
        let mut program = sibling_program("detour-crowd")?.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let answers = BufReader::new(program.stdout.take().ok_or("detour-crowd has no output")?);
        let positions = ground.trips.iter().map(|trips| trips.home).collect();
        let mut crowd = Self { program, answers, positions, walks: 0 };
        crowd.send(&describe(ground)?)?;
        // Running zero ticks waits for the child's set-up, which must not overlap the timing of another contender.
        crowd.run(0, &mut Times::default())?;
        Ok(crowd)
    }

    fn send(&mut self, text: &str) -> Result<(), Failure> {
        let input = self.program.stdin.as_mut().ok_or("detour-crowd has no input")?;
        input.write_all(text.as_bytes()).map_err(|error| format!("detour-crowd has stopped: {error}").into())
    }

    fn numbers<T: FromStr>(&mut self, count: usize) -> Result<Vec<T>, Failure> {
        let mut line = String::new();
        self.answers.read_line(&mut line)?;
        let numbers: Option<Vec<T>> = line.split_whitespace().map(|word| word.parse().ok()).collect();
        Ok(numbers.filter(|numbers| numbers.len() == count).ok_or("detour-crowd has stopped, or answered wrongly")?)
    }
}

fn describe(ground: &Ground) -> Result<String, Failure> {
    let (mut mesh, across) = (Mesh::default(), ground.rooms.across);
    for room in (0..across * across).map(|room| ground.room(room % across, room / across, 0.0)) {
        PARTS.iter().for_each(|part| mesh.add(part.iter().map(|&corner| room.outline[corner])));
        room.doorways.into_iter().for_each(|doorway| mesh.add(doorway));
    }
    let mut text = format!("{} {} {} {ARRIVAL_METRES} {NEIGHBOUR_METRES}\n", City::RATE, City::RADIUS, City::SPEED);
    writeln!(text, "{} {}", mesh.corners.len(), mesh.polygons.len())?;
    mesh.corners.iter().try_for_each(|[x, z]| writeln!(text, "{x} {z}"))?;
    for polygon in &mesh.polygons {
        write!(text, "{}", polygon.len())?;
        // Detour's polygons have the opposite winding.
        polygon.iter().rev().try_for_each(|corner| write!(text, " {corner}"))?;
        text.push('\n');
    }
    writeln!(text, "{} {LEGS}", ground.trips.len())?;
    let mut points = ground.trips.iter().flat_map(|trips| std::iter::once(&trips.home).chain(&trips.ends));
    points.try_for_each(|[x, z]| writeln!(text, "{x} {z}"))?;
    Ok(text)
}

impl Walkers for Crowd {
    fn run(&mut self, ticks: u32, times: &mut Times) -> Result<(), Failure> {
        self.send(&format!("{ticks}\n"))?;
        self.numbers(ticks as usize)?.into_iter().for_each(|time| times.push(Duration::from_nanos(time)));
        self.walks = self.numbers(1)?[0];
        self.positions = self.numbers::<f32>(2 * self.positions.len())?.as_chunks().0.to_vec();
        Ok(())
    }

    fn positions(&self) -> Vec<Point> {
        self.positions.clone()
    }

    fn walks(&self) -> u64 {
        self.walks
    }
}

impl Drop for Crowd {
    /// Waiting closes the child's input, which makes it exit.
    fn drop(&mut self) {
        self.program.wait().ok();
    }
}
