"""Dungeon Dice without sampling: the results of a lineup of players, from the chain that their answers make."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from dungeon_envs._api import Array
from dungeon_envs._games.dungeon_dice.options import DiceRules
from dungeon_envs._games.dungeon_dice.state import ACTIONS

from ..._contracts.solving import NO_LOSS
from ..._evaluation.mistakes import kind_costs
from ..._players.asking import is_consistent
from ..._players.base import OwnPlayer
from .asking import answers_of, blocks_of, legal_edges, sum_over_edges, turns_of, visits_of
from .chain import LEAK, BestPlay, Chain, chain_for
from .mistakes import KINDS, kind_numbers
from .strategies import Strategy
from .turns import chosen_values

_NEGLIGIBLE = 1e-6  # a probability of never finishing that is below this is the solver's own leak
ENDLESS_TURNS = 0.1 / LEAK * _NEGLIGIBLE  # a mean of more turns than this is the leak's stand-in for infinity


def _as_rate(chain: Chain, value: float) -> float:
    return float(np.clip(chain.as_reported(value), 0, 1))


def seat_values(chain: Chain, lineup: Sequence[Array]) -> list[float]:
    """The player's win rate from each seat. From seat 1, the first to move is the last of its lineup, and so on."""
    values = chain.values(lineup)
    return [_as_rate(chain, values[-seat][0]) for seat in range(chain.players)]


def _best_win_rate(chain: Chain, against: Sequence[Array], reply: BestPlay) -> float:
    return float(np.mean(seat_values(chain, [chain.turns(reply.visits), *against])))


def exploitability(chain: Chain, turns: Array) -> float:
    copies = [turns] * (chain.players - 1)
    return max(_best_win_rate(chain, copies, chain.best_play(copies)) - 1 / chain.players, 0.0)


def _chance_of_no_end(chain: Chain, lineup: Sequence[Array]) -> float:
    finishes = chain.totals(lineup, [chain.escape(turns) for turns in lineup])
    no_end = 1 - float(np.mean([from_each_score[0] for from_each_score in finishes]))
    return min(no_end, 1.0) if no_end > _NEGLIGIBLE else 0.0


def _turns_of_seats(chain: Chain, opponents: Sequence[Any], between_batches: Callable[[], None]) -> list[Array]:
    """A player that has several seats is asked once."""
    seats = list(opponents) * (chain.players - 1) if len(opponents) == 1 else opponents
    identities = [(type(player), player.name) if isinstance(player, OwnPlayer) else id(player) for player in seats]
    distinct = dict(zip(identities, seats, strict=True))
    turns = {identity: turns_of(player, chain, between_batches) for identity, player in distinct.items()}
    return [turns[identity] for identity in identities]


class Evaluator:
    """Evaluates players against fixed opponents. Only `mean` and `by_seat` honour `max_turns`."""

    def __init__(
        self, rules: DiceRules, opponents: Sequence[Any], between_batches: Callable[[], None] = lambda: None
    ) -> None:
        self.chain = chain_for(rules)
        self.max_turns = rules.max_turns
        self.against = _turns_of_seats(self.chain, opponents, between_batches)

    @functools.cached_property
    def best_reply(self) -> BestPlay:
        return self.chain.best_play(self.against)

    def check(self, player: Any) -> None:
        if not is_consistent(player):
            turns_of(player, self.chain)

    def results(self, player: Any, diagnose: bool = False) -> dict[str, Any]:
        if not diagnose:
            return self.results_of(turns_of(player, self.chain))
        has_values = hasattr(player, "values")
        study = Study(self, player, has_values)
        costs = np.sum([study.losses(study.block(scores)).kind_costs for scores in blocks_of(self.chain)], axis=0)
        results = study.results | {"kinds": kind_costs(KINDS, costs)}
        if has_values:
            results["value_error"] = study.value_error()
        return results

    def best_possible(self) -> float:
        if self.chain.lone:
            return -float(self.best_reply.values[0, 0])
        return _best_win_rate(self.chain, self.against, self.best_reply)

    def best_action_values(self) -> Callable[[Array], Array]:
        """From observations, in the units that are reported."""
        reply = Strategy(self.chain, self.best_reply)
        return lambda observations: self.chain.as_reported(reply.action_values(observations))

    def results_of(self, turns: Array) -> dict[str, Any]:
        lineup = [turns, *self.against]
        endless = _chance_of_no_end(self.chain, lineup)
        results = self._alone(turns, endless) if self.chain.lone else self._among_rivals(lineup)
        return results | {"best_possible": self.best_possible(), "never_ends": endless}

    def _alone(self, turns: Array, endless: float) -> dict[str, Any]:
        """A player who may never escape has no mean."""
        to_come = -self.chain.values([turns])[0]
        cut_off = self.chain.still_playing([turns], self.max_turns)
        return {
            "mean": None if endless else float(to_come[0] - cut_off @ to_come),
            "mean_unlimited": None if endless else float(to_come[0]),
            "truncated_chance": float(cut_off.sum()),
        }

    def _among_rivals(self, lineup: list[Array]) -> dict[str, Any]:
        chain = self.chain
        values = chain.values(lineup)
        by_seat = []
        truncated_chances = []
        for seat in range(chain.players):
            # A game that is cut off is a tie, so it gives up what the score at that moment was worth.
            cut_off = chain.still_playing(lineup[-seat:] + lineup[:-seat], self.max_turns)
            given_up = cut_off @ values[(self.max_turns - seat) % chain.players]
            by_seat.append(_as_rate(chain, values[-seat][0] - given_up))
            truncated_chances.append(cut_off.sum())
        results = {
            "mean": float(np.mean(by_seat)),
            "by_seat": by_seat,
            "mean_unlimited": float(np.mean([_as_rate(chain, from_each_score[0]) for from_each_score in values])),
            "truncated_chance": float(np.mean(truncated_chances)),
        }
        gap = exploitability(chain, lineup[0])
        if chain.players == 2:
            results["worst_case"] = 0.5 - gap
        return results | {"exploitability": gap}


