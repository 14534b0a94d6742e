"""A process that times work on request. It uses only the first release's public names, so any version can run it.

Each line of its input is a job as JSON, and it answers each with a line that has the steps or games made in a second.
"""

import csv
import json
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import dungeon_agents


def train(config: str, steps: int, **settings: Any) -> float:
    """Between the first and the last point of the curve, which leaves out start-up."""
    with tempfile.TemporaryDirectory() as folder:
        few_evaluations = {"evaluation.times": 1, "evaluation.episodes": 2}
        dungeon_agents.train(config, folder, steps=steps, set=settings | few_evaluations, quiet=True)
        first, *_, last = csv.DictReader(Path(folder, "metrics.csv").read_text().splitlines())
    return int(last["steps"]) / (float(last["seconds"]) - float(first["seconds"]))


def evaluate(game: str, player: str, episodes: int) -> float:
    began = time.perf_counter()
    dungeon_agents.evaluate(game, player, episodes=episodes, seed=0)
    return episodes / (time.perf_counter() - began)


if __name__ == "__main__":
    for line in sys.stdin:
        job = json.loads(line)
        print(train(**job) if job.pop("do") == "train" else evaluate(**job), flush=True)
