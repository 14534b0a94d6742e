"""Tianshou's DQN on the PettingZoo AEC env: escape from Dungeon Dice in few turns."""

import logging

import numpy as np
import torch
from tianshou.algorithm.modelfree.dqn import DQN, DiscreteQLearningPolicy
from tianshou.algorithm.multiagent.marl import MultiAgentOffPolicyAlgorithm
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.data import Batch, Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv, PettingZooEnv
from tianshou.trainer import OffPolicyTrainerParams
from tianshou.utils.net.common import Net

import dungeon_agents
from dungeon_envs import dungeon_dice_v0


def make_env():
    return PettingZooEnv(dungeon_dice_v0.env(players=1, on_illegal="raise"))


class Player:
    def __init__(self, policy):
        self.policy = policy

    @torch.no_grad()
    def act(self, observations, masks):
        return self.policy(Batch(obs=Batch(obs=observations, mask=masks), info={})).act


def main(steps=40_000):
    logging.getLogger("tianshou").setLevel(logging.ERROR)  # it warns at each step that rewards have a seat axis
    torch.manual_seed(0)
    np.random.seed(0)  # noqa: NPY002 (Tianshou explores with the global generator)
    env = make_env()
    envs = DummyVectorEnv([make_env] * 32)
    envs.seed(0)
    net = Net(
        state_shape=env.observation_space["observation"].shape, action_shape=env.action_space.n, hidden_sizes=[128, 128]
    )
    policy = DiscreteQLearningPolicy(model=net, action_space=env.action_space, eps_training=0.15)
    dqn = DQN(
        policy=policy, optim=AdamOptimizerFactory(lr=1e-3), gamma=0.99, n_step_return_horizon=3, target_update_freq=50
    )
    algorithm = MultiAgentOffPolicyAlgorithm(algorithms=[dqn], env=env)
    algorithm.run_training(
        OffPolicyTrainerParams(
            training_collector=Collector(algorithm, envs, VectorReplayBuffer(steps, len(envs)), exploration_noise=True),
            max_epochs=1,
            epoch_num_steps=steps,
            collection_step_num_env_steps=320,
            update_step_num_gradient_steps_per_sample=0.05,
            batch_size=256,
            show_progress=False,
        )
    )

    trained = dungeon_agents.evaluate("dungeon-dice", Player(policy))
    baseline = dungeon_agents.evaluate("dungeon-dice", "random")
    print(f"turns to escape: {trained.mean:.2f}; random play: {baseline.mean:.2f}")
    return trained, baseline


if __name__ == "__main__":
    main()
