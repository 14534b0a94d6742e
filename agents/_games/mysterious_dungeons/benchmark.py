"""The tile rows of `dungeon bench`, and the time that training takes to arrive."""

import contextlib
import csv
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import gymnasium

from dungeon_envs import mysterious_dungeons_v0
from dungeon_envs._games.mysterious_dungeons.game import GAME

from ..._bench.peers import ALONE, CONNECT_FOUR, TIC_TAC_TOE
from ..._bench.processes import elsewhere
from ..._bench.workloads import Benchmarks, Row, Table, batch_of, copying, single, turn_by_turn, vector

TARGET_POINTS, CAP_SECONDS = 12, 600
_COPYING = "copying the tile outputs"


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

    from ..._evaluation.evaluating import evaluate
    from ..._players.sb3 import from_sb3

    torch.set_num_threads(1)
    model, spent, points = MaskablePPO("MlpPolicy", make_vec_env("MysteriousDungeons-v0", seed=0), seed=0), 0.0, 0.0
    while spent < CAP_SECONDS and points < TARGET_POINTS:
        began = time.perf_counter()
        model.learn(5 * model.n_steps, reset_num_timesteps=False)
        spent += time.perf_counter() - began
        points = evaluate("mysterious-dungeons", from_sb3(model), episodes=500).mean
    return spent, points


def training() -> Table:
    ours, (stock, points) = our_training(), elsewhere(stock_training)
    bound = "over " if points < TARGET_POINTS else ""
    row = [
        f"{ours:.1f}" if ours else "never",
        f"{bound}{stock:.0f} ({points:.1f} points by then)",
        f"{bound}{stock / ours:.0f}" if ours else "-",
    ]
    title = f"Seconds to {TARGET_POINTS} points on one core"
    return {
        "title": title,
        "columns": ["dungeon train tiles-solo", "MaskablePPO's defaults", "ratio"],
        "rows": [row],
    }


BENCHMARKS = Benchmarks(
    "tiles",
    {
        "tile vector env, lone player": Row(lambda: vector(batch_of(GAME.env_id)), [CONNECT_FOUR, _COPYING]),
        "one tile env": Row(lambda: single(gymnasium.make(GAME.env_id)), ALONE),
        "one tile AEC env, two players": Row(
            lambda: turn_by_turn(mysterious_dungeons_v0.env(players=2)), [TIC_TAC_TOE]
        ),
    },
    own_peers={_COPYING: lambda: copying(batch_of(GAME.env_id))},
    training=training,
)
