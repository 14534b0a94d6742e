import ast
import copy
import json
import pickle
import random
import re

import gymnasium as gym
import numpy as np
import pettingzoo
import pytest
from helpers import DICE, IDS, MODULES, TILES, VARIANTS, any_legal, make, make_from_module, make_vec, play_on

import dungeon_agents
import dungeon_envs
from dungeon_envs import dungeon_dice_v0, mysterious_dungeons_v0
from dungeon_envs._core.registry import find_game

every_variant = pytest.mark.parametrize("variant", VARIANTS)


class FirstLegal:
    def __init__(self):
        self.calls = 0
        self.seeds = []

    def seed(self, seed):
        self.seeds.append(seed)

    def act(self, observations, masks):
        self.calls += 1
        return masks.argmax(axis=1)


@every_variant
def test_one_seed_gives_the_same_games_whatever_the_global_generators_do(variant):
    def games(seed, noise):
        random.seed(noise)
        np.random.seed(noise)  # noqa: NPY002
        env = make(variant, opponents="random")
        return play_on(env, env.reset(seed=seed)[1], 0, 100)[0]

    assert games(5, noise=1) == games(5, noise=2) != games(6, noise=1)


def pickled(env):
    return pickle.loads(pickle.dumps(env))


@every_variant
@pytest.mark.parametrize("duplicate", [copy.deepcopy, pickled])
def test_a_copy_made_mid_game_goes_on_identically(variant, duplicate):
    env = make(variant, opponents=dungeon_agents.load("random", VARIANTS[variant][0]))
    info = play_on(env, env.reset(seed=1)[1], 0, 5)[1]
    twin = duplicate(env)
    assert play_on(twin, info, 1, 60)[0] == play_on(env, info, 1, 60)[0]

    aec = make_from_module(variant, "env")
    aec.reset(seed=1)
    aec.step(aec.last()[0]["action_mask"].argmax())
    views = []
    for one in (duplicate(aec), aec):
        for _ in one.agent_iter(40):
            seen, _, terminated, truncated, _ = one.last()
            one.step(None if terminated or truncated else seen["action_mask"].argmax())
        views.append(one.view())
    assert views[0] == views[1]


def dealt(env, index=0):
    """Plays a new game of the standard tiles to its end, in any kind of env, and gives the tiles that came."""
    tiles = []
    for space in range(16):
        tiles.append(env.view(index)["tile"])
        action = 4 * space
        if hasattr(env, "num_envs"):
            env.step(np.full(env.num_envs, action))
        elif isinstance(env, pettingzoo.ParallelEnv):
            env.step({"player_0": action})
        else:
            env.step(action)
    return tuple(tiles)


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, pickled])
@pytest.mark.parametrize(
    "make_env",
    [
        lambda: make("tiles").unwrapped,
        lambda: make_vec("tiles", 2),
        lambda: dungeon_agents.make_sb3_vec_env(TILES, num_envs=2),
        mysterious_dungeons_v0.env,
        mysterious_dungeons_v0.parallel_env,
        mysterious_dungeons_v0.vector_env,
    ],
)
def test_copies_of_an_unseeded_env_keep_the_game_in_progress_and_then_deal_their_own(make_env, duplicate):
    env = make_env()
    env.reset()
    envs = [env, duplicate(env), duplicate(env)]
    assert len({dealt(one) for one in envs}) == 1
    for one in envs:
        one.reset()
    assert len({dealt(one) for one in envs}) == 3  # two deals are equal once in 10**17


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, pickled])
def test_only_the_games_that_had_a_seed_are_dealt_alike_in_a_copy(duplicate):
    env = make_vec("tiles", 3)
    env.reset(seed=[5, None, None])
    env.reset(seed=7, options={"reset_mask": np.array([False, True, False])})
    env.reset()
    twin = duplicate(env)
    env.reset()
    twin.reset()
    assert [dealt(duplicate(env), index) == dealt(duplicate(twin), index) for index in range(3)] == [True, True, False]


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize(("seed", "different_deals"), [(None, 2), (0, 1)])
def test_forked_workers_deal_their_own_games_unless_the_env_had_a_seed(seed, different_deals):
    env = make("tiles")
    env.reset(seed=seed)
    workers = gym.vector.AsyncVectorEnv([lambda: env] * 2, context="fork")
    tiles = []
    try:
        for _ in range(12):
            workers.reset()
            tiles.append([view["tile"] for view in workers.call("view")])
    finally:
        workers.close()
    assert len(set(zip(*tiles, strict=True))) == different_deals


