"""PettingZoo's two interfaces: turn by turn (AEC), and all seats at once (Parallel)."""

import functools
from collections.abc import Mapping
from typing import Any

import gymnasium
import numpy as np
import pettingzoo

from .._core import planning
from .._core.batch import GameBatch, ResetNeeded
from .._core.driver import OFFENDER_ROWS, TERMINATED_ROW, TRUNCATED_ROW
from .._core.registry import find_game, module_name
from .._input.arrays import read_action
from .._input.checks import choose, quoted
from .._input.errors import InputError
from .._jit.compiling import Array, bound_to
from .render import METADATA
from .single import EPISODE_OVER, OneGame

Observation = dict[str, Array]


class _Info(dict[str, Any]):
    """Reads "illegal_action" as False while it is absent. TorchRL's wrapper fails on any key beside the mask."""

    __slots__ = ()

    def __missing__(self, key: str) -> bool:
        if key != "illegal_action":
            raise KeyError(key)
        return False


def _info(mask: Array, offended: object) -> _Info:
    return _Info(action_mask=mask, illegal_action=True) if offended else _Info(action_mask=mask)


class _Agents(OneGame):
    agents: list[str]

    def __init__(
        self,
        game: str,
        *,
        reward: str | None = None,
        on_illegal: str = "forfeit",
        render_mode: str | None = None,
        **rules: Any,
    ) -> None:
        found = find_game(game)
        checked = found.read_rules(rules, beside=_Agents.__init__)
        batch = GameBatch(found, checked, reward=reward, on_illegal=on_illegal, every_seat=True)
        self._use_batch(batch, render_mode)
        self.metadata = {**METADATA, "name": module_name(found.name), "is_parallelizable": found.simultaneous}
        self.possible_agents = [f"player_{seat}" for seat in range(checked.players)]
        self.agents = []
        self._empty_mask = np.zeros_like(self._mask)
        self._nothing_paid = bytes(self._out.rewards.nbytes)
        self._masks = np.zeros((checked.players, batch.action_count), np.int8)  # of each seat, where all move at once
        self._shows_early_masks = found.simultaneous and checked.players > 1
        self._no_rewards = dict.fromkeys(self.possible_agents, 0.0)
        self.state_space = batch.observation_space()
        self.action_spaces: dict[str, Any] = {}
        self.observation_spaces: dict[str, Any] = {}
        for agent in self.possible_agents:
            self.action_spaces[agent] = gymnasium.spaces.Discrete(batch.action_count)
            mask_space = gymnasium.spaces.Box(0, 1, (batch.action_count,), np.int8)
            self.observation_spaces[agent] = gymnasium.spaces.Dict(
                {"observation": batch.observation_space(), "action_mask": mask_space}
            )
        self._bind()

    def observation_space(self, agent: str) -> Any:
        """Give an agent's observation space, which is the same for all."""
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Any:
        """Give an agent's action space, which is the same for all."""
        return self.action_spaces[agent]

    def state(self) -> Array:
        """Give the observation of seat 0 as the global state. No seat knows more than another."""
        return self._seen_from(0)

    def _seen_from(self, seat: int) -> Array:
        self._batch.require_start()
        observations = np.empty_like(self._out.observations)
        planning.observe_all(self._batch.all_params, self._batch.states, np.array([seat]), observations)
        return observations.reshape(-1)

    def _bind(self) -> None:
        """Prepare what each step would otherwise work out again. None of it survives a copy."""
        batch = self._batch
        agents = list(enumerate(self.possible_agents))

        def mask(seat: int, to_move: int) -> Array:
            if seat == to_move:
                return self._mask
            if seat > to_move and self._shows_early_masks:
                return np.asarray(self._masks[seat])
            return self._empty_mask

        # For each seat that may be to move: each agent, with the array that holds its mask then.
        self._masks_shown = [[(agent, mask(seat, to_move)) for seat, agent in agents] for to_move, _ in agents]
        if batch.game.simultaneous:
            arguments = (batch.all_params, batch.states, self._masks)
            self._mask_each_seat = functools.partial(bound_to(planning.mask_each_seat, *arguments), *arguments)

    def __getstate__(self) -> dict[str, Any]:
        rebuilt = ("_mask_each_seat", "_masks_shown")
        return {name: value for name, value in super().__getstate__().items() if name not in rebuilt}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self._masks = np.array(self._masks)
        self._bind()

    def _require_agents(self) -> None:
        self._batch.require_start()
        if not self.agents:
            raise ResetNeeded(EPISODE_OVER)


