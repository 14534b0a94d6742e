"""Advice in the words and numbers that the browser's page shows. An estimate always has the sign ≈."""

from typing import Any

from dungeon_envs import Position

from .._contracts.game_support import GameSupport
from .._contracts.playing import Advice
from .._contracts.solving import NO_LOSS


def figure(advice: Advice, number: float) -> str:
    return f"{'' if advice.is_exact else '≈'}{number:z.{advice.digits}f}"


def hints_for(support: GameSupport[Any], position: Position, advice: Advice | None) -> dict[str, Any]:
    """`moves` has each legal action, the best first. `is_repeat` marks one that only repeats another."""
    if advice is None:
        return {"unit": "This game has no hints.", "moves": []}
    distinct, moves = set(support.words.distinct_actions(position)), []
    for rank, action in enumerate(sorted(position.legal_actions(), key=advice.loss), 1):
        value = figure(advice, advice.read(action)) if advice.sign else f"no. {rank}"
        marks = {"is_best": advice.loss(action) <= NO_LOSS, "is_repeat": action not in distinct}
        moves.append({"action": action, "words": position.describe(action), "value": value} | marks)
    return {"unit": advice.unit[0].upper() + advice.unit[1:], "moves": moves}


def loss_words(advice: Advice, action: int) -> str:
    if not advice.sign:
        return "not known"
    if loss := advice.mistake(action):
        return figure(advice, loss) + (" (exact)" if advice.is_exact else " (estimated)")
    if advice.is_exact:
        return "none (exact)" if advice.loss(action) <= NO_LOSS else "too small to show"
    return "none beyond the estimate's noise"
