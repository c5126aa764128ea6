"""Sweeps, on this machine or on a Ray cluster."""

import functools
import itertools
import math
import warnings
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._arguments import Path, as_pack
from ._native import Pack, PiqueError

Value = bool | float | str
Row = tuple[int, list[tuple[int, float | None]], str | None]
OnProgress = Callable[[int], object]

# By default a sweep is cut into about this many of Ray's tasks. With more, Ray's own work would begin to count.
_TASKS = 1000
# Ray runs a task again this many times if its machine is lost. Machines that are rented by the minute are lost often.
_RETRIES = 20


class Sweep:
    """One scenario, run for every combination of some values and seeds. It gives the rows that `pique sweep` gives.

    `fields` maps a path such as `Archetype.Guard.speed` to its values. A string is a value as a pack would write it.
    `measures` maps a name to an event pattern. A wrong path, value or pattern is refused here, before anything runs.
    """

    def __init__(
        self,
        pack: Pack | Path,
        scenario: str | None = None,
        *,
        seeds: Iterable[int] | None = None,
        fields: Mapping[str, Iterable[Value]] | None = None,
        measures: Mapping[str, str] | None = None,
        until: float | None = None,
    ) -> None:
        self._fields = {path: _as_list(path, values) for path, values in (fields or {}).items()}
        self._measures = dict(measures or {})
        self._native = _native.Sweep(
            as_pack(pack),
            scenario,
            None if seeds is None else list(seeds),
            [(path, [_as_ron(value) for value in values]) for path, values in self._fields.items()],
            list(self._measures.items()),
            until,
        )

    def __len__(self) -> int:
        """Returns the number of runs."""
        return self._native.run_count

    def run(self, *, threads: int | None = None, on_progress: OnProgress | None = None) -> "SweepResults":
        """Does every run on this machine. `on_progress` is given the number of runs that are done."""
        return SweepResults(self, self._native.run(0, len(self), threads, on_progress))

    def run_on_ray(self, *, runs_per_task: int | None = None, on_progress: OnProgress | None = None) -> "SweepResults":
        """Does every run on the cluster that `ray.init` has joined. Its machines do not need the pack's files."""
        import ray

        size = math.ceil(len(self) / _TASKS) if runs_per_task is None else runs_per_task
        if size < 1:
            raise PiqueError(f"`runs_per_task` must be at least 1, not {size}")
        task = ray.remote(num_cpus=1, max_retries=_RETRIES)(_run_part)
        packed = ray.put(self._native.to_bytes())
        parts = [task.remote(packed, start, min(start + size, len(self))) for start in range(0, len(self), size)]
        rows: list[Row] = []
        try:
            for part in parts:
                rows += ray.get(part)
                if on_progress:
                    on_progress(len(rows))
        finally:
            # After an error or Ctrl+C, the cluster must not go on with work that nobody will read.
            for part in parts[math.ceil(len(rows) / size) :]:
                ray.cancel(part)
        return SweepResults(self, rows)


class SweepResults:
    """The rows of a sweep. The seed changes fastest, and the first field slowest."""

    def __init__(self, sweep: Sweep, rows: list[Row]) -> None:
        self._sweep = sweep
        self._rows = rows
        warned = [(seed, warning) for seed, _, warning in rows if warning]
        if warned:
            seed, warning = warned[0]
            message = f"{len(warned)} of the runs had a warning. The first has seed {seed}: {warning}"
            warnings.warn(message, stacklevel=3)

    @functools.cached_property
    def columns(self) -> dict[str, NDArray[Any]]:
        """The CSV's columns, which `pandas.DataFrame` takes. A first time is NaN if the event never happened."""
        columns: dict[str, NDArray[Any]] = {"seed": np.array([row[0] for row in self._rows], dtype=np.uint64)}
        combinations = [
            # A text loses the quotes that it may have been given with, as it does in the CSV.
            [
                shown if isinstance(given, str) else given
                for given, shown in zip(values, self._sweep._native.shown_values(index), strict=True)
            ]
            for index, values in enumerate(itertools.product(*self._sweep._fields.values()))
        ]
        for path, values in zip(self._sweep._fields, zip(*combinations, strict=True), strict=True):
            columns[path] = np.repeat(values, len(self._rows) // len(combinations))
        for index, name in enumerate(self._sweep._measures):
            columns[f"{name}_count"] = np.array([row[1][index][0] for row in self._rows], dtype=np.int64)
            columns[f"{name}_first"] = np.array([row[1][index][1] for row in self._rows], dtype=np.float64)
        return columns

    def write_csv(self, path: Path) -> None:
        """Writes the file that `pique sweep --csv` writes."""
        self._sweep._native.write_csv(self._rows, path)


def _as_list(path: str, values: Iterable[Value]) -> list[Value]:
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise PiqueError(f"the values of `{path}` must be a list, such as [{values!r}]")
    return list(values)


def _as_ron(value: Value) -> str:
    return str(value).lower() if isinstance(value, bool | np.bool_) else str(value)


@functools.lru_cache(maxsize=1)
def _unpack(packed: bytes) -> _native.Sweep:
    """Compiles a sweep once in each of Ray's workers, since baking its level can take longer than a task's runs."""
    return _native.Sweep.from_bytes(packed)


def _run_part(packed: bytes, start: int, end: int) -> list[Row]:
    return _unpack(packed).run(start, end, 1, None)
