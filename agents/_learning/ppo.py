"""The first release's path of the model that `to_sb3` gives."""

from .._integrations.move_model import MovePPO

__all__ = ["MovePPO"]
