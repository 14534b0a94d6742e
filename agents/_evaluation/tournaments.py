"""`tournament`: players compared on the same deals."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from dungeon_envs._core.compiling import Array
from dungeon_envs._core.files import PathLike, make_folder
from dungeon_envs._core.game import Game, Rules
from dungeon_envs._core.table import read_seed
from dungeon_envs._games import find_game

from .._cluster.jobs import on_ray
from .._players.loading import find_player
from .evaluating import label, metric_of, samples_of
from .intervals import mean_interval, rate_interval
from .matches import deals, episode_count, play_out, read_with_players, rotating
from .reports import Report, write_csv, write_json

FORMAT_VERSION = 1
_RESAMPLES = 1000
_ELO = 400 / np.log(10)


def _match(game: Game[Any], rules: Rules, players: Sequence[Any], count: int, seed: int) -> Array:
    """The first player's result on each deal, averaged over the seats."""
    seating = rotating(count * rules.players, rules.players)
    played = play_out(game, rules, players, seating, deals(seed, count).repeat(rules.players), seed)
    return np.asarray(
        samples_of(played, metric_of(game, rules), seating.argmin(axis=1)).reshape(count, -1).mean(axis=1)
    )


def ratings(rates: Array, players: int, games: int) -> Array:
    """Bradley-Terry strengths on the Elo scale with mean 0, for each row of the pairs' win rates.

    Each pair is given one extra drawn game, so that a player who always wins has a finite rating.
    """
    wins, (first, second) = np.zeros((len(rates), players, players)), np.triu_indices(players, 1)
    wins[:, first, second] = (rates * games + 0.5) / (games + 1)
    wins[:, second, first] = 1 - wins[:, first, second]
    strengths = np.zeros((len(rates), players))
    for _ in range(50):  # Newton's method; adding 1 to each entry of the curvature holds the mean at 0
        chances = (1 - np.eye(players)) / (1 + np.exp(strengths[:, None, :] - strengths[:, :, None]))
        weights = chances * chances.transpose(0, 2, 1)
        curvature = np.eye(players) * weights.sum(axis=2, keepdims=True) - weights + 1
        strengths += np.linalg.solve(curvature, (wins - chances).sum(axis=2, keepdims=True))[..., 0].clip(-1, 1)
    return np.asarray((strengths - strengths.mean(axis=1, keepdims=True)) * _ELO)


def _duels(names: list[str], results: Array, seed: int) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
    generator, count = np.random.default_rng(seed), results.shape[1]
    resampled = np.array([results[:, generator.integers(count, size=count)].mean(axis=1) for _ in range(_RESAMPLES)])
    rated = ratings(np.vstack([results.mean(axis=1), resampled]), len(names), 2 * count)
    bounds = np.quantile(rated[1:], [0.025, 0.975], axis=0).T.tolist()
    standings = [{"player": name, "mean": float(rated[0, n]), "interval": bounds[n]} for n, name in enumerate(names)]
    pairs = [
        {"player": first, "against": second, "mean": float(shares.mean()), "interval": rate_interval(shares)}
        for (first, second), shares in zip(itertools.combinations(names, 2), results, strict=True)
    ]
    return standings, pairs


def _alone(names: list[str], results: Array) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
    def summary(samples: Array) -> dict[str, Any]:
        return {"mean": float(samples.mean()), "interval": mean_interval(samples)}

    named = list(zip(names, results, strict=True))
    pairs = [{"player": a, "against": b, **summary(x - y)} for (a, x), (b, y) in itertools.combinations(named, 2)]
    return [{"player": name, **summary(samples)} for name, samples in named], pairs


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
        for table in ("standings", "pairs")
        for row in report[table]
    ]
    write_json(folder / "tournament.json", report)
    write_csv(folder / "tournament.csv", [row | {"format_version": FORMAT_VERSION} for row in rows])


def tournament(
    game: str,
    entrants: Sequence[Any],
    *,
    episodes: int | None = None,
    seed: int = 0,
    budget: int | None = None,
    out: PathLike | None = None,
    ray: str | None = None,
    **rules: Any,
) -> Report:
    """Every pair plays `episodes` games: half as many deals, from both seats. With `players=1`, each plays alone.

    `out` is a folder for tournament.csv and tournament.json. `ray` is the address of a cluster to play on.
    """
    found, seed = find_game(game), read_seed(seed)
    checked = read_with_players(found, rules, 2, beside=tournament)
    if checked.players > 2:
        raise ValueError(f"a tournament is played in pairs or alone, not with players={checked.players}")
    if isinstance(entrants, str) or len(entrants) < 2:
        raise ValueError("a tournament needs a list of at least two players")
    players, given = (
        [find_player(one, found, checked, seed, budget=budget) for one in entrants],
        list(map(label, entrants)),
    )
    names = [f"{name} ({given[:n].count(name) + 1})" if name in given[:n] else name for n, name in enumerate(given)]
    count = -(-episode_count(episodes, players, 4000) // checked.players)
    if out is not None and (make_folder(out) / "tournament.json").exists():
        raise ValueError(f"{out}: holds a tournament already. Choose another --out.")
    jobs = [(found, checked, group, count, seed) for group in itertools.combinations(players, checked.players)]
    done = dict(enumerate(itertools.starmap(_match, jobs)) if ray is None else on_ray(ray, _match, jobs))
    for result in done.values():
        if isinstance(result, Exception):
            raise result
    results, metric = np.array([done[number] for number in range(len(jobs))]), metric_of(found, checked)
    standings, pairs = _alone(names, results) if checked.players == 1 else _duels(names, results, seed)
    report = Report(
        format_version=FORMAT_VERSION,
        game=found.name,
        rules=checked.as_dict(),
        episodes=count * checked.players,
        seed=seed,
        standings_metric=metric if checked.players == 1 else "rating",
        standings=sorted(standings, key=lambda row: row["mean"], reverse=metric != "turns"),
        pairs_metric=f"{metric}_difference" if checked.players == 1 else metric,
        pairs=pairs,
    )
    if out is not None:
        _write(report, out)
    return report
