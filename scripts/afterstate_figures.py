"""Print the figures of afterstate-td in docs/planning.md. Name `speed` or `depth` to get only those."""

import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from dungeon_agents import evaluate, load, suite, train
from dungeon_agents._evaluation.intervals import mean_estimate
from dungeon_agents._training.config.tasks import all_tasks, opponent, test_rules

LEARNER = "afterstate-td"
REPEATS = 3
GAMES = 200
RUNS = Path("runs", "afterstates")
DEPTHS = {"dice-against-optimal": (1, 2), "tiles-small": (1, 2, 3), "tiles-unseen": (1, 2)}
SPEEDS: dict[str, dict[str, Any]] = {
    "dice-duel": {"encoding": "one-hot"},
    "tiles-standard": {"encoding": "planes", "layers": [32]},
}


def steps_a_second(config: str, learner: str, settings: dict[str, Any]) -> float:
    """Between the first and the last point of the curve, which are evaluations of two games."""
    settings = settings | {"evaluation.times": 1, "evaluation.episodes": 2, "evaluation.exact": False}
    with tempfile.TemporaryDirectory() as out:
        train(config, out, learner=learner, seconds=8, set=settings, quiet=True)
        curve = np.genfromtxt(Path(out, "metrics.csv"), delimiter=",", names=True)
    return float(np.ptp(curve["steps"]) / np.ptp(curve["seconds"]))


def speed() -> None:
    for config, settings in SPEEDS.items():
        sides = {LEARNER: settings, "ppo": {"encoding": "one-hot"}}
        pairs = np.array([[steps_a_second(config, *side) for side in sides.items()] for _ in range(REPEATS)])
        ours, ppos = np.median(pairs, axis=0)
        ratios = np.sort(pairs[:, 0] / pairs[:, 1]).round(2)
        print(f"{config}: {ours:,.0f} steps a second, against {ppos:,.0f}; ratios {ratios}", flush=True)


def depth() -> None:
    for name, depths in DEPTHS.items():
        task = all_tasks()[name]
        suite.run(RUNS, learner=LEARNER, task=name, seeds=[0])
        rules = test_rules(task).as_dict()
        player: Any = load(RUNS / LEARNER / name / "seed=0", task.game, **rules)
        ways = [{"episodes": 1, "seed": seed} for seed in range(GAMES)] if task.best_known else [{"exact": True}]
        regrets = {}
        for moves in depths:
            player.inner._depth = moves  # noqa: SLF001 (a run with this setting would be slow to evaluate)
            scores = [evaluate(task.game, player, opponent(task), **way, **rules).mean for way in ways]
            regrets[moves] = np.array([task.regret(score) for score in scores])
            change = mean_estimate(regrets[moves] - regrets[1])
            print(f"{name}, depth {moves}: {regrets[moves].mean():.4f}; change {change.interval()}", flush=True)


if __name__ == "__main__":
    for part in sys.argv[1:] or ["speed", "depth"]:
        {"speed": speed, "depth": depth}[part]()
