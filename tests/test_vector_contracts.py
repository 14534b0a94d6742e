"""The native vector envs beside the libraries' own, on the same ids and seeds."""

import threading
from types import MappingProxyType

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.envs.registration import EnvSpec
from gymnasium.vector import AutoresetMode
from helpers import DICE, IDS, TILES, VARIANTS, any_legal, make, make_from_module, make_vec, play_on
from pettingzoo.utils import aec_to_parallel
from stable_baselines3.common.env_util import make_vec_env

import dungeon_agents

pytestmark = pytest.mark.filterwarnings("ignore:An illegal action")
SEEDS = [5, 6, 7]


def comparable(info):
    """A Gymnasium info, for the games that have each key."""
    if "final_info" in info:
        info = info | {"final_info": None, "final": comparable(info["final_info"])}
    return {
        key: value if key == "final" else [np.asarray(one).tolist() for one in value[info[f"_{key}"]]]
        for key, value in info.items()
        if not key.startswith("_") and value is not None
    }


def mostly_legal(masks, generator):
    return np.where(generator.random(len(masks)) < 0.02, masks.argmin(axis=1), any_legal(masks, generator))


def gymnasium_pair(variant, mode=AutoresetMode.NEXT_STEP, **options):
    theirs = make_vec(variant, 3, vectorization_mode="sync", vector_kwargs={"autoreset_mode": mode}, **options)
    return make_vec(variant, 3, autoreset_mode=mode, **options), theirs


def sb3_pair(variant, **options):
    game, rules = VARIANTS[variant]
    ours = dungeon_agents.make_sb3_vec_env(game, 3, **rules, **options)
    assert ours.seed(SEEDS) == SEEDS
    return ours, make_vec_env(IDS[game], 3, SEEDS[0], env_kwargs=rules | options)


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize(("variant", "limit"), [("dice-short", None), ("dice-three-forced", 5), ("tiles-own", 6)])
def test_gymnasium_steps(variant, limit, mode):
    envs = gymnasium_pair(variant, mode, max_episode_steps=limit)
    generator = np.random.default_rng(0)
    ours, theirs = (env.reset(seed=SEEDS) for env in envs)
    endings = 0
    for _ in range(150):
        actions = mostly_legal(ours[-1]["action_mask"], generator)
        ours, theirs = (env.step(actions) for env in envs)
        assert [(part.dtype, part.tolist()) for part in ours[:-1]] == [
            (part.dtype, part.tolist()) for part in theirs[:-1]
        ]
        assert comparable(ours[-1]) == comparable(theirs[-1])
        ended = ours[2] | ours[3]
        endings += ended.sum()
        if mode is AutoresetMode.DISABLED and ended.any():
            with pytest.raises(ValueError, match="reset_mask"):
                envs[0].step(actions)
            ours, theirs = (env.reset(options={"reset_mask": ended.copy()}) for env in envs)
            assert (ours[0] == theirs[0]).all()
    assert endings > 20


@pytest.mark.parametrize("variant", ["dice-short", "tiles-own"])
def test_a_first_reset_takes_a_mask_of_every_game(variant):
    ours, theirs = (env.reset(seed=SEEDS, options={"reset_mask": np.ones(3, bool)}) for env in gymnasium_pair(variant))
    assert ours[0].tolist() == theirs[0].tolist()
    assert comparable(ours[1]) == comparable(theirs[1])


@pytest.mark.parametrize("mapping", [dict, MappingProxyType])
def test_a_first_reset_cannot_leave_a_game_out(mapping):
    with pytest.raises(gym.error.ResetNeeded, match="reset_mask must be true for every game"):
        make_vec("tiles", 2).reset(options=mapping({"reset_mask": np.array([True, False])}))


def test_the_step_after_a_time_limit_ignores_its_action():
    env = make_vec("tiles", 1, max_episode_steps=1, on_illegal="raise")
    env.reset(seed=0)
    assert [env.step([0])[3][0] for _ in range(3)] == [True, False, True]


def test_gymnasium_reaches_each_game():
    answers = []
    for env in gymnasium_pair("tiles-duel", render_mode="ansi"):
        env.set_attr("np_random", [np.random.default_rng(seed) for seed in SEEDS])
        env.call("set_opponents", "random")
        env.reset()
        env.step([0, 4, 8])
        env.set_attr("level", [1, 2, 3])
        masks = np.array(env.call("action_masks")).tolist()
        answers.append([masks, env.render(), *map(env.get_attr, ("view", "level", "action_space", "render_mode"))])
        with pytest.raises(AttributeError, match="missing"):
            env.call("missing")
    assert answers[0] == answers[1]


