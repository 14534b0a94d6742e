"""What a person needs to play or study a game: typed moves, advice, and scenes for the page."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from dungeon_envs import Position
from dungeon_envs._api import Array, choose

from .game_part import GamePart, R
from .scenes import Button, Picture, Scene, image_address


class Advice(NamedTuple):
    """What each action of one position is worth."""

    values: Array  # for each action; higher is better, and NaN is none
    unit: str
    sign: int  # what a value is multiplied by to be read in that unit; 0 where the values only rank the moves
    digits: int = 3  # to show on the page
    noise: Array | None = None  # for estimates: how far behind the best each action may seem, and be as good
    proviso: str = ""  # what follows the word "exact" where the values leave out a rule

    @property
    def is_exact(self) -> bool:
        return bool(self.sign) and self.noise is None

    def best(self) -> int:
        return int(np.nanargmax(self.values))

    def mistake(self, action: int) -> float:
        """Give an action's loss, or 0 if that is within the noise, too small to show, or only a rank."""
        if not self.sign:
            return 0.0
        noise = 0 if self.noise is None else self.noise[action]
        smallest_printed = 0.5 * 10**-self.digits
        loss = self.loss(action)
        return loss if loss > max(noise, smallest_printed) else 0.0

    def read(self, action: int) -> float:
        """Give an action's value in `unit`."""
        return float(self.sign * self.values[action] + 0)  # adding 0 takes the sign off a zero

    def loss(self, action: int) -> float:
        return float(np.nanmax(self.values) - self.values[action])


class PlaySupport(GamePart[R]):
    move_help = "Type a move in the game's words."
    reviews_mistakes = False  # whether a game in the terminal ends with what each mistake cost

    def read_move(self, position: Position, text: str) -> int:
        """A legal action, or an InputError that says what to type."""
        actions = {position.describe(action): action for action in position.legal_actions()}
        return actions[choose(text, actions, "move")]

    def advise(self, position: Position, rules: R) -> Advice | None:
        return None

    def standings(self, position: Position, rules: R, advice: Advice) -> list[float] | None:
        """Where seats take turns: each one's value with best play from this decision on."""
        return None

    def results(self, position: Position) -> list[float]:
        """Each seat's value at the end of a game that was not cut off."""
        return position.returns()

    def standings_unit(self, rules: R) -> str:
        return ""

    def move_words(self, before: Position, action: int) -> str:
        """What a seat has done, to follow its name."""
        return before.describe(action)

    def chance_words(self, before: Position, outcome: Any, after: Position) -> str:
        """What chance has done, to follow the name of the seat to move; nothing if the next position shows it."""
        return self.game.chance_words(outcome)

    def position_words(self, position: Position) -> str:
        """A decision in one line."""
        return " ".join(str(position).split())

    def scene(self, position: Position, rules: R, names: Sequence[str], seat: int) -> Scene:
        """The browser's page, as the person in `seat` should see it. `names` are those of all seats."""
        buttons = [Button(position.describe(action), action) for action in position.legal_actions()]
        picture = Picture("", image_address(position.picture()), str(position))
        return Scene("Game over" if position.is_over else names[position.to_move], pictures=[picture], buttons=buttons)

    def passing_scene(self, before: Position, outcome: Any, after: Position, names: Sequence[str]) -> Scene | None:
        """For an outcome of chance that the position after it no longer shows."""
        return None

    def interval_scene(self, before: Position, action: int, rules: R, names: Sequence[str], seat: int) -> Scene | None:
        """For a move that ends one game of several, which the position after it no longer shows."""
        return None
