"""A policy's own values in both games, and perfect play of small tile sets."""

import csv
import json

import gymnasium as gym
import numpy as np
import pytest
import reference_tiles
from helpers import DATA, DICE, IDS, TILES, json_of, tile_set
from hypothesis import given, settings
from hypothesis import strategies as st
from strategies import tile_sets

import dungeon_agents
from dungeon_agents import analyse, evaluate, exact_values, solve
from dungeon_envs import mysterious_dungeons_v0

TINY_SET = tile_set(
    2,
    2,
    [
        {"NES": ["gem"]},
        {"NS": ["bat"]},
        {"NE": ["ring"], "SW": ["imp"]},
        {"NE": ["gem"]},
        {"NE": ["gem"]},
        {"N": ["gem", "ring"]},
    ],
    rim=[
        {"row": 1, "column": 1, "side": "E", "items": ["crown"]},
        {"row": 0, "column": 1, "side": "N", "items": ["bat"]},
    ],
)
CASES = [
    (DICE, "heuristic", None, {"goal": 4, "hot_dice": True}),
    (DICE, "random", "heuristic", {"goal": 4, "challenge_cards": 2}),
    (DICE, "heuristic", ["random", "equilibrium"], {"goal": 3, "challenge_cards": 1}),
    (DICE, "heuristic", "random", {"goal": 2, "challenge_cards": 1, "players": 4}),
    (TILES, "heuristic", None, {"tile_set": TINY_SET}),
    (TILES, "heuristic", None, {"tile_set": TINY_SET, "step_by_step": True}),
]
every_case = pytest.mark.parametrize(("game", "name", "against", "rules"), CASES)


def probabilities_of(player, table):
    if hasattr(player, "probabilities"):
        return player.probabilities(table.observations, table.masks)
    return np.eye(table.masks.shape[1])[player.act(table.observations, table.masks)]


@every_case
def test_visits_times_losses_add_up_to_the_regret(game, name, against, rules):
    table, result = exact_values(game, name, against, **rules), evaluate(game, name, against, exact=True, **rules)
    probabilities = probabilities_of(dungeon_agents.load(name, game), table)
    losses = np.nanmax(table.best_action_values, axis=1) - np.nansum(probabilities * table.best_action_values, axis=1)
    assert table.visits @ losses == pytest.approx(abs(result.best_possible - result.mean))
    assert table.visits @ losses > 0.001
    assert table.values == pytest.approx(np.nansum(probabilities * table.action_values, axis=1))
    assert (np.isnan(table.action_values) == ~table.masks).all()
    assert (table.action_values <= table.best_action_values + 1e-9)[table.masks].all()
    assert len(np.unique(table.observations, axis=0)) == len(table)
    assert evaluate(game, table.best_response, against, exact=True, **rules).mean == pytest.approx(result.best_possible)


def sampled_returns(game, name, against, rules, games, first_action=None):
    """Each position of one episode in each of many games, with what the player went on to get, in a table's units."""
    seats = rules.get("players") or (1 if against is None else 1 + np.size(against))
    env = gym.make_vec(IDS[game], games, **rules | {"players": seats, "opponents": against or "random"})
    player, (observations, info) = dungeon_agents.load(name, game, seed=0), env.reset(seed=0)
    playing, seen, earned = np.ones(games, bool), [], np.zeros(games)
    while playing.any():
        actions = player.act(observations, info["action_mask"])
        if first_action is not None and not seen:
            actions[:] = first_action
        seen.append((np.flatnonzero(playing), observations[playing], earned[playing]))
        observations, rewards, terminated, _, info = env.step(actions)
        earned, playing = earned + rewards * playing, playing & ~terminated
    rows, observations, before = map(np.concatenate, zip(*seen, strict=True))
    if seats > 1:
        return observations, earned[rows] > 0
    return observations, earned[rows] - (before if game == DICE else 0)


@every_case
def test_values_and_visits_agree_with_a_large_sample(game, name, against, rules):
    table, games = exact_values(game, name, against, **rules), 12_000
    observations, returns = sampled_returns(game, name, against, rules, games)
    row_of = {observation.tobytes(): row for row, observation in enumerate(table.observations)}
    rows = np.array([row_of.get(observation.tobytes(), -1) for observation in observations])
    rows, returns = rows[rows >= 0], returns[rows >= 0]  # all but games that the opponents won before the first move
    assert len(rows) / games == pytest.approx(table.visits.sum(), rel=0.02)
    for row in np.argsort(-table.visits)[:10]:
        met = returns[rows == row]
        assert len(met) == pytest.approx(games * table.visits[row], abs=6 * np.sqrt(len(met)))
        assert met.mean() == pytest.approx(table.values[row], abs=5 * met.std() / np.sqrt(len(met)) + 1e-9)


