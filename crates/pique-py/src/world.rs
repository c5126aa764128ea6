//! Worlds and their snapshots.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use numpy::ndarray::Array2;
use numpy::{IntoPyArray, PyArray1, PyArray2};
use pique::{ActionContext, AgentId, AgentView, FactOwner, InterestSpec, InterestView, Save, Threads, Value};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;

use crate::pack::Pack;
use crate::{error, warn};

/// A long run takes the interpreter's lock back this often, so that Ctrl+C can stop it.
const SIGNAL_PERIOD: Duration = Duration::from_millis(100);

/// One moment of a world, to go back to.
#[pyclass(frozen, module = "pique_sim")]
pub struct Snapshot(pique::Snapshot);

#[pymethods]
impl Snapshot {
    /// The tick that runs next.
    #[getter]
    fn tick(&self) -> u64 {
        self.0.tick()
    }
}

/// A running scenario. Its arrays are copies, with a row for each agent in the order of `names`.
#[pyclass(module = "pique_sim")]
pub struct World {
    world: pique::World,
    pack: pique::Pack,
    /// The length of the scenario, if the world has one.
    seconds: Option<f64>,
}

#[derive(FromPyObject)]
enum FactValue {
    Bool(bool),
    Number(f64),
    Text(String),
}

impl World {
    fn agent(&self, name: &str) -> PyResult<AgentId> {
        pique_experiments::find_agent(&self.world, name).map_err(error)
    }

    fn agents(&self) -> impl Iterator<Item = AgentView<'_>> {
        self.world.view().agents()
    }
}

