"""`tournament`: players compared on the same deals."""

import itertools
import json
import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from dungeon_envs._api import (
    AlreadyExists,
    Array,
    Game,
    InputError,
    PathLike,
    Rules,
    deal_seeds,
    find_game,
    flag,
    make_folder,
    read_seed,
    write_new,
)

from .._cluster.jobs import Failure, Job, on_ray
from .._common import progress
from .._common.display import displayed
from .._common.errors import JobFailed
from .._common.reports import Report, csv_text, json_text
from .._common.spelling import as_option
from .._common.user_code import module_of
from .._players.base import counted_replies
from .._players.learned import LearnedPlayer
from .._players.loading import Loading, find_player
from .._players.names import as_spec, picked
from .._players.spec import PlayerSpec
from .display import tournament_parts
from .evaluating import label, note_unused_budget
from .intervals import mean_interval, rate_interval
from .matches import episode_count, play_out, read_with_players, rotating
from .metrics import RATING, metric_of
from .scoring import samples_of

FORMAT_VERSION = 1
_JSON_FILE = "tournament.json"
_CSV_FILE = "tournament.csv"
_RESAMPLES = 1000
_ELO = 400 / np.log(10)

Rows = list[dict[str, Any]]


def _groups(entrants: int, seats: int) -> list[tuple[int, ...]]:
    """Who meets whom. At a table of three or more, the first of a pair sits among copies of the second."""
    if seats <= 2:
        return list(itertools.combinations(range(entrants), seats))
    return list(itertools.permutations(range(entrants), 2))


def _match(game: Game[Any], rules: Rules, players: Sequence[Any], count: int, seed: int) -> tuple[Array, int]:
    """The first player's result on each deal, averaged over the seats; and how many games were cut off."""
    seating = rotating(count * rules.players, rules.players)
    played = play_out(game, rules, players, seating, deal_seeds(seed, count).repeat(rules.players), seed)
    results = samples_of(played, metric_of(game, rules), seating.argmin(axis=1))
    return results.reshape(count, -1).mean(axis=1), int(played.truncated.sum())


def ratings(rates: Array, players: int, games: int) -> Array:
    """Bradley-Terry strengths on the Elo scale with mean 0, for each row of the pairs' win rates.

    Each pair is given one extra drawn game, so that a player who always wins has a finite rating.
    """
    wins = np.zeros((len(rates), players, players))
    first, second = np.triu_indices(players, 1)
    wins[:, first, second] = (rates * games + 0.5) / (games + 1)
    wins[:, second, first] = 1 - wins[:, first, second]
    strengths = np.zeros((len(rates), players))
    for _ in range(50):  # Newton's method; adding 1 to each entry of the curvature holds the mean at 0
        probabilities = (1 - np.eye(players)) / (1 + np.exp(strengths[:, None, :] - strengths[:, :, None]))
        weights = probabilities * probabilities.transpose(0, 2, 1)
        curvature = np.eye(players) * weights.sum(axis=2, keepdims=True) - weights + 1
        strengths += np.linalg.solve(curvature, (wins - probabilities).sum(axis=2, keepdims=True))[..., 0].clip(-1, 1)
    return np.asarray((strengths - strengths.mean(axis=1, keepdims=True)) * _ELO)


def _likely_rates(results: Array, seed: int) -> Array:
    """Win rates that the pairs may truly have: a Bayesian bootstrap over the deals.

    Each pair also gets half a deal won and half a deal lost, which is Jeffreys' prior. Resampling alone would take a
    few straight wins for a certainty.
    """
    generator = np.random.default_rng(seed)
    pairs, count = results.shape
    rates = np.empty((_RESAMPLES, pairs))
    for row in rates:
        weights = generator.exponential(size=count)
        won, lost = generator.gamma(0.5, size=(2, pairs))
        row[:] = (results @ weights + won) / (np.sum(weights) + won + lost)
    return rates


