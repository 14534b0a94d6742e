"""`afterstate-td`. A move is worth its reward plus the value of its afterstate, which is learnt by TD(λ).

It knows no game, and uses only what any learner that plans is given.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch

from dungeon_envs._api import Array, require_memory

from ..._common.sampling import sample_rows
from .incremental import graph_of
from .network import ValueNetwork
from .player import ME, AfterstatePlayer, best_values
from .settings import AfterstateSettings


class Step(NamedTuple):
    """A row for each game. In a rollout, each has the steps as one more axis before that."""

    best: Array  # the value of the best move
    chosen: Array  # the value of the afterstate of the move that was played
    later_reward: Array  # what chance and the rivals paid after that move
    ended: Array
    in_play: Array  # whether the game went on from the afterstate


def lambda_returns(steps: Step, last_best: Array, td_lambda: float) -> Array:
    """Each afterstate's target: the next position's best value, plus λ times the error of the next afterstate.

    Since it starts from the best move and not the played one, random moves do not drag it down.
    """
    targets = np.empty_like(steps.best)
    ahead = last_best
    for step in reversed(range(len(targets))):
        targets[step] = steps.later_reward[step] + ~steps.ended[step] * ahead
        ahead = steps.best[step] + td_lambda * (targets[step] - steps.chosen[step])
    return targets


class AfterstateTD:
    uses_simulator = True

    def __init__(self, env: Any, seed: int, device: str, simulator: Any, **settings: Any) -> None:
        self._env = env
        self._device = device
        self._simulator = simulator
        self._settings = AfterstateSettings(**settings)
        self._generator = np.random.default_rng(seed)
        shape = simulator.space.shape
        steps = env.num_envs * self._settings.rollout_steps
        require_memory(
            12.0 * steps * np.prod(shape), f"a rollout of {steps:,} steps", "Lower num_envs or rollout_steps."
        )
        self._network = ValueNetwork(shape, self._settings.convolutions, self._settings.layers).to(device)
        self._optimiser = torch.optim.Adam(self._network.parameters(), fused=True)
        self._observations, self._info = env.reset()

    def update(self, progress: float) -> dict[str, float]:
        settings = self._settings
        epsilon = settings.first_epsilon + progress * (settings.final_epsilon - settings.first_epsilon)
        player = AfterstatePlayer(self._simulator, graph_of(self._network, self._simulator.space.shape))
        played: list[tuple[Array, Step]] = []
        for _ in range(settings.rollout_steps):
            played.append(self._step(player, epsilon))
            if self._env.budget_is_spent:
                break
        afterstates, each_step = zip(*played, strict=True)
        steps = Step._make(map(np.array, zip(*each_step, strict=True)))
        last_best = player.values(self._observations, self._info["action_mask"])
        targets = lambda_returns(steps, last_best, settings.td_lambda)[steps.in_play]
        if not len(targets):
            return {"epsilon": epsilon}
        self._optimiser.param_groups[0]["lr"] = settings.learning_rate * (1 - progress)
        loss = self._fit(self._simulator.encode(np.concatenate(afterstates)), targets)
        explained = 1 - (targets - steps.chosen[steps.in_play]).var() / max(targets.var(), 1e-12)
        return {"epsilon": epsilon, "value_loss": loss, "explained_variance": explained}

    def _step(self, player: AfterstatePlayer, epsilon: float) -> tuple[Array, Step]:
        """Step the env. Give the observations of the afterstates that are in play, and the step's record."""
        masks = self._info["action_mask"]
        moves = player.moves(self._observations, masks)
        action_values = moves.action_values()
        explores = self._generator.random(len(masks)) < epsilon
        actions = np.where(explores, sample_rows(masks, self._generator), action_values.argmax(axis=1))
        self._observations, rewards, terminated, truncated, self._info = self._env.step(actions)

        played = moves.places[np.arange(len(masks)), actions]  # -1 in a game that ended before the first move
        move_rewards = np.append(moves.rewards, 0)[played]
        chosen = np.append(moves.values, 0)[played]
        in_play = np.append(~moves.afterstates.is_over, False)[played]
        step = Step(best_values(action_values), chosen, rewards - move_rewards, terminated | truncated, in_play)
        return moves.afterstates[played[in_play]].observations(ME), step

    def _fit(self, afterstates: Array, targets: Array) -> float:
        inputs = torch.as_tensor(afterstates, dtype=torch.float32, device=self._device)
        wanted = torch.as_tensor(targets, dtype=torch.float32, device=self._device)
        losses = []
        for _ in range(self._settings.epochs):
            order = torch.as_tensor(self._generator.permutation(len(targets)), device=self._device)
            for rows in order.tensor_split(math.ceil(len(order) / self._settings.batch_size)):
                loss = torch.nn.functional.mse_loss(self._network(inputs[rows]), wanted[rows])
                self._optimiser.zero_grad()
                loss.backward()
                self._optimiser.step()
                losses.append(loss.detach())
        if not (mean := torch.stack(losses).mean()).isfinite():
            raise FloatingPointError("the loss is NaN or infinite")
        return mean.item()

    def weights(self) -> dict[str, torch.Tensor]:
        return self._network.state_dict()

    def load_weights(self, weights: Mapping[str, Array]) -> None:
        self._network.load_arrays(weights)

    @classmethod
    def make_player(
        cls,
        weights: Mapping[str, Array],
        observation_space: Any,
        action_space: Any,
        simulator: Any,
        convolutions: Sequence[int],
        layers: Sequence[int],
        depth: int,
    ) -> AfterstatePlayer:
        with torch.random.fork_rng(devices=[]):
            network = ValueNetwork(simulator.space.shape, convolutions, layers)
        network.load_arrays(weights)
        return AfterstatePlayer(simulator, graph_of(network, simulator.space.shape), depth)

    def state_dict(self) -> dict[str, Any]:
        optimiser = self._optimiser.state_dict()
        generator = self._generator.bit_generator.state
        return {"network": self._network.state_dict(), "optimiser": optimiser, "generator": generator}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        self._network.load_state_dict(state["network"])
        self._optimiser.load_state_dict(state["optimiser"])
        self._generator.bit_generator.state = state["generator"]
