"""Solved play, boiled down to tables that a person can use."""

import itertools
from typing import Any

import numpy as np

from dungeon_envs._api import Array
from dungeon_envs._games.dungeon_dice.game import GAME
from dungeon_envs._games.dungeon_dice.state import BANK, CHALLENGE, CHALLENGING, DICE, GUARD, KEEPING, ROLL
from dungeon_envs._games.dungeon_dice.words import counted

from .asking import observe, positions
from .chain import Chain
from .strategies import Strategy

_GROUPS = {2: "pair", 3: "triple", 4: "four alike", 5: "five alike"}
_MOST_MIXED = 20  # rows to list

Advice = dict[str, Any]


def _wall_words(wall: Array) -> str:
    sizes = sorted((count for count in wall[:GUARD].tolist() if count), reverse=True)
    guards = [counted(int(wall[GUARD]), "guard")] if wall[GUARD] else []
    return " + ".join([*(_GROUPS[size] for size in sizes), *guards])


def _when(chain: Chain, better: Array, possible: Array) -> list[str]:
    """For each number of the player's own cards, the opponent's cards at which something is better."""
    cells = []
    by_own_cards = (chain.rules.goal, -1)
    for yes, can in zip((better & possible).reshape(by_own_cards), possible.reshape(by_own_cards), strict=True):
        # Numbers in a row keep the same distance from their places in the list.
        runs = itertools.groupby(enumerate(np.flatnonzero(yes).tolist()), lambda pair: pair[1] - pair[0])
        spans = [[cards for _, cards in run] for _, run in runs]
        words = ", ".join(f"{span[0]}-{span[-1]}" if len(span) > 1 else str(span[0]) for span in spans)
        if not spans:
            cells.append("never")
        elif (yes == can).all():
            cells.append("always")
        else:
            cells.append(f"against {words}")
    return cells


def _table(title: str, columns: dict[str, list[str]]) -> Advice:
    rows = [[str(cards), *cells] for cards, cells in enumerate(zip(*columns.values(), strict=True))]
    return {"title": title, "columns": ["your cards", *columns], "rows": rows}


def _challenges(chain: Chain, values: Array) -> list[Advice]:
    graph = chain.graph
    links = chain.graph.links
    columns = {}
    for edge in np.flatnonzero(graph.actions == CHALLENGE):
        taken = int(graph.decisions["carried"][graph.owners[edge]])
        better = values[:, links.target[edge]] > values[:, links.target[edge - 1]]
        cells = _when(chain, better, chain.cards[:, -1] >= links.needs[edge])
        if not taken or set(cells) != {"never"}:
            columns[f"again, with {taken} taken" if taken else "at the start of the turn"] = cells
    title = "When to challenge, if you may (against the cards that the opponent began the turn with)"
    return [_table(title, columns)] if columns else []


def _banking(chain: Chain, values: Array) -> list[Advice]:
    """Compares rolling on with banking, for one keep that leads to each kind of wall."""
    graph = chain.graph
    links = chain.graph.links
    columns = {}
    (params,) = GAME.pack(chain.rules)
    rolls = np.flatnonzero((graph.actions < BANK) & (graph.decisions["phase"][graph.owners] == KEEPING))
    for edge in rolls[np.unique(links.target[rolls], return_index=True)[1]]:
        junction = graph.junctions[links.target[edge] - 1]
        stake = GAME.view(params, junction)["at_stake"]
        if stake and not (junction["carried"] and junction["wall"].any()):
            edges = np.arange(edge, links.first_edge[graph.owners[edge] + 1])
            bank = edges[graph.actions[edges] == graph.actions[edge] + BANK][0]
            rolling_is_better = values[:, links.target[edge]] > values[:, links.target[bank]]
            cells = _when(chain, rolling_is_better, np.ones(chain.size, bool))
            if set(cells) != {"never"}:
                columns[_wall_words(junction["wall"]) or f"full wall, {stake} at stake"] = cells
    if not columns:
        return [{"title": "When to bank", "columns": ["advice"], "rows": [["as soon as a card is at stake"]]}]
    return [_table("When to roll on with cards at stake (with any other wall that is worth cards, bank)", columns)]


