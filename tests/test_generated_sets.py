"""Generated tile sets of every size and difficulty."""

import hashlib
import itertools
import math
import tomllib

import gymnasium as gym
import pytest
from helpers import IDS, TILES, make

import dungeon_agents
from dungeon_agents import tiles
from dungeon_envs._games.mysterious_dungeons.tile_sets import FIGURES, TREASURES

SIZES = list(itertools.product(range(2, 9), repeat=2))


def items_of(text):
    """How many treasures and figures a set's file holds."""
    written = tomllib.loads(text)
    places = [*written["board"]["rim"], *(room for tile in written["tiles"] for room in tile["rooms"])]
    items = [item for place in places for item in place.get("items", [])]
    return sum(item in TREASURES for item in items), sum(item in FIGURES for item in items)


def test_a_generated_set_can_be_written_checked_and_drawn(dungeon, tmp_path):
    assert dungeon("tiles", "generate", "--seed", 5, "--out", "g.toml")[0] == 0
    assert "is valid: 4 by 4, 20 tiles" in dungeon("tiles", "check", "g.toml")[1]
    assert dungeon("tiles", "show", "g.toml", "--out", "g.png")[0] == 0
    assert (tmp_path / "g.png").read_bytes().startswith(b"\x89PNG")
    assert dungeon("tiles", "generate", "--out", "g.toml")[0] == 2
    assert (tmp_path / "g.toml").read_text() == tiles.generate(seed=5) != tiles.generate(seed=5, test=True)
    assert dungeon("tiles", "generate", "--board", "5x7", "--difficulty", "hard", "--out", "h.toml")[0] == 0
    assert "generated-5x7-hard-0 is valid: 5 by 7, 44 tiles" in dungeon("tiles", "check", "h.toml")[1]


@pytest.mark.parametrize("test", [False, True])
@pytest.mark.parametrize("options", [{}, {"board": "2x2"}, {"board": "8x8", "difficulty": "hard"}])
def test_an_envs_generated_set_is_the_one_that_its_number_writes(test, options, tmp_path):
    env = make("tiles", tile_set="generated-test" if test else "generated", **options)
    observation = env.reset(seed=0, options={"deal": [0]})[0]
    in_test_range, number = divmod(env.view()["set_number"], 2**40)
    tiles.generate(tmp_path / "g.toml", seed=number, test=test, **options)
    assert in_test_range == test
    assert (make("tiles", tile_set=tmp_path / "g.toml").reset(options={"deal": [0]})[0] == observation).all()
    assert (env.reset(options={"deal": [0]})[0] != observation).any()


@pytest.mark.parametrize(
    ("options", "digest"),
    [
        ({}, "c6612c0b36891b38"),
        ({"board": "6x6", "difficulty": "hard"}, "3179e04aced7cb9c"),
        ({"board": "8x8"}, "ca9b7550e62866ac"),
    ],
)
def test_a_number_always_gives_the_same_set(options, digest):
    texts = (tiles.generate(seed=seed, test=seed % 2, **options) for seed in range(20))
    assert hashlib.sha256("".join(texts).encode()).hexdigest()[:16] == digest


@pytest.mark.parametrize(("difficulty", "treasures_for_a_figure"), [("normal", (1.8, 2.8)), ("hard", (0.85, 1.15))])
def test_every_size_has_its_tiles_and_its_share_of_figures(difficulty, treasures_for_a_figure):
    for rows, columns in SIZES:
        texts = [tiles.generate(seed=seed, board=(rows, columns), difficulty=difficulty) for seed in range(16)]
        assert {len(tomllib.loads(text)["tiles"]) for text in texts} == {math.ceil(1.25 * rows * columns)}
        treasures, figures = map(sum, zip(*map(items_of, texts), strict=True))
        assert treasures_for_a_figure[0] < treasures / figures < treasures_for_a_figure[1], (rows, columns)


@pytest.mark.parametrize("board", ["6x5", " 6 X 5 ", "6×5", "6 by 5", [6, 5]])
def test_a_board_reads_as_people_write_it(board):
    assert gym.make(IDS[TILES], tile_set="generated", board=board).action_space.n == 120


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"board": "4x4"}, "board: is for tile_set="),
        ({"tile_set": "small", "difficulty": "normal"}, "difficulty: is for tile_set="),
        ({"tile_set": "generated", "board": "9x2"}, "each from 2 to 8"),
        ({"tile_set": "generated", "board": 6}, 'such as "6x6"'),
        ({"tile_set": "generated", "difficulty": "hrad"}, 'Did you mean "hard"'),
    ],
)
def test_a_size_or_difficulty_that_does_not_fit_is_refused(options, message):
    with pytest.raises(ValueError, match=message):
        gym.make(IDS[TILES], **options)


def test_a_small_generated_set_is_not_solved_as_if_it_were_fixed():
    with pytest.raises(ValueError, match="new for each episode"):
        dungeon_agents.solve(TILES, tile_set="generated", board="2x2")


def test_a_record_holds_the_set_that_was_played(dungeon, tmp_path):
    options = {"tile_set": "generated-test", "board": "2x3", "difficulty": "hard"}
    result = dungeon_agents.evaluate(TILES, "heuristic", episodes=2, record=tmp_path / "games", **options)
    assert result.rules.items() >= options.items()
    status, shown, _ = dungeon("replay", "games/game-00000.json")
    assert status == 0
    assert "Round 6 of 6" in shown
