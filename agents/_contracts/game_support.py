"""What a game can offer the agents. Every part is optional: the defaults refuse, or do the plain thing."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from types import MappingProxyType
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

import numpy as np

from dungeon_envs import Player, Position
from dungeon_envs._api import Array, Game, InputError, Rules, choose, position_from, positions_from

from .._common.display import Displayed
from .._common.spelling import spelt, spelt_command
from .benchmarks import Benchmarks
from .moves import MoveFeatures
from .scenes import Button, Picture, Scene, image_address
from .tasks import Task
from .value_tables import ValueTable

R = TypeVar("R", bound=Rules)
NO_LOSS = 1e-9  # a decision that loses less than this is no mistake


class NotExact(InputError):
    """There are no exact values for these rules or players. Sampling still works."""


class Solution(Displayed, ABC):
    """Perfect play or an equilibrium, from `solve`. Its values are for the game with no limit on turns."""

    @property
    @abstractmethod
    def value(self) -> float:
        """A lone player's mean result, or the chance that seat 0 wins."""

    @abstractmethod
    def action_values(self, observations: Any) -> Array:
        """For one observation or a batch, each action's value with perfect play after it, or NaN if it is illegal."""

    @abstractmethod
    def strategy(self) -> list[dict[str, Any]]:
        """Advice for a person, as tables with a `title`, `columns` and `rows`."""

    @abstractmethod
    def as_dict(self) -> dict[str, Any]:
        """What `dungeon solve --json` prints."""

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
    episodes: int | None
    rounds: int | None


class Advice(NamedTuple):
    values: Array  # for each action; higher is better, and NaN is none
    unit: str
    sign: int  # what a value is multiplied by to be read in that unit; 0 where the values only rank the moves
    digits: int = 3  # to show on the page
    noise: Array | None = None  # for estimates: how far behind the best each action may seem, and be as good

    @property
    def is_exact(self) -> bool:
        return bool(self.sign) and self.noise is None

    def best(self) -> int:
        return int(np.nanargmax(self.values))

    def mistake(self, action: int) -> float:
        """Its loss, or 0 if that is within the noise, too small to show, or not a number of anything."""
        least = max(0 if self.noise is None else self.noise[action], 0.5 * 10**-self.digits)
        return self.loss(action) if self.sign and self.loss(action) > least else 0.0

    def read(self, action: int) -> float:
        return float(self.sign * self.values[action] + 0)  # adding 0 takes the sign off a zero

    def loss(self, action: int) -> float:
        return float(np.nanmax(self.values) - self.values[action])


class GameSupport(Generic[R]):
    moves: MoveFeatures | None = None  # what the move network sees
    # Its own encodings by name. Each is made from the rules that it is for, and the params that observations state.
    encodings: Mapping[str, Callable[[R, Any], Callable[[Array], Array]]] = MappingProxyType({})
    policies: Path | None = None  # the folder of shipped policies
    policies_fit_any_size = False  # whether those play boards and tables of other sizes than they trained on
    own_players: Sequence[str] = ()  # built-in names besides random, heuristic and pretrained
    solved_player = "optimal"  # the name of the one that plays as `solve` does, at any table
    mistake_kinds: Sequence[str] = ()
    move_help = "Type a move in the game's words."
    reviews_mistakes = False  # whether a game in the terminal ends with what each mistake cost

    def __init__(self, game: Game[R]) -> None:
        self.game = game

    # Players

    def make_player(self, kind: str, name: str, guide: Player | None, budget: int | None) -> Player:
        """The player of one of the `own_players`. `guide` is the policy after the colon of its name."""
        raise NotImplementedError

    def best_response(self, rules: R, name: str, opponent: Player) -> Player:
        """To a table with `opponent` in every other seat."""
        raise NotExact(f"{self.game.name} has no exact best responses")

    def fitting_policy(self, rules: R) -> str:
        """The shipped policy that `pretrained` stands for."""
        raise InputError(f"no pretrained policy fits {self.game.name}. Train one with {spelt_command('train')}.")

    def search_guide(self, rules: R) -> str | None:
        """The shipped policy that guides `search`, if the game has one."""
        return None

    def version_1_policies(self, rules: R) -> dict[str, str]:
        """The policies that `pretrained` and `search` stand for in a run's config of version 1."""
        return {}

    def training_rules(self, rules: R) -> R:
        """The rules to train under for a test under these."""
        return rules

    def test_rules(self, rules: R) -> R:
        """The rules to test under after training under these."""
        return rules

    # Exact values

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
        raise NotExact(f"{self.game.name} has no exact evaluation. Leave out {spelt('exact')} to sample it.")

    def analyse(self, rules: R, players: Sequence[Player], request: AnalysisRequest) -> dict[str, Any]:
        """The first player's result, with `unit`, `total_cost`, `kinds` and `mistakes`."""
        raise NotExact(f"{self.game.name} has no exact values to find mistakes with")

    def value_table(self, rules: R, player: Player, opponents: Sequence[Player]) -> ValueTable:
        raise NotExact(f"{self.game.name} has no exact values")

    def best_action_values(self, rules: R, opponents: Sequence[Player]) -> Callable[[Array], Array]:
        """From observations to each action's value, when the best response to `opponents` goes on playing."""
        return self.solve(rules).action_values

    def known_action_values(self, rules: R, opponents: Sequence[Player] | None) -> Callable[[Array], Array]:
        """The same, where some rows may be all NaN. With None, the opponents are the `solved_player`."""
        return self.solve(rules).action_values if opponents is None else self.best_action_values(rules, opponents)

    def may_be_known(self, observation: Array, rules: R) -> bool:
        """A quick look at whether those values are worth asking for."""
        return True

    def noticeable_loss(self, rules: R) -> float:
        """A choice matters if its worst move loses this much."""
        return 0.01

    # Words, for prompts, the page and the terminal

    @property
    def title(self) -> str:
        return self.game.name.replace("-", " ").title()

    def rules_words(self, position: Position, rules: R | None = None) -> list[str]:
        """In short paragraphs: those that the position's observation states, and any others among `rules`."""
        return []

    def table_words(self, position: Position) -> list[str]:
        """All that seat 0 may know."""
        return str(position).splitlines()

    def effects(self, position: Position, actions: list[int]) -> list[str]:
        """What each of some legal actions does."""
        return [""] * len(actions)

    def identity(self, observation: Array) -> str:
        """The same for positions that differ only in their names for things."""
        return "\n".join(self.table_words(position_from(self.game, observation, 0)))

    def distinct_actions(self, position: Position, actions: list[int] | None = None) -> list[int]:
        """Of some legal actions, or of all, the first with each result."""
        if not (actions := position.legal_actions() if actions is None else actions):
            return []
        results = positions_from(self.game, position.observation())[[0] * len(actions)].play(actions).keys()
        return [actions[first] for first in np.sort(np.unique(results, return_index=True)[1])]

    # Playing in the terminal and the browser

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
        """The same at the end of a game."""
        return position.returns()

    def standings_unit(self, rules: R) -> str:
        return ""

    def chance_words(self, before: Position, outcome: Any, after: Position) -> str:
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

    # Benchmarks

    def suite_tasks(self) -> Sequence[Task]:
        return ()

    def compile_for_training(self) -> None:
        """Run the game's own kernels that a learning curve needs, on something tiny."""

    def benchmarks(self) -> Benchmarks | None:
        return None
