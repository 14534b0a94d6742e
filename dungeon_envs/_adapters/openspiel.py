"""Any game as a game of OpenSpiel, on top of `Position`. Seats move in turn, and rewards come at the end."""

import json
from typing import Any

import numpy as np
import pyspiel

from .._core.game import Game, Rules
from .._core.position import Position, opening
from .._core.registry import find_game

_Type = pyspiel.GameType


def spiel_name(game_name: str) -> str:
    return f"python_{game_name.replace('-', '_')}"


def _game_type(game: Game[Any], players: int, pays_outcome: bool) -> Any:
    defaults, hidden = game.rules_class(), game.simultaneous and players > 1
    return _Type(
        short_name=spiel_name(game.name),
        long_name=f"Python {game.name.replace('-', ' ').title()}",
        dynamics=_Type.Dynamics.SEQUENTIAL,
        chance_mode=_Type.ChanceMode.EXPLICIT_STOCHASTIC,
        information=_Type.Information.IMPERFECT_INFORMATION if hidden else _Type.Information.PERFECT_INFORMATION,
        utility=_Type.Utility.ZERO_SUM if pays_outcome else _Type.Utility.GENERAL_SUM,
        reward_model=_Type.RewardModel.TERMINAL,
        max_num_players=game.most_players,
        min_num_players=1,
        provides_information_state_string=True,
        provides_information_state_tensor=False,
        provides_observation_string=True,
        provides_observation_tensor=True,
        parameter_specification=defaults.as_dict(),
    )


class _Known:
    """What a state knows. OpenSpiel clones a state by a deep copy of its attributes, and this makes that quick."""

    def __init__(self, position: Position, first_seat: int = 0) -> None:
        self.position, self.first_seat = position, first_seat  # the player who has the position's seat 0

    def __deepcopy__(self, memo: Any) -> "_Known":
        return _Known(self.position.copy(), self.first_seat)


class SpielGame(pyspiel.Game):  # type: ignore[misc]
    def __init__(self, name: str, parameters: dict[str, Any] | None, hosted: Rules | None = None) -> None:
        """`hosted` rules stand in for the parameters, in a game that only hosts positions from elsewhere."""
        self.ours = game = find_game(name)
        rules = hosted or game.read_rules(parameters or {})
        if game.rules_vary(rules) and not hosted:
            raise ValueError(
                "OpenSpiel lists every outcome of chance, so it cannot take rules that change with each episode. "
                "Write one variation to a file, and name that."
            )
        (params,), self.pays_outcome = game.pack(rules), rules.players > 1
        self._opening, limits = opening(game, rules), game.limits(params)
        info = pyspiel.GameInfo(
            num_distinct_actions=game.action_count(params),
            max_chance_outcomes=limits.chance_outcomes,
            num_players=rules.players,
            min_utility=-1.0 if self.pays_outcome else float(params["worst_tally"]),
            max_utility=1.0 if self.pays_outcome else float(limits.best_tally),
            utility_sum=0.0 if self.pays_outcome else None,
            max_game_length=min(limits.decisions, 2**30 - 1),  # OpenSpiel doubles it in 32 bits
        )
        super().__init__(_game_type(game, rules.players, self.pays_outcome), info, parameters or {})

    def new_initial_state(self) -> "SpielState":
        return SpielState(self, _Known(self._opening.copy()))

    def state_at(self, position: Position, first_seat: int = 0) -> "SpielState":
        """A state with no history."""
        return SpielState(self, _Known(position, first_seat))

    def max_chance_nodes_in_history(self) -> int:
        return int(self.max_game_length())

    def make_py_observer(self, iig_obs_type: Any = None, params: Any = None) -> "_Observer":
        if params:
            raise ValueError(f"observations take no parameters, but got {params}")
        return _Observer(len(self._opening.observation()), getattr(iig_obs_type, "perfect_recall", False))


