"""The game as a table: against the solvers, against finite differences, and against sampled games."""

import functools

import gymnasium as gym
import numpy as np
import pytest
from helpers import DICE, IDS, TILES, tile_set

import dungeon_agents
from dungeon_agents import evaluate, exact_model, exact_values, solve

TWO_BY_TWO = tile_set(
    2,
    2,
    [{"NES": ["gem"]}, {"NS": ["bat"]}, {"NE": ["ring"], "SW": ["imp"]}, {"NE": ["gem"]}, {"NE": ["gem"]}],
    rim=[{"row": 1, "column": 1, "side": "E", "items": ["crown"]}],
)
ONE_BY_TWO = tile_set(1, 2, [{"EW": ["gem"]}, {"NE": ["bat"]}, {"N": ["ring"]}])
CASES = {
    "alone": (DICE, None, {"players": 1, "goal": 3}),
    "hot dice": (DICE, None, {"players": 1, "goal": 2, "hot_dice": True, "guards": "every"}),
    "duel": (DICE, "heuristic", {"players": 2, "goal": 3, "challenge_cards": 1}),
    "three": (DICE, ["random", "heuristic"], {"players": 3, "goal": 2, "challenge_cards": 1}),
    "four": (DICE, "random", {"players": 4, "goal": 2, "challenge_cards": 1, "keeps": "forced"}),
    "tiles": (TILES, None, {"players": 1, "tile_set": TWO_BY_TWO}),
    "step by step": (TILES, None, {"players": 1, "tile_set": TWO_BY_TWO, "step_by_step": True}),
    "series": (TILES, None, {"players": 1, "tile_set": ONE_BY_TWO, "series": 3}),
}
every_case = pytest.mark.parametrize("case", CASES)


@functools.cache
def model_of(case):
    game, against, rules = CASES[case]
    return exact_model(game, against, **rules)


def softmax(logits, masks):
    weights = np.exp(logits) * masks
    return weights / weights.sum(axis=1, keepdims=True)


def any_logits(model, seed=0):
    return np.random.default_rng(seed).normal(size=model.masks.shape)


def action_values_of(model, values):
    return model.rewards + (model.transitions @ values)[model.afterstates]


def as_reward(case, result):
    """From the units of `evaluate` and `solve`."""
    game, _, rules = CASES[case]
    if rules["players"] > 1:
        return result - (1 - result) / (rules["players"] - 1)
    return -result if game == DICE else result


@every_case
def test_value_iteration_finds_the_solvers_best_response(case):
    game, against, rules = CASES[case]
    model = model_of(case)
    positions, actions = model.masks.nonzero()
    rewards = model.rewards[positions, actions]
    afterstates = model.afterstates[positions, actions]
    first_moves = np.searchsorted(positions, np.arange(len(model)))
    values = np.zeros(len(model))
    for _ in range(300):
        values = np.maximum.reduceat(rewards + (model.transitions @ values)[afterstates], first_moves)

    if against is None:
        best = solve(game, **rules).value
    else:
        best = evaluate(game, "heuristic", against, exact=True, **rules).best_possible
    assert model.start_reward + model.starts @ values == pytest.approx(as_reward(case, best), abs=1e-8)
    greedy = np.where(model.masks, action_values_of(model, values), -np.inf).argmax(axis=1)
    truth = model.evaluate(np.eye(model.masks.shape[1], dtype=bool)[greedy])
    assert truth.regret == pytest.approx(0, abs=1e-8)
    np.testing.assert_allclose(truth.values, values, atol=1e-8)


@every_case
def test_a_policys_values_and_visits_solve_the_tables_own_equations(case):
    model = model_of(case)
    policy = softmax(any_logits(model), model.masks)
    truth = model.evaluate(policy)
    np.testing.assert_allclose(truth.action_values, model.masks * action_values_of(model, truth.values), atol=1e-9)
    np.testing.assert_allclose(truth.values, (policy * truth.action_values).sum(axis=1), atol=1e-9)
    np.testing.assert_allclose(truth.advantages, model.masks * (truth.action_values - truth.values[:, None]))
    taken = (truth.visits[:, None] * policy)[model.masks]
    arrivals = np.bincount(model.afterstates[model.masks], taken) @ model.transitions
    np.testing.assert_allclose(truth.visits, model.starts + arrivals, atol=1e-9)
    assert ((model.afterstates == -1) == ~model.masks).all()
    assert (model.rows(model.observations) == np.arange(len(model))).all()


@every_case
def test_the_gradient_matches_finite_differences_of_the_score(case):
    model = model_of(case)
    logits = any_logits(model)
    direction = any_logits(model, seed=1)
    policy = softmax(logits, model.masks)
    truth = model.evaluate(policy)
    gradient = truth.visits[:, None] * policy * truth.advantages
    ahead, behind = (model.evaluate(softmax(logits + step * direction, model.masks)).score for step in (1e-4, -1e-4))
    assert (ahead - behind) / 2e-4 == pytest.approx((gradient * direction).sum(), rel=1e-5)


