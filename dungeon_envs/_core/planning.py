"""Kernels that look at games or move them one event on, for positions, players and solvers.

Each takes arrays with one row for each game, and trusts its caller to have checked them.
"""

from .._jit.compiling import Array, entry
from . import contract
from .driver import NO_SCRIPT, earned, params_of, start_episode, write_mask


@entry
def observe_all(all_params: Array, states: Array, seats: Array, observations: Array) -> None:
    for row in range(len(states)):
        contract.observe(params_of(all_params, row), states[row], seats[row], observations[row])


@entry
def mask_all(all_params: Array, states: Array, masks: Array) -> None:
    for row in range(len(states)):
        write_mask(params_of(all_params, row), states[row], masks[row])


@entry
def mask_each_seat(all_params: Array, states: Array, masks: Array) -> None:
    """For one game in which all seats move at once: what each may do in this round."""
    to_move = states[0].to_move
    for seat in range(len(masks)):
        states[0].to_move = seat
        write_mask(all_params[0], states[0], masks[seat])
    states[0].to_move = to_move


@entry
def move_all(all_params: Array, states: Array, events: Array) -> None:
    """Apply an action where a decision is due, and an outcome where chance is."""
    for row in range(len(states)):
        if states[row].status == contract.DECIDING:
            contract.play(params_of(all_params, row), states[row], events[row])
        elif states[row].status == contract.CHANCE:
            contract.resolve(params_of(all_params, row), states[row], events[row])


@entry
def begin_one(all_params: Array, states: Array, setups: Array) -> None:
    """Start an episode, and stop before its first chance event."""
    start_episode(all_params[0], states[0], setups[0], NO_SCRIPT)


@entry
def draw_one(all_params: Array, states: Array, script: Array) -> int:
    return contract.draw(all_params[0], states[0], script)


@entry
def returns_all(all_params: Array, states: Array, reward_is_outcome: bool, returns: Array) -> None:
    for row in range(len(states)):
        for seat in range(returns.shape[1]):
            returns[row, seat] = earned(params_of(all_params, row), states[row], seat, reward_is_outcome)


@entry
def restore_one(all_params: Array, states: Array, observation: Array) -> bool:
    return contract.restore(all_params[0], states[0], observation)


@entry
def heuristic_all(all_params: Array, states: Array, observations: Array, actions: Array) -> bool:
    """The baseline's action for each observation. False if one is not an observation of this game."""
    for row in range(len(observations)):
        if not contract.restore(all_params[0], states[0], observations[row]):
            return False
        actions[row] = contract.heuristic(all_params[0], states[0]) if states[0].status == contract.DECIDING else 0
    return True


@entry
def mask_observed(all_params: Array, states: Array, observations: Array, masks: Array) -> bool:
    """Mark in cleared masks what each observer may do. False if a row is not an observation of this game."""
    for row in range(len(observations)):
        if not contract.restore(all_params[0], states[0], observations[row]):
            return False
        if states[0].status == contract.DECIDING and states[0].to_move == 0:
            contract.mark_legal(all_params[0], states[0], masks[row])
    return True
