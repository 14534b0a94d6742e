"""Questions for language models, and the score of their replies."""

import json
import re

import numpy as np
import pytest
from helpers import DATA, DICE, MODULES, TILES, json_of
from test_text import SMALL_SET, listed, values_by_words

import dungeon_agents
from dungeon_agents import text


@pytest.fixture(scope="module")
def splits():
    return text.questions(DICE, 1000, "test", seed=0), text.questions(DICE, 2000, "train", seed=1)


def stored(version):
    return [json.loads(line) for line in (DATA / f"questions-v{version}.jsonl").read_text().splitlines()]


def test_no_twin_crosses_the_split(splits):
    """Twins are found here by their cards and their values."""

    def twins(row):
        cards = re.findall(r"Player \d has (\d+)", row["prompt"])
        return (*cards, *sorted(set(np.round(row["values"], 10))))

    test, train = ({(row["decision"], twins(row)) for row in rows} for rows in splits)
    decisions, kinds_of_twin = zip(*test | train, strict=True)
    assert len(set(decisions)) == len(test) + len(train)  # a decision has one set of values, and one split
    assert len(set(decisions)) < 1.02 * len(set(kinds_of_twin))  # a few different walls have the same values
    assert not {twin for _, twin in test} & {twin for _, twin in train}


def test_questions_come_as_often_as_play_meets_them(splits):
    rows = splits[0]
    assert len({row["id"] for row in rows}) == len(rows) > len({row["prompt"] for row in rows})
    assert 0.2 < np.mean(["challenge player 1" in row["moves"] for row in rows]) < 0.5
    early, late = (text.score(half, [""] * 500).references for half in (rows[:500], rows[500:]))
    assert early == pytest.approx(late, rel=0.25)


def test_a_question_matters_and_its_order_gives_nothing_away(splits):
    rows = list({row["prompt"]: row for rows in splits for row in rows}.values())
    assert all(listed(row["prompt"]) == row["moves"] for row in rows)
    assert min(np.ptp(row["values"]) for row in rows) >= 0.01
    for place in (0, -1):
        gains = [row["values"][place] - np.mean(row["values"]) for row in rows]
        assert abs(np.mean(gains)) < 3 * np.std(gains) / len(gains) ** 0.5


def test_a_questions_values_and_its_heuristic_move_are_those_of_its_position():
    table = dungeon_agents.exact_values(DICE, "random", "heuristic", goal=2)
    positions = map(MODULES[DICE].from_observation, table.observations)
    truth = {text.prompt(one): (one, values) for one, values in zip(positions, table.best_action_values, strict=True)}
    heuristic = dungeon_agents.load("heuristic", DICE)
    for row in text.questions(DICE, 50, against="heuristic", goal=2):
        position, values = truth[row["prompt"]]
        assert row["against"] == "heuristic"
        assert row["values"] == pytest.approx([values_by_words(position, values)[move] for move in row["moves"]])
        (action,) = heuristic.act(position.observation()[None], None)
        assert row["values"][row["heuristic"]] == pytest.approx(values[action])


def test_questions_from_a_players_own_games_keep_to_their_split(splits):
    asked = set()

    def choose(prompts, moves):
        asked.update(prompts)
        return [0] * len(prompts)

    rows = text.questions(DICE, 100, "train", player=text.chooser(choose, DICE, brief=True), brief=True, chat=True)
    assert len(asked) < 500
    assert {row["prompt"][0]["content"] for row in rows} <= asked
    assert not {row["decision"] for row in rows} & {row["decision"] for row in splits[0]}
    assert {row["decision"] for row in rows} & {row["decision"] for row in splits[1]}
    assert text.score(rows, [row["completion"] for row in rows]).best == 1


def test_silence_scores_as_the_worst_moves_do(splits):
    rows = splits[0]
    silent = text.score(rows, [""] * len(rows))
    worst = text.score(rows, [row["moves"][np.argmin(row["values"])] for row in rows])
    assert silent.loss == worst.loss > silent.references["random"] > silent.references["heuristic"] > 0
    assert (silent.unreadable, worst.unreadable) == (1, 0)
    assert silent.kinds == [{"kind": "unreadable replies", "cost": pytest.approx(silent.loss)}]


