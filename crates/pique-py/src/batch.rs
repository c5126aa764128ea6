//! The worlds behind the Gymnasium and PettingZoo environments.

use std::path::PathBuf;

use numpy::{IntoPyArray, PyArray1, PyArray2, PyArrayMethods, PyReadonlyArray1};
use pique_experiments::environment::{self, Request};
use pyo3::prelude::*;

use crate::pack::Pack;
use crate::{error, threads_or_all_cores, warn};

type Column<'py, T> = Bound<'py, PyArray1<T>>;
type Observations<'py> = Bound<'py, PyArray2<f32>>;
/// The observations, the rewards, and whether each episode has been terminated or truncated.
type Step<'py> = (Observations<'py>, Column<'py, f32>, Column<'py, bool>, Column<'py, bool>);

/// Some worlds of one scenario. Every array has a row for each player, world by world.
#[pyclass(module = "pique_sim._native")]
pub struct Batch(environment::Batch);

impl Batch {
    fn in_rows<'py>(&self, py: Python<'py>, values: Vec<f32>) -> PyResult<Observations<'py>> {
        let [worlds, players, size] = self.0.shape();
        values.into_pyarray(py).reshape([worlds * players, size])
    }
}

#[pymethods]
impl Batch {
    #[new]
    #[pyo3(signature = (
        pack, scenario, agents, rewards, terminate_on, step_seconds, until, *, worlds = 1, threads = Some(1), restarts = false,
        records = false
    ))]
    #[allow(clippy::too_many_arguments, reason = "these are Python's keyword arguments")]
    fn new(
        pack: &Pack,
        scenario: Option<&str>,
        agents: Vec<String>,
        rewards: Vec<(String, f32)>,
        terminate_on: Vec<String>,
        step_seconds: f64,
        until: Option<f64>,
        worlds: usize,
        threads: Option<u32>,
        restarts: bool,
        records: bool,
    ) -> PyResult<Self> {
        let threads = threads_or_all_cores(threads);
        let request =
            Request { agents, rewards, terminate_on, step_seconds, until, worlds, threads, restarts, records };
        environment::Batch::new(&pack.0, pack.scenario(scenario)?, &request).map(Self).map_err(error)
    }

    #[getter]
    fn action_names(&self) -> Vec<&str> {
        self.0.action_names().collect()
    }

    #[getter]
    fn observation_names(&self) -> Vec<String> {
        environment::observation_names()
    }

    fn reset(&mut self, py: Python<'_>, world: usize, seed: Option<u64>) -> PyResult<()> {
        py.detach(|| self.0.reset(world, seed)).map_err(error)
    }

    fn observe<'py>(&self, py: Python<'py>) -> PyResult<Observations<'py>> {
        self.in_rows(py, self.0.observe())
    }

    fn step<'py>(&mut self, py: Python<'py>, actions: PyReadonlyArray1<'py, i64>) -> PyResult<Step<'py>> {
        // The actions are copied, because another thread could change them while the lock is released.
        let actions = actions.as_array().to_vec();
        let values = py.detach(|| self.0.step(&actions)).map_err(error)?;
        self.0.take_warnings().try_for_each(|warning| warn(py, warning))?;
        Ok((
            self.in_rows(py, values)?,
            PyArray1::from_iter(py, self.0.outcomes().map(|outcome| outcome.reward)),
            PyArray1::from_iter(py, self.0.outcomes().map(|outcome| outcome.is_terminated)),
            PyArray1::from_iter(py, self.0.outcomes().map(|outcome| outcome.is_truncated)),
        ))
    }

    fn write_replay(&self, path: PathBuf) -> PyResult<()> {
        let replay = self.0.replay().ok_or_else(|| error("a replay needs an environment made with `record=True`"))?;
        replay.write(path).map_err(error)
    }
}
