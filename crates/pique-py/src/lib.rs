//! The native module of the Python package. `python/pique_sim/_native.pyi` gives its types, and `docs/python.md` is its
//! manual. Comments on what Python can see here become its docstrings.

mod batch;
mod pack;
mod sweep;
mod world;

use std::path::Path;

use pyo3::prelude::*;

pyo3::create_exception!(
    pique_sim,
    PiqueError,
    pyo3::exceptions::PyException,
    "Pique refused a file, a name or a value."
);

fn error(cause: impl ToString) -> PyErr {
    PiqueError::new_err(cause.to_string())
}

/// Raises a Python warning, so that a mistake in a pack is seen without being asked for.
fn warn(py: Python<'_>, warning: impl ToString) -> PyResult<()> {
    py.import("warnings")?.call_method1("warn", (warning.to_string(),)).map(drop)
}

fn write_file(path: &Path, bytes: &[u8]) -> PyResult<()> {
    pique::tooling::AtomicFile::replace(path, bytes)
        .map_err(|cause| error(format!("cannot write {}: {cause}", path.display())))
}

fn threads_or_all_cores(threads: Option<u32>) -> u32 {
    threads.unwrap_or_else(pique_experiments::core_count)
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::PiqueError;
    #[pymodule_export]
    use super::batch::Batch;
    #[pymodule_export]
    use super::pack::Pack;
    #[pymodule_export]
    use super::sweep::Sweep;
    #[pymodule_export]
    use super::world::{Snapshot, World};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
