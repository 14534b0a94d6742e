"""`tournament`: players compared on the same deals."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from dungeon_envs._api import (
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
from .._common.spelling import spelt
from .._players.base import counted_replies
from .._players.learned import LearnedPlayer
from .._players.loading import Loading, find_player
from .._players.names import module_of, picked
from .display import tournament_parts
from .evaluating import label, note_unused_budget, samples_of
from .intervals import mean_interval, rate_interval
from .matches import episode_count, play_out, read_with_players, rotating
from .metrics import RATING, metric_of

FORMAT_VERSION = 1
_RESAMPLES = 1000
_ELO = 400 / np.log(10)


def _groups(entrants: int, seats: int) -> list[tuple[int, ...]]:
    """Who meets whom. At a table of three or more, the first of a pair sits among copies of the second."""
    return list((itertools.combinations if seats <= 2 else itertools.permutations)(range(entrants), min(seats, 2)))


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
    wins, (first, second) = np.zeros((len(rates), players, players)), np.triu_indices(players, 1)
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
    generator, (pairs, count) = np.random.default_rng(seed), results.shape
    rates = np.empty((_RESAMPLES, pairs))
    for row in rates:
        weights, (won, lost) = generator.exponential(size=count), generator.gamma(0.5, size=(2, pairs))
        row[:] = (results @ weights + won) / (np.sum(weights) + won + lost)
    return rates


def _duels(names: list[str], results: Array, seed: int) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
    rated = ratings(results.mean(axis=1)[None], len(names), 2 * results.shape[1])[0]
    low, high = np.quantile(ratings(_likely_rates(results, seed), len(names), 10**6), [0.025, 0.975], axis=0)
    bounds = np.column_stack([np.minimum(low, rated), np.maximum(high, rated)]).tolist()
    standings = [{"player": name, "mean": float(rated[n]), "interval": bounds[n]} for n, name in enumerate(names)]
    pairs = [
        {"player": first, "against": second, "mean": float(shares.mean()), "interval": rate_interval(shares)}
        for (first, second), shares in zip(itertools.combinations(names, 2), results, strict=True)
    ]
    return standings, pairs


def _tables(names: list[str], results: Array) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
    """An entrant's standing is its mean win rate among copies of each of the others."""

    def summary(shares: Array) -> dict[str, Any]:
        return {"mean": float(shares.mean()), "interval": rate_interval(shares)}

    by_entrant = results.reshape(len(names), len(names) - 1, -1).mean(axis=1)
    standings = [{"player": name, **summary(shares)} for name, shares in zip(names, by_entrant, strict=True)]
    pairs = zip(itertools.permutations(names, 2), results, strict=True)
    return standings, [{"player": first, "against": second, **summary(shares)} for (first, second), shares in pairs]


def _alone(names: list[str], results: Array) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
    def summary(samples: Array) -> dict[str, Any]:
        return {"mean": float(samples.mean()), "interval": mean_interval(samples)}

    named = list(zip(names, results, strict=True))
    pairs = [{"player": a, "against": b, **summary(x - y)} for (a, x), (b, y) in itertools.combinations(named, 2)]
    return [{"player": name, **summary(samples)} for name, samples in named], pairs


def _on_cluster(address: str, matches: list[Any], entrants: Sequence[Any], players: list[Any]) -> list[Any]:
    modules = [module_of(name) for name in entrants if isinstance(name, str)]
    modules += [type(player).__module__ for player in players]
    modules += [module_of(name) for player in players if isinstance(player, LearnedPlayer) for name in player.code]
    done = dict(on_ray(address, _match, [Job(match) for match in matches], filter(None, modules)))
    for result in done.values():
        if isinstance(result, Failure):
            raise JobFailed(f"a match failed on the cluster:\n{result.message}")
    return [done[number] for number in range(len(matches))]


def _write(report: Report, out: PathLike) -> None:
    folder = make_folder(out)
    rows = [
        {
            "metric": report[f"{table}_metric"],
            "player": row["player"],
            "against": row.get("against"),
            "mean": row["mean"],
        }
        | dict(zip(("low", "high"), row["interval"], strict=True))
        | {"truncated": row["truncated"]}
        for table in ("standings", "pairs")
        for row in report[table]
    ]
    write_new(folder / "tournament.json", json_text(report))
    try:
        write_new(folder / "tournament.csv", csv_text(row | {"format_version": FORMAT_VERSION} for row in rows))
    except BaseException:
        (folder / "tournament.json").unlink()  # alone, it would block the same command
        raise


@progress.shown()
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
    """Every pair plays `episodes` games: half as many deals, from both seats.

    With `players=1`, each plays alone. With three or more, each plays every seat among copies of each other entrant.
    `out` is a folder for tournament.csv and tournament.json. `ray` is the address of a cluster to play on.
    """
    found, seed = find_game(game), read_seed(seed)
    checked = read_with_players(found, rules, 2, beside=tournament)
    if isinstance(entrants, str) or len(entrants) < 2:
        raise InputError("a tournament needs a list of at least two players")
    players, given = (
        [
            find_player(one, found, checked, Loading(seed, budget=budget, allow_code=flag(allow_code, "allow_code")))
            for one in entrants
        ],
        list(map(label, entrants)),
    )
    names = [f"{name} ({given[:n].count(name) + 1})" if name in given[:n] else name for n, name in enumerate(given)]
    count = -(-episode_count(episodes, players, checked, 4000) // checked.players)
    if out is not None and any((make_folder(out) / f"tournament.{kind}").exists() for kind in ("json", "csv")):
        raise InputError(f"{out}: holds a tournament already. Choose another {spelt('out')}.")
    note_unused_budget(budget, players)
    groups = _groups(len(players), checked.players)
    matches = [(found, checked, [players[number] for number in group], count, seed) for group in groups]
    with counted_replies(players):
        played = (
            list(itertools.starmap(_match, matches)) if ray is None else _on_cluster(ray, matches, entrants, players)
        )
    results, metric = np.array([result for result, _ in played]), metric_of(found, checked)
    if checked.players <= 2:
        standings, pairs = _alone(names, results) if checked.players == 1 else _duels(names, results, seed)
    else:
        standings, pairs = _tables(names, results)
    cut_off = {
        tuple(names[number] for number in group): games for group, (_, games) in zip(groups, played, strict=True)
    }
    for row in standings:
        own = [
            games for group, games in cut_off.items() if row["player"] in (group if checked.players == 2 else group[:1])
        ]
        row["truncated"] = sum(own)
    for row in pairs:
        pair = (row["player"], row["against"])
        row["truncated"] = cut_off[pair] if checked.players > 1 else cut_off[pair[:1]] + cut_off[pair[1:]]
    report = Report(
        format_version=FORMAT_VERSION,
        game=found.name,
        rules=checked.as_dict(),
        picked=picked(entrants, found, checked),
        episodes=count * checked.players,
        seed=seed,
        standings_metric=RATING.name if checked.players == 2 else metric.name,
        standings=sorted(standings, key=lambda row: row["mean"], reverse=metric.sign > 0),
        pairs_metric=f"{metric.name}_difference" if checked.players == 1 else metric.name,
        pairs=pairs,
    )
    if out is not None:
        _write(report, out)
    return displayed(report, tournament_parts)
