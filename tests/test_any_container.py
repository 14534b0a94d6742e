"""Any sequence stands for a list and any mapping for a dict, as Hydra's `ListConfig` and `DictConfig` need."""

import tomllib
from collections import UserList
from pathlib import Path
from types import MappingProxyType

import numpy as np
import pytest
from helpers import DICE, SMALL_SET, make, make_vec, play_on

import dungeon_agents
from dungeon_agents._suite.results import find_results
from dungeon_agents._training.config.reading import resolve
from dungeon_envs import dungeon_dice_v0
from dungeon_envs._api import Env


def foreign(value):
    """The same data in containers that are neither lists nor dicts."""
    if isinstance(value, dict):
        return MappingProxyType({key: foreign(inner) for key, inner in value.items()})
    if isinstance(value, list):
        return UserList(map(foreign, value))
    return value


def played(env, **reset):
    _, info = env.reset(seed=0, **reset)
    return play_on(env, info, seed=0, steps=20)[0]


@pytest.mark.parametrize(
    ("game", "options"),
    [
        (DICE, {"players": 3, "opponents": ["random", "heuristic"]}),
        ("mysterious-dungeons", {"tile_set": "generated", "board": [3, 5]}),
        ("mysterious-dungeons", {"tile_set": tomllib.loads(Path(SMALL_SET).read_text())}),
    ],
)
def test_an_envs_options(game, options):
    assert played(Env(game, **foreign(options))) == played(Env(game, **options))


def test_reset_options():
    options = {"deal": [3, 1, 2]}
    assert played(make("tiles"), options=foreign(options)) == played(make("tiles"), options=options)


@pytest.mark.parametrize("seeds", [UserList([4, 5, 6]), range(4, 7)])
def test_a_vector_envs_seeds_and_attributes(seeds):
    env = make_vec("tiles", 3)
    np.testing.assert_array_equal(env.reset(seed=seeds)[0], env.reset(seed=[4, 5, 6])[0])
    env.set_attr("label", seeds)
    assert env.get_attr("label") == (4, 5, 6)


def test_sb3s_seeds_and_opponents():
    options = {"players": 3, "opponents": ["random", "heuristic"]}
    env = dungeon_agents.make_sb3_vec_env(DICE, 3, **foreign(options))
    usual = dungeon_agents.make_sb3_vec_env(DICE, 3, **options)
    assert env.seed(UserList([4, 5, 6])) == usual.seed([4, 5, 6])
    np.testing.assert_array_equal(env.reset(), usual.reset())


def test_a_forced_outcome():
    env = dungeon_dice_v0.env(players=2)
    env.reset(seed=0)
    position = env.unwrapped.position(seed=0)
    while not (position.is_chance and isinstance(position.chance_outcomes()[0][0], tuple)):
        position.draw().play(position.legal_actions()[0])
    roll = position.chance_outcomes()[0][0]
    assert position.copy().force(UserList(roll)).view() == position.copy().force(roll).view()


def test_opponents_and_entrants():
    opponents = ["random", "heuristic"]
    for command, arguments in ((dungeon_agents.evaluate, ["random"]), (dungeon_agents.tournament, [])):
        usual = command(DICE, *arguments, opponents, episodes=6, goal=2)
        assert command(DICE, *arguments, foreign(opponents), episodes=6, goal=2) == usual


def test_a_config_and_its_overrides():
    config = {"game": DICE, "steps": 64, "learner": "ppo", "opponents": ["random", "heuristic"]}
    overrides = {"policy_kwargs": {"net_arch": [8, 8]}}
    assert resolve(foreign(config), foreign(overrides)) == resolve(config, overrides)
    assert resolve("dice-duel", foreign({"layers": [8, 4]})).hyperparameters["layers"] == [8, 4]


def test_the_settings_of_a_script(tmp_path):
    run = dungeon_agents.suite.start("dice-alone", out=tmp_path, settings=foreign({"net": {"layers": [8, 4]}}))
    run.score("random")
    assert find_results([tmp_path])[0].settings == {"net": {"layers": [8, 4]}}
