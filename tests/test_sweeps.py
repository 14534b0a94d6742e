import collections
import csv
import json
import os
import shutil
import signal
import site
import subprocess
import sys
import threading
import time

import psutil
import pytest
from filelock import FileLock
from helpers import DICE, ROOT, json_of
from own_learners import Mine

import dungeon_agents
from dungeon_agents._cluster.connection import local_ray, silent_head
from dungeon_agents._cluster.jobs import on_ray
from dungeon_agents._cluster.user_code import source_files
from dungeon_agents._training.config.reading import resolve
from dungeon_agents._training.run_folder.folder import RunFolder
from dungeon_agents._training.sweeps import processes
from dungeon_agents._training.sweeps.trials import Trial, _job, in_this_process

pytestmark = pytest.mark.slow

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
                if "_run_job" in " ".join(process.cmdline()):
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


def test_the_suite_on_a_cluster_gives_the_local_result(dungeon, cluster, monkeypatch):
    monkeypatch.setattr("dungeon_agents._training.config.tasks.STEPS", 2**14)
    command = ["suite", "run", "--task", "dice-alone", "--seeds", 1, "--set", "times=1", "--json"]
    local, remote = (
        json_of(dungeon(*command, "--out", "local")),
        json_of(dungeon(*command, "--out", "far", "--ray", cluster)),
    )
    (far,), (near,) = remote["results"], local["results"]
    assert (remote["ran"], far | {"seconds": None}) == (1, near | {"seconds": None})


def test_a_sweep_that_is_run_again_does_only_what_is_missing(dungeon, tmp_path):
    command = [*SWEEP, "--out", "s", "--seeds", 1, "--steps", 1000, "--grid", "network.layers=[8],[8,8]"]
    first = json_of(dungeon(*command))
    assert [row["settings"] for row in first["rows"]] == [{"network.layers": [8]}, {"network.layers": [8, 8]}]
    shutil.rmtree(next((tmp_path / "s").glob("network*")))
    again = json_of(dungeon(*command))
    assert (first["ran"], again["ran"], again["rows"]) == (2, 1, first["rows"])
    assert {"sweep.csv", "sweep.json", "sweep.png"} <= {path.name for path in (tmp_path / "s").iterdir()}
    assert "hyperparameters.epochs was 1" in dungeon(*command, "--set", "epochs=2")[2]


def test_a_cluster_gets_the_users_modules_and_the_trials_checkpoints(dungeon, tmp_path, cluster, monkeypatch):
    (tmp_path / "far_helper.py").write_text("def first(masks):\n    return masks.argmax(axis=1)\n")
    (tmp_path / "far_player.py").write_text("import far_helper\nact = lambda seen, masks: far_helper.first(masks)\n")
    shutil.copy(ROOT / "tests" / "own_learners.py", tmp_path / "far_method.py")
    command = [flag for flag in SWEEP if flag != "envs=64"]
    command.remove("--set")
    command += ["--seeds", 1, "--learner", "far_method:Mine", "--set", "opponents=far_player:act", "--out", "s"]
    assert dungeon(*command, "--steps", 512)[0] == 0
    before = (tmp_path / "s/seed=0/metrics.csv").read_text()

    # The workers share this disk, and Ray tells them the current folder, so the modules are hidden once they are read.
    def sent_and_hidden(modules):
        files = source_files(modules)
        for name in files:
            (tmp_path / name).unlink()
        return files

    monkeypatch.setattr("dungeon_agents._cluster.jobs.source_files", sent_and_hidden)
    assert json_of(dungeon(*command, "--steps", 1024, "--ray", cluster))["ran"] == 1
    after = (tmp_path / "s/seed=0/metrics.csv").read_text()
    assert after.startswith(before)
    assert after.splitlines()[-1].startswith("1024,")


