"""The first release's path of `MovePolicy`."""

from .._learners.move_ppo.sb3_policy import MovePolicy

__all__ = ["MovePolicy"]
