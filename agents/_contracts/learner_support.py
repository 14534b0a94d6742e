"""What a built-in learner declares beside its class. None of it needs torch, so a config can be read without that.

The class itself is like a user's, which docs/learners.md describes.
"""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from typing import Annotated, Any

from dungeon_envs._api import Checked, Game, Rules, list_of, real_from, whole_from

from .policies import Description, Weights

HYPERPARAMETERS = "hyperparameters"  # the section of a config that has the learner's own settings
NONE = "None"  # how a config writes None, which TOML lacks

# Kinds of setting.
Share = Annotated[float, real_from(0, 1)]
Weight = Annotated[float, real_from(0, 1e30)]
Count = Annotated[int, whole_from(1, 2**20)]
Layers = Annotated[tuple[Annotated[int, whole_from(1, 1024)], ...], list_of("layers", 8, 1)]  # the hidden widths


class LearnerSupport:
    """The defaults are those of a user's own learner."""

    location: str | None = None  # of its class, as module:name
    revision = 1  # raise it whenever the same settings and seed come to give other results
    sb3_model: str | None = None  # of the function that `to_sb3` calls
    description: type[Description] = Description  # of its policy files
    has_own_features = False  # which are made for the game, and take the place of an encoding
    takes_code = False  # whether a setting may be a class or a function, or name one
    schedules: tuple[str, ...] = ()  # the settings that may be functions of the share of the budget that is left
    num_envs: int | None = None  # its default, if that was tuned along with its hyperparameters
    init_settings: tuple[str, ...] = ()  # the hyperparameters that `init` brings along, unless the config has any

    def __init__(self, settings: type[Checked] | None = None) -> None:
        self.settings = settings  # its hyperparameters, with their limits and defaults

    @property
    def source(self) -> str:
        return f"revision {self.revision}"

    def knows_the_game(self, encoding: str) -> bool:
        """Whether it sees features that were made for the game: its own, or those of the encoding."""
        return self.has_own_features or encoding == "moves"

    def check_fits(self, game: Game[Any], rules: Rules, hyperparameters: Mapping[str, Any]) -> None:
        """Raise an InputError if it cannot learn this game with these settings."""

    def getting_ready(self, game: Game[Any]) -> AbstractContextManager[Callable[[], object]]:
        """Start any work that can go on while a run is set up. It gives a function that waits for that work."""
        return nullcontext(lambda: None)

    def harmless_name(self, place: str, code: object) -> str | None:
        """A name for a class that the learner finds by itself, so that it needs no consent."""
        return None

    def for_playing(self, hyperparameters: Mapping[str, Any]) -> dict[str, Any]:
        """Those that a player may depend on."""
        return dict(hyperparameters)

    def settings_of(self, description: Description) -> dict[str, Any]:
        """Return the `init_settings` of a policy."""
        return {}

    def describe(self, fields: Mapping[str, Any]) -> Description:
        """A policy file's description, from the fields of the usual one."""
        return Description.read(fields)

    def player_without_torch(self, name: str, description: Description, weights: Weights, sample: bool) -> Any:
        """A player of the envs' own observations, or None if `make_player` of its class is to make one."""
        return None
