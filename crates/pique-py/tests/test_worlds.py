import _thread
import json
import signal
import threading

import numpy as np
import pytest

from pique_sim import Pack, PiqueError, World

SMALL = """[
    Facts({"mood": "calm"}),
    WorldFacts({"score": 0, "mood": "calm"}),
    Archetype(name: "Thief", player: true),
    Interest(name: "Loot", users: Players),
    Action(name: "Cheer", run: [Say("Hooray")]),
    Scenario(name: "s", seconds: 5, level: Open(size: (9, 9)),
        agents: [(name: "Wren", archetype: "Thief", at: (1, 0, 1))]),
]"""


def test_a_run_gives_the_events_and_the_hash_of_the_command(pack, pique):
    lines = pique("run", "content/experiments", "yard", "--seed", "3", "--events", "-", "--summary", "-")
    *events, summary = map(json.loads, lines.splitlines())
    world = World(pack, "yard", seed=3)
    assert events
    assert world.run() == events
    assert f"{world.state_hash():016x}" == summary["state_hash"]


def test_state_comes_as_arrays_in_the_order_of_the_names(pack):
    world = World(pack, "sentry")
    assert world.names == ["Wren", "Abe"]
    assert world.positions.dtype == np.float32
    assert world.positions.tolist() == [[2, 0, 7], [22, 0, 2.5]]
    assert world.facings[1] == 180
    world.move_to("Wren", np.array([2, 0, 5]))
    world.step(15)
    assert world.velocities[0, 2] < -1
    assert (world.interest_names, world.interest_positions.tolist()) == (["Loot"], [[7, 0, 7]])


def test_calls_change_the_world():
    world = World(Pack.from_ron(SMALL))
    world.set_fact("score", 3)
    world.set_fact("mood", "glad", agent="Wren")
    world.use_interest("Wren", world.spawn_interest("Loot", (1.5, 0, 1)))
    world.run_action("Cheer", agent="Wren")
    assert {"said", "completed"} <= {event["event"] for event in world.run()}
    assert (world.fact("score"), world.fact("mood"), world.fact("mood", agent="Wren")) == (3, "calm", "glad")


def test_a_snapshot_a_save_and_a_replay_each_give_the_same_future(pack, pique, tmp_path):
    world = World(pack, "yard", seed=3, record=True)
    past = world.run(until=4)
    snapshot = world.snapshot()
    world.save(tmp_path / "save")
    future, last_hash = world.run(), world.state_hash()
    world.write_replay(tmp_path / "replay")
    assert list(map(json.loads, pique("replay", tmp_path / "replay", "--events", "-").splitlines())) == past + future
    world.restore(snapshot)
    for other in (world, World.load(pack, tmp_path / "save")):
        assert (other.run(), other.state_hash()) == (future, last_hash)


def test_a_step_lets_other_threads_run_and_can_be_interrupted(pack):
    # A program that a shell starts in the background inherits a setting that ignores Ctrl+C.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    world = World(pack, "yard")

    def interrupt_once_it_is_stepping():
        # The world is borrowed only during the call, so this is refused only if the call has released the lock.
        with pytest.raises(RuntimeError, match="borrowed"):
            while True:
                assert world.tick == 0
        _thread.interrupt_main()

    with pytest.raises(KeyboardInterrupt):
        threading.Thread(target=interrupt_once_it_is_stepping, daemon=True).start()
        world.step(10**6)
    assert 0 < world.tick < 10**6


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda pack: Pack("nowhere"), "nowhere"),
        (lambda pack: Pack.from_ron('[\nArchetype(nme: "A")]'), ":2:.*nme"),
        (lambda pack: World(pack), "name one: .*yard"),
        (lambda pack: World(pack, "yrad"), "yard"),
        (lambda pack: World(pack, "yard").move_to("Wern", (0, 0, 0)), "did you mean `Wren`"),
        (lambda pack: World(pack, "yard").move_to("Wren", (np.nan, 0, 0)), "finite"),
        (lambda pack: World(pack, "yard").run(np.inf), "until"),
        (lambda pack: World(pack, "yard").write_replay("unused"), "record=True"),
        (lambda pack: World(pack, "yard").restore(World(Pack.from_ron(SMALL)).snapshot()), "snapshot"),
    ],
)
def test_a_mistake_is_named(pack, call, message):
    with pytest.raises(PiqueError, match=message):
        call(pack)
