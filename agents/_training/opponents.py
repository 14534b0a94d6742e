"""Who the learner plays against: named players, and a pool of its own past selves."""

import time
from typing import Any

import numpy as np

from dungeon_envs._api import Array, BuiltInPlayer, GameBatch, name_of, seed_players

from .._network.arithmetic import Weights
from .._network.policy_file import Description
from .._players.trained import PolicyPlayer
from .config import SelfPlay


class _Seated(BuiltInPlayer):
    """A player at the training table, under a label that a checkpoint can store, with a clock on its moves."""

    def __init__(self, label: str, player: Any, pool: "OpponentPool") -> None:
        self.label, self.player, self._pool = label, player, pool
        self.name, self.scripted = name_of(player), player.scripted if isinstance(player, BuiltInPlayer) else None

    def act(self, observations: Array, masks: Array) -> Any:
        began = time.perf_counter()
        actions = self.player.act(observations, masks)
        self._pool.seconds += time.perf_counter() - began
        return actions


class OpponentPool:
    def __init__(self, batch: GameBatch, named: list[Any], settings: SelfPlay, description: Description) -> None:
        self._batch, self._settings, self._description = batch, settings, description
        self._named = [_Seated(f"named-{number}", player, self) for number, player in enumerate(named)]
        self._snapshots: list[_Seated] = []
        self.seconds = 0.0

    def before_rollout(self, update: int, weights: Weights, generator: np.random.Generator) -> None:
        """Draw the opponents of the games that begin in this rollout."""
        if self._settings.share and update % self._settings.every == 0:
            snapshot = self._snapshot(f"update-{update}", {name: weight.copy() for name, weight in weights.items()})
            self._snapshots = [*self._snapshots, snapshot][-self._settings.pool :]
        seats = range(self._batch.rules.players - 1)
        groups = [self._snapshots if generator.random() < self._settings.share else self._named for _ in seats]
        self._batch.set_opponents([group[generator.integers(len(group))] for group in groups])
        # Seeded afresh each time, so that no player's own generator has to be in a checkpoint.
        seed_players([seated.player for seated in self._named], int(generator.integers(2**63)))

    def export(self) -> tuple[dict[str, Any], dict[str, Array]]:
        """Also holds snapshots that have left the pool, but are still in a game."""
        in_games = self._batch.seated.players
        arrays = {
            f"{seated.label}/{name}": weight
            for seated in {*self._snapshots, *in_games.values()} - {*self._named}
            for name, weight in seated.player.weights.items()
        }
        seats = [[number, seated.label] for number, seated in in_games.items()]
        return {"pool": [seated.label for seated in self._snapshots], "seated": seats}, arrays

    def restore(self, state: dict[str, Any], snapshots: dict[str, Weights]) -> None:
        known = {seated.label: seated for seated in self._named}
        known |= {label: self._snapshot(label, weights) for label, weights in snapshots.items()}
        self._snapshots = [known[label] for label in state["pool"]]
        self._batch.seated.players = {int(number): known[label] for number, label in state["seated"]}

    def _snapshot(self, label: str, weights: Weights) -> _Seated:
        return _Seated(label, PolicyPlayer(label, self._description, weights), self)
