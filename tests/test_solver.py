import itertools

import numpy as np
import pytest
from helpers import DICE, TILES, json_of, make_vec

import dungeon_agents
from dungeon_agents import analyse, evaluate, solve
from dungeon_envs import dungeon_dice_v0


class NeverBanks:
    """Rolls on whenever it may; under hot dice it always may."""

    def act(self, observations, masks):
        return masks.argmax(axis=1)


def within_sampling_error(sampled, exact):
    return abs(sampled.mean - exact) < sampled.interval[1] - sampled.interval[0]


@pytest.mark.parametrize(
    ("rules", "turns", "first_seat"), [({}, 8.306798603, 0.510293484), ({"keeps": "forced"}, 9.137576008, 0.506787554)]
)
def test_values_match_an_independent_solver(rules, turns, first_seat):
    assert solve(DICE, players=1, **rules).value == pytest.approx(turns, abs=1e-8)
    assert solve(DICE, **rules).value == pytest.approx(first_seat, abs=1e-8)


@pytest.mark.parametrize(
    ("keeps", "guards", "hot_dice"), list(itertools.product(["choose", "forced"], ["matching", "every"], [False, True]))
)
@pytest.mark.parametrize(("players", "challenge_cards"), [(1, 3), (2, 0), (2, 1), (2, 2)])
def test_optimal_play_in_the_env_earns_the_solved_value(keeps, guards, hot_dice, players, challenge_cards):
    rules = {"keeps": keeps, "guards": guards, "hot_dice": hot_dice, "challenge_cards": challenge_cards, "goal": 5}
    if players == 1:
        assert within_sampling_error(
            evaluate(DICE, "optimal", episodes=4000, **rules), solve(DICE, players=1, **rules).value
        )
        return
    exact = evaluate(DICE, "optimal", "random", exact=True, **rules)
    assert within_sampling_error(evaluate(DICE, "optimal", "random", episodes=4000, **rules), exact.mean)
    assert exact.worst_case == pytest.approx(0.5, abs=1e-9)


@pytest.mark.parametrize(
    "rules", [{"players": 1}, {"players": 2, "challenge_cards": 1}, {"players": 2, "hot_dice": True}]
)
def test_an_actions_value_is_the_mean_of_the_best_values_that_follow(rules):
    solution = solve(DICE, **rules)
    env = dungeon_dice_v0.env(**rules)
    generator = np.random.default_rng(0)

    def value(position, mover, turns):
        if position.is_chance:
            return sum(
                chance * value(position.copy().force(one), mover, turns) for one, chance in position.chance_outcomes()
            )
        if position.is_over:
            return 1 if rules["players"] == 2 else -1
        best = np.nanmax(solution.action_values(position.observation()))
        if rules["players"] == 1:
            return best - (position.view()["turns"] - turns)
        return best if position.to_move == mover else 1 - best

    env.reset(seed=0)
    position = env.position(seed=0)
    for _ in range(25):
        values = solution.action_values(position.observation())
        legal = position.legal_actions()
        assert np.flatnonzero(~np.isnan(values)).tolist() == legal
        action = generator.choice(legal)
        assert values[action] == pytest.approx(
            value(position.copy().play(action), position.to_move, position.view()["turns"])
        )
        position.play(action).draw()


def test_the_optimal_players_own_answers_are_perfect():
    class Wrapped:
        act = staticmethod(dungeon_agents.load("optimal", DICE).act)

    assert evaluate(DICE, Wrapped(), exact=True).mean == pytest.approx(8.306798603, abs=1e-8)
    duel = evaluate(DICE, Wrapped(), "optimal", exact=True)
    assert [duel.mean, duel.worst_case, duel.best_possible] == pytest.approx([0.5] * 3, abs=1e-9)
    assert analyse(DICE, Wrapped(), "optimal").mistakes == []


def test_optimal_is_an_opponent_inside_the_vector_env():
    env = make_vec("dice", 3000, opponents=dungeon_agents.load("optimal", DICE))
    observations, info = env.reset(seed=0)
    results = np.zeros(3000)
    while not results.all():
        observations, rewards, *_, info = env.step(
            dungeon_agents.load("heuristic", DICE).act(observations, info["action_mask"])
        )
        results = np.where(results == 0, rewards, results)
    assert (results > 0).mean() == pytest.approx(evaluate(DICE, "heuristic", "optimal", exact=True).mean, abs=0.03)


def test_the_dice_heuristic_is_a_fair_yardstick():
    assert 8.31 < evaluate(DICE, "heuristic", exact=True).mean <= 9
    duel = evaluate(DICE, "heuristic", "optimal", exact=True)
    assert 0.40 <= duel.worst_case < duel.mean <= 0.47
    assert evaluate(DICE, "random", "heuristic", exact=True).best_possible == pytest.approx(1 - duel.worst_case)


@pytest.mark.parametrize(
    ("player", "against"), [("random", None), ("heuristic", "random"), ("pretrained", "heuristic")]
)
def test_exact_results_agree_with_large_samples(player, against):
    exact = evaluate(DICE, player, against, exact=True, sample=True).mean
    assert within_sampling_error(evaluate(DICE, player, against, episodes=30_000, sample=True), exact)


