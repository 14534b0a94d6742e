"""Print the table of docs/move-ppo.md. It takes about 35 minutes of one core.

The runs stay in runs/comparison, and a second call does only what is missing. Name rows to run only those.
"""

import sys
from pathlib import Path
from typing import Any

from dungeon_agents import sweep

SEEDS = [1, 2, 3]  # which played no part in tuning
STEPS = 1_000_000
FOLDER = Path("runs", "comparison")

# A config, and what each row changes in it.
ROWS: dict[str, tuple[str, dict[str, Any]]] = {
    "tiles-move-ppo": ("tiles-solo", {}),
    "tiles-no-shaping": ("tiles-solo", {"shaping": 0}),
    "tiles-no-move-values": ("tiles-solo", {"move_values": False}),
    "tiles-neither": ("tiles-solo", {"shaping": 0, "move_values": False}),
    "tiles-ppo-moves": ("tiles-solo", {"learner": "ppo", "encoding": "moves"}),
    "tiles-ppo": ("tiles-solo", {"learner": "ppo"}),
    "duel-move-ppo": ("dice-duel", {}),
    "duel-no-move-values": ("dice-duel", {"move_values": False}),
    "duel-ppo-moves": ("dice-duel", {"learner": "ppo", "encoding": "moves"}),
    "duel-ppo": ("dice-duel", {"learner": "ppo"}),
}

if __name__ == "__main__":
    for name in sys.argv[1:] or ROWS:
        config, changes = ROWS[name]
        settings = changes | {"evaluation.times": 8}
        (row,) = sweep(config, FOLDER / name, seeds=SEEDS, steps=STEPS, set=settings, workers=1).rows
        digits = 2 if row["metric"] == "score" else 4
        mean, low, high = (f"{number:z.{digits}f}" for number in (row["mean"], *row["interval"]))
        print(f"| {name} | {mean} ({low} to {high}) |", flush=True)
