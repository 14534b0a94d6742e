"""A path of the model from `to_sb3` that pickles name."""

from .._learners.move_ppo.sb3_model import MovePPO

__all__ = ["MovePPO"]
