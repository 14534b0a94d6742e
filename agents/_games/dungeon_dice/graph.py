"""One turn of Dungeon Dice as a graph, found by playing every action and every roll through the rule kernels.

A turn is the same whatever cards the players hold, except that a challenge needs the opponent to hold enough. So one
graph serves every score. It alternates between *junctions*, where chance is due, and *decisions*, whose *edges* are
the legal actions. An edge leads to a junction or to an *ending*: the cards that each player gains or loses.

    junction --chance--> decision --edge--> junction      (roll on, or challenge)
        |                         --edge--> ending        (bank)
        +------lost--> ending 0

Decisions are numbered junction by junction, and edges decision by decision. So junction `j` has the decisions from
`first_decision[j]` up to `first_decision[j + 1]`, and `first_edge` does the same for a decision's edges.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dungeon_envs._api import CHANCE, Array, GameBatch, Record, entry, inline, pick, planning
from dungeon_envs._games.dungeon_dice.game import GAME
from dungeon_envs._games.dungeon_dice.options import DiceRules
from dungeon_envs._games.dungeon_dice.rules import count_dice
from dungeon_envs._games.dungeon_dice.state import ACTIONS, CHALLENGING, DICE, FACES, KEEPING, MAX_TURNS

_BEYOND_REACH = 1 << 30


class Links(NamedTuple):
    """The graph as the kernels read it. Junction 0 is the start, and ending 0 is a lost turn."""

    first_decision: Array  # of each junction, and one more to close the last
    lost: Array  # the chance that a junction ends the turn
    chance: Array  # of each decision, from its junction
    first_edge: Array  # of each decision, and one more
    target: Array  # of each edge: a junction, or the number of junctions plus an ending
    needs: Array  # the cards that the opponent must hold at the start of the turn for an edge to be legal
    loop: int  # edges lead to later junctions, except among those from here on: hot dice with the goal at stake


@dataclass(frozen=True)
class TurnGraph:
    rules: DiceRules
    links: Links
    junctions: Array  # game records, in the order of their keys
    keys: Array
    decisions: Array  # game records, with the mover in seat 0 and without the cards held at the start
    owners: Array  # the decision of each edge
    actions: Array  # of each edge
    endings: Array  # the change in the mover's cards, and in the opponent's

    def edges_of(self, decisions: Array) -> tuple[Array, Array]:
        """All edges of some decisions: for each, the place of its decision in that list, and its own number."""
        firsts = self.links.first_edge[decisions]
        counts = self.links.first_edge[decisions + 1] - firsts
        places = np.repeat(np.arange(len(decisions)), counts)
        listed_before = counts.cumsum() - counts
        return places, firsts[places] + np.arange(len(places)) - listed_before[places]


@inline
def junction_key(params: Record, state: Record) -> int:
    """Rises along every edge outside the loop. A challenge counts as a wall of seven dice."""
    key = min(state.carried, params.goal) * (DICE + 2) + (
        DICE + 1 if state.phase == CHALLENGING else count_dice(state.wall)
    )
    for face in range(FACES):
        key = key * (DICE + 1) + state.wall[face]
    return int(key)


@entry
def _junction_keys(all_params: Array, states: Array, keys: Array) -> None:
    for row in range(len(states)):
        keys[row] = junction_key(all_params[0], states[row])


class _Explorer:
    """Plays a turn from the score 0 to `goal - 1`, under rules where nobody can escape."""

    def __init__(self, rules: DiceRules) -> None:
        self.rules, self.real = rules, GAME.pack(rules)
        self.endless = self.real.copy()
        self.endless["goal"], self.endless["max_turns"] = _BEYOND_REACH, MAX_TURNS
        self.rival_cards = (rules.goal - 1) * (rules.players - 1)

    def start(self) -> Array:
        batch = GameBatch(GAME, self.rules, every_seat=True)
        batch.reset(batch.fresh_outputs(), 0, None)
        batch.states["cards"][:, 1] = self.rival_cards
        return batch.states

    def moved(self, states: Array, rows: Array, events: Array) -> Array:
        after = pick(states, rows)
        planning.move_all(self.endless, after, np.ascontiguousarray(events))
        after["carried"] = np.minimum(after["carried"], self.rules.goal)
        return after

    def masks(self, states: Array) -> Array:
        masks = np.empty((len(states), ACTIONS), np.int8)
        planning.mask_all(self.endless, states, masks)
        return masks

    def keys(self, states: Array) -> Array:
        keys = np.empty(len(states), np.int64)
        _junction_keys(self.real, states, keys)
        return keys

    def decisions_after(self, junctions: Array) -> tuple[Array, Array, Array, Array]:
        """The decisions that follow, the junction and chance of each, and each junction's chance of a lost turn."""
        outcomes = [GAME.chance_outcomes(self.real[0], junction) for junction in junctions]
        rows = np.repeat(np.arange(len(junctions)), [len(each) for each in outcomes])
        chances = np.array([chance for each in outcomes for _, chance in each.values()])
        after = self.moved(junctions, rows, np.array([code for each in outcomes for code in each]))
        going = after["turns"] == 1
        lost = np.bincount(rows, chances * ~going, len(junctions))
        return pick(after, np.flatnonzero(going)), rows[going], chances[going], lost

    def all_junctions(self) -> Array:
        found: dict[int, bytes] = {}
        decisions = self.start()
        while len(decisions):
            after = self.moved(decisions, *self.masks(decisions).nonzero())
            rows = np.flatnonzero(after["status"] == CHANCE)
            keys, firsts = np.unique(self.keys(after)[rows], return_index=True)
            new = {key: row for key, row in zip(keys.tolist(), rows[firsts].tolist(), strict=True) if key not in found}
            if not new:
                break
            found |= {key: after[row : row + 1].tobytes() for key, row in new.items()}
            decisions = self.decisions_after(pick(after, np.array(list(new.values()))))[0]
        return np.frombuffer(bytearray().join(found[key] for key in sorted(found)), GAME.state_dtype)

    def needs(self, decision: Array) -> Array:
        """For each action, the fewest cards that the opponent can have begun the turn with."""
        states = np.repeat(decision, self.rival_cards + 1)
        states["cards"][:, 1] -= np.arange(self.rival_cards + 1)
        return np.asarray(((self.masks(states) == 0) | (states["cards"][:, 1:2] < 0)).sum(axis=0))


