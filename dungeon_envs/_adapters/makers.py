"""The functions of a game's public module. Each imports its adapter when called, so that importing stays quick."""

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


class Makers:
    def __init__(self, game: str) -> None:
        self._game = game

    def env(self, **options: Any) -> "AECEnv":
        """The PettingZoo AEC env. Takes the rule options, `reward`, `on_illegal` and `render_mode`."""
        from .multi_agent import AECEnv

        return AECEnv(self._game, **options)

    def parallel_env(self, **options: Any) -> "ParallelEnv":
        """The PettingZoo Parallel env, with the options of `env`."""
        from .multi_agent import ParallelEnv

        return ParallelEnv(self._game, **options)

    def vector_env(self, num_envs: int = 1, **options: Any) -> "MultiAgentVectorEnv":
        """A batch of games in which every seat is the caller's. Also takes `threads`, `copy` and `autoreset_mode`."""
        from .vector import MultiAgentVectorEnv

        return MultiAgentVectorEnv(self._game, num_envs, **options)

    def jax_env(self, **options: Any) -> "JaxEnv":
        """Pure functions `init` and `step`, as in Pgx. Takes the rule options, `reward` and `pool`."""
        require("jax", "jax_env")
        from .jax_env import JaxEnv

        return JaxEnv(self._game, **options)

    def decode(self, observation: Any) -> dict[str, Any]:
        """The named fields of an observation, or of a batch of them."""
        return find_game(self._game).decode_any(observation)

    def layout(self, **rules: Any) -> dict[str, Any]:
        """Each field's indices in an observation, so that `observations[..., layout()[name]]` gives its raw numbers."""
        game = find_game(self._game)
        return game.layout(game.pack(game.read_rules(rules))[0])

    def from_observation(self, observation: Any, *, seed: int | None = None) -> "Position":
        """A position to search from, with the observer in seat 0 and a hidden future drawn from `seed`."""
        from .._core.position import position_from

        return position_from(find_game(self._game), observation, seed)

    def positions(self, observations: Any) -> "Positions":
        """The same for a batch of observations, to search from all at once."""
        from .._core.positions import positions_from

        return positions_from(find_game(self._game), observations)


def openspiel_game(game: Game[Any], rules: Rules) -> Any:
    """For the agents, whose one door must not import OpenSpiel."""
    from .openspiel import SpielGame

    return SpielGame(game.name, {}, rules)
