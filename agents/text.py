"""The games as text, for language models. It needs no torch, and no extra."""

from ._text.env import env
from ._text.player import chooser, player
from ._text.prompts import VERSION, instructions, prompt, read_move
from ._text.questions import questions
from ._text.rewards import reward, score

__all__ = ["VERSION", "chooser", "env", "instructions", "player", "prompt", "questions", "read_move", "reward", "score"]