def test_the_value_of_a_placement_that_the_player_would_not_make_agrees_with_a_sample():
    table, rules = exact_values(TILES, "heuristic", tile_set=TINY_SET), {"tile_set": TINY_SET}
    firsts = mysterious_dungeons_v0.decode(table.observations)["round"] == 0
    for action in (6, 15):
        returns = sampled_returns(TILES, "heuristic", None, rules, 20_000, action)[1]
        assert returns.mean() == pytest.approx(table.action_values[firsts, action].mean(), abs=0.05)


def test_a_table_is_saved_without_pickles_and_version_1_still_opens(tmp_path):
    table = exact_values(DICE, "heuristic", goal=1, keeps="forced")
    for path in (table.save(tmp_path / "values.npz"), DATA / "exact-values-v1.npz"):
        saved = np.load(path, allow_pickle=False)
        assert (saved["format_version"], json.loads(saved["description"].item())["player"]) == (1, "heuristic")
        for name in ("observations", "masks", "visits", "values", "action_values", "best_action_values"):
            np.testing.assert_allclose(saved[name], getattr(table, name))


def test_a_player_that_never_escapes_has_values_of_minus_infinity():
    class NeverBanks:
        def act(self, observations, masks):
            return masks.argmax(axis=1)

    assert np.isneginf(exact_values(DICE, NeverBanks(), goal=2, hot_dice=True).values).all()


@pytest.mark.parametrize(
    ("game", "player", "rules", "words"),
    [
        (DICE, "heuristic", {"goal": 100, "against": "random"}, "the limit is 10,000,000"),
        (TILES, "heuristic", {}, "too large to solve"),
        (TILES, "random", {"tile_set": "small"}, "too many to ask"),
        (TILES, "heuristic", {"tile_set": TINY_SET, "series": 2}, "not of a series"),
        (TILES, "heuristic", {"tile_set": tile_set(2, 3, [{"NS": []}] * 13)}, "too many to ask"),
    ],
)
def test_a_table_that_cannot_be_had_is_refused(game, player, rules, words):
    with pytest.raises(ValueError, match=words):
        exact_values(game, player, **rules)


@pytest.mark.parametrize(
    ("config", "learner", "rules"),
    [
        ("dice-duel", "move-ppo", {"goal": 4}),
        ("dice-solo", "dqn", {"goal": 2}),
        ("tiles-solo", "move-ppo", {"tile_set": TINY_SET}),
    ],
)
def test_training_logs_the_critics_true_error(config, learner, rules, tmp_path):
    settings = rules | {"num_envs": 8, "exact": True, "times": 1}
    result = dungeon_agents.train(config, tmp_path, steps=256, learner=learner, set=settings, quiet=True)
    table = exact_values(result.game, tmp_path, result.against, **rules)
    returns = 2 * table.values - 1 if result.against else table.values
    if result.game == TILES:
        returns = returns - mysterious_dungeons_v0.decode(table.observations)["scores"][:, 0]
    errors = dungeon_agents.load(tmp_path, result.game).values(table.observations, table.masks) - returns
    logged = list(csv.DictReader((tmp_path / "metrics.csv").read_text().splitlines()))[-1]["value_error"]
    assert float(logged) == pytest.approx(np.sqrt(np.average(errors**2, weights=table.visits)), rel=1e-4)


@settings(max_examples=25)
@given(tile_sets(shapes=((1, 3), (2, 2), (2, 3))), st.booleans(), st.integers(0, 100))
def test_solved_values_match_brute_force(tiles, step_by_step, seed):
    """From the start on three spaces. On more, from three rounds before the end, with the memory of a whole solve."""
    tiles["tiles"] = tiles["tiles"][: tiles["board"]["rows"] * tiles["board"]["columns"] + 1]
    rules, generator, board = {"tile_set": tiles, "step_by_step": step_by_step}, np.random.default_rng(seed), {}
    solution, env = solve(TILES, **rules), mysterious_dungeons_v0.env(**rules)
    env.reset(seed=seed)
    while env.view()["boards"][0].count(None) > 3:
        action = generator.choice(reference_tiles.legal(tiles, board, step_by_step))
        board = reference_tiles.placed(tiles, board, env.view()["tile"], action)
        env.step(action)
    values, view = solution.action_values(env.last()[0]), env.view()
    legal = reference_tiles.legal(tiles, board, step_by_step)
    afters = (reference_tiles.placed(tiles, board, view["tile"], action) for action in legal)
    expected = [reference_tiles.best_mean_score(tiles, after, set(view["unseen"]), step_by_step) for after in afters]
    assert (np.flatnonzero(~np.isnan(values)).tolist(), values[legal]) == (legal, pytest.approx(expected))


