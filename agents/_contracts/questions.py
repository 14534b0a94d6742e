"""What the text interface needs to judge a language model's moves, and to choose questions."""

from collections.abc import Callable, Sequence

from dungeon_envs import Player, Position
from dungeon_envs._api import Array, position_from

from .game_part import GamePart, R
from .solving import NotExact


class QuestionSupport(GamePart[R]):
    def known_action_values(self, rules: R, opponents: Sequence[Player] | None) -> Callable[[Array], Array]:
        """Return a function from observations to each action's value, with best play after it.

        A row is all NaN where the values are not known. With None, the opponents are the `solved_player`.
        """
        raise NotExact(f"{self.game.name} has no solver")

    def solved_action_values(self, observation: Array) -> Array:
        """Return those values for one observation, under the rules that it states and against solved play."""
        raise NotExact(f"{self.game.name} has no solver")

    def knows_every_position(self, rules: R) -> bool:
        """Tell whether no row of the `known_action_values` is all NaN."""
        return True

    def may_be_known(self, observation: Array, rules: R) -> bool:
        """Tell quickly whether the values of an observation are worth asking for."""
        return True

    def final_result(self, position: Position, value: float) -> float:
        """Return the mean result of the whole episode, after a move of this value in a position of an env."""
        return value

    def mistake_kinds(self, observation: Array, mistakes: Array, values: Array) -> Array:
        """Return the number among the solver's `mistake_kinds` of each of some actions that lose."""
        raise NotImplementedError

    def noticeable_loss(self, rules: R) -> float:
        """Return what the worst move of a choice must lose, for the choice to be worth a question."""
        return 0.01

    def identity(self, observation: Array) -> str:
        """Return a text that is the same for positions that ask the same decision."""
        return str(position_from(self.game, observation, 0))

    def split_key(self, observation: Array) -> str:
        """Return a text that decides a position's split. Positions with one `identity` have the same."""
        return self.identity(observation)
