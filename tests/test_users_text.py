"""What users write stays text, and their names find their own code."""

import json
import sys

import pytest
from helpers import DATA, DICE, json_of

import dungeon_agents
from dungeon_agents._common.display import parts_of, print_parts
from dungeon_agents._evaluation.metrics import REGRET, number_words


class Loud:
    name = "\x1b[2Jloud\u202e"

    def act(self, observations, masks):
        return masks.argmax(axis=1)


def test_a_names_control_codes_reach_neither_the_terminal_nor_a_csv_file(tmp_path, capsys):
    report = dungeon_agents.tournament(DICE, [Loud(), "random"], episodes=2, goal=1, out=tmp_path)
    print_parts(parts_of(report))
    for text in (capsys.readouterr().out, (tmp_path / "tournament.csv").read_text(encoding="utf-8")):
        assert r"\x1b[2Jloud\u202e" in text
        assert "\x1b" not in text
    assert Loud.name in {row["player"] for row in json.loads((tmp_path / "tournament.json").read_text())["standings"]}


def test_a_seat_in_quotes_is_refused_for_its_quotes(tmp_path):
    record = json.loads((DATA / "dice-record-v1.json").read_text())
    first_move = next(event for event in record["events"] if "seat" in event)
    first_move["seat"] = str(first_move["seat"])
    (tmp_path / "game.json").write_text(json.dumps(record))
    with pytest.raises(ValueError, match="a number without quotes"):
        dungeon_agents.replay(tmp_path / "game.json")


def test_zero_has_no_sign():
    assert number_words(REGRET, -1e-9) == "0.000"


def test_a_module_in_the_current_folder_comes_before_an_installed_one(dungeon, tmp_path, monkeypatch):
    (installed := tmp_path / "installed").mkdir()
    (installed / "twice_there.py").write_text("raise SystemExit('the installed one')")
    (tmp_path / "twice_there.py").write_text("def first(observations, masks):\n    return masks.argmax(axis=1)")
    monkeypatch.setattr(sys, "path", [*sys.path, str(installed)])
    command = ["evaluate", DICE, "--episodes", 2, "--rule", "goal=1", "--json"]
    assert json_of(dungeon(*command, "twice_there:first"))["episodes"] == 2
    assert str(tmp_path / "twice_there.py") in dungeon(*command, "twice_there:last")[2]