@pytest.mark.parametrize("step_by_step", [False, True])
def test_the_small_sets_values_match_a_search_that_remembers_whole_boards(step_by_step):
    rules = {"tile_set": "small", "step_by_step": step_by_step}
    env = mysterious_dungeons_v0.env(**rules)
    env.reset(options={"deal": [0, 5]})
    env.step(0)
    expected = dungeon_agents.endgame_values(env.last()[0])
    np.testing.assert_allclose(solve(TILES, **rules).action_values(env.last()[0]), expected)


def test_on_the_small_set_optimal_earns_its_value_and_the_others_fall_short(dungeon):
    class Wrapped:
        act = staticmethod(dungeon_agents.load("optimal", TILES, tile_set="small").act)

    value = json_of(dungeon("solve", TILES, "--rule", "tile_set=small", "--json"))["value"]
    optimal, pretrained, heuristic = (
        evaluate(TILES, player, exact=True, tile_set="small").mean for player in (Wrapped(), "pretrained", "heuristic")
    )
    assert optimal == pytest.approx(value)
    assert pretrained < value - 0.5
    assert heuristic < value - 2
    assert evaluate(TILES, "optimal", tile_set="small", series=2, episodes=4000).mean == pytest.approx(
        2 * value, abs=0.15
    )
    assert solve(TILES, tile_set="small", series=2).value == pytest.approx(2 * value)


def test_a_small_set_is_analysed_whole_unless_the_player_reaches_too_many_positions():
    for player in ("random", "heuristic"):
        whole = analyse(TILES, player, tile_set=TINY_SET)
        assert whole.total_cost == pytest.approx(whole.best_possible - whole.mean)
    some = analyse(TILES, "random", tile_set=TINY_SET, games=300)
    gap = whole.best_possible - evaluate(TILES, "random", tile_set=TINY_SET).mean
    assert (some.rounds, some.total_cost) == (4, pytest.approx(gap, abs=0.3))
    assert analyse(TILES, "random", tile_set="small").episodes == 30


class Halving:
    """The heuristic, which then spoils the observations that it was given."""

    def __init__(self, game):
        self.inner = dungeon_agents.load("heuristic", game)

    def act(self, observations, masks):
        actions = self.inner.act(observations, masks)
        observations /= 2
        return actions


@pytest.mark.parametrize(("game", "rules"), [(DICE, {"goal": 2}), (TILES, {"tile_set": TINY_SET})])
def test_a_player_may_change_its_observations_in_place(game, rules):
    spoilt, plain = (exact_values(game, player, **rules) for player in (Halving(game), "heuristic"))
    assert (spoilt.observations == plain.observations).all()
    assert spoilt.values == pytest.approx(plain.values)


@pytest.mark.parametrize("is_greedy", [True, False])
def test_a_player_that_does_not_act_by_its_probabilities_is_noticed(is_greedy, caplog):
    import torch

    random = dungeon_agents.load("random", DICE, seed=0)

    class Soft:
        def act(self, observations, masks):
            return masks.argmax(axis=1) if is_greedy else random.act(observations, masks)

        def probabilities(self, observations, masks):
            return torch.tensor(random.probabilities(observations, masks), requires_grad=True)

    assert evaluate(DICE, Soft(), "optimal", exact=True).mean == pytest.approx(0.116843440)
    assert caplog.text.count("does not draw from its probabilities") == is_greedy


@pytest.mark.parametrize(("max_turns", "value"), [(1000, 0), (1, 0.5)])
def test_a_game_that_ends_before_the_first_move_is_worth_its_result(max_turns, value):
    env = gym.make(IDS[DICE], goal=3, seat=1, opponents="optimal", max_turns=max_turns)
    first_roll = [0] * 6 if max_turns > 1 else [5] * 6  # six shovels escape, and six guards lose the turn
    observation, info = env.reset(seed=0, options={"dice": first_roll})
    values = solve(DICE, goal=3).action_values(observation)
    assert (values[info["action_mask"] != 0].tolist(), np.isnan(values).sum()) == ([value], 66)


def test_the_exact_result_of_optimal_comes_from_its_play(monkeypatch):
    optimal = dungeon_agents.load("optimal", TILES, tile_set=TINY_SET)
    monkeypatch.setattr(optimal, "act", dungeon_agents.load("heuristic", TILES).act)
    played, heuristic = (evaluate(TILES, one, exact=True, tile_set=TINY_SET) for one in (optimal, "heuristic"))
    assert played.mean == heuristic.mean < played.best_possible
