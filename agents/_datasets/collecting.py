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
from .._common.display import Parts, Table, displayed
from .._common.notes import note
from .._common.reports import Report
from .._common.spelling import on_the_command_line, spelt
from .._contracts.registry import support_for
from .._contracts.solving import NotExact
from .._evaluation.evaluating import contestants, heading, label
from .._evaluation.matches import episode_count, games_at_once, match_rules
from .._evaluation.solving import note_a_long_solve
from .._players.asking import Inconsistent, probabilities_behind
from .._players.base import counted_replies, searches
from .._players.loading import Loading, find_player
from .._players.noisy import NoisyPlayer, noisy_actions, noisy_name, noisy_probabilities
from .minari import MinariWriter
from .npz import Columns, NpzWriter
from .references import reference_scores

_TRIAL_EPISODES = 64
_PARTS = 50  # of a long collection, for its progress


def _play(
    game: Game[Any], rules: Rules, players: Sequence[Any], deals: Array, noise: float, generator: np.random.Generator
) -> Columns:
    """The first player's steps in the Gymnasium env, one episode after another. `chosen` is before any noise."""
    first, *others = players
    opponents = others if len(others) > 1 else others[0] if others else "heuristic"
    batch = GameBatch(game, rules, len(deals), on_illegal="raise", opponents=opponents, copy=False)
    out, live, steps = batch.fresh_outputs(), batch.rows, []
    batch.deal(out, deals)
    while len(live):
        observations, masks = out.observations[live], out.masks[live] != 0
        chosen, seats = ask(first, observations, masks), out.seats[live].astype(np.int64)
        actions = noisy_actions(chosen, masks, noise, generator)
        batch.step_rows(out, live, actions)
        step = {"observations": observations, "masks": masks, "actions": actions, "chosen": chosen, "seats": seats}
        step |= {"next_observations": out.observations[live], "next_masks": out.masks[live] != 0}
        step |= {"terminated": out.flags[TERMINATED_ROW, live], "truncated": out.flags[TRUNCATED_ROW, live]}
        steps.append(step | {"rewards": out.rewards[live, 0].astype(np.float32), "episodes": live.astype(np.int64)})
        live = live[~(step["terminated"] | step["truncated"])]
    order = np.concatenate([step["episodes"] for step in steps]).argsort(kind="stable")
    return {name: np.concatenate([step[name] for step in steps])[order] for name in steps[0]}


def _exact_values(game: Game[Any], rules: Rules, opponents: Sequence[Any]) -> Callable[[Array], Array] | None:
    note_a_long_solve(game, rules)
    try:
        return support_for(game).solving.best_action_values(rules, opponents)
    except NotExact:
        return None


def _add_probabilities(parts: Sequence[Columns], player: Any, noise: float) -> bool:
    """After all games are played, so that asking the player again changes none of them."""
    chosen = [part.pop("chosen") for part in parts]
    try:
        found = [
            noisy_probabilities(
                probabilities_behind(player, part["observations"], part["masks"], actions), part["masks"], noise
            ).astype(np.float32)
            for part, actions in progress.tracked(list(zip(parts, chosen, strict=True)), "asking for probabilities")
        ]
    except Inconsistent as refusal:
        note(f"the dataset has no probabilities: {refusal}")
        return False
    for part, probabilities in zip(parts, found, strict=True):
        part["probabilities"] = probabilities
    return True


def _require_room(sample: Columns, times: float, episodes: int) -> None:
    """For a dataset `times` as large as `sample`, with its exact values, its probabilities and its packed copy."""
    size = sum(column.nbytes for column in sample.values()) + 8 * sample["masks"].size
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
    size = f"{report['rows']:,} decisions from {report['episodes']:,} episodes"
    if "arrays" in report:
        rows = [(name, array.shape, array.dtype) for name, array in report["arrays"].items()]
        yield Table(f"The arrays hold {size}.", ["array", "shape", "type"], rows)
    else:
        yield f"Wrote {size} to {report['out'] if 'out' in report else 'the Minari dataset ' + report['minari']}"
    values = "Each row has the" if report["best_action_values"] else "It has no"
    yield f"Their mean return is {report['mean_return']:.4f}. {values} exact values of best play."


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
    values: bool = True,
    sample: bool = False,
    budget: int | None = None,
    allow_code: bool = False,
    **rules: Any,
) -> Report:
    """Write a player's games to the new file `out`, which is an `.npz`, or as the new Minari dataset `minari`.

    With neither, the result holds them as `arrays`. With the chance `noise`, a random legal move takes the place of the
    player's. `values=False` leaves out the exact values. The rest is as for `evaluate`.
    """
    found, seed, noise = find_game(game), read_seed(seed), real(noise, 0, 1, "noise")
    checked = match_rules(found, rules, against, beside=collect)
    if None not in (out, minari) or (out is None and minari is None and on_the_command_line()):
        raise InputError(
            f"say where the dataset goes, with one of {spelt('out', 'FILE.npz')} and {spelt('minari', 'ID')}"
        )
    writer = None if out is None else NpzWriter(out)
    minari_writer = None if minari is None else MinariWriter(str(minari), found, checked, against)
    how = Loading(seed, flag(sample, "sample"), budget, flag(allow_code, "allow_code"))
    players = contestants(found, checked, player, against, how)
    behaviour, all_noise = noisy_name(noise, label(player)) if noise else label(player), noise
    while isinstance(players[0], NoisyPlayer):  # so that its name and the option give the same games
        all_noise, players[0] = all_noise + (1 - all_noise) * players[0].noise, players[0].player
    count, generator = episode_count(episodes, players, checked, 10_000), np.random.default_rng(seed)

    quick = [find_player("heuristic", found, checked, Loading(0))]  # its games are about as long as any
    trial = _play(found, checked, quick, deal_seeds(0, min(_TRIAL_EPISODES, count)), 0, np.random.default_rng(0))
    _require_room(trial, count / min(_TRIAL_EPISODES, count), count)

    best_values = _exact_values(found, checked, players[1:]) if flag(values, "values") else None
    parts, deals, at_once = [], deal_seeds(seed, count), min(max(count // _PARTS, 256), games_at_once(found, checked))
    at_once = 1 if any(map(searches, players)) else at_once
    seed_players(players, seed)
    with counted_replies(players) as replies:
        for start in progress.tracked(range(0, count, at_once), "collecting"):
            parts.append(part := _play(found, checked, players, deals[start : start + at_once], all_noise, generator))
            part["episodes"] += start
            if not start:
                _require_room(part, count / min(at_once, count), count)
            if best_values:
                part["best_action_values"] = best_values(part["observations"]).astype(np.float32)

    has_probabilities = _add_probabilities(parts, players[0], all_noise)

    report = heading(found, checked, player, against) | {"episodes": count, "noise": noise, "seed": seed}
    report["behaviour"] = behaviour
    del report["metric"]
    description, rewards = json.dumps(report), sum(part["rewards"].sum(dtype=float) for part in parts)
    report |= {"rows": sum(len(part["rewards"]) for part in parts), "mean_return": float(rewards / count)}
    report |= {"best_action_values": best_values is not None, "probabilities": has_probabilities} | replies
    if minari_writer:
        references = reference_scores(found, checked, players[1:], best_values, count)
        has_seeds = _deals_give_episodes_back(players[1:], budget)
        minari_writer.write(parts, description, deals if has_seeds else None, references)
        report |= minari_writer.where
    elif writer:
        writer.write(parts, description)
        report |= writer.where
    else:
        report["arrays"] = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    return displayed(Report(report), _parts)
