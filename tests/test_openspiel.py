"""The games inside OpenSpiel, and its players inside ours."""

import json
import pickle

import numpy as np
import pyspiel
import pytest
from helpers import DICE, SMALL_SET, TILES, python
from open_spiel.python import policy
from open_spiel.python.algorithms import ismcts, mcts, value_iteration

import dungeon_agents
import dungeon_envs.openspiel  # noqa: F401
from dungeon_agents import from_openspiel

pytestmark = pytest.mark.slow

Type = pyspiel.GameType


@pytest.mark.parametrize(
    ("name", "rules"),
    [
        ("python_dungeon_dice", {"goal": 3}),
        ("python_dungeon_dice", {"players": 1, "goal": 2, "hot_dice": True}),
        ("python_dungeon_dice", {"players": 4, "max_turns": 6, "keeps": "forced", "challenge_cards": 1}),
        ("python_mysterious_dungeons", {}),
        ("python_mysterious_dungeons", {"players": 3, "step_by_step": True, "series": 2, "tile_set": str(SMALL_SET)}),
    ],
)
def test_they_pass_its_random_simulation_with_serialisation(name, rules):
    game = pyspiel.load_game(name, rules)
    pyspiel.random_sim_test(game, num_sims=2, serialize=True, verbose=False)
    assert pickle.loads(pickle.dumps(game)).get_parameters() == game.get_parameters()


@pytest.mark.parametrize(
    ("name", "information", "utility"),
    [
        ("python_dungeon_dice(players=3)", Type.Information.PERFECT_INFORMATION, Type.Utility.ZERO_SUM),
        ("python_mysterious_dungeons", Type.Information.PERFECT_INFORMATION, Type.Utility.GENERAL_SUM),
        ("python_mysterious_dungeons(players=2)", Type.Information.IMPERFECT_INFORMATION, Type.Utility.ZERO_SUM),
    ],
)
def test_each_game_has_its_true_type(name, information, utility):
    kind = pyspiel.load_game(name).get_type()
    assert (kind.information, kind.utility) == (information, utility)


def test_a_rivals_placement_is_hidden_until_the_round_ends():
    drawn = pyspiel.load_game("python_mysterious_dungeons(players=2)").new_initial_state().child(7)
    one, other = drawn.child(0), drawn.child(20)

    def seen(state, player):
        return (
            state.information_state_string(player),
            state.observation_string(player),
            state.observation_tensor(player),
        )

    assert (seen(one, 1) == seen(other, 1), seen(one, 0) == seen(other, 0), str(one) == str(other)) == (
        True,
        False,
        False,
    )
    assert all(a != b for a, b in zip(seen(one.child(0), 1), seen(other.child(0), 1), strict=True))
    assert one.resample_from_infostate(1, lambda: 20.5 / 64).history() == other.history()


def test_its_value_iteration_gives_our_value_of_a_duel():
    rules = {"goal": 1, "keeps": "forced", "guards": "every"}
    game = pyspiel.load_game("python_dungeon_dice", rules)
    values = value_iteration.value_iteration(game, depth_limit=-1, threshold=1e-9, cyclic_game=True)
    wins = (1 + values[str(game.new_initial_state())]) / 2
    assert wins == pytest.approx(dungeon_agents.solve(DICE, **rules).value, abs=1e-8)


def test_a_uniform_policy_is_our_random_player():
    uniform = from_openspiel(policy.UniformRandomPolicy(pyspiel.load_game("python_dungeon_dice(goal=1)")), DICE, goal=1)
    theirs, ours = (dungeon_agents.evaluate(DICE, one, "optimal", exact=True, goal=1) for one in (uniform, "random"))
    assert theirs.mean == pytest.approx(ours.mean)


def test_a_bot_that_was_made_for_one_seat_plays_them_all():
    bot = from_openspiel(pyspiel.make_uniform_random_bot(1, 0), DICE, players=2)
    assert 0 < dungeon_agents.evaluate(DICE, bot, "random", episodes=20).mean < 1


def test_its_searches_beat_random_play():
    rules, generator = {"players": 2, "tile_set": "small"}, np.random.RandomState(0)
    game, rollouts = pyspiel.load_game("python_mysterious_dungeons", rules), mcts.RandomRolloutEvaluator(1, generator)
    bot = from_openspiel(mcts.MCTSBot(game, 1, 60, rollouts, solve=False, random_state=generator), TILES, **rules)
    assert dungeon_agents.evaluate(TILES, bot, "random", episodes=24, **rules).interval[0] > 0.5
    second_to_move = game.new_initial_state().child(0).child(0)
    assert ismcts.ISMCTSBot(game, rollouts, 1, 30, random_state=generator).step(second_to_move) in range(24)


def test_mistakes_are_named():
    with pytest.raises(ValueError, match="change with each episode"):
        pyspiel.load_game("python_mysterious_dungeons(tile_set=generated)")
    with pytest.raises(TypeError, match="not a bot"):
        from_openspiel(json, DICE)
    with pytest.raises(ValueError, match="the same rules"):
        dungeon_agents.evaluate(DICE, from_openspiel(pyspiel.make_uniform_random_bot(0, 0), DICE, players=3), "random")


def test_python_exits_cleanly_after_the_games_were_registered():
    process = python("import dungeon_envs.openspiel, pyspiel; game = pyspiel.load_game('python_dungeon_dice')")
    assert (process.communicate()[1], process.returncode) == ("", 0)