def _keeping(chain: Chain, values: Array) -> list[Advice]:
    junctions = chain.graph.junctions
    walls = {}
    for number in np.argsort(-values[0, 1 : chain.junctions], kind="stable"):
        junction = junctions[number]
        if junction["phase"] != CHALLENGING and not junction["carried"] and 0 < junction["wall"].max() < 3:
            walls[_wall_words(junction["wall"])] = str(DICE - junction["wall"].sum())
    title = "Walls to roll on from while nothing is at stake, best first (at the start of the game)"
    table = {"title": title, "columns": ["wall", "dice to roll"], "rows": [list(row) for row in walls.items()]}
    return [table] if chain.rules.keeps == "choose" else []


def _openings(chain: Chain, strategy: Strategy) -> Array:
    """At each score, the chance of digging, and then of challenging the player 1, 2 or 3 seats on."""
    starts = observe(chain, positions(chain, np.arange(chain.size), np.zeros(chain.size, np.int64)))
    return strategy.probabilities(*starts)[:, [ROLL, *range(CHALLENGE, CHALLENGE + chain.players - 1)]]


def _whom_it_challenges(chain: Chain, openings: Array, met: Array) -> Advice:
    """Of rivals with equal cards, each counts as the richest if they lead."""
    rivals = chain.cards[:, 1:]
    most = rivals.max(axis=1)
    richest = (openings[:, 1:] * (rivals == most[:, None])).sum(axis=1)
    shares = np.column_stack([openings[:, 0], richest, 1 - openings[:, 0] - richest, openings[:, 1:]]).clip(min=0)
    rows = []
    for cards in range(chain.rules.challenge_cards, chain.rules.goal):
        scores = most == cards
        if met[scores].any():
            mean_shares = np.average(shares[scores], axis=0, weights=met[scores])
            rows.append([str(cards), *(f"{share:.0%}" for share in mean_shares)])
    seats = [f"{steps} on" for steps in range(1, chain.players)]
    return {
        "title": "Whom it challenges, as a share of the turns that a game begins so (the last columns count by seat)",
        "columns": ["richest rival's cards", "digs", "challenges the richest", "challenges another", *seats],
        "rows": rows,
    }


def _where_it_mixes(chain: Chain, strategy: Strategy, openings: Array, met: Array) -> Advice:
    mixed = sorted(strategy.mixed_scores().tolist(), key=lambda score: -met[score])
    names = ["dig", *(f"challenge {steps} on" for steps in range(1, chain.players))]
    rows = []
    for score in mixed[:_MOST_MIXED]:
        starts = [f"{name} {chance:.1%}" for name, chance in zip(names, openings[score], strict=True) if chance > 0]
        words = ", ".join(starts) if len(starts) > 1 else f"{names[openings[score].argmax()]}, and mix later"
        own, *others = map(str, chain.cards[score])
        rows.append([own, ", ".join(others), words, f"{met[score]:.4f}"])
    listed = f". These are the {_MOST_MIXED} most often met" if len(mixed) > _MOST_MIXED else ""
    return {
        "title": f"Where it mixes: at {len(mixed)} of the {chain.size:,} scores{listed}",
        "columns": ["your cards", "the next seats' cards", "how the turn begins", "times a game"],
        "rows": rows,
    }


def mixed_tables(chain: Chain, strategy: Strategy) -> list[Advice]:
    """For an equilibrium. Turns are weighted by how often a player meets them at a table of its copies."""
    openings = _openings(chain, strategy)
    met = chain.turns_begun([strategy.turns] * chain.players).clip(min=0)
    challenges = [_whom_it_challenges(chain, openings, met)] if openings[:, 1:].any() else []
    return [*challenges, _where_it_mixes(chain, strategy, openings, met)]


def perfect_tables(chain: Chain, values: Array) -> list[Advice]:
    return [*_challenges(chain, values), *_banking(chain, values), *_keeping(chain, values)]
