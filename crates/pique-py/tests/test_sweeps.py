import json
import os
import shutil

import numpy as np
import pandas as pd
import pytest

from pique_sim import PiqueError, Sweep

SEEN = '(event: "saw", target: "Wren")'
SPEED = "Archetype.Guard.speed"


def small_sweep(pack):
    return Sweep(pack, "yard", seeds=range(12), fields={SPEED: [1.4, 3]}, measures={"seen": SEEN}, until=12)


@pytest.fixture(scope="module")
def commands_csv(pique, tmp_path_factory):
    path = tmp_path_factory.mktemp("command") / "rows.csv"
    options = ["--seeds", "0..12", "--set", f"{SPEED}=1.4,3", "--measure", f"seen={SEEN}", "--until", "12"]
    pique("sweep", "content/experiments", "yard", *options, "--csv", path)
    return path


def test_a_sweep_gives_the_commands_rows(pack, commands_csv, tmp_path):
    reports = []
    results = small_sweep(pack).run(on_progress=reports.append)
    results.write_csv(tmp_path / "rows.csv")
    assert (tmp_path / "rows.csv").read_bytes() == commands_csv.read_bytes()
    pd.testing.assert_frame_equal(pd.DataFrame(results.columns), pd.read_csv(commands_csv), check_dtype=False)
    assert 0 < np.isnan(results.columns["seen_first"]).sum() < 24
    assert reports[-1] == 24


def test_a_quoted_text_has_no_quotes_in_the_columns(pack):
    results = Sweep(pack, "yard", fields={"Archetype.Guard.faction": ['"Watch"', "House"]}, until=0.1).run()
    assert list(results.columns["Archetype.Guard.faction"]) == ["Watch", "House"]


def test_a_wrong_path_is_refused_before_anything_runs(pack):
    with pytest.raises(PiqueError, match="did you mean `speed`"):
        Sweep(pack, "yard", fields={"Archetype.Guard.sped": [1]})
    with pytest.raises(PiqueError, match="must be a list"):
        Sweep(pack, "yard", fields={SPEED: "12"})


def test_a_sweep_that_is_sent_away_takes_its_level_and_the_tiled_project(tmp_path):
    from pique_sim import _native

    folder = tmp_path / "pack"
    folder.mkdir()
    scenario = 'Scenario(name: "s", seconds: 3, level: File(path: "level.tmx"), script: [(run: [OpenDoor("gate")])])'
    (folder / "pack.ron").write_text(f"[{scenario}]")
    (folder / "level.tmx").write_text(
        '<map version="1.10" orientation="orthogonal" width="4" height="4" tilewidth="10" tileheight="10">'
        '<objectgroup id="1"><object id="1" type="door" name="gate" x="20" y="0"><polyline points="0,0 0,40"/></object>'
        "</objectgroup></map>"
    )
    project = folder / "game.tiled-project"
    members = [{"name": "open", "type": "bool", "value": True}]
    project.write_text(json.dumps({"propertyTypes": [{"name": "door", "type": "class", "members": members}]}))

    def packed():
        return Sweep(folder, measures={"opened": '(event: "door")'})._native.to_bytes()

    open_already = packed()
    project.unlink()
    shut = packed()
    shutil.rmtree(folder)
    counts = [_native.Sweep.from_bytes(sent).run(0, 1, 1, None)[0][1][0][0] for sent in (open_already, shut)]
    assert counts == [0, 1]


def test_pandas_reads_a_trace(pique, tmp_path):
    pique("run", "content/experiments", "yard", "--until", "2", "--quiet", "--trace", tmp_path / "trace.csv")
    trace = pd.read_csv(tmp_path / "trace.csv")
    assert trace.groupby("agent").size().nunique() == 1
    assert trace[trace.agent == "Wren"].x.is_monotonic_increasing
    assert (trace.knocked_out.dtype, trace.x.dtype) == (bool, float)


@pytest.fixture
def cluster(monkeypatch):
    # With clusters across machines turned off, every one of Ray's servers listens on loopback only.
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    import ray
    from ray.cluster_utils import Cluster

    cluster = Cluster()
    try:
        yield cluster
    finally:
        ray.shutdown()
        cluster.shutdown()


def test_a_cluster_that_loses_a_node_gives_the_commands_rows(cluster, root, commands_csv, tmp_path):
    import psutil
    import ray

    options = {"num_cpus": 1, "node_ip_address": "127.0.0.1", "include_dashboard": False}
    cluster.add_node(**options)
    second = cluster.add_node(**options)
    cluster.connect()
    family = psutil.Process(os.getpid()).children(recursive=True)
    listening = {link.laddr.ip for child in family for link in child.net_connections() if link.status == "LISTEN"}
    assert listening and listening <= {"127.0.0.1", "::ffff:127.0.0.1", "::1"}

    # The cluster's machines do not need the pack's files.
    sweep = small_sweep(shutil.copytree(root / "content/experiments", tmp_path / "pack"))
    shutil.rmtree(tmp_path / "pack")
    stopped_at = []

    def stop_the_second_node_while_it_works(done):
        is_busy = "CPU" not in ray.available_resources()
        if done >= 4 and is_busy and not stopped_at:
            stopped_at.append(done)
            cluster.remove_node(second, allow_graceful=False)

    results = sweep.run_on_ray(runs_per_task=1, on_progress=stop_the_second_node_while_it_works)
    results.write_csv(tmp_path / "rows.csv")
    assert stopped_at and stopped_at[0] < len(sweep) - 2
    assert (tmp_path / "rows.csv").read_bytes() == commands_csv.read_bytes()
