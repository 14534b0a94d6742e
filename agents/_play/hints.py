"""Advice in the words and numbers that the browser's page shows. An estimate always has the sign ≈."""

from typing import Any

from dungeon_envs import Position

from .._contracts.game_support import GameSupport
from .._contracts.playing import Advice
from .._contracts.solving import NO_LOSS


def figure(advice: Advice, number: float) -> str:
    digits = f"{number:z.{advice.digits}f}"
    return digits if advice.is_exact else f"≈{digits}"


def hints_for(support: GameSupport[Any], position: Position, advice: Advice | None) -> dict[str, Any]:
    """List each legal action in `moves`, the best first. `is_repeat` marks one that only repeats another."""
    if advice is None:
        return {"unit": "This game has no hints.", "moves": []}
    distinct = set(support.words.distinct_actions(position))
    moves = [
        {
            "action": action,
            "words": position.describe(action),
            "value": figure(advice, advice.read(action)) if advice.sign else f"no. {rank}",
            "is_best": advice.loss(action) <= NO_LOSS,
            "is_repeat": action not in distinct,
        }
        for rank, action in enumerate(sorted(position.legal_actions(), key=advice.loss), 1)
    ]
    return {"unit": advice.unit[0].upper() + advice.unit[1:], "moves": moves}


def loss_words(advice: Advice, action: int) -> str:
    if not advice.sign:
        return "not known"
    if loss := advice.mistake(action):
        return figure(advice, loss) + (" (exact)" if advice.is_exact else " (estimated)")
    if advice.is_exact:
        return "none (exact)" if advice.loss(action) <= NO_LOSS else "too small to show"
    return "none beyond the estimate's noise"
