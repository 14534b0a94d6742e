"""Players in the user's own code: named as `module:callable`, or passed as an object."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

from dungeon_envs._api import Array, Game, InputError, Rules, quoted

from .._common.user_code import IMPORT_PATH, PLAYER_OBJECT, call_with_offered, import_object, required_arguments
from .policy_files import PYTHON_FILE
from .spec import Loading, Parser, PlayerSpec


class FunctionPlayer:
    def __init__(self, name: str, act: Callable[[Array, Array], Any]) -> None:
        self.name = name
        self.act = act


@dataclass(frozen=True)
class Code(PlayerSpec):
    """It names a player, an act function, or a class or factory that takes any of `game`, `seed` and `rules`."""

    @classmethod
    def parse(cls, name: str, parse_inner: Parser) -> Self | None:
        return cls(name) if IMPORT_PATH.fullmatch(name) and not PYTHON_FILE.fullmatch(name) else None

    @property
    def runs_code(self) -> bool:
        return True

    def make(self, game: Game[Any], rules: Rules, how: Loading) -> Any:
        try:
            return self._make({"game": game.name, "seed": how.seed, "rules": rules.as_dict()})
        except Exception as error:
            words = f"the player {quoted(self.name)} could not be made: {type(error).__name__}: {error}"
            if isinstance(error, ModuleNotFoundError) and error.name == "noisy":
                words += ". For noise, add its chance, as in noisy:0.3:heuristic"
            raise InputError(words) from error

    def _make(self, offered: dict[str, Any]) -> Any:
        found = import_object(self.name)
        if not isinstance(found, type):
            if hasattr(found, "act"):
                return found
            required = required_arguments(found)
            if len(required) == 2 and not offered.keys() & required:
                return FunctionPlayer(self.name, found)
        return call_with_offered(found, offered)


@dataclass(frozen=True)
class GivenObject(PlayerSpec):
    """The name under which a config holds a player object. Only the call that was given the object can find it."""

    @classmethod
    def parse(cls, name: str, parse_inner: Parser) -> Self | None:
        return cls(name) if name.startswith(PLAYER_OBJECT) else None

    def loads_in_another_process(self) -> bool:
        return False

    def make(self, game: Game[Any], rules: Rules, how: Loading) -> Any:
        raise InputError(
            f"the player {quoted(self.name)} was an object, which no file holds. Pass it again from Python."
        )
