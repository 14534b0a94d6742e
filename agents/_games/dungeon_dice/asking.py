"""A player's answers about the decisions of the turn graph, at each score."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from dungeon_envs._api import Array, name_of, planning, quoted, require_memory
from dungeon_envs._core.copying import pick
from dungeon_envs._games.dungeon_dice.game import GAME
from dungeon_envs._games.dungeon_dice.state import ACTIONS

from ..._common.progress import tracked
from ..._players.asking import probabilities_of, values_of
from ..._players.move_network.player import PolicyPlayer
from .chain import Chain
from .solvers import StrategyPlayer
from .turns import chosen_visits, greedy_choices

_POSITIONS_AT_ONCE = 2**14
_POSITIONS_FOLLOWED_AT_ONCE = 2**16  # of which one move of the turn meets a quarter or so
_NETWORK_SCORES_AT_ONCE = 64


class Answers(NamedTuple):
    """Each has a row for each score."""

    choices: Array  # the probability of each edge
    expected: Array | None  # the player's own value of each decision, if that was asked for


def blocks_of(chain: Chain, scores_each: int = 0) -> list[slice]:
    """The scores, in parts whose tables are of a handy size."""
    each = scores_each or max(_POSITIONS_AT_ONCE // len(chain.graph.decisions), 1)
    return [slice(start, min(start + each, chain.size)) for start in range(0, chain.size, each)]


def possible(chain: Chain, block: slice) -> Array:
    """Which decisions can come up at each score: not those after a challenge of cards that the rival lacks."""
    links = chain.graph.links
    first_edges = links.first_edge[:-1]
    return np.asarray(links.needs[first_edges] <= chain.cards[block][:, links.rival[first_edges]])


def legal_edges(chain: Chain, block: slice) -> Array:
    """Which edges are legal at each score."""
    links = chain.graph.links
    return np.asarray(links.needs <= chain.cards[block][:, links.rival])


def positions(chain: Chain, scores: Array, decisions: Array) -> Array:
    """States, with the mover in seat 0."""
    states = pick(chain.graph.decisions, decisions)
    for seat in range(chain.players):
        states["cards"][:, seat] += chain.cards[scores, seat]
    return states


def observe(chain: Chain, states: Array) -> tuple[Array, Array]:
    """The mover's observations and masks."""
    all_params = GAME.pack(chain.rules)
    observations = np.empty((len(states), GAME.observation_size(all_params[0])), np.float32)
    masks = np.empty((len(states), ACTIONS), np.int8)
    planning.observe_all(all_params, states, np.zeros(len(states), np.int64), observations)
    planning.mask_all(all_params, states, masks)
    return observations, masks


def look_alikes_in(chain: Chain) -> Array:
    """For each decision, the first that shows the same observation. Cards at stake beyond the goal do not show."""
    decisions = np.arange(len(chain.graph.decisions))
    highest_score = np.full(len(decisions), chain.size - 1)
    observations, _ = observe(chain, positions(chain, highest_score, decisions))
    _, firsts, which = np.unique(observations, axis=0, return_index=True, return_inverse=True)
    return np.asarray(firsts[which.ravel()])


def listed(chain: Chain, block: slice, look_alikes: Array) -> Array:
    """Which decisions have a row in a table, at each score: those that are possible, and the first of their look."""
    return np.asarray(possible(chain, block) & (look_alikes == np.arange(len(look_alikes))))


def listed_count(chain: Chain, look_alikes: Array) -> int:
    return sum(int(listed(chain, block, look_alikes).sum()) for block in blocks_of(chain))


def _ask_anyone(player: Any, chain: Chain, block: slice, with_values: bool, everywhere: bool) -> Answers:
    """It follows the player through the turn, a move at a time. A good player meets only a third of the decisions."""
    graph = chain.graph
    junctions = graph.junction_of_each_decision()
    is_possible = possible(chain, block)
    choices = np.zeros((len(is_possible), len(graph.actions)))
    expected = np.zeros(is_possible.shape) if with_values else None
    is_asked = np.zeros_like(is_possible)
    is_due = is_possible if everywhere else is_possible & (junctions == 0)
    while is_due.any():
        scores, decisions = is_due.nonzero()
        observations, masks = observe(chain, positions(chain, block.start + scores, decisions))
        if expected is not None:
            expected[scores, decisions] = values_of(player, observations, masks)
        rows, edges = graph.edges_of(decisions)
        choices[scores[rows], edges] = probabilities_of(player, observations, masks)[rows, graph.actions[edges]]
        is_asked |= is_due
        is_due = (visits_of(chain, choices) > 0).take(junctions, axis=1) & ~is_asked
    return Answers(choices, expected)


