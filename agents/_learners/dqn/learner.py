"""`dqn`: double DQN with a duelling network. Illegal actions are masked in its play and in its targets."""

import copy
import itertools
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from dungeon_envs._api import Array, require_memory

from ..._common.sampling import sample_rows
from .settings import DQNSettings

_STEPS_AN_UPDATE = 16
_PENALTY = 1e30  # on an illegal action


def _best(advantages: Tensor, legal: Tensor) -> Tensor:
    """Adding a penalty is several times as quick as a choice by the mask, and `max` is quicker than `argmax`."""
    return advantages.add(legal - 1, alpha=_PENALTY).max(dim=1).indices


class QNetwork(nn.Module):
    """An action's value is the position's, plus how much better it is than the mean legal action. It is a player."""

    def __init__(self, observation_space: Any, action_space: Any, layers: Sequence[int]) -> None:
        super().__init__()
        widths = [int(np.prod(observation_space.shape)), *layers]
        hidden = [part for pair in itertools.pairwise(widths) for part in (nn.Linear(*pair), nn.ReLU(inplace=True))]
        self.body = nn.Sequential(nn.Flatten(), *hidden)
        self.value = nn.Linear(widths[-1], 1)
        self.advantages = nn.Linear(widths[-1], int(action_space.n))
        for weight in self.advantages.parameters():  # so that an action that is seldom legal starts as an average one
            nn.init.zeros_(weight)

    def forward(self, observations: Tensor, legal: Tensor, actions: Tensor | None = None) -> Tensor:
        """The value of one action in each row, by default the best. `legal` is 1.0 for a legal action, or else 0.0."""
        hidden = self.body(observations.float())
        advantages = self.advantages(hidden)
        actions = _best(advantages, legal) if actions is None else actions
        mean = (advantages * legal).sum(dim=1) / legal.sum(dim=1).clamp(min=1)
        values: Tensor = self.value(hidden)[:, 0] + advantages.gather(1, actions[:, None])[:, 0] - mean
        return values

    @torch.inference_mode()
    def best_actions(self, observations: Tensor, legal: Tensor) -> Tensor:
        """The network is asked only where there is a choice."""
        best = (legal @ torch.arange(legal.shape[1]).to(legal)).long()  # elsewhere, this is the one legal action
        choosing = (legal.sum(dim=1) > 1).nonzero()[:, 0]
        hidden = self.body(observations.index_select(0, choosing).float())
        best[choosing] = _best(self.advantages(hidden), legal.index_select(0, choosing))
        return best

    def act(self, observations: Array, masks: Array) -> Array:
        return np.asarray(self.best_actions(*self._as_tensors(observations, masks)).cpu().numpy())

    @torch.inference_mode()
    def values(self, observations: Array, masks: Array) -> Array:
        return np.asarray(self(*self._as_tensors(observations, masks)).cpu().numpy())

    def _as_tensors(self, observations: Array, masks: Array) -> tuple[Tensor, Tensor]:
        device = self.value.weight.device
        legal = (masks != 0).astype(np.float32)
        return torch.tensor(observations, device=device), torch.as_tensor(legal, device=device)

    def load_arrays(self, weights: Mapping[str, Array]) -> None:
        self.load_state_dict({name: torch.tensor(weight) for name, weight in weights.items()})


class Transitions(NamedTuple):
    observations: Any
    legal: Any  # 1.0 for a legal action
    actions: Any
    rewards: Any  # the discounted sum over up to `n_step` steps
    discounts: Any  # of what follows those steps: 0 if the game ended among them
    next_observations: Any
    next_legal: Any


