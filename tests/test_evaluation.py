import csv
import json

import numpy as np
import pytest
from helpers import DICE, SMALL_SET, TILES, VARIANTS, any_legal, json_of, make, make_vec

import dungeon_agents
from dungeon_agents import analyse, endgame_values, evaluate, tournament
from dungeon_agents._contracts.registry import support_for
from dungeon_agents._evaluation.tournaments import ratings
from dungeon_agents._players.names import parse_player
from dungeon_envs._core.registry import find_game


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


@pytest.mark.slow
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
    assert analyse(TILES, "search", games=3, rounds=4, budget=5000).total_cost == 0
    report = analyse(TILES, "heuristic", "random", games=20, rounds=3)
    assert report.total_cost > 0
    assert report.mistakes[0]["loss"] >= report.mistakes[-1]["loss"] > 0


def test_an_endgame_that_is_too_deep_gives_none():
    assert endgame_values(make("tiles").reset(seed=0)[0], budget=10_000) is None


@pytest.mark.parametrize(
    ("game", "against", "rules", "key", "least"),
    [
        (TILES, None, {}, "mean", 15.56),
        (TILES, None, {"step_by_step": True}, "mean", 14.95),
        (TILES, None, {"tile_set": "generated-test"}, "ceiling_share", 0.929),
        (TILES, None, {"tile_set": "generated-test", "board": "6x6", "difficulty": "hard"}, "ceiling_share", 0.96),
        (TILES, None, {"tile_set": "generated-test", "step_by_step": True}, "ceiling_share", 0.86),
        (TILES, "heuristic", {}, "mean", 0.975),
        (DICE, "optimal", {"exact": True}, "worst_case", 0.4997),
    ],
)
def test_pretrained_players_keep_their_strength(game, against, rules, key, least):
    """Each floor is about three standard errors below the manual's figure."""
    assert evaluate(game, "pretrained", against, episodes=1000, **rules)[key] >= least


@pytest.mark.parametrize(
    ("rules", "policy", "first_policy"),
    [
        ({}, "tiles-solo-taught", "tiles-solo"),
        ({"tile_set": "generated-test"}, "tiles-generated-taught", "tiles-generated"),
        ({"tile_set": "generated", "board": "5x5"}, "tiles-generated-large", "tiles-generated"),
    ],
)
def test_results_say_which_policy_was_picked_and_old_runs_keep_theirs(rules, policy, first_policy):
    result = tournament(TILES, ["pretrained", "search", "random"], episodes=1, budget=1, players=1, **rules)
    assert result.picked == {"pretrained": f"pretrained:{policy}", "search": f"search:pretrained:{policy}"}
    game = find_game(TILES)
    checked = game.read_rules(rules)
    old_policies = support_for(game).players.version_1_policies(checked)
    in_old_runs = [parse_player(name).pinned(game, checked, old_policies).name for name in result.picked]
    assert in_old_runs == [f"pretrained:{first_policy}", f"search:pretrained:{first_policy}"]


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


def test_a_tournament_counts_the_games_that_were_cut_off(dungeon):
    for players, each_pair in ((1, 20), (2, 10)):
        report = tournament(DICE, ["random", "heuristic", "optimal"], episodes=10, max_turns=1, players=players)
        assert [row["truncated"] for row in report.pairs] == [each_pair] * 3
    assert "cut off" in dungeon("tournament", DICE, "random", "random", "--rule", "max_turns=1", "--episodes", 2)[1]


def test_a_few_straight_wins_leave_a_rating_in_doubt():
    report = tournament(TILES, ["heuristic", "random"], episodes=10)
    low, high = report.standings[0]["interval"]
    assert report.pairs[0]["mean"] == 1
    # Five deals, all won: the win rate is Beta(5.5, 0.5), whose 2.5% point is 0.62, and a rating is half the gap.
    assert low == pytest.approx(200 * np.log10(0.62 / 0.38), abs=15)
    assert high > 2 * report.standings[0]["mean"]


def test_each_repeated_against_takes_a_seat(dungeon, tmp_path):
    flags = ["--against", "random", "--against", "pretrained", "--episodes", 3, "--record", "games", "--json"]
    report = json_of(dungeon("evaluate", DICE, "heuristic", *flags))
    assert (report["against"], report["rules"]["players"], len(report["by_seat"])) == (["random", "pretrained"], 3, 3)
    assert dungeon_agents.replay("games/game-00001.json").players == ["pretrained", "heuristic", "random"]
    weak, mixed, strong = (
        evaluate(TILES, "heuristic", against, episodes=60).mean
        for against in (["random", "random"], ["pretrained", "random"], ["random", "pretrained"])
    )
    assert weak > 0.9 > 0.1 > max(mixed, strong)
    assert "2 opponents are listed" in dungeon("evaluate", DICE, "random", *flags, "--rule", "players=4")[2]


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--seed 1 --seed=2", "--seed is given more than once"),
        ("--exact", "episodes has no effect"),
        ("--sample", "sample has no effect"),
        ("--budget 5", "budget has no effect"),
    ],
)
def test_an_option_that_goes_unused_is_named(dungeon, flags, words):
    status, _, errors = dungeon("evaluate", DICE, "heuristic", "--episodes", 2, *flags.split())
    assert status == 0
    assert words in errors


@pytest.mark.parametrize(
    ("variant", "name"),
    [("dice", name) for name in ("random", "heuristic", "optimal", "pretrained")]
    + [("tiles", name) for name in ("heuristic", "pretrained", "search")],
)
def test_a_player_keeps_to_a_narrowed_mask(variant, name):
    player, env, generator = (
        dungeon_agents.load(name, VARIANTS[variant][0], budget=500),
        make_vec(variant, 4),
        np.random.default_rng(0),
    )
    observations, info = env.reset(seed=0)
    for _ in range(16):
        masks = info["action_mask"].astype(bool)
        masks[range(4), player.act(observations, masks)] = masks.sum(axis=1) == 1
        assert masks[range(4), player.act(observations, masks)].all()
        observations, *_, info = env.step(any_legal(masks, generator))


def test_the_tile_heuristic_takes_its_next_best_placement():
    player, env = dungeon_agents.load("heuristic", TILES), make("tiles")
    observation, info = env.reset(options={"deal": [3]})
    masks = info["action_mask"][None].astype(bool)
    first = player.act(observation[None], masks)[0]
    masks[0, first // 4 * 4 :][:4] = False
    assert {first // 4, player.act(observation[None], masks)[0] // 4} == {13, 14}  # the spaces at the entrance


@pytest.mark.parametrize(("name", "players", "rate"), [("dice-three", 3, 0.5696), ("dice-four", 4, 0.6461)])
def test_the_first_releases_policies_keep_their_names(name, players, rate):
    sampled = evaluate(DICE, f"pretrained:{name}", "heuristic", players=players, episodes=2000)
    assert sampled.mean == pytest.approx(rate, abs=0.035)


def test_a_tournament_at_a_larger_table_seats_each_among_copies_of_each_other():
    names, rules = ["random", "heuristic", "equilibrium"], {"players": 3, "goal": 3, "challenge_cards": 1}
    report = tournament(DICE, names, episodes=3000, **rules)
    assert ([row["player"] for row in report.standings], len(report.pairs)) == (names[::-1], 6)
    for row in report.pairs:
        assert row["mean"] == pytest.approx(
            evaluate(DICE, row["player"], row["against"], exact=True, **rules).mean, abs=0.03
        )
