"""`evaluate`: how well one player does, alone or against another."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from dungeon_envs._api import (
    Game,
    InputError,
    Metric,
    PathLike,
    Rules,
    deal_seeds,
    find_game,
    flag,
    is_list,
    name_of,
    opening,
    pinned_rules,
    read_seed,
    shown,
)

from .._common import progress
from .._common.display import displayed
from .._common.notes import each_note_once, note
from .._common.reports import Report
from .._contracts.registry import support_for
from .._players.base import counted_replies, searches
from .._players.learned import LearnedPlayer
from .._players.loading import Loading, find_player
from .._players.move_network.player import PolicyPlayer
from .._players.names import picked
from .display import evaluation_parts
from .intervals import loss_interval, mean_interval, rate_interval, ratio_interval
from .matches import Episodes, Watcher, as_list, episode_count, match_rules, play_out, rotating
from .metrics import WIN_RATE, metric_of
from .records import Recorder

_USUAL_SETS = 100
_REGRET_OF_A_HARD_SET = 0.5  # in points. A few easy sets do not show that there are no hard ones.


def label(player: Any) -> str:
    """A player's name as the user gave it."""
    return str(player) if hasattr(player, "__fspath__") else name_of(player)


def heading(game: Game[Any], rules: Rules, player: Any, against: Any) -> Report:
    names = [label(one) for one in as_list(against)]
    opponent = names if names and is_list(against) else next(iter(names), None)
    return Report(
        game=game.name,
        rules=rules.as_dict(),
        player=label(player),
        against=opponent,
        picked=picked([player, *as_list(against)], game, rules),
        metric=metric_of(game, rules).name,
    )


def contestants(game: Game[Any], rules: Rules, player: Any, against: Any, how: Loading) -> list[Any]:
    """The player, and then its opponents. Only the player is asked to sample."""
    first = find_player(player, game, rules, how)
    players = [first, *(find_player(one, game, rules, how._replace(sample=False)) for one in as_list(against))]
    if how.sample and not hasattr(first, "probabilities"):
        note(f"sample has no effect, since {shown(name_of(first))} has no probabilities to draw from.")
    note_unused_budget(how.budget, players)
    return players


def note_unused_budget(budget: int | None, players: list[Any]) -> None:
    if budget is not None and not any(map(searches, players)):
        note("budget has no effect, since no player searches.")


def samples_of(played: Episodes, metric: Metric, seats: Any) -> Any:
    """The metric in each episode, for the player in `seats`."""
    results = played.win_shares() if metric == WIN_RATE else metric.sign * played.returns
    return results[np.arange(len(results)), seats]


def sampled(
    game: Game[Any], rules: Rules, players: Sequence[Any], episodes: int, seed: int, watch: Watcher | None = None
) -> dict[str, Any]:
    seating, metric = rotating(episodes, rules.players, len(players) - 1), metric_of(game, rules)
    with counted_replies(players) as replies:
        played = play_out(game, rules, players, seating, deal_seeds(seed, episodes), seed, watch)
    seats = seating.argmin(axis=1)
    samples = samples_of(played, metric, seats)
    interval = (rate_interval if metric == WIN_RATE else mean_interval)(samples)
    results: dict[str, Any] = {"mean": float(samples.mean()), "interval": interval, "episodes": episodes, "seed": seed}
    results |= replies
    if rules.players > 1:
        results["by_seat"] = [
            float(samples[seats == seat].mean()) if seat < episodes else None for seat in range(rules.players)
        ]
    if played.ceilings is None:
        return results | {"truncated": int(played.truncated.sum())}
    scores, ceiling = played.tallies[np.arange(episodes), seats], float(played.ceilings.mean())
    return results | {
        "score": float(scores.mean()),
        "ceiling": ceiling,
        "ceiling_share": float(scores.mean() / ceiling) if ceiling else None,
        "ceiling_share_interval": ratio_interval(scores, played.ceilings) if ceiling else [None, None],
    }