@pytest.mark.parametrize(("setting", "words"), [("threads=2", "2 CPUs and 0 GPUs"), ("device=cuda:1", "1 GPUs")])
def test_a_trial_that_fits_no_node_is_refused(dungeon, cluster, setting, words):
    status, _, errors = dungeon(*SWEEP, "--set", setting, "--ray", cluster)
    assert status == 2
    assert words in errors
    assert "no node has that" in errors


def test_a_client_address_says_what_to_install(dungeon, monkeypatch):
    monkeypatch.setitem(sys.modules, "grpc", None)
    assert ".[ray]" in dungeon(*SWEEP, "--ray", "ray://127.0.0.1:1")[2]


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_sweep_that_is_stopped_stops_its_trials_and_one_that_is_killed_is_tried_again(number, dungeon, tmp_path):
    command = [*map(str, SWEEP), "--seeds=1", "--out=s", "--set=checkpoint_seconds=0"]
    sweep = subprocess.Popen([sys.executable, "-m", "dungeon_agents", *command, "--steps=1e9"], stderr=subprocess.PIPE)

    def training_trial():
        before = set(tmp_path.glob("s/*/checkpoints/step-*"))
        while set(tmp_path.glob("s/*/checkpoints/step-*")) <= before:
            assert sweep.poll() is None, sweep.stderr.read()
            time.sleep(0.05)
        return psutil.Process(sweep.pid).children(recursive=True)[-1]

    trial = training_trial()
    if number == signal.SIGTERM:
        trial.kill()
        psutil.wait_procs([trial], timeout=5)
        trial = training_trial()
    sweep.send_signal(number)
    sweep.communicate(timeout=60)
    assert sweep.returncode == (128 + number if number == signal.SIGTERM else -number)
    with FileLock(tmp_path / "s/seed=0/.lock", timeout=0 if number == signal.SIGTERM else 60):
        assert not (tmp_path / "s/seed=0/result.json").exists()


def test_a_trial_that_gets_ctrl_c_before_its_sweep_is_not_started_again(tmp_path):
    command = [*map(str, SWEEP), "--seeds=1", "--out=s", "--set=checkpoint_seconds=0", "--steps=1e9"]
    sweep = subprocess.Popen([sys.executable, "-m", "dungeon_agents", *command], cwd=tmp_path, stderr=subprocess.PIPE)
    while not any(tmp_path.glob("s/*/checkpoints/step-*")):
        assert sweep.poll() is None, sweep.stderr.read()
        time.sleep(0.05)
    psutil.Process(sweep.pid).children(recursive=True)[-1].send_signal(signal.SIGINT)
    assert b"stopped with Ctrl-C" in sweep.communicate(timeout=60)[1]


def test_a_local_node_finds_packages_that_were_installed_for_the_user():
    code = "import site; print(site.getuserbase())"
    with silent_head() as variables:
        found = subprocess.check_output([sys.executable, "-c", code], env=os.environ | variables)
    assert found.decode().strip() == site.getuserbase()


def test_a_trial_on_any_device_gets_a_gpu_and_a_worker_of_its_own(watched):
    def shown_devices():
        return os.getpid(), os.environ.get("CUDA_VISIBLE_DEVICES")

    job = _job(Trial({}, resolve("dice-duel", {"device": "auto"}), RunFolder("nowhere")))._replace(arguments=())
    with local_ray(num_cpus=1, num_gpus=1):  # Ray takes the count on trust
        (first, device), (second, _) = dict(on_ray("local", shown_devices, [job, job])).values()
    assert device == "0"
    assert first != second


def sweep_here(config, folder, **options):
    """Its class cannot be imported, so the trials run in this process, which is quick."""
    local = type("Local", (Mine,), {"__module__": "__main__"})
    options["set"] = {"times": 1} | options.get("set", {})
    return dungeon_agents.sweep(config, folder, learner=local, steps=64, workers=1, **options)


