"""OpenSpiel's bots, policies and learning agents as our players."""

from typing import Any

import numpy as np

from dungeon_envs._api import (
    Array,
    BuiltInPlayer,
    Game,
    Rules,
    find_game,
    openspiel_game,
    position_from,
    require,
    shown,
)

from .._players.base import Sampling, observation_size


class _Borrowed(BuiltInPlayer):
    """Each position is rebuilt from its observation, so it has no history, and no rival's hidden move."""

    def __init__(self, theirs: Any, game: Game[Any], rules: Rules) -> None:
        self.name, self.game = type(theirs).__name__, game
        self._theirs, self._size = theirs, observation_size(game, rules)
        self._spiel_game, self._players = openspiel_game(game, rules), rules.players

    def check_fits(self, game: Game[Any], rules: Rules) -> None:
        if (game, observation_size(game, rules)) != (self.game, self._size):
            raise ValueError(
                f'the player "{self.name}" is for another game or size. Give from_openspiel the same rules.'
            )

    def _state(self, observation: Array, player: int = 0) -> Any:
        return self._spiel_game.state_at(position_from(self.game, observation, 0), player)

    def _own_seat(self) -> int:
        """The one that it was made for, if any. It plays every seat as that one."""
        seat = getattr(self._theirs, "player_id", 0)
        seat = seat() if callable(seat) else seat
        return seat if isinstance(seat, int) and 0 <= seat < self._players else 0


class _Policy(Sampling, _Borrowed):
    def probabilities(self, observations: Array, masks: Array) -> Array:
        seat, chances = min(getattr(self._theirs, "player_ids", None) or [0]), np.zeros(np.shape(masks))
        for row, observation in zip(chances, observations, strict=True):
            state = self._state(observation, seat)
            if not state.is_terminal():
                for action, chance in self._theirs.action_probabilities(state).items():
                    row[action] = chance
        chances *= masks
        chances += masks * ~chances.any(axis=1, keepdims=True)  # where the mask rules out all that it would play
        return np.asarray(chances / chances.sum(axis=1, keepdims=True))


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
            state = next((one for one in states if self._theirs.get_policy(one)), None)
        if state is None:
            raise ValueError(f"it was made for a seat that players={self._players} does not have")
        return int(self._theirs.step(state))


class _Agent(_Borrowed):
    def act(self, observations: Array, masks: Array) -> Array:
        from open_spiel.python.rl_environment import StepType, TimeStep

        seat, seats, actions = self._own_seat(), self._players, []
        for observation, mask in zip(observations, masks, strict=True):
            seen = {"info_state": [observation.tolist()] * seats, "current_player": seat}
            seen["legal_actions"] = [np.flatnonzero(mask).tolist()] * seats
            step = TimeStep(seen, [0.0] * seats, [1.0] * seats, StepType.MID)
            actions.append(int(self._theirs.step(step, is_evaluation=True).action))
        return np.array(actions)


def from_openspiel(bot_or_policy: Any, game: str, **rules: Any) -> Any:
    """A player from a bot such as MCTS, a policy, or a learning agent such as DQN, which was made for these rules.

    It is asked about positions in any order and without their history, so it must go by the position alone.
    """
    require("openspiel", "from_openspiel")
    from open_spiel.python import policy, rl_agent

    found = find_game(game)
    checked = found.read_rules(rules)
    if isinstance(bot_or_policy, policy.TabularPolicy):
        raise ValueError("a tabular policy is keyed by whole histories, and a player sees only the position")
    if isinstance(bot_or_policy, rl_agent.AbstractAgent):
        return _Agent(bot_or_policy, found, checked)
    if callable(getattr(bot_or_policy, "action_probabilities", None)) and not isinstance(bot_or_policy, type):
        player = _Policy(bot_or_policy, found, checked)
        player.seed(0)
        return player
    if callable(getattr(bot_or_policy, "step", None)) and not isinstance(bot_or_policy, type):
        return _Bot(bot_or_policy, found, checked)
    raise TypeError(f"{shown(bot_or_policy)} is not a bot, a policy or an agent of OpenSpiel")
