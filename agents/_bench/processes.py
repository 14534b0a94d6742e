"""Measurements that need a process of their own: start-up, memory, and the time that training takes to arrive."""

import contextlib
import csv
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

TARGET_POINTS, CAP_SECONDS = 12, 600
FIRST_STEP = "import gymnasium, dungeon_envs; env = gymnasium.make({!r}); env.reset(seed=0); env.step(0)"


def seconds_to_run(code: str, cold: bool = False) -> float:
    with tempfile.TemporaryDirectory() as empty:
        began = time.perf_counter()
        variables = os.environ | ({"NUMBA_CACHE_DIR": empty} if cold else {})
        subprocess.run([sys.executable, "-c", code], env=variables, check=True, capture_output=True)
        return time.perf_counter() - began


def elsewhere(function: Any, *arguments: Any) -> Any:
    """Call one of this module's functions in a new process."""
    code = f"import json, {__name__} as here; print(json.dumps(here.{function.__name__}(*{arguments!r})))"
    return json.loads(subprocess.run([sys.executable, "-c", code], check=True, stdout=subprocess.PIPE).stdout)


def memory_in_use(env_id: str, games: int, steps: int) -> list[float]:
    """The megabytes that a batch adds after a few steps, and after all of them."""
    import gymnasium
    import psutil

    import dungeon_envs  # noqa: F401

    gymnasium.make(env_id, players=1).reset()
    before, marks = psutil.Process().memory_info().rss, []
    env = gymnasium.make_vec(env_id, games, players=1)
    held: tuple[Any, ...] = env.reset(seed=0)
    for count in (3, steps):
        for _ in range(count):
            held = env.step(held[-1]["action_mask"].argmax(axis=1))
        marks.append((psutil.Process().memory_info().rss - before) / 1e6)
    return marks


def our_training() -> float | None:
    """Seconds from starting `dungeon train tiles-solo` to its first evaluation at the target, evaluations included."""
    with tempfile.TemporaryDirectory() as folder:
        command = ["train", "tiles-solo", "--out", folder, "--quiet", "--set", "evaluation.times=300"]
        began = time.perf_counter()
        with subprocess.Popen([sys.executable, "-m", "dungeon_agents", *command], stdout=subprocess.DEVNULL) as child:
            while child.poll() is None:
                with contextlib.suppress(FileNotFoundError):
                    rows = csv.DictReader(Path(folder, "metrics.csv").read_text().splitlines())
                    if any(float(row["mean"]) >= TARGET_POINTS for row in rows):
                        child.kill()
                        return time.perf_counter() - began
                time.sleep(0.05)
    return None


def stock_training() -> tuple[float, float]:
    """The seconds that `MaskablePPO`'s defaults trained, and the points they reached. Evaluations are not counted."""
    import torch
    from sb3_contrib import MaskablePPO
    from stable_baselines3.common.env_util import make_vec_env

    from .._evaluation.evaluating import evaluate
    from .._players.foreign import from_sb3

    torch.set_num_threads(1)
    model, spent, points = MaskablePPO("MlpPolicy", make_vec_env("MysteriousDungeons-v0", seed=0), seed=0), 0.0, 0.0
    while spent < CAP_SECONDS and points < TARGET_POINTS:
        began = time.perf_counter()
        model.learn(5 * model.n_steps, reset_num_timesteps=False)
        spent += time.perf_counter() - began
        points = evaluate("mysterious-dungeons", from_sb3(model), episodes=500).mean
    return spent, points
