"""Checks that the questions for language models rank a dozen players as whole games do.

Run `python scripts/question_ladder.py dice`, or the same with `small-tiles` or `endgames`.
"""

import argparse
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.stats import spearmanr

import dungeon_agents
from dungeon_agents._text.prompts import Decision
from dungeon_agents._text.questions import _Source
from dungeon_envs import dungeon_dice_v0, mysterious_dungeons_v0
from dungeon_envs._api import Array, position_from

DICE, TILES = "dungeon-dice", "mysterious-dungeons"
CASES: dict[str, tuple[str, dict[str, Any]]] = {
    "dice": (DICE, {}),
    "small-tiles": (TILES, {"tile_set": "generated-test", "board": "2x3"}),
    "endgames": (TILES, {}),
}
NAMED = ["pretrained", "heuristic", "noisy:0.1:heuristic", "noisy:0.3:heuristic", "noisy:0.6:heuristic", "random"]
BANK = 32
CHALLENGE = 64
ROTATIONS = 4
TILE_GAMES = 2000

Preference = Callable[[Array, Array], Array]  # from observations and masks to a number for each action


class Preferring:
    """Takes the first of the legal actions that it likes most."""

    def __init__(self, preference: Preference) -> None:
        self._preference = preference

    def act(self, observations: Array, masks: Array) -> Array:
        return np.asarray(np.where(masks, self._preference(observations, masks), -np.inf).argmax(axis=1))


def choice_of(player: Any) -> Preference:
    return lambda observations, masks: np.arange(masks.shape[1]) == player.act(observations, masks)[:, None]


def dice_ladder() -> dict[str, Any]:
    actions = np.arange(CHALLENGE + 3)
    digs = actions < CHALLENGE
    banks = digs & (actions >= BANK)
    tools_kept = np.bitwise_count(actions % BANK) * digs
    heuristic = choice_of(dungeon_agents.load("heuristic", DICE))
    values = dungeon_agents.solve(DICE).action_values

    def banks_any_card(observations: Array, masks: Array) -> Array:
        has_a_stake = dungeon_dice_v0.decode(observations)["at_stake"][:, None] > 0
        return np.asarray(10 * (banks == has_a_stake) + tools_kept)

    return {
        "optimal": dungeon_agents.load("optimal", DICE),
        "never challenges, else optimal": Preferring(lambda seen, masks: values(seen) + 2 * digs),
        "never challenges, else heuristic": Preferring(lambda seen, masks: heuristic(seen, masks) + 2 * digs),
        "always banks": Preferring(lambda seen, masks: 10 * banks + tools_kept),
        "always rolls": Preferring(lambda seen, masks: 10 * (actions < BANK) + tools_kept),
        "banks a roll after its first card": Preferring(banks_any_card),
    }


def gains(observations: Array, masks: Array) -> Array:
    """Return the points that each placement scores at once."""
    rows, actions = masks.nonzero()
    found = np.zeros(masks.shape)
    found[rows, actions] = mysterious_dungeons_v0.positions(observations)[rows].play(actions).returns()[:, 0]
    return found


def tile_ladder(rules: dict[str, Any]) -> dict[str, Any]:
    heuristic = dungeon_agents.load("heuristic", TILES, **rules)

    def spaces(masks: Array) -> Array:
        return np.arange(masks.shape[1]) // ROTATIONS

    def never_turns(observations: Array, masks: Array) -> Array:
        return np.asarray(spaces(masks) == heuristic.act(observations, masks)[:, None] // ROTATIONS)

    return {
        "most points now": Preferring(gains),
        "fewest points now": Preferring(lambda seen, masks: -gains(seen, masks)),
        "first space, most points now": Preferring(lambda seen, masks: gains(seen, masks) - 100 * spaces(masks)),
        "heuristic's space, never turned": Preferring(never_turns),
        "first space, never turned": Preferring(lambda seen, masks: -spaces(masks)),
        "last space, never turned": Preferring(lambda seen, masks: spaces(masks)),
    }


class SourceWithPositions(_Source):
    def _question(self, observation: Array) -> dict[str, Any] | None:
        row = super()._question(observation)
        if row is None:
            return None
        decision = Decision(self.game, observation)
        mask = position_from(self.game, observation, 0).action_mask()
        losses = np.zeros(len(mask))
        for action in mask.nonzero()[0].tolist():
            losses[action] = max(row["values"]) - row["values"][decision.place_of(action)]
        return {"id": row["id"], "observation": observation, "mask": mask, "losses": losses}


def question_losses(player: Any, rows: list[dict[str, Any]]) -> Array:
    observations, masks, losses = (np.array([row[key] for row in rows]) for key in ("observation", "mask", "losses"))
    if hasattr(player, "probabilities"):
        return np.asarray((player.probabilities(observations, masks) * losses).sum(axis=1))
    return np.asarray(losses[np.arange(len(rows)), player.act(observations, masks)])


def shortfall(game: str, player: Any, rules: dict[str, Any]) -> float:
    """Return the exact regret in dice. In tiles it is minus the mean score, which ranks players as the regret does."""
    if game == TILES:
        return -float(dungeon_agents.evaluate(game, player, episodes=TILE_GAMES, seed=1, **rules).mean)
    report = dungeon_agents.evaluate(game, player, "optimal", exact=True)
    return float(report.best_possible - report.mean)


def main(case: str, seeds: int) -> None:
    game, rules = CASES[case]
    ladder = {name: dungeon_agents.load(name, game, **rules) for name in NAMED}
    ladder |= dice_ladder() if game == DICE else tile_ladder(rules)
    in_games = [shortfall(game, player, rules) for player in ladder.values()]
    source = SourceWithPositions(game, "test", None, None, False, False, False, rules)
    for seed in range(seeds):
        rows = source.draw(1000, seed)
        losses = np.array([question_losses(player, rows) for player in ladder.values()])
        if seed == 0:
            for name, in_a_game, loss in zip(ladder, in_games, losses.mean(axis=1), strict=True):
                print(f"{name:35} in games {in_a_game:z8.4f}   on a question {loss:.4f}")
        for count in (200, 1000):
            correlation = spearmanr(in_games, losses[:, :count].mean(axis=1)).statistic
            print(f"seed {seed}, {count} questions: rank correlation {correlation:.2f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("case", choices=CASES)
    parser.add_argument("--seeds", type=int, default=1)
    arguments = parser.parse_args()
    main(arguments.case, arguments.seeds)