@every_variant
def test_single_vector_and_aec_envs_agree(variant):
    single = make(variant, seat=0)
    vector = make_vec(variant, 3, seat=0)
    aec = make_from_module(variant, "env")
    batch = make_from_module(variant, "vector_env", num_envs=1)
    heuristic = dungeon_agents.load("heuristic", VARIANTS[variant][0])
    generator = np.random.default_rng(0)
    observation, info = single.reset(seed=4)
    observations, infos = vector.reset(seed=4)
    done = False
    aec.reset(seed=4)
    batch_seen, batch_info = batch.reset(seed=4)
    while not done:
        assert observation.tolist() == observations[0].tolist() == aec.observe("player_0")["observation"].tolist()
        actions = any_legal(infos["action_mask"], generator)
        paid = 0
        observation, reward, terminated, truncated, info = single.step(actions[0])
        observations, rewards, terminations, truncations, infos = vector.step(actions)
        assert reward == rewards[0]
        assert terminated == terminations[0]
        assert truncated == truncations[0]
        assert (info["action_mask"] == infos["action_mask"][0]).all()
        action = actions[0]
        while True:
            aec.step(action)
            batch_seen, batch_rewards, *_, batch_info = batch.step([action])
            assert batch_rewards[0].tolist() == list(aec.rewards.values())
            paid += aec.rewards["player_0"]
            if batch_info["to_move"][0] == 0 or any(aec.last()[2:4]):
                break
            action = heuristic.act(batch_seen, batch_info["action_mask"])[0]
        assert paid == reward
        assert json.loads(json.dumps(single.view())) == vector.view(0) == aec.view() == batch.view()
        done = terminated or truncated


def test_a_seeds_deals_do_not_depend_on_how_anyone_plays():
    def deals(opponents, play_seed):
        env = make("tiles-duel", opponents=opponents)
        generator = np.random.default_rng(play_seed)
        drawn = []
        for seed in (3, None):
            info = env.reset(seed=seed)[1]
            for _ in range(16):
                drawn.append(env.view()["tile"])
                info = env.step(any_legal(info["action_mask"], generator))[-1]
        return drawn

    assert deals("random", 0) == deals("heuristic", 1)


def test_no_observation_reveals_the_pile_or_a_future_roll():
    for variant, option, past, futures in (
        ("tiles", "deal", [3], ([4, 5], [9, 1])),
        ("dice-lone", "dice", [1] * 6, ([0], [5])),
    ):
        envs = [make(variant) for _ in futures]
        seen = [env.reset(seed=n, options={option: past + futures[n]})[0] for n, env in enumerate(envs)]
        seen = [env.step(0)[0] for env in envs] if option == "dice" else seen
        assert (seen[0] == seen[1]).all()
        assert envs[0].view() == envs[1].view()


def test_a_placement_is_hidden_until_the_round_ends():
    def table_after(action):
        env = mysterious_dungeons_v0.env(players=3, reward="score", render_mode="ansi")
        env.reset(seed=0, options={"deal": [1]})
        env.step(action)
        seen = [env.observe(agent)["observation"].tolist() for agent in env.agents]
        planned = env.position(seed=0).play(0).play(0).view()
        return seen, env.rewards, env.view(), env.state().tolist(), env.render(), planned

    assert table_after(0) == table_after(13 * 4)


def test_observations_are_from_the_players_own_seat():
    env = dungeon_dice_v0.env(players=3)
    env.reset(options={"dice": [0, 1, 2, 3, 4, 5]})
    env.step(0)
    env.step(63)
    fields = dungeon_dice_v0.decode(env.observe("player_1"))
    assert fields["cards"].tolist() == [0, 0, 3]
    assert fields["to_move"].tolist() == [1, 0, 0]
    assert fields["phase"] == "start"
    assert not env.observe("player_0")["action_mask"].any()


def test_decode_names_the_tile_games_fields():
    env = make("tiles")
    env.reset(options={"deal": [3, 9]})
    observation = env.step(13 * 4 + 1)[0]
    fields = mysterious_dungeons_v0.decode(observation)
    assert len(observation) <= 500
    assert fields["round"] == 1
    assert fields["scores"].tolist() == [1]
    assert np.flatnonzero(~fields["unseen"]).tolist() == [3, 9]
    assert fields["reached"][0, 3, 1].tolist() == [False, True, True, True]
    assert fields["tile_points"].tolist() == [-2, 0, -2, 0]
    assert fields["entrance"].sum() == 2
    assert mysterious_dungeons_v0.decode(np.stack([observation] * 2))["filled"].shape == (2, 1, 4, 4)
    assert env.observation_space == make("tiles-generated").observation_space


