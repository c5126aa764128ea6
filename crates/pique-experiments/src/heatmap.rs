//! Heat maps: how much each place is watched, where agents walk, and where an event happens.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use glam::{UVec2, Vec2, Vec3, Vec3Swizzles};
use pique::inspect::{self, Scene};
use pique::{AgentView, Error, Event, Pack, Scenario, World};
use rayon::prelude::*;

use crate::drawing::{Overlay, draw};
use crate::pack_texts::{PackTexts, without_location};
use crate::pattern::{Matcher, Pattern};
use crate::table::to_csv;

/// The seconds between two samples of what is watched.
const SAMPLE_SECONDS: f64 = 0.5;
/// The most cells on one floor, when the size of a cell is chosen here and when it is given.
const DEFAULT_CELLS: f32 = 10_000.0;
const MAX_CELLS: f32 = 1_000_000.0;
/// An agent who is slower than this, in metres a second, is not walking.
const MIN_SPEED: f32 = 0.1;

pub enum Quantity {
    /// The share of the time for which someone who stood in a cell would be in view.
    Watched,
    /// The seconds that agents spend walking in a cell.
    Walked,
    /// The events in a cell that match a pattern.
    Events(String),
}

pub struct Request {
    pub quantity: Quantity,
    /// The agents who watch or walk, each by its name, its archetype or its faction. With none, every NPC watches, and
    /// everyone walks.
    pub agents: Vec<String>,
    pub seeds: Option<Vec<u64>>,
    pub until: Option<f64>,
    /// The side of a cell in metres.
    pub cell: Option<f32>,
}

/// The cells of every floor, row by row.
struct Grid {
    low: Vec2,
    size: f32,
    counts: UVec2,
    floor_heights: Vec<f32>,
}

impl Grid {
    fn new(scene: &Scene<'_>, size: Option<f32>) -> Result<Self, Error> {
        let [left, top, right, bottom] = scene.bounds.unwrap_or_default();
        let extent = Vec2::new(right - left, bottom - top);
        let counts = |size: f32| (extent / size).ceil().max(Vec2::ONE);
        let mut usual = std::iter::successors(Some(0.5), |size| Some(size * 2.0));
        let size = size.or_else(|| usual.find(|&size| counts(size).element_product() <= DEFAULT_CELLS)).unwrap_or(1.0);
        if !(size > 0.0 && size.is_finite() && counts(size).element_product() <= MAX_CELLS) {
            let cause = format!(
                "a cell must be above 0 m, and large enough for this level to have at most {MAX_CELLS} cells on a floor"
            );
            return Err(Error::BadValue(cause));
        }
        let floor_heights = scene.floors.iter().map(|floor| floor.height).collect();
        Ok(Self { low: Vec2::new(left, top), size, counts: counts(size).as_uvec2(), floor_heights })
    }

    fn cells_on_floor(&self) -> usize {
        self.counts.element_product() as usize
    }

    fn len(&self) -> usize {
        self.cells_on_floor() * self.floor_heights.len()
    }

    fn square(&self, at: Vec2) -> UVec2 {
        ((at - self.low) / self.size).as_uvec2().min(self.counts - 1)
    }

    fn index(&self, floor: usize, square: UVec2) -> usize {
        floor * self.cells_on_floor() + (square.y * self.counts.x + square.x) as usize
    }

    /// The floor and the lowest corner of a cell.
    fn corner(&self, index: usize) -> (usize, Vec2) {
        let on_floor = (index % self.cells_on_floor()) as u32;
        let square = UVec2::new(on_floor % self.counts.x, on_floor / self.counts.x);
        (index / self.cells_on_floor(), self.low + square.as_vec2() * self.size)
    }
}

/// What the runs have counted. The counts are whole numbers, so the order of the runs does not matter.
#[derive(Default)]
struct Totals {
    cells: Vec<u64>,
    samples: u64,
    unplaced_events: u64,
    /// The first diagnostic of each run that had one, by its seed.
    warnings: BTreeMap<u64, String>,
}

pub struct HeatMap {
    /// The scenario at its start, for drawing.
    world: World,
    grid: Grid,
    values: Vec<f64>,
    /// What a value means, such as "seconds of walking in a run".
    pub unit: &'static str,
    /// How many matching events had no position.
    pub unplaced_events: u64,
    /// The first diagnostic of each run that had one, by its seed.
    pub warnings: BTreeMap<u64, String>,
}

/// What every run of one heat map shares.
struct Sampler<'a> {
    request: &'a Request,
    scenario: &'a Scenario,
    scene: Scene<'a>,
    grid: &'a Grid,
    pattern: Option<Pattern>,
    /// The point of each cell at which someone could stand.
    footholds: Vec<Option<Vec3>>,
}

