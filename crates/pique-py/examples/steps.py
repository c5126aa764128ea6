"""Measures the vectorised environment's steps a second.

`crates/pique-experiments/examples/steps.rs` does the same work with no Python.
"""

import time

import numpy as np

import pique_sim

WORLDS = 64
STEPS = 500
SEEN = '(event: "saw", target: "Wren")'

for threads in (1, 2):
    env = pique_sim.IntruderVectorEnv(
        "content/experiments",
        "yard",
        num_envs=WORLDS,
        agent="Wren",
        rewards={SEEN: -1},
        terminate_on=[SEEN],
        threads=threads,
    )
    env.reset(seed=0)
    worlds, total, started = np.arange(WORLDS), 0.0, time.perf_counter()
    for step in range(STEPS):
        total += env.step((step // 4 * 7 + worlds) % len(env.action_names))[1].sum()
    rate = WORLDS * STEPS / (time.perf_counter() - started)
    print(f"threads: {threads}, steps a second: {rate:.0f}, total reward: {total:.0f}")
