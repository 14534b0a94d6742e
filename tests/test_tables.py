"""Exact results for three and four dice players, and their equilibria."""

import time

import numpy as np
import pytest
from helpers import DICE, json_of, make_vec

import dungeon_agents
from dungeon_agents import analyse, evaluate, solve
from dungeon_agents._common import progress
from dungeon_agents._training.config.reading import resolve
from dungeon_agents._training.run_folder.folder import RunFolder
from dungeon_agents._training.run_folder.resuming import continued

SMALL = {"goal": 3, "challenge_cards": 1}
RULES = [
    {"players": 3, "goal": 5, "challenge_cards": 2},
    {"players": 3, "goal": 3, "challenge_cards": 1, "hot_dice": True},
    {"players": 3, "goal": 4, "challenge_cards": 0, "keeps": "forced"},
    {"players": 4, "goal": 3, "challenge_cards": 1, "guards": "every"},
]


class Wrapped:
    """Hides what a player is, so that the evaluator has to ask it about every position."""

    def __init__(self, player):
        self.act = player.act
        if hasattr(player, "probabilities"):
            self.probabilities = player.probabilities


@pytest.mark.parametrize("max_turns", [1000, 10])
@pytest.mark.parametrize("rules", RULES)
def test_a_mixed_tables_exact_results_agree_with_a_large_sample(rules, max_turns):
    against = ["random", "equilibrium", "heuristic"][: rules["players"] - 1]
    exact, sampled = (
        evaluate(DICE, "heuristic", against, max_turns=max_turns, **rules, **how)
        for how in ({"exact": True}, {"episodes": 24_000})
    )
    assert exact.mean == pytest.approx(sampled.mean, abs=sampled.interval[1] - sampled.interval[0])
    assert exact.by_seat == pytest.approx(sampled.by_seat, abs=0.025)
    assert exact.truncated_chance == pytest.approx(sampled.truncated / sampled.episodes, abs=0.012)
    assert "worst_case" not in exact
    assert exact.against == against


def test_opponents_sit_in_order_after_the_player():
    first, second = (
        evaluate(DICE, "random", against, exact=True, **SMALL)
        for against in (["heuristic", "equilibrium"], ["equilibrium", "heuristic"])
    )
    others = [
        evaluate(DICE, "heuristic", ["equilibrium", "random"], exact=True, **SMALL),
        evaluate(DICE, "equilibrium", ["random", "heuristic"], exact=True, **SMALL),
    ]
    assert first.mean + sum(other.mean for other in others) == pytest.approx(1)  # the same table, seen from each seat
    assert abs(first.mean - second.mean) > 1e-3


@pytest.mark.parametrize("rules", RULES)
def test_the_equilibrium_players_own_answers_cannot_be_exploited(rules):
    solution, player = solve(DICE, **rules), Wrapped(dungeon_agents.load("equilibrium", DICE, **rules))
    result = evaluate(DICE, player, player, exact=True, **rules)
    assert max(result.exploitability, solution.exploitability) < 1e-9
    assert result.by_seat == pytest.approx(solution.values, abs=1e-9)


def test_the_default_equilibrium_for_three_mixes_and_is_played_as_it_says(dungeon):
    report = json_of(dungeon("solve", DICE, "--rule", "players=3", "--json"))
    assert report["values"] == pytest.approx([0.341, 0.336, 0.323], abs=1e-3)
    assert report["value"] == report["values"][0]
    assert report["exploitability"] < 1e-9
    assert all(
        words in dungeon("solve", DICE, "--rule", "players=3")[1] for words in ("Whom it challenges", "Where it mixes")
    )

    player, env = (
        dungeon_agents.load("equilibrium", DICE, seed=0),
        make_vec("dice", 500, players=3, opponents="equilibrium"),
    )
    (observations, info), mixed = env.reset(seed=0), []
    for _ in range(100):
        probabilities = player.probabilities(observations, info["action_mask"])
        mixed += [(observations[row], probabilities[row]) for row in np.flatnonzero(probabilities.max(axis=1) < 0.9)]
        observations, *_, info = env.step(player.act(observations, info["action_mask"]))
    observation, probabilities = mixed[0]
    actions = player.act(np.tile(observation, (10_000, 1)), np.ones((10_000, 67), bool))
    assert np.bincount(actions, minlength=67) / 10_000 == pytest.approx(probabilities, abs=0.02)


@pytest.mark.slow
def test_the_default_equilibrium_for_four():
    solution = solve(DICE, players=4)
    assert solution.values == pytest.approx([0.256, 0.255, 0.249, 0.241], abs=1e-3)
    assert solution.exploitability < 1e-9


@pytest.mark.parametrize("players", [2, 3])
def test_exploitability_is_what_the_best_response_wins_beyond_a_fair_share(players):
    rules = SMALL | {"players": players}
    gap = evaluate(DICE, "heuristic", "random", exact=True, **rules).exploitability
    response = Wrapped(dungeon_agents.load("best-response:heuristic", DICE, **rules))
    exact = evaluate(DICE, response, "heuristic", exact=True, **rules)
    assert [exact.mean, exact.best_possible] == pytest.approx([1 / players + gap] * 2)
    assert evaluate(DICE, response, "heuristic", episodes=20_000, **rules).mean == pytest.approx(exact.mean, abs=0.012)


