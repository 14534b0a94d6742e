"""A lone tile player's scores with the luck of the draws taken out, so that few games can show a small gain.

A draw's luck is how much better the position seems with that tile than with the mean unseen tile. Its mean is 0
whatever judges the positions, so taking it out biases nothing. The better the judge, the less noise is left.
"""

from typing import Any, NamedTuple

import gymnasium
import numpy as np

import dungeon_agents
from dungeon_agents._games.mysterious_dungeons.endgame import endgame_values
from dungeon_envs import Position
from dungeon_envs._api import Array
from dungeon_envs._games.mysterious_dungeons.game import GAME
from dungeon_envs._games.mysterious_dungeons.state import ROTATIONS

EXACT_SPACES = 4  # with so few empty spaces, positions are judged exactly


class Scores(NamedTuple):
    plain: Array
    without_luck: Array


def final_scores_expected(judge: Any, positions: list[Position], empty: int) -> Array:
    observations = np.stack([position.observation() for position in positions])
    if empty <= EXACT_SPACES:
        values = np.array([endgame_values(one) for one in observations], float)
        return np.asarray(np.nanmax(values, axis=1))
    masks = np.stack([position.action_mask() for position in positions])
    return np.asarray(positions[0].returns()[0] + judge.values(observations, masks))


def play_game(player: Any, judge: Any, position: Position) -> tuple[float, float]:
    """The score, and the sum of the luck of all draws after the first."""
    luck = 0.0
    for empty in reversed(range(len(position.action_mask()) // ROTATIONS)):
        position.play(int(player.act(position.observation()[None], position.action_mask()[None])[0]))
        if empty:
            tiles, probabilities = zip(*position.chance_outcomes(), strict=True)
            expected = final_scores_expected(judge, [position.copy().force(tile) for tile in tiles], empty)
            drawn = position.draw().view()["tile"]
            luck += expected[tiles.index(drawn)] - expected @ probabilities
    return position.returns()[0], luck


def scores_of(name: str, games: int, seed: int, **rules: Any) -> Scores:
    """A seed gives every player the same sets and deals."""
    player = dungeon_agents.load(name, GAME.name, seed=seed, **rules)
    judge = dungeon_agents.load("pretrained", GAME.name, seed=seed, **rules)
    env: Any = gymnasium.make(GAME.env_id, **rules).unwrapped
    results = []
    for set_seed, deal_seed in np.random.default_rng(seed).integers(2**63, size=(games, 2)).tolist():
        env.reset(seed=set_seed)
        results.append(play_game(player, judge, env.position(seed=deal_seed)))
    scores, luck = np.transpose(results)
    return Scores(scores, scores - luck)
