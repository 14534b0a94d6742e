"""The fields and kernels that every game provides, so that all else can be written once.

A game has two records: `params`, which holds its options, and `state`, which holds one game in play. It gives
each function below a meaning with `@implements`; the bodies here never run.
"""

import numpy as np

from .._jit.compiling import Array, Record, inline
from .rng import GENERATOR

MAX_PLAYERS = 5

# state.status
DECIDING, CHANCE, FINISHED, TRUNCATED = range(4)

# A value of state.scripted, for games that begin with equal generators and are to keep the same luck. Where play can
# change how many random numbers a turn uses, the game then seeds `chance_rng` from `episode_rng` for each turn.
SHARED_LUCK = 2**31 - 2

PARAMS_FIELDS = (
    ("players", np.int64),
    ("worst_tally", np.int64),  # what a forfeit is worth
)
STATE_FIELDS = (
    ("episode_rng", GENERATOR),  # seeds the next two, so that one episode's play cannot change the next one's luck
    ("chance_rng", GENERATOR),  # tiles and dice
    ("player_rng", GENERATOR),  # seats and random players
    ("paid", np.float64, (MAX_PLAYERS,)),  # the return that each seat has received so far
    ("controllers", np.int32, (MAX_PLAYERS,)),  # who plays each seat
    ("awaited", np.int32),  # the player object that the game waits for, or NOBODY
    ("scripted", np.int32),  # how many of the fixed tiles or dice are used up
    ("status", np.int8),
    ("stage", np.int8),  # how much of the episode the caller has seen
    ("to_move", np.int8),
    ("seat", np.int8),  # the caller's
    ("offenders", np.int8),  # the set of seats that forfeited
)


def begin(params: Record, state: Record) -> None:
    """Set up a new episode."""
    raise NotImplementedError


def is_legal(params: Record, state: Record, action: int) -> bool:
    """Whether the player to move may take an action of the action space."""
    raise NotImplementedError


def mark_legal(params: Record, state: Record, mask: Array) -> None:
    """Set the entries of a cleared mask that `is_legal` allows."""
    raise NotImplementedError


def play(params: Record, state: Record, action: int) -> None:
    """Take a legal action, up to the next chance event, decision or ending."""
    raise NotImplementedError


def draw(params: Record, state: Record, script: Array) -> int:
    """Pick the outcome of the chance event that is due: from `script` while it lasts, then by `state.chance_rng`."""
    raise NotImplementedError


def list_outcomes(params: Record, state: Record, outcomes: Array, probabilities: Array) -> int:
    """Write all outcomes of the chance event that is due, in the order of `Game.chance_outcomes`, and count them."""
    raise NotImplementedError


def resolve(params: Record, state: Record, outcome: int) -> None:
    """Let the chance event that is due have this outcome."""
    raise NotImplementedError


def tally(params: Record, state: Record, seat: int) -> int:
    """What a seat has earned so far, by the game's own measure."""
    raise NotImplementedError


def winners(params: Record, state: Record) -> int:
    """The set of seats that won a finished game."""
    raise NotImplementedError


def heuristic(params: Record, state: Record) -> int:
    """The scripted baseline's action."""
    raise NotImplementedError


def observe(params: Record, state: Record, seat: int, out: Array) -> None:
    """Write all that a seat can know, also where chance is due."""
    raise NotImplementedError


def hidden_moves(params: Record, state: Record) -> int:
    """The moves that no observation shows yet, as a number below 2 ** 47. Moves that do the same count as one."""
    raise NotImplementedError


def restore(params: Record, state: Record, observation: Array) -> bool:
    """Rebuild a state from an observation, with the observer in seat 0. False if no state looks like that."""
    raise NotImplementedError


@inline
def is_over(state: Record) -> bool:
    return bool(state.status >= FINISHED)


@inline
def seat_after(params: Record, seat: int, steps: int) -> int:
    """The seat some steps on, less than once round the table."""
    ahead: int = seat + steps
    players: int = params.players
    return ahead - players if ahead >= players else ahead