def _ask_network(player: PolicyPlayer, chain: Chain, block: slice, with_values: bool) -> Answers:
    """Our network judges a move only by what it leads to, so one move to each kind of target tells all."""
    graph = chain.graph
    links = graph.links
    cards = chain.cards[block]
    kinds, examples = np.unique(graph.twins[links.target], return_index=True)
    scores, places = (links.needs[examples] <= cards[:, links.rival[examples]]).nonzero()
    actions = graph.actions[examples[places]]
    observations, _ = observe(chain, positions(chain, block.start + scores, graph.owners[examples[places]]))
    move_logits, move_values = player.logits_and_values(observations, actions[:, None] == np.arange(ACTIONS))

    logits, values = np.zeros((2, len(cards), chain.targets))
    rows = np.arange(len(actions))
    logits[scores, kinds[places]] = move_logits[rows, actions]
    values[scores, kinds[places]] = move_values[rows, actions]
    choices = np.empty((len(cards), len(links.target)))
    greedy_choices(links, cards, logits.take(graph.twins, axis=1), choices)
    if not with_values:
        return Answers(choices, None)
    return Answers(choices, sum_over_edges(chain, choices * values[:, graph.twins[links.target]]))


def sum_over_edges(chain: Chain, table: Array) -> Array:
    """From a column for each edge to one for each decision."""
    return np.asarray(np.add.reduceat(table, chain.graph.links.first_edge[:-1], axis=1))


def _ask_all(player: Any, chain: Chain, with_values: bool, everywhere: bool) -> Iterator[tuple[slice, Answers]]:
    doing = f"asking {quoted(name_of(player))} about every position"
    if type(player) is PolicyPlayer:
        for block in tracked(blocks_of(chain, _NETWORK_SCORES_AT_ONCE), doing):
            yield block, _ask_network(player, chain, block, with_values)
        return
    positions_each = _POSITIONS_AT_ONCE if everywhere else _POSITIONS_FOLLOWED_AT_ONCE
    for block in tracked(blocks_of(chain, max(positions_each // len(chain.graph.decisions), 1)), doing):
        yield block, _ask_anyone(player, chain, block, with_values, everywhere)


def visits_of(chain: Chain, choices: Array) -> Array:
    """How often a turn meets each target, for each row of choices."""
    visits = np.empty((len(choices), chain.targets))
    chosen_visits(chain.graph.links, np.ascontiguousarray(choices, float), visits, np.empty(chain.targets))
    return visits


def turns_of(player: Any, chain: Chain, between_batches: Callable[[], None] = lambda: None) -> Array:
    """The probability of each ending at each score, which is all that a player's results depend on."""
    if isinstance(player, StrategyPlayer):
        return player.strategy_for(chain).turns
    parts = []
    for _, answers in _ask_all(player, chain, with_values=False, everywhere=False):
        parts.append(chain.turns(visits_of(chain, answers.choices)))
        between_batches()
    return np.concatenate(parts)


def answers_of(player: Any, chain: Chain, with_values: bool, everywhere: bool) -> Answers:
    """Unless it is asked `everywhere`, they may be 0 at the decisions that its own turns never come to."""
    kind = np.dtype(float if hasattr(player, "probabilities") else bool)
    edges = len(chain.graph.actions)
    decisions = len(chain.graph.decisions)
    needed = chain.size * (kind.itemsize * edges + (8 * decisions if with_values else 0))
    require_memory(needed, "a table of a player's choices", "Use a smaller goal.")
    whole = Answers(np.empty((chain.size, edges), kind), np.empty((chain.size, decisions)) if with_values else None)
    for block, answers in _ask_all(player, chain, with_values, everywhere):
        whole.choices[block] = answers.choices
        if whole.expected is not None:
            whole.expected[block] = answers.expected
    return whole
