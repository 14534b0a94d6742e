"""Kinds of mistake, regret from the decisions that were met, regret on generated sets, and noisy players."""

import csv

import numpy as np
import pytest
from helpers import DICE, TILES, door, json_of, tile_set

import dungeon_agents
from dungeon_agents import analyse, collect, evaluate, exact_values, load
from dungeon_agents._evaluation.intervals import loss_interval, mean_interval
from dungeon_agents._evaluation.mistakes import losses_of
from dungeon_agents._evaluation.records import read_record
from dungeon_agents._games.dungeon_dice import mistakes as dice_mistakes
from dungeon_agents._games.mysterious_dungeons import mistakes as tile_mistakes
from dungeon_agents._players.names import parse_player
from dungeon_envs._api import find_game, opening

GENERATED = {"tile_set": "generated-test", "board": "2x2"}


def costs_of(report):
    return {one["kind"]: one["cost"] for one in report.kinds}


@pytest.fixture(scope="module")
def own_set(tmp_path_factory):
    path = tmp_path_factory.mktemp("sets") / "four.toml"
    dungeon_agents.tiles.generate(path, seed=3, board="2x2")
    return str(path)


@pytest.mark.parametrize(("against", "rules"), [(None, {"hot_dice": True}), ("optimal", {}), (2 * ["heuristic"], {})])
def test_the_kinds_of_a_dice_players_mistakes_add_up_to_its_regret(against, rules):
    report = analyse(DICE, "random", against, goal=4, challenge_cards=1, **rules)
    assert sum(costs_of(report).values()) == pytest.approx(abs(report.best_possible - report.mean_unlimited))
    assert sorted(costs_of(report)) == sorted(dice_mistakes.KINDS)
    assert (costs_of(report)["challenging the wrong player"] > 0) == isinstance(against, list)


def test_banking_early_and_rolling_long_are_what_a_plain_sum_over_the_table_gives():
    table, report = (work(DICE, "random", "optimal", goal=3) for work in (exact_values, analyse))
    values, actions = table.best_action_values, np.arange(67)
    costs = table.visits[:, None] * np.nan_to_num(np.nanmax(values, axis=1)[:, None] - values)
    costs /= table.masks.sum(axis=1, keepdims=True)
    best, rolls, banks = np.nanargmax(values.round(9), axis=1), actions < 32, actions // 32 == 1
    assert costs_of(report)["banking too early"] == pytest.approx(costs[rolls[best]][:, banks].sum())
    assert costs_of(report)["rolling too long"] == pytest.approx(costs[banks[best]][:, rolls].sum())


@pytest.mark.parametrize(
    ("played", "best", "kind"),
    [
        (3, 1, "keeping too many tools"),
        (0, 4, "keeping too few tools"),
        (1, 2, "keeping the wrong tools"),
        (33, 35, "banking the wrong number of cards"),
        (64, 0, "challenging instead of digging"),
        (0, 65, "digging instead of challenging"),
        (64, 32, "challenging once too often"),
        (32, 64, "ending a challenge too early"),
    ],
)
def test_a_dice_mistake_has_its_kind(played, best, kind):
    assert dice_mistakes.KINDS[dice_mistakes.kind_numbers(played, best)] == kind


@pytest.mark.parametrize(
    ("tile", "played", "best", "kind"),
    [
        ({"EW": ["bat"]}, "a1 turn 0", "b1 turn 0", "letting a dark figure in"),
        ({"EW": []}, "b1 turn 1", "b1 turn 0", "walling off treasure"),
        ({"EW": ["bat"]}, "b1 turn 0", "a1 turn 0", "shying away from a dark figure"),
        ({"EW": ["gem"]}, "b1 turn 0", "a1 turn 0", "passing up treasure"),
        ({"EW": ["gem"]}, "a1 turn 0", "b1 turn 0", "taking treasure too early"),
        ({"NEW": []}, "a1 turn 0", "a1 turn 2", "turning the tile the wrong way"),
        ({"EW": []}, "a1 turn 0", "b1 turn 0", "choosing the wrong space"),
    ],
)
def test_a_placement_has_the_kind_of_what_it_does_to_a_corridor(tile, played, best, kind):
    corridor, game = tile_set(1, 3, [tile, {"EW": []}, {"EW": []}], rim=[door(0, 2, "E", "crown")]), find_game(TILES)
    position = opening(game, game.read_rules({"tile_set": corridor})).force(0)
    actions = {position.describe(action): action for action in position.legal_actions()}
    values = (np.arange(12) == actions[best])[None] * 1.0
    (found,), (number,) = tile_mistakes.sort(position.observation()[None], np.array([actions[played]]), values)
    assert (found, tile_mistakes.KINDS[number]) == (actions[best], kind)


