"""Random legal play across all variants, checking what must always hold. `make soak` plays 100 M steps."""

import os

import numpy as np
import pytest
from helpers import DICE, VARIANTS, any_legal, make_from_module
from scipy.stats import chisquare

GAMES = 256
STEPS = -(-int(float(os.environ.get("SOAK_STEPS", "6e5"))) // (GAMES * len(VARIANTS)))


def check_dice(before, after, actions, live, counts):
    def cards(games):
        return games["cards"].sum(axis=1) + games["carried"]

    challenging = live & ((actions >= 64) | (before["target"] > 0))
    assert (cards(before) == cards(after))[challenging].all(), "challenges move cards, and make none"
    assert (after["cards"] >= 0).all()
    # Lost rolls go unseen, but the rules treat the five tools alike.
    counts[:5] += after["roll"][live & (before["phase"] == 0), :5].sum(axis=0)


@pytest.mark.parametrize("variant", VARIANTS)
def test_random_play_keeps_the_invariants(variant):
    env = make_from_module(variant, "vector_env", num_envs=GAMES, on_illegal="raise")
    generator = np.random.default_rng(0)
    batch = env._batch
    info = env.reset(seed=0)[1]
    is_dice = VARIANTS[variant][0] == DICE
    live = np.ones(GAMES, bool)
    returns = np.zeros((GAMES, batch.rules.players))
    counts = np.zeros(128)
    episodes = 0
    for _ in range(STEPS):
        assert info["action_mask"].any(axis=1).all()
        actions = any_legal(info["action_mask"], generator)
        before = batch.states.copy()
        observations, rewards, terminated, truncated, info = env.step(actions)
        assert ((batch.low <= observations) & (observations <= batch.high)).all()
        games = batch.states
        ended = terminated | truncated
        returns = returns + rewards
        if is_dice:
            check_dice(before, games, actions, live, counts)
        else:
            counts += np.bincount(games["tile"][(games["to_move"] == 0) & ~ended], minlength=128)
        if batch.reward == "outcome":
            assert not rewards[~terminated].any()
            assert np.allclose(rewards.sum(axis=1), 0)
            assert np.isin(rewards.clip(min=0).sum(axis=1).round(9), (0, 1)).all()
        else:
            tally = -games["turns"][:, None] if is_dice else games["boards"]["score"][:, : batch.rules.players]
            assert (returns == tally)[ended].all()
        returns[ended] = 0
        live = ~ended
        episodes = episodes + ended.sum()
    assert episodes > 0
    assert chisquare(counts[: 5 if is_dice else batch.all_params["tiles"][0]]).pvalue > 1e-4


@pytest.mark.parametrize("variant", ["dice-lone", "tiles"])
def test_chance_falls_as_its_listed_probabilities_say(variant):
    env = make_from_module(variant, "env")
    env.reset(seed=0)
    position = env.position(seed=0).play(0)
    probabilities = position._outcomes()
    draws = max(200_000, STEPS)
    drawn = np.array([position._next_outcome() for _ in range(draws)])
    assert (
        chisquare(
            [(drawn == code).sum() for code in probabilities], [draws * chance for _, chance in probabilities.values()]
        ).pvalue
        > 1e-4
    )
