"""Perfect play, boiled down to tables that a person can use."""

import itertools
from typing import Any

import numpy as np

from dungeon_envs._api import Array
from dungeon_envs._games.dungeon_dice.game import GAME
from dungeon_envs._games.dungeon_dice.state import BANK, CHALLENGE, CHALLENGING, DICE, GUARD, KEEPING
from dungeon_envs._games.dungeon_dice.words import counted

from .chain import Chain

_GROUPS = {2: "pair", 3: "triple", 4: "four alike", 5: "five alike"}
Advice = dict[str, Any]


def _wall_words(wall: Array) -> str:
    sizes = sorted((count for count in wall[:GUARD].tolist() if count), reverse=True)
    guards = [counted(int(wall[GUARD]), "guard")] if wall[GUARD] else []
    return " + ".join([*(_GROUPS[size] for size in sizes), *guards])


def _when(chain: Chain, better: Array, possible: Array) -> list[str]:
    """For each number of the player's own cards, the opponent's cards at which something is better."""
    cells = []
    for yes, can in zip(*(array.reshape(chain.rules.goal, -1) for array in (better & possible, possible)), strict=True):
        runs = itertools.groupby(enumerate(np.flatnonzero(yes).tolist()), lambda pair: pair[1] - pair[0])
        spans = [[cards for _, cards in run] for _, run in runs]
        words = ", ".join(f"{span[0]}-{span[-1]}" if len(span) > 1 else str(span[0]) for span in spans)
        cells.append("never" if not spans else "always" if (yes == can).all() else f"against {words}")
    return cells


def _table(title: str, columns: dict[str, list[str]]) -> Advice:
    rows = [[str(cards), *cells] for cards, cells in enumerate(zip(*columns.values(), strict=True))]
    return {"title": title, "columns": ["your cards", *columns], "rows": rows}


def _challenges(chain: Chain, values: Array) -> list[Advice]:
    graph, links, columns = chain.graph, chain.graph.links, {}
    for edge in np.flatnonzero(graph.actions == CHALLENGE):
        taken = int(graph.decisions["carried"][graph.owners[edge]])
        better = values[:, links.target[edge]] > values[:, links.target[edge - 1]]
        cells = _when(chain, better, chain.rival_cards >= links.needs[edge])
        if not taken or set(cells) != {"never"}:
            columns[f"again, with {taken} taken" if taken else "at the start of the turn"] = cells
    title = "When to challenge, if you may (against the cards that the opponent began the turn with)"
    return [_table(title, columns)] if columns else []


def _banking(chain: Chain, values: Array) -> list[Advice]:
    """Compares rolling on with banking, for one keep that leads to each kind of wall."""
    graph, links, columns = chain.graph, chain.graph.links, {}
    all_params = GAME.pack(chain.rules)[0]
    rolls = np.flatnonzero((graph.actions < BANK) & (graph.decisions["phase"][graph.owners] == KEEPING))
    for edge in rolls[np.unique(links.target[rolls], return_index=True)[1]]:
        junction = graph.junctions[links.target[edge] - 1]
        stake = GAME.view(all_params, junction)["at_stake"]
        if stake and not (junction["carried"] and junction["wall"].any()):
            edges = np.arange(edge, links.first_edge[graph.owners[edge] + 1])
            bank = edges[graph.actions[edges] == graph.actions[edge] + BANK][0]
            cells = _when(chain, values[:, links.target[edge]] > values[:, links.target[bank]], chain.cards >= 0)
            if set(cells) != {"never"}:
                columns[_wall_words(junction["wall"]) or f"full wall, {stake} at stake"] = cells
    if not columns:
        return [{"title": "When to bank", "columns": ["advice"], "rows": [["as soon as a card is at stake"]]}]
    return [_table("When to roll on with cards at stake (with any other wall that is worth cards, bank)", columns)]


def _keeping(chain: Chain, values: Array) -> list[Advice]:
    junctions, walls = chain.graph.junctions, {}
    for number in np.argsort(-values[0, 1 : chain.junctions], kind="stable"):
        junction = junctions[number]
        if junction["phase"] != CHALLENGING and not junction["carried"] and 0 < junction["wall"].max() < 3:
            walls[_wall_words(junction["wall"])] = str(DICE - junction["wall"].sum())
    title = "Walls to roll on from while nothing is at stake, best first (at the start of the game)"
    table = {"title": title, "columns": ["wall", "dice to roll"], "rows": [list(row) for row in walls.items()]}
    return [table] if chain.rules.keeps == "choose" else []


def strategy_tables(chain: Chain, values: Array) -> list[Advice]:
    return [*_challenges(chain, values), *_banking(chain, values), *_keeping(chain, values)]
