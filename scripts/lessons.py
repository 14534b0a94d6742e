"""What a look one tile ahead says of a network's favourite placements. `teach.py` fits a network to that."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from dungeon_agents._common.sampling import sample_rows
from dungeon_agents._contracts.moves import Moves, on_grid
from dungeon_agents._games.mysterious_dungeons.features import describe_states
from dungeon_agents._games.mysterious_dungeons.search import Level, Tree, masks_of
from dungeon_agents._players.move_network.forward import score
from dungeon_agents._players.move_network.packing import Packed
from dungeon_envs._api import Array, planning, unpack
from dungeon_envs._core.copying import pick
from dungeon_envs._games.mysterious_dungeons.game import GAME

FAVOURITES, MARGIN = 4, 0.2  # so many placements are searched, if they seem within so many points of the best
OTHERS = 2  # a sample of the rest keeps its values, so that the network does not forget what is bad
ALWAYS_SEARCHED = 8  # empty spaces; earlier positions cost more, and only some of them become lessons
WAVERING = 0.015  # points of noise in the choice of the placement that is played


class Lessons(NamedTuple):
    """A row for each position. All but `context` have a column for each placement."""

    context: Array
    features: Array
    tokens: Array
    gains: Array
    targets: Array  # values with the gains, or -inf where a position has fewer placements
    searched: Array


def distinct_values(moves: Moves, network: Packed) -> Array:
    """Of placements that the network cannot tell apart, all but the first get -inf."""
    values = moves.gains + score(network, moves)[1]
    firsts = np.unique(moves.owners << 32 | values.view(np.uint32), return_index=True)[1]
    distinct: Array = np.full_like(values, -np.inf)
    distinct[firsts] = values[firsts]
    return distinct


def values_after(all_params: Array, tree: Tree, level: Level, followed: Array, empty: int) -> Array:
    """For each followed placement: the mean, over the unseen tiles, of the value of the best next placement.

    `empty` is how many spaces the followed placements leave.
    """
    if not empty:
        return np.zeros(followed.shape, np.float32)
    states, parents, deals = tree.expand(level, followed)
    replies = describe_states(all_params, states, masks_of(all_params, states))
    values = replies.gains if empty == 1 else replies.gains + score(tree.network, replies)[1]
    best = np.maximum.reduceat(values, np.searchsorted(replies.owners, np.arange(len(states))))
    sums, counts = (np.bincount(parents, weights, followed.size) for weights in (deals * best, deals))
    return np.asarray(sums / np.maximum(counts, 1), np.float32).reshape(followed.shape)


def lessons_from(observation: Array, network: Packed, games: int, generator: np.random.Generator) -> Iterator[Lessons]:
    """Play several games on from one position, each with its own luck."""
    all_params, first = unpack(GAME, observation)
    tree = Tree(all_params, network)
    states = pick(first, np.zeros(games, int))
    ones = np.ones(games, int)
    for empty in range(int(all_params["rows"][0] * all_params["columns"][0] - first["round"][0]), 0, -1):
        moves = describe_states(all_params, states, masks_of(all_params, states))
        values = distinct_values(moves, network)
        favourites = moves.best(values, FAVOURITES)
        judged = on_grid(values, favourites)
        taught = generator.random(games) < (ALWAYS_SEARCHED / empty) ** 2
        if taught.any():
            searched = (judged >= judged[:, :1] - MARGIN) & taught[:, None]
            level = Level(states, ones, ones, moves.actions[favourites], moves.gains[favourites], judged)
            better = level.gains + values_after(all_params, tree, level, searched, empty - 1)
            correction = np.where(searched, better - judged, 0).sum(axis=1) / np.maximum(searched.sum(axis=1), 1)

            appeal = values / 2 + generator.random(len(values))
            appeal[favourites[favourites >= 0]] = -np.inf
            others = moves.best(appeal, OTHERS)
            grid = np.hstack([favourites, np.where(np.isfinite(on_grid(appeal, others)), others, -1)])
            targets = on_grid(values, grid) + correction[:, None].astype(np.float32)
            targets[:, :FAVOURITES][searched] = better[searched]
            yield Lessons(
                moves.context[taught].astype(np.float16),
                moves.features[grid[taught]].astype(np.float16),
                moves.tokens[grid[taught]].astype(np.int16),
                moves.gains[grid[taught]],
                targets[taught],
                np.pad(searched[taught], ((0, 0), (0, OTHERS))),
            )
            judged = targets[:, :FAVOURITES]
        played = (judged + generator.gumbel(0, WAVERING, judged.shape)).argmax(axis=1)
        planning.move_all(all_params, states, moves.actions[favourites[np.arange(games), played]])
        planning.move_all(all_params, states, sample_rows(states["unseen"], generator))
