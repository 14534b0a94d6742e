"""`pqn`: Q(λ) on many games at once, after Gallici and others, "Simplifying Deep Temporal Difference Learning".

Each update plays a short rollout, works out its λ-returns, and fits the network to them. Layer normalisation keeps that
stable, so there is no replay buffer and no target network.
"""

import itertools
import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from dungeon_envs._api import Array, require_memory

from ..._common.sampling import sample_rows
from .settings import PQNSettings


class QNetwork(nn.Module):
    """An action's value is the position's value plus the action's advantage. The network is also a player."""

    def __init__(self, observation_space: Any, action_space: Any, layers: Sequence[int]) -> None:
        super().__init__()
        widths = [math.prod(observation_space.shape), *layers]
        self.body = nn.Sequential()
        for inputs, outputs in itertools.pairwise(widths):
            self.body.extend([nn.Linear(inputs, outputs), nn.LayerNorm(outputs), nn.ReLU(inplace=True)])
        self.value = nn.Linear(widths[-1], 1)
        self.advantages = nn.Linear(widths[-1], int(action_space.n))
        for weight in self.advantages.parameters():  # so that an action that is seldom legal starts as an average one
            nn.init.zeros_(weight)

    def forward(self, observations: Tensor, actions: Tensor) -> Tensor:
        """Give the value of one action in each row."""
        hidden = self.body(observations.flatten(1))
        advantages = self.advantages(hidden).gather(1, actions[:, None])
        values: Tensor = self.value(hidden) + advantages
        return values[:, 0]

    @torch.inference_mode()
    def _choose(self, observations: Array, masks: Array) -> tuple[Array, Array, Tensor]:
        """Give the best legal action in each row, all the advantages, and the last hidden layer."""
        rows = torch.as_tensor(observations, dtype=torch.float32, device=self.value.weight.device)
        hidden = self.body(rows.flatten(1))
        advantages = self.advantages(hidden).cpu().numpy()
        return np.where(masks, advantages, -np.inf).argmax(axis=1), advantages, hidden

    @torch.inference_mode()
    def best(self, observations: Array, masks: Array) -> tuple[Array, Array]:
        """Give the best legal action in each row, and its value."""
        actions, advantages, hidden = self._choose(observations, masks)
        return actions, self.value(hidden).cpu().numpy()[:, 0] + advantages[np.arange(len(actions)), actions]

    def act(self, observations: Array, masks: Array) -> Array:
        return self._choose(observations, masks)[0]

    def values(self, observations: Array, masks: Array) -> Array:
        return self.best(observations, masks)[1]

    def load_arrays(self, weights: Mapping[str, Array]) -> None:
        self.load_state_dict({name: torch.tensor(weight) for name, weight in weights.items()})


class Rollout(NamedTuple):
    """Each array has a row for each step, and a column for each game."""

    actions: Array
    rewards: Array
    ended: Array
    next_values: Array  # of the best action in the position that followed


def lambda_returns(rollout: Rollout, gamma: float, td_lambda: float) -> Array:
    """Give Peng's Q(λ) targets: each mixes the next position's best value with the next step's own target."""
    targets = np.empty_like(rollout.next_values)
    later = rollout.next_values[-1]
    for step in reversed(range(len(targets))):
        ahead = (1 - td_lambda) * rollout.next_values[step] + td_lambda * later
        targets[step] = rollout.rewards[step] + np.where(rollout.ended[step], 0, gamma * ahead)
        later = targets[step]
    return targets


class PQN:
    def __init__(self, env: Any, seed: int, device: str, **settings: Any) -> None:
        self._env = env
        self._device = device
        self._settings = PQNSettings(**settings)
        self._generator = np.random.default_rng(seed)

        space = env.single_observation_space
        shape = (self._settings.rollout_steps, env.num_envs, *space.shape)
        require_memory(4.0 * math.prod(shape), "a rollout", "Lower num_envs or rollout_steps.")
        self._rollout_observations = np.empty(shape, np.float32)

        self._network = QNetwork(space, env.single_action_space, self._settings.layers).to(device)
        self._optimiser = torch.optim.Adam(self._network.parameters(), fused=True)
        self._observations, self._info = env.reset()

    def update(self, progress: float) -> dict[str, float]:
        settings = self._settings
        explored = min(progress / settings.exploration_share, 1) if settings.exploration_share else 1
        epsilon = 1 - explored * (1 - settings.final_epsilon)
        self._optimiser.param_groups[0]["lr"] = settings.learning_rate * (1 - progress)

        rollout = self._play(epsilon)
        targets = lambda_returns(rollout, settings.gamma, settings.td_lambda)
        loss = self._fit(self._rollout_observations[: len(targets)], rollout.actions, targets)
        return {"epsilon": epsilon, "value_loss": loss, "mean_q": float(rollout.next_values.mean())}

    def _play(self, epsilon: float) -> Rollout:
        """Play ε-greedily, and store the observations. A truncated game counts as ended: the rules call it a tie."""
        steps = []
        best_actions, _ = self._network.best(self._observations, self._info["action_mask"])
        for stored in self._rollout_observations:
            stored[:] = self._observations
            actions = best_actions
            explores = self._generator.random(len(actions)) < epsilon
            actions[explores] = sample_rows(self._info["action_mask"][explores], self._generator)

            self._observations, rewards, terminated, truncated, self._info = self._env.step(actions)
            best_actions, next_values = self._network.best(self._observations, self._info["action_mask"])
            steps.append((actions, rewards, terminated | truncated, next_values))
            if self._env.budget_is_spent:
                break
        return Rollout._make(np.stack(column) for column in zip(*steps, strict=True))

    def _fit(self, *columns: Array) -> float:
        """Make gradient steps on a rollout's observations, actions and targets, and give their mean loss."""
        observations, actions, targets = (torch.as_tensor(one, device=self._device).flatten(0, 1) for one in columns)
        batches = math.ceil(len(targets) / self._settings.batch_size)
        losses = []
        for _ in range(self._settings.epochs):
            order = torch.as_tensor(self._generator.permutation(len(targets)), device=self._device)
            for rows in order.tensor_split(batches):
                values = self._network(observations.index_select(0, rows), actions[rows])
                loss = nn.functional.mse_loss(values, targets[rows])
                self._optimiser.zero_grad()
                loss.backward()
                self._optimiser.step()
                losses.append(loss.detach())
        mean_loss = torch.stack(losses).mean().item()
        if not math.isfinite(mean_loss):
            raise FloatingPointError("the loss is NaN or infinite")
        return mean_loss

    def weights(self) -> dict[str, Tensor]:
        return self._network.state_dict()

    def load_weights(self, weights: Mapping[str, Array]) -> None:
        self._network.load_arrays(weights)

    @classmethod
    def make_player(
        cls, weights: Mapping[str, Array], observation_space: Any, action_space: Any, layers: Sequence[int]
    ) -> QNetwork:
        with torch.random.fork_rng(devices=[]):
            network = QNetwork(observation_space, action_space, layers)
        network.load_arrays(weights)
        return network

    def state_dict(self) -> dict[str, Any]:
        return {
            "network": self._network.state_dict(),
            "optimiser": self._optimiser.state_dict(),
            "generator": self._generator.bit_generator.state,
        }

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        self._network.load_state_dict(state["network"])
        self._optimiser.load_state_dict(state["optimiser"])
        self._generator.bit_generator.state = state["generator"]
