"""The first release's path of `MovePolicy`."""

from .._integrations.move_policy import MovePolicy

__all__ = ["MovePolicy"]
