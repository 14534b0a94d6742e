"""The JAX envs have the rules a second time, so each step is compared with the kernels' own."""

import collections
import functools
import itertools

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from flax import serialization
from helpers import MODULES, VARIANTS, any_legal, make_from_module, python, tile_set
from pgx.experimental import auto_reset
from scipy import stats

from dungeon_envs import dungeon_dice_v0, mysterious_dungeons_v0
from dungeon_envs._core import planning
from dungeon_envs._core.batch import NO_FIXED_CHANCE, GameBatch
from dungeon_envs._core.contract import CHANCE
from dungeon_envs._core.registry import find_game
from dungeon_envs._games.dungeon_dice.chance import challenge_outcomes, roll_outcomes
from dungeon_envs._games.dungeon_dice.state import CHALLENGING

pytestmark = pytest.mark.slow

DICE, TILES = MODULES
GAMES, POOL = 96, 5
SHAPES = [
    {"NESW": ["gem"]},
    {"NS": ["bat", "ring"], "EW": ["crown"]},
    {"NE": ["imp"], "SW": []},
    {"NEW": [], "S": ["gem"]},
]
RIM = [{"row": 0, "column": 1, "side": "N", "items": ["ghost", "coins"]}]
MORE_VARIANTS = {
    "dice-all-options": (DICE, {"players": 4, "keeps": "forced", "guards": "every", "hot_dice": True, "goal": 7}),
    "dice-lone-cut-off": (DICE, {"players": 1, "guards": "every", "hot_dice": True, "max_turns": 9, "goal": 3}),
    "dice-cheap-challenges": (DICE, {"players": 3, "challenge_cards": 1, "hot_dice": True, "goal": 11}),
    "tiles-largest": (TILES, {"players": 1, "step_by_step": True, "tile_set": tile_set(2, 32, 16 * SHAPES, rim=RIM)}),
    "tiles-ties": (TILES, {"players": 4, "series": 3, "tile_set": tile_set(1, 3, SHAPES, rim=RIM)}),
}


@pytest.fixture
def bits(request):
    """Runs a test with JAX's numbers in 32 or in 64 bits."""
    before = jax.config.jax_enable_x64
    jax.config.update("jax_enable_x64", request.param == 64)
    yield
    jax.config.update("jax_enable_x64", before)


def in_both_widths(variants, wide):
    """All `variants` in 32 bits, and those of `wide` in 64 too. Each case compiles for a second or more."""
    cases = [(variant, 32) for variant in variants] + [(variant, 64) for variant in wide]
    return pytest.mark.parametrize(("variant", "bits"), cases, indirect=["bits"])


def keys(seed, count=GAMES):
    return jax.random.split(jax.random.key(seed), count)


def next_outcomes(batch, actions):
    """The chance event that each action will lead to in the kernels, found on a copy, and each outcome's chance."""
    states = batch.states.copy()
    outcomes = np.zeros(len(actions), np.int32)
    chances = np.eye(1, batch.game.limits(batch.all_params[0]).chance_outcomes).repeat(len(actions), axis=0)
    planning.move_all(batch.all_params, states, actions)
    for row in np.flatnonzero(states["status"] == CHANCE):
        all_params = batch.all_params[row % len(batch.all_params) :][:1]
        listed = batch.game.chance_outcomes(all_params[0], states[row])
        numbers = list(listed) if batch.game.name == TILES else list(range(len(listed)))
        outcomes[row] = numbers[
            list(listed).index(planning.draw_one(all_params, states[row : row + 1], NO_FIXED_CHANCE))
        ]
        chances[row, 0] = 0
        chances[row, numbers] = [probability for _, probability in listed.values()]
    return outcomes, chances


def opened_alike(env, batch, out):
    """JAX states with the kernels' first tiles, after the kernels have been given JAX's generated sets."""
    games = jax.vmap(env._rules.begin)(keys(0))
    if batch.game.rules_vary(batch.rules):
        batch.game.vary(batch.all_params, batch.all_params["set_numbers_from"] + np.asarray(games.tile_set))
        batch.all_params["generated"] = False
    batch.reset(out, 0, None)
    firsts = batch.states["tile"].astype(np.int32) if batch.game.name == TILES else np.zeros(GAMES, np.int32)
    return jax.jit(jax.vmap(lambda game, first: env.resolve(env._state(game, jnp.zeros(env.num_players)), first)))(
        games, firsts
    )


