"""One turn of Dungeon Dice as a graph, found by playing every action and every roll through the rule kernels.

A turn is the same whatever cards the players hold, except that a challenge needs its rival to hold enough. So one graph
serves every score. It alternates between *junctions*, where chance is due, and *decisions*, whose *edges* are the legal
actions. An edge's *target* is a junction or an *ending*: the cards that each player gains or loses.

    junction --chance--> decision --edge--> junction      (roll on, or challenge)
        |                         --edge--> ending        (bank)
        +------lost--> ending 0

Decisions are numbered junction by junction, and edges decision by decision. So junction `j` has the decisions from
`first_decision[j]` up to `first_decision[j + 1]`, and `first_edge` does the same for a decision's edges.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dungeon_envs._api import Array, opening, planning, records_of
from dungeon_envs._core.contract import CHANCE
from dungeon_envs._core.copying import pick
from dungeon_envs._games.dungeon_dice.game import GAME
from dungeon_envs._games.dungeon_dice.options import DiceRules
from dungeon_envs._games.dungeon_dice.rules import count_dice
from dungeon_envs._games.dungeon_dice.state import ACTIONS, DICE, FACES, KEEPING, MAX_SEATS, MAX_TURNS, TOOLS
from dungeon_envs._jit.compiling import Record, entry, inline

_BEYOND_REACH = 1 << 30


class Links(NamedTuple):
    """The graph as the kernels read it. Junction 0 is the start, and ending 0 is a lost turn."""

    first_decision: Array  # of each junction, and one more to close the last
    lost: Array  # the probability that a junction ends the turn
    probability: Array  # of each decision, from its junction
    first_edge: Array  # of each decision, and one more
    target: Array  # of each edge: a junction, or the number of junctions plus an ending
    rival: Array  # of each edge: how many seats on the player sits whose cards it depends on, or 0
    needs: Array  # the cards that this rival must hold at the start of the turn for the edge to be legal
    loop: int  # edges lead to later junctions, except among those from here on: hot dice with the goal at stake


def _members_of(groups: Array, first_member: Array) -> tuple[Array, Array]:
    firsts = first_member[groups]
    counts = first_member[groups + 1] - firsts
    places = np.repeat(np.arange(len(groups)), counts)
    listed_before = counts.cumsum() - counts
    return places, firsts[places] + np.arange(len(places)) - listed_before[places]


@dataclass(frozen=True)
class TurnGraph:
    links: Links
    junctions: Array  # the state at each but the start, in the order of their keys
    keys: Array
    decisions: Array  # states, with the mover in seat 0 and without the cards held at the start
    owners: Array  # the decision of each edge
    actions: Array  # of each edge
    endings: Array  # for each, the change in each seat's cards
    twins: Array  # for each target, the first that differs from it only in which tool is which

    def edges_of(self, decisions: Array) -> tuple[Array, Array]:
        """All edges of some decisions: for each, the place of its decision in that list, and its own number."""
        return _members_of(decisions, self.links.first_edge)

    def decisions_of(self, junctions: Array) -> tuple[Array, Array]:
        """All decisions of some junctions: for each, the place of its junction in that list, and its own number."""
        return _members_of(junctions, self.links.first_decision)

    def junction_of_each_decision(self) -> Array:
        return np.repeat(np.arange(len(self.links.lost)), np.diff(self.links.first_decision))


@inline
def junction_key(params: Record, state: Record) -> int:
    """Rises along every edge outside the loop. From the highest digit down: cards carried, dice, each face's count.

    A challenge counts as a wall of more dice than there are, by as many as its rival sits seats on.
    """
    dice = DICE + state.target if state.target else count_dice(state.wall)
    key = min(state.carried, params.goal) * (DICE + MAX_SEATS) + dice
    for face in range(FACES):
        key = key * (DICE + 1) + state.wall[face]
    return int(key)


@entry
def _junction_keys(all_params: Array, states: Array, keys: Array) -> None:
    for row in range(len(states)):
        keys[row] = junction_key(all_params[0], states[row])


class _Explorer:
    """Plays a turn with no cards against rivals who are one short of the goal, under rules where nobody can escape."""

    def __init__(self, rules: DiceRules) -> None:
        self.rules = rules
        self.real = GAME.pack(rules)
        self.endless = self.real.copy()
        self.endless["goal"] = _BEYOND_REACH
        self.endless["max_turns"] = MAX_TURNS
        self.cards = np.zeros(MAX_SEATS, np.int32)
        self.cards[1 : rules.players] = rules.goal - 1

    def start(self) -> Array:
        _, states = records_of(opening(GAME, self.rules))
        states["cards"] = self.cards
        return states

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
        """The decisions that follow, each one's junction and probability, and how often a junction loses the turn."""
        outcomes = [GAME.chance_outcomes(self.real[0], junction) for junction in junctions]
        rows = np.repeat(np.arange(len(junctions)), [len(each) for each in outcomes])
        probabilities = np.array([probability for each in outcomes for _, probability in each.values()])
        after = self.moved(junctions, rows, np.array([code for each in outcomes for code in each]))
        going = after["turns"] == 1
        lost = np.bincount(rows, probabilities * ~going, len(junctions))
        return pick(after, np.flatnonzero(going)), rows[going], probabilities[going], lost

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

    def needs(self, decision: Array, rival: int) -> Array:
        """For each action, the fewest cards that a rival can have begun the turn with."""
        states = np.repeat(decision, self.rules.goal)
        states["cards"][:, rival] -= np.arange(self.rules.goal)
        return np.asarray(((self.masks(states) == 0) | (states["cards"][:, [rival]] < 0)).sum(axis=0))

    def twins(self, junctions: Array, keys: Array) -> Array:
        in_order = pick(junctions, np.arange(len(junctions)))
        in_order["wall"][:, :TOOLS] = np.sort(junctions["wall"][:, :TOOLS])
        return np.searchsorted(keys, self.keys(in_order))


