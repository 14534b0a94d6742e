import collections
import io
import json
import sys

import numpy as np
import pexpect
import pytest
from helpers import DICE, TILES, VARIANTS, make_from_module

import dungeon_agents
from dungeon_agents._contracts.registry import support_for
from dungeon_agents._games.dungeon_dice.typed_moves import read_move
from dungeon_envs._api import find_game


def position_after(faces):
    env = make_from_module("dice", "env")
    env.reset(options={"dice": faces})
    env.step(0)
    return env.position()


@pytest.mark.parametrize("variant", ["dice-four-every", "dice-three-forced", "dice-hot", "tiles-own"])
def test_every_move_can_be_typed_as_a_hint_words_it(variant):
    env, generator = make_from_module(variant, "env"), np.random.default_rng(0)
    support = support_for(find_game(VARIANTS[variant][0]))
    for seed in range(3):
        env.reset(seed=seed)
        position = env.position(seed=seed)
        while not position.is_over:
            legal = position.legal_actions()
            assert [support.playing.read_move(position, position.describe(action)) for action in legal] == legal
            position.play(generator.choice(legal)).draw()


@pytest.mark.parametrize(
    ("text", "action"), [(" Keep KEY, roll ", 2), ("bank", 35), ("shovels bank", 33), ("keep all and roll", 3)]
)
def test_dice_moves_may_be_typed_loosely(text, action):
    assert read_move(position_after([0, 0, 1, 1, 2, 3]), text) == action


@pytest.mark.parametrize(
    ("text", "words"),
    [("roll", "Which do you mean"), ("keep kyes", "keys"), ("35", "not possible"), ("challenge", "not possible")],
)
def test_an_unclear_dice_move_says_what_to_type(text, words):
    with pytest.raises(ValueError, match=words):
        read_move(position_after([0, 0, 1, 1, 2, 3]), text)


def terminal(*arguments):
    return pexpect.spawn(sys.executable, ["-m", "dungeon_agents", "play", *arguments], encoding="utf-8", timeout=120)


def test_a_dice_game_in_a_real_terminal_ends_with_the_cost_of_each_mistake():
    game = terminal(DICE, "--against", "optimal", "--seed", "1", "--rule", "goal=4")
    game.expect("Player 0> ")
    game.sendline("rol")
    game.expect('Did you mean "roll"')
    while game.expect(["Player 0> ", "What each mistake cost"]) == 0:
        game.sendline("hint")
        game.expect(r"exact\):\r\n(?:.*\n)*?  +[\d.]+  ([^\r]+)\r\n(?=Player 0> )")
        worst = game.match[1]
        game.expect("Player 0> ")
        game.sendline(worst)
    game.expect(r"best was .*mistakes cost 0\.\d+ in all")
    game.expect(pexpect.EOF)
    assert game.wait() == 0


@pytest.mark.parametrize("key", ["c", "d"])
def test_ctrl_c_and_the_end_of_input_leave_cleanly(key):
    game = terminal(TILES)
    game.expect("Player 0> ")
    game.sendcontrol(key)
    assert "Traceback" not in game.read()
    assert game.wait() == 0


def test_several_people_play_tiles_at_one_keyboard(dungeon, monkeypatch):
    moves = [f"{column}{row} turn {seat}" for row in "1234" for column in "abcd" for seat in range(2)]
    typed = ["hint", "z9 0", *moves[:2], "a1 0", *moves[2:-1], "hint", moves[-1]]
    monkeypatch.setattr("sys.stdin", io.StringIO("\n".join(typed)))
    status, output, _ = dungeon("play", TILES, "--humans", 2, "--against", "heuristic", "--seed", 0)
    assert status == 0
    for words in (
        "estimated",
        "no space z9",
        "already holds a tile",
        "ignoring the other players, exact",
        "Won by Player 2 (heuristic)",
    ):
        assert words in output


@pytest.mark.parametrize(("faces", "said"), [([1, 0, 0, 2, 3, 5], "1 key,"), ([1, 1, 0, 2, 3, 5], "2 keys,")])
def test_dice_are_counted_in_good_english(faces, said):
    env = make_from_module("dice", "env", render_mode="ansi")
    env.reset(options={"dice": faces})
    env.step(0)
    assert said in env.render()


@pytest.mark.parametrize(
    ("flags", "words", "best"),
    [
        ([], "against perfect play, exact)", "0.510  roll"),
        (["--rule", "max_turns=5"], "exact with no limit on turns", "0.510  roll"),
        (["--rule", "players=3"], "opponents who play the equilibrium, exact)", "0.341  roll"),
        (["--rule", "players=4", "--rule", "goal=20"], "trained against itself", "roll"),
    ],
)
def test_a_hint_says_what_it_assumes_and_gives_only_sound_numbers(dungeon, monkeypatch, flags, words, best):
    monkeypatch.setattr("sys.stdin", io.StringIO("hint\n"))
    heading, move = dungeon("play", DICE, "--against", "random", *flags)[1].partition("Best moves")[2].splitlines()[:2]
    assert words in heading
    assert move.strip() == best


def test_codes_in_a_name_or_a_typed_move_reach_the_terminal_as_text(dungeon, monkeypatch, capsys, tmp_path):
    rival = dungeon_agents.load("heuristic", DICE)
    rival.name = "\x1b[2J\u202erival"
    monkeypatch.setattr("sys.stdin", io.StringIO("\x1b[31m\n"))
    dungeon_agents.play(DICE, rival, seat=1, seed=0)
    played = capsys.readouterr().out

    dungeon_agents.evaluate(DICE, "heuristic", episodes=1, record=tmp_path, goal=2)
    record = tmp_path / "game-00000.json"
    record.write_text(json.dumps(json.loads(record.read_text()) | {"players": [rival.name]}))
    replayed = dungeon("replay", record)[1]

    for output in (played, replayed):
        assert r"\x1b[2J\u202erival" in output
        assert not {"\x1b", "\u202e"} & set(output)


def test_any_sequence_names_one_opponent_for_each_seat(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO())
    assert len(dungeon_agents.play(DICE, collections.UserList(["random", "heuristic"]))["cards"]) == 3
    assert len(dungeon_agents.play(DICE, "random", players=3)["cards"]) == 3
    with pytest.raises(ValueError, match="does not fit"):
        dungeon_agents.play(DICE, collections.UserList(["random"]), players=3)
