"""Perfect play for one or two, an equilibrium for three or four, and the players that follow those."""

import functools
from typing import Any

import numpy as np

from dungeon_envs._api import Array, Game, InputError, Rules, mark_game_knowledge
from dungeon_envs._games.dungeon_dice.game import GAME
from dungeon_envs._games.dungeon_dice.options import DiceRules

from ..._contracts.solving import NotExact
from ..._players.base import OwnPlayer, Sampling
from .chain import BestPlay, Chain, chain_for
from .equilibrium import find_equilibrium
from .strategies import Strategy


@functools.lru_cache(maxsize=4)
def solved_play(chain: Chain) -> Strategy:
    if chain.players <= 2:
        return Strategy(chain, chain.best_play())
    plans = find_equilibrium(chain)
    return Strategy(chain, chain.best_turns(plans.ending_values, plans.scores), plans.scores, plans.weights)


@functools.lru_cache(maxsize=4)
def reply_to_solved_play(chain: Chain) -> Strategy:
    """Its values are those of each action against solved play."""
    solved = solved_play(chain)
    if chain.players <= 2:
        return solved
    return Strategy(chain, chain.best_play([solved.turns] * (chain.players - 1)))


@functools.lru_cache(maxsize=4)
def values_for_each_seat(chain: Chain) -> list[Strategy]:
    """For each seat, counted from the mover's: what the mover's actions are worth to it. They are not for playing."""
    reply = reply_to_solved_play(chain)
    seats = [reply]
    by_mover = chain.values([solved_play(chain).turns] * chain.players)
    for seat in range(1, chain.players):
        next_mover = (1 - seat) % chain.players  # as this seat counts it
        endings = np.where(chain.escapes, chain.loss, by_mover[next_mover][chain.next_score])
        values = chain.values_under(reply.values, endings)
        seats.append(Strategy(chain, BestPlay(values, np.zeros_like(values))))
    return seats


class StrategyPlayer(OwnPlayer):
    """Plays one strategy. Without one, it plays the solution of whichever rules its observations state."""

    def __init__(self, name: str, strategy: Strategy | None = None) -> None:
        super().__init__(name, GAME)
        self._strategy = strategy
        self._latest: tuple[bytes, Strategy] | None = None  # the rules that it was last shown, and its play under them

    def strategy_for(self, chain: Chain) -> Strategy:
        if self._strategy is not None and self._strategy.chain.rules != chain.rules:
            raise InputError(f'the player "{self.name}" was made for other rules. Load it with these.')
        return self._strategy or solved_play(chain)

    def check_fits(self, game: Game[Any], rules: Rules) -> None:
        super().check_fits(game, rules)
        assert isinstance(rules, DiceRules)
        self.strategy_for(chain_for(rules))

    def act(self, observations: Array, masks: Array) -> Array:
        return self._observed(observations).act(observations, masks)

    def _observed(self, observations: Array) -> Strategy:
        mark_game_knowledge()
        if self._strategy:
            return self._strategy
        first = np.asarray(observations)[:1]
        stated = bytes(str(first.shape), "ascii") + first[..., : GAME.rules_size].tobytes()
        if self._latest is None or self._latest[0] != stated:
            rules = GAME.observed_rules(GAME.read_observations(first)[0][0])
            self._latest = stated, self.strategy_for(chain_for(rules))
        return self._latest[1]

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_latest": None}


class OptimalPlayer(StrategyPlayer):
    def strategy_for(self, chain: Chain) -> Strategy:
        if chain.players > 2:
            raise NotExact(
                f"no play is optimal for {chain.players} players, as it is for one or two: the best move depends on "
                'whom the others challenge. Use "equilibrium", or "best-response:PLAYER".'
            )
        return solved_play(chain)


class EquilibriumPlayer(Sampling, StrategyPlayer):
    def probabilities(self, observations: Array, masks: Array) -> Array:
        return self._observed(observations).probabilities(observations, masks)

    def act(self, observations: Array, masks: Array) -> Array:
        return self._observed(observations).act(observations, masks, self._generator.random(len(observations)))
