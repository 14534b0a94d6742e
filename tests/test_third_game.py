"""A game from outside both packages gets all that does not need to know a game."""

import io

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from helpers import any_legal, json_of
from pettingzoo import test as zoo
from pig import pig_v0

import dungeon_agents


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("players", [1, 3])
def test_the_libraries_accept_its_envs(players):
    from stable_baselines3.common.env_checker import check_env as sb3_check_env

    check_env(gym.make("Pig-v0", players=players).unwrapped)
    sb3_check_env(gym.make("Pig-v0", players=players))
    zoo.api_test(pig_v0.env(players=players), 300)
    zoo.seed_test(lambda: pig_v0.env(players=players), 50)
    zoo.render_test(lambda **options: pig_v0.env(players=players, **options))


def test_its_vector_envs_play_the_same_games():
    envs = [gym.make_vec("Pig-v0", 8, players=1), pig_v0.vector_env(8, players=1)]
    (first, info), (second, _) = (env.reset(seed=0) for env in envs)
    assert (dungeon_agents.make_sb3_vec_env("pig", 8, seed=0, players=1).reset() == first).all()
    generator = np.random.default_rng(0)
    for _ in range(100):
        actions = any_legal(info["action_mask"], generator)
        (first, *_, info), (second, *_) = (env.step(actions) for env in envs)
        assert (first == second).all()
    assert pig_v0.decode(first)["points"].tolist() == [envs[0].view(game)["points"] for game in range(8)]


def test_it_is_evaluated_in_its_own_metric(dungeon):
    # With a goal of 2, every face but a one wins. So the turns are geometric, and the first seat wins 6 games in 7.
    alone = dungeon_agents.evaluate("pig", "heuristic", goal=2)
    assert (alone.metric, alone.mean) == ("turns_taken", pytest.approx(6 / 5, abs=0.02))
    assert dungeon_agents.evaluate("pig", "random", "random", goal=2).by_seat == pytest.approx([6 / 7, 1 / 7], abs=0.02)
    assert "turns to finish" in dungeon("evaluate", "pig", "random")[1]


@pytest.mark.parametrize("players", [1, 2])
def test_its_heuristic_wins_a_tournament(dungeon, players):
    report = json_of(dungeon("tournament", "pig", "random", "heuristic", "--rule", f"players={players}", "--json"))
    assert [row["player"] for row in report["standings"]] == ["heuristic", "random"]


def test_its_games_are_recorded_and_replayed(dungeon):
    assert dungeon("evaluate", "pig", "random", "--against", "heuristic", "--episodes", 1, "--record", "games")[0] == 0
    assert "heuristic (player 1): roll" in dungeon("replay", "games/game-00000.json")[1]
    assert max(dungeon_agents.replay("games/game-00000.json", gif="pig.gif").view["points"]) == 20


def test_it_is_played_in_the_terminal(dungeon, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("hint\n" + "roll\nhold\n" * 200))
    output = dungeon("play", "pig", "--against", "heuristic", "--seed", 0)[1]
    assert "no hints" in output
    assert "Won by" in output


@pytest.mark.parametrize(
    "command",
    [
        "solve pig",
        "analyse pig random",
        "evaluate pig random --exact",
        "evaluate pig pretrained",
        "evaluate pig optimal",
    ],
)
def test_what_it_does_not_offer_is_refused_by_its_name(dungeon, command):
    status, _, errors = dungeon(*command.split())
    assert status == 2
    assert "pig" in errors