impl HeatMap {
    /// Runs the scenario for each seed, and calls `on_run` after each run.
    pub fn measure(
        pack: &Pack,
        scenario: &Scenario,
        request: &Request,
        threads: u32,
        on_run: impl FnMut() + Send,
    ) -> Result<Self, Error> {
        let world = crate::start_world(scenario, None)?;
        let known = || {
            world
                .view()
                .agents()
                .map(AgentView::name)
                .chain(world.view().agents().map(AgentView::faction))
                .chain(pack.archetypes())
        };
        if let Some(name) = request.agents.iter().find(|name| known().all(|known| known != *name)) {
            return Err(Error::BadValue(crate::unknown("agent, archetype or faction", name, known())));
        }
        let pattern = match &request.quantity {
            Quantity::Events(text) => {
                Some(Pattern::new("the event", text, &PackTexts::new(pack, scenario), &world.settings().level)?)
            }
            _ => None,
        };
        let scene = inspect::scene(&world);
        let grid = Grid::new(&scene, request.cell)?;
        let mut footholds = vec![None; grid.len()];
        for index in (0..grid.cells_on_floor()).filter(|_| matches!(request.quantity, Quantity::Watched)) {
            for point in inspect::floors_at(&world, grid.corner(index).1 + grid.size / 2.0, grid.size / 2.0) {
                footholds[scene.floor_of(point.y) * grid.cells_on_floor() + index].get_or_insert(point);
            }
        }
        let sampler = Sampler { request, scenario, scene, grid: &grid, pattern, footholds };
        let seeds = request.seeds.clone().unwrap_or_else(|| vec![world.settings().seed]);
        let shared = Mutex::new((Totals { cells: vec![0; grid.len()], ..Totals::default() }, on_run));
        crate::thread_pool(threads)?.install(|| {
            seeds.par_iter().try_for_each(|&seed| {
                let own = sampler.run(seed)?;
                let (totals, on_run) = &mut *shared.lock().unwrap_or_else(PoisonError::into_inner);
                totals.cells.iter_mut().zip(own.cells).for_each(|(total, count)| *total += count);
                totals.samples += own.samples;
                totals.unplaced_events += own.unplaced_events;
                totals.warnings.extend(own.warnings);
                on_run();
                Ok::<(), Error>(())
            })
        })?;
        let (totals, _) = shared.into_inner().unwrap_or_else(PoisonError::into_inner);
        let (divisor, unit) = match request.quantity {
            Quantity::Watched => (totals.samples as f64 / 100.0, "% of the time in view"),
            Quantity::Walked => (seeds.len() as f64 * world.settings().rate, "seconds of walking in a run"),
            Quantity::Events(_) => (seeds.len() as f64, "events in a run"),
        };
        let values = totals.cells.iter().map(|&count| count as f64 / divisor).collect();
        Ok(Self { world, grid, values, unit, unplaced_events: totals.unplaced_events, warnings: totals.warnings })
    }

    fn cells(&self) -> impl Iterator<Item = (usize, Vec2, f64)> {
        let counted = self.values.iter().enumerate().filter(|(_, value)| **value > 0.0);
        counted.map(|(index, &value)| (self.grid.corner(index).0, self.grid.corner(index).1, value))
    }

    pub fn highest(&self) -> f64 {
        self.values.iter().copied().fold(0.0, f64::max)
    }

    pub fn to_svg(&self, title: &str) -> String {
        let highest = self.highest();
        let most = format!("{} {}, in cells of {} m", (highest * 1000.0).round() / 1000.0, self.unit, self.grid.size);
        let cells = self.cells().map(|(floor, corner, value)| (floor, corner, value / highest)).collect();
        draw(&self.world, title, Some(&Overlay { size: self.grid.size, cells, scale: ["0", &most] }))
    }

    /// Writes the middle, the side and the value of each cell whose value is above 0.
    pub fn to_csv(&self) -> Vec<u8> {
        let rows = self.cells().map(|(floor, corner, value)| {
            let middle = corner + self.grid.size / 2.0;
            let place = [middle.x, self.grid.floor_heights[floor], middle.y, self.grid.size];
            place.iter().map(f32::to_string).chain([value.to_string()]).collect()
        });
        to_csv([["x", "y", "z", "size", "value"].map(str::to_owned).into()].into_iter().chain(rows))
    }
}