def test_the_kinds_of_a_tile_players_mistakes_add_up_to_its_regret(own_set):
    whole, some = (analyse(TILES, "heuristic", tile_set=own_set, games=games) for games in (None, 2000))
    assert sum(costs_of(whole).values()) == pytest.approx(whole.best_possible - whole.mean)
    assert sum(costs_of(some).values()) == pytest.approx(some.total_cost)
    assert costs_of(some) == pytest.approx(costs_of(whole), abs=0.05)
    assert some.total_cost_interval[0] < whole.total_cost < some.total_cost_interval[1]


def test_the_decisions_that_were_met_give_the_regret_with_few_questions():
    class Counting:
        asked, inner = 0, load("random", DICE, seed=0)

        def act(self, observations, masks):
            self.asked += len(masks)
            return self.inner.act(observations, masks)

    some, whole = (
        analyse(DICE, player := Counting(), "optimal", games=400, goal=4),
        analyse(DICE, "random", "optimal", goal=4),
    )
    assert some.total_cost_interval[0] < whole.total_cost < some.total_cost_interval[1]
    assert player.asked < 400 * 20
    assert some.best_possible == whole.best_possible
    with pytest.raises(ValueError, match="use `games`"):
        analyse(DICE, player, "optimal", goal=4)


@pytest.mark.parametrize("player", ["heuristic", "pretrained", "noisy:0.01:optimal"])
def test_the_interval_of_the_summed_losses_covers_the_regret_from_five_games_up(player):
    data = collect(DICE, player, "optimal", episodes=10_000).arrays
    values, episodes = data["best_action_values"], data["episodes"]
    losses = np.bincount(episodes, losses_of(values, data["actions"]))
    on_offer = np.zeros(len(losses))
    np.maximum.at(on_offer, episodes, np.nanmax(values, axis=1) - np.nanmin(values, axis=1))
    truth = analyse(DICE, player, "optimal").total_cost
    for games in (5, 20, 100):
        trials = zip(losses.reshape(-1, games), on_offer.reshape(-1, games).max(axis=1), strict=True)
        low, high = np.transpose([loss_interval(*trial) for trial in trials])
        assert np.mean((low <= truth) & (truth <= high)) >= 0.93


def test_the_interval_of_the_summed_losses_is_narrow_after_200_games():
    low, high = analyse(DICE, "heuristic", "optimal", games=200).total_cost_interval
    assert high - low < 0.025


def test_games_without_a_mistake_leave_room_for_one(dungeon):
    command = ["analyse", DICE, "noisy:0.01:optimal", "--against", "optimal", "--games", 5, "--seed", 1]
    report = json_of(dungeon(*command, "--json"))
    assert report["mistakes"] == []
    assert report["total_cost_interval"][1] > analyse(DICE, "noisy:0.01:optimal", "optimal").total_cost
    assert f"0.0000 to {report['total_cost_interval'][1]:.4f}" in dungeon(*command)[1]


def test_a_low_limit_on_turns_hides_no_mistakes():
    short, usual = (analyse(DICE, "random", games=50, max_turns=turns) for turns in (2, 1000))
    assert short.total_cost == usual.total_cost
    assert short.mean == 2


def test_a_player_that_stalls_gets_no_upper_bound_on_its_regret():
    class BanksNothing:
        def act(self, observations, masks):
            return masks.argmax(axis=1)  # it rolls on until it must bank

    report = analyse(DICE, BanksNothing(), games=3, goal=1000)
    assert report.truncated == 3
    assert report.total_cost_interval[1] is None


def test_samples_that_are_all_equal_give_no_interval():
    assert mean_interval(np.full(20, 3.0)) == [None, None]
    assert evaluate(TILES, "optimal", exact=True, episodes=5, **GENERATED).regret_interval[1] > 0.1


def test_generated_sets_are_evaluated_exactly_one_by_one(dungeon):
    rules = [word for pair in GENERATED.items() for word in ("--rule", "=".join(pair))]
    report = json_of(dungeon("evaluate", TILES, "heuristic", "--exact", *rules, "--episodes", 3, "--json"))
    evaluate(TILES, "heuristic", episodes=3, record="games", **GENERATED)
    sets = [read_record(f"games/game-0000{n}.json").rules for n in range(3)]
    each = [evaluate(TILES, "heuristic", exact=True, **rules) for rules in sets]
    for key in ("mean", "best_possible"):
        assert report[key] == pytest.approx(np.mean([one[key] for one in each]))
    assert report["regret_interval"][0] < report["best_possible"] - report["mean"] < report["regret_interval"][1]