fn rows(py: Python<'_>, points: impl Iterator<Item = [f32; 3]>) -> Bound<'_, PyArray2<f32>> {
    Array2::from(points.collect::<Vec<_>>()).into_pyarray(py)
}

#[pymethods]
impl World {
    #[new]
    #[pyo3(signature = (pack, scenario = None, *, seed = None, threads = 1, record = false))]
    fn new(pack: &Pack, scenario: Option<&str>, seed: Option<u64>, threads: u32, record: bool) -> PyResult<Self> {
        let scenario = pack.scenario(scenario)?;
        let mut settings = scenario.settings();
        (settings.seed, settings.threads) = (seed.unwrap_or(settings.seed), Threads::count(threads).map_err(error)?);
        let mut world = pique::World::from_scenario(scenario, settings).map_err(error)?;
        if record {
            world.start_recording();
        }
        Ok(Self { world, pack: pack.0.clone(), seconds: Some(scenario.seconds()) })
    }

    /// Runs some ticks, and returns their events.
    #[pyo3(signature = (ticks = 1))]
    fn step<'py>(&mut self, py: Python<'py>, ticks: u64) -> PyResult<Bound<'py, PyAny>> {
        let (world, mut events, mut warnings) = (&mut self.world, Vec::new(), Vec::new());
        let end = world.tick().saturating_add(ticks);
        while world.tick() < end {
            py.detach(|| {
                let started = Instant::now();
                while world.tick() < end && started.elapsed() < SIGNAL_PERIOD {
                    world.step();
                    events.extend_from_slice(world.events());
                    warnings.extend(world.diagnostics().iter().map(ToString::to_string));
                }
            });
            py.check_signals()?;
        }
        warnings.into_iter().try_for_each(|warning| warn(py, warning))?;
        py.import("json")?.call_method1("loads", (serde_json::to_string(&events).map_err(error)?,))
    }

    /// Runs to a time in seconds, or to the end of the scenario, and returns the events.
    #[pyo3(signature = (until = None))]
    fn run<'py>(&mut self, py: Python<'py>, until: Option<f64>) -> PyResult<Bound<'py, PyAny>> {
        let until = until.or(self.seconds).ok_or_else(|| error("this world has no scenario, so `until` is needed"))?;
        pique_experiments::check_seconds("`until`", Some(until)).map_err(error)?;
        self.step(py, (self.world.tick_at(until) + 1).saturating_sub(self.world.tick()))
    }

    /// The tick that runs next.
    #[getter]
    fn tick(&self) -> u64 {
        self.world.tick()
    }

    /// The time in seconds.
    #[getter]
    fn time(&self) -> f64 {
        self.world.view().time()
    }

    /// The agents' names.
    #[getter]
    fn names(&self) -> Vec<&str> {
        self.agents().map(AgentView::name).collect()
    }

    /// The agents' positions, as x, y and z in metres. Y is up.
    #[getter]
    fn positions<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray2<f32>> {
        rows(py, self.agents().map(AgentView::position))
    }

    /// The agents' velocities, in metres a second.
    #[getter]
    fn velocities<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray2<f32>> {
        rows(py, self.agents().map(AgentView::velocity))
    }

    /// The way that each agent faces, in degrees from X toward Z.
    #[getter]
    fn facings<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<f32>> {
        PyArray1::from_iter(py, self.agents().map(AgentView::facing))
    }

    /// Whether each agent is knocked out.
    #[getter]
    fn knocked_out<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<bool>> {
        PyArray1::from_iter(py, self.agents().map(AgentView::is_knocked_out))
    }

    /// The name of each agent's alert level.
    #[getter]
    fn alerts(&self) -> Vec<&str> {
        self.agents().map(AgentView::alert).collect()
    }

    /// The name of the interest that each instance is of.
    #[getter]
    fn interest_names(&self) -> Vec<&str> {
        self.world.view().interests().map(InterestView::name).collect()
    }

    /// The instances' ids, in the order of `interest_names`. They are the ids in events.
    #[getter]
    fn interest_ids<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<u64>> {
        PyArray1::from_iter(py, self.world.view().interests().map(|instance| instance.id().0))
    }

    /// The instances' positions, in the order of `interest_names`.
    #[getter]
    fn interest_positions<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray2<f32>> {
        rows(py, self.world.view().interests().map(InterestView::position))
    }

    /// How aware each agent is of this one, from 0 to 1.
    fn awareness_of<'py>(&self, py: Python<'py>, agent: &str) -> PyResult<Bound<'py, PyArray1<f32>>> {
        let target = self.agent(agent)?;
        Ok(PyArray1::from_iter(py, self.agents().map(|agent| agent.awareness_of(target))))
    }

    /// Reads a fact of the world, or of an agent. An agent is given as its name, and an instance as its id.
    #[pyo3(signature = (name, *, agent = None))]
    fn fact(&self, py: Python<'_>, name: &str, agent: Option<&str>) -> PyResult<Py<PyAny>> {
        let view = self.world.view();
        let (owner, value) = match agent {
            Some(agent) => (agent, view.agent(self.agent(agent)?).and_then(|agent| agent.fact(name))),
            None => ("the world", view.fact(name)),
        };
        match value.ok_or_else(|| error(format!("{owner} has no fact `{name}`")))? {
            Value::Number(number) => number.into_py_any(py),
            Value::Bool(truth) => truth.into_py_any(py),
            Value::Text(text) => text.as_str().into_py_any(py),
            Value::Agent(id) => id.and_then(|id| view.agent(id)).map(AgentView::name).into_py_any(py),
            Value::Interest(id) => id.map(|id| id.0).into_py_any(py),
            _ => Err(error(format!("the fact `{name}` has a type that Python cannot read"))),
        }
    }

    /// Sets a fact of the world, or of an agent.
    #[pyo3(signature = (name, value, *, agent = None))]
    fn set_fact(&mut self, name: &str, value: FactValue, agent: Option<&str>) -> PyResult<()> {
        let owner = agent.map_or(Ok(FactOwner::World), |agent| self.agent(agent).map(FactOwner::Agent))?;
        let value = match value {
            FactValue::Bool(truth) => Value::Bool(truth),
            FactValue::Number(number) => Value::Number(number),
            FactValue::Text(text) => Value::Text(text.into()),
        };
        self.world.set_fact(owner, name, value).map_err(error)
    }

    /// Sends an agent walking to a point.
    fn move_to(&mut self, agent: &str, to: [f32; 3]) -> PyResult<()> {
        self.world.move_to(self.agent(agent)?, to).map_err(error)
    }

    /// Has a player use an instance. If she cannot, the next step has a `refused` event that says why.
    fn use_interest(&mut self, agent: &str, id: u64) -> PyResult<()> {
        self.world.use_interest(self.agent(agent)?, pique::InterestId(id), None).map_err(error)
    }

    /// Spawns an instance of an interest, and returns its id.
    fn spawn_interest(&mut self, interest: &str, at: [f32; 3]) -> PyResult<u64> {
        self.world.spawn_interest(InterestSpec::new(interest, at)).map(|id| id.0).map_err(error)
    }

    /// Runs one of the pack's named actions.
    #[pyo3(signature = (action, *, agent = None, target = None, at = None))]
    fn run_action(
        &mut self,
        action: &str,
        agent: Option<&str>,
        target: Option<&str>,
        at: Option<[f32; 3]>,
    ) -> PyResult<()> {
        let mut context = ActionContext::default();
        context.agent = agent.map(|name| self.agent(name)).transpose()?;
        context.target = target.map(|name| self.agent(name)).transpose()?;
        context.position = at;
        self.world.run(&self.pack.action(action).map_err(error)?, context).map_err(error)
    }

    /// A hash of the whole state. It is the one in `pique run --summary`.
    fn state_hash(&self) -> u64 {
        self.world.state_hash()
    }

    /// Copies this moment, in memory.
    fn snapshot(&self) -> Snapshot {
        Snapshot(self.world.snapshot())
    }

    /// Goes back, or forward, to a snapshot.
    fn restore(&mut self, snapshot: &Snapshot) -> PyResult<()> {
        self.world.restore(&snapshot.0).map_err(error)
    }

    /// Writes a save.
    fn save(&self, path: PathBuf) -> PyResult<()> {
        self.world.save().write(path).map_err(error)
    }

    /// Loads a save.
    #[staticmethod]
    #[pyo3(signature = (pack, path, *, threads = 1))]
    fn load(pack: &Pack, path: PathBuf, threads: u32) -> PyResult<Self> {
        let save = Save::read(path).map_err(error)?;
        let scenario = save.scenario().map(|name| pack.scenario(Some(name))).transpose()?;
        let mut settings = scenario.map_or_else(|| save.settings(), pique::Scenario::settings);
        settings.threads = Threads::count(threads).map_err(error)?;
        let world = pique::World::load(&pack.0, &save, settings).map_err(error)?;
        Ok(Self { world, pack: pack.0.clone(), seconds: scenario.map(pique::Scenario::seconds) })
    }

    /// Writes the run so far as a replay.
    fn write_replay(&self, path: PathBuf) -> PyResult<()> {
        let replay = self.world.recording().ok_or_else(|| error("a replay needs a world made with `record=True`"))?;
        replay.write(path).map_err(error)
    }
}