@pytest.mark.filterwarnings("ignore:An illegal action")
@in_both_widths(VARIANTS | MORE_VARIANTS, wide=["dice-all-options", "dice-lone-cut-off", "tiles-ties"])
def test_the_same_chance_and_actions_give_the_same_observations_masks_and_rewards(variant, bits):
    name, options = (VARIANTS | MORE_VARIANTS)[variant]
    game = find_game(name)
    rules = {key: value for key, value in options.items() if key != "reward"}
    env = MODULES[name].jax_env(**options, pool=POOL if "generated" in variant else None)
    batch = GameBatch(game, game.read_rules(rules), GAMES, every_seat=True, reward=options.get("reward"))
    out = batch.fresh_outputs()
    live = batch.rows
    generator = np.random.default_rng(0)
    states = opened_alike(env, batch, out)

    @jax.jit
    @jax.vmap
    def step(state, action, outcome):
        after = env.play(state, action)
        state = env.resolve(after, outcome)
        return state, after.rewards + state.rewards, after.is_chance, env.chance_probabilities(after)

    forfeits = 0
    for number in itertools.count():
        for ours, theirs in ((states.observation, out.observations), (states.legal_action_mask, out.masks)):
            np.testing.assert_array_equal(ours, theirs)
        np.testing.assert_array_equal(states.current_player, out.seats)
        if not len(live):
            break
        actions = any_legal(out.masks, generator)
        outcomes, chances = next_outcomes(batch, actions)
        if number < 12 and not out.masks[number].all():  # one game after another ends by an illegal move
            actions[number] = out.masks[number].argmin()
            forfeits += 1
        out.rewards[:] = 0
        batch.step_rows(out, live, actions[live])
        states, rewards, is_chance, probabilities = step(states, actions.astype(np.int32), outcomes)
        expected = np.where(is_chance[:, None], chances, np.eye(1, env.num_outcomes))
        np.testing.assert_allclose(probabilities, expected, rtol=1e-6)
        np.testing.assert_allclose(rewards, out.rewards, rtol=1e-6)
        np.testing.assert_array_equal([states.terminated, states.truncated], out.flags[:2])
        live = live[~out.flags[:2, live].any(axis=0)]
    assert forfeits


@in_both_widths(["dice-lone", "tiles-series"], wide=["dice-three-forced"])
def test_a_step_is_a_move_and_then_one_of_its_outcomes(variant, bits):
    env = make_from_module(variant, "jax_env")
    generator = np.random.default_rng(0)

    @jax.jit
    @jax.vmap
    def step(state, action, key):
        stepped = env.step(state, action, key)
        after = env.play(state, action)
        each = jax.vmap(env.resolve, (None, 0))(after, jnp.arange(env.num_outcomes))
        same = (each.observation == stepped.observation).all(axis=1) & (each.terminated == stepped.terminated)
        same &= (after.rewards + each.rewards == stepped.rewards).all(axis=1)
        return stepped, same @ env.chance_probabilities(after)

    states = jax.vmap(env.init)(keys(0, 8))
    for number in range(100):
        actions = any_legal(np.asarray(states.legal_action_mask), generator)
        states, probability = step(states, actions + (number == 90) * 1000, keys(number, 8))
        assert (probability > 0).all()


@in_both_widths(["dice-three-forced", "dice-short", "tiles-series"], wide=["dice-hot", "tiles-own"])
def test_an_observation_gives_the_state_that_the_kernels_find_in_it(variant, bits):
    module = MODULES[VARIANTS[variant][0]]
    env = make_from_module(variant, "jax_env")
    batch = make_from_module(variant, "vector_env", num_envs=8)
    generator = np.random.default_rng(0)
    seen = []
    info = batch.reset(seed=0)[1]
    for _ in range(100):
        info = batch.step(any_legal(info["action_mask"], generator))[-1]
        games = batch.positions(0)
        seen += [games.observations(), games.expand().positions[::7].observations(0)]
    games = module.positions(np.concatenate(seen))
    states = jax.jit(jax.vmap(env.from_observation))(np.concatenate(seen))
    np.testing.assert_array_equal(states.observation, games.observations())
    np.testing.assert_array_equal(states.legal_action_mask[~games.is_over], games.masks()[~games.is_over])
    np.testing.assert_array_equal(
        [states.is_chance, states.terminated | states.truncated], [games.is_chance, games.is_over]
    )
    assert games.is_chance.any()
    assert games.is_over.any()

    deciding = games.masks().any(axis=1)
    states = jax.tree.map(lambda part: part[deciding], states)
    games = games[deciding]
    play = jax.jit(jax.vmap(env.play))
    for _ in range(env.num_players if module is mysterious_dungeons_v0 else 1):
        actions = any_legal(games.masks(), generator)
        states = play(states, actions)
        games = games.play(actions)
    np.testing.assert_array_equal(states.observation, games.observations())


