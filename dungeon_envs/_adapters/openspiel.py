"""Any game as a game of OpenSpiel, on top of `Position`. Seats move in turn, and rewards come at the end."""

import json
from collections.abc import Container
from typing import Any

import numpy as np
import pyspiel

from .._core.game import Game, Rules
from .._core.position import Position, opening
from .._core.registry import find_game
from .._input.errors import InputError

_Type = pyspiel.GameType
_Private = pyspiel.PrivateInfoType


def spiel_name(game_name: str) -> str:
    return f"python_{game_name.replace('-', '_')}"


def _game_type(game: Game[Any], players: int, pays_outcome: bool) -> Any:
    defaults = game.rules_class()
    hidden = game.simultaneous and players > 1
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
        self.position = position
        self.first_seat = first_seat  # the player who has the position's seat 0
        self.was_copied = False

    def __deepcopy__(self, memo: Any) -> "_Known":
        self.was_copied = True
        return _Known(self.position.copy(), self.first_seat)


class SpielGame(pyspiel.Game):  # type: ignore[misc]
    def __init__(self, name: str, parameters: dict[str, Any] | None, hosted: Rules | None = None) -> None:
        """`hosted` rules stand in for the parameters, in a game that only hosts positions from elsewhere."""
        self.ours = game = find_game(name)
        rules = hosted or game.read_rules(parameters or {})
        if game.rules_vary(rules) and not hosted:
            raise InputError(
                "OpenSpiel lists every outcome of chance, so it cannot take rules that change with each episode. "
                "Write one variation to a file, and name that."
            )
        (params,) = game.pack(rules)
        self.pays_outcome = rules.players > 1
        self._opening = opening(game, rules)
        limits = game.limits(params)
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

    def state_at(self, position: Position, first_seat: int = 0) -> "_RebuiltState":
        return _RebuiltState(self, _Known(position, first_seat))

    def max_chance_nodes_in_history(self) -> int:
        return int(self.max_game_length())

    def make_py_observer(self, iig_obs_type: Any = None, params: Any = None) -> "_Observer":
        if isinstance(iig_obs_type, dict):  # where no type is named, OpenSpiel's C++ passes the parameters first
            iig_obs_type, params = None, iig_obs_type
        if params:
            raise InputError(f"observations take no parameters, but got {params}")
        kind = iig_obs_type or pyspiel.IIGObservationType(perfect_recall=False)
        return _Observer(len(self._opening.observation()), kind)


class SpielState(pyspiel.State):  # type: ignore[misc]
    """A chance outcome that is a number keeps it as its action. Any other has its place in `chance_outcomes`."""

    def __init__(self, game: SpielGame, known: _Known) -> None:
        super().__init__(game)
        self.known = known

    def seat_of(self, player: int) -> int:
        return (player - self.known.first_seat) % self.known.position.players

    def current_player(self) -> int:
        position = self.known.position
        if position.is_over:
            return int(pyspiel.PlayerId.TERMINAL)
        if position.is_chance:
            return int(pyspiel.PlayerId.CHANCE)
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

    def history_seen_by(self, players: Container[int]) -> list[int | None]:
        events = self.full_history()
        first_unseen = len(events) - self.unseen_moves()
        return [
            None if place >= first_unseen and event.player not in players else event.action
            for place, event in enumerate(events)
        ]

    def resample_from_infostate(self, player: int, sampler: Any) -> Any:
        """A state that looks the same to `player`, as information-set search needs."""
        history = self.history_seen_by([player])
        if None not in history:
            return self.clone()
        state = self.get_game().new_initial_state()
        for action in history:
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


class _RebuiltState(SpielState):
    """A state with no history, which notes who asks for one. An information state asks too, also from C++."""

    _history_was_read = False

    def history(self) -> Any:
        self._history_was_read = True
        return super().history()

    def full_history(self) -> Any:
        self._history_was_read = True
        return super().full_history()

    def history_str(self) -> Any:
        self._history_was_read = True
        return super().history_str()

    def was_looked_up_by_history(self) -> bool:
        """A search reads histories too, but only to tell apart the copies that it plays on from here."""
        return self._history_was_read and not self.known.was_copied


class _Observer:
    """The tensor is the envs' observation, all of which is public. With perfect recall there is only a string.

    The only private facts are this round's placements.
    """

    def __init__(self, size: int, kind: Any) -> None:
        self._recalls = kind.perfect_recall
        self._public = kind.public_info
        self._private = kind.private_info
        self.tensor = np.zeros(size, np.float32) if self._public and not self._recalls else None
        self.dict = {} if self.tensor is None else {"observation": self.tensor}

    def set_from(self, state: SpielState, player: int) -> None:
        viewer = player if self._private == _Private.SINGLE_PLAYER else 0  # the other kinds are the same for all
        if self.tensor is not None:
            self.tensor[:] = state.known.position.observation(state.seat_of(viewer))

    def string_from(self, state: SpielState, player: int) -> str:
        if self._private == _Private.SINGLE_PLAYER:
            return f"player {player}: {self._words(state, [player])}"
        return self._words(state, range(state.num_players()) if self._private == _Private.ALL_PLAYERS else [])

    def _words(self, state: SpielState, players: Container[int]) -> str:
        """With the hidden moves of `players`."""
        if not self._public:
            unseen = state.unseen_moves()
            return json.dumps(state.history_seen_by(players)[-unseen:] if unseen else [])
        if self._recalls:
            return json.dumps(state.history_seen_by(players))
        return str(state) if self._private == _Private.ALL_PLAYERS else state.public_words()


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
