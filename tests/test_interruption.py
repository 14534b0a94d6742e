"""Runs that are stopped, killed or damaged end with the same weights as one that never was."""

import csv
import errno
import os
import shlex
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from helpers import ROOT
from safetensors.numpy import load_file
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import dungeon_agents
from dungeon_agents._learners.move_ppo import update
from dungeon_agents._learners.move_ppo.objective import losses
from dungeon_agents._training.evaluator import Evaluator
from dungeon_agents._training.run_folder.folder import RunFolder

pytestmark = pytest.mark.slow

CONFIG = """
game = "{game}"
steps = 12800
opponents = ["heuristic", "random"]
rules = {{ players = 3, {rule} }}
num_envs = 32
hyperparameters = {{ rollout_steps = 8, batch_size = 128 }}
self_play = {{ share = 0.6, pool = 2, every = 2 }}
evaluation = {{ times = 10, episodes = 10 }}
"""
# Dies by SIGKILL halfway through writing its nth checkpoint.
KILLED_WHILE_WRITING = """
import os, signal, sys
from dungeon_agents._cli import main

writes = []

def sync(descriptor):
    if os.fstat(descriptor).st_size > 400_000:
        writes.append(descriptor)
        if len(writes) == int(sys.argv[1]):
            os.ftruncate(descriptor, 1000)
            os.kill(os.getpid(), signal.SIGKILL)

os.fsync = sync
main(sys.argv[2:])
"""


def outcome(folder):
    with open(folder / "metrics.csv") as file:
        rows = [row | {"seconds": ""} for row in csv.DictReader(file)]
    events = [event.step for event in EventAccumulator(str(folder / "tensorboard")).Reload().Scalars("eval/mean")]
    weights = [load_file(folder / name) for name in ("policy.safetensors", "best.safetensors")]
    return rows, events, [{name: array.tobytes() for name, array in one.items()} for one in weights]


def unbroken(factory, game, rule):
    folder = factory.mktemp("unbroken")
    (folder / "c.toml").write_text(CONFIG.format(game=game, rule=rule))
    dungeon_agents.train(folder / "c.toml", folder / "run", quiet=True)
    return str(folder / "c.toml"), outcome(folder / "run")


@pytest.fixture(scope="module")
def tiles(tmp_path_factory):
    return unbroken(tmp_path_factory, "mysterious-dungeons", 'tile_set = "generated"')


@pytest.fixture(scope="module")
def dice(tmp_path_factory):
    return unbroken(tmp_path_factory, "dungeon-dice", "goal = 4")


def checkpoints(folder):
    return sorted(folder.glob("checkpoints/step-*"))


def started(config, folder):
    """A real process, frozen just after its first checkpoint."""
    command = [sys.executable, ROOT / "scripts/train.py", config, "--out", folder]
    process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
    while not checkpoints(folder):
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.005)
    process.send_signal(signal.SIGSTOP)
    return process


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_saves_and_prints_the_command_that_resumes(dice, number, dungeon, tmp_path):
    folder = tmp_path / "it's $a run"
    process = started(dice[0], folder)
    process.send_signal(number)
    process.send_signal(signal.SIGCONT)
    errors = process.communicate()[1]
    assert process.returncode == 128 + number
    assert "Traceback" not in errors
    assert not (folder / "result.json").exists()
    (command,) = (shlex.split(line) for line in errors.splitlines() if "--resume" in line)
    assert dungeon(*command[1:])[0] == 0
    assert outcome(folder) == dice[1]


def test_a_folder_is_locked_while_it_trains_and_survives_sigkill(tiles, dungeon, tmp_path):
    process = started(tiles[0], tmp_path / "run")
    status, _, errors = dungeon("train", tiles[0], "--out", "run", "--resume")
    process.kill()
    process.communicate()
    assert status == 2
    assert "another process" in errors
    assert dungeon("train", tiles[0], "--out", "run", "--resume")[0] == 0
    assert outcome(tmp_path / "run") == tiles[1]


@pytest.mark.parametrize("write", [1, 4])
def test_a_kill_during_a_write_loses_nothing(tiles, write, dungeon, tmp_path):
    command = [sys.executable, "-c", KILLED_WHILE_WRITING, str(write), "train", tiles[0], "--out", "run", "--quiet"]
    assert subprocess.run(command).returncode == -signal.SIGKILL
    assert len(checkpoints(tmp_path / "run")) == min(write - 1, 2)
    assert dungeon("train", tiles[0], "--out", "run", "--resume")[0] == 0
    assert outcome(tmp_path / "run") == tiles[1]


@pytest.fixture
def stopped(dice, dungeon, tmp_path, monkeypatch):
    """A run whose disk filled up after some checkpoints."""

    def sync(descriptor):
        if len(checkpoints(tmp_path / "run")) == 2:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", sync)
        status, _, errors = dungeon("train", dice[0], "--out", "run")
    assert status == 1
    assert "No space left" in errors
    assert "--resume" in errors
    return tmp_path / "run"


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[:-100], lambda data: data[:-9] + b"x" + data[-8:]]
)
def test_after_a_damaged_checkpoint_the_one_before_is_used(dice, stopped, damage, dungeon):
    older, newest = checkpoints(stopped)
    newest.write_bytes(damage(newest.read_bytes()))
    status, _, errors = dungeon("train", "run", "--resume")
    assert status == 0
    assert newest.name in errors
    assert older.name in errors
    assert outcome(stopped) == dice[1]


