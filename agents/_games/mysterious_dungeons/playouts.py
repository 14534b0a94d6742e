"""Each placement's value where none is known exactly: a policy plays on from it, and all meet the same tiles.

A playout counts only the points that placements lose or put out of reach, so the luck of drawing treasure is not in it.
"""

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
_FEWEST_PLAYOUTS, _MOST_PLAYOUTS = 16, 512
_CONTENDERS = 4
_STANDARD_ERRORS = 2.5  # more than 2, since the best is the luckiest of several
_POLICY_ERROR = 0.05  # points by which the policy's own mistakes may favour one placement
_MOVES_AT_ONCE = 2**14


def _orders(unseen: Array, count: int, generator: np.random.Generator) -> Array:
    """Shuffled piles, a row for each. Each is used from each of its tiles on, so all come first equally often."""
    piles = generator.permuted(np.tile(unseen, (-(-count // len(unseen)), 1)), axis=1)
    starts = np.arange(len(unseen))
    return np.asarray(piles[:, (starts[:, None] + starts) % len(unseen)].reshape(-1, len(unseen))[:count])


def _play_on(all_params: Array, states: Array, orders: Array, network: Packed, is_to_the_end: bool) -> Array:
    """The sum of the gains of a placement for each tile of `orders`. The network values what is left after those."""
    totals = np.zeros(len(states))
    for tiles_to_come, tiles in zip(reversed(range(orders.shape[1])), orders.T, strict=True):
        planning.move_all(all_params, states, np.ascontiguousarray(tiles))
        moves = describe_states(all_params, states, masks_of(all_params, states))
        if tiles_to_come or not is_to_the_end:
            logits, values = score(network, moves)
        else:
            logits, values = moves.gains, 0 * moves.gains
        chosen = moves.best(logits, 1)[:, 0]
        totals += moves.gains[chosen] + (0 if tiles_to_come else values[chosen])
        planning.move_all(all_params, states, moves.actions[chosen])
    return totals


def _playouts(all_params: Array, states: Array, actions: Array, orders: Array, network: Packed, spaces: int) -> Array:
    """A row for each action, and a column for each order. `spaces` are empty after the action."""
    pairs, totals = np.indices((len(actions), len(orders))).reshape(2, -1), []
    for rows, columns in np.array_split(pairs, 1 + pairs.shape[1] * spaces * LOOKS // _MOVES_AT_ONCE, axis=1):
        after = pick(states, np.zeros(len(rows), np.int64))
        planning.move_all(all_params, after, actions[rows])
        totals.append(_play_on(all_params, after, orders[columns], network, orders.shape[1] == spaces))
    return np.concatenate(totals).reshape(len(actions), len(orders))


def estimated_scores(observation: Array, network: Packed) -> tuple[Array, Array]:
    """Each action's mean score at the end of this game, or NaN; and how far behind the best it may seem by mere noise.

    At least two spaces must be empty. One observation always gives the same figures.
    """
    all_params, states = unpack(GAME, observation)
    all_params["players"], all_params["series"], states["games_done"] = 1, 1, 0
    masks, generator = masks_of(all_params, states), np.random.default_rng(zlib.crc32(observation.tobytes()))
    moves, spaces = (
        describe_states(all_params, states, masks),
        masks.shape[1] // ROTATIONS - int(states["round"][0]) - 1,
    )

    costs = np.cumsum(LOOKS * np.arange(spaces, 0, -1))  # of one playout, by its length
    rounds = max(int(np.sum(costs * len(moves.actions) * _FEWEST_PLAYOUTS <= _BUDGET)), 1)

    def played_out(rows: Array) -> Array:
        count = np.clip(_BUDGET // (len(rows) * costs[rounds - 1]), _FEWEST_PLAYOUTS, _MOST_PLAYOUTS)
        orders = _orders(np.flatnonzero(states["unseen"][0]), int(count), generator)[:, :rounds]
        return np.asarray(
            moves.gains[rows, None] + _playouts(all_params, states, moves.actions[rows], orders, network, spaces)
        )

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
    spaces_of, rotations = np.divmod(np.arange(len(values)), ROTATIONS)
    first_alike = spaces_of * ROTATIONS + rotations % all_params["looks"][0, states["tile"][0]]
    return values[first_alike], noise[first_alike]