def test_a_rule_that_never_challenges_scores_far_worse_than_the_heuristic(splits):
    rows = splits[0]
    score = text.score(rows, ["roll" if "roll" in row["moves"] else row["completion"] for row in rows])
    assert score.loss > 3 * score.references["heuristic"]
    assert score.kinds == [{"kind": "digging instead of challenging", "cost": pytest.approx(score.loss)}]


@pytest.mark.parametrize("place", [0, -1])
def test_always_taking_one_place_in_the_list_scores_about_as_random_does(splits, place):
    score = text.score(splits[0], [row["moves"][place] for row in splits[0]])
    assert score.loss == pytest.approx(score.references["random"], rel=0.25)


def test_asking_a_decision_again_does_not_narrow_the_interval(splits):
    rows = splits[0][:100]
    replies = [row["moves"][0] for row in rows]
    once = text.score(rows, replies)
    assert once.loss_interval[0] < once.loss < once.loss_interval[1]
    assert text.score(rows * 25, replies * 25).loss_interval == pytest.approx(once.loss_interval)


def test_a_version_1_file_is_scored():
    rows = stored(1)
    score = text.score(rows, [row["moves"][0] for row in rows])
    assert score.loss == pytest.approx(np.mean([max(row["values"]) - row["values"][0] for row in rows]))
    assert list(score.references) == ["random"]
    assert score.kinds == []


@pytest.mark.parametrize(
    ("rows", "words"),
    [([], "one reply for each"), ([{"prompt": ""}], "not a question"), ([stored(1)[0] | {"format_version": 3}], "3")],
)
def test_what_cannot_be_scored_is_refused(rows, words):
    with pytest.raises(ValueError, match=words):
        text.score(rows, ["roll"])


def test_the_reward_is_the_scaled_loss():
    message = [{"role": "assistant", "content": "Answer: b1 turn 0"}]
    replies = ["Answer: a1 turn 0", message, "Answer: c1 turn 0", "pass"]
    columns = {"moves": [["a1 turn 0", "b1 turn 0", "c1 turn 0"]] * 4, "values": [[5, 4, 1]] * 4}
    assert text.reward(replies, prompts=None, trainer_state=object(), **columns) == [0, -0.25, -1, -2]
    with pytest.raises(ValueError, match="the column values"):
        text.reward(replies, moves=columns["moves"])


SAMPLES = [
    f"{DICE} --count 3",
    f"{DICE} --count 1 --player random --brief --chat",
    f"{TILES} --count 1",
    f"{TILES} --count 2 --rule tile_set=generated --rule board=2x2",
]


def test_the_same_command_gives_the_stored_file_while_the_wording_has_its_version(dungeon, tmp_path):
    made = ""
    for number, command in enumerate(SAMPLES):
        report = json_of(dungeon("questions", *command.split(), "--out", f"{number}.jsonl", "--json"))
        assert [row["loss"] for row in report["baselines"] if row["answers"] == "perfect"] == [0]
        made += (tmp_path / f"{number}.jsonl").read_text()
    assert made == (DATA / "questions-v2.jsonl").read_text()
    assert stored(2)[0] == text.questions(DICE, 10)[0]
    assert "exists already" in dungeon("questions", DICE, "--out", "0.jsonl")[2]


def test_more_rows_can_be_had_than_there_are_decisions():
    assert len(text.questions(DICE, 3000, "train", goal=1)) == 3000


@pytest.mark.parametrize(
    ("game", "options", "words"),
    [
        (TILES, {"tile_set": SMALL_SET | {"tiles": [{"rooms": []}] * 4}}, "no choice of the test split"),
        (TILES, {"players": 2}, "lone player"),
        (DICE, {"split": "tset"}, "test"),
    ],
)
def test_questions_that_cannot_be_had_are_refused(game, options, words):
    with pytest.raises(ValueError, match=words):
        text.questions(game, **options)