def _regret(results: dict[str, Any], metric: Metric) -> float | None:
    """With no limit on turns, as `best_possible` is. None for a lone player who may never finish."""
    mean = results.get("mean_unlimited", results["mean"])
    return None if mean is None else max(metric.sign * (results["best_possible"] - mean), 0.0)


def _exactly(game: Game[Any], rules: Rules, players: Sequence[Any], episodes: int | None, seed: int) -> dict[str, Any]:
    """Where each episode has rules of its own, those are sampled, and each is evaluated exactly."""

    def under(fixed: Rules) -> dict[str, Any]:
        return support_for(game).solving.exact_evaluator(fixed, players[1:]).results(players[0])

    count = episode_count(episodes, players, rules, _USUAL_SETS)
    if not game.rules_vary(rules):
        with counted_replies(players) as replies:
            results = under(rules)
        if episodes is not None:
            note("episodes has no effect, since exact evaluation plays no games.")
        results["regret"] = _regret(results, metric_of(game, rules))
        return results | replies | {"interval": [results["mean"]] * 2, "episodes": 0}
    deals = progress.tracked(deal_seeds(seed, count).tolist(), f"evaluating on {count:,} sets")
    each = [under(pinned_rules(opening(game, rules, deal))) for deal in deals]
    means, best = (np.array([results[key] for results in each]) for key in ("mean", "best_possible"))
    regrets = np.maximum(metric_of(game, rules).sign * (best - means), 0)
    results = {"mean": float(means.mean()), "interval": mean_interval(means), "episodes": count, "seed": seed}
    results |= {"best_possible": float(best.mean())}
    return results | {"regret": float(regrets.mean()), "regret_interval": loss_interval(regrets, _REGRET_OF_A_HARD_SET)}


def _note_other_rules(player: Any, game: Game[Any], rules: Rules) -> None:
    if (
        hasattr(player, "description")
        and isinstance(player, PolicyPlayer | LearnedPlayer)
        and not player.name.startswith("pretrained")
    ):
        trained = player.description["rules"]
        tested, usual = rules.as_dict(), support_for(game).training.training_rules(rules).as_dict()
        others = [name for name in tested | trained if trained.get(name) not in (tested.get(name), usual.get(name))]
        if others:
            note(f'"{player.name}" was trained with another setting of {" and ".join(others)}.')


@progress.shown()
@each_note_once()
def evaluate(
    game: str,
    player: Any,
    against: Any = None,
    *,
    episodes: int | None = None,
    seed: int = 0,
    exact: bool = False,
    sample: bool = False,
    budget: int | None = None,
    record: PathLike | None = None,
    allow_code: bool = False,
    **rules: Any,
) -> Report:
    """Measure a player, given as an object or a name: alone, or with `against` in the other seats. Seats rotate.

    `against` is one player for all those seats, or a list with one for each, starting after the player's.
    `exact` computes the result instead of sampling it, where the game allows: on generated sets, for `episodes` of
    them. `record` is a folder for the games.
    """
    found, seed = find_game(game), read_seed(seed)
    checked = match_rules(found, rules, against, beside=evaluate)
    report = heading(found, checked, player, against) | {"exact": flag(exact, "exact")}
    players = contestants(
        found, checked, player, against, Loading(seed, flag(sample, "sample"), budget, flag(allow_code, "allow_code"))
    )
    _note_other_rules(players[0], found, checked)
    if report["exact"]:
        if record is not None:
            raise InputError("exact evaluation plays no games, so there is nothing to record")
        return displayed(Report(report | _exactly(found, checked, players, episodes, seed)), evaluation_parts)
    count = episode_count(episodes, players, checked, 10_000 if record is None else 10)
    recorder = None if record is None else Recorder(record, count)
    results = sampled(found, checked, players, count, seed, recorder.watch if recorder else None)
    if recorder:
        names = np.array([report["player"], *as_list(report["against"])], object)[
            rotating(count, checked.players, len(players) - 1)
        ]
        recorder.write(found, checked, deal_seeds(seed, count), names.tolist())
    return displayed(Report(report | results), evaluation_parts)
