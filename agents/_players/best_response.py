"""`best-response:PLAYER`: perfect play against a table with that player in every other seat."""

from dataclasses import dataclass
from typing import Any, Self

from dungeon_envs._api import Game, Rules, check_player

from .._contracts.registry import support_for
from .spec import Loading, Parser, PlayerSpec, WrapperSpec, after_prefix


@dataclass(frozen=True)
class BestResponse(WrapperSpec):
    examples = ("best-response:PLAYER",)

    @classmethod
    def parse(cls, name: str, parse_inner: Parser) -> Self | None:
        opponent = after_prefix(name, "best-response")
        return None if opponent is None else cls(name, parse_inner(opponent))

    def around(self, inner: PlayerSpec) -> Self:
        return type(self)(f"best-response:{inner}", inner)

    def make(self, game: Game[Any], rules: Rules, how: Loading) -> Any:
        opponent = self.inner.load(game, rules, how._replace(sample=False))
        check_player(opponent, game, rules)
        return support_for(game).players.best_response(rules, self.name, opponent)
