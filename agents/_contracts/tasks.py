"""What a game puts into the benchmark suite. Within a version of the suite, no task ever changes."""

from collections.abc import Mapping
from typing import Any, NamedTuple

SELF_PLAY = "self-play"


class Task(NamedTuple):
    """A *score* is the game's own result, or in self-play the exploitability."""

    name: str
    game: str
    rules: Mapping[str, Any]  # of training
    probes: str
    random: float  # the score of random play
    heuristic: float  # and of the player of that name
    possible: tuple[float, float]  # no score is outside these
    reference: float  # the score that has no regret
    best_known: str | None = None  # where an inexact reference comes from; such a task's scores are sampled
    against: str | None = None  # a player's name, or SELF_PLAY

    def regret(self, score: float) -> float:
        return (score - self.reference) / (self.random - self.reference)
