"""Zips that were saved from `to_sb3` name the class under this path."""

from .._learners.move_ppo.sb3_policy import MovePolicy

__all__ = ["MovePolicy"]
