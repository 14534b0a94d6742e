"""The kernels behind `Positions`. They trust their caller.

Each begins with the same four arguments. `all_params` has a record for each tile set or other variation of the rules,
and `sets` says which belongs to each position. `rows` has the bytes of each position's state that are in use. `like` is
an empty array of states, which gives those their type.
"""

import numpy as np

from .._jit.bits import count_bits, lowest_bit, without_lowest
from .._jit.compiling import Array, entry
from .._jit.raw_records import copy_record, record_in
from . import contract
from .contract import CHANCE, DECIDING
from .driver import earned, random_action
from .rng import mixed_bits

NO_ACTION = -1
WORD = 8  # bytes


@entry
def number_sets(observations: Array, stated: int, sets: Array) -> None:
    """A row shares the set of the row before it if they begin with the same `stated` numbers."""
    for row in range(1, len(observations)):
        differs = False
        for index in range(stated):
            differs |= observations[row, index] != observations[row - 1, index]
        sets[row] = sets[row - 1] + differs


@entry
def restore(all_params: Array, sets: Array, like: Array, rows: Array, observations: Array) -> int:
    """Returns the first row that is no observation of the game, or -1."""
    for row in range(len(rows)):
        if not contract.restore(all_params[sets[row]], record_in(like, rows, row), observations[row]):
            return row
    return -1


@entry
def redraw_moves(all_params: Array, sets: Array, like: Array, rows: Array, mask: Array) -> None:
    """Where all seats move at once, replace the moves that this round has had so far. `mask` is scratch space."""
    for row in range(len(rows)):
        params = all_params[sets[row]]
        state = record_in(like, rows, row)
        if state.status == DECIDING:
            moved = state.to_move
            state.to_move = 0
            for _ in range(moved):
                contract.play(params, state, random_action(params, state, mask))


@entry
def observe(all_params: Array, sets: Array, like: Array, rows: Array, seats: Array, observations: Array) -> None:
    """With no `seats`, for the one to move."""
    for row in range(len(rows)):
        state = record_in(like, rows, row)
        contract.observe(all_params[sets[row]], state, seats[row] if len(seats) else state.to_move, observations[row])


@entry
def returns(all_params: Array, sets: Array, like: Array, rows: Array, pays_outcome: bool, totals: Array) -> None:
    for row in range(len(rows)):
        for seat in range(totals.shape[1]):
            totals[row, seat] = earned(all_params[sets[row]], record_in(like, rows, row), seat, pays_outcome)


@entry
def keys(all_params: Array, sets: Array, like: Array, rows: Array, factors: Array, seen: Array, out: Array) -> None:
    """A hash of what seat 0 sees, and of what it does not. `factors` are odd random words, and `seen` is scratch."""
    numbers = seen.view(np.uint32)
    for row in range(len(rows)):
        params = all_params[sets[row]]
        state = record_in(like, rows, row)
        contract.observe(params, state, 0, seen)
        total = np.uint64(0)
        for index in range(len(numbers)):
            bits = np.uint64(numbers[index])  # those of a whole number end in zeros, so the high ones are folded down
            total += (bits ^ bits >> np.uint64(16) ^ bits >> np.uint64(24)) * factors[index]
        unseen = contract.hidden_moves(params, state) << 16 | state.offenders << 8 | state.to_move << 4 | state.status
        out[row] = mixed_bits(mixed_bits(total) + np.uint64(unseen))


@entry
def play(all_params: Array, sets: Array, like: Array, rows: Array, actions: Array, action_count: int) -> int:
    """Returns the first row whose action cannot be played, or -1."""
    for row in range(len(rows)):
        params = all_params[sets[row]]
        state = record_in(like, rows, row)
        action = actions[row]
        if state.status != DECIDING or not 0 <= action < action_count or not contract.is_legal(params, state, action):
            return row
        contract.play(params, state, action)
    return -1


@entry
def draw(all_params: Array, sets: Array, like: Array, rows: Array, no_script: Array) -> int:
    """Returns how many chance events there were."""
    events = 0
    for row in range(len(rows)):
        params = all_params[sets[row]]
        state = record_in(like, rows, row)
        while state.status == CHANCE:
            contract.resolve(params, state, contract.draw(params, state, no_script))
            events += 1
    return events


@entry
def mark_and_count(
    all_params: Array, sets: Array, like: Array, rows: Array, masks: Array, outcomes: Array, chances: Array
) -> int:
    """Fill in cleared masks, which are padded to whole words, and count all children. The last two are scratch."""
    children = 0
    words = masks.view(np.int64)
    for row in range(len(rows)):
        params = all_params[sets[row]]
        state = record_in(like, rows, row)
        if state.status == DECIDING:
            contract.mark_legal(params, state, masks[row])
        elif state.status == CHANCE:
            children += contract.list_outcomes(params, state, outcomes, chances)
    for word in words.reshape(words.size):
        children += count_bits(word)
    return children


@entry
def expand(
    all_params: Array,
    sets: Array,
    like: Array,
    rows: Array,
    masks: Array,
    parents: Array,
    actions: Array,
    probabilities: Array,
    children: Array,
) -> None:
    """The last four have a row for each child that `mark_and_count` found."""
    child = 0
    size = rows.shape[1]
    words = masks.view(np.int64)
    for row in range(len(rows)):
        params = all_params[sets[row]]
        state = record_in(like, rows, row)
        if state.status == CHANCE:  # the outcomes are listed in `actions`, until they are used
            for _ in range(contract.list_outcomes(params, state, actions[child:], probabilities[child:])):
                copy_record(record_in(like, children, child), state, size)
                contract.resolve(params, record_in(like, children, child), actions[child])
                parents[child], actions[child] = row, NO_ACTION
                child += 1
        for place in range(words.shape[1]):
            legal = words[row, place]  # the lowest bit of each byte says whether its action is legal
            while legal:
                action = place * WORD + lowest_bit(legal) // WORD
                legal = without_lowest(legal)
                copy_record(record_in(like, children, child), state, size)
                contract.play(params, record_in(like, children, child), action)
                parents[child] = row
                actions[child] = action
                probabilities[child] = 1.0
                child += 1
