"""The estimated values of tile placements."""

import numpy as np
import pytest
from helpers import MODULES, TILES

from dungeon_agents import collect, endgame_values
from dungeon_agents._contracts.registry import support_for
from dungeon_envs._api import find_game

pytestmark = pytest.mark.slow


def advice_on(observation, **rules):
    game = find_game(TILES)
    return support_for(game).playing.advise(MODULES[TILES].from_observation(observation), game.read_rules(rules))


def test_with_six_rounds_left_the_losses_are_near_the_exact_ones_and_no_best_move_is_a_mistake():
    for observation in collect(TILES, "heuristic", episodes=2).arrays["observations"][10::16]:
        advice, exact = advice_on(observation), endgame_values(observation, budget=10**10)
        legal = np.flatnonzero(~np.isnan(exact))
        shown, losses = np.array([advice.mistake(action) for action in legal]), np.nanmax(exact) - exact[legal]
        assert not advice.is_exact
        assert shown[losses < 1e-9].max() == 0
        assert np.abs(shown - losses).mean() < 0.15
        assert np.nanmax(advice.values) == pytest.approx(np.nanmax(exact), abs=0.3)


def test_on_a_large_board_one_space_is_best():
    rules = {"tile_set": "generated", "board": "8x8"}
    values = advice_on(collect(TILES, "heuristic", episodes=1, **rules).arrays["observations"][1], **rules).values
    assert len(set(np.flatnonzero(values == np.nanmax(values)) // 4)) == 1