@pytest.mark.parametrize(("variant", "worst"), [("dice", -1), ("dice-lone", -1000), ("tiles-duel", -1), ("tiles", -16)])
def test_an_illegal_action_forfeits_with_the_worst_return_and_warns_once(variant, worst):
    env = make(variant)
    with pytest.warns(UserWarning, match="mask") as warned:  # noqa: PT031
        for seed in (0, 1):
            seen, info = play_on(env, env.reset(seed=seed)[1], 0, 9)
            _, reward, terminated, _, info = env.step(info["action_mask"].argmin())
            assert reward + sum(step[1] for step in seen) == worst
            assert terminated
            assert info["illegal_action"]
            assert np.flatnonzero(info["action_mask"]).tolist() == [0]
    assert len(warned) == 1


@pytest.mark.filterwarnings("ignore:An illegal action")
def test_the_others_share_the_win_after_a_forfeit():
    env = mysterious_dungeons_v0.parallel_env(players=4)
    env.reset()
    env.step(dict.fromkeys(env.agents, 0))
    _, rewards, _, _, infos = env.step(dict(zip(env.agents, [4, 0, 4, 0], strict=True)))
    assert list(rewards.values()) == [0.5, -1, 0.5, -1]
    assert [info["illegal_action"] for info in infos.values()] == [False, True, False, True]


def test_raise_says_why_and_random_plays_a_legal_action():
    strict = make("tiles", on_illegal="raise")
    lenient = make("tiles", on_illegal="random")
    for env in (strict, lenient):
        env.reset(seed=0)
        env.step(0)
    before = strict.view()
    with pytest.raises(ValueError, match=r"a1 .* already holds a tile"):
        strict.step(1)
    assert strict.view() == before
    assert not lenient.step(1)[2]
    assert lenient.view()["round"] == 2


@pytest.mark.parametrize("action", [1.0, float("nan"), -1, 67, 2**70, [0], np.zeros((1, 1), int), "0", None, True])
def test_a_value_outside_the_action_space_always_raises(action):
    env = make("dice", on_illegal="random")
    env.reset(seed=0)
    before = env.view()
    with pytest.raises((ValueError, TypeError), match="action"):
        env.step(action)
    assert env.view() == before


def test_numpy_and_torch_integers_are_actions():
    import torch

    env = make("tiles")
    envs = make_vec("tiles", 2)
    env.reset()
    envs.reset()
    for action in (np.uint8(0), np.array(4), torch.tensor(8)):
        env.step(action)
    envs.step(torch.tensor([0, 4], dtype=torch.int32))
    assert env.view()["round"] == 3
    assert envs.view(1)["boards"][0][1] is not None


def test_a_step_needs_a_game_in_play():
    env = make("tiles")
    for fresh, action in ((env, 0), (make_vec("dice", 1), [0]), (dungeon_dice_v0.env(), 0)):
        with pytest.raises(ValueError, match="reset"):
            fresh.step(action)
    env.reset()
    for space in range(16):
        env.step(4 * space)
    with pytest.raises(ValueError, match="over"):
        env.step(0)


def test_an_ending_before_the_agents_first_move_is_reported_by_its_first_step():
    env = gym.make(IDS[DICE], goal=1, seat=1, on_illegal="raise")
    info = env.reset(options={"dice": [0, 1, 2, 3, 4, 5]})[1]
    assert np.flatnonzero(info["action_mask"]).tolist() == [0]
    assert info["seat"] == 1
    assert env.step(0)[1:3] == (-1, True)


def test_the_seat_is_drawn_at_each_reset():
    seats = make_vec("dice-four-every", 4000).reset(seed=0)[1]["seat"]
    assert np.bincount(seats) == pytest.approx([1000] * 4, abs=100)


def test_opponents_sit_in_order_after_the_agent_and_change_at_the_next_reset():
    first = FirstLegal()
    later = FirstLegal()
    env = gym.make(IDS[TILES], players=3, seat=2, opponents=[first, "heuristic"])
    env.reset(seed=0, options={"deal": [1]})
    env.set_opponents(later)
    env.step(60)
    assert [board[0] for board in env.view()["boards"]] == [[1, 0], None, None]
    assert first.calls == 2
    assert len(first.seeds) == 1
    assert later.calls == 0
    env.reset()
    assert first.calls == 2
    assert later.calls == 2
    assert later.seeds == []


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (lambda: 1 / 0, "ZeroDivisionError"),
        (lambda: [66], "illegal action 66"),
        (lambda: [[0]], "shaped"),
        (lambda: [0.0], "integer"),
    ],
)
def test_a_faulty_opponent_is_reported_by_its_name(answer, words):
    class Clumsy:
        def act(self, observations, masks):
            return answer()

    with pytest.raises((ValueError, TypeError), match=f"Clumsy.*{words}"):
        make("dice", seat=1, opponents=Clumsy()).reset()