def build_graph(rules: DiceRules) -> TurnGraph:
    explorer = _Explorer(rules)
    start = explorer.start()
    junctions = explorer.all_junctions()
    later, rows, probabilities, lost = explorer.decisions_after(junctions)
    decisions = np.frombuffer(bytearray(start.tobytes() + later.tobytes()), GAME.state_dtype)
    owners, actions = explorer.masks(decisions).nonzero()
    first_edge = np.searchsorted(owners, np.arange(len(decisions) + 1))

    needs = np.zeros((rules.players, len(owners)), np.int64)  # of each seat; an edge needs cards of one at most
    for decision in np.flatnonzero(decisions["phase"] != KEEPING):
        edges = slice(first_edge[decision], first_edge[decision + 1])
        for rival in range(1, rules.players):
            needs[rival, edges] = explorer.needs(decisions[decision : decision + 1], rival)[actions[edges]]

    after = explorer.moved(decisions, owners, actions)
    keys = explorer.keys(junctions)
    ends = after["status"] != CHANCE
    changes = (after["cards"][ends] - explorer.cards)[:, : rules.players].clip(max=rules.goal)
    # The lost turn changes nothing. It is added in front, and it sorts first, since all else gains the mover a card.
    endings, ending_numbers = np.unique(np.vstack([0 * changes[0], changes]), axis=0, return_inverse=True)

    # The start is junction 0, whose one decision is certain. It comes before all that were found, hence each 1 below.
    target = 1 + np.searchsorted(keys, explorer.keys(after))
    target[ends] = 1 + len(junctions) + ending_numbers.ravel()[1:]
    twins = np.arange(1 + len(junctions) + len(endings))
    twins[1 : 1 + len(junctions)] = 1 + explorer.twins(junctions, keys)
    links = Links(
        first_decision=np.append(0, 1 + np.searchsorted(rows, np.arange(len(junctions) + 1))),
        lost=np.append(0, lost),
        probability=np.append(1, probabilities),
        first_edge=first_edge,
        target=target,
        rival=needs.argmax(axis=0),
        needs=needs.max(axis=0),
        loop=1 + int((junctions["carried"] < rules.goal).sum()),
    )
    decisions["cards"] -= explorer.cards
    return TurnGraph(links, junctions, keys, decisions, owners, actions, endings, twins)


def without_twins(graph: TurnGraph) -> Links:
    """A graph of a tenth of the size, for best play, to which one tool is as good as another.

    The targets keep their numbers, but edges lead only to the first of any twins, and come in the order of their
    targets. Decisions of one junction that offer the same targets are merged.
    """
    links = graph.links
    all_edges = np.column_stack([graph.twins[links.target], links.rival, links.needs]).tolist()
    merged: list[dict[tuple[tuple[int, ...], ...], float]] = [{} for _ in links.lost]
    for decision, junction in enumerate(graph.junction_of_each_decision().tolist()):
        if graph.twins[junction] == junction:
            own = all_edges[links.first_edge[decision] : links.first_edge[decision + 1]]
            offer = tuple(sorted(set(map(tuple, own))))
            merged[junction][offer] = merged[junction].get(offer, 0) + links.probability[decision]
    offers = [offer for junction in merged for offer in junction]
    target, rival, needs = np.array([edge for offer in offers for edge in offer]).T.copy()
    return links._replace(
        first_decision=np.cumsum([0, *map(len, merged)]),
        probability=np.array([probability for junction in merged for probability in junction.values()]),
        first_edge=np.cumsum([0, *map(len, offers)]),
        target=target,
        rival=rival,
        needs=needs,
    )