@pytest.mark.parametrize(
    ("config", "against", "key", "best"),
    [("dice-against-optimal", "optimal", "mean", 0.5), ("dice-self-play-two", "random", "exploitability", 0)],
)
def test_regret_under_other_rules_is_scaled_by_random_play_under_those(config, against, key, best, tmp_path):
    grid = {"rules.goal": collections.UserList([2, 3])}
    rows = sweep_here(config, tmp_path, grid=grid, seeds=collections.deque([4])).rows
    written = csv.DictReader((tmp_path / "sweep.csv").read_text().splitlines())
    for goal, row, cells in zip((2, 3), rows, written, strict=True):
        trained = dungeon_agents.load(tmp_path / f"rules.goal={goal},seed=4", DICE, learner=Mine)
        own, random = (
            dungeon_agents.evaluate(DICE, player, against, exact=True, goal=goal)[key] for player in (trained, "random")
        )
        assert row["regret"] == pytest.approx((own - best) / (random - best))
        assert float(cells["regret"]) == row["regret"]


def test_a_sweep_has_no_regret_where_the_best_result_is_unknown(tmp_path):
    settings = {"goal": 2, "exact": False, "episodes": 4}
    (row,) = sweep_here("dice-against-optimal", tmp_path, seeds=1, set=settings).rows
    assert "regret" not in row


def test_no_file_of_a_sweep_has_an_escape_code(tmp_path):
    sweep_here("dice-duel", tmp_path, seeds=1, set={"goal": 1}, grid={"label": ["\x1b[2J"]})
    for name in ("sweep.csv", "sweep.json"):
        assert "\x1b" not in (tmp_path / name).read_text()
    assert not any("\x1b" in path.name for path in tmp_path.iterdir())


COUNTING = """
import atexit, pathlib
from own_learners import Mine

made = []

class Counting(Mine):
    def __init__(self, env, seed, device):
        super().__init__(env, seed, device)
        made.append(seed)
        print("what a learner prints is not taken for the end of its trial", flush=True)
        atexit.register(pathlib.Path(f"made-{seed}.txt").write_text, str(made))
"""


def test_trials_that_share_a_worker_share_no_state_and_exit_as_usual(dungeon, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "tests"), prepend=os.pathsep)
    (tmp_path / "counting.py").write_text(COUNTING)
    command = ["sweep", "dice-duel", "--learner", "counting:Counting", "--seeds", 2, "--workers", 1, "--steps", 64]
    assert dungeon(*command, "--set", "goal=1", "--set", "times=1")[0] == 0
    assert [(tmp_path / f"made-{seed}.txt").read_text() for seed in (0, 1)] == ["[0]", "[1]"]


def test_where_forking_is_not_safe_each_trial_gets_a_new_worker(tmp_path, monkeypatch):
    monkeypatch.setattr(processes, "_SERVE", f"import {processes.__name__} as here; here.serve(can_fork=False)")
    settings = {"goal": 1, "times": 1}
    assert (
        dungeon_agents.sweep("dice-duel", tmp_path, learner=Mine, seeds=2, workers=1, steps=64, set=settings).ran == 2
    )


def test_the_seeds_of_one_setting_are_never_from_two_versions_of_the_code(tmp_path, monkeypatch):
    monkeypatch.setattr("dungeon_agents._training.sweeps.running.in_processes", lambda _, some: in_this_process(some))
    options = {"learner": Mine, "steps": 64, "set": {"goal": 1, "times": 1}}
    dungeon_agents.sweep("dice-duel", tmp_path, seeds=2, **options)

    def as_if_from_earlier_code(seed):
        run = RunFolder(tmp_path / f"seed={seed}")
        run.write_facts(run.facts() | {"source": "earlier"})

    as_if_from_earlier_code(0)
    with pytest.raises(ValueError, match="would mix the versions"):
        dungeon_agents.sweep("dice-duel", tmp_path, seeds=2, **options)
    as_if_from_earlier_code(1)
    assert dungeon_agents.sweep("dice-duel", tmp_path, seeds=2, **options).ran == 0
    with pytest.raises(ValueError, match="would mix the versions"):
        dungeon_agents.sweep("dice-duel", tmp_path, seeds=3, **options)
    assert not (tmp_path / "seed=2").exists()