impl Sampler<'_> {
    fn cell_at(&self, at: Vec3) -> usize {
        self.grid.index(self.scene.floor_of(at.y), self.grid.square(at.xz()))
    }

    fn counts(&self, agent: AgentView<'_>, world: &World) -> bool {
        match &self.request.agents[..] {
            [] => matches!(self.request.quantity, Quantity::Walked) || !inspect::is_player(world, agent.id()),
            names => {
                names.iter().any(|name| [agent.name(), agent.archetype(), agent.faction()].contains(&name.as_str()))
            }
        }
    }

    fn run(&self, seed: u64) -> Result<Totals, Error> {
        let mut world = crate::start_world(self.scenario, Some(seed))?;
        let last = world.tick_at(self.request.until.unwrap_or(self.scenario.seconds()));
        let sample_period = world.tick_at(SAMPLE_SECONDS).max(1);
        let mut totals = Totals { cells: vec![0; self.grid.len()], ..Totals::default() };
        let (mut matcher, mut spawn_positions) = (self.pattern.as_ref().map(Matcher::new), SpawnPositions::default());
        let mut last_watched = vec![0; self.grid.len()];
        for tick in 0..=last {
            world.step();
            if let Some(warning) = world.diagnostics().first() {
                totals.warnings.entry(seed).or_insert_with(|| without_location(warning));
            }
            let agents = world.view().agents().filter(|&agent| self.counts(agent, &world));
            match (&mut matcher, &self.request.quantity) {
                (Some(matcher), _) => {
                    spawn_positions.add_spawns(&world);
                    for event in matcher.after_step(&world)? {
                        match spawn_positions.of_event(event, &world, &self.scene) {
                            Some(at) => totals.cells[self.cell_at(at)] += 1,
                            None => totals.unplaced_events += 1,
                        }
                    }
                }
                (_, Quantity::Watched) if tick.is_multiple_of(sample_period) => {
                    totals.samples += 1;
                    agents.for_each(|agent| self.mark_watched(&world, agent, &mut totals, &mut last_watched));
                }
                (_, Quantity::Walked) => {
                    let walkers = agents.filter(|agent| Vec3::from(agent.velocity()).length() >= MIN_SPEED);
                    walkers.for_each(|agent| totals.cells[self.cell_at(agent.position().into())] += 1);
                }
                _ => {}
            }
        }
        Ok(totals)
    }

    /// Counts each cell that an agent has in view, unless another agent has had it counted in this sample.
    fn mark_watched(&self, world: &World, agent: AgentView<'_>, totals: &mut Totals, last_watched: &mut [u64]) {
        let (here, range) = (Vec3::from(agent.position()).xz(), inspect::sight_range(world, agent.id()));
        let (first, last) = (self.grid.square(here - range), self.grid.square(here + range));
        for floor in 0..self.grid.floor_heights.len() {
            for row in first.y..=last.y {
                for index in (first.x..=last.x).map(|column| self.grid.index(floor, UVec2::new(column, row))) {
                    if last_watched[index] != totals.samples
                        && self.footholds[index].is_some_and(|at| inspect::would_see_someone_at(world, agent.id(), at))
                    {
                        last_watched[index] = totals.samples;
                        totals.cells[index] += 1;
                    }
                }
            }
        }
    }
}

/// Where each instance was spawned, for the events that come when it has gone.
#[derive(Default)]
struct SpawnPositions(BTreeMap<pique::InterestId, [f32; 3]>);

impl SpawnPositions {
    fn add_spawns(&mut self, world: &World) {
        for event in world.events() {
            if let (pique::EventKind::Spawned { at, .. }, Some(instance)) = (&event.kind, &event.interest) {
                self.0.insert(instance.id, *at);
            }
        }
    }

    /// An event is at its own `at`, or else where its target, its agent, its instance, its door or its light is.
    fn of_event(&self, event: &Event, world: &World, scene: &Scene<'_>) -> Option<Vec3> {
        let (view, fields) = (world.view(), serde_json::to_value(event).ok()?);
        let own = serde_json::from_value::<[f32; 3]>(fields["at"].clone()).ok();
        let of_agent =
            || event.target().into_iter().chain(&event.agent).find_map(|it| Some(view.agent(it.id)?.position()));
        let of_instance = || {
            let id = event.interest.as_ref()?.id;
            view.interest(id).map(pique::InterestView::position).or(self.0.get(&id).copied())
        };
        let of_fixture = || match &event.kind {
            pique::EventKind::Door { name, .. } => {
                scene.doors.iter().find(|it| name.as_str() == it.name).map(|it| it.from.midpoint(it.to))
            }
            pique::EventKind::Light { name, .. } => {
                scene.lights.iter().find(|it| name.as_str() == it.name).map(|it| it.floor_point())
            }
            _ => None,
        };
        own.or_else(of_agent).or_else(of_instance).map(Vec3::from).or_else(of_fixture)
    }
}
