"""Playing a dataset's episodes, and keeping each of the player's steps."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from dungeon_envs._api import (
    TERMINATED_ROW,
    TRUNCATED_ROW,
    Array,
    Game,
    GameBatch,
    Outputs,
    Rules,
    ask,
    form_groups,
    start_at,
)

from .._evaluation.matches import play_to_the_end
from .._players.noisy import noisy_actions
from .groups import Groups
from .npz import Columns


def _dealt(
    game: Game[Any], rules: Rules, opponents: Sequence[Any], deals: Array, groups: Groups
) -> tuple[GameBatch, Outputs]:
    """A game for each deal, at the player's first decision."""
    seat = None if groups.starts is None else 0
    batch = GameBatch(game, rules, len(deals), on_illegal="raise", seat=seat, copy=False)
    if opponents:
        batch.set_opponents(list(opponents) if len(opponents) > 1 else opponents[0])
    out = batch.fresh_outputs()
    batch.deal(out, deals)
    if groups.starts is not None:
        start_at(batch, out, groups.starts.repeat(groups.size, axis=0))
    if groups.size > 1:
        form_groups(batch, out, groups.size, groups.shared_luck)
    return batch, out


def play_episodes(
    game: Game[Any],
    rules: Rules,
    players: Sequence[Any],
    deals: Array,
    groups: Groups,
    noise: float,
    generator: np.random.Generator,
) -> Columns:
    """The first player's steps in the Gymnasium env, one episode after another. `chosen` is before any noise."""
    batch, out = _dealt(game, rules, players[1:], deals, groups)
    steps: list[Columns] = []

    def choose(live: Array) -> Array:
        observations = out.observations[live]
        masks = out.masks[live] != 0
        seats = out.seats[live].astype(np.int64)
        chosen = ask(players[0], observations, masks)
        actions = noisy_actions(chosen, masks, noise, generator)
        steps.append(
            {"observations": observations, "masks": masks, "actions": actions, "chosen": chosen, "seats": seats}
        )
        return actions

    def add_what_followed(live: Array) -> None:
        steps[-1] |= {
            "next_observations": out.observations[live],
            "next_masks": out.masks[live] != 0,
            "terminated": out.flags[TERMINATED_ROW, live],
            "truncated": out.flags[TRUNCATED_ROW, live],
            "rewards": out.rewards[live, 0].astype(np.float32),
            "episodes": live.astype(np.int64),
        }

    play_to_the_end(batch, out, choose, add_what_followed)
    order = np.concatenate([step["episodes"] for step in steps]).argsort(kind="stable")
    return {name: np.concatenate([step[name] for step in steps])[order] for name in steps[0]}
