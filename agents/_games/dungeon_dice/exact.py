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
from .asking import answers_of, blocks_of, possible, sum_over_edges, turns_of, visits_of
from .chain import LEAK, BestPlay, Chain, chain_for
from .mistakes import KINDS, kind_numbers
from .strategies import Strategy
from .turns import chosen_values

_NEGLIGIBLE = 1e-6  # a probability of never finishing that is below this is the solver's own leak
_NEVER = -0.1 / LEAK * _NEGLIGIBLE  # a lone player's value below this is the leak's stand-in for minus infinity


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
    finishes = float(np.mean([from_here[0] for from_here in chain.totals(lineup, list(map(chain.escape, lineup)))]))
    return min(1 - finishes, 1.0) if 1 - finishes > _NEGLIGIBLE else 0.0


class Evaluator:
    """For one set of rules and opponents. Only `mean` and `by_seat` honour `max_turns`."""

    def __init__(self, rules: DiceRules, opponents: Sequence[Any], between_batches: Callable[[], None]) -> None:
        self.chain, self.max_turns = chain_for(rules), rules.max_turns
        seats = list(opponents) * (rules.players - 1) if len(opponents) == 1 else opponents
        identities = [(type(one), one.name) if isinstance(one, OwnPlayer) else id(one) for one in seats]
        distinct = dict(zip(identities, seats, strict=True))
        turns = {identity: turns_of(one, self.chain, between_batches) for identity, one in distinct.items()}
        self.against = [turns[identity] for identity in identities]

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
        return (
            study.results
            | {"kinds": kind_costs(KINDS, costs)}
            | ({"value_error": study.value_error()} if has_values else {})
        )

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
        return (self._alone(turns, endless) if self.chain.lone else self._among_rivals(lineup)) | {
            "never_ends": endless
        }

    def _alone(self, turns: Array, endless: float) -> dict[str, Any]:
        """A player who may never escape has no mean."""
        to_come, cut_off = -self.chain.values([turns])[0], self.chain.still_playing([turns], self.max_turns)
        return {
            "mean": None if endless else float(to_come[0] - cut_off @ to_come),
            "mean_unlimited": None if endless else float(to_come[0]),
            "truncated_chance": float(cut_off.sum()),
            "best_possible": self.best_possible(),
        }

    def _among_rivals(self, lineup: list[Array]) -> dict[str, Any]:
        chain, values, by_seat, cut_offs = self.chain, self.chain.values(lineup), [], []
        for seat in range(chain.players):
            # A game that is cut off is a tie, so it gives up what the score at that moment was worth.
            cut_off = chain.still_playing(lineup[-seat:] + lineup[:-seat], self.max_turns)
            by_seat.append(
                _as_rate(chain, values[-seat][0] - cut_off @ values[(self.max_turns - seat) % chain.players])
            )
            cut_offs.append(cut_off.sum())
        gap = exploitability(chain, lineup[0])
        return {
            "mean": float(np.mean(by_seat)),
            "by_seat": by_seat,
            "mean_unlimited": float(np.mean([_as_rate(chain, from_here[0]) for from_here in values])),
            "truncated_chance": float(np.mean(cut_offs)),
            **({"worst_case": 0.5 - gap} if chain.players == 2 else {}),
            "exploitability": gap,
            "best_possible": self.best_possible(),
        }


class Block(NamedTuple):
    """Some scores of a `Study`, a row for each. Values are in the envs' rewards, and NaN for an illegal edge."""

    possible: Array  # for each decision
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
        self.chain = chain = evaluator.chain
        self._evaluator, self._answers = evaluator, answers_of(player, chain, with_values, everywhere)
        self._visits = np.concatenate([visits_of(chain, self._answers.choices[block]) for block in blocks_of(chain)])
        lineup = [chain.turns(self._visits), *evaluator.against]
        self.results = evaluator.results_of(lineup[0])
        # In a game that may never end, each turn may end it, so that it lasts about `max_turns`.
        self._turns_begun = chain.turns_begun(lineup, 1 / evaluator.max_turns if self.results["never_ends"] else LEAK)
        self._ending_values = chain.ending_values(chain.values(lineup)[1 % chain.players])

    def block(self, scores: slice) -> Block:
        chain, links, cards = self.chain, self.chain.graph.links, self.chain.cards[scores]
        choices, own = self._answers.choices[scores].astype(float), np.zeros((len(cards), chain.targets))
        own[:, chain.junctions :] = self._ending_values[scores]
        chosen_values(links, cards, own, choices)
        values = sum_over_edges(chain, choices * own[:, links.target])
        own[own < _NEVER], values[values < _NEVER] = -np.inf, -np.inf

        legal, junctions = links.needs <= cards[:, links.rival], chain.graph.junction_of_each_decision()
        return Block(
            possible=possible(chain, scores),
            visits=self._turns_begun[scores, None].clip(min=0) * self._visits[scores][:, junctions] * links.probability,
            values=values,
            choices=choices,
            edge_values=np.where(legal, own[:, links.target], np.nan),
            best_edge_values=np.where(legal, self._evaluator.best_reply.values[scores][:, links.target], np.nan),
        )

    def losses(self, block: Block) -> Losses:
        graph, values = self.chain.graph, self.chain.as_reported(block.best_edge_values)
        firsts = graph.links.first_edge[:-1]
        losses = np.fmax.reduceat(values, firsts, axis=1)[:, graph.owners] - values
        by_edge = np.where(losses > NO_LOSS, block.choices * losses, 0)
        best = np.minimum.reduceat(np.where(losses <= NO_LOSS, graph.actions, ACTIONS), firsts, axis=1)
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
