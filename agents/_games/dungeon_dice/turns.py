"""Kernels that walk the turn graph, once for each score: backwards for values, and forwards for chances.

Their `targets` have a row for each score, with a column for each junction and then for each ending.
"""

from dungeon_envs._api import Array, entry, inline, kernel

from .graph import Links

_LOOP_ROUNDS = 60  # a round of the loop is survived with a chance under one half


@inline
def junction_value(links: Links, junction: int, rival_cards: int, values: Array, choices: Array) -> float:
    """Also marks each decision's best edge in `choices`."""
    total = links.lost[junction] * values[len(links.lost)]
    for decision in range(links.first_decision[junction], links.first_decision[junction + 1]):
        best = links.first_edge[decision]
        for edge in range(best, links.first_edge[decision + 1]):
            choices[edge] = 0
            if links.needs[edge] <= rival_cards and values[links.target[edge]] > values[links.target[best]]:
                best = edge
        choices[best] = 1
        total += links.chance[decision] * values[links.target[best]]
    return float(total)


@kernel
def play_best(links: Links, rival_cards: int, values: Array, choices: Array) -> None:
    for _ in range(_LOOP_ROUNDS):
        change = 0.0
        for junction in range(len(links.lost) - 1, links.loop - 1, -1):
            value = junction_value(links, junction, rival_cards, values, choices)
            change, values[junction] = max(change, abs(value - values[junction])), value
        if change == 0:
            break
    for junction in range(links.loop - 1, -1, -1):
        values[junction] = junction_value(links, junction, rival_cards, values, choices)


@kernel
def follow(links: Links, choices: Array, waiting: Array, visits: Array) -> None:
    """Pour a chance of 1 through the graph. `visits` gets how often each junction and ending is met."""
    junctions = len(links.lost)
    for target in range(len(visits)):
        waiting[target] = visits[target] = 0
    waiting[0] = 1
    for lap in range(_LOOP_ROUNDS):
        for junction in range(links.loop if lap else 0, junctions):
            share, waiting[junction] = waiting[junction], 0
            if share > 0:
                visits[junction] += share
                waiting[junctions] += share * links.lost[junction]
                for decision in range(links.first_decision[junction], links.first_decision[junction + 1]):
                    for edge in range(links.first_edge[decision], links.first_edge[decision + 1]):
                        waiting[links.target[edge]] += share * links.chance[decision] * choices[edge]
    for target in range(junctions, len(visits)):
        visits[target] = waiting[target]


@entry
def best_turns(links: Links, rival_cards: Array, values: Array, visits: Array, choices: Array, waiting: Array) -> None:
    """From the endings' `values`, the junctions' under best play, and that play's `visits`. The rest is scratch."""
    for score in range(len(values)):
        play_best(links, rival_cards[score], values[score], choices)
        follow(links, choices, waiting, visits[score])


@entry
def chosen_turns(links: Links, choices: Array, visits: Array, waiting: Array) -> None:
    """The `visits` of a policy that takes each edge with the chance in `choices`."""
    for score in range(len(choices)):
        follow(links, choices[score], waiting, visits[score])
