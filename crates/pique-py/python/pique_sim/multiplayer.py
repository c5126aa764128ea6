"""The PettingZoo environment, for several players in one world. It needs `pip install 'pique-sim[pettingzoo]'`."""

from collections.abc import Mapping, Sequence
from typing import Any

from gymnasium.spaces import Space
from pettingzoo import ParallelEnv

from ._arguments import Path, as_actions, as_pack, first_seed
from ._environments import Floats, Info, spaces_of
from ._native import Batch, Pack, PiqueError

__all__ = ["IntrudersEnv"]


class IntrudersEnv(ParallelEnv[str, Floats, Any]):
    """One world, in which a learner steers each of the players named in `agents`.

    The other arguments are those of `pique_sim.IntruderEnv`. In a pattern, `"$agent"` stands for each player's own
    name. A player whose episode has ended stands still while the others go on.
    """

    def __init__(
        self,
        pack: Pack | Path,
        scenario: str | None = None,
        *,
        agents: Sequence[str],
        rewards: Mapping[str, float],
        terminate_on: Sequence[str] = (),
        step_seconds: float = 0.5,
        until: float | None = None,
        record: bool = False,
    ) -> None:
        self._batch = Batch(
            as_pack(pack), scenario, agents, list(rewards.items()), terminate_on, step_seconds, until, records=record
        )
        self._is_seeded = False
        self._spaces = {agent: spaces_of(self._batch) for agent in agents}
        self.metadata = {"name": "pique_intruders_v0", "render_modes": []}
        self.render_mode = None
        self.possible_agents = list(agents)
        self.agents = []
        self.observation_names = self._batch.observation_names
        self.action_names = self._batch.action_names

    def observation_space(self, agent: str) -> Space[Floats]:
        """Returns the space of a player's observations."""
        return self._spaces[agent][0]

    def action_space(self, agent: str) -> Space[Any]:
        """Returns the space of a player's actions."""
        return self._spaces[agent][1]

    def reset(self, seed: int | None = None, options: Info | None = None) -> tuple[dict[str, Floats], dict[str, Info]]:
        """Starts an episode. `seed` is the world's seed, and it also decides the seeds of later episodes."""
        self._batch.reset(0, first_seed(seed, self._is_seeded))
        self._is_seeded = True
        self.agents = list(self.possible_agents)
        return dict(zip(self.agents, self._batch.observe(), strict=True)), {agent: {} for agent in self.agents}

    def step(
        self, actions: dict[str, Any]
    ) -> tuple[dict[str, Floats], dict[str, float], dict[str, bool], dict[str, bool], dict[str, Info]]:
        """Does one action for each player. A player who is given none waits."""
        for agent in actions:
            if agent not in self._spaces:
                raise PiqueError(f"`{agent}` is not one of the players, who are {', '.join(self.possible_agents)}")
        wait = self.action_names.index("wait")
        chosen = as_actions([actions.get(agent, wait) for agent in self.possible_agents])
        observations, rewards, terminated, truncated = self._batch.step(chosen)
        rows = {agent: self.possible_agents.index(agent) for agent in self.agents}
        self.agents = [agent for agent, row in rows.items() if not (terminated[row] or truncated[row])]
        return (
            {agent: observations[row] for agent, row in rows.items()},
            {agent: float(rewards[row]) for agent, row in rows.items()},
            {agent: bool(terminated[row]) for agent, row in rows.items()},
            {agent: bool(truncated[row]) for agent, row in rows.items()},
            {agent: {} for agent in rows},
        )

    def write_replay(self, path: Path) -> None:
        """Writes the episode so far as a replay, which the inspector opens. It needs `record=True`."""
        self._batch.write_replay(path)