@pytest.mark.parametrize(
    ("module", "ours", "others"),
    [
        (dungeon_dice_v0, {"goal": 8}, [{"goal": 3}, {"challenge_cards": 2}, {"keeps": "forced"}, {"hot_dice": True}]),
        (
            mysterious_dungeons_v0,
            {"tile_set": tile_set(1, 3, SHAPES, rim=RIM)},
            [
                {"series": 2},
                {"step_by_step": True},
                {"tile_set": tile_set(1, 3, SHAPES)},
                {"tile_set": tile_set(1, 3, SHAPES[::-1], rim=RIM)},
            ],
        ),
    ],
)
def test_an_observation_of_other_rules_is_refused_or_gives_an_invalid_state(module, ours, others):
    def first_observation(rules):
        return module.vector_env(**rules).reset(seed=0)[0][0]

    env = module.jax_env(**ours)
    good = first_observation(ours)
    foreign = [first_observation(ours | rules) for rules in others]
    damaged = np.append(good[:-1], np.float32("nan"))

    for observation in foreign:
        with pytest.raises(ValueError, match="other rules"):
            env.from_observation(observation)
    with pytest.raises(ValueError, match="other rules"):
        jax.jit(lambda: env.from_observation(foreign[0]))()
    with pytest.raises(ValueError, match="not an observation"):
        env.from_observation(damaged)

    states = jax.jit(jax.vmap(env.from_observation))(np.stack([good, *foreign, damaged]).astype(np.float16))
    assert np.isnan(states.observation[1:]).all()
    for state in (states, jax.jit(jax.vmap(env.play, (0, None)))(states, 0)):
        assert np.flatnonzero(state.is_valid).tolist() == [0]
        assert state.terminated[1:].all()
        assert np.isnan(state.rewards[1:]).all()
        assert np.isfinite(state.rewards[0]).all()


@pytest.mark.parametrize("bits", [64], indirect=True)
@pytest.mark.parametrize("variant", ["dice-three-forced", "tiles-series"])
def test_a_state_has_the_same_types_in_both_widths_and_after_every_function(variant, bits):
    env = make_from_module(variant, "jax_env")
    key = keys(0)[0]

    def types_of_each_state():
        def each_state():
            state = env.init(key)
            after = env.play(state, 0)
            return state, after, env.step(state, 0, key), env.resolve(after, 0), env.from_observation(state.observation)

        return {tuple(leaf.dtype for leaf in jax.tree.leaves(state)) for state in jax.eval_shape(each_state)}

    wide = types_of_each_state()
    jax.config.update("jax_enable_x64", False)
    assert len(wide) == 1
    assert wide == types_of_each_state()


def test_an_outcome_that_cannot_happen_changes_nothing():
    env = mysterious_dungeons_v0.jax_env()
    after = env.play(env.init(keys(0)[0]), 0)
    for outcome in (env.chance_probabilities(after).argmin(), -1, 20):
        assert env.resolve(after, outcome).is_chance
    with pytest.raises(ValueError, match="fixed tile set"):
        mysterious_dungeons_v0.jax_env(tile_set="generated", pool=1).from_observation(after.observation)
    with pytest.raises(ValueError, match="vmap"):
        env.from_observation(after.observation[None])


def fits(drawn, probabilities):
    counts = collections.Counter(np.asarray(drawn).tolist())
    assert counts.keys() <= probabilities.keys()
    expected = [len(drawn) * chance for chance in probabilities.values()]
    return stats.chisquare([counts[outcome] for outcome in probabilities], expected).pvalue > 1e-3


