"""The built-in players of Mysterious Dungeons, and what networks see of it."""

from pathlib import Path

from dungeon_envs import Player
from dungeon_envs._api import whole
from dungeon_envs._games.mysterious_dungeons.game import GAME
from dungeon_envs._games.mysterious_dungeons.options import TileRules

from ..._contracts.players import PlayerSupport
from ..._players.move_network.player import PolicyPlayer
from . import encodings, features, search, solver
from .policies import is_standard, policy_from_a_config, tile_policy


class TilePlayers(PlayerSupport[TileRules]):
    moves = features.MOVES
    encodings = encodings.ENCODINGS
    policies = Path(__file__).with_name("pretrained")
    policies_fit_any_size = True
    own_players = ("search", "optimal")

    def make_player(self, kind: str, name: str, guide: Player | None, budget: int | None) -> Player:
        if kind == "optimal":
            return solver.OptimalPlayer(kind, GAME)
        budget = search.DEFAULT_BUDGET if budget is None else whole(budget, 1, search.MAX_BUDGET, "budget")
        return search.SearchPlayer(name, budget, guide.network if isinstance(guide, PolicyPlayer) else None)

    def best_response(self, rules: TileRules, name: str, opponent: Player) -> Player:
        return solver.OptimalPlayer(name, GAME)  # which refuses all but a lone player

    def fitting_policy(self, rules: TileRules) -> str:
        return tile_policy(GAME.pack(rules)[0], rules.players)

    def search_guide(self, rules: TileRules) -> str:
        return tile_policy(GAME.pack(rules)[0])

    def version_1_policies(self, rules: TileRules) -> dict[str, str]:
        return {
            "pretrained": policy_from_a_config(rules.tile_set == "standard", rules.step_by_step, rules.players),
            "search": policy_from_a_config(is_standard(GAME.pack(rules)[0]), rules.step_by_step),
        }
