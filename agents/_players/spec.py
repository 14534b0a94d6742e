"""A player's name, parsed. Each kind of player subclasses `PlayerSpec` in its own file, and `names.py` lists them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Self

from dungeon_envs._api import Game, InputError, Rules, consult, normalised, quoted

from .._common.user_code import can_be_imported
from .base import Sampling

Parser = Callable[[str], "PlayerSpec"]
Keeper = Callable[[bytes, str], str]  # from a file's contents and its suffix to the name of a copy


class Loading(NamedTuple):
    """How a name becomes a player. These are the arguments of `load`."""

    seed: int | None = None
    sample: bool = False
    budget: int | None = None
    allow_code: bool = False
    learner: Any = None


def after_prefix(name: str, prefix: str) -> str | None:
    """Return the REST of "PREFIX:REST", in any spelling of the prefix. Any other name gives None."""
    head, colon, rest = name.partition(":")
    return rest.strip() if colon and normalised(head) == normalised(prefix) else None


@dataclass(frozen=True)
class PlayerSpec(ABC):
    """What a name means. Only `load` and `make` run anything that it names."""

    name: str  # which parses to this spec again
    examples: ClassVar[tuple[str, ...]] = ()  # to suggest in place of an unknown name

    @classmethod
    @abstractmethod
    def parse(cls, name: str, parse_inner: Parser) -> Self | None:
        """Return None if the name is of another kind. `parse_inner` parses a name within this one."""

    @abstractmethod
    def make(self, game: Game[Any], rules: Rules, how: Loading) -> Any:
        """Make the player."""

    def load(self, game: Game[Any], rules: Rules, how: Loading) -> Any:
        """Make the player, and seed it. With no seed, only our own are told, since they need a generator."""
        player = self.make(game, rules, how)
        is_ours = isinstance(getattr(player, "inner", player), Sampling)
        if callable(getattr(player, "seed", None)) and (how.seed is not None or is_ours):
            consult(player, "seed", how.seed)
        return player

    def __str__(self) -> str:
        return self.name

    @property
    def runs_code(self) -> bool:
        """Whether the name itself asks to import a module or to unpickle a model."""
        return False

    def code(self) -> list[str]:
        """List all that loading it would run. That includes what its policy file names."""
        return [self.name] if self.runs_code else []

    def loads_in_another_process(self) -> bool:
        return all(map(can_be_imported, self.code()))

    def weights_path(self, game: Game[Any], rules: Rules) -> Path:
        raise InputError(f"{quoted(self.name)} has no weights. Name pretrained, a run folder or a policy file.")

    def with_paths(self, change: Callable[[str], str]) -> "PlayerSpec":
        """Change the path of each file that it names."""
        return self

    def anchored(self, folder: Path) -> "PlayerSpec":
        """Make those paths absolute, starting from `folder`."""
        return self

    def copied(self, keep: Keeper) -> "PlayerSpec":
        """Name copies of those files in their place."""
        return self

    def pinned(self, game: Game[Any], rules: Rules, policies: Mapping[str, str] | None = None) -> "PlayerSpec":
        """Spell out the policy behind `pretrained` or `search`, since a later release may mean a stronger one.

        `policies` says what those two stand for, where that is not the game's choice of today.
        """
        return self

    def unpinned(self) -> "PlayerSpec":
        """Leave the choice of a shipped policy open again."""
        return self


@dataclass(frozen=True)
class WrapperSpec(PlayerSpec):
    """A player that is made from another one."""

    inner: PlayerSpec

    @abstractmethod
    def around(self, inner: PlayerSpec) -> Self:
        """Return the same wrapper around another player, with its name in our own spelling."""

    @property
    def runs_code(self) -> bool:
        return self.inner.runs_code

    def code(self) -> list[str]:
        return self.inner.code()

    def loads_in_another_process(self) -> bool:
        return self.inner.loads_in_another_process()

    def with_paths(self, change: Callable[[str], str]) -> PlayerSpec:
        return self.around(self.inner.with_paths(change))

    def anchored(self, folder: Path) -> PlayerSpec:
        return self.around(self.inner.anchored(folder))

    def copied(self, keep: Keeper) -> PlayerSpec:
        return self.around(self.inner.copied(keep))

    def pinned(self, game: Game[Any], rules: Rules, policies: Mapping[str, str] | None = None) -> PlayerSpec:
        inner = self.inner.pinned(game, rules, policies)
        return self if inner == self.inner else self.around(inner)

    def unpinned(self) -> PlayerSpec:
        return self.around(self.inner.unpinned())
