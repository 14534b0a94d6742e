"""OpenSpiel's bots, policies and learning agents as our players."""

import contextlib
import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from dungeon_envs._api import (
    Array,
    BuiltInPlayer,
    Game,
    InputError,
    InputTypeError,
    Rules,
    consult,
    find_game,
    opening,
    openspiel_game,
    position_from,
    quoted,
    require,
)

from .._players.base import Sampling, observation_size


def _ask(method: Callable[[Any], Any], state: Any) -> Any:
    """Where a lookup misses, some policies fail and others play at random. Both get the true reason."""
    try:
        return method(state)
    finally:
        if state.was_looked_up_by_history():
            raise InputError("it is keyed by whole histories, and a player sees only the position")


def _within(masks: Array, probabilities: Array) -> Array:
    legal = probabilities * masks
    is_ruled_out = ~legal.any(axis=1, keepdims=True)  # all that it would play, and so it plays any legal action
    legal = np.where(is_ruled_out, masks, legal)
    return np.asarray(legal / legal.sum(axis=1, keepdims=True))


class _Borrowed(BuiltInPlayer):
    """Each position is rebuilt from its observation, so it has no history, and no rival's hidden move."""

    def __init__(self, theirs: Any, game: Game[Any], rules: Rules) -> None:
        self.name = type(theirs).__name__
        self.game = game
        self._theirs = theirs
        self._size = observation_size(game, rules)
        self._spiel_game = openspiel_game(game, rules)
        self._players = rules.players

    def check_fits(self, game: Game[Any], rules: Rules) -> None:
        if (game, observation_size(game, rules)) != (self.game, self._size):
            raise InputError(
                f'the player "{self.name}" is for another game or size. Give from_openspiel the same rules.'
            )

    def _state(self, observation: Array, player: int = 0) -> Any:
        return self._spiel_game.state_at(position_from(self.game, observation, 0), player)

    def _own_seat(self) -> int:
        """The one that it was made for, if any. It plays every seat as that one."""
        seat = getattr(self._theirs, "player_id", 0)
        if callable(seat):
            seat = seat()
        return seat if isinstance(seat, int) and 0 <= seat < self._players else 0


class _Policy(Sampling, _Borrowed):
    def probabilities(self, observations: Array, masks: Array) -> Array:
        seat = min(getattr(self._theirs, "player_ids", None) or [0])
        probabilities = np.zeros(np.shape(masks))
        for row, observation in zip(probabilities, observations, strict=True):
            state = self._state(observation, seat)
            if not state.is_terminal():
                for action, probability in _ask(self._theirs.action_probabilities, state).items():
                    row[action] = probability
        return _within(masks, probabilities)


class _Bot(_Borrowed):
    def act(self, observations: Array, masks: Array) -> Array:
        return np.array([self._step(observation) for observation in observations])

    def _step(self, observation: Array) -> int:
        state = self._state(observation, self._own_seat())
        if state.is_terminal():
            return 0
        # A bot written in C++ does not tell its seat, and crashes when it is not its turn. It then has no policy.
        is_native = type(self._theirs).__module__ == "pyspiel" and self._theirs.provides_policy()
        if is_native:
            states = (self._state(observation, seat) for seat in range(self._players))
            state = next((one for one in states if _ask(self._theirs.get_policy, one)), None)
        if state is None:
            raise InputError(f"it was made for a seat that players={self._players} does not have")
        return int(_ask(self._theirs.step, state))


class _Agent(_Borrowed):
    def act(self, observations: Array, masks: Array) -> Array:
        return np.array([int(output.action) for output in self.step_outputs(observations, masks)])

    def step_outputs(self, observations: Array, masks: Array) -> list[Any]:
        agent = self._theirs
        steps = list(map(self._time_step, observations, masks))
        if hasattr(agent, "num_envs"):  # PPO takes a list of steps, and answers with tensors on its own device
            return [one._replace(probs=one.probs.tolist()) for one in agent.step(steps, is_evaluation=True)]
        with self._average_policy():
            return [agent.step(step, is_evaluation=True) for step in steps]

    def _average_policy(self) -> Any:
        """NFSP draws a mode for each episode of training, but what it has learnt is its average policy."""
        if not hasattr(self._theirs, "temp_mode_as"):
            return contextlib.nullcontext()
        modes = type(self._theirs._mode)  # noqa: SLF001 (its torch and JAX versions each have an enum of their own)
        return self._theirs.temp_mode_as(modes.AVERAGE_POLICY)

    def _time_step(self, observation: Array, mask: Array) -> Any:
        from open_spiel.python.rl_environment import StepType, TimeStep

        seats = self._players
        seen = {"info_state": [observation.tolist()] * seats, "current_player": self._own_seat()}
        seen["legal_actions"] = [np.flatnonzero(mask).tolist()] * seats
        return TimeStep(seen, [0.0] * seats, [1.0] * seats, StepType.MID)


