"""An equilibrium of a game whose payoffs are linear in the weights, found near a guess by complementary pivoting.

Each *option* belongs to one *chooser*, whose weights add up to 1. In an equilibrium, only a chooser's best-paid options
have weight. The guess is made one by a bonus for each option that it uses. Then the bonuses shrink to nothing, and the
equilibrium is followed as they do. It moves in straight lines, and turns wherever a weight or a shortfall reaches 0.
"""

from typing import NamedTuple

import numpy as np

from dungeon_envs._api import Array
from dungeon_envs._jit.compiling import entry, kernel

_NO_FALL = 1e-13


class _Path(NamedTuple):
    """Where the path is. Unless it says otherwise, an array has an entry for each option."""

    choosers: Array
    effects: Array  # a row for each option: what a unit of its weight adds to each payoff
    bonuses: Array
    tied: Array  # whether it pays best
    weights: Array
    shortfalls: Array  # from its chooser's best payoff
    # The rest is scratch, for the line that the path is on.
    bases: Array  # for each chooser, one tied option, which makes up for any change in the weights of the others
    extras: Array  # those others, for all choosers
    equations: Array
    d_weights: Array
    d_payoffs: Array


def nearby_equilibrium(choosers: Array, guess: Array, payoffs: Array, jacobian: Array, turns: int) -> Array | None:
    """Weights, or None if no path arrives in `turns`. The options pay `payoffs + jacobian @ (weights - guess)`."""
    found = _follow(choosers, guess, payoffs, jacobian, turns, extra_bonus=1e-9)
    if found is None:
        # That path can run off the wrong way. One that starts with bonuses too large for any other choice cannot.
        heaviest = np.zeros_like(guess)
        heaviest[[np.where(choosers == chooser, guess, -1).argmax() for chooser in range(choosers.max() + 1)]] = 1
        found = _follow(choosers, heaviest, payoffs + jacobian @ (heaviest - guess), jacobian, turns, extra_bonus=10.0)
    return found


def _follow(
    choosers: Array, guess: Array, payoffs: Array, jacobian: Array, turns: int, extra_bonus: float
) -> Array | None:
    best_payoffs = np.full(choosers.max() + 1, -np.inf)
    count = len(guess)
    np.maximum.at(best_payoffs, choosers, payoffs)
    tied = guess > 0
    shortfalls = best_payoffs[choosers] - payoffs + extra_bonus
    path = _Path(
        choosers=choosers,
        effects=np.ascontiguousarray(jacobian.T),
        bonuses=shortfalls * tied,
        tied=tied,
        weights=guess.copy(),
        shortfalls=shortfalls * ~tied,
        bases=np.empty(count, np.int64),
        extras=np.empty(count, np.int64),
        equations=np.empty((count + 1, count + 2)),
        d_weights=np.empty(count),
        d_payoffs=np.empty(count),
    )
    return np.asarray((path.weights * tied).clip(min=0)) if _walk(path, turns) else None


@kernel
def solve_in_place(equations: Array, size: int) -> bool:
    """Gauss's elimination. The right sides are in column `size`, and become the solution. False if there is none."""
    for column in range(size):
        largest = column
        for row in range(column + 1, size):
            if abs(equations[row, column]) > abs(equations[largest, column]):
                largest = row
        if equations[largest, column] == 0:
            return False
        own, other = equations[column, column : size + 1], equations[largest, column : size + 1]
        for index in range(len(own)):
            own[index], other[index] = other[index], own[index]
        for row in range(column + 1, size):
            other = equations[row, column : size + 1]
            factor = other[0] / own[0]
            for index in range(len(own)):
                other[index] -= factor * own[index]
    for row in range(size - 1, -1, -1):
        for later in range(row + 1, size):
            equations[row, size] -= equations[row, later] * equations[later, size]
        equations[row, size] /= equations[row, row]
    return True


@kernel
def list_extras(path: _Path, turned: int) -> int:
    """Choose the bases, of which `turned` is none, and count the extras."""
    count = 0
    for chooser in range(len(path.bases)):
        path.bases[chooser] = -1
    for option in range(len(path.tied)):
        if path.tied[option] and path.bases[path.choosers[option]] < 0 and option != turned:
            path.bases[path.choosers[option]] = option
        elif path.tied[option]:
            path.extras[count] = option
            count += 1
    return count


@kernel
def find_direction(path: _Path, turned: int, is_joining: bool) -> float:
    """How weights and payoffs change along the next line. Returns the change in the bonuses' share that is gone.

    The unknowns are the extras' weights, and that share. Each extra's payoff keeps level with its base's. One more
    equation sets the pace: at the start the bonuses shrink, and later `turned` gains weight, or else falls behind.
    NaN stands for no solution.
    """
    count = list_extras(path, turned)
    equations = path.equations
    effects = path.effects
    for row in range(count):
        option = path.extras[row]
        base = path.bases[path.choosers[option]]
        for column in range(count):
            rising, falling = effects[path.extras[column]], effects[path.bases[path.choosers[path.extras[column]]]]
            equations[row, column] = rising[option] - falling[option] - rising[base] + falling[base]
        equations[row, count] = path.bonuses[base] - path.bonuses[option]
        equations[row, count + 1] = -1 if option == turned and not is_joining else 0
        equations[count, row] = option == turned
    equations[count, count] = turned < 0
    equations[count, count + 1] = turned < 0 or is_joining
    if not solve_in_place(equations, count + 1):
        return np.nan
    d_gone = float(equations[count, count + 1])
    d_payoffs = path.d_payoffs
    for option in range(len(d_payoffs)):
        path.d_weights[option] = 0
        d_payoffs[option] = -path.bonuses[option] * d_gone
    for row in range(count):
        extra = path.extras[row]
        change = equations[row, count + 1]
        base = path.bases[path.choosers[extra]]
        path.d_weights[extra] += change
        path.d_weights[base] -= change
        rising, falling = effects[extra], effects[base]
        for option in range(len(d_payoffs)):
            d_payoffs[option] += change * (rising[option] - falling[option])
    return d_gone


@kernel
def d_shortfall(path: _Path, option: int) -> float:
    best = path.bases[path.choosers[option]]
    return 0.0 if path.tied[option] else float(path.d_payoffs[best] - path.d_payoffs[option])


@entry
def _walk(path: _Path, turns: int) -> bool:
    """Whether it arrives where the bonuses are all gone."""
    gone = 0.0
    options = len(path.tied)
    turned = -1  # the option at which the path last turned
    is_joining = False  # whether that option gains weight from there
    for _ in range(turns):
        d_gone = find_direction(path, turned, is_joining)
        if d_gone != d_gone:  # NaN
            return False
        if turned >= 0 and not is_joining:
            path.tied[turned] = False

        length = np.inf  # until a weight or a shortfall reaches 0
        for option in range(options):
            room = max(path.weights[option] if path.tied[option] else path.shortfalls[option], 0)
            fall = -path.d_weights[option] if path.tied[option] else -d_shortfall(path, option)
            if fall > _NO_FALL and room / fall < length:
                turned = option
                length = room / fall
        arrives = d_gone > 0 and (1 - gone) / d_gone <= length
        if arrives:
            length = (1 - gone) / d_gone
        elif length == np.inf or gone + length * d_gone < 0:  # it has turned back
            return False
        for option in range(options):
            path.weights[option] += length * path.d_weights[option]
            path.shortfalls[option] += length * d_shortfall(path, option)
        if arrives:
            return True
        gone += length * d_gone
        is_joining = not path.tied[turned]
        path.tied[turned] = True
    return False
