import copy

import gymnasium as gym
import numpy as np
import pytest
from helpers import DICE, IDS, TILES, any_legal, make_from_module, make_vec

import dungeon_agents
from dungeon_envs import mysterious_dungeons_v0


def history(env, steps=60, seed=0):
    """Every array that an env hands out, as it was handed out."""
    generator = np.random.default_rng(0)
    seen = [env.reset(seed=seed)]
    for _ in range(steps):
        seen.append(env.step(any_legal(seen[-1][-1]["action_mask"], generator)))
    return seen


def as_bytes(seen):
    return [[part.tobytes() for part in (*step[:-1], step[-1]["action_mask"])] for step in seen]


@pytest.mark.parametrize("variant", ["dice-four-every", "tiles-generated-test"])
def test_results_are_identical_for_any_number_of_threads(variant):
    one, *others = (as_bytes(history(make_vec(variant, 37, threads=n, opponents="random"))) for n in (1, 2, 5))
    assert others == [one, one]


def test_arrays_that_a_caller_holds_stay_valid():
    env = make_vec("tiles", 4)
    row = env.reset(seed=0)[0][1]
    before = row.copy()
    for space in range(10):
        env.step(np.full(4, 4 * space))
    assert (row == before).all()
    reusing = make_vec("tiles", 4, copy=False)
    assert reusing.reset(seed=0)[0] is reusing.step(np.zeros(4, int))[0]


def test_neighbouring_seeds_share_no_games():
    def deals(seed):
        steps = history(make_vec("tiles", 64), 8, seed)
        unseen = np.stack([mysterious_dungeons_v0.decode(step[0])["unseen"] for step in steps], axis=1)
        return {game.tobytes() for game in unseen}

    assert len(deals(0) | deals(1)) == 128


def test_the_autoreset_step_ignores_its_action_even_under_raise():
    env = make_vec("tiles", 2, on_illegal="raise")
    *_, terminated, _, info = history(env, 16)[-1]
    assert env.metadata["autoreset_mode"] is gym.vector.AutoresetMode.NEXT_STEP
    assert terminated.all()
    assert info["action_mask"].sum(axis=1).tolist() == [1, 1]
    _, rewards, terminated, _, info = env.step([63, 5])
    assert rewards.tolist() == [0, 0]
    assert not terminated.any()
    assert info["action_mask"].all()


def test_same_step_autoreset_gives_the_final_observation():
    late, prompt = (history(make_vec("tiles", 2, autoreset_mode=mode), 17) for mode in ("next_step", "SameStep"))
    assert (np.stack(prompt[16][-1]["final_obs"]) == late[16][0]).all()
    assert (prompt[16][0] == late[17][0]).all()
    assert (prompt[16][1] == late[16][1]).all()


def test_a_reset_mask_restarts_only_some_games():
    env = make_vec("tiles", 2)
    before = history(env, 3)[-1][0]
    after = env.reset(options={"reset_mask": np.array([False, True])})[0]
    assert (before[0] == after[0]).all()
    assert [env.view(n)["round"] for n in (0, 1)] == [3, 0]


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize(
    "actions", [[4, 4, 0], [4, 4, 64], [4, 4, -1], [4, 4], [4.0, 4.0, 4.0], [[4, 4, 4]], [4, 4, 2**63]]
)
def test_a_refused_batch_changes_no_game(actions, threads):
    env = make_vec("tiles", 3, on_illegal="raise", threads=threads)
    env.reset(seed=0)
    env.step([0, 0, 0])
    twin = copy.deepcopy(env)
    with pytest.raises((ValueError, TypeError), match="action"):
        env.step(actions)
    assert as_bytes([env.step([4, 4, 4])]) == as_bytes([twin.step([4, 4, 4])])


def test_a_batch_that_cannot_fit_is_refused_with_its_size():
    with pytest.raises(ValueError, match=r"10,000,000,000 games needs about [\d,.]+ GB"):
        make_vec("tiles", 10**10)


def test_the_multi_agent_env_pays_every_seat():
    seen = history(make_from_module("dice-three-forced", "vector_env", num_envs=16), 200)
    rewards = np.concatenate([step[1][step[2]] for step in seen[1:]])
    assert len(rewards) > 16
    assert (np.sort(rewards) == [-0.5, -0.5, 1]).all()


@pytest.mark.filterwarnings("ignore:This process .* is multi-threaded")
@pytest.mark.parametrize("context", ["fork", "spawn"])
def test_envs_work_in_worker_processes(context):
    history(make_vec("dice", 8, threads=2), 2)
    envs = gym.make_vec(f"dungeon_envs:{IDS[DICE]}", 2, "async", {"context": context})
    assert as_bytes(history(envs, seed=[3, 4])) == as_bytes(history(make_vec("dice", 2), seed=[3, 4]))
    envs.close()


def test_sb3s_own_vec_envs_work_on_the_ids():
    from sb3_contrib.common.maskable.utils import get_action_masks
    from stable_baselines3.common.env_util import make_vec_env
    from stable_baselines3.common.vec_env import SubprocVecEnv

    envs = make_vec_env(IDS[TILES], 2, vec_env_cls=SubprocVecEnv, vec_env_kwargs={"start_method": "fork"})
    envs.reset()
    envs.step(np.array([0, 4]))
    assert get_action_masks(envs).sum(axis=1).tolist() == [60, 60]
    envs.close()


def test_the_native_sb3_env_follows_sb3s_conventions():
    from sb3_contrib.common.maskable.utils import get_action_masks, is_masking_supported

    env = dungeon_agents.make_sb3_vec_env(DICE, num_envs=3, seed=0, players=1, max_turns=1)
    start = env.reset()
    assert is_masking_supported(env)
    assert not env.has_attr("missing")
    dones = [False]
    while not dones[0]:
        observations, rewards, dones, infos = env.step(get_action_masks(env).argmax(axis=1))
    assert rewards[0] == -1
    assert infos[0]["TimeLimit.truncated"]
    assert infos[0]["episode"]["r"] == -1
    assert (observations[0] == start[0]).all()
    assert (infos[0]["terminal_observation"] != start[0]).any()
