//! Packs.

use std::path::PathBuf;

use pyo3::prelude::*;

use crate::{error, warn};

/// A compiled pack. It never changes, so any number of worlds can share it.
#[pyclass(frozen, module = "pique_sim")]
pub struct Pack(pub pique::Pack);

impl Pack {
    fn with_warnings(py: Python<'_>, loaded: Result<pique::Pack, pique::LoadError>) -> PyResult<Self> {
        let pack = loaded.map_err(error)?;
        pack.warnings().iter().try_for_each(|warning| warn(py, warning))?;
        Ok(Self(pack))
    }

    pub fn scenario(&self, name: Option<&str>) -> PyResult<&pique::Scenario> {
        pique_experiments::choose_scenario(&self.0, name).map_err(error)
    }
}

#[pymethods]
impl Pack {
    #[new]
    fn new(py: Python<'_>, path: PathBuf) -> PyResult<Self> {
        Self::with_warnings(py, py.detach(|| pique::Pack::load(path)))
    }

    /// Compiles a pack from the text of one file.
    #[staticmethod]
    fn from_ron(py: Python<'_>, text: &str) -> PyResult<Self> {
        Self::with_warnings(py, py.detach(|| pique::Pack::from_ron(text)))
    }

    /// The names of the scenarios.
    #[getter]
    fn scenarios(&self) -> Vec<&str> {
        self.0.scenarios().iter().map(pique::Scenario::name).collect()
    }

    /// The names of the archetypes.
    #[getter]
    fn archetypes(&self) -> Vec<&str> {
        self.0.archetypes().collect()
    }

    /// The names of the interests.
    #[getter]
    fn interests(&self) -> Vec<&str> {
        self.0.interests().collect()
    }

    // Gymnasium copies the arguments that an environment is made with.
    fn __deepcopy__(this: Py<Self>, _memo: Py<PyAny>) -> Py<Self> {
        this
    }
}
