"""What `solve` gives for Dungeon Dice."""

import functools
from typing import Any

import numpy as np

from dungeon_envs._api import Array, mark_game_knowledge, observed_array
from dungeon_envs._games.dungeon_dice.game import GAME
from dungeon_envs._games.dungeon_dice.options import DiceRules

from ..._common.notes import LIMIT_MATTERS, note
from ..._contracts.solving import Solution
from ..._evaluation.metrics import metric_of
from .chain import Chain, chain_for
from .exact import exploitability, seat_values
from .solvers import reply_to_solved_play, solved_play, values_for_each_seat
from .strategy_tables import mixed_tables, perfect_tables


class DiceSolution(Solution):
    """Perfect play for one or two players."""

    def __init__(self, chain: Chain) -> None:
        self._chain = chain
        self._play = solved_play(chain)

    @property
    def value(self) -> float:
        return abs(float(self._chain.as_reported(self._play.values[0, 0])))

    def action_values(self, observations: Any) -> Array:
        """A value is the chance of winning, or, for a lone player, minus the turns still needed, this one included."""
        mark_game_knowledge()
        array = observed_array(observations)
        values = reply_to_solved_play(self._chain).action_values(np.atleast_2d(array))
        return np.asarray(self._chain.as_reported(values[0] if array.ndim == 1 else values))

    def chances_after(self, observation: Array, action: int) -> list[float]:
        """Each seat's chance of winning, counted from the mover's, who goes on with a best turn."""
        values = [seat.action_values(observation[None])[0, action] for seat in values_for_each_seat(self._chain)]
        return [float(self._chain.as_reported(value)) for value in values]

    def strategy(self) -> list[dict[str, Any]]:
        return perfect_tables(self._chain, self._play.values)

    def as_dict(self) -> dict[str, Any]:
        rules = self._chain.rules
        head = {"game": GAME.name, "rules": rules.model_dump(exclude={"max_turns"})}
        return head | {"metric": metric_of(GAME, rules).name, "value": self.value, "strategy": self.strategy()}


class Equilibrium(DiceSolution):
    """One of the equilibria for three or four players. Its figures are the exact evaluator's."""

    @property
    def value(self) -> float:
        return self.values[0]

    @functools.cached_property
    def values(self) -> list[float]:
        """Each seat's chance of winning."""
        return seat_values(self._chain, [self._play.turns] * self._chain.players)

    @functools.cached_property
    def exploitability(self) -> float:
        """What a best response wins at a table of its copies, averaged over the seats, less a fair share."""
        return exploitability(self._chain, self._play.turns)

    def strategy(self) -> list[dict[str, Any]]:
        return mixed_tables(self._chain, self._play)

    def as_dict(self) -> dict[str, Any]:
        return super().as_dict() | {"values": self.values, "exploitability": self.exploitability}


@functools.lru_cache(maxsize=4)
def chance_of_cut_off(rules: DiceRules) -> float:
    """How often a game of solved play reaches `max_turns`."""
    chain = chain_for(rules)
    return float(chain.still_playing([solved_play(chain).turns] * chain.players, rules.max_turns).sum())


def solution_for(rules: DiceRules) -> DiceSolution:
    kind = DiceSolution if rules.players <= 2 else Equilibrium
    return kind(chain_for(rules))


def solve(rules: DiceRules) -> DiceSolution:
    if (chance := chance_of_cut_off(rules)) > LIMIT_MATTERS:
        note(
            f"these values are for the game with no limit on turns. With max_turns={rules.max_turns}, this play is "
            f"cut off with chance {chance:.3g}."
        )
    return solution_for(rules)
