"""A player's score against fixed opponents. This is the one place that chooses between exact and sampled."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from dungeon_envs._api import Array, Game, Metric, Rules, deal_seeds, opening, pinned_rules

from .._common import progress
from .._common.notes import note
from .._contracts.registry import support_for
from .._contracts.solving import ExactEvaluator, NotExact
from .._players.base import counted_replies
from .intervals import loss_interval, mean_interval, rate_interval, ratio_interval
from .matches import Episodes, Watcher, play_out, rotating
from .metrics import WIN_RATE, metric_of

Results = dict[str, Any]  # with at least `mean` and `interval`

_REGRET_OF_A_HARD_SET = 0.5  # in points. A few easy sets do not show that there are no hard ones.


class Scorer:
    """It samples, until `make_exact` has succeeded. `opponents` has one for all the other seats, or one for each."""

    def __init__(self, game: Game[Any], rules: Rules, opponents: Sequence[Any]) -> None:
        self.game = game
        self.rules = rules
        self.opponents = opponents
        self.metric = metric_of(game, rules)
        self._exact: ExactEvaluator | None = None

    @property
    def is_exact(self) -> bool:
        return self._exact is not None

    def make_exact(self, player: Any = None, between_batches: Callable[[], None] = lambda: None) -> None:
        """Study the opponents. Raise `NotExact` if they or the rules allow no exact score, or if `player` does not.

        `between_batches` may raise, to give up.
        """
        exact = support_for(self.game).solving.exact_evaluator(self.rules, self.opponents, between_batches)
        if player is not None:
            exact.check(player)
        self._exact = exact

    def score(self, player: Any, sample: Callable[[], Results], diagnose: bool = False) -> Results:
        """Return the exact results if there are any, and else those of `sample`."""
        if self._exact is None:
            return sample() | {"exact": False}
        with counted_replies([player, *self.opponents]) as replies:
            results = self._exact.results(player, diagnose)
        return results | replies | {"interval": [results["mean"]] * 2, "exact": True}

    def score_any_player(self, player: Any, sample: Callable[[], Results]) -> Results:
        """Do as `score` does, but sample a player that acts at random without saying how."""
        try:
            return self.score(player, sample)
        except NotExact as refusal:
            note(f"the score is sampled, because {str(refusal).rstrip('.')}.")
            return sample() | {"exact": False}

    def sample(self, player: Any, episodes: int, seed: int, watch: Watcher | None = None) -> Results:
        return sampled(self.game, self.rules, [player, *self.opponents], episodes, seed, watch)

    def regret(self, exact: Results) -> float | None:
        """Return the gap to the best possible, with no limit on turns. A lone player who may never finish has None."""
        mean = exact.get("mean_unlimited", exact["mean"])
        return None if mean is None else max(self.metric.sign * (exact["best_possible"] - mean), 0.0)

    def exactly_on_some_sets(self, player: Any, count: int, seed: int) -> Results:
        """Where each game has rules of its own, sample those, and score the player exactly under each."""
        each = []
        for deal in progress.tracked(deal_seeds(seed, count).tolist(), f"evaluating on {count:,} sets"):
            rules = pinned_rules(opening(self.game, self.rules, deal))
            each.append(support_for(self.game).solving.exact_evaluator(rules, self.opponents).results(player))
        means = np.array([results["mean"] for results in each])
        regrets = np.array([self.regret(results) for results in each])
        return {
            "mean": float(means.mean()),
            "interval": mean_interval(means),
            "episodes": count,
            "seed": seed,
            "best_possible": float(np.mean([results["best_possible"] for results in each])),
            "regret": float(regrets.mean()),
            "regret_interval": loss_interval(regrets, _REGRET_OF_A_HARD_SET),
        }


def samples_of(played: Episodes, metric: Metric, seats: Array) -> Array:
    """Return the metric in each episode, for the player in `seats`."""
    results = played.win_shares() if metric == WIN_RATE else metric.sign * played.returns
    return np.asarray(results[np.arange(len(results)), seats])


def sampled(
    game: Game[Any], rules: Rules, players: Sequence[Any], episodes: int, seed: int, watch: Watcher | None = None
) -> Results:
    """Play some games, and return the first player's results. It moves one seat on with each game."""
    seating = rotating(episodes, rules.players, len(players) - 1)
    with counted_replies(players) as replies:
        played = play_out(game, rules, players, seating, deal_seeds(seed, episodes), seed, watch)
    seats = seating.argmin(axis=1)
    metric = metric_of(game, rules)
    samples = samples_of(played, metric, seats)
    interval = rate_interval(samples) if metric == WIN_RATE else mean_interval(samples)
    results: Results = {"mean": float(samples.mean()), "interval": interval, "episodes": episodes, "seed": seed}
    results |= replies
    if rules.players > 1:
        by_seat = [samples[seats == seat] for seat in range(rules.players)]
        results["by_seat"] = [float(own.mean()) if len(own) else None for own in by_seat]
    if played.ceilings is None:
        return results | {"truncated": int(played.truncated.sum())}
    scores = played.tallies[np.arange(episodes), seats]
    ceiling = float(played.ceilings.mean())
    return results | {
        "score": float(scores.mean()),
        "ceiling": ceiling,
        "ceiling_share": float(scores.mean() / ceiling) if ceiling else None,
        "ceiling_share_interval": ratio_interval(scores, played.ceilings) if ceiling else [None, None],
    }
