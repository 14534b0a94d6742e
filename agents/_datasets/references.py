"""The returns that Minari's normalized scores 0 and 1 stand for."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from dungeon_envs._api import Array, Game, Rules, deal_seeds

from .._common.notes import note
from .._common.spelling import as_option
from .._evaluation.matches import Watcher, play_out, rotating
from .._players.base import searches
from .._players.loading import find_player
from .._players.names import parse_player

_FEWEST_EPISODES = 20
_MOST_EPISODES = 2000
_MOVES = 200_000  # long games get fewer episodes
_SEARCHED_EPISODES = 100
_SEED = 0  # not the dataset's own, so that all datasets of one env share a scale


class _BestResponse:
    def __init__(self, action_values: Callable[[Array], Array]) -> None:
        self._action_values = action_values

    def act(self, observations: Array, masks: Array) -> Array:
        values = np.nan_to_num(self._action_values(observations))  # a game that is over at once has only NaN
        return np.asarray(np.where(masks, values, -np.inf).argmax(axis=1))


def _expert(game: Game[Any], rules: Rules, best_values: Callable[[Array], Array] | None) -> tuple[str, Any]:
    if best_values:
        return "best-response", _BestResponse(best_values)
    try:
        name = parse_player("pretrained").pinned(game, rules).name
        return name, find_player(name, game, rules)
    except ValueError:  # no shipped policy fits these rules
        return "heuristic", find_player("heuristic", game, rules)


def _mean_return(
    game: Game[Any], rules: Rules, players: Sequence[Any], count: int, watch: Watcher | None = None
) -> float:
    seating = rotating(count, rules.players, len(players) - 1)
    played = play_out(game, rules, players, seating, deal_seeds(_SEED, count), _SEED, watch)
    return float(played.returns[seating == 0].mean())


def _affordable_episodes(game: Game[Any], rules: Rules, players: Sequence[Any]) -> int:
    moves: list[int] = []
    _mean_return(game, rules, players, _FEWEST_EPISODES, lambda episodes, *_: moves.append(len(episodes)))
    return int(np.clip(_MOVES * _FEWEST_EPISODES / max(sum(moves), 1), _FEWEST_EPISODES, _MOST_EPISODES))


def reference_scores(
    game: Game[Any],
    rules: Rules,
    opponents: Sequence[Any],
    best_values: Callable[[Array], Array] | None,
    collected: int,
) -> dict[str, Any]:
    """As Minari's metadata, for a dataset of `collected` episodes."""
    is_slow = any(map(searches, opponents))
    if is_slow and collected < _SEARCHED_EPISODES:
        enough = as_option("episodes", _SEARCHED_EPISODES)
        note(f"there are no reference scores: against a search, they need {enough} or more.")
        return {}
    random = find_player("random", game, rules)
    name, expert = _expert(game, rules, best_values)
    count = _SEARCHED_EPISODES if is_slow else _affordable_episodes(game, rules, [random, *opponents])
    low, high = (_mean_return(game, rules, [player, *opponents], count) for player in (random, expert))
    if high <= low:
        note(f"there are no reference scores, since {name} does no better than random here.")
        return {}
    return {"ref_min_score": low, "ref_max_score": high, "ref_max_player": name, "num_episodes_average_score": count}
