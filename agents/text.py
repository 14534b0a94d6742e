"""The games as text, for language models. It needs no torch, and no extra."""

from ._text.env import env
from ._text.player import player
from ._text.prompts import VERSION, prompt, read_move
from ._text.questions import questions
from ._text.rewards import reward

__all__ = ["VERSION", "env", "player", "prompt", "questions", "read_move", "reward"]
