"""The records and numbering of Dungeon Dice."""

import numpy as np

from ..._core.contract import PARAMS_FIELDS, STATE_FIELDS
from ..._jit.compiling import record

SYMBOLS = ("shovel", "keys", "lantern", "dagger", "ladder", "guard")
GUARD = TOOLS = 5
DICE = FACES = 6
FATAL_GUARDS = 3
CHALLENGE_ROLLS = 3
CHALLENGE_GUARDS = 3

MAX_SEATS = 4
MAX_GOAL = 1000
MAX_TURNS = 10**9

# An action below CHALLENGE is a keep set (bit 0 the shovel), plus BANK if the turn is to end.
ROLL = 0
ALL_TOOLS = 31
BANK = 32
CHALLENGE = 64
ACTIONS = 67

# state.phase: three decisions, then two chance events
TURN_START, KEEPING, CHALLENGE_WON, ROLLING, CHALLENGING = range(5)

# The outcome of a roll holds the count of each face in four bits, the shovels lowest.
COUNT_BITS = 4

PARAMS = record(
    *PARAMS_FIELDS,
    ("goal", np.int64),
    ("challenge_cards", np.int64),
    ("max_turns", np.int64),
    ("forced_keeps", np.bool_),
    ("every_guard", np.bool_),
    ("hot_dice", np.bool_),
)
STATE = record(
    *STATE_FIELDS,
    ("phase", np.int8),
    ("target", np.int8),  # how many seats on the challenged player sits, or 0
    ("matching", np.int8),  # the set of tools in the roll that match
    ("wall", np.int8, (FACES,)),
    ("roll", np.int8, (FACES,)),
    ("cards", np.int32, (MAX_SEATS,)),
    ("carried", np.int32),  # cards at stake besides the wall's: from earlier walls, or taken by challenges
    ("turns", np.int32),  # begun
)
