"""Kernels that look at games or move them one event on, for positions, players and solvers.

Each takes arrays with one row for each game, and trusts its caller to have checked them.
"""

from .._jit.compiling import Array, entry
from . import contract
from .driver import NO_SCRIPT, earned, rules_of, start_episode, write_mask


@entry
def observe_all(rules: Array, games: Array, seats: Array, observations: Array) -> None:
    for row in range(len(games)):
        contract.observe(rules_of(rules, row), games[row], seats[row], observations[row])


@entry
def mask_all(rules: Array, games: Array, masks: Array) -> None:
    for row in range(len(games)):
        write_mask(rules_of(rules, row), games[row], masks[row])


@entry
def mask_each_seat(rules: Array, games: Array, masks: Array) -> None:
    """For one game in which all seats move at once: what each may do in this round."""
    to_move = games[0].to_move
    for seat in range(len(masks)):
        games[0].to_move = seat
        write_mask(rules[0], games[0], masks[seat])
    games[0].to_move = to_move


@entry
def move_all(rules: Array, games: Array, events: Array) -> None:
    """Apply an action where a decision is due, and an outcome where chance is."""
    for row in range(len(games)):
        if games[row].status == contract.DECIDING:
            contract.play(rules_of(rules, row), games[row], events[row])
        elif games[row].status == contract.CHANCE:
            contract.resolve(rules_of(rules, row), games[row], events[row])


@entry
def begin_one(rules: Array, games: Array, setups: Array) -> None:
    """Start an episode, and stop before its first chance event."""
    start_episode(rules[0], games[0], setups[0], NO_SCRIPT)


@entry
def draw_one(rules: Array, games: Array, script: Array) -> int:
    return contract.draw(rules[0], games[0], script)


@entry
def returns_all(rules: Array, games: Array, reward_is_outcome: bool, returns: Array) -> None:
    for row in range(len(games)):
        for seat in range(returns.shape[1]):
            returns[row, seat] = earned(rules_of(rules, row), games[row], seat, reward_is_outcome)


@entry
def restore_one(rules: Array, games: Array, observation: Array) -> bool:
    return contract.restore(rules[0], games[0], observation)


@entry
def heuristic_all(rules: Array, games: Array, observations: Array, actions: Array) -> bool:
    """The baseline's action for each observation. False if one is not an observation of this game."""
    for row in range(len(observations)):
        if not contract.restore(rules[0], games[0], observations[row]):
            return False
        actions[row] = contract.heuristic(rules[0], games[0]) if games[0].status == contract.DECIDING else 0
    return True
