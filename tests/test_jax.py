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


def keys(seed, count=GAMES):
    return jax.random.split(jax.random.key(seed), count)


def next_outcomes(batch, actions):
    """The chance event that each action will lead to in the kernels, found on a copy."""
    states, outcomes = batch.states.copy(), np.zeros(len(actions), np.int32)
    planning.move_all(batch.all_params, states, actions)
    for row in np.flatnonzero(states["status"] == CHANCE):
        all_params = batch.all_params[row % len(batch.all_params) :][:1]
        outcomes[row] = planning.draw_one(all_params, states[row : row + 1], NO_FIXED_CHANCE)
    return outcomes


def opened_alike(env, batch, out):
    """JAX states with the kernels' first tiles, after the kernels have been given JAX's generated sets."""
    tables = jax.vmap(env._rules.begin)(keys(0))
    if batch.game.rules_vary(batch.rules):
        batch.game.vary(batch.all_params, batch.all_params["set_numbers_from"] + np.asarray(tables.tile_set))
        batch.all_params["generated"] = False
    batch.reset(out, 0, None)
    firsts = batch.states["tile"].astype(np.int32) if batch.game.name == TILES else np.zeros(GAMES, np.int32)
    return jax.jit(
        jax.vmap(lambda table, first: env._state(env._after_chance(table, first), jnp.zeros(env.num_players)))
    )(tables, firsts)


@pytest.mark.filterwarnings("ignore:An illegal action")
@pytest.mark.parametrize("variant", VARIANTS | MORE_VARIANTS)
def test_the_same_chance_and_actions_give_the_same_observations_masks_and_rewards(variant):
    name, options = (VARIANTS | MORE_VARIANTS)[variant]
    game, rules = find_game(name), {key: value for key, value in options.items() if key != "reward"}
    env = MODULES[name].jax_env(**options, pool=POOL if "generated" in variant else None)
    batch = GameBatch(game, game.read_rules(rules), GAMES, every_seat=True, reward=options.get("reward"))
    out, live, generator = batch.fresh_outputs(), batch.rows, np.random.default_rng(0)
    states = opened_alike(env, batch, out)
    step = jax.jit(jax.vmap(lambda state, action, outcome: env._step(state, action, lambda _: outcome)))
    forfeits = 0
    for number in itertools.count():
        for ours, theirs in ((states.observation, out.observations), (states.legal_action_mask, out.masks)):
            np.testing.assert_array_equal(ours, theirs)
        np.testing.assert_array_equal(states.current_player, out.seats)
        if not len(live):
            break
        actions = any_legal(out.masks, generator)
        outcomes = next_outcomes(batch, actions)
        if number < 12 and not out.masks[number].all():  # one game after another ends by an illegal move
            actions[number], forfeits = out.masks[number].argmin(), forfeits + 1
        out.rewards[:] = 0
        batch.step_rows(out, live, actions[live])
        states = step(states, actions.astype(np.int32), outcomes)
        np.testing.assert_allclose(states.rewards, out.rewards, rtol=1e-6)
        np.testing.assert_array_equal([states.terminated, states.truncated], out.flags[:2])
        live = live[~out.flags[:2, live].any(axis=0)]
    assert forfeits


def fits(drawn, probabilities):
    counts = collections.Counter(np.asarray(drawn).tolist())
    assert counts.keys() <= probabilities.keys()
    expected = [len(drawn) * chance for chance in probabilities.values()]
    return stats.chisquare([counts[outcome] for outcome in probabilities], expected).pvalue > 1e-3


@pytest.mark.parametrize("dice", [1, 3, 6, None])
def test_rolls_and_challenges_have_their_true_probabilities(dice):
    env = dungeon_dice_v0.jax_env()
    table = env.init(keys(0)[0])._game
    table = table._replace(wall=table.wall.at[0].set(6 - dice)) if dice else table._replace(phase=CHALLENGING)
    drawn = jax.jit(jax.vmap(functools.partial(env._rules.draw, table)))(keys(1, 400_000))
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
    env, (first, second, third) = make_from_module(variant, "jax_env"), keys(0, 3)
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


def test_mistakes_are_named():
    env, key = dungeon_dice_v0.jax_env(), keys(0)[0]
    with pytest.raises(TypeError, match="needs a key"):
        env.step(env.init(key), 0)
    with pytest.raises(TypeError, match="integer type"):
        env.step(env.init(key), 0.5, key)
    with pytest.raises(ValueError, match="fixed set needs none"):
        mysterious_dungeons_v0.jax_env(pool=4)
    assert [env.step(env.init(key), action, key).rewards.tolist() for action in (-67, 67)] == [[-1, 1]] * 2
