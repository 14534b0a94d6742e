"""Kernels that walk the turn graph, once for each score: backwards for values, and forwards for probabilities.

`values` and `visits` have a row for each score, with a column for each junction and then for each ending. `choices` is
the probability of taking each edge, and `cards` is what each seat holds at the start of the turn.
"""

from dungeon_envs._api import Array
from dungeon_envs._jit.compiling import entry, inline, kernel

from .graph import Links

_LOOP_ROUNDS = 60  # a round of the loop is survived with a probability under one half


@inline
def choose_best(links: Links, decision: int, cards: Array, values: Array, choices: Array) -> None:
    """Of equals, the first. A decision that cannot come up at this score gets its first edge."""
    best = links.first_edge[decision]
    most = -1e300
    for edge in range(links.first_edge[decision], links.first_edge[decision + 1]):
        choices[edge] = 0
        if links.needs[edge] <= cards[links.rival[edge]] and values[links.target[edge]] > most:
            best = edge
            most = values[links.target[edge]]
    choices[best] = 1


@inline
def junction_value(links: Links, junction: int, cards: Array, values: Array, choices: Array, best: bool) -> float:
    total = links.lost[junction] * values[len(links.lost)]
    for decision in range(links.first_decision[junction], links.first_decision[junction + 1]):
        if best:
            choose_best(links, decision, cards, values, choices)
        for edge in range(links.first_edge[decision], links.first_edge[decision + 1]):
            total += links.probability[decision] * choices[edge] * values[links.target[edge]]
    return float(total)


@kernel
def walk_back(links: Links, cards: Array, values: Array, choices: Array, best: bool) -> None:
    """From the endings' values, the junctions'. With `best`, it first makes each choice the best one."""
    for _ in range(_LOOP_ROUNDS):
        change = 0.0
        for junction in range(len(links.lost) - 1, links.loop - 1, -1):
            value = junction_value(links, junction, cards, values, choices, best)
            change = max(change, abs(value - values[junction]))
            values[junction] = value
        if change == 0:
            break
    for junction in range(links.loop - 1, -1, -1):
        values[junction] = junction_value(links, junction, cards, values, choices, best)


@kernel
def walk_forward(links: Links, choices: Array, waiting: Array, visits: Array) -> None:
    """Pour a probability of 1 through the graph. `visits` gets how often each junction and ending is met."""
    junctions = len(links.lost)
    for target in range(len(visits)):
        waiting[target] = visits[target] = 0
    waiting[0] = 1
    for lap in range(_LOOP_ROUNDS):
        for junction in range(links.loop if lap else 0, junctions):
            share = waiting[junction]
            waiting[junction] = 0
            if share > 0:
                visits[junction] += share
                waiting[junctions] += share * links.lost[junction]
                for decision in range(links.first_decision[junction], links.first_decision[junction + 1]):
                    for edge in range(links.first_edge[decision], links.first_edge[decision + 1]):
                        waiting[links.target[edge]] += share * links.probability[decision] * choices[edge]
    for target in range(junctions, len(visits)):
        visits[target] = waiting[target]


@entry
def best_turns(links: Links, cards: Array, values: Array, visits: Array, choices: Array, waiting: Array) -> None:
    """From the endings' `values`, the junctions' under best play, and that play's `visits`. The rest is scratch."""
    for score in range(len(values)):
        walk_back(links, cards[score], values[score], choices, True)
        walk_forward(links, choices, waiting, visits[score])


@entry
def chosen_values(links: Links, cards: Array, values: Array, choices: Array) -> None:
    """From the endings' `values`, the junctions' for a policy with a row of `choices` for each score."""
    for score in range(len(values)):
        walk_back(links, cards[score], values[score], choices[score], False)


@entry
def chosen_visits(links: Links, choices: Array, visits: Array, waiting: Array) -> None:
    for score in range(len(choices)):
        walk_forward(links, choices[score], waiting, visits[score])


@entry
def greedy_choices(links: Links, cards: Array, preferences: Array, choices: Array) -> None:
    """The choices of a policy that has a preference for each target at each score."""
    for score in range(len(choices)):
        for decision in range(len(links.probability)):
            choose_best(links, decision, cards[score], preferences[score], choices[score])
