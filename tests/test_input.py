"""Files as people save them read like clean ones, and mistakes name their cause."""

import re
from pathlib import Path

import numpy as np
import pytest
from helpers import DICE, SMALL_SET, TILES, json_of, make, tile_set

import dungeon_agents
from dungeon_agents._common.pairs import read_pairs
from dungeon_agents._training.config.reading import resolve
from dungeon_envs._games.mysterious_dungeons.tile_sets import read_tile_set

SET_TEXT = Path(SMALL_SET).read_text(encoding="utf-8")
CONFIG_TEXT = '# café\ngame = "mysterious-dungeons"\nsteps = 1000000\n[rules]\nstep_by_step = true\n[ppo]\nepochs = 2\n'


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"])
@pytest.mark.parametrize(
    ("text", "read"), [(SET_TEXT, read_tile_set), (CONFIG_TEXT, lambda path: resolve(path, {}))], ids=["set", "config"]
)
def test_any_usual_encoding_and_line_end_reads_the_same(encoding, text, read, tmp_path):
    (tmp_path / "clean.toml").write_text(text, encoding="utf-8")
    (tmp_path / "saved.toml").write_bytes(text.replace("\n", "\r\n").encode(encoding))
    assert read(tmp_path / "saved.toml") == read(tmp_path / "clean.toml")


@pytest.mark.parametrize(
    ("clean", "written"),
    [
        ('"coins"', '" Pile of Coins "'),
        ('"NES"', '"s, n e"'),
        ('"NES"', '["South", "north", "E"]'),
        ("rows", "Rows"),
        ("rows = 2", "rows\xa0=\xa02"),
        ('["gem"]', '"GEM"'),
    ],
)
def test_a_tile_set_may_be_written_loosely(clean, written, tmp_path):
    assert clean in SET_TEXT
    (tmp_path / "s.toml").write_text(SET_TEXT.replace(clean, written), encoding="utf-8")
    assert read_tile_set(tmp_path / "s.toml") == read_tile_set(SMALL_SET)


@pytest.mark.parametrize(
    ("clean", "written"),
    [
        *(("1000000", count) for count in ("1e6", "1_000_000", '"1e6"')),
        ("step_by_step", "Step-By-Step"),
        ("true", '"Yes"'),
        ("mysterious-dungeons", " Mysterious Dungeons"),
        ("[ppo]", "[PPO]"),
    ],
)
def test_a_config_may_be_written_loosely(clean, written, tmp_path):
    (tmp_path / "clean.toml").write_text(CONFIG_TEXT, encoding="utf-8")
    (tmp_path / "loose.toml").write_text(CONFIG_TEXT.replace(clean, written), encoding="utf-8")
    overrides = {"ppo.epochs": "3", "rules.step-by-step": "no"}
    assert resolve(tmp_path / "loose.toml", {}) == resolve(tmp_path / "clean.toml", {})
    assert resolve(tmp_path / "loose.toml", overrides) == resolve(tmp_path / "clean.toml", overrides)


@pytest.mark.parametrize("word", ["true", "True", "yes"])
def test_rule_and_set_take_any_word_for_true(word, dungeon):
    assert json_of(dungeon("solve", DICE, "--rule", f"Hot-Dice={word}", "--rule", "goal=2", "--json"))["rules"][
        "hot_dice"
    ]
    assert resolve("dice-solo", read_pairs([f"rules.hot_dice = {word}"], "--set")).rules["hot_dice"] is True


@pytest.mark.parametrize(
    "line",
    [
        r'rules.tile_set = "sets\tiny.toml"',
        r'rules.tile_set = "sets\new"',
        r'rules.tile_set = "sets\small.toml"',
        r'rules.tile_set = "C:\Users\me\small.toml"',
        r'init = "runs\first"',
        r'init = "runs\"',
        'rules.players = 2\nopponents = ["runs\\best"]',
    ],
)
def test_a_backslash_in_a_configs_path_is_named_as_the_cause(line, dungeon):
    Path("c.toml").write_text(f'game = "{TILES}"\nsteps = 1\n{line}')
    status, _, errors = dungeon("train", "c.toml")
    assert status == 2, errors
    assert "a backslash starts an escape" in errors, errors


def test_a_backslash_on_another_line_is_not_blamed(tmp_path):
    (tmp_path / "s.toml").write_text('name = "a \\"b\\""\nboard = ?')
    with pytest.raises(ValueError, match=r"line 2, column 9\)$"):
        read_tile_set(tmp_path / "s.toml")