def test_optimal_plays_generated_sets_and_large_ones_are_refused():
    assert evaluate(TILES, "optimal", exact=True, episodes=5, **GENERATED).regret == pytest.approx(0, abs=1e-9)
    assert analyse(TILES, "optimal", games=20, **GENERATED).total_cost == 0
    assert evaluate(TILES, "optimal", **GENERATED).episodes == 100
    with pytest.raises(ValueError, match='board="2x3"'):
        evaluate(TILES, "heuristic", exact=True, tile_set="generated")


@pytest.mark.slow
def test_an_exact_curve_logs_the_kinds_and_plot_draws_them(dungeon, tmp_path):
    settings = ["--steps", 4000, "--learner", "dqn", "--set", "goal=2", "--set", "times=2"]
    for out, exact in (("run", "true"), ("sampled", "false")):
        assert dungeon("train", "dice-duel", "--out", out, *settings, "--set", f"exact={exact}")[0] == 0
    *_, last = csv.DictReader((tmp_path / "run" / "metrics.csv").read_text().splitlines())
    logged = {key[8:].replace("_", " "): float(value) for key, value in last.items() if key.startswith("cost_of_")}
    assert logged == pytest.approx(costs_of(analyse(DICE, "run", "heuristic", goal=2)))
    assert dungeon("plot", "run", "--kinds")[0] == 0
    assert (tmp_path / "curves.png").exists()
    assert "where its curve is exact" in dungeon("plot", "sampled", "--kinds")[2]


def test_a_table_finds_the_row_of_each_observation():
    table = exact_values(DICE, "random", "random", goal=2)
    order = np.random.default_rng(0).permutation(len(table))
    assert np.array_equal(table.rows(table.observations[order].astype(float)), order)
    data = collect(DICE, "random", "random", episodes=50, goal=2, values=False).arrays
    assert np.array_equal(table.rows(data["next_observations"]) < 0, data["terminated"])
    assert table.rows(table.observations[7]) == 7
    with pytest.raises(ValueError, match="have 27 numbers"):
        table.rows(np.zeros((3, 5)))


def test_a_noisy_player_is_the_one_that_collect_plays():
    match = {"against": "heuristic", "goal": 3}
    by_option = collect(DICE, "optimal", noise=0.3, episodes=4000, **match)
    by_name = collect(DICE, by_option.behaviour, episodes=4000, **match)
    assert by_option.behaviour == "noisy:0.3:optimal"
    np.testing.assert_equal(by_name.arrays, by_option.arrays)
    data, exact = by_name.arrays, evaluate(DICE, "noisy:0.3:optimal", exact=True, **match).mean
    stated = load("noisy:0.3:optimal", DICE, goal=3).probabilities(data["observations"], data["masks"])
    assert data["probabilities"] == pytest.approx(stated)
    sampled = evaluate(DICE, "noisy:0.3:optimal", **match).mean
    assert [(by_name.mean_return + 1) / 2, sampled] == pytest.approx([exact, exact], abs=0.02)


def test_a_noisy_name_keeps_the_rules_of_the_name_inside_it():
    game = find_game(DICE)
    assert parse_player("noisy:0.1:mine:act").runs_code
    assert parse_player("noisy:Player").runs_code
    assert not parse_player("noisy:0.1:random").runs_code
    assert parse_player("best-response:noisy:.5:runs/a").with_paths(str.upper).name == "best-response:noisy:0.5:RUNS/A"
    pinned = parse_player("noisy:0.1:pretrained").pinned(game, game.read_rules({}))
    assert pinned.name == "noisy:0.1:pretrained:dice-self-play"
    assert pinned == parse_player(pinned.name)
    assert pinned.unpinned().name == "noisy:0.1:pretrained"


@pytest.mark.parametrize(
    ("name", "words"),
    [("noisy:30:random", "from 0 to 1"), ("noisy:0.3", "a chance and a player"), ("noisy:random", "add its chance")],
)
def test_a_wrong_noisy_name_says_how_to_write_one(name, words):
    with pytest.raises(ValueError, match=words):
        load(name, DICE)


def test_a_mistake_and_its_table_name_the_same_items():
    mistakes = analyse(TILES, "random", tile_set="small", games=10, top=30).mistakes
    tiles = [one["position"].split("to place ")[1] for one in mistakes]
    assert "NE (coins)" in tiles
    assert [tile for tile, one in zip(tiles, mistakes, strict=True) if f"To place: {tile}\n" not in one["table"]] == []