class AECEnv(_Agents, pettingzoo.AECEnv):  # type: ignore[misc]
    """The PettingZoo env that a game module's `env` gives. The agents move one at a time.

    An observation is a dict of `observation` and `action_mask`. The mask of a waiting or finished agent is empty,
    except that a tile player who has still to place in this round sees its own.
    """

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """Begin an episode. `seed` and `options` are as for the Gymnasium `Env`."""
        self._batch.reset(self._out, seed, options)
        self.agents = self.possible_agents.copy()
        self._cumulative_rewards = self._no_rewards.copy()
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self._skip_agent_selection = None
        self._publish()

    def step(self, action: Any) -> None:
        """Take the action of `agent_selection`. Once the game is over, each agent's action must be None."""
        if not self.agents:
            self._require_agents()
        if self._mover is None:
            if action is not None:
                raise InputError(f"the game is over for {self.agent_selection}, so its action must be None")
            self._was_dead_step(None)
            return
        self._batch.step_one(self._out, action)
        self._cumulative_rewards[self._mover] = 0.0
        self._publish()

    def observe(self, agent: str) -> Observation:
        """Give what an agent sees, as a dict of `observation` and `action_mask`."""
        if self.agents and agent == self._mover:
            return {"observation": self._observation.copy(), "action_mask": self._mask.copy()}
        known = agent if agent in self.possible_agents else choose(agent, self.possible_agents, "agent")
        seat = self.possible_agents.index(known)
        observation = self._seen_from(seat)
        still_to_place = self._mover is not None and seat > self._out.seats.item()
        return {
            "observation": observation,
            "action_mask": (self._masks[seat] if still_to_place else self._empty_mask).copy(),
        }

    def last(self, observe: bool = True) -> tuple[Observation | None, float, bool, bool, dict[str, Any]]:
        """Give the observation, summed reward, termination, truncation and info of `agent_selection`."""
        if not self.agents:
            self._require_agents()
        agent = self.agent_selection
        seen = self.observe(agent) if observe else None
        reward = self._cumulative_rewards[agent]
        return seen, reward, self.terminations[agent], self.truncations[agent], self.infos[agent]

    def action_masks(self) -> Array:
        """Give a bool for each action that says whether `agent_selection` may take it."""
        self._require_agents()
        return self.observe(self.agent_selection)["action_mask"].view(bool)

    def _publish(self) -> None:
        out = self._out
        agents = self.agents
        flags = out.flags.tobytes()
        to_move = out.seats.item()
        mover = agents[to_move]
        self.agent_selection = mover
        self._mover: str | None = mover
        self.rewards = self._no_rewards.copy()
        self.infos = {}
        if out.rewards.tobytes() != self._nothing_paid:
            for agent, reward in zip(agents, out.rewards.tolist()[0], strict=True):
                self.rewards[agent] = reward
                self._cumulative_rewards[agent] += reward
        if flags[TERMINATED_ROW] or flags[TRUNCATED_ROW]:
            self._mover = None
            self.terminations = dict.fromkeys(agents, bool(flags[TERMINATED_ROW]))
            self.truncations = dict.fromkeys(agents, bool(flags[TRUNCATED_ROW]))
            for agent, offended in zip(agents, flags[OFFENDER_ROWS:], strict=True):
                self.infos[agent] = _info(self._empty_mask.copy(), offended)
        else:
            # Where all move at once, a seat that is still to move this round sees its mask, for aec_to_parallel.
            if self._shows_early_masks and not to_move:
                self._mask_each_seat()
            for agent, mask in self._masks_shown[to_move]:
                self.infos[agent] = info = _Info()
                info["action_mask"] = mask.copy()
        if self.render_mode == "human":
            self._show()


class ParallelEnv(_Agents, pettingzoo.ParallelEnv):  # type: ignore[misc]
    """The PettingZoo env that `mysterious_dungeons_v0.parallel_env` gives. All agents move at once.

    An observation is a dict of `observation` and `action_mask`.
    """

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, Any]:
        """Begin an episode, and give the observations and infos. The arguments are as for the Gymnasium `Env`."""
        self._batch.reset(self._out, seed, options)
        self.agents = self.possible_agents.copy()
        return self._publish()

    def step(self, actions: Mapping[str, Any]) -> tuple[Any, Any, Any, Any, Any]:
        """Play one round, from a dict with an action for each agent.

        Returns:
            The observations, rewards, terminations, truncations and infos. Each is a dict by agent.
        """
        self._require_agents()
        batch = self._batch
        out = self._out
        agents = self.agents
        if not isinstance(actions, Mapping) or actions.keys() != set(agents):
            raise InputError(f"actions must be a dict with one action for each of {agents}, not {quoted(actions)}")
        chosen = [read_action(actions[agent], batch.action_count) for agent in agents]
        illegal = [seat for seat, action in enumerate(chosen) if not self._masks[seat, action]]
        if illegal and batch.on_illegal == "raise":
            seat = illegal[0]
            params, state = batch.records(0)
            state["to_move"] = seat
            raise InputError(f"{agents[seat]}: {batch.game.refusal(params, state, chosen[seat])}")
        if batch.on_illegal == "forfeit":  # the first offender ends the game, so the others are marked beforehand
            batch.states["offenders"] = sum(1 << seat for seat in illegal)
        for action in chosen:
            batch.step_one(out, action)
            terminated, truncated = out.flags[:OFFENDER_ROWS, 0].tolist()
            if terminated or truncated:
                self.agents = []
                break
        observations, infos = self._publish()
        rewards = dict(zip(agents, out.rewards[0].tolist(), strict=True))
        return observations, rewards, dict.fromkeys(agents, terminated), dict.fromkeys(agents, truncated), infos

    def action_masks(self) -> Array:
        """Give a bool for each seat and action that says whether it is legal."""
        self._batch.require_start()
        return self._masks.astype(bool)

    def _publish(self) -> tuple[dict[str, Observation], dict[str, _Info]]:
        self._mask_each_seat()
        observations = {}
        infos = {}
        for seat, (agent, mask) in enumerate(zip(self.possible_agents, self._masks, strict=True)):
            observations[agent] = {"observation": self._seen_from(seat), "action_mask": mask.copy()}
            infos[agent] = _info(mask.copy(), self._out.flags[OFFENDER_ROWS + seat, 0])
        if self.render_mode == "human":
            self._show()
        return observations, infos
