"""Pig, a traditional dice game, as a game from outside both packages. docs/architecture.md walks through this file.

Roll a die as often as you dare, adding up the faces, and then hold to keep the sum. A one loses the turn and its sum.
"""

from typing import Annotated

import numpy as np

from dungeon_envs._adapters.registration import register_game
from dungeon_envs._core import contract
from dungeon_envs._core.contract import CHANCE, DECIDING, FINISHED
from dungeon_envs._core.game import Game, Metric, Rules
from dungeon_envs._core.rng import random_below
from dungeon_envs._input.checks import whole_from
from dungeon_envs._jit.compiling import implements, inline, record

ROLL, HOLD = range(2)
FACES, MOST_POINTS = 6, 128

# 1. The options, and the two records that the kernels work on.


class PigRules(Rules):
    players: Annotated[int, whole_from(1, 4)] = 2
    goal: Annotated[int, whole_from(2, MOST_POINTS)] = 20


PARAMS = record(*contract.PARAMS_FIELDS, ("goal", np.int64))
STATE = record(*contract.STATE_FIELDS, ("points", np.int32, (4,)), ("at_stake", np.int32), ("turns", np.int32))

# An observation: the goal, the sum at stake, and each seat's points from the observer's on, all over MOST_POINTS.
GOAL, AT_STAKE, POINTS = range(3)

# 2. The rules: a kernel for each function of the contract.


@implements(contract.begin, PARAMS)
def begin(params, state):
    for seat in range(params.players):
        state.points[seat] = 0
    state.at_stake, state.turns, state.to_move, state.status = 0, 0, 0, DECIDING


@implements(contract.is_legal, PARAMS)
def is_legal(params, state, action):
    """There must be something to hold, and a sum that wins must be held."""
    return state.at_stake > 0 if action == HOLD else state.points[state.to_move] + state.at_stake < params.goal


@implements(contract.mark_legal, PARAMS)
def mark_legal(params, state, mask):
    mask[ROLL], mask[HOLD] = is_legal(params, state, ROLL), is_legal(params, state, HOLD)


@inline
def end_turn(params, state):
    state.at_stake, state.turns, state.status = 0, state.turns + 1, DECIDING
    if state.points[state.to_move] >= params.goal:
        state.status = FINISHED
    else:
        state.to_move = contract.seat_after(params, state.to_move, 1)


@implements(contract.play, PARAMS)
def play(params, state, action):
    if action == ROLL:
        state.status = CHANCE
    else:
        state.points[state.to_move] += state.at_stake
        end_turn(params, state)


@implements(contract.draw, PARAMS)
def draw(params, state, script):
    return 1 + random_below(state.chance_rng, FACES)


@implements(contract.list_outcomes, PARAMS)
def list_outcomes(params, state, outcomes, probabilities):
    for index in range(FACES):
        outcomes[index], probabilities[index] = 1 + index, 1 / FACES
    return FACES


@implements(contract.hidden_moves, PARAMS)
def hidden_moves(params, state):
    return 0


@implements(contract.resolve, PARAMS)
def resolve(params, state, outcome):
    if outcome == 1:
        end_turn(params, state)
    else:
        state.at_stake = min(state.at_stake + outcome, params.goal - state.points[state.to_move])
        state.status = DECIDING


@implements(contract.tally, PARAMS)
def tally(params, state, seat):
    return -state.turns


@implements(contract.winners, PARAMS)
def winners(params, state):
    return 1 << state.to_move


@implements(contract.heuristic, PARAMS)
def heuristic(params, state):
    return ROLL if state.at_stake < 20 and is_legal(params, state, ROLL) else HOLD


@implements(contract.observe, PARAMS)
def observe(params, state, seat, out):
    out[GOAL], out[AT_STAKE] = params.goal / MOST_POINTS, state.at_stake / MOST_POINTS
    for steps in range(params.players):
        out[POINTS + steps] = state.points[contract.seat_after(params, seat, steps)] / MOST_POINTS


@implements(contract.restore, PARAMS)
def restore(params, state, observation):
    begin(params, state)
    state.at_stake = observation[AT_STAKE] * MOST_POINTS
    for seat in range(params.players):
        state.points[seat] = observation[POINTS + seat] * MOST_POINTS
    return 0 <= state.at_stake <= params.goal


# 3. What Python needs to know.


class Pig(Game):
    name, env_id, rules_class, state_dtype, rules_size = "pig", "Pig-v0", PigRules, STATE, AT_STAKE
    tally = Metric("turns_taken", "turns to finish", digits=2, sign=-1)

    def pack(self, rules):
        return np.array([(rules.players, -1000, rules.goal)], PARAMS)

    def pack_observed(self, observation):
        return self.pack(
            self.read_rules({"players": len(observation) - POINTS, "goal": observation[GOAL] * MOST_POINTS})
        )

    def action_count(self, params):
        return 2

    def observation_bounds(self, params):
        return np.zeros(POINTS + params["players"], np.float32), np.ones(POINTS + params["players"], np.float32)

    def decode(self, observations, params):
        numbers = np.rint(observations * MOST_POINTS).astype(int)
        return {"goal": numbers[:, GOAL], "at_stake": numbers[:, AT_STAKE], "points": numbers[:, POINTS:]}

    def chance_outcomes(self, params, state):
        return {face: (face, 1 / FACES) for face in range(1, FACES + 1)}

    def view(self, params, state):
        return {"points": state["points"][: params["players"]].tolist(), "at_stake": int(state["at_stake"])}

    def action_words(self, params, state, action):
        return "roll" if action == ROLL else "hold"

    def text(self, rules, params, state):
        return "Points {points}, and {at_stake} at stake".format(**self.view(params, state))


# 4. Registering it gives `gymnasium.make("Pig-v0")`, the functions of a game's module, and its name in every command.

GAME = Pig()
pig_v0 = register_game(GAME.name, GAME.env_id, f"{__name__}:GAME")
