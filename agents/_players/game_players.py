"""`search`, `optimal` and `equilibrium`, which each game makes for itself if it has them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from dungeon_envs._api import Game, InputError, Rules, normalised, quoted

from .._contracts.players import PlayerSupport
from .._contracts.registry import support_for
from .move_network.player import PolicyPlayer
from .pretrained import Pretrained
from .scripted import Baseline
from .spec import Loading, Parser, PlayerSpec, WrapperSpec, after_prefix

_SEARCH = "search"


def _maker_of(kind: str, game: Game[Any]) -> PlayerSupport[Any]:
    players = support_for(game).players
    if kind not in players.own_players:
        others = " or ".join(map(quoted, players.own_players or Baseline.examples))
        raise InputError(f'"{kind}" does not play {game.name}. Try {others}.')
    return players


@dataclass(frozen=True)
class GamePlayer(PlayerSpec):
    kind: str
    examples = (_SEARCH, "optimal", "equilibrium")

    @classmethod
    def parse(cls, name: str, parse_inner: Parser) -> Self | None:
        return cls(name, normalised(name)) if normalised(name) in cls.examples else None

    def make(self, game: Game[Any], rules: Rules, how: Loading) -> Any:
        return _maker_of(self.kind, game).make_player(self.kind, self.name, None, how.budget)

    def pinned(self, game: Game[Any], rules: Rules, policies: Mapping[str, str] | None = None) -> PlayerSpec:
        if self.kind != _SEARCH:
            return self
        policy = (policies or {}).get(_SEARCH) or support_for(game).players.search_guide(rules)
        return GuidedSearch.by(Pretrained.named(policy)) if policy else self


@dataclass(frozen=True)
class GuidedSearch(WrapperSpec):
    """`search:POLICY`."""

    @classmethod
    def parse(cls, name: str, parse_inner: Parser) -> Self | None:
        guide = after_prefix(name, _SEARCH)
        return cls(name, parse_inner(guide)) if guide else None

    @classmethod
    def by(cls, guide: PlayerSpec) -> Self:
        return cls(f"{_SEARCH}:{guide}", guide)

    def around(self, inner: PlayerSpec) -> Self:
        return self.by(inner)

    def unpinned(self) -> PlayerSpec:
        return GamePlayer(_SEARCH, _SEARCH) if isinstance(self.inner, Pretrained) else self

    def make(self, game: Game[Any], rules: Rules, how: Loading) -> Any:
        maker = _maker_of(_SEARCH, game)
        guide = None if self.inner.runs_code else self.inner.make(game, rules, Loading())
        if not (isinstance(guide, PolicyPlayer) and guide.game.name == game.name):
            raise InputError(f"{quoted(self.inner.name)} cannot guide a search: name a policy of {game.name}")
        return maker.make_player(_SEARCH, self.name, guide, how.budget)
