"""Evaluation during training: always the same opponents and deals, and exact where that is quick."""

import contextlib
from typing import Any

from dungeon_envs._games.dungeon_dice.options import DiceRules

from .._evaluation.evaluating import metric_of, sampled
from .._evaluation.exact import exact_results, visits_of
from .._players.loading import find_player
from .._solver.chain import chain_for, position_count
from .config import Config

_QUICK_POSITIONS = 2_000_000


class Judge:
    def __init__(self, config: Config, against: Any) -> None:
        self._game, self._rules = config.table()
        self._against = [against] if self._rules.players > 1 else []
        self.metric, self._chain, self._theirs = metric_of(self._game, self._rules), None, None
        rules = self._rules
        if isinstance(rules, DiceRules) and rules.players <= 2 and position_count(rules) <= _QUICK_POSITIONS:
            with contextlib.suppress(ValueError):  # an opponent that answers inconsistently is sampled instead
                self._theirs = visits_of(against, chain_for(rules)) if self._against else None
                self._chain = chain_for(rules)

    def measure(self, player: Any, episodes: int, seed: int) -> dict[str, Any]:
        if self._chain is None:
            return sampled(self._game, self._rules, [player, *self._against], episodes, seed) | {"exact": False}
        results = exact_results(self._chain, visits_of(player, self._chain), self._theirs)
        return results | {"interval": [results["mean"]] * 2, "exact": True}

    def baselines(self, episodes: int, seed: int) -> dict[str, float]:
        """The lines of a learning curve."""
        lines = {}
        for name in ("random", "heuristic"):
            results = self.measure(find_player(name, self._game, self._rules, seed), episodes, seed)
            lines[name] = results["mean"]
        if self.metric == "score":
            lines["ceiling"] = results["ceiling"]
        return lines | ({"best possible": results["best_possible"]} if results["exact"] else {})

    def merit(self, mean: float | None) -> float:
        """Higher is better."""
        return float("-inf") if mean is None else -mean if self.metric == "turns" else mean