@every_case
def test_the_envs_own_games_have_the_models_positions_score_and_visits(case):
    game, against, rules = CASES[case]
    model = model_of(case)
    truth = model.evaluate("random")
    games = 4000
    env = gym.make_vec(IDS[game], games, opponents=against or "random", **rules)
    player = dungeon_agents.load("random", game, seed=0)
    observations, info = env.reset(seed=0)
    returns = np.zeros(games)
    decisions = np.zeros(games)
    playing = np.ones(games, bool)
    while playing.any():
        rows = model.rows(observations)
        is_listed = playing & (rows >= 0)
        assert (model.masks[rows[is_listed]] == info["action_mask"][is_listed]).all()
        decisions += is_listed
        observations, rewards, terminated, _, info = env.step(player.act(observations, info["action_mask"]))
        assert not decisions[playing & ~is_listed].any()  # only a game that is over before the first move is not there
        returns += rewards * playing
        playing &= ~terminated
    for sample, mean in ((returns, truth.score), (decisions, truth.visits.sum()), (decisions > 0, model.starts.sum())):
        assert sample.mean() == pytest.approx(mean, abs=4 * sample.std() / games**0.5 + 1e-9)


def test_a_duels_regret_is_twice_that_of_its_chance_of_winning():
    game, against, rules = CASES["duel"]
    result = evaluate(game, "random", against, exact=True, **rules)
    assert result.regret == pytest.approx(result.best_possible - result.mean)
    assert model_of("duel").evaluate("random").regret == pytest.approx(2 * result.regret)


@pytest.mark.parametrize("name", ["random", "noisy:0.3:heuristic"])
def test_a_tile_player_that_acts_at_random_has_the_models_values(name):
    model = model_of("tiles")
    truth = model.evaluate(name)
    result = evaluate(TILES, name, exact=True, tile_set=TWO_BY_TWO)
    assert result.mean == pytest.approx(truth.score)
    assert result.regret == pytest.approx(truth.regret)
    table = exact_values(TILES, name, tile_set=TWO_BY_TWO)
    rows = model.rows(table.observations)
    np.testing.assert_allclose(table.visits, truth.visits[rows])
    advantages = np.nan_to_num(table.action_values - table.values[:, None])
    np.testing.assert_allclose(advantages, truth.advantages[rows], atol=1e-9)


def test_a_tile_player_that_seldom_acts_at_random_is_evaluated_on_a_set_where_random_is_not():
    heuristic = dungeon_agents.load("heuristic", TILES)

    class OpensWith:
        """The first tile goes by one of `actions`."""

        def __init__(self, *actions):
            self.actions = list(actions)
            self.generator = np.random.default_rng(0)

        def probabilities(self, observations, masks):
            probabilities = np.eye(masks.shape[1])[heuristic.act(observations, masks)]
            probabilities[masks.all(axis=1)] = np.eye(masks.shape[1])[self.actions].mean(axis=0)
            return probabilities

        def act(self, observations, masks):
            return (self.probabilities(observations, masks) * self.generator.random(masks.shape)).argmax(axis=1)

    one, other, mixed = (
        evaluate(TILES, player, exact=True, tile_set="small").mean
        for player in (OpensWith(0), OpensWith(9), OpensWith(0, 9))
    )
    assert abs(one - other) > 0.1
    assert mixed == pytest.approx((one + other) / 2)
    with pytest.raises(ValueError, match="the limit is 500,000"):
        evaluate(TILES, "random", exact=True, tile_set="small")


def test_a_lone_player_who_may_never_escape_scores_minus_infinity():
    model = model_of("hot dice")
    truth = model.evaluate(np.eye(model.masks.shape[1])[model.masks.argmax(axis=1)])  # it never banks
    assert truth.score == -np.inf
    assert truth.regret == np.inf
    assert truth.visits[model.starts.argmax()] == np.inf
    assert not np.isnan(truth.visits).any()
    assert not np.isnan(truth.advantages).any()


def test_probabilities_may_be_a_tensor_with_a_gradient():
    import torch

    model = model_of("alone")
    logits = torch.zeros(model.masks.shape, requires_grad=True)
    policy = logits.masked_fill(~torch.as_tensor(model.masks), -torch.inf).softmax(dim=1)
    assert model.evaluate(policy).score == pytest.approx(model.evaluate("random").score, abs=1e-9)


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda policy: policy[1:], "must be shaped"),
        (lambda policy: policy / 2, "sum to 1"),
        (lambda policy: policy + (policy == 0) / 100, "sum to 1"),
        (lambda policy: policy * np.nan, "sum to 1"),
        (lambda policy: 3 * policy - 2 * np.eye(policy.shape[1])[policy.argmax(axis=1)], "0 or more"),
        (lambda policy: None, "a policy is a player"),
    ],
)
def test_wrong_probabilities_are_refused(spoil, words):
    model = model_of("alone")
    with pytest.raises((ValueError, TypeError), match=words):
        model.evaluate(spoil(softmax(0, model.masks)))


@pytest.mark.parametrize(
    ("game", "options", "words"),
    [
        (DICE, {"against": "random", "goal": 300}, "too many for memory"),
        (DICE, {"reward": "outcome"}, 'Use "turns"'),
        (TILES, {}, "GB of memory"),
        (TILES, {"tile_set": "generated", "board": "2x2"}, "new for each episode"),
        (TILES, {"tile_set": TWO_BY_TWO, "against": "random"}, "lone player only"),
    ],
)
def test_a_model_that_cannot_be_had_is_refused(game, options, words):
    with pytest.raises(ValueError, match=words):
        exact_model(game, **options)
