"""What the text interface needs to judge a language model's moves, and to choose questions."""

from collections.abc import Callable, Sequence

from dungeon_envs import Player
from dungeon_envs._api import Array, position_from

from .game_part import GamePart, R
from .solving import NotExact


class QuestionSupport(GamePart[R]):
    def known_action_values(self, rules: R, opponents: Sequence[Player] | None) -> Callable[[Array], Array]:
        """Return a function from observations to each action's value, with best play after it.

        A row is all NaN where the values are not known. With None, the opponents are the `solved_player`.
        """
        raise NotExact(f"{self.game.name} has no solver")

    def may_be_known(self, observation: Array, rules: R) -> bool:
        """A quick look at whether those values are worth asking for."""
        return True

    def noticeable_loss(self, rules: R) -> float:
        """A choice matters if its worst move loses this much."""
        return 0.01

    def identity(self, observation: Array) -> str:
        """The same for positions that differ only in their names for things."""
        return str(position_from(self.game, observation, 0))
