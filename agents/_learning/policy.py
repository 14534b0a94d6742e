"""A path of `MovePolicy` that saved zips name."""

from .._learners.move_ppo.sb3_policy import MovePolicy

__all__ = ["MovePolicy"]
