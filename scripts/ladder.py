"""Print the tables of docs/players.md. The `search` table takes about half an hour on one core."""

from typing import Any

from luck import scores_of

from dungeon_agents import evaluate
from dungeon_agents._evaluation.intervals import mean_interval
from dungeon_envs._api import Array

SEED = 2026  # used for nothing else
TILES, DICE = "mysterious-dungeons", "dungeon-dice"
PLAYERS = ("random", "heuristic", "pretrained")
FIRST_SEARCH = "search:pretrained:tiles-solo"
# The rules of each column, and how many games `search` plays.
TILE_COLUMNS: dict[str, tuple[dict[str, Any], int]] = {
    "standard set": ({}, 600),
    "Step by Step": ({"step_by_step": True}, 150),
    "unseen sets": ({"tile_set": "generated-test"}, 200),
    "unseen hard 6 by 6": ({"tile_set": "generated-test", "board": "6x6", "difficulty": "hard"}, 60),
}


def row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def head(*names: str) -> None:
    print()
    row(*names)
    print("|---" * len(names) + "|")


def cell(result: Any, digits: int = 3) -> str:
    if result.get("exact"):
        return f"{result['mean']:.4f}"
    low, high = result["interval"]
    text = f"{result['mean']:.{digits}f} ({low:.{digits}f} to {high:.{digits}f})"
    return text + (f", {result['ceiling_share']:.1%}" if result.get("metric") == "score" else "")


def tiles() -> None:
    head("player", *TILE_COLUMNS, "wins against `heuristic`")
    for name in PLAYERS:
        alone = [evaluate(TILES, name, seed=SEED, **rules) for rules, _ in TILE_COLUMNS.values()]
        row(f"`{name}`", *(cell(result, 2) for result in alone), cell(evaluate(TILES, name, "heuristic", seed=SEED)))
    duel = evaluate(TILES, "pretrained:tiles-duel", "pretrained:tiles-solo", seed=SEED)
    print(f"\ntiles-duel against tiles-solo: {cell(duel)}")


def mean_cell(samples: Array, digits: int) -> str:
    return cell({"mean": samples.mean(), "interval": mean_interval(samples)}, digits)


def search_row(column: str) -> None:
    """Each figure has the luck of the draws taken out, and each gain is over the same deals."""
    rules, games = TILE_COLUMNS[column]
    others = ["pretrained", *([FIRST_SEARCH] if not rules else [])]
    own, *theirs = (scores_of(name, games, SEED, **rules).without_luck for name in ("search", *others))
    gains = [mean_cell(own - other, 3) for other in theirs]
    if len(gains) == 1:
        gains.append("")
    row(column, str(games), mean_cell(own, 2), *gains)


def search() -> None:
    head("sets", "games", "points", "gain over `pretrained`", f"gain over `{FIRST_SEARCH}`")
    for column in TILE_COLUMNS:
        search_row(column)


def large_boards() -> None:
    head("player", "unseen 8 by 8 sets")
    for name in ("heuristic", "pretrained:tiles-generated", "pretrained"):
        result = evaluate(TILES, name, episodes=500, seed=SEED, tile_set="generated-test", board="8x8")
        row(f"`{name}`", cell(result, 2))


def small_set() -> None:
    head("player", "points on the small set")
    row("`random`", cell(evaluate(TILES, "random", seed=SEED, tile_set="small"), 2))
    for name in ("heuristic", "pretrained", "optimal"):
        row(f"`{name}`", cell(evaluate(TILES, name, exact=True, tile_set="small")))


def dice() -> None:
    head("player", "turns alone", "against `heuristic`", "against `optimal`", "worst case")
    for name in (*PLAYERS, "optimal"):
        exact = [evaluate(DICE, name, against, exact=True) for against in (None, "heuristic", "optimal")]
        row(f"`{name}`", *map(cell, exact), f"{exact[-1].worst_case:.4f}")


def larger_tables() -> None:
    for players, first_policy in ((3, "pretrained:dice-three"), (4, "pretrained:dice-four")):
        head(f"one of {players}", "against `heuristic`", "against `equilibrium`", "exploitability")
        for name in ("random", "heuristic", first_policy, "pretrained", "equilibrium"):
            exact = [
                evaluate(DICE, name, against, exact=True, players=players) for against in ("heuristic", "equilibrium")
            ]
            row(f"`{name}`", *map(cell, exact), f"{exact[0].exploitability:.4f}")


if __name__ == "__main__":
    tiles()
    search()
    large_boards()
    small_set()
    dice()
    larger_tables()
