"""The first release's path of `MovePolicy`."""

from .._learners.move_ppo.network import MovePolicy

__all__ = ["MovePolicy"]
