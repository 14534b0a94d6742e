"""The libraries' own checks, over every env and variant, with no warning that we can prevent."""

import contextlib
import warnings

import gymnasium as gym
import numpy as np
import pettingzoo
import pytest
from gymnasium.utils.env_checker import check_env
from helpers import IDS, MODULES, TILES, VARIANTS, any_legal, make, make_from_module, make_vec
from pettingzoo import test as zoo
from pettingzoo.test.state_test import test_parallel_env as check_parallel_state
from pettingzoo.test.state_test import test_state as check_state
from pettingzoo.test.state_test import test_state_space as check_state_space

every_variant = pytest.mark.parametrize("variant", VARIANTS)
UNAVOIDABLE = (
    "An illegal action forfeited",  # ours: the checks step without masks
    "Observation is not a NumPy array",  # PettingZoo exempts only its own games' dicts, by name
    "Observation space for each agent probably should be",
    "Action mask numpy array is all zeros",  # a waiting or finished agent's
    "unknown reset option",  # the checks pass one on purpose
)


@contextlib.contextmanager
def no_other_warnings():
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        yield
    assert [str(one.message) for one in caught if not str(one.message).startswith(UNAVOIDABLE)] == []


@every_variant
def test_gymnasium_and_sb3_accept_the_env(variant):
    from stable_baselines3.common.env_checker import check_env as sb3_check_env

    with no_other_warnings():
        check_env(make(variant).unwrapped)
        sb3_check_env(make(variant))


@every_variant
def test_pettingzoo_accepts_the_envs(variant):
    def aec(**options):
        return make_from_module(variant, "env", **options)

    with no_other_warnings():
        zoo.api_test(aec(), 300)
        zoo.seed_test(aec, 50)
        zoo.render_test(aec)
        check_state_space(aec())
        check_state(aec(), 50)
        if VARIANTS[variant][0] == TILES:
            zoo.parallel_api_test(make_from_module(variant, "parallel_env"), 100)
            zoo.parallel_seed_test(lambda: make_from_module(variant, "parallel_env"), 50)
            check_parallel_state(make_from_module(variant, "parallel_env"))


@pytest.mark.skipif(not hasattr(pettingzoo, "make"), reason="this PettingZoo has no registry")
def test_the_ids_are_registered_with_pettingzoo():
    for game, env_id in IDS.items():
        assert pettingzoo.make("aec", env_id, players=3).possible_agents == MODULES[game].env(players=3).possible_agents
    assert len(pettingzoo.make("parallel", "mysterious_dungeons_v0", players=5).reset()[0]) == 5


@pytest.mark.parametrize("variant", ["dice", "tiles"])
def test_gymnasiums_wrappers_keep_the_masks(variant, tmp_path):
    wrappers = gym.wrappers
    generator = np.random.default_rng(0)
    env = make(variant, on_illegal="raise", render_mode="rgb_array")
    env = wrappers.NormalizeObservation(wrappers.RecordEpisodeStatistics(env))
    env = wrappers.RecordVideo(
        wrappers.NormalizeReward(env), str(tmp_path / "one"), video_length=3, disable_logger=True
    )
    info = env.reset(seed=0)[1]
    while "episode" not in info:
        assert (env.get_wrapper_attr("action_masks")() == info["action_mask"]).all()
        info = env.step(any_legal(info["action_mask"], generator))[-1]
    env.close()

    envs = wrappers.vector.RecordEpisodeStatistics(make_vec(variant, 2, on_illegal="raise", render_mode="rgb_array"))
    envs = wrappers.vector.NormalizeReward(wrappers.vector.NormalizeObservation(envs))
    envs = wrappers.vector.RecordVideo(envs, str(tmp_path / "many"), video_length=3, disable_logger=True)
    envs = wrappers.vector.DictInfoToList(envs)
    infos = envs.reset(seed=0)[1]
    while "episode" not in infos[0]:
        infos = envs.step(any_legal(np.stack([info["action_mask"] for info in infos]), generator))[-1]
    envs.close()
    assert {path.parent.name for path in tmp_path.glob("*/*.mp4")} == {"one", "many"}
