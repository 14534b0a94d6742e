"""`analyse`: the decisions that cost a player most."""

from typing import Any

import numpy as np

from dungeon_envs._core.batch import read_seed
from dungeon_envs._core.position import position_from
from dungeon_envs._games import find_game
from dungeon_envs._games.dungeon_dice import words as dice_words
from dungeon_envs._games.dungeon_dice.game import GAME as DICE
from dungeon_envs._games.dungeon_dice.options import DiceRules
from dungeon_envs._games.dungeon_dice.state import TOOLS
from dungeon_envs._games.mysterious_dungeons.game import GAME as TILES
from dungeon_envs._games.mysterious_dungeons.options import TileRules
from dungeon_envs._games.mysterious_dungeons.words import tile_words
from dungeon_envs._input.checks import whole
from dungeon_envs._jit.compiling import Array

from .._games.dungeon_dice.chain import LEAK, Chain, chain_for
from .._games.dungeon_dice.exact import choices_of, exact_results, positions, visits_of
from .._games.mysterious_dungeons.endgame import ONE_SECOND, QUICK_ROUNDS, final_scores
from .._notes import note
from .evaluating import contestants, heading, sampled
from .intervals import mean_interval
from .matches import episode_count, table_rules
from .reports import Report

_NO_LOSS = 1e-9


def _turns_at_each_score(chain: Chain, mine: Array, theirs: Array | None, leak: float) -> Array:
    """How many turns the player begins at each score in a game, over both seats."""
    start, steps = np.eye(1, chain.size)[0], chain.passes(mine, leak)
    if theirs is not None:
        replies = chain.passes(theirs, leak)
        start, steps = (start + replies.T @ start) / 2, steps @ replies
    return chain.total(steps.T, start)


def _kinds(chain: Chain) -> Array:
    """A number for each decision; those that differ only in which tool is which share one."""
    states = chain.graph.decisions
    dice = states["wall"].astype(int) * 8 + states["roll"]
    keys = np.column_stack([np.sort(dice[:, :TOOLS]), dice[:, TOOLS], states["carried"], states["phase"]])
    return np.asarray(np.unique(keys, axis=0, return_inverse=True)[1].ravel())


def _dice_mistakes(rules: DiceRules, players: list[Any], top: int) -> dict[str, Any]:
    chain = chain_for(rules)
    graph, links, choices = chain.graph, chain.graph.links, choices_of(players[0], chain)
    mine, theirs = chain.visits(choices), None if chain.lone else visits_of(players[1], chain)
    results = exact_results(chain, mine, theirs, rules.max_turns)
    turns = _turns_at_each_score(chain, mine, theirs, 1 / rules.max_turns if results["never_ends"] else LEAK)
    junctions = np.repeat(np.arange(chain.junctions), np.diff(links.first_decision))
    met = turns[:, None] * mine[:, junctions] * links.chance
    values = chain.best_play(theirs).values[:, links.target] / (1 if chain.lone else 2)
    allowed = np.where(links.needs <= chain.rival_cards[:, None], values, -np.inf)
    shortfalls = np.maximum.reduceat(allowed, links.first_edge[:-1], axis=1)[:, graph.owners] - values
    regrets = choices * shortfalls.clip(min=0)
    losses = np.add.reduceat(regrets, links.first_edge[:-1], axis=1)
    losses[losses < _NO_LOSS] = 0
    kinds = _kinds(chain)
    groups = np.arange(chain.size)[:, None] * (kinds.max() + 1) + kinds
    costs, mistakes = np.bincount(groups.ravel(), (met * losses).ravel()), []
    for group in np.argsort(-costs, kind="stable")[: min(top, np.count_nonzero(costs > _NO_LOSS**2))]:
        erring = (groups == group) & (losses > 0)
        score, decision = np.unravel_index(np.argmax(met * losses * erring), met.shape)
        view = DICE.view(DICE.pack(rules)[0], positions(chain, np.array([score]), np.array([decision]))[0])
        edges = slice(links.first_edge[decision], links.first_edge[decision + 1])
        played, best = (int(graph.actions[edges][table[score, edges].argmax()]) for table in (regrets, allowed))
        times = float(met[erring].sum())
        mistakes.append(
            {
                "position": dice_words.position_words(view),
                "played": dice_words.action_words(view, played),
                "best": dice_words.action_words(view, best),
                "loss": float(costs[group]) / times,
                "times_a_game": times,
                "cost": float(costs[group]),
            }
        )
    return results | {
        "unit": "turns" if chain.lone else "win rate",
        "total_cost": float(costs.sum()),
        "mistakes": mistakes,
    }


def _tile_mistakes(
    rules: TileRules, players: list[Any], top: int, episodes: int, seed: int, rounds: int
) -> dict[str, Any]:
    mistakes: list[dict[str, Any]] = []
    totals, skipped = np.zeros(episodes), []

    def judge(numbers: Array, seats: Array, observations: Array, actions: Array) -> None:
        for episode, seat, observation, action in zip(
            numbers.tolist(), seats, observations, actions.tolist(), strict=True
        ):
            position = position_from(TILES, observation, 0)
            view = position.view()
            if seat != episode % rules.players or len(view["boards"][0]) - view["round"] > rounds:
                continue
            values = final_scores(position._all_params, position._states, ONE_SECOND)
            if values is None:
                skipped.append(episode)
            elif (loss := float(np.nanmax(values) - values[action])) > _NO_LOSS:
                totals[episode] += loss
                tile = tile_words(
                    TILES.tile_set(None if TILES.rules_vary(rules) else rules, position._all_params[0]).tiles[
                        view["tile"]
                    ]
                )
                mistakes.append(
                    {
                        "position": f"game {episode}, round {view['round'] + 1}: to place {tile}",
                        "played": position.describe(action),
                        "best": position.describe(int(np.nanargmax(values))),
                        "loss": loss,
                        "times_a_game": 1 / episodes,
                        "cost": loss / episodes,
                        "table": str(position),
                    }
                )

    results = sampled(TILES, rules, players, episodes, seed, judge)
    return results | {
        "unit": "points",
        "rounds": rounds,
        "too_deep": len(skipped),
        "total_cost": float(totals.mean()),
        "total_cost_interval": mean_interval(totals),
        "mistakes": sorted(mistakes, key=lambda mistake: -mistake["loss"])[:top],
    }


def analyse(
    game: str,
    player: Any,
    against: Any = None,
    *,
    top: int = 10,
    episodes: int | None = None,
    rounds: int = QUICK_ROUNDS,
    seed: int = 0,
    sample: bool = False,
    budget: int | None = None,
    **rules: Any,
) -> Report:
    """The `top` mistakes, each with its `loss` when made and its `cost` in an average game.

    Dungeon Dice is analysed exactly. In the tile game, the last `rounds` of some `episodes` are.
    """
    found, seed, top = find_game(game), read_seed(seed), whole(top, 1, 10_000, "top")
    checked = table_rules(found, rules, against, beside=analyse)
    players = contestants(found, checked, player, against, seed, sample, budget)
    report, count = heading(found, checked, player, against), episode_count(episodes, players, 30)
    if isinstance(checked, TileRules):
        return Report(report | _tile_mistakes(checked, players, top, count, seed, whole(rounds, 1, 8, "rounds")))
    assert isinstance(checked, DiceRules)
    if episodes is not None or rounds != QUICK_ROUNDS:
        note("episodes and rounds have no effect, since this game is analysed exactly.")
    return Report(report | _dice_mistakes(checked, players, top))
