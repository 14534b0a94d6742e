"""Runs that are stopped, killed or damaged end with the same weights as one that never was."""

import csv
import errno
import os
import shlex
import signal
import subprocess
import sys
import time

import pytest
from helpers import ROOT
from safetensors.numpy import load_file
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import dungeon_agents

CONFIG = """
game = "{game}"
steps = 12800
opponents = ["heuristic", "random"]
rules = {{ players = 3, {rule} }}
ppo = {{ envs = 32, rollout_steps = 8, batch_size = 128 }}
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
    assert (process.returncode, "Traceback" in errors, (folder / "result.json").exists()) == (
        128 + number,
        False,
        False,
    )
    (command,) = (shlex.split(line) for line in errors.splitlines() if "--resume" in line)
    assert dungeon(*command[1:])[0] == 0
    assert outcome(folder) == dice[1]


def test_a_folder_is_locked_while_it_trains_and_survives_sigkill(tiles, dungeon, tmp_path):
    process = started(tiles[0], tmp_path / "run")
    status, _, errors = dungeon("train", tiles[0], "--out", "run", "--resume")
    process.kill()
    process.communicate()
    assert (status, "another process" in errors) == (2, True)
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
    assert (status, "No space left" in errors, "--resume" in errors) == (1, True, True)
    return tmp_path / "run"


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[:-100], lambda data: data[:-9] + b"x" + data[-8:]]
)
def test_after_a_damaged_checkpoint_the_one_before_is_used(dice, stopped, damage, dungeon):
    older, newest = checkpoints(stopped)
    newest.write_bytes(damage(newest.read_bytes()))
    status, _, errors = dungeon("train", "run", "--resume")
    assert (status, newest.name in errors, older.name in errors) == (0, True, True)
    assert outcome(stopped) == dice[1]


def test_a_newer_checkpoint_is_refused_and_left_alone(stopped, dungeon):
    newest = checkpoints(stopped)[-1]
    newer = newest.read_bytes().replace(b'format_version\\": 1', b'format_version\\": 2')
    newest.write_bytes(newer)
    status, _, errors = dungeon("train", "run", "--resume")
    assert (status, "Upgrade" in errors, newest.read_bytes()) == (2, True, newer)


def test_a_run_is_never_overwritten_and_only_its_budget_may_change(dice, stopped, dungeon):
    assert "already holds a run" in dungeon("train", dice[0], "--out", "run")[2]
    status, _, errors = dungeon("train", dice[0], "--out", "run", "--resume", "--set", "ppo.epochs=2")
    assert (status, "ppo.epochs was 1 and is now 2" in errors) == (2, True)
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
    monkeypatch.setattr("dungeon_agents._learning.ppo.clipped_gain", lambda ratios, *_: ratios * float("nan"))
    status, _, errors = dungeon("train", "run", "--resume")
    assert (status, "NaN" in errors) == (1, True)
    assert {path: path.read_bytes() for path in checkpoints(stopped)} == before
