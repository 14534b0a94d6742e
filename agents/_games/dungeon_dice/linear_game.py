"""An equilibrium of a game whose payoffs are linear in the weights, found near a guess by complementary pivoting.

Each *option* belongs to one *chooser*, whose weights add up to 1. In an equilibrium, only a chooser's best-paid options
have weight. The guess is made one by a bonus for each option that it uses. Then the bonuses shrink to nothing, and the
equilibrium is followed as they do. It moves in straight lines, and turns wherever a weight or a shortfall reaches 0.
"""

import numpy as np

from dungeon_envs._api import Array

_TURNS_FOR_EACH_OPTION = 10


def nearby_equilibrium(choosers: Array, guess: Array, payoffs: Array, jacobian: Array) -> Array | None:
    """Weights, or None if no path arrives soon. The options pay `payoffs + jacobian @ (weights - guess)`."""
    found = _follow(choosers, guess, payoffs, jacobian, extra_bonus=1e-9)
    if found is None:
        # That path can run off the wrong way. One that starts with bonuses too large for any other choice cannot.
        heaviest = np.zeros_like(guess)
        heaviest[[np.where(choosers == chooser, guess, -1).argmax() for chooser in range(choosers.max() + 1)]] = 1
        found = _follow(choosers, heaviest, payoffs + jacobian @ (heaviest - guess), jacobian, extra_bonus=10.0)
    return found


def _follow(choosers: Array, guess: Array, payoffs: Array, jacobian: Array, extra_bonus: float) -> Array | None:
    best_payoffs = np.full(choosers.max() + 1, -np.inf)
    np.maximum.at(best_payoffs, choosers, payoffs)
    tied, weights, gone = guess > 0, guess.copy(), 0.0  # the options that pay best; and the share of the bonuses gone
    shortfalls = best_payoffs[choosers] - payoffs + extra_bonus
    bonuses, shortfalls, effects = shortfalls * tied, shortfalls * ~tied, np.ascontiguousarray(jacobian.T)

    turned, is_joining = -1, False  # the option at which the path last turned, and whether it gains weight from there
    for _ in range(_TURNS_FOR_EACH_OPTION * len(guess)):
        mixed = np.flatnonzero(tied & (np.bincount(choosers, tied) > 1)[choosers])
        try:
            d_mixed, d_gone = _direction(mixed, choosers, jacobian, bonuses, turned, is_joining)
        except np.linalg.LinAlgError:
            return None
        if turned >= 0 and not is_joining:
            tied[turned] = False
        d_weights, d_payoffs = np.zeros_like(weights), d_mixed @ effects[mixed] - bonuses * d_gone
        d_weights[mixed] = d_mixed
        d_best = np.empty_like(best_payoffs)
        d_best[choosers[tied]] = d_payoffs[tied]
        d_shortfalls = np.where(tied, 0, d_best[choosers] - d_payoffs)

        # Go on until a weight or a shortfall reaches 0, or the bonuses are all gone.
        room, falls = np.where(tied, weights, shortfalls).clip(min=0), -np.where(tied, d_weights, d_shortfalls)
        limits = np.divide(room, falls, out=np.full_like(room, np.inf), where=falls > 1e-13)
        turned = int(limits.argmin())
        if d_gone > 0 and (1 - gone) / d_gone <= limits[turned]:
            return np.asarray(((weights + (1 - gone) / d_gone * d_weights) * tied).clip(min=0))
        length = limits[turned]
        if np.isinf(length) or gone + length * d_gone < 0:  # it has turned back
            return None
        weights, shortfalls, gone = (
            weights + length * d_weights,
            shortfalls + length * d_shortfalls,
            gone + length * d_gone,
        )
        is_joining, tied[turned] = not tied[turned], True
    return None


def _direction(
    mixed: Array, choosers: Array, jacobian: Array, bonuses: Array, turned: int, is_joining: bool
) -> tuple[Array, float]:
    """How the weights of the `mixed` options and the share of the bonuses that is gone change along the next line.

    The other unknown is each chooser's best payoff, with which its mixed options keep level as their weights sum to 1.
    """
    count = len(mixed)
    belongs = choosers[mixed, None] == np.unique(choosers[mixed])
    size = count + belongs.shape[1] + 1
    equations, right_side = np.zeros((size, size)), np.zeros(size)
    equations[:count] = np.column_stack([jacobian[np.ix_(mixed, mixed)], -1.0 * belongs, -bonuses[mixed]])
    equations[count:-1, :count] = belongs.T
    if turned < 0:  # at the start, the bonuses shrink
        equations[-1, -1] = right_side[-1] = 1
    else:  # its weight rises from 0, or it stays at 0 while its payoff falls behind
        place = np.searchsorted(mixed, turned)
        equations[-1, place] = 1
        right_side[-1 if is_joining else place] = 1 if is_joining else -1
    solved = np.linalg.solve(equations, right_side)
    return solved[:count], float(solved[-1])
