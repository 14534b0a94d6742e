"""Dungeon Dice, as the adapters see it."""

import functools
from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np

from ..._core import planning
from ..._core.contract import DECIDING, FINISHED
from ..._core.game import Game, Limits, Metric
from ..._input.arrays import whole_numbers
from ..._input.errors import InputError
from ..._jit.compiling import Array, Record, entry
from . import observation as seen
from . import scripted, words  # noqa: F401 (importing `scripted` registers its kernel)
from .chance import challenge_outcomes, roll_outcomes
from .options import DiceRules
from .rules import at_stake
from .state import (
    ACTIONS,
    ALL_TOOLS,
    CHALLENGE_WON,
    CHALLENGING,
    DICE,
    FACES,
    KEEPING,
    MAX_SEATS,
    MAX_TURNS,
    PARAMS,
    STATE,
)


@entry
def _at_stake(states: Array) -> int:
    return at_stake(states[0])


@functools.lru_cache(64)
def _packed(rules: DiceRules) -> bytes:
    return GAME.pack(rules).tobytes()


class DungeonDice(Game[DiceRules]):
    name = "dungeon-dice"
    env_id = "DungeonDice-v0"
    rules_class = DiceRules
    state_dtype = STATE
    tally = Metric("turns", "turns to escape", digits=3, sign=-1, endless="may never escape")
    most_players = MAX_SEATS
    script_option = "dice"
    rules_size = seen.PHASE

    def pack(self, rules: DiceRules) -> Array:
        all_params = np.zeros(1, PARAMS)
        for name in ("players", "goal", "challenge_cards", "max_turns", "hot_dice"):
            all_params[name] = getattr(rules, name)
        all_params["worst_tally"] = -rules.max_turns
        all_params["forced_keeps"] = rules.keeps == "forced"
        all_params["every_guard"] = rules.guards == "every"
        return all_params

    def pack_observed(self, observation: Array) -> Array:
        return np.frombuffer(bytearray(_packed(self.observed_rules(observation))), PARAMS)

    def observed_rules(self, observation: Array) -> DiceRules:
        try:
            return _stated_rules(len(observation), *observation[: self.rules_size].tolist())
        except ValueError:
            raise self.not_an_observation() from None

    def action_count(self, params: Record) -> int:
        return ACTIONS

    def observation_size(self, params: Record) -> int:
        return seen.SEATS + int(params["players"]) * seen.SEAT_SIZE

    def observation_bounds(self, params: Record) -> tuple[Array, Array]:
        high = np.ones(self.observation_size(params), np.float32)
        high[seen.WALL : seen.AT_STAKE] = DICE
        return np.zeros_like(high), high

    def index_limits(self, params: Record) -> dict[str, int]:
        return {
            "target": int(params["players"]) - 1,
            "matching": ALL_TOOLS,
            "phase": CHALLENGE_WON,
            "wall": DICE,
            "roll": DICE,
            "cards": 2**30,
            "carried": 2**30,
        }

    def limits(self, params: Record) -> Limits:
        """A turn has a step for each die, or for each challenge. With hot dice, only luck ends it."""
        in_a_turn = 10**9 if params["hot_dice"] else 1 + max(DICE, int(params["goal"]))
        return Limits(in_a_turn * int(params["max_turns"]), len(roll_outcomes(DICE)), best_tally=-1)

    def jax_rules(self, rules: DiceRules, pool: int | None) -> Any:
        from .jax_rules import DiceInJax

        if pool is not None:
            raise InputError(f"pool is for rules that change with each episode, and {self.name} has none")
        return DiceInJax(rules)

    def layout(self, params: Record) -> dict[str, Array]:
        places = np.arange(self.observation_size(params))
        seats = places[seen.SEATS :].reshape(-1, seen.SEAT_SIZE)
        return {
            "goal": places[seen.GOAL],
            "challenge_cards": places[seen.CHALLENGE_CARDS],
            "forced_keeps": places[seen.FORCED_KEEPS],
            "every_guard": places[seen.EVERY_GUARD],
            "hot_dice": places[seen.HOT_DICE],
            "phase": places[seen.PHASE : seen.WALL],
            "wall": places[seen.WALL : seen.ROLL],
            "roll": places[seen.ROLL : seen.AT_STAKE],
            "at_stake": places[seen.AT_STAKE],
            "cards": seats[:, seen.CARDS],
            "to_move": seats[:, seen.TO_MOVE],
            "challenged": seats[:, seen.CHALLENGED],
        }

    def decode(self, observations: Array, params: Record) -> dict[str, Any]:
        def whole(values: Array) -> Array:
            return np.asarray(np.rint(values), np.int64)

        seats = observations[:, seen.SEATS :].reshape(len(observations), -1, seen.SEAT_SIZE)
        phases = whole(observations[:, seen.PHASE : seen.WALL] @ [1, 2, 3]).clip(0, 3)
        phases[(phases == 0) & seats[..., seen.TO_MOVE].any(axis=1)] = 4
        return {
            "goal": whole(observations[:, seen.GOAL] * seen.CARD_SCALE),
            "challenge_cards": whole(observations[:, seen.CHALLENGE_CARDS] * seen.CARD_SCALE),
            "forced_keeps": observations[:, seen.FORCED_KEEPS] > 0,
            "every_guard": observations[:, seen.EVERY_GUARD] > 0,
            "hot_dice": observations[:, seen.HOT_DICE] > 0,
            "phase": np.array(["over", "start", "keep", "challenge", "chance"])[phases],
            "wall": whole(observations[:, seen.WALL : seen.ROLL]),
            "roll": whole(observations[:, seen.ROLL : seen.AT_STAKE]),
            "at_stake": whole(observations[:, seen.AT_STAKE] * params["goal"]),
            "cards": whole(seats[..., seen.CARDS] * params["goal"]),
            "to_move": seats[..., seen.TO_MOVE] > 0,
            "challenged": seats[..., seen.CHALLENGED] > 0,
        }

    def read_script(self, params: Record, values: object) -> Array:
        faces = whole_numbers(values, 'the "dice" option')
        if faces.ndim != 1:
            raise InputError('the "dice" option is a flat list with one face for each die')
        wrong = (faces < 0) | (faces >= FACES)
        if wrong.any():
            place = wrong.argmax()
            raise InputError(f"dice[{place}] is {faces[place]}, but a die's faces are 0 to 5 (5 is the guard)")
        return faces.astype(np.int16)

    def chance_outcomes(self, params: Record, state: Record) -> Mapping[int, tuple[Hashable, float]]:
        if state["phase"] == CHALLENGING:
            return challenge_outcomes()
        return roll_outcomes(DICE - sum(state["wall"].tolist()))

    def chance_words(self, outcome: Any) -> str:
        if isinstance(outcome, str):
            return f"the challenge is a {outcome}"
        return f"rolls {words.dice_words([list(outcome).count(face) for face in range(FACES)])}"

    def second_choice(self, all_params: Array, states: Array, first_choice: int, allowed: Array) -> int:
        """The most alike: an action's bits are the tools kept, then whether to bank, then whether to challenge."""
        return int(min(allowed.tolist(), key=lambda action: (action ^ first_choice).bit_count()))

    def view(self, params: Record, state: Record) -> dict[str, Any]:
        players = int(params["players"])
        to_move = int(state["to_move"])
        target = int(state["target"])
        return {
            "to_move": to_move,
            "cards": state["cards"][:players].tolist(),
            "wall": state["wall"].tolist(),
            "roll": state["roll"].tolist() if state["phase"] == KEEPING and state["status"] == DECIDING else None,
            "at_stake": _at_stake(np.array([state])),
            "turns": int(state["turns"]),
            "challenged": (to_move + target) % players if target else None,
            "goal": int(params["goal"]),
            "over": bool(state["status"] >= FINISHED),
            "winner": to_move if state["status"] == FINISHED and not state["offenders"] else None,
        }

    def action_words(self, params: Record, state: Record, action: int) -> str:
        return words.action_words(self.view(params, state), action)

    def why_illegal(self, params: Record, state: Record, action: int) -> str:
        view = self.view(params, state)
        mask = np.zeros((1, ACTIONS), np.int8)
        planning.mask_all(np.array([params]), np.array([state]), mask)
        legal = "; ".join(f"{other} ({words.action_words(view, other)})" for other in np.flatnonzero(mask).tolist())
        return f"in this position ({words.position_words(view)}) the legal actions are {legal}"

    def text(self, rules: DiceRules | None, params: Record, state: Record) -> str:
        return words.position_text(self.view(params, state))

    def picture(self, rules: DiceRules | None, params: Record, state: Record) -> Array:
        from .drawing import draw_position

        return draw_position(self.view(params, state))


@functools.lru_cache(maxsize=64)
def _stated_rules(size: int, goal: float, challenge_cards: float, forced: float, every: float, hot: float) -> DiceRules:
    """An observation leaves out the turn count, so a position rebuilt from one has no limit on turns."""
    return DiceRules.read(
        {
            "players": (size - seen.SEATS) / seen.SEAT_SIZE,
            "goal": goal * seen.CARD_SCALE,
            "challenge_cards": challenge_cards * seen.CARD_SCALE,
            "keeps": "forced" if forced else "choose",
            "guards": "every" if every else "matching",
            "hot_dice": bool(hot),
            "max_turns": MAX_TURNS,
        }
    )


GAME = DungeonDice()
