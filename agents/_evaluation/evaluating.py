"""`evaluate`: how well one player does, alone or against another."""

from typing import Any

import numpy as np

from dungeon_envs._core.batch import read_seed
from dungeon_envs._core.game import Game, Rules
from dungeon_envs._core.players import name_of
from dungeon_envs._games import find_game
from dungeon_envs._input.checks import flag, shown
from dungeon_envs._input.files import PathLike

from .._notes import note
from .._players.loading import find_player
from .._players.trained import PolicyPlayer
from .intervals import mean_interval, rate_interval, ratio_interval
from .matches import Episodes, Watcher, as_list, deals, episode_count, play_out, rotating, table_rules
from .records import Recorder
from .reports import Report


def metric_of(game: Game[Any], rules: Rules) -> str:
    return "win_rate" if rules.players > 1 else game.tally_reward


def label(player: Any) -> str:
    """A player's name as the user gave it."""
    return str(player) if hasattr(player, "__fspath__") else name_of(player)


def heading(game: Game[Any], rules: Rules, player: Any, against: Any) -> Report:
    names = [label(one) for one in as_list(against)]
    opponent = None if not names else names if isinstance(against, list | tuple) else names[0]
    return Report(
        game=game.name, rules=rules.as_dict(), player=label(player), against=opponent, metric=metric_of(game, rules)
    )


def contestants(
    game: Game[Any], rules: Rules, player: Any, against: Any, seed: int, sample: bool, budget: int | None
) -> list[Any]:
    """The player, and then its opponents. Only the player is asked to sample."""
    first = find_player(player, game, rules, seed, flag(sample, "sample"), budget)
    players = [first, *(find_player(one, game, rules, seed, budget=budget) for one in as_list(against))]
    if flag(sample, "sample") and not hasattr(first, "probabilities"):
        note(f"sample has no effect, since {shown(name_of(first))} has no probabilities to draw from.")
    note_unused_budget(budget, players)
    return players


def note_unused_budget(budget: int | None, players: list[Any]) -> None:
    if budget is not None and not any(getattr(player, "_slow", False) for player in players):
        note("budget has no effect, since no player searches.")


def samples_of(played: Episodes, metric: str, seats: Any) -> Any:
    """The metric in each episode, for the player in `seats`."""
    table = (
        played.win_shares() if metric == "win_rate" else np.abs(played.returns) if metric == "turns" else played.returns
    )
    return table[np.arange(len(table)), seats]


def sampled(
    game: Game[Any], rules: Rules, players: list[Any], episodes: int, seed: int, watch: Watcher | None = None
) -> dict[str, Any]:
    seating, metric = rotating(episodes, rules.players, len(players) - 1), metric_of(game, rules)
    played, seats = play_out(game, rules, players, seating, deals(seed, episodes), seed, watch), seating.argmin(axis=1)
    samples = samples_of(played, metric, seats)
    interval = (rate_interval if metric == "win_rate" else mean_interval)(samples)
    results: dict[str, Any] = {"mean": float(samples.mean()), "interval": interval, "episodes": episodes, "seed": seed}
    if rules.players > 1:
        results["by_seat"] = [
            float(samples[seats == seat].mean()) if seat < episodes else None for seat in range(rules.players)
        ]
    if played.scores is None or played.ceilings is None:
        return results | {"truncated": int(played.truncated.sum())}
    scores, ceiling = played.scores[np.arange(episodes), seats], float(played.ceilings.mean())
    return results | {
        "score": float(scores.mean()),
        "ceiling": ceiling,
        "ceiling_share": float(scores.mean() / ceiling) if ceiling else None,
        "ceiling_share_interval": ratio_interval(scores, played.ceilings) if ceiling else [None, None],
    }


def _note_other_rules(player: Any, rules: Rules) -> None:
    if isinstance(player, PolicyPlayer) and not player.name.startswith("pretrained"):
        trained = player.description["rules"]
        others = [
            name
            for name, value in rules.as_dict().items()
            if trained.get(name, value) not in (value, str(value).removesuffix("-test"))
        ]
        if others:
            note(f'"{player.name}" was trained with another setting of {" and ".join(others)}.')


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
    **rules: Any,
) -> Report:
    """Measure a player, given as an object or a name: alone, or with `against` in the other seats. Seats rotate.

    `against` is one player for all those seats, or a list with one for each, starting after the player's.
    `exact` computes the result for Dungeon Dice instead of sampling it. `record` is a folder for the games.
    """
    found, seed = find_game(game), read_seed(seed)
    checked = table_rules(found, rules, against, beside=evaluate)
    report = heading(found, checked, player, against) | {"exact": flag(exact, "exact")}
    players = contestants(found, checked, player, against, seed, sample, budget)
    _note_other_rules(players[0], checked)
    count = episode_count(episodes, players, 10_000 if record is None else 10)
    if report["exact"]:
        from .._games.dungeon_dice.exact import exact_chain, exact_results, visits_of

        if record is not None:
            raise ValueError("exact evaluation plays no games, so there is nothing to record")
        chain = exact_chain(found, checked)
        if episodes is not None:
            note("episodes has no effect, since exact evaluation plays no games.")
        theirs = None if chain.lone else visits_of(players[1], chain)
        results = exact_results(chain, visits_of(players[0], chain), theirs, checked.as_dict()["max_turns"])
        return Report(report | results | {"interval": [results["mean"]] * 2, "episodes": 0})
    recorder = None if record is None else Recorder(record, count)
    results = sampled(found, checked, players, count, seed, recorder.watch if recorder else None)
    if recorder:
        names = np.array([report["player"], *as_list(report["against"])], object)[
            rotating(count, checked.players, len(players) - 1)
        ]
        recorder.write(found, checked, deals(seed, count), names.tolist())
    return Report(report | results)