@pytest.mark.parametrize(("dice", "bits"), [(1, 32), (3, 64), (6, 32), (None, 64)], indirect=["bits"])
def test_rolls_and_challenges_have_their_true_probabilities(dice, bits):
    env = dungeon_dice_v0.jax_env()
    game = env.init(keys(0)[0])._game
    game = game._replace(wall=game.wall.at[0].set(6 - dice)) if dice else game._replace(phase=CHALLENGING)
    drawn = jax.jit(jax.vmap(functools.partial(env._rules.draw, game)))(keys(1, 400_000))
    outcomes = roll_outcomes(dice) if dice else challenge_outcomes()
    assert fits(drawn, {outcome: chance for outcome, (_, chance) in outcomes.items()})


def test_every_set_of_the_pool_and_every_order_of_tiles_is_as_likely():
    env = mysterious_dungeons_v0.jax_env(tile_set="generated", pool=3)
    first = jax.jit(jax.vmap(env.init))(keys(0, 40_000))
    second = jax.jit(jax.vmap(env.step, (0, None, 0)))(first, 0, keys(1, 40_000))
    deals = (first._game.tile_set * 20 + first._game.tile) * 20 + second._game.tile
    assert fits(deals, {deal: 1 / (3 * 20 * 19) for deal in range(3 * 400) if deal // 20 % 20 != deal % 20})


@pytest.mark.parametrize(("variant", "mean"), [("dice-lone", -17.5268), ("tiles", 0.37)])
def test_random_play_under_auto_reset_and_scan_earns_what_it_does_in_the_kernels(variant, mean):
    env = make_from_module(variant, "jax_env")

    def play(state, key):
        action_key, key = jax.random.split(key)
        action = jax.random.categorical(action_key, jnp.log(state.legal_action_mask))
        state = auto_reset(env.step, env.init)(state, action, key)
        return state, (state.rewards[0], state.terminated)

    many_games = jax.jit(jax.vmap(lambda key: jax.lax.scan(play, env.init(key), jax.random.split(key, 4000))[1]))
    rewards, ended = many_games(keys(0, 32))
    assert rewards.sum() / ended.sum() == pytest.approx(mean, abs=0.1, rel=0.04)


@pytest.mark.parametrize("variant", ["dice-short", "tiles-duel"])
def test_a_state_that_flax_restored_plays_on_as_the_original(variant):
    env = make_from_module(variant, "jax_env")
    first, second, third = keys(0, 3)
    init = jax.jit(env.init)
    state = init(first)
    state = jax.jit(env.step)(state, state.legal_action_mask.argmax(), second)
    restored = serialization.from_bytes(init(second), serialization.to_bytes(state))
    jax.tree.map(np.testing.assert_array_equal, restored, state)
    np.testing.assert_array_equal(serialization.to_state_dict(state)["observation"], env.observe(restored))
    action = state.legal_action_mask.argmax()
    jax.tree.map(np.testing.assert_array_equal, env.step(restored, action, third), env.step(state, action, third))


def test_flax_is_optional():
    code = "import sys; sys.modules['flax'] = None\n"
    code += "from dungeon_envs import dungeon_dice_v0; print(dungeon_dice_v0.jax_env().num_players)"
    assert python(code).communicate()[0] == "2\n"


@pytest.mark.parametrize("bits", [64], indirect=True)
def test_a_64_bit_action_does_not_wrap_round_to_a_legal_one(bits):
    env = dungeon_dice_v0.jax_env()
    assert jax.jit(lambda key, action: env.play(env.init(key), action))(keys(0)[0], 2**32).terminated


def test_mistakes_are_named():
    env = dungeon_dice_v0.jax_env()
    key = keys(0)[0]
    with pytest.raises(TypeError, match="needs a key"):
        env.step(env.init(key), 0)
    with pytest.raises(TypeError, match="integer type"):
        env.step(env.init(key), 0.5, key)
    with pytest.raises(ValueError, match="fixed set needs none"):
        mysterious_dungeons_v0.jax_env(pool=4)
    assert [env.step(env.init(key), action, key).rewards.tolist() for action in (-67, 67)] == [[-1, 1]] * 2
