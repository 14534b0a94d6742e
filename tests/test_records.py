import json

import numpy as np
import pytest
from helpers import DICE, VARIANTS, edited_json
from PIL import Image

from dungeon_agents import evaluate, replay


@pytest.fixture
def record(tmp_path):
    evaluate(DICE, "heuristic", "random", episodes=1, goal=2, record=tmp_path / "games")
    return tmp_path / "games" / "game-00000.json"


@pytest.mark.parametrize("variant", VARIANTS)
def test_records_replay_to_the_result_that_was_reported(variant, tmp_path):
    game, rules = VARIANTS[variant]
    rules = {name: value for name, value in rules.items() if name != "reward"}
    report = evaluate(
        game, "heuristic", "random" if rules["players"] > 1 else None, episodes=5, record=tmp_path, **rules
    )
    games = [replay(path) for path in sorted(tmp_path.iterdir())]
    seats = [one.players.index("heuristic") for one in games]
    assert seats == [number % rules["players"] for number in range(5)]
    returns = np.array([one.returns[seat] for one, seat in zip(games, seats, strict=True)])
    if report.metric == "win_rate":
        returns = np.where(returns == 0, 1 / rules["players"], returns.clip(min=0))
    assert abs(returns.mean()) == pytest.approx(abs(report.mean))


def test_recording_again_keeps_the_earlier_records(record):
    before = record.read_bytes()
    evaluate(DICE, "random", episodes=2, record=record.parent)
    assert (record.read_bytes(), len(list(record.parent.iterdir()))) == (before, 3)


def test_replay_prints_the_game_or_draws_it(dungeon, record):
    status, output, _ = dungeon("replay", record)
    assert status == 0
    assert "escapes in turn" in output
    assert "heuristic (player 0): roll; rolls" in output
    assert dungeon("replay", record, "--gif", "game.gif")[0] == 0
    with Image.open("game.gif") as picture:
        assert picture.n_frames > 3


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda data: data["events"][0].update(action=5), "event 0: action 5 is illegal"),
        (lambda data: data["events"][0].update(seat=1), "turn of seat 0"),
        (lambda data: data["events"][1].update(chance=[6] * 6), "event 1: .* cannot happen"),
        (lambda data: data["events"][1].update(chance=[0, "guard", 1]), 'event 1: .* a number, not as "guard"'),
        (lambda data: data["events"][1].update(chance=[0, None, 1]), "event 1: .* a number, not as None"),
        (lambda data: data["events"].pop(1), 'event 1: is a move, .* "chance" is missing'),
        (lambda data: data["events"].pop(0), "event 0: is an outcome of chance, but a move of seat 0 is due"),
        (lambda data: data["events"].append({"chance": [0]}), "the game is over"),
        (lambda data: data["events"].pop(), "cut off"),
        (lambda data: data["events"].append({"seat": 0, "action": 0}), "the game is over"),
        (lambda data: data["returns"].reverse(), "but the rules give"),
        (
            lambda data: data.update(env_id="MysteriousDungeons-v0", rules={"tile_set": "/some/file.toml"}),
            "cannot name a file",
        ),
        (lambda data: data.update(format_version=2), "format version 2.*Upgrade"),
    ],
)
def test_a_record_that_breaks_the_rules_is_refused(record, change, words):
    with edited_json(record) as data:
        change(data)
    with pytest.raises(ValueError, match=f"game-00000.json: .*{words}"):
        replay(record)


def test_an_empty_or_cut_off_record_is_refused(record):
    text = json.dumps(json.loads(record.read_text()))
    for contents, words in (("", "is empty"), (text[:-20], "is cut off")):
        record.write_text(contents)
        with pytest.raises(ValueError, match=words):
            replay(record)


def test_no_record_is_written_that_replay_would_refuse(dungeon, tmp_path, monkeypatch):
    dungeon("evaluate", DICE, "heuristic", "--episodes", 6, "--record", "all")
    third_smallest = sorted(path.stat().st_size for path in (tmp_path / "all").iterdir())[2]
    monkeypatch.setattr("dungeon_agents._evaluation.records.MAX_RECORD_BYTES", third_smallest)
    status, _, errors = dungeon("evaluate", DICE, "heuristic", "--episodes", 6, "--record", "games")
    written = [replay(path) for path in (tmp_path / "games").iterdir()]
    assert (status, len(written), errors.count("is not written")) == (0, 3, 3)