def test_a_sets_name_may_hold_an_emoji_but_no_terminal_codes():
    rules = tile_set(1, 1, [{}])
    assert dungeon_agents.tiles.check(rules | {"name": "👨\u200d🔧"}).name == "👨\u200d🔧"
    with pytest.raises(ValueError, match="one line of text"):
        dungeon_agents.tiles.check(rules | {"name": "\x1b[2J"})


def test_a_tile_set_is_found_beside_its_config_and_under_the_home_folder(tmp_path, monkeypatch):
    folder = tmp_path / "mes donjons é"
    folder.mkdir()
    (folder / "jeu é.toml").write_text(SET_TEXT, encoding="utf-8")
    (folder / "c.toml").write_text(
        'game = "mysterious-dungeons"\nsteps = 1\nrules.tile_set = "jeu é.toml"', encoding="utf-8"
    )
    monkeypatch.setenv("HOME", str(tmp_path))
    assert resolve("~/mes donjons é/c.toml", {}).rules["tile_set"]["name"] == "café"
    assert make("tiles", tile_set="~/mes donjons é/jeu é.toml").action_space.n == 24


@pytest.mark.parametrize(
    ("clean", "written", "words"),
    [
        ('"goblet"', '"gobelt"', 'tile 3, room 1, item 0: unknown item "gobelt". Did you mean "goblet"?'),
        ('"SW"', '"SE"', "tile 3: rooms 0 and 1 both open onto side E"),
        ('"NES"', '"NEN"', "names the side N twice"),
        (
            'column = 1, side = "S"',
            'column = 1, side = "E"',
            "entrance door 0 (row 1, column 1, side E) is not in the outer wall",
        ),
        ('row = 0, column = 2, side = "E"', 'row = 1, column = 1, side = "S"', "same place as entrance door 0"),
        ("entrance = [", "# [", "has no entrance"),
        ("columns = 3", "columns = 3\ncolour = 1", 'board: unknown key "colour"'),
        ("[[tiles]]\nrooms", "# ", "has 0 tiles, fewer than the board's 6 spaces"),
        ("rows = 2", "rows = 2\nRows = 2", "given twice"),
        ("rows = 2", "rows = 32", "the limit is 64"),
        ('["gem"]', str(["gem"] * 51), "has 51 items, and the limit is 50"),
        ("format_version = 1", "format_version = 2", "Upgrade"),
        ("[board]", "[board", "not valid TOML"),
        ("rows = 2", "rows = " + "[" * 5000, "nested more than 32 deep"),
        ("rows = 2", "a." * 100_000 + "a = 1", "nested more than 32 deep"),
        ("rows = 2", "#" * 600_000, "larger than the limit"),
    ],
    ids=lambda value: value[:20],
)
def test_a_wrong_tile_set_names_the_file_and_the_place(clean, written, words, dungeon):
    Path("my-tiles.toml").write_text(SET_TEXT.replace(clean, written), encoding="utf-8")
    status, _, errors = dungeon("tiles", "check", "my-tiles.toml")
    assert status == 2
    assert errors.startswith("Error: my-tiles.toml: ")
    assert words in errors


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("evaluate dungeon-dise random", 'Did you mean "dungeon-dice"'),
        ("evaluate dungeon-dice heuristc", 'Did you mean "heuristic"'),
        ("evaluate dungeon-dice search", 'does not play dungeon-dice. Try "optimal"'),
        ("evaluate dungeon-dice runs/none", "runs/none: cannot be read"),
        ("evaluate dungeon-dice .", "not a run folder"),
        ("evaluate dungeon-dice no_module:f", "No module named"),
        ("evaluate dungeon-dice random --rule gaol=3", 'Did you mean "goal"'),
        ("evaluate dungeon-dice random --rule seed=3", "unknown rule"),
        ("evaluate dungeon-dice random --rule goal", "KEY=VALUE"),
        ("evaluate dungeon-dice random --rule goal=3 --rule goal=4", "twice"),
        ("evaluate dungeon-dice random --rule players=3", "--against"),
        ("evaluate dungeon-dice random --episodes 0", "episodes must be a number from 1"),
        ("evaluate dungeon-dice random --episodes 1,000", "ambiguous"),
        ("evaluate dungeon-dice random --seed -1", "seed must be"),
        ("evaluate dungeon-dice optimal --against random --rule players=3", "as it is for one or two"),
        ("evaluate mysterious-dungeons random --exact", "too large"),
        ("train tiles-sollo", 'Did you mean "tiles-solo"'),
        ("train configs/dice-duel.toml", 'does not exist. A shipped config goes by its name alone: "dice-duel"'),
        ("evaluate dungeon-dice player.py", "named as module:callable. Try player:MyPlayer."),
        ("evaluate dungeon-dice code/player.py:Mine", "Try player:Mine, with code as the current folder"),
        ("train none.toml", "none.toml: cannot be read"),
        ("train dice-solo --set epoch=2", 'Did you mean "epochs"'),
        ("train dice-solo --set ppo.gamma=2", "hyperparameters of move-ppo: gamma: must be a number from 0 to 1"),
        ("train dice-solo --set network.layers=[100000]", "1 to 1,024"),
        ("train dice-solo --set opponents=random", "rules.players is 1"),
        ("train dice-solo --set envs=1e6 --set rollout_steps=4096", "GB of memory"),
        ("train dice-solo --set device=cuda:99", "not available"),
        ("train dice-duel --set opponents=optimol", 'Did you mean "optimal"'),
        ("train dice-solo --steps 0.5", "steps: must be"),
        ("sweep dice-solo --grid ppo.epochs=1,x", "epochs: must be a number"),
        ("tournament dungeon-dice random", "at least two"),
        ("tournament dungeon-dice random random --ray nowhere", "not a Ray address"),
        ("play dungeon-dice --against random --seat 2", "seat must be"),
        ("plot none", "not a run folder"),
        ("bench --part step", 'Did you mean "steps"'),
    ],
)
def test_a_mistake_exits_with_2_and_names_its_cause(command, words, dungeon):
    status, output, errors = dungeon(*command.split())
    assert (status, output) == (2, "")
    assert words in errors
    assert "Traceback" not in errors
    assert [path for path in Path().rglob("*") if path.is_file()] == []


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda data: b"", "is empty"),
        (lambda data: data[:100], "cut off"),
        (lambda data: data[:-100], "cut off"),
        (lambda data: data[:-1] + b"x", "damaged"),
        (lambda data: data.replace(b'format_version\\": 2', b'format_version\\": 7'), "format version 7"),
    ],
)
def test_a_broken_policy_file_is_refused(change, words, tile_run, tmp_path):
    (tmp_path / "p.safetensors").write_bytes(change((tile_run / "policy.safetensors").read_bytes()))
    with pytest.raises(ValueError, match=f"p.safetensors: .*{words}"):
        dungeon_agents.load(tmp_path / "p.safetensors", TILES)