class _SamplingAgent(Sampling, _Agent):
    def probabilities(self, observations: Array, masks: Array) -> Array:
        return _within(masks, np.array([output.probs for output in self.step_outputs(observations, masks)], float))


def _first_decision(game: Game[Any], rules: Rules) -> tuple[Array, Array]:
    """Observations and masks of one row, to try a player on."""
    position = opening(game, rules).draw()
    return position.observation()[None], position.action_mask()[None]


def _policy_player(policy: Any, game: Game[Any], rules: Rules) -> _Policy:
    player = _Policy(policy, game, rules)
    player.seed(0)
    consult(player, "probabilities", *_first_decision(game, rules))  # refuses one that is keyed by histories
    return player


def _agent_player(agent: Any, game: Game[Any], rules: Rules) -> _Agent:
    from open_spiel.python.algorithms.mcts_agent import MCTSAgent

    if isinstance(agent, MCTSAgent):
        raise InputError("an MCTSAgent needs the env's serialized state. Give from_openspiel its bot instead.")
    if getattr(agent, "_centralized", False) and rules.players > 1:
        raise InputError("a centralized agent is keyed by every seat's observation, and a player sees only its own")
    player = _Agent(agent, game, rules)
    observations, masks = _first_decision(game, rules)
    (output,) = consult(player, "step_outputs", observations, masks)
    if np.shape(getattr(output, "probs", [])) != masks[0].shape:
        return player
    sampling = _SamplingAgent(agent, game, rules)
    sampling.seed(0)
    return sampling


def _has_method(theirs: Any, name: str) -> bool:
    return callable(getattr(theirs, name, None)) and not isinstance(theirs, type)


def _is_agent(theirs: Any) -> bool:
    """Some agents, such as PPO, do not derive from OpenSpiel's base class. A bot's `step` takes only a state."""
    from open_spiel.python.rl_agent import AbstractAgent

    if isinstance(theirs, AbstractAgent):
        return True
    step = getattr(type(theirs), "step", None)
    return inspect.isfunction(step) and "is_evaluation" in inspect.signature(step).parameters


def from_openspiel(bot_or_policy: Any, game: str, **rules: Any) -> Any:
    """Make a player from one of OpenSpiel's bots, policies or learning agents.

    The player rebuilds each position from an observation, without its history. An agent's `probs` become the player's
    `probabilities`, so exact evaluation and sampling measure the same policy. NFSP plays its average policy.

    Args:
        bot_or_policy: A bot such as `mcts.MCTSBot`, a policy, or an agent such as DQN, NFSP or PPO.
        game: The game's name or env id.
        **rules: The rule options that it was made for.

    Returns:
        A `Player`.

    Raises:
        ValueError: It looks positions up by their history or information-state string, as a `TabularPolicy` and CFR's
            average policy do. A bot that does so is refused at its first move. Also refused are an `MCTSAgent`, a
            centralized `QLearner` with rivals, and the C++ searches `pyspiel.MCTSBot` and `pyspiel.ISMCTSBot`.
        TypeError: It is not a bot, a policy or an agent.
    """
    require("openspiel", "from_openspiel")
    import pyspiel

    found = find_game(game)
    checked = found.read_rules(rules)
    for native, module in ((pyspiel.MCTSBot, "mcts"), (pyspiel.ISMCTSBot, "ismcts")):
        if isinstance(bot_or_policy, native):
            raise InputError(
                f"pyspiel.{native.__name__} is written in C++, and crashes on games that are written in Python. "
                f"Use open_spiel.python.algorithms.{module}.{native.__name__} instead."
            )
    if _is_agent(bot_or_policy):
        return _agent_player(bot_or_policy, found, checked)
    if _has_method(bot_or_policy, "action_probabilities"):
        return _policy_player(bot_or_policy, found, checked)
    if _has_method(bot_or_policy, "step"):
        return _Bot(bot_or_policy, found, checked)
    raise InputTypeError(f"{quoted(bot_or_policy)} is not a bot, a policy or an agent of OpenSpiel")
