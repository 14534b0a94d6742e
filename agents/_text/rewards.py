"""Scoring replies to questions."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from dungeon_envs._api import InputError

from .._contracts.solving import NO_LOSS
from .replies import Unreadable, find_move

UNREADABLE_REWARD = -2.0


class Verdict(NamedTuple):
    loss: float  # of an unreadable reply: that of a random move, as in a game
    reward: float
    best: bool
    unreadable: bool


def verdict_on(choice: int | None, values: Sequence[float]) -> Verdict:
    best = float(max(values))
    if choice is None:
        return Verdict(best - sum(values) / len(values), UNREADABLE_REWARD, False, True)
    if (loss := best - float(values[choice])) <= NO_LOSS:
        return Verdict(0.0, 0.0, True, False)
    return Verdict(loss, -loss / (best - float(min(values))), False, False)


def judge(reply: object, moves: Sequence[str], values: Sequence[float]) -> Verdict:
    if not 0 < len(moves) == len(values):
        raise InputError(f"a question needs one value for each move, and has {len(values)} for {len(moves)}")
    try:
        return verdict_on(find_move(reply, moves), values)
    except Unreadable:
        return verdict_on(None, values)


def reward(completions: Sequence[Any], **columns: Any) -> list[float]:
    """For each row: 0 for a best move, down to -1 for a worst, and -2 for a reply that names no one legal move.

    Of the questions' columns, it reads `moves` and `values`. A completion is text, or a list of messages.
    """
    for name in ("moves", "values"):
        if name not in columns or isinstance(completions, str) or len(columns[name]) != len(completions):
            raise InputError(f"reward needs a list of completions, and the column {name} with a row for each of them")
    return [judge(*row).reward for row in zip(completions, columns["moves"], columns["values"], strict=True)]