def test_a_best_response_to_code_runs_no_code_unasked(dungeon, tmp_path):
    (tmp_path / "c.toml").write_text('game = "dungeon-dice"\nsteps = 1\nopponents = "best-response:nowhere:act"')
    assert "--allow-code" in dungeon("train", "c.toml")[2]
    with pytest.raises(ValueError, match="would run code"):
        make_vec("dice", 1, opponents="best-response:nowhere:act")


def test_optimal_points_to_the_equilibrium_at_a_larger_table():
    with pytest.raises(ValueError, match='Use "equilibrium"'):
        evaluate(DICE, "optimal", "random", players=3)


def test_the_costs_of_mistakes_add_up_at_a_mixed_table():
    report = analyse(DICE, "random", ["heuristic", "equilibrium"], top=5, **SMALL)
    assert report.total_cost == pytest.approx(report.best_possible - report.mean)
    assert all(one["played"] != one["best"] for one in report.mistakes)


@pytest.mark.parametrize(
    ("policy", "rules"), [("dice-self-play", {"hot_dice": True, "goal": 4}), ("dice-three", {"players": 3, "goal": 5})]
)
def test_the_short_cut_for_our_networks_gives_what_asking_them_everything_does(policy, rules):
    player = dungeon_agents.load(f"pretrained:{policy}", DICE)
    quick, slow = (evaluate(DICE, one, "heuristic", exact=True, **rules) for one in (player, Wrapped(player)))
    assert [quick.mean, quick.exploitability] == pytest.approx([slow.mean, slow.exploitability], abs=1e-9)


@pytest.mark.parametrize("players", [3, pytest.param(4, marks=pytest.mark.slow)])
def test_the_shipped_self_play_policies_are_hard_to_exploit(players):
    assert evaluate(DICE, "pretrained", "pretrained", exact=True, players=players).exploitability < 0.003


def test_a_curve_for_three_is_exact_on_request(dungeon, tmp_path):
    flags = ["--steps", 64, "--set", "goal=3", "--set", "envs=8", "--set", "times=1", "--json"]
    status, _, errors = dungeon("train", "dice-three-self-play", *flags, "--out", "sampled")
    assert status == 0
    assert "evaluation.exact" in errors
    result = json_of(dungeon("train", "dice-three-self-play", *flags, "--set", "exact=true", "--out", "exact"))
    assert result["exploitability"] == evaluate(DICE, "exact", "random", exact=True, players=3, goal=3).exploitability
    assert "exploitability" in (tmp_path / "exact/metrics.csv").read_text()


def test_a_run_stores_the_policy_that_pretrained_meant_and_an_old_one_keeps_its_own(tmp_path):
    (tmp_path / "config.toml").write_text(
        'format_version = 1\ngame = "dungeon-dice"\nsteps = 1\nopponents = ["pretrained"]\nrules.players = 3'
    )
    today = resolve(tmp_path, {})
    assert today.stored()["opponents"] == ["pretrained:dice-three-self-play"]
    (tmp_path / "run.json").write_text("{}")
    assert resolve(tmp_path, {}).stored()["opponents"] == ["pretrained:dice-three"]
    assert continued(RunFolder(tmp_path), today, budget_is_new=True)[0].stored()["opponents"] == [
        "pretrained:dice-three"
    ]


def test_long_work_shows_its_progress(dungeon, monkeypatch):
    monkeypatch.setattr("dungeon_agents._common.progress._QUIET_SECONDS", 0)
    status, output, errors = dungeon("solve", DICE, "--rule", "goal=17", "--json")
    assert (status, output[0]) == (0, "{")
    assert "at every score" in errors


@pytest.mark.parametrize("in_a_terminal", [False, True])
def test_progress_shows_in_the_middle_of_a_long_part_and_only_for_the_outer_work(monkeypatch, capsys, in_a_terminal):
    monkeypatch.setattr(progress, "_QUIET_SECONDS", 0)
    monkeypatch.setattr("rich.console.Console.is_terminal", in_a_terminal)
    monkeypatch.setenv("TERM", "xterm")
    errors = ""
    with progress.visible():
        for _ in progress.tracked(["the only part"], "[working]"):
            while "0%" not in errors:
                time.sleep(0.01)
                errors += capsys.readouterr().err
            for _ in progress.counted(1, "inside"):
                time.sleep(0.1)
    errors += capsys.readouterr().err
    assert "[working]" in errors
    assert "inside" not in errors
    assert ("\x1b" in errors) == in_a_terminal


def test_a_long_search_for_an_equilibrium_is_announced_before_it_starts(monkeypatch, caplog):
    monkeypatch.setattr("dungeon_agents._games.dungeon_dice.equilibrium.tracked", None)
    with pytest.raises(TypeError, match="not callable"):
        solve(DICE, players=4, goal=14, challenge_cards=1)
    assert "finding the equilibrium takes roughly 5 minutes" in caplog.text


def test_a_table_keeps_the_value_that_earlier_releases_found():
    assert solve(DICE, players=3, goal=16, challenge_cards=1).value == pytest.approx(0.3463328988, abs=1e-9)


def test_the_way_to_a_large_tables_equilibrium_also_ends_at_one(monkeypatch):
    monkeypatch.setattr("dungeon_agents._games.dungeon_dice.equilibrium._LARGE", 0)
    assert solve(DICE, players=3, goal=9, challenge_cards=1).exploitability < 1e-9
