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
from helpers import DICE, ROOT, json_of

import dungeon_agents
from dungeon_agents._cluster.connection import silent_head

SWEEP = ["sweep", "dice-duel", "--seeds", 2, "--steps", 30_000, "--json"]
SWEEP += ["--set", "envs=64", "--set", "times=1", "--set", "goal=3"]


@pytest.fixture(scope="module")
def watched(tmp_path_factory):
    """Every process that starts from here on is kept to loopback. Gives a function that lists what they tried."""
    contacts = tmp_path_factory.mktemp("contacts") / "hosts.txt"
    contacts.touch()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(ROOT / "tests" / "watched"), prepend=os.pathsep)
        patch.setenv("CONTACTS_FILE", str(contacts))
        yield lambda: contacts.read_text().split()


@pytest.fixture(scope="module")
def cluster(watched):
    """Two nodes on this machine, with one core each."""
    from ray.cluster_utils import Cluster

    nodes = Cluster()
    with silent_head() as variables:
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("XDG_CACHE_HOME", os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"))
            for name, value in variables.items():
                patch.setenv(name, value)
            for _ in range(2):
                nodes.add_node(
                    num_cpus=1, node_ip_address="127.0.0.1", include_dashboard=False, object_store_memory=80 * 2**20
                )
        yield nodes.address
        nodes.shutdown()
    assert watched() == []


def plain_shell():
    """Nothing in it tells Ray to stay on 127.0.0.1, or to keep its statistics to itself."""
    return {name: value for name, value in os.environ.items() if not name.startswith("RAY_")}


def test_a_local_cluster_contacts_nothing(watched, tmp_path):
    (tmp_path / "at_home.py").write_text(
        f"import os\ndef act(observations, masks):\n    assert os.path.expanduser('~') == {os.path.expanduser('~')!r}\n"
        "    return masks.argmax(axis=1)\n"
    )
    command = [sys.executable, "-m", "dungeon_agents", "tournament", DICE, "at_home:act", "heuristic", "--episodes=4"]
    subprocess.run([*command, "--ray", "local"], env=plain_shell(), cwd=tmp_path, check=True, timeout=200)
    assert watched() == []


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

    entrants = ["random", "heuristic", "remote/seed=0"]
    command = [sys.executable, "-m", "dungeon_agents", "tournament", DICE, *entrants, "--episodes=50", "--json"]
    output = subprocess.check_output([*command, "--ray", cluster], env=plain_shell(), timeout=120)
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
