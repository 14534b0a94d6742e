"""The rules of Dungeon Dice once more, in JAX. They follow `rules` and `observation`, and tests hold them equal."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from ..._core.contract import CHANCE, DECIDING, FINISHED, TRUNCATED
from ..._core.jax_rules import Tensor, joined, random_below, select, share
from .chance import challenge_outcomes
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

_FACES, _ACTIONS = np.arange(FACES, dtype=np.int32), np.arange(ACTIONS, dtype=np.int32)
_KEEPS, _STEPS = (
    _ACTIONS & ALL_TOOLS,
    (_ACTIONS - CHALLENGE + 1).clip(0),
)  # what each action keeps, or whom it challenges
_DIGITS = np.indices((FACES,) * 3, np.int32).reshape(3, -1).T


class Table(NamedTuple):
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


def at_stake(table: Table) -> Tensor:
    wall = table.wall
    alike = jnp.maximum(wall[:TOOLS] - 2, 0).sum()
    return table.carried + jnp.where(is_six_different(wall), 3, jnp.where((wall == 2).sum() == 3, 1, alike))


def matching(table: Table) -> Tensor:
    """A flag for each face."""
    return (table.roll > 0) & (table.roll + table.wall >= 2) | is_six_different(table.roll)


def entering(table: Table, phase: int) -> Table:
    return table._replace(phase=jnp.int32(phase), status=jnp.int32(CHANCE if phase >= ROLLING else DECIDING))


class DiceInJax:
    def __init__(self, rules: DiceRules) -> None:
        self._rules, self._seats = rules, np.arange(rules.players, dtype=np.int32)

    def begin(self, key: Tensor) -> Table:
        return self._new_turn(jnp.int32(0), jnp.int32(1), jnp.zeros(len(self._seats), jnp.int32))

    def _new_turn(self, to_move: Tensor, turns: Tensor, cards: Tensor) -> Table:
        zero, no_dice = jnp.int32(0), jnp.zeros(FACES, jnp.int32)
        return Table(jnp.int32(DECIDING), to_move, jnp.int32(TURN_START), zero, zero, turns, no_dice, no_dice, cards)

    def _end_turn(self, table: Table) -> Table:
        escaped, goes_on = table.cards[table.to_move] >= self._rules.goal, table.turns < self._rules.max_turns
        passes = ~escaped & goes_on
        after = self._new_turn(self._seat_after(table.to_move, passes), table.turns + passes, table.cards)
        return after._replace(status=jnp.where(escaped, FINISHED, jnp.where(goes_on, after.status, TRUNCATED)))

    def _seat_after(self, seat: Tensor, steps: Tensor) -> Tensor:
        return jax.lax.rem(seat + steps, jnp.int32(len(self._seats)))

    def _give(self, table: Table, seat: Tensor, cards: Tensor) -> Table:
        return table._replace(cards=table.cards + cards * (self._seats == seat))

    def _moving_guards(self, table: Table) -> Tensor:
        return table.roll[GUARD] * (matching(table)[GUARD] | (self._rules.guards == "every"))

    def legal(self, table: Table) -> Tensor:
        rules, guards = self._rules, self._moving_guards(table)
        tools = (matching(table)[:TOOLS] << _FACES[:TOOLS]).sum()
        free_choice = ~is_six_different(table.roll) & (rules.keeps == "choose")
        may_keep = jnp.where(free_choice, (_KEEPS & ~tools == 0) & ((_KEEPS > 0) | (guards > 0)), tools == _KEEPS)
        rolled_tools = ((table.roll[:TOOLS] > 0) << _FACES[:TOOLS]).sum()
        dice_are_left = (rolled_tools & ~_KEEPS != 0) | (table.roll[GUARD] > guards)
        after_a_roll = may_keep & (dice_are_left | rules.hot_dice | (_ACTIONS >= BANK)) & (_ACTIONS < CHALLENGE)

        steps = self._seats[1:]
        exposed = (table.cards[self._seat_after(table.to_move, steps)] >= rules.challenge_cards) & (
            rules.challenge_cards > 0
        )
        targets = ((exposed & ((table.phase == TURN_START) | (table.target == steps))) << steps).sum()
        otherwise = (jnp.where(table.phase == TURN_START, ROLL, BANK) == _ACTIONS) | (targets >> _STEPS & 1 > 0)
        return jnp.where(table.phase == KEEPING, after_a_roll, otherwise)

    def play(self, table: Table, action: Tensor) -> Table:
        challenging = entering(table, CHALLENGING)._replace(target=action - CHALLENGE + 1)
        moved = jnp.where(
            _FACES == GUARD, self._moving_guards(table), table.roll * ((action & ALL_TOOLS) >> _FACES & 1)
        )
        kept = table._replace(wall=table.wall + moved, roll=0 * table.roll)
        stake = at_stake(kept)
        banked = self._end_turn(self._give(kept, table.to_move, stake))
        rolling = select(kept.wall.sum() == DICE, kept._replace(carried=stake, wall=0 * kept.wall), kept)  # hot dice
        return select(action >= CHALLENGE, challenging, select(action >= BANK, banked, entering(rolling, ROLLING)))

    def draw(self, table: Table, key: Tensor) -> Tensor:
        """Three dice are the digits of one number in base 6. A challenge can share the key: it has no roll."""
        numbers = jnp.repeat(random_below(key, FACES**3, (2,)), 3)
        faces = jnp.asarray(_DIGITS)[numbers, np.arange(DICE) % 3]
        roll = ((np.arange(DICE) < DICE - table.wall.sum()) << COUNT_BITS * faces).sum()
        return jnp.where(table.phase == CHALLENGING, jax.random.bernoulli(key, challenge_outcomes()[1][1]), roll)

    def resolve(self, table: Table, outcome: Tensor) -> Table:
        opponent, taken = self._seat_after(table.to_move, table.target), self._rules.challenge_cards
        won = entering(self._give(table, opponent, -taken), CHALLENGE_WON)._replace(carried=table.carried + taken)
        rolled = entering(table, KEEPING)._replace(roll=outcome >> COUNT_BITS * _FACES & (1 << COUNT_BITS) - 1)
        guards = self._moving_guards(rolled)
        roll_loses = ~matching(rolled)[:TOOLS].any() & (guards == 0) | (table.wall[GUARD] + guards >= FATAL_GUARDS)
        challenged = table.phase == CHALLENGING
        lost = self._end_turn(self._give(table, opponent, table.carried * challenged))
        return select(jnp.where(challenged, outcome == 0, roll_loses), lost, select(challenged, won, rolled))

    def observe(self, table: Table, seat: Tensor) -> Tensor:
        rules, deciding, seats = self._rules, table.status == DECIDING, self._seat_after(seat, self._seats)
        stated = [rules.goal / CARD_SCALE, rules.challenge_cards / CARD_SCALE]
        stated += [rules.keeps == "forced", rules.guards == "every", rules.hot_dice]
        challenged = (seats == self._seat_after(table.to_move, table.target)) & (table.target > 0)
        each_seat = [share(table.cards[seats], rules.goal), deciding & (seats == table.to_move), challenged]
        phases, stake = deciding & (table.phase == np.arange(PHASES)), share(at_stake(table), rules.goal)
        return joined(np.array(stated), phases, table.wall, table.roll, stake, jnp.stack(each_seat, axis=1))

    def tallies(self, table: Table) -> Tensor:
        return jnp.full(len(self._seats), 1 - table.turns - (table.status >= FINISHED))

    def worst_tally(self, table: Table) -> Tensor:
        return -self._rules.max_turns

    def winners(self, table: Table) -> Tensor:
        return table.to_move == self._seats
