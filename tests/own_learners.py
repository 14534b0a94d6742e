"""A learner in NumPy, and other code of a user's, for the tests to name."""

import numpy as np
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from torch import nn


class Preferences:
    def __init__(self, preferences):
        self.preferences = preferences

    def act(self, observations, masks):
        return np.where(masks, self.preferences, -np.inf).argmax(axis=1)


class Forgetful:
    """Likes each action by the rewards and sights that followed it. It draws from NumPy's global generator."""

    num_envs = 8

    def __init__(self, env, seed, device, rate=0.1, steps=4, label="none"):
        self.env, self.rate, self.steps = env, rate, steps
        self.preferences = np.zeros(env.single_action_space.n)
        self.observations, self.info = env.reset(seed=seed)

    def update(self, progress):
        for _ in range(self.steps):
            masks = self.info["action_mask"]
            actions = (np.random.random(masks.shape) * masks).argmax(axis=1)  # noqa: NPY002
            self.observations, rewards, *_, self.info = self.env.step(actions)
            sights = self.observations.reshape(len(actions), -1).mean(axis=1)
            np.add.at(self.preferences, actions, self.rate * (rewards + sights))
        return {"progress": progress, "mean": self.preferences.mean()}

    def weights(self):
        return {"preferences": self.preferences}

    @classmethod
    def make_player(cls, weights, observation_space, action_space, **hyperparameters):
        return Preferences(weights["preferences"])


class Mine(Forgetful):
    def state_dict(self):
        return self.weights()

    def load_state_dict(self, state):
        self.load_weights(state)

    def load_weights(self, weights):
        self.preferences = weights["preferences"].copy()


class Convolutions(BaseFeaturesExtractor):
    def __init__(self, space, channels=2):
        super().__init__(space, channels * space.shape[1] * space.shape[2])
        self.layers = nn.Sequential(nn.Conv2d(space.shape[0], channels, 3, padding=1), nn.ReLU(), nn.Flatten())

    def forward(self, observations):
        return self.layers(observations)


def doubled(observations):
    return np.hstack([observations, observations])
