"""`search` for Mysterious Dungeons: expectimax over the unseen tiles, guided by a network, and exact at the end.

It sees observations only, so the true order of the pile is beyond its reach. It plays for its own points.
"""

import itertools
from typing import NamedTuple

import numpy as np

from dungeon_envs._api import Array, mark_game_knowledge, planning, unpack
from dungeon_envs._core.contract import DECIDING
from dungeon_envs._core.copying import pick
from dungeon_envs._games.mysterious_dungeons.game import GAME

from ..._contracts.moves import on_grid
from ..._players.base import OwnPlayer
from ..._players.move_network.forward import score
from ..._players.move_network.packing import Packed
from ..._players.pretrained import shipped
from .endgame import QUICK_ROUNDS, final_scores
from .features import describe_states
from .policies import tile_policy
from .twins import kinds_of

DEFAULT_BUDGET = 250_000  # placements that the network may judge for one move
MAX_BUDGET = 10**7
_EXACT_PER_JUDGED = 30  # the exact search tries this many placements in the time that the network judges one
# How many points behind the best a placement may seem, and still be followed.
_ROOT_MARGIN = 0.25
_MARGIN = 0.06
# The most placements that are followed from one position.
_ROOT_WIDTH = 6
_WIDTH = 2
_BATCH = 512  # positions that are described at once
LOOKS = 3  # about how many rotations of a tile differ


class Level(NamedTuple):
    """Positions that lie equally far ahead, each with its most promising placements, padded with -inf values.

    The last three have a row for each position and a column for each placement. Flat, a placement's index is
    row * width + column, and that is how a position of the next level names its parent.
    """

    states: Array
    parents: Array  # for each position, the placement of the level above that led to it
    deals: Array  # for each position, how many orders of drawing lead to it, through tiles that play alike
    actions: Array
    gains: Array
    values: Array


def masks_of(all_params: Array, states: Array) -> Array:
    masks = np.empty((len(states), GAME.action_count(all_params[0])), np.int8)
    planning.mask_all(all_params, states, masks)
    return masks


class Tree:
    def __init__(self, all_params: Array, network: Packed) -> None:
        self._all_params = all_params
        self.network = network
        self._kinds = kinds_of(all_params[0])
        self.judged = 0  # with each position counted once for each of its deals

    def judge(self, states: Array, parents: Array, deals: Array, width: int, allowed: Array | None = None) -> Level:
        parts = []
        for start in range(0, len(states), _BATCH):
            batch = states[start : start + _BATCH]
            masks = masks_of(self._all_params, batch)
            if allowed is not None:
                masks &= allowed
            moves = describe_states(self._all_params, batch, masks)
            self.judged += deals[start + moves.owners].sum()
            values = moves.gains + score(self.network, moves)[1]
            best = moves.best(values, width)
            parts.append((moves.actions[best], moves.gains[best], on_grid(values, best)))
        return Level(states, parents, deals, *map(np.concatenate, zip(*parts, strict=True)))

    def expand(self, level: Level, followed: Array) -> tuple[Array, Array, Array]:
        """The positions after each followed placement and each kind of unseen tile, with their parents and deals."""
        placements = np.flatnonzero(followed)
        origins = placements // followed.shape[1]
        after = pick(level.states, origins)
        planning.move_all(self._all_params, after, level.actions.ravel()[placements])
        rows, tiles = after["unseen"][:, : len(self._kinds)].nonzero()
        row_and_kind = rows * len(self._kinds) + self._kinds[tiles]
        _, firsts, copies = np.unique(row_and_kind, return_index=True, return_counts=True)
        rows, tiles = rows[firsts], tiles[firsts]
        states = pick(after, rows)
        planning.move_all(self._all_params, states, tiles)
        return states, placements[rows], level.deals[origins[rows]] * copies


