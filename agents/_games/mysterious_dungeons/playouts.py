"""Each placement's value where none is known exactly: a policy plays on from it, and all meet the same tiles.

A playout counts only the points that placements lose or put out of reach, so the luck of drawing treasure is not in it.
"""

import math
import zlib

import numpy as np

from dungeon_envs._api import Array, planning, unpack
from dungeon_envs._core.copying import pick
from dungeon_envs._games.mysterious_dungeons.game import GAME
from dungeon_envs._games.mysterious_dungeons.state import ROTATIONS

from ..._players.move_network.forward import score
from ..._players.move_network.packing import Packed
from .features import describe_states, treasure_left_in_this_game
from .search import LOOKS, masks_of

_BUDGET = 1_000_000  # placements that the network judges for all moves; it judges as many again for the contenders
_FEWEST_PLAYOUTS = 16
_MOST_PLAYOUTS = 512
_CONTENDERS = 4
_STANDARD_ERRORS = 2.5  # more than 2, since the best is the luckiest of several
_POLICY_ERROR = 0.05  # points by which the policy's own mistakes may favour one placement
_MOVES_AT_ONCE = 2**14


def _orders(unseen: Array, count: int, generator: np.random.Generator) -> Array:
    """Shuffle `count` piles, a row for each. Each shuffle is cut at every tile, so all come first equally often."""
    shuffles = generator.permuted(np.tile(unseen, (math.ceil(count / len(unseen)), 1)), axis=1)
    starts = np.arange(len(unseen))
    cuts = (starts[:, None] + starts) % len(unseen)
    return np.asarray(shuffles[:, cuts].reshape(-1, len(unseen))[:count])


def _play_on(all_params: Array, states: Array, orders: Array, network: Packed, is_to_the_end: bool) -> Array:
    """Place each tile of `orders`, and sum the gains. The network values what is left after those tiles."""
    totals = np.zeros(len(states))
    for number, tiles in enumerate(orders.T, 1):
        is_last = number == orders.shape[1]
        planning.move_all(all_params, states, np.ascontiguousarray(tiles))
        moves = describe_states(all_params, states, masks_of(all_params, states))
        if is_last and is_to_the_end:
            logits = moves.gains
            values = np.zeros_like(moves.gains)
        else:
            logits, values = score(network, moves)
        chosen = moves.best(logits, 1)[:, 0]
        totals += moves.gains[chosen] + (values[chosen] if is_last else 0)
        planning.move_all(all_params, states, moves.actions[chosen])
    return totals


def _playouts(all_params: Array, states: Array, actions: Array, orders: Array, network: Packed, spaces: int) -> Array:
    """Play on from each action (a row) with each order (a column). `spaces` are empty after the action."""
    pairs = np.indices((len(actions), len(orders))).reshape(2, -1)
    batches = 1 + pairs.shape[1] * spaces * LOOKS // _MOVES_AT_ONCE
    totals = []
    for rows, columns in np.array_split(pairs, batches, axis=1):
        after = pick(states, np.zeros(len(rows), np.int64))
        planning.move_all(all_params, after, actions[rows])
        totals.append(_play_on(all_params, after, orders[columns], network, orders.shape[1] == spaces))
    return np.concatenate(totals).reshape(len(actions), len(orders))


def estimated_scores(observation: Array, network: Packed) -> tuple[Array, Array]:
    """Estimate each action's mean score at the end of this game, and how far behind the best it may seem by mere noise.

    An illegal action gets NaN. At least two spaces must be empty. One observation always gives the same figures.
    """
    all_params, states = unpack(GAME, observation)
    all_params["players"] = 1
    all_params["series"] = 1
    states["games_done"] = 0
    generator = np.random.default_rng(zlib.crc32(observation.tobytes()))
    masks = masks_of(all_params, states)
    moves = describe_states(all_params, states, masks)
    spaces = masks.shape[1] // ROTATIONS - int(states["round"][0]) - 1  # that are empty after this placement

    costs = np.cumsum(LOOKS * np.arange(spaces, 0, -1))  # of one playout, by its length
    is_affordable = costs * len(moves.actions) * _FEWEST_PLAYOUTS <= _BUDGET
    rounds = max(int(is_affordable.sum()), 1)

    def played_out(rows: Array) -> Array:
        count = np.clip(_BUDGET // (len(rows) * costs[rounds - 1]), _FEWEST_PLAYOUTS, _MOST_PLAYOUTS)
        orders = _orders(np.flatnonzero(states["unseen"][0]), int(count), generator)[:, :rounds]
        later_gains = _playouts(all_params, states, moves.actions[rows], orders, network, spaces)
        return np.asarray(moves.gains[rows, None] + later_gains)

    samples = list(played_out(np.arange(len(moves.actions))))
    contenders = np.argsort(-np.mean(samples, axis=1), kind="stable")[:_CONTENDERS]
    for row, more in zip(contenders, played_out(contenders), strict=True):
        samples[row] = np.append(samples[row], more)
    best = max((samples[row] for row in contenders), key=np.mean)
    behind = [best[: len(own)] - own for own in samples]  # on the same orders

    at_best = states["boards"]["score"][0, 0] + treasure_left_in_this_game(observation) + best.mean()
    values, noise = np.full((2, masks.shape[1]), np.nan)
    values[moves.actions] = [at_best - gaps.mean() for gaps in behind]
    noise[moves.actions] = [_POLICY_ERROR + _STANDARD_ERRORS * gaps.std(ddof=1) / np.sqrt(len(gaps)) for gaps in behind]

    # `moves` has only the first of any rotations that look alike, so the others take its figures.
    spaces_of, rotations = np.divmod(np.arange(len(values)), ROTATIONS)
    first_alike = spaces_of * ROTATIONS + rotations % all_params["looks"][0, states["tile"][0]]
    return values[first_alike], noise[first_alike]