def test_a_policy_for_another_game_or_shape_names_the_mismatch(tile_run):
    with pytest.raises(ValueError, match="is for mysterious-dungeons, not dungeon-dice"):
        dungeon_agents.load(tile_run, DICE)
    with pytest.raises(
        ValueError,
        match=re.escape("(476,) with players=1, but this game with players=2 has observations shaped (717,)"),
    ):
        make("tiles-duel", opponents=dungeon_agents.load(tile_run, TILES))


@pytest.mark.parametrize(("rows", "columns"), [(8, 8), (2, 32), (1, 1)])
def test_everything_works_at_the_limits(rows, columns, tmp_path):
    tiles = [{"NESW": ["gem"] * 50}, {side: ["imp"] * 50 for side in "NESW"}] * 64
    rules = {"tile_set": tile_set(rows, columns, tiles), "players": 5}
    for player in ("pretrained", "search"):
        report = dungeon_agents.evaluate(TILES, player, "heuristic", episodes=1, budget=1000, record=tmp_path, **rules)
        assert report.ceiling % 50 == 0
    assert dungeon_agents.replay(tmp_path / "game-00001.json").view["over"]
    env = make("tiles", render_mode="rgb_array", series=500, **rules)
    assert env.observation_space.contains(env.reset()[0])
    assert env.render().ndim == 3


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("in_act", "def player(observations, masks):\n    raise ValueError('oops')"),
        ("on_import", "\nraise ValueError('oops')"),
        ("in_seed", "class player:\n    def seed(self, seed): raise ValueError('oops')\n    act = seed"),
        ("in_syntax", "\noops oops"),
    ],
)
def test_a_fault_in_the_users_player_is_shown_with_its_file_and_line(name, code, dungeon):
    Path(f"{name}.py").write_text(code)
    status, _, errors = dungeon("evaluate", DICE, f"{name}:player")
    assert status == 2
    assert f'{name}.py", line 2' in errors
    assert "fault in dungeon-envs" not in errors


def test_our_own_fault_is_not_blamed_on_the_user(dungeon, monkeypatch):
    monkeypatch.setattr("dungeon_agents._evaluation.scoring.rotating", lambda *_: np.zeros((3, 0)))
    status, _, errors = dungeon("evaluate", DICE, "random")
    assert status == 1
    assert "Traceback" in errors
    assert "fault in dungeon-envs" in errors