def _duels(names: list[str], results: Array, seed: int) -> tuple[Rows, Rows]:
    rated = ratings(results.mean(axis=1)[None], len(names), 2 * results.shape[1])[0]
    low, high = np.quantile(ratings(_likely_rates(results, seed), len(names), 10**6), [0.025, 0.975], axis=0)
    bounds = np.column_stack([np.minimum(low, rated), np.maximum(high, rated)]).tolist()
    standings = [{"player": name, "mean": float(rated[n]), "interval": bounds[n]} for n, name in enumerate(names)]
    pairs = [
        {"player": first, "against": second, "mean": float(shares.mean()), "interval": rate_interval(shares)}
        for (first, second), shares in zip(itertools.combinations(names, 2), results, strict=True)
    ]
    return standings, pairs


def _tables(names: list[str], results: Array) -> tuple[Rows, Rows]:
    """An entrant's standing is its mean win rate among copies of each of the others."""

    def summary(shares: Array) -> dict[str, Any]:
        return {"mean": float(shares.mean()), "interval": rate_interval(shares)}

    by_entrant = results.reshape(len(names), len(names) - 1, -1).mean(axis=1)
    standings = [{"player": name, **summary(shares)} for name, shares in zip(names, by_entrant, strict=True)]
    pairs = zip(itertools.permutations(names, 2), results, strict=True)
    return standings, [{"player": first, "against": second, **summary(shares)} for (first, second), shares in pairs]


def _alone(names: list[str], entrants: Sequence[Any], results: Array) -> tuple[Rows, Rows]:
    """A pair's figure is the first one's result less the second's, deal by deal."""
    standings = [
        {"player": name, "mean": float(samples.mean()), "interval": mean_interval(samples)}
        for name, samples in zip(names, results, strict=True)
    ]
    pairs = []
    for first, second in itertools.combinations(range(len(names)), 2):
        gaps = results[first] - results[second]
        is_one_player = entrants[first] == entrants[second] and not gaps.any()
        interval = [0.0, 0.0] if is_one_player else mean_interval(gaps)
        pairs.append(
            {"player": names[first], "against": names[second], "mean": float(gaps.mean()), "interval": interval}
        )
    return standings, pairs


def _add_truncated(standings: Rows, pairs: Rows, cut_off: Mapping[tuple[str, ...], int], seats: int) -> None:
    """Say in each row how many of its games were cut off. `cut_off` has that for each group that met."""
    for row in standings:
        row["truncated"] = 0
        for group, games in cut_off.items():
            measured = group if seats == 2 else group[:1]
            if row["player"] in measured:
                row["truncated"] += games
    for row in pairs:
        first, second = row["player"], row["against"]
        row["truncated"] = cut_off[first, second] if seats > 1 else cut_off[first,] + cut_off[second,]


def _distinct_names(entrants: Sequence[Any]) -> list[str]:
    """A name that is taken gets a number, as in "random (2)"."""
    names = []
    times: Counter[str] = Counter()
    for name in map(label, entrants):
        times[name] += 1
        names.append(name if times[name] == 1 else f"{name} ({times[name]})")
    return names


def _on_cluster(address: str, matches: list[Any], entrants: Sequence[Any], players: list[Any]) -> list[Any]:
    code = [name for entrant in entrants if isinstance(entrant, PlayerSpec) for name in entrant.code()]
    code += [name for player in players if isinstance(player, LearnedPlayer) for name in player.code]
    modules = [*map(module_of, code), *(type(player).__module__ for player in players)]
    done = dict(on_ray(address, _match, [Job(match) for match in matches], modules))
    for result in done.values():
        if isinstance(result, Failure):
            raise JobFailed(f"a match failed on the cluster:\n{result.message}")
    return [done[number] for number in range(len(matches))]


def _require_room(folder: Path, setting: Mapping[str, Any], names: list[str]) -> None:
    """Refuse a folder that holds a tournament, unless it is this one, and was stopped between its two files."""
    taken = InputError(f"{folder}: holds a tournament already. Choose another {as_option('out')}.")
    if (folder / _CSV_FILE).exists():
        raise taken
    if not (folder / _JSON_FILE).exists():
        return
    try:
        stored = json.loads((folder / _JSON_FILE).read_bytes())
        has_these_players = {row["player"] for row in stored["standings"]} == set(names)
    except (ValueError, KeyError, TypeError):
        raise taken from None
    if not has_these_players or any(stored.get(key) != value for key, value in json.loads(json_text(setting)).items()):
        raise taken


