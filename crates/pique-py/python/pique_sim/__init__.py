"""Pique's NPC simulation: worlds, sweeps, and environments for reinforcement learning.

The PettingZoo environment is in `pique_sim.multiplayer`, since it needs the `pettingzoo` extra.
"""

import gymnasium

from ._environments import IntruderEnv, IntruderVectorEnv
from ._native import VERSION, Pack, PiqueError, Snapshot, World
from ._sweep import Sweep, SweepResults

__all__ = ["IntruderEnv", "IntruderVectorEnv", "Pack", "PiqueError", "Snapshot", "Sweep", "SweepResults", "World"]
__version__ = VERSION

gymnasium.register(
    "Pique/Intruder-v0", entry_point="pique_sim:IntruderEnv", vector_entry_point="pique_sim:IntruderVectorEnv"
)
