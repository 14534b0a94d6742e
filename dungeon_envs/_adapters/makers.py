"""The functions of a game's public module. Each imports its adapter when called, so that importing stays quick."""

import functools
import inspect
from collections.abc import Callable
from types import MethodType
from typing import TYPE_CHECKING, Any

from .._core.game import Game, Rules
from .._core.registry import find_game
from .._input.extras import require

if TYPE_CHECKING:
    from .._core.position import Position
    from .._core.positions import Positions
    from .jax_env import JaxEnv
    from .multi_agent import AECEnv, ParallelEnv
    from .vector import MultiAgentVectorEnv


RULE_OPTIONS = "Rule options:"  # the heading of that section in a game's docstring


def _with_more_help(function: Callable[..., Any], section: str) -> Callable[..., Any]:
    @functools.wraps(function)
    def documented(*arguments: Any, **keywords: Any) -> Any:
        return function(*arguments, **keywords)

    documented.__doc__ = f"{inspect.getdoc(function)}\n\n{section}"
    return documented


class Makers:
    """The functions of one game. Those that take rule options list them in their `help`."""

    def __init__(self, game: str, description: str = "") -> None:
        self._game = game
        self._description = description
        _, heading, options = description.partition(RULE_OPTIONS)
        for name in ("env", "parallel_env", "vector_env", "jax_env", "layout"):
            setattr(self, name, MethodType(_with_more_help(getattr(Makers, name), heading + options), self))

    def __reduce__(self) -> tuple[Any, ...]:
        return Makers, (self._game, self._description)

    def env(self, **options: Any) -> "AECEnv":
        """Make the game's PettingZoo AEC env, in which the seats move one at a time.

        Args:
            **options: The game's rule options, and `reward`, `on_illegal` and `render_mode` as for the Gymnasium `Env`.

        Returns:
            An `AECEnv`, whose agents are `player_0`, `player_1` and so on.

        Raises:
            ValueError: An option is unknown, or its value does not fit.
        """
        from .multi_agent import AECEnv

        return AECEnv(self._game, **options)

    def parallel_env(self, **options: Any) -> "ParallelEnv":
        """Make the game's PettingZoo Parallel env, in which all seats move at once.

        Args:
            **options: The game's rule options, and `reward`, `on_illegal` and `render_mode` as for the Gymnasium `Env`.

        Returns:
            A `ParallelEnv`, whose agents are `player_0`, `player_1` and so on.

        Raises:
            ValueError: An option is unknown, or its value does not fit.
        """
        from .multi_agent import ParallelEnv

        return ParallelEnv(self._game, **options)

    def vector_env(self, num_envs: int = 1, **options: Any) -> "MultiAgentVectorEnv":
        """Make a batch of games in which you move for every seat, as self-play needs.

        Args:
            num_envs: The number of games.
            **options: The game's rule options, and any option of `VectorEnv` except `opponents` and `seat`.

        Returns:
            A `MultiAgentVectorEnv`.

        Raises:
            ValueError: An option is unknown, or its value does not fit.
        """
        from .vector import MultiAgentVectorEnv

        return MultiAgentVectorEnv(self._game, num_envs, **options)

    def jax_env(self, **options: Any) -> "JaxEnv":
        """Make the game as pure JAX functions, with the `init` and `step` of Pgx.

        Args:
            **options: The game's rule options, and `reward` as for the Gymnasium `Env`. With generated tile sets,
                `pool` is how many sets are made in advance: 1,024 by default, and at most 65,536.

        Returns:
            A `JaxEnv`.

        Raises:
            ValueError: An option is unknown, or its value does not fit.
            ImportError: The extra `[jax]` is not installed.
        """
        require("jax", "jax_env")
        from .jax_env import JaxEnv

        return JaxEnv(self._game, **options)

    def decode(self, observation: Any) -> dict[str, Any]:
        """Split an observation, or a batch of them, into its named fields.

        Args:
            observation: An array, or PettingZoo's dict that holds one. It states its own rules.

        Returns:
            A dict of the fields that the game's page lists, in the game's own units, such as cards or points. For a
            batch, each has a leading batch axis.

        Raises:
            ValueError: It is not an observation of this game.
        """
        return find_game(self._game).decode_any(observation)

    def layout(self, **rules: Any) -> dict[str, Any]:
        """Tell where each field is in an observation.

        Args:
            **rules: The game's rule options.

        Returns:
            A dict of index arrays. `observations[..., layout()[name]]` gives a field's raw numbers, in its shape.

        Raises:
            ValueError: An option is unknown, or its value does not fit.
        """
        game = find_game(self._game)
        return game.layout(game.pack(game.read_rules(rules))[0])

    def from_observation(self, observation: Any, *, seed: int | None = None) -> "Position":
        """Rebuild one position from an observation, to search from.

        The observer gets seat 0. A dice position counts its turns from 1, and has no `max_turns`.

        Args:
            observation: One observation, which states its own rules. It may be that of an afterstate.
            seed: Seeds the position's hidden future. By default that is random.

        Returns:
            A `Position`.

        Raises:
            ValueError: It is not an observation of this game.
        """
        from .._core.position import position_from

        return position_from(find_game(self._game), observation, seed)

    def positions(self, observations: Any) -> "Positions":
        """Rebuild a batch of positions from their observations, to search from all at once.

        Each observer gets seat 0. A dice position counts its turns from 1, and has no `max_turns`.

        Args:
            observations: An array shaped (positions, size). All rows must have the same rule options, but each may have
                a generated tile set of its own.

        Returns:
            A `Positions`.

        Raises:
            ValueError: A row is not an observation of this game, or the rows have different rules.
        """
        from .._core.positions import positions_from

        return positions_from(find_game(self._game), observations)


def openspiel_game(game: Game[Any], rules: Rules) -> Any:
    """For the agents, whose one door must not import OpenSpiel."""
    from .openspiel import SpielGame

    return SpielGame(game.name, {}, rules)