@pytest.mark.parametrize(("variant", "limit"), [("dice-short", None), ("dice-three-forced", 5), ("tiles-own", 6)])
def test_sb3_steps(variant, limit):
    def plain(infos):
        infos = [info | {"episode": info["episode"] | {"t": 0}} if "episode" in info else info for info in infos]
        return [{key: np.asarray(value).tolist() for key, value in info.items()} for info in infos]

    envs = sb3_pair(variant, max_episode_steps=limit)
    generator = np.random.default_rng(0)
    assert (envs[0].reset() == envs[1].reset()).all()
    for step in range(150):
        if step == 40:
            for env in envs:
                env.env_method(
                    "set_opponents",
                    dungeon_agents.load("pretrained:dice-three", DICE) if limit == 5 else "random",
                    indices=[1],
                )
        actions = mostly_legal(np.stack(envs[1].env_method("action_masks")), generator)
        ours, theirs = (env.step(actions) for env in envs)
        assert [(part.dtype, part.tolist()) for part in ours[:-1]] == [
            (part.dtype, part.tolist()) for part in theirs[:-1]
        ]
        assert plain(ours[-1]) == plain(theirs[-1])
        assert plain(envs[0].reset_infos) == plain(envs[1].reset_infos)


def test_sb3_reaches_each_game_or_is_refused_by_name():
    answers = []
    for env in (pair := sb3_pair("tiles")):
        env.set_options({"deal": [3]})
        env.reset()
        env.set_attr("level", 1)
        env.set_attr("level", 2, indices=-1)
        views = env.env_method("view", indices=[2, 0])
        answers.append([views, env.get_attr("level"), env.get_attr("action_masks", 1)[0]().tolist(), env.has_attr("x")])
    assert answers[0] == answers[1]
    with pytest.raises(AttributeError, match='no "reset"'):
        pair[0].env_method("reset", indices=[0])
    with pytest.raises(AttributeError, match='"render_mode" cannot be set'):
        pair[0].set_attr("render_mode", "ansi", indices=[0])


@pytest.mark.parametrize("variant", ["tiles-five-step", "tiles-own"])
def test_aec_to_parallel_gives_the_parallel_env(variant):
    envs = [make_from_module(variant, "parallel_env"), aec_to_parallel(make_from_module(variant, "env"))]
    ours, converted = (env.reset(seed=0) for env in envs)
    while envs[0].agents:
        np.testing.assert_equal(converted, ours)
        actions = {
            agent: any_legal(seen["action_mask"], np.random.default_rng(len(agent) + int(agent[-1])))
            for agent, seen in ours[0].items()
        }
        ours, converted = (env.step(actions) for env in envs)
    assert converted[1:4] == ours[1:4]


@pytest.mark.parametrize(("game", "name"), [(DICE, "optimal"), (DICE, "pretrained"), (TILES, "pretrained:tiles-duel")])
def test_a_named_opponent_works_everywhere_and_survives_json(game, name):
    spec = EnvSpec.from_json(gym.make(IDS[game], players=2, opponents=name).spec.to_json())
    given = gym.make(IDS[game], players=2, opponents=dungeon_agents.load(name, game, players=2))
    later = gym.make(IDS[game], players=2)
    later.unwrapped.set_opponents([name])
    first, *others = (play_on(env, env.reset(seed=0)[1], 0, 40)[0] for env in (given, gym.make(spec), later))
    assert others == [first, first]
    assert gym.make_vec(spec, 2).reset(seed=0)[0][0].tolist() == given.reset(seed=0)[0].tolist()


@pytest.mark.parametrize("make_env", [lambda: make("tiles-generated"), lambda: make_vec("tiles-generated", 2)])
def test_setting_np_random_seeds_the_games(make_env):
    def games(seed):
        env = make_env()
        env.np_random = np.random.default_rng(seed)
        return [env.reset()[0].tolist() for _ in range(2)]

    assert games(1) == games(1) != games(2)


@pytest.mark.parametrize("use", [lambda env: env.step([0]), lambda env: env.reset(), lambda env: env.view()])
def test_a_second_thread_is_refused(use):
    errors = []

    def intrude():
        with pytest.raises(RuntimeError) as caught:
            use(env)
        errors.append(str(caught.value))

    class Opponent:
        def act(self, observations, masks):
            thread = threading.Thread(target=intrude)
            thread.start()
            thread.join()
            return masks.argmax(axis=1)

    env = make_vec("tiles-duel", 1, seat=1, opponents=Opponent())
    env.reset()
    assert [error.partition(".")[0] for error in errors] == ["another thread is using this env"]
