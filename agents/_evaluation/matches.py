"""Playing out episodes in batches. Each deal is played to its end exactly once, so short games count no more."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from dungeon_envs._api import (
    TERMINATED_ROW,
    TRUNCATED_ROW,
    Array,
    Game,
    GameBatch,
    InputError,
    Outputs,
    Rules,
    ask,
    is_list,
    normalised,
    seed_players,
    whole,
)

from .._common.spelling import as_option
from .._players.base import is_slow, observation_size

MAX_EPISODES = 10**7
_BATCH_BYTES = 2**25
_MOST_IN_A_BATCH = 8192

# Told of each batch of moves before it is made: episodes, seats, observations, actions.
Watcher = Callable[[Array, Array, Array, Array], None]


class Episodes(NamedTuple):
    returns: Array  # for each seat
    tallies: Array  # for each seat, by the game's own measure
    truncated: Array
    ceilings: Array | None

    def win_shares(self) -> Array:
        """For each seat. A shared win counts as its share, and so does a tie of all."""
        return np.where(self.returns.any(axis=1, keepdims=True), self.returns.clip(min=0), 1 / self.returns.shape[1])


def read_with_players(game: Game[Any], options: Mapping[str, Any], players: int, beside: Any) -> Rules:
    """The rules, with so many `players` unless the options give a number."""
    usual = {} if "players" in map(normalised, options) else {"players": players}
    rules: Rules = game.read_rules({**usual, **options}, beside=beside)
    return rules


def as_list(against: Any) -> list[Any]:
    """`against` is None, one player for all the other seats, or a list with one for each."""
    if against is None:
        return []
    return list(against) if is_list(against) else [against]


def match_rules(game: Game[Any], options: Mapping[str, Any], against: object, beside: Any) -> Rules:
    """With no opponent the player is alone. One opponent makes two seats, unless the options say more."""
    opponents = len(as_list(against))
    rules = read_with_players(game, options, 1 + opponents, beside)
    if not opponents and rules.players > 1:
        raise InputError(f"players={rules.players} needs an opponent: add {as_option('against', 'heuristic')}")
    if opponents and rules.players == 1:
        raise InputError("players=1 leaves no seat for an opponent: leave out one of the two")
    if is_list(against) and opponents != rules.players - 1:
        raise InputError(
            f"{opponents} opponents are listed, but players={rules.players} leaves {rules.players - 1} seats"
        )
    return rules


def episode_count(episodes: object, players: Sequence[Any], rules: Rules, usual: int) -> int:
    if episodes is None:
        return min(usual, 100) if any(is_slow(player, rules) for player in players) else usual
    return whole(episodes, 1, MAX_EPISODES, "episodes")


def rotating(episodes: int, seats: int, opponents: int = 1) -> Array:
    """Who sits where: player 0 moves one seat on with each episode. The opponents follow, or one has all seats."""
    steps_after_player = (np.arange(seats) - np.arange(episodes)[:, None]) % seats
    return np.asarray(np.minimum(steps_after_player, opponents), np.int8)


def games_at_once(game: Game[Any], rules: Rules) -> int:
    return int(np.clip(_BATCH_BYTES // (4 * observation_size(game, rules)), 1, _MOST_IN_A_BATCH))


def play_to_the_end(
    batch: GameBatch, out: Outputs, choose: Callable[[Array], Array], after_step: Callable[[Array], None] | None = None
) -> None:
    """Step some dealt games until all have ended. Both functions get the rows of the games that are being stepped."""
    live = batch.rows
    while len(live):
        batch.step_rows(out, live, choose(live))
        if after_step:
            after_step(live)
        have_ended = out.flags[TERMINATED_ROW, live] | out.flags[TRUNCATED_ROW, live]
        live = live[~have_ended]


def play_out(
    game: Game[Any],
    rules: Rules,
    players: Sequence[Any],
    seating: Array,
    deal_seeds: Array,
    seed: int,
    watch: Watcher | None = None,
) -> Episodes:
    """`seating` says which player has each seat in each episode, and `deal_seeds` fixes each episode's luck."""

    def play_batch(episodes: Array) -> Episodes:
        batch = GameBatch(game, rules, len(episodes), on_illegal="raise", every_seat=True, copy=False)
        out = batch.fresh_outputs()
        batch.deal(out, deal_seeds[episodes])

        def choose(live: Array) -> Array:
            movers = seating[episodes[live], out.seats[live]]
            actions = np.empty(len(live), np.int64)
            for number in np.unique(movers):
                rows = live[movers == number]
                actions[movers == number] = ask(players[number], out.observations[rows], out.masks[rows])
            if watch:
                watch(episodes[live], out.seats[live], out.observations[live], actions)
            return actions

        play_to_the_end(batch, out, choose)
        return Episodes(
            returns=batch.returns(batch.reward == "outcome"),
            tallies=batch.returns(reward_is_outcome=False),
            truncated=out.flags[TRUNCATED_ROW].copy(),
            ceilings=game.ceilings(batch.states),
        )

    seed_players(players, seed)
    episodes = np.arange(len(deal_seeds))
    at_once = games_at_once(game, rules)
    parts = [play_batch(episodes[start : start + at_once]) for start in range(0, len(episodes), at_once)]
    columns = zip(*parts, strict=True)
    return Episodes._make(None if column[0] is None else np.concatenate(column) for column in columns)
