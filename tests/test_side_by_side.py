"""Runs that share a process, a folder or a device with other work."""

import errno
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import torch
from helpers import DICE
from own_learners import Mine
from safetensors.numpy import load_file

import dungeon_agents
from dungeon_agents._training.config.reading import resolve
from dungeon_agents._training.devices import on_this_machine
from dungeon_agents._training.run_folder.claiming import new_default_folder
from dungeon_agents._training.run_folder.folder import RunFolder
from dungeon_agents._training.seeding import globals_kept

pytestmark = pytest.mark.slow

TINY = {"goal": 2, "times": 1, "exact": False, "episodes": 2, "num_envs": 8}


def test_runs_that_start_together_get_a_folder_each(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with ThreadPoolExecutor(4) as pool:
        folders = list(pool.map(new_default_folder, ["mine"] * 8))
    assert len(set(folders)) == 8
    report = dungeon_agents.train("dice-solo", steps=8, learner=Mine, set=TINY, quiet=True)
    with pytest.raises(ValueError, match="not available"):
        dungeon_agents.train("dice-solo", steps=8, learner=Mine, set=TINY | {"device": "cuda:99"}, quiet=True)
    assert list(Path("runs").glob("dice-solo*")) == [Path(report.out)]


@pytest.mark.parametrize(("learner", "settings"), [("ppo", {"n_steps": 4, "batch_size": 16}), ("dqn", {"layers": [8]})])
def test_a_run_in_a_thread_gives_the_weights_that_it_gives_alone(tmp_path, learner, settings):
    def weights(folder, seed):
        options = {"seed": seed, "steps": 600, "learner": learner, "set": TINY | settings, "quiet": True}
        dungeon_agents.train("dice-solo", tmp_path / folder, **options)
        return {name: array.tobytes() for name, array in load_file(tmp_path / folder / "policy.safetensors").items()}

    def keep_building_networks():
        while not done.wait(0.02):
            dungeon_agents.load(tmp_path / "alone-0", DICE)

    alone = [weights(f"alone-{seed}", seed) for seed in (0, 1)]
    done = threading.Event()
    with ThreadPoolExecutor(3) as pool:
        builder = pool.submit(keep_building_networks)
        try:
            together = list(pool.map(weights, ["together-0", "together-1"], [0, 1]))
        finally:
            done.set()
    builder.result()
    assert together == alone


@pytest.mark.parametrize("number", [errno.ENOSYS, errno.ENOLCK])
def test_without_flock_a_folder_is_locked_on_this_machine_and_free_after_another_has_died(
    tmp_path, monkeypatch, number
):
    def flock(*_):
        raise OSError(number, "no locks here")

    monkeypatch.setattr("fcntl.flock", flock)
    with monkeypatch.context() as elsewhere:
        elsewhere.setattr(socket, "gethostname", lambda: "another-node")
        with RunFolder(tmp_path).locked():
            left_behind = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for path, contents in left_behind.items():
        path.write_bytes(contents)

    with RunFolder(tmp_path).locked(), pytest.raises(ValueError, match="another process"):
        RunFolder(tmp_path).locked().__enter__()


@pytest.mark.parametrize(
    ("count", "error"), [(0, torch.OutOfMemoryError("CUDA out of memory")), (1, RuntimeError("CUDA error: busy"))]
)
def test_a_gpu_that_is_full_or_busy_is_not_taken_for_a_missing_one(monkeypatch, count, error):
    def allocate(*_, **__):
        raise error

    monkeypatch.setattr(torch, "zeros", allocate)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: count)
    with pytest.raises(ValueError, match="cannot be used now: CUDA"):
        on_this_machine(resolve("dice-solo", {"device": "cuda"}))


def test_the_callers_cuda_generators_are_put_back(monkeypatch):
    states = ["first", "second"]
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setattr(torch.cuda, "get_rng_state", states.__getitem__)
    monkeypatch.setattr(torch.cuda, "set_rng_state", lambda state, device: states.__setitem__(device, state))
    with globals_kept("cuda:1"):
        states[:] = ["seeded", "seeded"]
    assert states == ["first", "second"]
