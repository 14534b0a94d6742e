"""The settings of `pqn`."""

from typing import Annotated

from dungeon_envs._api import Checked, whole_from

from ..._contracts.learner_support import Count, Layers, LearnerSupport, Share, Weight


class PQNSettings(Checked):
    layers: Layers = (128, 128)
    rollout_steps: Annotated[int, whole_from(1, 4096)] = 8  # steps of each game between updates
    batch_size: Count = 512
    epochs: Annotated[int, whole_from(1, 100)] = 2  # passes over each rollout
    learning_rate: Weight = 3e-3  # falls evenly to 0
    gamma: Share = 1.0
    td_lambda: Share = 0.5
    final_epsilon: Share = 0.02
    exploration_share: Share = 0.2  # of the budget, over which epsilon falls from 1


class PQNSupport(LearnerSupport):
    location = f"{__package__}.learner:PQN"


SUPPORT = PQNSupport(PQNSettings)