def build_graph(rules: DiceRules) -> TurnGraph:
    explorer = _Explorer(rules)
    start, junctions = explorer.start(), explorer.all_junctions()
    later, rows, chances, lost = explorer.decisions_after(junctions)
    decisions = np.frombuffer(bytearray(start.tobytes() + later.tobytes()), GAME.state_dtype)
    owners, actions = explorer.masks(decisions).nonzero()
    first_edge = np.searchsorted(owners, np.arange(len(decisions) + 1))
    needs = np.zeros(len(owners), np.int64)
    for decision in np.flatnonzero(decisions["phase"] != KEEPING):
        edges = slice(first_edge[decision], first_edge[decision + 1])
        needs[edges] = explorer.needs(decisions[decision : decision + 1])[actions[edges]]

    after, keys = explorer.moved(decisions, owners, actions), explorer.keys(junctions)
    ends = after["status"] != CHANCE
    gained, lost_by_rival = (
        np.minimum(after["cards"][ends, 0], rules.goal),
        explorer.rival_cards - after["cards"][ends, 1],
    )
    # The lost turn, which changes nothing, is put first so that it sorts to ending 0.
    changes = np.vstack([(0, 0), np.column_stack([gained, lost_by_rival])])
    endings, ending_numbers = np.unique(changes, axis=0, return_inverse=True)

    # The start is junction 0, whose one decision is certain. It comes before all that were found, hence each 1 below.
    target = 1 + np.searchsorted(keys, explorer.keys(after))
    target[ends] = 1 + len(junctions) + ending_numbers.ravel()[1:]
    links = Links(
        first_decision=np.append(0, 1 + np.searchsorted(rows, np.arange(len(junctions) + 1))),
        lost=np.append(0, lost),
        chance=np.append(1, chances),
        first_edge=first_edge,
        target=target,
        needs=needs,
        loop=1 + int((junctions["carried"] < rules.goal).sum()),
    )
    decisions["cards"][:, 1] -= explorer.rival_cards
    return TurnGraph(rules, links, junctions, keys, decisions, owners, actions, endings * (1, -1))