def test_a_policy_that_never_banks_gets_a_clear_answer():
    rules = {"hot_dice": True, "goal": 3}
    alone = evaluate(DICE, NeverBanks(), exact=True, **rules)
    assert alone.mean is None
    assert alone.never_ends == 1
    mirror = evaluate(DICE, NeverBanks(), NeverBanks(), exact=True, **rules)
    assert [mirror.mean, mirror.never_ends, mirror.worst_case] == pytest.approx([0.5, 1, 0], abs=1e-9)
    assert "bank" in analyse(DICE, NeverBanks(), **rules).mistakes[0]["best"]


def test_a_random_player_without_probabilities_is_refused():
    class Moody:
        act = staticmethod(dungeon_agents.load("random", DICE, seed=0).act)

    with pytest.raises(ValueError, match=r"Moody.*inconsistently"):
        evaluate(DICE, Moody(), exact=True)
    Moody.probabilities = staticmethod(lambda observations, masks: np.full(masks.shape, 1 / 67))
    with pytest.raises(ValueError, match="sum to 1 over the legal"):
        evaluate(DICE, Moody(), exact=True)


@pytest.mark.parametrize(
    ("player", "against"), [("heuristic", None), ("heuristic", "optimal"), ("random", "heuristic")]
)
def test_the_costs_of_all_mistakes_add_up_to_the_gap_from_best_play(player, against):
    report = analyse(DICE, player, against, top=10_000)
    assert report.total_cost == pytest.approx(abs(report.mean - report.best_possible))
    assert [one["cost"] for one in report.mistakes] == sorted((one["cost"] for one in report.mistakes), reverse=True)
    assert all(one["played"] != one["best"] and one["loss"] > 0 for one in report.mistakes)


@pytest.mark.parametrize(
    ("game", "rules", "words"),
    [
        (DICE, {"players": 4, "goal": 15}, "the limit is 125,000,000"),
        (TILES, {"tile_set": "small", "players": 2}, "lone player only"),
        (DICE, {"goal": 1000, "hot_dice": True}, "memory"),
        (TILES, {}, "too large to solve: its 16 spaces and 20 tiles"),
    ],
)
def test_what_cannot_be_solved_is_refused(game, rules, words):
    with pytest.raises(ValueError, match=words):
        solve(game, **rules)


def test_solve_prints_a_strategy(dungeon):
    status, output, _ = dungeon("solve", DICE)
    assert status == 0
    assert all(words in output for words in ("0.510293484", "When to challenge", "bank"))
    report = json_of(dungeon("solve", "Dungeon_Dice", "--rule", "players=1", "--json"))
    assert report["strategy"][0]["rows"][-1] == ["7", "never"]


@pytest.mark.parametrize("max_turns", [1, 4, 5, 9])
@pytest.mark.parametrize("against", [None, "random"])
def test_the_exact_mean_honours_max_turns(against, max_turns):
    rules = {"goal": 4, "max_turns": max_turns}
    exact, sampled = (
        evaluate(DICE, "heuristic", against, **rules, **how) for how in ({"exact": True}, {"episodes": 40_000})
    )
    low, high = sampled.interval
    width = 0 if low is None else high - low  # samples that are all equal have no interval
    assert exact.mean == pytest.approx(sampled.mean, abs=width + 1e-9)
    assert exact.truncated_chance == pytest.approx(sampled.truncated / sampled.episodes, abs=0.01)
    assert exact.get("by_seat") == pytest.approx(sampled.get("by_seat"), abs=0.01)
    assert exact.mean_unlimited == pytest.approx(evaluate(DICE, "heuristic", against, goal=4, exact=True).mean)
    assert analyse(DICE, "heuristic", against, **rules).mean == exact.mean


def test_a_limit_of_many_turns_is_honoured_for_games_that_hardly_end():
    class HardlyBanks:
        act = NeverBanks.act

        def probabilities(self, observations, masks):
            weights = masks * np.where(np.arange(67) < 32, 1, 1e-5)
            return weights / weights.sum(axis=1, keepdims=True)

    # With a goal of 1 each turn ends the game with the same chance, so the turns are geometric.
    result = evaluate(DICE, HardlyBanks(), exact=True, goal=1, hot_dice=True, max_turns=50_000)
    goes_on = (1 - 1 / result.mean_unlimited) ** 50_000
    assert 0.1 < goes_on < 0.9
    assert [result.truncated_chance, result.mean] == pytest.approx([goes_on, result.mean_unlimited * (1 - goes_on)])


@pytest.mark.parametrize("command", ["solve", "evaluate heuristic --exact", "analyse heuristic --against random"])
def test_figures_that_ignore_max_turns_say_so_where_it_matters(dungeon, command):
    name, *rest = command.split()
    usual, short = ("".join(dungeon(name, DICE, *rest, *rule)[1:]) for rule in ([], ["--rule", "max_turns=5"]))
    assert "no limit on turns" not in usual
    assert "no limit on turns" in short
