//! The sweep behind `pique_sim.Sweep`. Results cross as plain tuples, so that Ray can send them between machines.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use pique_experiments::sweep::{self, Request, RunResult, Tally};
use pyo3::prelude::*;

use crate::pack::Pack;
use crate::{error, threads_or_all_cores, warn, write_file};

/// Progress is reported, and Ctrl+C is looked for, this often.
const REPORT_PERIOD: Duration = Duration::from_millis(200);

/// A run's seed, the count and the first time of each measure, and its first warning.
type Row = (u64, Vec<(u64, Option<f64>)>, Option<String>);

#[pyclass(frozen, module = "pique_sim._native")]
pub struct Sweep(sweep::Sweep);

#[pymethods]
impl Sweep {
    #[new]
    fn new(
        py: Python<'_>,
        pack: &Pack,
        scenario: Option<&str>,
        seeds: Option<Vec<u64>>,
        fields: Vec<(String, Vec<String>)>,
        measures: Vec<(String, String)>,
        until: Option<f64>,
    ) -> PyResult<Self> {
        let request = Request { seeds, fields, measures, until };
        let sweep = sweep::Sweep::new(&pack.0, pack.scenario(scenario)?, request).map_err(error)?;
        let warnings = py.detach(|| sweep.check_values(threads_or_all_cores(None))).map_err(error)?;
        warnings.iter().try_for_each(|warning| warn(py, warning))?;
        Ok(Self(sweep))
    }

    #[staticmethod]
    fn from_bytes(py: Python<'_>, packed: &[u8]) -> PyResult<Self> {
        py.detach(|| sweep::Sweep::from_bytes(packed)).map(Self).map_err(error)
    }

    fn to_bytes(&self, py: Python<'_>) -> PyResult<Vec<u8>> {
        py.detach(|| self.0.to_bytes()).map_err(error)
    }

    #[getter]
    fn run_count(&self) -> usize {
        self.0.run_count()
    }

    /// The value of each field in a combination, as the CSV shows it.
    fn shown_values(&self, combination: usize) -> Vec<String> {
        self.0.shown_values(combination)
    }

    /// Does the runs from `start` to just before `end`. `on_progress` is given the number that are done.
    fn run(
        &self,
        py: Python<'_>,
        start: usize,
        end: usize,
        threads: Option<u32>,
        on_progress: Option<Py<PyAny>>,
    ) -> PyResult<Vec<Row>> {
        let (done, is_stopped, mut rows) = (AtomicUsize::new(0), AtomicBool::new(false), Vec::new());
        let report = |py: Python<'_>| {
            py.check_signals()?;
            on_progress.iter().try_for_each(|callback| callback.call1(py, (done.load(Ordering::Relaxed),)).map(drop))
        };
        let keep = |run, RunResult { seed, tallies, warning }| {
            rows.push((run, (seed, tallies.iter().map(|tally| (tally.count, tally.first)).collect(), warning)));
            done.fetch_add(1, Ordering::Relaxed);
            Ok::<(), pique::Error>(())
        };
        let runs = (start..end).take_while(|_| !is_stopped.load(Ordering::Relaxed));
        // Python handles signals only on its main thread, so that one waits while others run the worlds.
        py.detach(|| {
            std::thread::scope(|scope| {
                let (sender, receiver) = channel();
                scope.spawn(move || sender.send(self.0.run(runs, threads_or_all_cores(threads), keep)));
                loop {
                    match receiver.recv_timeout(REPORT_PERIOD) {
                        Err(RecvTimeoutError::Timeout) => {
                            Python::attach(report).inspect_err(|_| is_stopped.store(true, Ordering::Relaxed))?;
                        }
                        ended => return ended.map_err(error)?.map_err(error),
                    }
                }
            })
        })?;
        report(py)?;
        rows.sort_unstable_by_key(|(run, _)| *run);
        Ok(rows.into_iter().map(|(_, row)| row).collect())
    }

    fn write_csv(&self, rows: Vec<Row>, path: PathBuf) -> PyResult<()> {
        let results = rows.into_iter().map(|(seed, tallies, warning)| {
            let tallies = tallies.into_iter().map(|(count, first)| Tally { count, first }).collect();
            RunResult { seed, tallies, warning }
        });
        write_file(&path, &self.0.to_csv(&results.collect::<Vec<_>>()))
    }
}