class ReplayBuffer:
    """The latest steps of all games, as a ring of rows. A step's next observation is in the next row of its column."""

    def __init__(self, env: Any, settings: DQNSettings) -> None:
        space = env.single_observation_space
        self._settings = settings
        shape = (max(settings.buffer_size // env.num_envs, 2 * settings.n_step), env.num_envs)
        row_bytes = space.dtype.itemsize * int(np.prod(space.shape)) + int(env.single_action_space.n)
        # A checkpoint holds the buffer, and writing one takes two more copies.
        require_memory(3.0 * shape[0] * shape[1] * row_bytes, "the replay buffer", "Lower buffer_size.")
        self.columns = {
            "observations": np.zeros(shape + space.shape, space.dtype),
            "masks": np.zeros((*shape, env.single_action_space.n), bool),
            "actions": np.zeros(shape, np.int64),
            "rewards": np.zeros(shape, np.float32),
            "ended": np.zeros(shape, bool),
        }
        self.length = shape[0]
        self.added = 0

    def add(self, **step: Array) -> None:
        for name, values in step.items():
            self.columns[name][self.added % self.length] = values
        self.added += 1

    def sample(self, generator: np.random.Generator) -> Transitions:
        settings = self._settings
        columns = self.columns
        oldest = max(self.added - self.length, 0)
        steps = generator.integers(oldest, self.added - settings.n_step, settings.batch_size)
        games = generator.integers(columns["ended"].shape[1], size=settings.batch_size)

        def at(name: str, steps_later: int) -> Array:
            rows = columns[name].reshape(-1, *columns[name].shape[2:])
            places = (steps + steps_later) % self.length * columns[name].shape[1] + games
            return np.asarray(rows.take(places, axis=0))

        def position(steps_later: int) -> tuple[Array, Array]:
            return at("observations", steps_later), at("masks", steps_later).astype(np.float32)

        rewards = np.zeros(len(steps), np.float32)
        discounts = np.ones(len(steps), np.float32)
        for later in range(settings.n_step):
            rewards += discounts * at("rewards", later)
            discounts *= settings.gamma * ~at("ended", later)
        return Transitions(*position(0), at("actions", 0), rewards, discounts, *position(settings.n_step))


@torch.no_grad()
def double_q_targets(online: QNetwork, target: QNetwork, batch: Transitions) -> Tensor:
    """The trained network picks the best legal action, and the slow copy says what that is worth."""
    best = online.best_actions(batch.next_observations, batch.next_legal)
    targets: Tensor = batch.rewards + batch.discounts * target(batch.next_observations, batch.next_legal, best)
    return targets


def _as_one_vector(network: nn.Module) -> Any:
    """Make its weights and their gradients views of one vector and its gradient, so that one operation reaches all."""
    weights = list(network.parameters())
    vector = nn.utils.parameters_to_vector(weights).detach()
    vector.grad = torch.zeros_like(vector)
    sizes = [weight.numel() for weight in weights]
    for weight, part, gradient in zip(weights, vector.split(sizes), vector.grad.split(sizes), strict=True):
        weight.data = part.view_as(weight)
        weight.grad = gradient.view_as(weight)
    return vector


def _figures(history: Tensor) -> dict[str, float]:
    """Means over an update's gradient steps, from the values and the targets of each."""
    values, targets = history
    errors = targets - values
    if not (loss := errors.square().mean()).isfinite():
        raise FloatingPointError("the loss is NaN or infinite")
    explained = 1 - errors.var(dim=1, correction=0) / targets.var(dim=1, correction=0).clamp(min=1e-12)
    return {"value_loss": loss.item(), "mean_q": values.mean().item(), "explained_variance": explained.mean().item()}


class DQN:
    def __init__(self, env: Any, seed: int, device: str, **settings: Any) -> None:
        self._env = env
        self._device = device
        self._settings = DQNSettings(**settings)
        self._buffer = ReplayBuffer(env, self._settings)
        self._generator = np.random.default_rng(seed)
        self._online = QNetwork(env.single_observation_space, env.single_action_space, self._settings.layers).to(device)
        self._target = copy.deepcopy(self._online)
        self._trained = _as_one_vector(self._online)
        self._slow = _as_one_vector(self._target)
        self._optimiser = torch.optim.Adam(self._online.parameters(), fused=True)
        self._observations, self._info = env.reset()

    def update(self, progress: float) -> dict[str, float]:
        settings = self._settings
        history = []
        explored = min(progress / settings.exploration_share, 1) if settings.exploration_share else 1
        epsilon = 1 - explored * (1 - settings.final_epsilon)
        self._optimiser.param_groups[0]["lr"] = settings.learning_rate * (1 - progress)
        for _ in range(_STEPS_AN_UPDATE):
            self._step(epsilon)
            if self._buffer.added > settings.n_step:
                history += [self._learn() for _ in range(settings.gradient_steps)]
            if self._env.budget_is_spent:
                break
        return {"epsilon": epsilon} | (_figures(torch.stack(history, dim=1)) if history else {})

    def _step(self, epsilon: float) -> None:
        """A truncated game counts as ended: the rules call it a tie."""
        seen = self._observations
        masks = self._info["action_mask"]
        explores = self._generator.random(len(masks)) < epsilon
        actions = np.where(explores, sample_rows(masks, self._generator), self._online.act(seen, masks))
        self._observations, rewards, terminated, truncated, self._info = self._env.step(actions)
        self._buffer.add(observations=seen, masks=masks, actions=actions, rewards=rewards, ended=terminated | truncated)

    def _learn(self) -> Tensor:
        """One gradient step. Gives the values and the targets that it saw."""
        arrays = self._buffer.sample(self._generator)
        batch = Transitions._make(torch.as_tensor(column, device=self._device) for column in arrays)
        targets = double_q_targets(self._online, self._target, batch)
        values = self._online(batch.observations, batch.legal, batch.actions)
        loss = nn.functional.mse_loss(values, targets)
        gradient = self._trained.grad
        gradient.zero_()
        loss.backward()
        gradient *= (self._settings.max_grad_norm / (gradient.norm() + 1e-6)).clamp(max=1)
        self._optimiser.step()
        self._slow.lerp_(self._trained, self._settings.tau)
        return torch.stack([values.detach(), targets])

    def weights(self) -> dict[str, Tensor]:
        return self._online.state_dict()

    @classmethod
    def make_player(
        cls, weights: dict[str, Array], observation_space: Any, action_space: Any, layers: Sequence[int]
    ) -> QNetwork:
        with torch.random.fork_rng(devices=[]):
            network = QNetwork(observation_space, action_space, layers)
        network.load_arrays(weights)
        return network

    def load_weights(self, weights: dict[str, Array]) -> None:
        self._online.load_arrays(weights)
        self._target.load_arrays(weights)

    def state_dict(self) -> dict[str, Any]:
        return {
            "online": self._online.state_dict(),
            "target": self._target.state_dict(),
            "optimiser": self._optimiser.state_dict(),
            "buffer": {name: column[: self._buffer.added] for name, column in self._buffer.columns.items()},
            "added": self._buffer.added,
            "generator": self._generator.bit_generator.state,
        }

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        self._online.load_state_dict(state["online"])
        self._target.load_state_dict(state["target"])
        self._optimiser.load_state_dict(state["optimiser"])
        self._buffer.added = int(state["added"])
        for name, column in self._buffer.columns.items():
            column[: self._buffer.added] = state["buffer"][name]
        self._generator.bit_generator.state = state["generator"]
