"""The rules of Dungeon Dice once more, in JAX. They follow `rules` and `observation`, and tests hold them equal."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from ..._core.contract import CHANCE, DECIDING, FINISHED, TRUNCATED
from ..._core.jax_rules import Tensor, joined, select, share
from . import observation as seen
from .chance import A_CHALLENGE, OUTCOMES, PROBABILITIES, challenge_outcomes
from .observation import CARD_SCALE, PHASES
from .options import DiceRules
from .state import (
    ACTIONS,
    ALL_TOOLS,
    BANK,
    CHALLENGE,
    CHALLENGE_WON,
    CHALLENGING,
    COUNT_BITS,
    DICE,
    FACES,
    FATAL_GUARDS,
    GUARD,
    KEEPING,
    ROLL,
    ROLLING,
    TOOLS,
    TURN_START,
)

_FACES = np.arange(FACES, dtype=np.int32)
_ACTIONS = np.arange(ACTIONS, dtype=np.int32)
_KEEPS = _ACTIONS & ALL_TOOLS  # the tools that each action keeps
_STEPS = (_ACTIONS - CHALLENGE + 1).clip(0)  # how many seats on each action challenges, or 0


class GameState(NamedTuple):
    status: Tensor
    to_move: Tensor
    phase: Tensor
    target: Tensor  # how many seats on the challenged player sits, or 0
    carried: Tensor
    turns: Tensor
    wall: Tensor
    roll: Tensor
    cards: Tensor


def is_six_different(counts: Tensor) -> Tensor:
    return (counts == 1).all()


def at_stake(state: GameState) -> Tensor:
    wall = state.wall
    alike = jnp.maximum(wall[:TOOLS] - 2, 0).sum()
    return state.carried + jnp.where(is_six_different(wall), 3, jnp.where((wall == 2).sum() == 3, 1, alike))


def matching(state: GameState) -> Tensor:
    """A flag for each face."""
    return (state.roll > 0) & (state.roll + state.wall >= 2) | is_six_different(state.roll)


def entering(state: GameState, phase: int) -> GameState:
    return state._replace(phase=jnp.int32(phase), status=jnp.int32(CHANCE if phase >= ROLLING else DECIDING))


class DiceInJax:
    num_outcomes = OUTCOMES.shape[1]

    def __init__(self, rules: DiceRules) -> None:
        self._rules = rules
        self._seats = np.arange(rules.players, dtype=np.int32)

    def begin(self, key: Tensor) -> GameState:
        return self._new_turn(jnp.int32(0), jnp.int32(1), jnp.zeros(len(self._seats), jnp.int32))

    def _new_turn(self, to_move: Tensor, turns: Tensor, cards: Tensor) -> GameState:
        zero = jnp.int32(0)
        no_dice = jnp.zeros(FACES, jnp.int32)
        return GameState(
            jnp.int32(DECIDING), to_move, jnp.int32(TURN_START), zero, zero, turns, no_dice, no_dice, cards
        )

    def _end_turn(self, state: GameState) -> GameState:
        escaped = state.cards[state.to_move] >= self._rules.goal
        goes_on = state.turns < self._rules.max_turns
        passes = ~escaped & goes_on
        after = self._new_turn(self._seat_after(state.to_move, passes), state.turns + passes, state.cards)
        return after._replace(status=jnp.where(escaped, FINISHED, jnp.where(goes_on, after.status, TRUNCATED)))

    def _seat_after(self, seat: Tensor, steps: Tensor) -> Tensor:
        return jax.lax.rem(jnp.int32(seat + steps), jnp.int32(len(self._seats)))

    def _give(self, state: GameState, seat: Tensor, cards: Tensor) -> GameState:
        return state._replace(cards=state.cards + cards * (self._seats == seat))

    def _moving_guards(self, state: GameState) -> Tensor:
        return state.roll[GUARD] * (matching(state)[GUARD] | (self._rules.guards == "every"))

    def legal(self, state: GameState) -> Tensor:
        rules = self._rules
        guards = self._moving_guards(state)
        tools = (matching(state)[:TOOLS] << _FACES[:TOOLS]).sum()
        free_choice = ~is_six_different(state.roll) & (rules.keeps == "choose")
        may_keep = jnp.where(free_choice, (_KEEPS & ~tools == 0) & ((_KEEPS > 0) | (guards > 0)), tools == _KEEPS)
        rolled_tools = ((state.roll[:TOOLS] > 0) << _FACES[:TOOLS]).sum()
        dice_are_left = (rolled_tools & ~_KEEPS != 0) | (state.roll[GUARD] > guards)
        after_a_roll = may_keep & (dice_are_left | rules.hot_dice | (_ACTIONS >= BANK)) & (_ACTIONS < CHALLENGE)

        steps = self._seats[1:]
        rivals_cards = state.cards[self._seat_after(state.to_move, steps)]
        exposed = (rivals_cards >= rules.challenge_cards) & (rules.challenge_cards > 0)
        targets = ((exposed & ((state.phase == TURN_START) | (state.target == steps))) << steps).sum()
        otherwise = (jnp.where(state.phase == TURN_START, ROLL, BANK) == _ACTIONS) | (targets >> _STEPS & 1 > 0)
        return jnp.where(state.phase == KEEPING, after_a_roll, otherwise)

    def play(self, state: GameState, action: Tensor) -> GameState:
        challenging = entering(state, CHALLENGING)._replace(target=action - CHALLENGE + 1)
        is_kept = (action & ALL_TOOLS) >> _FACES & 1
        moved = jnp.where(_FACES == GUARD, self._moving_guards(state), state.roll * is_kept)
        kept = state._replace(wall=state.wall + moved, roll=0 * state.roll)
        stake = at_stake(kept)
        banked = self._end_turn(self._give(kept, state.to_move, stake))
        rolling = select(kept.wall.sum() == DICE, kept._replace(carried=stake, wall=0 * kept.wall), kept)  # hot dice
        digging = select(action >= BANK, banked, entering(rolling, ROLLING))
        return select(action >= CHALLENGE, challenging, digging)

    def draw(self, state: GameState, key: Tensor) -> Tensor:
        """Three dice are the digits of one number in base 6. A challenge can share the key: it has no roll."""
        bits = jax.random.bits(key, (2,), jnp.uint32)
        rolled = DICE - state.wall.sum()
        numbers = jnp.int32(bits % FACES**3)
        base = np.int32(FACES)  # `lax` does not mix widths, and a Python int may have 64 bits
        faces = [jax.lax.rem(jax.lax.div(number, base**digit), base) for number in numbers for digit in (2, 1, 0)]
        roll = ((np.arange(DICE) < rolled) << COUNT_BITS * jnp.stack(faces)).sum()
        return jnp.where(state.phase == CHALLENGING, bits[0] < np.uint32(challenge_outcomes()[1][1] * 2**32), roll)

    def outcomes(self, state: GameState) -> tuple[Tensor, Tensor]:
        dice = jnp.where(state.phase == CHALLENGING, A_CHALLENGE, DICE - state.wall.sum())
        return jnp.asarray(OUTCOMES)[dice], jnp.asarray(PROBABILITIES, jnp.float32)[dice]

    def resolve(self, state: GameState, outcome: Tensor) -> GameState:
        opponent = self._seat_after(state.to_move, state.target)
        taken = self._rules.challenge_cards
        won = entering(self._give(state, opponent, -taken), CHALLENGE_WON)._replace(carried=state.carried + taken)
        rolled = entering(state, KEEPING)._replace(roll=outcome >> COUNT_BITS * _FACES & (1 << COUNT_BITS) - 1)
        guards = self._moving_guards(rolled)
        # Ending in a reduction makes XLA work this out once. Otherwise it does so again for each field of the state.
        may_move = jnp.where(_FACES == GUARD, guards > 0, matching(rolled))
        roll_loses = ~(may_move & (state.wall[GUARD] + guards < FATAL_GUARDS)).any()
        challenged = state.phase == CHALLENGING
        lost = self._end_turn(self._give(state, opponent, state.carried * challenged))
        is_lost = jnp.where(challenged, outcome == 0, roll_loses)
        return select(is_lost, lost, select(challenged, won, rolled))

    def observe(self, state: GameState, seat: Tensor) -> Tensor:
        rules = self._rules
        deciding = state.status == DECIDING
        seats = self._seat_after(seat, self._seats)
        stated = [rules.goal / CARD_SCALE, rules.challenge_cards / CARD_SCALE]
        stated += [rules.keeps == "forced", rules.guards == "every", rules.hot_dice]
        challenged = (seats == self._seat_after(state.to_move, state.target)) & (state.target > 0)
        to_move = (state.status < FINISHED) & (seats == state.to_move)
        each_seat = [share(state.cards[seats], rules.goal), to_move, challenged]
        phases = deciding & (state.phase == np.arange(PHASES))
        stake = share(at_stake(state), rules.goal)
        return joined(np.array(stated), phases, state.wall, state.roll, stake, jnp.stack(each_seat, axis=1))

    def restore(self, observation: Tensor) -> GameState:
        def whole(numbers: Tensor) -> Tensor:
            return jnp.rint(numbers).astype(jnp.int32)

        goal = self._rules.goal
        seats = observation[seen.SEATS :].reshape(-1, seen.SEAT_SIZE)
        cards = whole(seats[:, seen.CARDS] * goal)
        phases = observation[seen.PHASE : seen.WALL]
        escaped = cards == goal
        moving = seats[:, seen.TO_MOVE] > 0
        challenged = seats[:, seen.CHALLENGED] > 0
        to_move = (escaped | moving).argmax()
        in_play = jnp.where(phases.any(), DECIDING, CHANCE)
        status = jnp.select([escaped.any(), moving.any()], [FINISHED, in_play], TRUNCATED)
        chance_phase = jnp.where(challenged.any(), CHALLENGING, ROLLING)
        phase = jnp.where(status == CHANCE, chance_phase, phases.argmax())
        target = challenged.any() * ((challenged.argmax() - to_move) % len(self._seats))
        wall, roll = whole(observation[seen.WALL : seen.AT_STAKE]).reshape(2, FACES)
        state = GameState._make(map(jnp.int32, (status, to_move, phase, target, 0, 1, wall, roll, cards)))
        return state._replace(carried=jnp.maximum(whole(observation[seen.AT_STAKE] * goal) - at_stake(state), 0))

    def tallies(self, state: GameState) -> Tensor:
        return jnp.full(len(self._seats), 1 - state.turns - (state.status >= FINISHED))

    def worst_tally(self, state: GameState) -> Tensor:
        return -self._rules.max_turns

    def winners(self, state: GameState) -> Tensor:
        return state.to_move == self._seats
