"""The settings of `dqn`."""

from typing import Annotated

from dungeon_envs._api import Checked, whole_from

from ..._contracts.learner_support import Count, Layers, LearnerSupport, Share, Weight


class DQNSettings(Checked):
    layers: Layers = (128, 128)
    learning_rate: Weight = 1e-3  # falls evenly to 0
    gamma: Share = 1.0
    n_step: Annotated[int, whole_from(1, 64)] = 1  # rewards that a target sums before it trusts the network
    buffer_size: Annotated[int, whole_from(1, 10**9)] = 2**16
    batch_size: Count = 512
    gradient_steps: Count = 1  # after each step of all the games
    tau: Share = 0.02  # how far the target network moves towards the trained one at each gradient step
    final_epsilon: Share = 0.05
    exploration_share: Share = 0.2  # of the budget, over which epsilon falls from 1
    max_grad_norm: Weight = 10.0


class DQNSupport(LearnerSupport):
    location = f"{__package__}.learner:DQN"
    revision = 2


SUPPORT = DQNSupport(DQNSettings)