class SpielState(pyspiel.State):  # type: ignore[misc]
    """A chance outcome that is a number keeps it as its action. Any other has its place in `chance_outcomes`."""

    def __init__(self, game: SpielGame, known: _Known) -> None:
        super().__init__(game)
        self.known = known

    def seat_of(self, player: int) -> int:
        return (player - self.known.first_seat) % self.known.position.players

    def current_player(self) -> int:
        position = self.known.position
        if position.is_over or position.is_chance:
            return int(pyspiel.PlayerId.TERMINAL if position.is_over else pyspiel.PlayerId.CHANCE)
        return (position.to_move + self.known.first_seat) % position.players

    def is_terminal(self) -> bool:
        return self.known.position.is_over

    def _legal_actions(self, player: int) -> list[int]:
        return self.known.position.legal_actions()

    def chance_outcomes(self) -> list[tuple[int, float]]:
        outcomes = enumerate(self.known.position.chance_outcomes())
        return [(name if isinstance(name, int) else place, chance) for place, (name, chance) in outcomes]

    def _outcome(self, action: int) -> Any:
        outcomes = self.known.position.chance_outcomes()
        is_a_place = outcomes and not isinstance(outcomes[0][0], int) and 0 <= action < len(outcomes)
        return outcomes[action][0] if is_a_place else action

    def _apply_action(self, action: int) -> None:
        position = self.known.position
        if position.is_chance:
            position.force(self._outcome(action))
        else:
            position.play(action)

    def _action_to_string(self, player: int, action: int) -> str:
        if player == pyspiel.PlayerId.CHANCE:
            return f"chance: {self._outcome(action)}"
        return self.known.position.describe(action)

    def returns(self) -> list[float]:
        position = self.known.position
        by_seat = position.returns() if position.is_over else [0.0] * position.players
        return [by_seat[self.seat_of(player)] for player in range(position.players)]

    def unseen_moves(self) -> int:
        """How many of the last actions are this round's, which only their own players have seen."""
        position = self.known.position
        return position.to_move if self.get_game().ours.simultaneous and not position.is_over else 0

    def history_seen_by(self, player: int) -> list[int | None]:
        events = self.full_history()
        first_unseen = len(events) - self.unseen_moves()
        return [
            None if place >= first_unseen and event.player != player else event.action
            for place, event in enumerate(events)
        ]

    def resample_from_infostate(self, player: int, sampler: Any) -> Any:
        """A state that looks the same to `player`, as information-set search needs."""
        history = self.history_seen_by(player)
        state = self.get_game().new_initial_state() if None in history else self.clone()
        for action in history if None in history else ():
            legal = state.legal_actions()
            state.apply_action(legal[int(sampler() * len(legal))] if action is None else action)
        return state

    def public_words(self) -> str:
        """With rivals, the count of turns is left out, as in OpenSpiel's Pig, so that positions come again."""
        position = self.known.position
        view = position.view()
        if position.players > 1:
            view.pop("turns", None)
        return json.dumps(view | {"to_move": position.to_move, "chance": position.is_chance})

    def __str__(self) -> str:
        unseen = self.unseen_moves()
        return self.public_words() + (f" unseen moves: {self.history()[-unseen:]}" if unseen else "")


class _Observer:
    """The tensor is the envs' observation. With perfect recall there is only a string."""

    def __init__(self, size: int, perfect_recall: bool) -> None:
        self._perfect_recall = perfect_recall
        self.tensor = None if perfect_recall else np.zeros(size, np.float32)
        self.dict = {} if perfect_recall else {"observation": self.tensor}

    def set_from(self, state: SpielState, player: int) -> None:
        if self.tensor is not None:
            self.tensor[:] = state.known.position.observation(state.seat_of(player))

    def string_from(self, state: SpielState, player: int) -> str:
        words = json.dumps(state.history_seen_by(player)) if self._perfect_recall else state.public_words()
        return f"player {player}: {words}"


def register(name: str) -> None:
    """OpenSpiel keeps the factory until after Python has shut down, which only a class survives."""

    class Registered(SpielGame):
        def __init__(self, parameters: dict[str, Any] | None = None) -> None:
            super().__init__(name, parameters)

        def __reduce__(self) -> Any:
            return load_game, (name, self.get_parameters())

    game = find_game(name)
    players = game.rules_class().players
    pyspiel.register_game(_game_type(game, players, players > 1), Registered)


def load_game(name: str, parameters: dict[str, Any]) -> SpielGame:
    if spiel_name(name) not in pyspiel.registered_names():
        register(name)
    game: SpielGame = pyspiel.load_game(spiel_name(name), parameters)
    return game
