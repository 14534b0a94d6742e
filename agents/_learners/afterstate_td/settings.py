"""The settings of `afterstate-td`."""

from collections.abc import Mapping
from typing import Annotated, Any

from dungeon_envs._api import Checked, Game, InputError, Rules, whole_from

from ..._contracts.learner_support import Count, Layers, LearnerSupport, Share, Weight


class AfterstateSettings(Checked):
    convolutions: Layers = (32, 32, 32)  # their widths, on planes only. The last is 1×1, and the others are 2×2.
    layers: Layers = (128, 128)  # after any convolutions
    rollout_steps: Annotated[int, whole_from(1, 4096)] = 16  # steps of each game between updates
    batch_size: Count = 256
    epochs: Annotated[int, whole_from(1, 100)] = 2  # passes over each rollout
    learning_rate: Weight = 2e-3  # falls evenly to 0
    td_lambda: Share = 0.7
    first_epsilon: Share = 0.3  # the share of random moves, which falls evenly to `final_epsilon`
    final_epsilon: Share = 0.01
    depth: Annotated[int, whole_from(1, 8)] = 1  # how many of its own moves the player looks ahead; training uses 1


class AfterstateSupport(LearnerSupport):
    location = f"{__package__}.learner:AfterstateTD"

    def check_fits(self, game: Game[Any], rules: Rules, hyperparameters: Mapping[str, Any]) -> None:
        if game.simultaneous and rules.players > 1:
            raise InputError(
                f"afterstate-td plays {game.name} only with players=1: among rivals, no observation shows a move "
                "until its round has ended. Set players to 1, or choose another learner."
            )


SUPPORT = AfterstateSupport(AfterstateSettings)
