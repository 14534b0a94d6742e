import json
import os
import shutil
import signal
import subprocess
import sys
import threading
import time

import psutil
import pytest
from helpers import DICE, json_of

import dungeon_agents

SWEEP = ["sweep", "dice-duel", "--seeds", 2, "--steps", 30_000, "--json"]
SWEEP += ["--set", "envs=64", "--set", "times=1", "--set", "goal=3"]


@pytest.fixture
def cluster():
    """Two nodes on this machine, which contact nothing else."""
    from ray.cluster_utils import Cluster

    nodes = Cluster()
    for _ in range(2):
        nodes.add_node(num_cpus=1, node_ip_address="127.0.0.1", include_dashboard=False, object_store_memory=80 * 2**20)
    yield nodes.address
    nodes.shutdown()


def kill_a_worker(killed, finished):
    while not killed and not finished.wait(0.05):
        for process in psutil.Process().children(recursive=True):
            try:
                if "_train_remotely" in " ".join(process.cmdline()):
                    time.sleep(1)
                    os.kill(process.pid, signal.SIGKILL)
                    killed.append(process.pid)
                    break
            except psutil.Error:
                continue


def test_a_cluster_that_loses_a_worker_gives_the_results_of_a_local_sweep(dungeon, tmp_path, cluster):
    local = json_of(dungeon(*SWEEP, "--out", "local"))
    killed, finished = [], threading.Event()
    threading.Thread(target=kill_a_worker, args=(killed, finished)).start()
    try:
        remote = json_of(dungeon(*SWEEP, "--out", "remote", "--ray", cluster))
    finally:
        finished.set()
    assert (len(killed), remote["rows"], cluster.partition(":")[0]) == (1, local["rows"], "127.0.0.1")
    assert len(set(local["rows"][0]["results"])) == 2
    assert (
        dungeon_agents.evaluate(DICE, tmp_path / "remote/seed=1", "heuristic", exact=True, goal=3).mean
        == local["rows"][0]["results"][1]
    )

    # From a plain shell, where nothing tells Ray to stay on 127.0.0.1.
    entrants, plain = ["random", "heuristic", "remote/seed=0"], dict(os.environ)
    del plain["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"]
    command = [sys.executable, "-m", "dungeon_agents", "tournament", DICE, *entrants, "--episodes=50", "--json"]
    output = subprocess.check_output([*command, "--ray", cluster], env=plain, timeout=120)
    assert json.loads(output) == dungeon_agents.tournament(DICE, entrants, episodes=50)


def test_a_sweep_that_is_run_again_does_only_what_is_missing(dungeon, tmp_path):
    command = [*SWEEP, "--out", "s", "--seeds", 1, "--steps", 1000, "--grid", "network.layers=[8],[8,8]"]
    first = json_of(dungeon(*command))
    assert [row["settings"] for row in first["rows"]] == [{"network.layers": [8]}, {"network.layers": [8, 8]}]
    shutil.rmtree(next((tmp_path / "s").glob("network*")))
    again = json_of(dungeon(*command))
    assert (first["ran"], again["ran"], again["rows"]) == (2, 1, first["rows"])
    assert {"sweep.csv", "sweep.json", "sweep.png"} <= {path.name for path in (tmp_path / "s").iterdir()}
    assert "ppo.epochs was 1" in dungeon(*command, "--set", "epochs=2")[2]
