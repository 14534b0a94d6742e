"""A pickled model from `to_sb3` names its class under this path."""

from .._learners.move_ppo.sb3_model import MovePPO

__all__ = ["MovePPO"]
