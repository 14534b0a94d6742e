import csv
import json

import numpy as np
import pytest
from helpers import DICE, SMALL_SET, TILES, json_of, make

import dungeon_agents
from dungeon_agents import analyse, endgame_values, evaluate, tournament
from dungeon_agents._evaluation.tournaments import ratings


def test_the_same_seed_gives_the_same_answer(dungeon):
    first, again, other = (
        json_of(
            dungeon("evaluate", DICE, "random", "--against", "heuristic", "--episodes", "1e3", "--seed", seed, "--json")
        )
        for seed in (1, 1, 2)
    )
    assert first == again
    assert first["mean"] != other["mean"]
    assert (first["metric"], first["episodes"]) == ("win_rate", 1000)
    assert first["interval"][0] < first["mean"] < first["interval"][1]


def test_seats_rotate_and_a_shared_win_counts_as_its_share():
    assert evaluate(TILES, "heuristic", "heuristic", players=4, episodes=8).mean == 0.25
    # With a goal of 1 the first seat wins four games in five.
    assert evaluate(DICE, "optimal", "optimal", goal=1).mean == pytest.approx(0.5, abs=0.02)


def test_the_tile_baselines_are_fair_yardsticks():
    standard = evaluate(TILES, "heuristic", episodes=3000)
    generated = evaluate(TILES, "heuristic", episodes=3000, tile_set="generated-test")
    assert 10.5 < standard.mean < 12
    assert standard.ceiling == pytest.approx(16.2, abs=0.1)
    assert standard.ceiling_share == pytest.approx(generated.ceiling_share, abs=0.03)
    assert evaluate(TILES, "random").mean == pytest.approx(0.3, abs=0.15)


def test_intervals_cover_the_exact_value_about_95_times_in_100():
    rules, covered = {"goal": 3, "challenge_cards": 2}, []
    duel = evaluate(DICE, "random", "heuristic", exact=True, **rules).mean
    turns = [evaluate(DICE, name, exact=True, **rules).mean for name in ("random", "heuristic")]
    rating = 200 * np.log10(duel / (1 - duel))
    for seed in range(200):
        options = {"episodes": 200, "seed": seed, **rules}
        paired, alone = (tournament(DICE, ["random", "heuristic"], players=n, **options) for n in (2, 1))
        claims = [
            (evaluate(DICE, "random", "heuristic", **options), duel),
            (evaluate(DICE, "random", **options), turns[0]),
            (paired.pairs[0], duel),
            (paired.standings[1], rating),
            (alone.pairs[0], turns[0] - turns[1]),
        ]
        covered.append([claim["interval"][0] <= truth <= claim["interval"][1] for claim, truth in claims])
    assert np.mean(covered, axis=0) == pytest.approx([0.95] * 5, abs=0.04)


def test_ratings_recover_the_strengths_behind_the_win_rates():
    strengths = np.array([300, -100, -200])
    rates = [1 / (1 + 10 ** ((strengths[b] - strengths[a]) / 400)) for a, b in ((0, 1), (0, 2), (1, 2))]
    assert ratings(np.array([rates]), 3, 10**9)[0] == pytest.approx(strengths)
    assert np.isfinite(ratings(np.ones((1, 3)), 3, 1000)).all()


def test_a_tournament_plays_the_same_deals_with_seats_swapped():
    assert tournament(DICE, ["heuristic"] * 2, episodes=100).pairs[0]["mean"] == 0.5
    assert tournament(TILES, ["heuristic"] * 2, episodes=20, players=1).pairs[0]["interval"] == [0, 0]


def test_names_stay_text_in_tables_and_csv(dungeon, tmp_path, tile_run):
    names = ["[red]x", "=1+1", "$a_b$"]
    for name in names:
        (tmp_path / name).symlink_to(tile_run)
    status, output, _ = dungeon("tournament", TILES, *names, "--rule", "players=1", "--episodes", 4, "--out", "t")
    assert status == 0
    assert all(name in output for name in names)
    with open("t/tournament.csv") as file:
        assert {row["player"] for row in csv.DictReader(file)} == {"[red]x", "'=1+1", "$a_b$"}
    assert {row["player"] for row in json.loads((tmp_path / "t/tournament.json").read_text())["standings"]} == set(
        names
    )
    assert dungeon("tournament", TILES, "random", "random", "--out", "t")[0] == 2


@pytest.mark.parametrize(
    "rules", [{}, {"step_by_step": True}, {"tile_set": SMALL_SET}, {"tile_set": "generated", "series": 2}]
)
def test_search_repeats_and_beats_the_heuristic(rules):
    first, again = (
        tournament(TILES, ["search", "heuristic"], episodes=6, budget=2000, players=1, **rules) for _ in range(2)
    )
    assert first == again
    assert first.pairs[0]["mean"] > 0


def test_search_plays_its_endgames_perfectly_and_the_heuristic_does_not():
    assert analyse(TILES, "search", episodes=3, rounds=4, budget=5000).total_cost == 0
    report = analyse(TILES, "heuristic", "random", episodes=20, rounds=3)
    assert report.total_cost > 0
    assert report.mistakes[0]["loss"] >= report.mistakes[-1]["loss"] > 0


def test_an_endgame_that_is_too_deep_gives_none():
    assert endgame_values(make("tiles").reset(seed=0)[0], budget=10_000) is None


@pytest.mark.parametrize(
    ("game", "against", "rules", "key", "least"),
    [
        (TILES, None, {}, "mean", 15.2),
        (TILES, None, {"step_by_step": True}, "mean", 14.0),
        (TILES, None, {"tile_set": "generated-test"}, "ceiling_share", 0.84),
        (TILES, None, {"tile_set": "generated-test", "step_by_step": True}, "ceiling_share", 0.8),
        (TILES, "heuristic", {}, "mean", 0.85),
        (DICE, "optimal", {"exact": True}, "worst_case", 0.495),
        (DICE, "heuristic", {"players": 3}, "mean", 0.36),
        (DICE, "heuristic", {"players": 4}, "mean", 0.28),
    ],
)
def test_pretrained_players_keep_their_strength(game, against, rules, key, least):
    assert evaluate(game, "pretrained", against, episodes=1000, **rules)[key] >= least


def test_pretrained_picks_by_the_rules_and_says_when_none_fits():
    assert evaluate(DICE, "pretrained", exact=True).mean <= 8.33
    general = dungeon_agents.load("pretrained", TILES, tile_set=SMALL_SET).description
    assert general["rules"]["tile_set"] == "generated"
    assert {"command", "seed", "budget"} <= general["training"].keys()
    with pytest.raises(ValueError, match=r"no pretrained policy fits .* hot_dice=True"):
        dungeon_agents.load("pretrained", DICE, hot_dice=True)


@pytest.mark.parametrize("name", ["Mine", "mine", "factory", "first_legal"])
def test_a_users_own_player_is_loaded_from_the_current_folder(dungeon, tmp_path, name):
    (tmp_path / "own_players.py").write_text(
        "def first_legal(observations, masks):\n    print('thinking')\n    return masks.argmax(axis=1)\n"
        "class Mine:\n    act = staticmethod(first_legal)\n"
        "mine = Mine()\n"
        "def factory(game, seed):\n    return mine\n"
    )
    assert json_of(dungeon("evaluate", TILES, f"own_players:{name}", "--episodes", 3, "--json"))["episodes"] == 3
