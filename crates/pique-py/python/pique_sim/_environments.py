"""The Gymnasium environments, in which the learner is the intruder."""

from collections.abc import Mapping, Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Discrete, Space
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from ._arguments import Path, as_actions, as_pack, first_seed
from ._native import Batch, Pack, PiqueError

Floats = NDArray[np.float32]
Flags = NDArray[np.bool_]
Info = dict[str, Any]


def spaces_of(batch: Batch) -> tuple[Space[Floats], Space[Any]]:
    """Returns the spaces of one player's observations and actions."""
    observations: Space[Any] = Box(-1.0, 1.0, (len(batch.observation_names),), np.float32)
    return observations, Discrete(len(batch.action_names))


class IntruderEnv(gymnasium.Env[Floats, Any]):
    """One world, in which the learner steers the player named `agent`.

    `rewards` gives the reward for each event that matches a pattern. An episode is terminated by an event that matches
    one of `terminate_on`, by the end of the mission, or when the player is knocked out. It is truncated at the end
    of the scenario's time, or at `until`. An action lasts for `step_seconds`.
    """

    def __init__(
        self,
        pack: Pack | Path,
        scenario: str | None = None,
        *,
        agent: str,
        rewards: Mapping[str, float],
        terminate_on: Sequence[str] = (),
        step_seconds: float = 0.5,
        until: float | None = None,
        record: bool = False,
        render_mode: None = None,
    ) -> None:
        self._batch = Batch(
            as_pack(pack), scenario, [agent], list(rewards.items()), terminate_on, step_seconds, until, records=record
        )
        self._is_seeded = False
        self.observation_space, self.action_space = spaces_of(self._batch)
        self.observation_names = self._batch.observation_names
        self.action_names = self._batch.action_names

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Floats, Info]:
        """Starts an episode. `seed` is the world's seed, and it also decides the seeds of later episodes."""
        super().reset(seed=seed)
        self._batch.reset(0, first_seed(seed, self._is_seeded))
        self._is_seeded = True
        return self._batch.observe()[0], {}

    def step(self, action: ArrayLike) -> tuple[Floats, float, bool, bool, Info]:
        """Does one action."""
        observations, rewards, terminated, truncated = self._batch.step(as_actions(action))
        return observations[0], float(rewards[0]), bool(terminated[0]), bool(truncated[0]), {}

    def write_replay(self, path: Path) -> None:
        """Writes the episode so far as a replay, which the inspector opens. It needs `record=True`."""
        self._batch.write_replay(path)


class IntruderVectorEnv(VectorEnv[Floats, Any, Any]):
    """Many worlds that are stepped in one call, on `threads` threads, or on one for each core.

    The other arguments are those of `IntruderEnv`. A world whose episode has ended starts another with its next step.
    """

    def __init__(
        self,
        pack: Pack | Path,
        scenario: str | None = None,
        *,
        num_envs: int,
        agent: str,
        rewards: Mapping[str, float],
        terminate_on: Sequence[str] = (),
        step_seconds: float = 0.5,
        until: float | None = None,
        threads: int | None = None,
        render_mode: None = None,
    ) -> None:
        self._batch = Batch(
            as_pack(pack),
            scenario,
            [agent],
            list(rewards.items()),
            terminate_on,
            step_seconds,
            until,
            worlds=num_envs,
            threads=threads,
            restarts=True,
        )
        self._is_seeded = False
        self.metadata = {"autoreset_mode": AutoresetMode.NEXT_STEP, "render_modes": []}
        self.num_envs = num_envs
        self.single_observation_space, self.single_action_space = spaces_of(self._batch)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self.observation_names = self._batch.observation_names
        self.action_names = self._batch.action_names

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: Info | None = None
    ) -> tuple[Floats, Info]:
        """Starts an episode in every world, or in those that `options["reset_mask"]` marks.

        With one `seed`, the worlds get that one and those after it.
        """
        seeds: Sequence[int | None]
        if isinstance(seed, Sequence):
            seeds = seed
        else:
            seeds = [None if seed is None else seed + world for world in range(self.num_envs)]
            super().reset(seed=seed)
        mask = (options or {}).get("reset_mask", [True] * self.num_envs)
        if not len(seeds) == len(mask) == self.num_envs:
            raise PiqueError(f"a list of seeds, or a mask, needs an entry for each of the {self.num_envs} worlds")
        for world in range(self.num_envs):
            if mask[world]:
                self._batch.reset(world, first_seed(seeds[world], self._is_seeded))
        self._is_seeded = True
        return self._batch.observe(), {}

    def step(self, actions: ArrayLike) -> tuple[Floats, Floats, Flags, Flags, Info]:
        """Does one action in each world."""
        return *self._batch.step(as_actions(actions)), {}
