"""`collect`: a player's games as a dataset for offline learning."""

import json
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from dungeon_envs._api import (
    TERMINATED_ROW,
    TRUNCATED_ROW,
    Array,
    Game,
    GameBatch,
    InputError,
    PathLike,
    Rules,
    ask,
    deal_seeds,
    find_game,
    flag,
    name_of,
    read_seed,
    real,
    require_memory,
    seed_players,
    shown,
)

from .._common import progress
from .._common.display import Parts, displayed
from .._common.notes import note
from .._common.reports import Report
from .._common.sampling import sample_rows
from .._common.spelling import spelt
from .._contracts.game_support import NotExact
from .._contracts.registry import support_for
from .._evaluation.evaluating import contestants, heading
from .._evaluation.matches import episode_count, games_at_once, match_rules
from .._players.base import searches
from .._players.loading import Loading, find_player
from .minari import MinariWriter
from .npz import Columns, NpzWriter
from .references import reference_scores

_TRIAL_EPISODES = 64
_PARTS = 50  # of a long collection, for its progress


def _play(
    game: Game[Any], rules: Rules, players: Sequence[Any], deals: Array, noise: float, generator: np.random.Generator
) -> Columns:
    """The first player's steps in the Gymnasium env, one episode after another."""
    first, *others = players
    opponents = others if len(others) > 1 else others[0] if others else "heuristic"
    batch = GameBatch(game, rules, len(deals), on_illegal="raise", opponents=opponents, copy=False)
    out, live, steps = batch.fresh_outputs(), batch.rows, []
    batch.deal(out, deals)
    while len(live):
        observations, masks = out.observations[live], out.masks[live] != 0
        actions = ask(first, observations, masks)
        at_random = generator.random(len(live)) < noise
        actions[at_random] = sample_rows(masks[at_random], generator)
        batch.step_rows(out, live, actions)
        step = {"observations": observations, "masks": masks, "actions": actions}
        step |= {"next_observations": out.observations[live], "next_masks": out.masks[live] != 0}
        step |= {"terminated": out.flags[TERMINATED_ROW, live], "truncated": out.flags[TRUNCATED_ROW, live]}
        steps.append(step | {"rewards": out.rewards[live, 0].astype(np.float32), "episode": live})
        live = live[~(step["terminated"] | step["truncated"])]
    order = np.concatenate([step.pop("episode") for step in steps]).argsort(kind="stable")
    return {name: np.concatenate([step[name] for step in steps])[order] for name in steps[0]}


def _exact_values(game: Game[Any], rules: Rules, opponents: Sequence[Any]) -> Callable[[Array], Array] | None:
    try:
        return support_for(game).best_action_values(rules, opponents)
    except NotExact:
        return None


def _require_room(sample: Columns, times: float, episodes: int) -> None:
    """For a dataset `times` as large as `sample`, with its exact values and its packed copy."""
    size = sum(column.nbytes for column in sample.values()) + 4 * sample["masks"].size
    require_memory(
        1.5 * size * times, f"a dataset of {episodes:,} episodes", "Collect fewer, or several with other seeds."
    )


def _deals_give_episodes_back(opponents: Sequence[Any], budget: int | None) -> bool:
    """Whether the opponents of a Minari dataset's env answer each deal as these did."""
    for one in opponents:
        if hasattr(one, "probabilities") and not one.scripted:
            why = "draws its moves for many games from one generator"
        elif searches(one) and budget is not None:
            why = "has its default budget in the recovered env"
        else:
            continue
        note(f"the episodes have no seeds, since the opponent {shown(name_of(one))} {why}.")
        return False
    return True


def _parts(report: Report) -> Parts:
    where = report["out"] if "out" in report else f"the Minari dataset {report['minari']}"
    yield f"Wrote {report['rows']:,} decisions from {report['episodes']:,} episodes to {where}"
    values = "Each row has" if report["best_action_values"] else "This game is too large for"
    yield f"Their mean return is {report['mean_return']:.4f}. {values} the exact values of best play."


@progress.shown()
def collect(
    game: str,
    player: Any,
    against: Any = None,
    *,
    episodes: int | None = None,
    noise: float = 0.0,
    seed: int = 0,
    out: PathLike | None = None,
    minari: str | None = None,
    sample: bool = False,
    budget: int | None = None,
    allow_code: bool = False,
    **rules: Any,
) -> Report:
    """Write a player's games to the new file `out`, which is an `.npz`, or as the new Minari dataset `minari`.

    With the chance `noise`, a random legal move takes the place of the player's. The rest is as for `evaluate`.
    """
    found, seed, noise = find_game(game), read_seed(seed), real(noise, 0, 1, "noise")
    checked = match_rules(found, rules, against, beside=collect)
    if (out is None) == (minari is None):
        raise InputError(
            f"say where the dataset goes, with one of {spelt('out', 'FILE.npz')} and {spelt('minari', 'ID')}"
        )
    writer = NpzWriter(out) if out is not None else MinariWriter(str(minari), found, checked, against)
    how = Loading(seed, flag(sample, "sample"), budget, flag(allow_code, "allow_code"))
    players = contestants(found, checked, player, against, how)
    count, generator = episode_count(episodes, players, 10_000), np.random.default_rng(seed)

    quick = [find_player("heuristic", found, checked, Loading(0))]  # its games are about as long as any
    trial = _play(found, checked, quick, deal_seeds(0, min(_TRIAL_EPISODES, count)), 0, np.random.default_rng(0))
    _require_room(trial, count / min(_TRIAL_EPISODES, count), count)

    best_values, parts, deals = _exact_values(found, checked, players[1:]), [], deal_seeds(seed, count)
    at_once = 1 if any(map(searches, players)) else min(max(count // _PARTS, 256), games_at_once(found, checked))
    seed_players(players, seed)
    for start in progress.tracked(range(0, count, at_once), "collecting"):
        parts.append(part := _play(found, checked, players, deals[start : start + at_once], noise, generator))
        if not start:
            _require_room(part, count / min(at_once, count), count)
        if best_values:
            part["best_action_values"] = best_values(part["observations"]).astype(np.float32)

    report = heading(found, checked, player, against) | {"episodes": count, "noise": noise, "seed": seed}
    del report["metric"]
    if isinstance(writer, MinariWriter):
        references = reference_scores(found, checked, players[1:], best_values, count)
        has_seeds = _deals_give_episodes_back(players[1:], budget)
        writer.write(parts, json.dumps(report), deals if has_seeds else None, references)
    else:
        writer.write(parts, json.dumps(report))
    rows, rewards = sum(len(part["rewards"]) for part in parts), sum(part["rewards"].sum(dtype=float) for part in parts)
    made = {"rows": rows, "mean_return": float(rewards / count), "best_action_values": best_values is not None}
    return displayed(Report(report | made | writer.where), _parts)
