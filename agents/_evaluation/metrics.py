"""What results are measured in, and their words for tables, progress lines and plots."""

from collections.abc import Mapping, Sequence
from typing import Any

from dungeon_envs._api import GAMES, Game, InputError, Metric, Rules, find_game, quoted

WIN_RATE = Metric("win_rate", "win rate", digits=4)
RATING = Metric("rating", "rating", digits=0)
EXPLOITABILITY = Metric("exploitability", "exploitability", digits=4, sign=-1)
REGRET = Metric("regret", "regret", digits=3, sign=-1)


def metric_of(game: Game[Any], rules: Rules) -> Metric:
    return WIN_RATE if rules.players > 1 else game.tally


def metric_named(name: str) -> Metric:
    """The metric behind a name in a report."""
    for metric in (WIN_RATE, RATING, EXPLOITABILITY):
        if metric.name == name:
            return metric
    for game in map(find_game, GAMES):
        if game.tally.name == name:
            return game.tally
    raise InputError(f"unknown metric {quoted(name)}")


def number_words(metric: Metric, value: float | None) -> str:
    return "-" if value is None else f"{value:z.{metric.digits}f}"


def interval_words(metric: Metric, interval: Sequence[float | None]) -> str:
    return "-" if None in interval else " to ".join(number_words(metric, bound) for bound in interval)


def result_words(metric: Metric, mean: float | None) -> str:
    if mean is None:
        return metric.endless
    number = number_words(metric, mean)
    return f"{metric.unit} {number}" if metric in (WIN_RATE, EXPLOITABILITY) else f"{number} {metric.unit}"


def settings_words(settings: Mapping[str, object]) -> str:
    return ", ".join(f"{key}={value}" for key, value in settings.items()) or "as configured"


def rules_words(game: str, rules: Mapping[str, Any]) -> str:
    """The game, with its number of players and each rule that is not the default."""
    usual = find_game(game).rules_class().as_dict()
    changed = {name: value for name, value in rules.items() if name == "players" or value != usual.get(name)}
    named = {name: value["name"] if isinstance(value, dict) else value for name, value in changed.items()}
    return f"{game} ({settings_words(named)})"
