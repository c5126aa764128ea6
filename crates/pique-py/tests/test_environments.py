import json
import re
import subprocess
import sys

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import parallel_api_test, parallel_seed_test

from pique_sim import IntruderEnv, Pack, PiqueError
from pique_sim.multiplayer import IntrudersEnv

SEEN = '(event: "saw", target: "Wren")'
LOOT = '(event: "completed", interest: "Loot")'
UNSEEN = {"agent": "Wren", "rewards": {SEEN: -1}, "terminate_on": [SEEN]}


def two_rooms(agents="", interests=""):
    """Wren is in the western room, which is walled off from the eastern one."""
    return Pack.from_ron(f"""[
        Archetype(name: "Thief", player: true),
        Archetype(name: "Statue", hearing: 0),
        Interest(name: "Loot", users: Players),
        Scenario(name: "s", seconds: 10, level: Grid(rows: [{'"......#......",' * 6}]),
            agents: [(name: "Wren", archetype: "Thief", at: (1.5, 0, 3), facing: 0), {agents}],
            interests: [{interests}]),
    ]""")


def observations_of(pack, actions):
    env = IntruderEnv(pack, **UNSEEN)
    return np.array([env.reset(seed=0)[0]] + [env.step(action)[0] for action in actions])


def test_gymnasium_accepts_the_environment(pack):
    check_env(gymnasium.make("Pique/Intruder-v0", pack=pack, scenario="yard", **UNSEEN).unwrapped)


def test_pettingzoo_accepts_the_environment():
    pack = two_rooms('(name: "Pip", archetype: "Thief", at: (9, 0, 3))', '(interest: "Loot", at: (2, 0, 3))')
    own_use = '(event: "left", agent: "$agent", reason: "completed")'

    def make():
        return IntrudersEnv(pack, agents=["Wren", "Pip"], rewards={own_use: 2}, terminate_on=[own_use])

    parallel_api_test(make())
    parallel_seed_test(make)
    env = make()
    env.reset(seed=0)
    _, rewards, terminated, _, _ = env.step(dict.fromkeys(env.agents, env.action_names.index("use")))
    assert (rewards, terminated, env.agents) == ({"Wren": 2, "Pip": 0}, {"Wren": True, "Pip": False}, ["Pip"])


def test_an_observation_holds_nothing_that_the_player_does_not_perceive():
    actions = np.random.default_rng(0).integers(27, size=20)
    alone = observations_of(two_rooms(), actions)
    beyond_the_wall = two_rooms(
        '(name: "Abe", archetype: "Statue", at: (7.6, 0, 3), patrol: [(7.6, 0, 1), (7.6, 0, 5)])',
        '(interest: "Loot", at: (7.2, 0, 3))',
    )
    assert np.array_equal(observations_of(beyond_the_wall, actions), alone)

    def first_with_a_statue_at(x):
        return observations_of(two_rooms(f'(name: "Abe", archetype: "Statue", at: ({x}, 0, 3))'), [])[0]

    names = IntruderEnv(two_rooms(), **UNSEEN).observation_names
    in_front = dict(zip(names, first_with_a_statue_at(4), strict=True))
    assert (in_front["agent0_present"], in_front["agent0_dx"]) == (1, pytest.approx(2.5 / 25))
    assert np.array_equal(first_with_a_statue_at(0.4), alone[0]), "he is behind her"


def test_the_vectorised_environment_gives_what_single_ones_do(pack):
    options = {"pack": pack, "scenario": "yard", "until": 4, **UNSEEN}
    native = gymnasium.make_vec("Pique/Intruder-v0", num_envs=3, threads=2, **options)
    singles = gymnasium.make_vec("Pique/Intruder-v0", num_envs=3, vectorization_mode="sync", **options)
    assert type(native).__name__ == "IntruderVectorEnv"
    assert np.array_equal(native.reset(seed=5)[0], singles.reset(seed=5)[0])
    ended = 0
    for actions in np.random.default_rng(0).integers(native.single_action_space.n, size=(30, 3)):
        ours, theirs = native.step(actions), singles.step(actions)
        for own, other in zip(ours[:4], theirs[:4], strict=True):
            assert np.array_equal(own, other)
        ended += (ours[2] | ours[3]).sum()
    assert ended >= 6


def test_an_episode_is_rewarded_and_replays(pique, tmp_path):
    pack = two_rooms(interests='(interest: "Loot", at: (5.5, 0, 3))')
    env = IntruderEnv(pack, agent="Wren", rewards={LOOT: 5}, terminate_on=[LOOT], record=True)
    env.reset(seed=0)
    plan = ["use"] + ["walk_east"] * 6 + ["use"]
    steps = [env.step(env.action_names.index(name))[1:3] for name in plan]
    assert steps == [(0, False)] * 7 + [(5, True)]
    env.write_replay(tmp_path / "replay")
    events = map(json.loads, pique("replay", tmp_path / "replay", "--events", "-").splitlines())
    assert "completed" in [event["event"] for event in events]


def test_mistakes_are_named(pack):
    with pytest.raises(PiqueError, match="not a player"):
        IntruderEnv(pack, "sentry", agent="Abe", rewards={})
    with pytest.raises(PiqueError, match="did you mean `Loot`"):
        IntruderEnv(pack, "sentry", agent="Wren", rewards={'(event: "completed", interest: "Lot")': 1})
    env = IntruderEnv(pack, "sentry", **UNSEEN)
    with pytest.raises(PiqueError, match="no action 99"):
        env.step(99)
    with pytest.raises(TypeError):
        env.step(1.5)


def test_the_example_trains_a_policy_that_beats_a_random_one(root):
    command = [sys.executable, "crates/pique-py/examples/train.py", "--steps", "400", "--episodes", "32"]
    printed = subprocess.run(command, cwd=root, check=True, stdout=subprocess.PIPE, text=True).stdout
    by_chance, trained = map(int, re.findall(r"(\d+)%", printed))
    assert trained >= by_chance + 50