def test_a_newer_checkpoint_is_refused_and_left_alone(stopped, dungeon):
    newest = checkpoints(stopped)[-1]
    newer = newest.read_bytes().replace(b'format_version\\": 3', b'format_version\\": 9')
    newest.write_bytes(newer)
    status, _, errors = dungeon("train", "run", "--resume")
    assert status == 2
    assert "Upgrade" in errors
    assert newest.read_bytes() == newer


def test_a_run_is_never_overwritten_and_only_its_budget_may_change(dice, stopped, dungeon):
    assert "already holds a run" in dungeon("train", dice[0], "--out", "run")[2]
    status, _, errors = dungeon("train", dice[0], "--out", "run", "--resume", "--set", "ppo.epochs=2")
    assert status == 2
    assert "hyperparameters.epochs was 1 and is now 2" in errors
    assert dungeon("train", dice[0], "--out", "run", "--resume")[0] == 0
    assert "spent its budget" in dungeon("train", dice[0], "--out", "run", "--resume")[2]
    assert outcome(stopped) == dice[1]
    assert dungeon("train", dice[0], "--out", "run", "--resume", "--steps", 13056)[0] == 0
    assert outcome(stopped)[0][:-1] == dice[1][0]
    assert "spent its budget" in dungeon("train", dice[0], "--out", "run", "--resume")[2]


def test_a_users_own_files_are_not_overwritten(dice, dungeon, tmp_path):
    (tmp_path / "config.toml").write_text("mine")
    assert dungeon("train", dice[0], "--out", ".", "--resume")[0] == 2
    assert (tmp_path / "config.toml").read_text() == "mine"


def test_a_nan_loss_stops_the_run_and_the_last_good_checkpoint_stays(dice, stopped, dungeon, monkeypatch):
    before = {path: path.read_bytes() for path in checkpoints(stopped)}
    monkeypatch.setattr(update, "losses", lambda outputs, *rest: losses(outputs * float("nan"), *rest))
    status, _, errors = dungeon("train", "run", "--resume")
    assert status == 1
    assert "NaN" in errors
    assert {path: path.read_bytes() for path in checkpoints(stopped)} == before


def test_a_run_without_its_checkpoints_is_not_started_again(dice, dungeon, tmp_path):
    run = shutil.copytree(Path(dice[0]).with_name("run"), tmp_path / "run", ignore=shutil.ignore_patterns("step-*"))
    for _ in ("finished", "stopped"):
        status, _, errors = dungeon("train", "run", "--resume", "--steps", 20_000)
        assert status == 2
        assert "warm start" in errors
        assert outcome(run) == dice[1]
        (run / "result.json").unlink(missing_ok=True)


@pytest.mark.parametrize("evaluation", [1, 3, 6, 14])  # a baseline, the first point, a later one, and the result
def test_a_signal_cuts_an_evaluation_short_and_loses_nothing(dice, evaluation, dungeon, tmp_path, monkeypatch):
    measure, calls = Evaluator.measure, []

    def signalled(*arguments, **keywords):
        calls.append(arguments)
        if len(calls) == evaluation:
            signal.raise_signal(signal.SIGTERM)
            pytest.fail("the evaluation went on")
        return measure(*arguments, **keywords)

    monkeypatch.setattr(Evaluator, "measure", signalled)
    assert dungeon("train", dice[0], "--out", "run")[0] == 128 + signal.SIGTERM
    assert dungeon("train", "run", "--resume")[0] == 0
    assert outcome(tmp_path / "run") == dice[1]


def test_a_run_from_a_device_that_is_missing_goes_on_with_the_cpu(dice, stopped, dungeon):
    (stopped / "config.toml").write_text((stopped / "config.toml").read_text().replace('"cpu"', '"cuda:99"'))
    assert dungeon_agents.to_sb3(stopped).device.type == "cpu"
    assert "not available" in dungeon("train", "run", "--resume", "--set", "device=cuda:98")[2]
    status, _, errors = dungeon("train", "run", "--resume")
    assert status == 0
    assert "goes on with the CPU" in errors
    assert outcome(stopped) == dice[1]


def test_a_tensorboard_that_is_watching_follows_a_resumed_run(dice, stopped, dungeon):
    watching = EventAccumulator(str(stopped / "tensorboard")).Reload()
    assert dungeon("train", "run", "--resume")[0] == 0
    assert [event.step for event in watching.Reload().Scalars("eval/mean")] == dice[1][1]


def test_a_table_that_is_open_in_excel_stops_nothing(dice, stopped, dungeon, monkeypatch):
    replace = os.replace

    def as_on_windows(source, target):
        if Path(target).name in ("metrics.csv", "curve.png"):
            raise PermissionError(errno.EACCES, "in use")
        replace(source, target)

    monkeypatch.setattr(os, "replace", as_on_windows)
    status, _, errors = dungeon("train", "run", "--resume")
    assert status == 0
    assert errors.count("metrics.new.csv") == 1
    assert (stopped / "curve.new.png").exists()
    assert [row["steps"] for row in RunFolder(stopped).metrics()] == dice[1][1]


def test_a_file_system_without_locks_is_trained_on_with_a_note(dice, stopped, dungeon, monkeypatch):
    def flock(*_):
        raise OSError(errno.ENOLCK, os.strerror(errno.ENOLCK))

    monkeypatch.setattr("fcntl.flock", flock)
    status, _, errors = dungeon("train", "run", "--resume")
    assert status == 0
    assert "without locks" in errors
    assert outcome(stopped) == dice[1]
