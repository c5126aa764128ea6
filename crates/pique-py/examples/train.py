"""Trains an intruder to take a coin unseen, by Q-learning over a table of places, and compares it with a random one.

Run it from the project's root: python crates/pique-py/examples/train.py
"""

import argparse
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

import pique_sim

Observations = NDArray[np.float32]
Integers = NDArray[np.int64]

COIN = '(event: "completed", interest: "Coin")'
SEEN = '(event: "saw", target: "Wren")'
WORLDS = 32
# The level is 13 m by 8 m, and the table has a row for each square metre of it.
SQUARES = np.array([13, 8])
DISCOUNT = 0.95
LEARNING_RATE = 0.3


def square_of(env: pique_sim.IntruderVectorEnv, observations: Observations) -> Integers:
    """Returns each player's row in the table."""
    place = observations[:, [env.observation_names.index("x"), env.observation_names.index("z")]]
    column, row = np.minimum(place * SQUARES, SQUARES - 1).astype(np.int64).T
    return np.asarray(row * SQUARES[0] + column)


def train(env: pique_sim.IntruderVectorEnv, moves: Integers, steps: int) -> NDArray[np.float64]:
    """Returns the value of each move in each square."""
    random = np.random.default_rng(0)
    # Every move starts out looking good, so the learner tries those that it has not tried yet.
    values = np.ones((SQUARES.prod(), len(moves)))
    squares = square_of(env, env.reset(seed=0)[0])
    restarting = np.zeros(WORLDS, dtype=bool)
    for _ in range(steps):
        explores = random.random(WORLDS) < 0.2
        choices = np.where(explores, random.integers(len(moves), size=WORLDS), values[squares].argmax(axis=1))
        observations, rewards, terminated, truncated, _ = env.step(moves[choices])
        next_squares = square_of(env, observations)
        targets = rewards + DISCOUNT * values[next_squares].max(axis=1) * ~terminated
        # The step after an episode's last only starts the next one, so there is nothing to learn from it.
        learned = (squares[~restarting], choices[~restarting])
        values[learned] += LEARNING_RATE * (targets[~restarting] - values[learned])
        squares, restarting = next_squares, terminated | truncated
    return values


def win_rate(env: pique_sim.IntruderVectorEnv, policy: Callable[[Observations], Integers], episodes: int) -> float:
    """Returns the share of episodes in which the policy takes the coin unseen."""
    wins = []
    for seed in range(1000, 1000 + episodes, WORLDS):
        observations, _ = env.reset(seed=seed)
        playing, returns = np.ones(WORLDS, dtype=bool), np.zeros(WORLDS)
        while playing.any():
            observations, rewards, terminated, truncated, _ = env.step(policy(observations))
            returns += rewards * playing
            playing &= ~(terminated | truncated)
        wins.append(returns > 0)
    return float(np.mean(wins))


def main() -> None:
    """Trains, and prints how both policies do."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pack", nargs="?", default="content/experiments")
    parser.add_argument("--steps", type=int, default=1000)
    parser.add_argument("--episodes", type=int, default=256)
    options = parser.parse_args()
    env = pique_sim.IntruderVectorEnv(
        options.pack, "gallery", num_envs=WORLDS, agent="Wren", rewards={COIN: 1, SEEN: -1}, terminate_on=[COIN, SEEN]
    )
    moves = np.array([action for action, name in enumerate(env.action_names) if name.startswith("walk_")])
    values = train(env, moves, options.steps)
    random = np.random.default_rng(1)
    by_chance = win_rate(env, lambda _: random.choice(moves, WORLDS), options.episodes)
    by_table = win_rate(env, lambda seen: moves[values[square_of(env, seen)].argmax(axis=1)], options.episodes)
    print(f"The random policy wins {by_chance:.0%} of its episodes, and the trained one {by_table:.0%}.")


if __name__ == "__main__":
    main()
