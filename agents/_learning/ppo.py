"""The first release's path of the model that `to_sb3` gives."""

from .._learners.move_ppo.sb3_model import MovePPO

__all__ = ["MovePPO"]
