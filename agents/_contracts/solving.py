"""A game's exact values: its solver, and the exact evaluation of any player."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol

from dungeon_envs import Player
from dungeon_envs._api import Array, InputError

from .._common.display import Displayed
from .._common.spelling import as_option
from .dynamics import Dynamics
from .game_part import GamePart, R
from .value_tables import ValueTable

NO_LOSS = 1e-9  # a decision that loses less than this is no mistake


class NotExact(InputError):
    """There are no exact values for these rules or players. Sampling still works."""


class Solution(Displayed, ABC):
    """Perfect play or an equilibrium, from `solve`. Its values belong to the game with no limit on turns."""

    @property
    @abstractmethod
    def value(self) -> float:
        """A lone player's mean turns or points, or the chance that seat 0 wins."""

    @abstractmethod
    def action_values(self, observations: Any) -> Array:
        """Gives each action's value with best play after it, against perfect play or the equilibrium.

        A value is the chance of winning at a table, minus the turns still needed for a lone dice player, and the mean
        final score in the tile game. A game that is over offers action 0, which is worth its result.

        Args:
            observations: One of the env's observations, or a batch of them.

        Returns:
            A value for each action, or a row of them for each observation. An illegal action's value is NaN.

        Raises:
            ValueError: The observations are from other rules than those that were solved.
        """

    @abstractmethod
    def strategy(self) -> list[dict[str, Any]]:
        """Puts the solution into words, as advice for a person.

        Returns:
            Some tables, each with a `title`, `columns` and `rows`.
        """

    @abstractmethod
    def as_dict(self) -> dict[str, Any]:
        """Gives what `dungeon solve --json` prints.

        Returns:
            The `game`, `rules`, `metric`, `value` and `strategy`. An equilibrium also has each seat's chance of winning
            as `values`, and its measured `exploitability`.
        """

    def __getitem__(self, key: str) -> Any:
        return self.as_dict()[key]

    _repr_pretty_ = Displayed._repr_pretty_

    def __repr__(self) -> str:
        return f"Solution(value={self.value:.9f})"


class ExactEvaluator(Protocol):
    """Evaluates any player against opponents that it has already studied."""

    def check(self, player: Player) -> None:
        """Raise `NotExact` if `results` would."""

    def results(self, player: Player, diagnose: bool = False) -> dict[str, Any]:
        """At least `mean` and `best_possible`. A diagnosis adds `kinds`, and the `value_error` of any `values`."""


class AnalysisRequest(NamedTuple):
    """The arguments of `analyse`. None stands for the game's own default."""

    top: int
    seed: int
    games: int | None
    rounds: int | None


class SolverSupport(GamePart[R]):
    mistake_kinds: Sequence[str] = ()

    def solve(self, rules: R) -> Solution:
        raise NotExact(f"{self.game.name} has no solver")

    def seconds_to_solve(self, rules: R) -> float:
        """Roughly, on one core, for a best response. 0 where there is nothing to solve."""
        return 0.0

    def position_count(self, rules: R) -> int | None:
        """About how many positions an exact curve asks a player about. None if a curve is sampled by default."""
        return None

    def exact_evaluator(
        self, rules: R, opponents: Sequence[Player], between_batches: Callable[[], None] = lambda: None
    ) -> ExactEvaluator:
        """`opponents` has one for all the other seats, or one for each. `between_batches` may raise, to give up."""
        raise NotExact(f"{self.game.name} has no exact evaluation. Leave out {as_option('exact')} to sample it.")

    def analyse(self, rules: R, players: Sequence[Player], request: AnalysisRequest) -> dict[str, Any]:
        """The first player's result, with `unit`, `total_cost`, `kinds` and `mistakes`."""
        raise NotExact(f"{self.game.name} has no exact values to find mistakes with")

    def value_table(self, rules: R, player: Player, opponents: Sequence[Player]) -> ValueTable:
        raise NotExact(f"{self.game.name} has no exact values")

    def dynamics(self, rules: R, opponents: Sequence[Player]) -> Dynamics:
        raise NotExact(f"{self.game.name} has no exact model")

    def best_action_values(self, rules: R, opponents: Sequence[Player]) -> Callable[[Array], Array]:
        """From observations to each action's value, when the best response to `opponents` goes on playing."""
        return self.solve(rules).action_values
