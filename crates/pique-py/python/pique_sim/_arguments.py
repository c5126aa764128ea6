"""Converts the arguments that several classes take."""

from os import PathLike

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._native import Pack

Path = str | PathLike[str]


def as_pack(pack: Pack | Path) -> Pack:
    """Loads the pack if it is given as a path."""
    return pack if isinstance(pack, Pack) else Pack(pack)


def as_actions(actions: ArrayLike) -> NDArray[np.int64]:
    """Converts actions to one row of integers. A fraction is refused, since rounding it would hide a mistake."""
    return np.asarray(actions).astype(np.int64, casting="same_kind", copy=False).reshape(-1)


def first_seed(seed: int | None, is_seeded: bool) -> int | None:
    """Returns the seed for a reset. As in Gymnasium, an environment that has never been given one gets a random one."""
    if seed is None and not is_seeded:
        return int(np.random.default_rng().integers(2**63))
    return seed
