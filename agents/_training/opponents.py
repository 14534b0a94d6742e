"""Who the learner plays against: named players, and a pool of its own past selves."""

import time
from typing import Any

import numpy as np

from dungeon_envs._api import Array, BuiltInPlayer, GameBatch, Usage, name_of, seed_players

from .._contracts.policies import Weights
from .._players.learner_factory import LearnerFactory
from .config.settings import SelfPlay
from .run_folder.checkpoints import flattened, grouped


class _Seated(BuiltInPlayer):
    """A player at the training table, under a label that a checkpoint can store, with a clock on its moves."""

    def __init__(self, label: str, player: Any, pool: "OpponentPool", weights: Weights | None = None) -> None:
        self.label = label
        self.player = player
        self.weights = weights  # of a snapshot
        self.name = name_of(player)
        self.scripted = player.scripted if isinstance(player, BuiltInPlayer) else None
        self._pool = pool
        self._usage = Usage()  # what an opponent uses is not the learner's

    def act(self, observations: Array, masks: Array) -> Any:
        began = time.perf_counter()
        with self._usage.watching():
            actions = self.player.act(observations, masks)
        self._pool.seconds += time.perf_counter() - began
        return actions


class OpponentPool:
    def __init__(self, batch: GameBatch, named: list[Any], settings: SelfPlay, factory: LearnerFactory) -> None:
        self._batch = batch
        self._settings = settings
        self._factory = factory
        self._named = [_Seated(f"named-{number}", player, self) for number, player in enumerate(named)]
        self._snapshots: list[_Seated] = []
        self.seconds = 0.0

    def wants_snapshot(self, update: int) -> bool:
        return self._settings.share > 0 and update % self._settings.every == 0

    def add_snapshot(self, update: int, weights: Weights) -> None:
        self._snapshots = [*self._snapshots, self._snapshot(f"update-{update}", weights)][-self._settings.pool :]

    def draw(self, generator: np.random.Generator) -> None:
        """Choose the opponents of the games that begin from now on."""
        share = self._settings.share if self._snapshots else 0
        groups = [
            self._snapshots if generator.random() < share else self._named for _ in range(self._batch.rules.players - 1)
        ]
        self._batch.set_opponents([group[generator.integers(len(group))] for group in groups])
        # Seeded afresh each time, so that no player's own generator has to be in a checkpoint.
        in_games = sorted(self._batch.seated.players.values(), key=lambda seated: seated.label)
        seed_players([seated.player for seated in in_games], int(generator.integers(2**63)))

    def export(self) -> tuple[dict[str, Any], dict[str, Array]]:
        """Give the pool's state, with any snapshots that have left the pool but are still in a game."""
        in_games = self._batch.seated.players
        snapshots = {
            seated.label: seated.weights for seated in (*self._snapshots, *in_games.values()) if seated.weights
        }
        seats = [[number, seated.label] for number, seated in in_games.items()]
        return {"pool": [seated.label for seated in self._snapshots], "seated": seats}, flattened(snapshots)

    def restore(self, facts: dict[str, Any], arrays: dict[str, Array]) -> None:
        known = {seated.label: seated for seated in self._named}
        weights = grouped(arrays)
        for label in {*facts["pool"], *(label for _, label in facts["seated"])} - known.keys():
            known[label] = self._snapshot(label, weights[label])
        self._snapshots = [known[label] for label in facts["pool"]]
        self._batch.seated.players = {int(number): known[label] for number, label in facts["seated"]}

    def _snapshot(self, label: str, weights: Weights) -> _Seated:
        return _Seated(label, self._factory.player(label, weights), self, weights)