def _backed_up(levels: list[Level]) -> Array:
    """The root's values: each followed placement is worth its gain plus the mean, over the tiles, of the best reply."""
    values = levels[-1].values
    for level, below in reversed(list(itertools.pairwise(levels))):
        deals_after = np.bincount(below.parents, below.deals, level.values.size)  # 0 for a placement not followed
        best_replies = np.bincount(below.parents, below.deals * values.max(axis=1), level.values.size)
        later = best_replies / np.maximum(deals_after, 1)
        values = np.where(deals_after > 0, level.gains.ravel() + later, -np.inf).reshape(level.values.shape)
    return np.asarray(values[0])


def best_placement(all_params: Array, states: Array, network: Packed, budget: int, allowed: Array | None) -> int:
    """Look one round deeper for as long as several placements are close, and the budget lasts.

    `allowed` is a mask that is narrower than the rules', if there is one.
    """
    rounds = int(all_params["rows"][0] * all_params["columns"][0] - states["round"][0])
    if rounds <= QUICK_ROUNDS:
        exact = final_scores(all_params, states, budget * _EXACT_PER_JUDGED, best_only=allowed is None)
        if exact is not None:
            return int(np.nanargmax(exact if allowed is None else np.where(allowed, exact, np.nan)))
    tree = Tree(all_params, network)
    levels = [tree.judge(states, np.zeros(1, np.int64), np.ones(1, np.int64), _ROOT_WIDTH, allowed)]
    values = levels[0].values[0]
    while len(levels) < rounds:
        contenders = values >= values.max() - _ROOT_MARGIN / len(levels)
        while contenders.sum() > 1:
            followed = _followed(levels, contenders)
            unseen_tiles = all_params["tiles"][0] - states["round"][0] - len(levels)
            empty_spaces = rounds - len(levels)
            cost = levels[-1].deals @ followed.sum(axis=1) * unseen_tiles * empty_spaces * LOOKS
            if tree.judged + cost <= budget:
                break
            contenders[np.where(contenders, values, np.inf).argmin()] = False
        if contenders.sum() < 2:
            break
        levels.append(tree.judge(*tree.expand(levels[-1], followed), _WIDTH))
        values = np.where(contenders, _backed_up(levels), -np.inf)
    return int(levels[0].actions[0, values.argmax()])


def _followed(levels: list[Level], contenders: Array) -> Array:
    """The placements of the deepest level that are close to their position's best, and descend from a contender."""
    followed = contenders[None]
    for level in levels[1:]:
        close = level.values >= level.values.max(axis=1, keepdims=True) - _MARGIN
        followed = close & followed.ravel()[level.parents, None]
    return followed


class SearchPlayer(OwnPlayer):
    """Guided by `network`, or by the shipped policy that fits each observation's tile set and variant."""

    searches = True

    def __init__(self, name: str, budget: int, network: Packed | None = None) -> None:
        super().__init__(name, GAME)
        self._budget = budget
        self._guide = network
        self._shipped: dict[str, Packed] = {}

    def act(self, observations: Array, masks: Array) -> Array:
        mark_game_knowledge()
        batch, stated = GAME.read_observations(observations)
        given = None if masks is None else GAME.read_masks(masks, len(batch), stated[0]) != 0
        actions = np.zeros(len(batch), np.int64)
        for row, observation in enumerate(batch):
            all_params, states = unpack(GAME, observation)
            if states["status"][0] != DECIDING:
                continue
            legal = masks_of(all_params, states)[0] != 0
            allowed = legal if given is None else legal & given[row]
            narrowed = allowed if 0 < allowed.sum() < legal.sum() else None
            all_params["players"] = 1
            all_params["series"] = 1
            states["games_done"] = 0
            actions[row] = best_placement(all_params, states, self._network_for(all_params), self._budget, narrowed)
        return actions

    def _network_for(self, all_params: Array) -> Packed:
        if self._guide is not None:
            return self._guide
        policy = tile_policy(all_params[0])
        if policy not in self._shipped:
            self._shipped[policy] = shipped(GAME, policy).network
        return self._shipped[policy]
