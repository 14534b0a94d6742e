"""The shipped policies, and what a network makes of each move of one position."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from dungeon_envs import Position
from dungeon_envs._api import Array, Game, Rules, choose, normalised, start_compiling

from .._contracts.registry import support_for
from .move_network.description import MoveDescription
from .move_network.forward import score
from .move_network.inputs import describe
from .move_network.player import PolicyPlayer, SamplingPolicyPlayer
from .move_network.warm_ups import network_warm_ups
from .policy_files import read_policy
from .spec import Loading, Parser, PlayerSpec, after_prefix

_PRETRAINED = "pretrained"


def shipped_path(game: Game[Any], policy: str) -> Path:
    folder = support_for(game).players.policies
    paths = {path.stem: path for path in sorted(folder.glob("*.safetensors"))} if folder else {}
    return paths[choose(policy, paths, f"pretrained policy for {game.name}:")]


def shipped(game: Game[Any], policy: str, name: str | None = None, sample: bool = False) -> PolicyPlayer:
    description, weights = read_policy(shipped_path(game, policy))
    assert isinstance(description, MoveDescription)
    kind = SamplingPolicyPlayer if sample else PolicyPlayer
    return kind(name or policy, description, weights, any_shape=support_for(game).players.policies_fit_any_size)


@dataclass(frozen=True)
class Pretrained(PlayerSpec):
    """`pretrained:POLICY`, or `pretrained` for the one that fits the rules."""

    policy: str | None = None
    examples = (_PRETRAINED,)

    @classmethod
    def parse(cls, name: str, parse_inner: Parser) -> Self | None:
        policy = after_prefix(name, _PRETRAINED)
        if policy is None and normalised(name) != _PRETRAINED:
            return None
        return cls(name, policy or None)

    @classmethod
    def named(cls, policy: str) -> Self:
        return cls(f"{_PRETRAINED}:{policy}", policy)

    def _policy_for(self, game: Game[Any], rules: Rules) -> str:
        if self.policy:
            return self.policy
        if support_for(game).players.moves:
            start_compiling(network_warm_ups(game))  # in a first run, choosing the policy compiles a kernel itself
        return support_for(game).players.fitting_policy(rules)

    def make(self, game: Game[Any], rules: Rules, how: Loading) -> PolicyPlayer:
        return shipped(game, self._policy_for(game, rules), self.name, how.sample)

    def weights_path(self, game: Game[Any], rules: Rules) -> Path:
        return shipped_path(game, self._policy_for(game, rules))

    def pinned(self, game: Game[Any], rules: Rules, policies: Mapping[str, str] | None = None) -> PlayerSpec:
        if self.policy:
            return self
        return self.named((policies or {}).get(_PRETRAINED) or self._policy_for(game, rules))

    def unpinned(self) -> PlayerSpec:
        return Pretrained(_PRETRAINED)


def estimates(player: PolicyPlayer, position: Position) -> Array:
    """Each action's value, or NaN. They are judged one at a time, so that several that lead to one thing all get it."""
    masks = np.diag(position.action_mask())[position.legal_actions()]
    moves = describe(player.game, np.tile(position.observation(), (len(masks), 1)), masks, player.sees_rivals)
    values = np.full(masks.shape[1], np.nan)
    values[moves.actions] = moves.gains + score(player.network, moves)[1]
    return values