def _csv_rows(report: Report) -> Iterator[dict[str, Any]]:
    for table in ("standings", "pairs"):
        for row in report[table]:
            low, high = row["interval"]
            yield {
                "metric": report[f"{table}_metric"],
                "player": row["player"],
                "against": row.get("against"),
                "mean": row["mean"],
                "low": low,
                "high": high,
                "truncated": row["truncated"],
                "format_version": FORMAT_VERSION,
            }


def _write(report: Report, folder: Path) -> None:
    json_path = folder / _JSON_FILE
    text = json_text(report)
    was_written = json_path.is_file() and json_path.read_bytes() == text.encode()
    if not was_written:
        write_new(json_path, text)
    try:
        write_new(folder / _CSV_FILE, csv_text(_csv_rows(report)))
    except AlreadyExists:
        if not was_written:
            json_path.unlink()  # it must not stand beside another tournament's table
        raise


@progress.visible()
def tournament(
    game: str,
    entrants: Sequence[Any],
    *,
    episodes: int | None = None,
    seed: int = 0,
    budget: int | None = None,
    out: PathLike | None = None,
    ray: str | None = None,
    allow_code: bool = False,
    **rules: Any,
) -> Report:
    """Compare several players on the same deals.

    At a table of two, every pair meets, and plays each deal from both seats. With `players=1`, each entrant plays
    alone. With three or more, each plays every seat among copies of each other entrant.

    Args:
        game: "dungeon-dice" or "mysterious-dungeons".
        entrants: Two or more players, as names or objects.
        episodes: The games of each match. The default is 4,000, or 100 if a player is slow.
        seed: The same seed gives the same deals.
        budget: The placements that `search` may judge for one move.
        out: A folder for tournament.csv and tournament.json.
        ray: The address of a Ray cluster to play on.
        allow_code: Whether to run the code that an entrant's run folder names.
        **rules: The game's rule options. `players` is 2 by default.

    Returns:
        A report with `standings` and `pairs`. Each of their rows has a `player`, a `mean`, its 95% `interval`, and
        how many games were `truncated`. A pair also has `against`. `standings_metric` and `pairs_metric` say what
        the means measure.

    Raises:
        ValueError: An entrant cannot play under these rules, or `out` holds a tournament already.
    """
    found = find_game(game)
    seed = read_seed(seed)
    checked = read_with_players(found, rules, 2, beside=tournament)
    if isinstance(entrants, str) or len(entrants) < 2:
        raise InputError("a tournament needs a list of at least two players")
    entrants = as_spec(list(entrants))
    how = Loading(seed, budget=budget, allow_code=flag(allow_code, "allow_code"))
    players = [find_player(entrant, found, checked, how) for entrant in entrants]
    note_unused_budget(budget, players)
    names = _distinct_names(entrants)
    seats = checked.players
    deals = math.ceil(episode_count(episodes, players, checked, 4000) / seats)
    report = Report(
        format_version=FORMAT_VERSION,
        game=found.name,
        rules=checked.as_dict(),
        picked=picked(entrants, found, checked),
        episodes=deals * seats,
        seed=seed,
    )
    if out is not None:
        _require_room(make_folder(out), report, names)

    groups = _groups(len(players), seats)
    matches = [(found, checked, [players[number] for number in group], deals, seed) for group in groups]
    with counted_replies(players):
        if ray is None:
            played = [_match(*match) for match in matches]
        else:
            played = _on_cluster(ray, matches, entrants, players)

    results = np.array([result for result, _ in played])
    if seats == 1:
        standings, pairs = _alone(names, entrants, results)
    elif seats == 2:
        standings, pairs = _duels(names, results, seed)
    else:
        standings, pairs = _tables(names, results)
    named_groups = [tuple(names[number] for number in group) for group in groups]
    _add_truncated(standings, pairs, dict(zip(named_groups, (games for _, games in played), strict=True)), seats)

    metric = metric_of(found, checked)
    report["standings_metric"] = RATING.name if seats == 2 else metric.name
    report["standings"] = sorted(standings, key=lambda row: row["mean"], reverse=metric.sign > 0)
    report["pairs_metric"] = f"{metric.name}_difference" if seats == 1 else metric.name
    report["pairs"] = pairs
    if out is not None:
        _write(report, make_folder(out))
    return displayed(report, tournament_parts)
