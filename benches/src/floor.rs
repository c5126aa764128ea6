//! The floor benchmark: the least work that any crowd simulation must do in a tick.

use std::hint::black_box;

use pique_core::Random;

use crate::{City, Rooms};

const CELL_METRES: f32 = Rooms::PITCH as f32;
const METRES_PER_TICK: f32 = City::SPEED / City::RATE as f32;

/// A bare loop that moves agents and rebuilds a uniform grid of them, on one thread.
pub struct Floor {
    side: f32,
    columns: usize,
    positions: Vec<[f32; 2]>,
    steps: Vec<[f32; 2]>,
    cells: Vec<u32>,
    /// The index in `sorted` at which each cell's agents begin.
    starts: Vec<u32>,
    sorted: Vec<u32>,
}

impl Floor {
    /// Scatters the agents over the area that the city would give them.
    pub fn new(agents: u32) -> Self {
        let (side, mut random) = (Rooms::for_agents(agents).metres() as f32, Random::new(0));
        let columns = (side / CELL_METRES) as usize + 1;
        let mut pairs = |low: f32, high: f32| {
            (0..agents).map(|_| [(); 2].map(|()| low + (high - low) * random.unit() as f32)).collect()
        };
        Self {
            side,
            columns,
            positions: pairs(0.0, side),
            steps: pairs(-METRES_PER_TICK, METRES_PER_TICK),
            cells: vec![0; agents as usize],
            starts: vec![0; columns * columns],
            sorted: vec![0; agents as usize],
        }
    }

    /// Runs one tick.
    pub fn tick(&mut self) {
        self.starts.fill(0);
        for ((position, step), cell) in self.positions.iter_mut().zip(&mut self.steps).zip(&mut self.cells) {
            for (along, step) in position.iter_mut().zip(step) {
                if !(0.0..self.side).contains(&(*along + *step)) {
                    *step = -*step;
                }
                *along += *step;
            }
            let [column, row] = position.map(|along| (along / CELL_METRES) as u32);
            *cell = row * self.columns as u32 + column;
            self.starts[*cell as usize] += 1;
        }
        let mut end = 0;
        for start in &mut self.starts {
            end += *start;
            *start = end;
        }
        for (&cell, agent) in self.cells.iter().zip(0..) {
            self.starts[cell as usize] -= 1;
            self.sorted[self.starts[cell as usize] as usize] = agent;
        }
        black_box(&self.sorted);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_agent_moves_and_is_indexed_once_in_the_right_cell() {
        let mut floor = Floor::new(500);
        let before = floor.positions.clone();
        (0..3000).for_each(|_| floor.tick());
        assert!(floor.positions.iter().zip(before).all(|(now, before)| *now != before));
        for (place, &agent) in floor.sorted.iter().enumerate() {
            let [x, z] = floor.positions[agent as usize];
            let cell = (z / 8.0) as usize * floor.columns + (x / 8.0) as usize;
            assert!((floor.starts[cell]..floor.starts.get(cell + 1).copied().unwrap_or(500)).contains(&(place as u32)));
        }
        floor.sorted.sort_unstable();
        assert!(floor.sorted.into_iter().eq(0..500));
    }
}