@pytest.mark.parametrize(
    ("game", "options", "words"),
    [
        (DICE, {"players": 5}, "players: must be a number from 1 to 4"),
        (DICE, {"hot_dise": True}, 'Did you mean "hot_dice"'),
        (DICE, {"oponents": "random"}, 'Did you mean "opponents"'),
        (DICE, {"keeps": "force"}, 'Did you mean "forced"'),
        (DICE, {"goal": 1001}, "1 to 1,000"),
        (DICE, {"reward": "turns"}, "does not fit"),
        (DICE, {"reward": "score", "players": 1}, "does not fit"),
        (DICE, {"seat": 2}, "seat must be a number from 0 to 1"),
        (DICE, {"opponents": ["random"] * 2}, "lists 2"),
        (DICE, {"opponents": "optimol"}, 'Did you mean "optimal"'),
        (DICE, {"opponents": "os:abort"}, "would run code"),
        (DICE, {"opponents": ["sb3:mine.zip"]}, "would run code"),
        (DICE, {"opponents": object()}, "not a player"),
        (DICE, {"on_illegal": "rise"}, 'Did you mean "raise"'),
        (TILES, {"reward": "outcome"}, "does not fit"),
        (TILES, {"series": 0}, "series"),
        (TILES, {"tile_set": "standart"}, 'Did you mean "standard"'),
        (TILES, {"tile_set": "missing.toml"}, "missing.toml: cannot be read"),
    ],
)
def test_wrong_options_are_refused_when_the_env_is_made(game, options, words):
    with pytest.raises((ValueError, TypeError), match=words):
        gym.make(IDS[game], **options)


@pytest.mark.parametrize(
    ("game", "options", "words"),
    [
        (TILES, {"deal": [1, 2, 1]}, "repeats tile 1"),
        (TILES, {"deal": [20]}, "0 to 19"),
        (DICE, {"dice": [0, 6]}, r"dice\[1\] is 6"),
        (DICE, {"dice": [0.5]}, "integer"),
    ],
)
def test_impossible_deals_and_dice_are_refused(game, options, words):
    with pytest.raises((ValueError, TypeError), match=words):
        MODULES[game].env().reset(options=options)


def test_an_unknown_reset_option_warns():
    with pytest.warns(UserWarning, match='"level"'):
        make("tiles").reset(options={"level": [1]})


@pytest.mark.parametrize("game", MODULES)
def test_help_explains_each_rule_option_and_gives_its_true_default(game):
    module = MODULES[game]
    found = find_game(game)
    defaults = found.rules_class()
    for text in (module.__doc__, *(getattr(module, name).__doc__ for name in ("env", "vector_env", "jax_env"))):
        entries = re.findall(r"^    (\w+): .*?Default: (.*?)\.$", text.partition("Rule options:")[2], re.M | re.S)
        stated = {name: ast.literal_eval(value) for name, value in entries}
        assert list(stated) == list(found.rules_class.model_fields)
        for name, value in stated.items():
            only_if_generated = {"tile_set": "generated"} if name in ("board", "difficulty") else {}
            assert getattr(found.read_rules({name: value} | only_if_generated), name) == getattr(defaults, name)


def test_a_games_functions_can_be_sent_to_a_worker():
    assert pickled(dungeon_dice_v0.env)(players=3).possible_agents == ["player_0", "player_1", "player_2"]


@pytest.mark.parametrize("module", [dungeon_envs, dungeon_agents, *MODULES.values()])
def test_dir_lists_the_public_names_and_no_others(module):
    def public(names):
        return sorted(name for name in names if not name.startswith("_"))

    assert public(dir(module)) == public(module.__all__)


@pytest.mark.parametrize(
    ("variant", "written", "meant"),
    [("tiles", "deals", "deal"), ("dice", "Dice", "dice"), ("dice", "reset_masks", "reset_mask")],
)
def test_a_misspelt_reset_option_is_refused_and_a_wrappers_own_is_let_through(variant, written, meant):
    env = make_vec(variant, 2)
    with pytest.raises(ValueError, match=f'Did you mean "{meant}"'):
        env.reset(options={written: [0, 1]})
    with pytest.warns(UserWarning, match="is ignored"):
        env.reset(options={"difficulty": 3})