class Play:
    """A policy against fixed opponents, inside its turns. `choices` has each edge's probability at each score."""

    def __init__(self, chain: Chain, choices: Array, against: Sequence[Array]) -> None:
        self._chain = chain
        self._choices = choices
        self._visits = np.concatenate([visits_of(chain, choices[block]) for block in blocks_of(chain)])
        self.lineup = [chain.turns(self._visits), *against]
        self._ending_values = chain.ending_values(chain.values(self.lineup)[1 % chain.players])

    def values(self, scores: slice) -> tuple[Array, Array]:
        """Of each target and of each decision, at some scores."""
        chain = self._chain
        choices = np.asarray(self._choices[scores], float)
        of_targets = np.zeros((len(choices), chain.targets))
        of_targets[:, chain.junctions :] = self._ending_values[scores]
        chosen_values(chain.graph.links, chain.cards[scores], of_targets, choices)
        of_decisions = sum_over_edges(chain, choices * of_targets.take(chain.graph.links.target, axis=1))
        for values in (of_targets, of_decisions):
            values[values < -ENDLESS_TURNS] = -np.inf
        return of_targets, of_decisions

    def visits_a_turn(self, scores: slice) -> Array:
        """How often one turn meets each decision, at some scores."""
        graph = self._chain.graph
        of_junctions = self._visits[scores].take(graph.junction_of_each_decision(), axis=1)
        return np.asarray(of_junctions * graph.links.probability)


class Block(NamedTuple):
    """Some scores of a `Study`, a row for each. Values are in the envs' rewards, and NaN for an illegal edge."""

    visits: Array  # for each decision: how often a game meets it
    values: Array  # for each decision, when the player goes on playing
    choices: Array  # for each edge
    edge_values: Array  # when the player goes on playing
    best_edge_values: Array  # when the best response does


class Losses(NamedTuple):
    """What the player gives away in a `Block`, in the units that are reported."""

    by_edge: Array  # its loss, times the probability that the player takes it
    best_actions: Array  # for each decision
    kind_costs: Array  # in an average game


class Study:
    """One player at a lineup. Its values hold at the positions that it meets, or with `everywhere` at all."""

    def __init__(self, evaluator: Evaluator, player: Any, with_values: bool = False, everywhere: bool = False) -> None:
        self.chain = evaluator.chain
        self._evaluator = evaluator
        self._answers = answers_of(player, self.chain, with_values, everywhere)
        self._play = Play(self.chain, self._answers.choices, evaluator.against)
        self.results = evaluator.results_of(self._play.lineup[0])
        # In a game that may never end, each turn may end it, so that it lasts about `max_turns`.
        leak = 1 / evaluator.max_turns if self.results["never_ends"] else LEAK
        self._turns_begun = self.chain.turns_begun(self._play.lineup, leak)

    def block(self, scores: slice) -> Block:
        links = self.chain.graph.links
        target_values, values = self._play.values(scores)
        best_target_values = self._evaluator.best_reply.values[scores]
        is_legal = legal_edges(self.chain, scores)
        return Block(
            visits=self._turns_begun[scores, None] * self._play.visits_a_turn(scores),
            values=values,
            choices=self._answers.choices[scores].astype(float),
            edge_values=np.where(is_legal, target_values.take(links.target, axis=1), np.nan),
            best_edge_values=np.where(is_legal, best_target_values.take(links.target, axis=1), np.nan),
        )

    def losses(self, block: Block) -> Losses:
        graph = self.chain.graph
        values = self.chain.as_reported(block.best_edge_values)
        first_edges = graph.links.first_edge[:-1]
        losses = np.fmax.reduceat(values, first_edges, axis=1)[:, graph.owners] - values
        by_edge = np.where(losses > NO_LOSS, block.choices * losses, 0)
        best = np.minimum.reduceat(np.where(losses <= NO_LOSS, graph.actions, ACTIONS), first_edges, axis=1)
        scores, edges = by_edge.nonzero()
        decisions = graph.owners[edges]
        kinds = kind_numbers(graph.actions[edges], best[scores, decisions])
        costs = np.bincount(kinds, block.visits[scores, decisions] * by_edge[scores, edges], len(KINDS))
        return Losses(by_edge, best, costs)

    def value_error(self) -> float | None:
        """The root mean square, weighted by visits. None where the true return is infinite."""
        assert self._answers.expected is not None
        if self.results["mean"] is None:
            return None
        squares = weight = 0.0
        for scores in blocks_of(self.chain):
            block = self.block(scores)
            met = (block.visits > 0) & np.isfinite(block.values)
            squares += block.visits[met] @ (self._answers.expected[scores][met] - block.values[met]) ** 2
            weight += block.visits[met].sum()
        return float(np.sqrt(squares / weight))
