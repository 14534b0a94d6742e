import numpy as np
import pytest
from helpers import VARIANTS, any_legal, make, tile_set
from PIL import Image

from dungeon_agents._games.mysterious_dungeons import tile_sets as tiles
from dungeon_envs import mysterious_dungeons_v0
from dungeon_envs._games.dungeon_dice.art import die
from dungeon_envs._games.dungeon_dice.state import SYMBOLS
from dungeon_envs._games.mysterious_dungeons.art import badge
from dungeon_envs._games.mysterious_dungeons.tile_sets import FIGURES, TREASURES


@pytest.mark.parametrize("variant", VARIANTS)
def test_frames_keep_one_size_and_follow_the_game(variant):
    env, generator = make(variant, render_mode="rgb_array"), np.random.default_rng(0)
    info, frames, done = env.reset(seed=0)[1], [env.render()], False
    while not done:
        *_, terminated, truncated, info = env.step(any_legal(info["action_mask"], generator))
        done = terminated or truncated
        frames += [env.render()] if done or len(frames) < 3 else []
    assert len({(frame.shape, frame.dtype) for frame in frames}) == 1
    assert (frames[0].dtype, frames[0].shape[2]) == (np.uint8, 3)
    assert len({frame.tobytes() for frame in frames}) == len(frames)
    assert env._repr_png_().startswith(b"\x89PNG")


def test_symbols_differ_without_colour():
    icons = [badge(item, 32) for item in TREASURES + FIGURES] + [die(symbol, 32) for symbol in SYMBOLS]
    light = np.array([np.array(icon.convert("L")) > 150 for icon in icons])
    differing = (light[:, None] != light).mean(axis=(2, 3))
    assert differing[~np.eye(len(icons), dtype=bool)].min() > 0.06


def test_a_reached_room_is_lighter_than_one_that_is_not():
    def brightness(turns):
        env = mysterious_dungeons_v0.env(tile_set=tile_set(1, 1, [{"W": []}]), render_mode="rgb_array")
        env.reset()
        env.step(turns)
        return np.array(Image.fromarray(env.render()).convert("L"), int)[176, 112]

    assert brightness(0) > brightness(2) + 70


def test_human_mode_prints_the_table_where_there_is_no_display(capsys):
    make("dice", render_mode="human", seat=0).reset()
    assert "Turn 1: player 0 to move" in capsys.readouterr().out


def test_a_generated_set_can_be_written_checked_and_drawn(dungeon, tmp_path):
    assert dungeon("tiles", "generate", "--seed", 5, "--out", "g.toml")[0] == 0
    assert "is valid: 4 by 4, 20 tiles" in dungeon("tiles", "check", "g.toml")[1]
    assert dungeon("tiles", "show", "g.toml", "--out", "g.png")[0] == 0
    assert (tmp_path / "g.png").read_bytes().startswith(b"\x89PNG")
    assert dungeon("tiles", "generate", "--out", "g.toml")[0] == 2
    assert (tmp_path / "g.toml").read_text() == tiles.generate(seed=5) != tiles.generate(seed=5, test=True)


@pytest.mark.parametrize("test", [False, True])
def test_an_envs_generated_set_is_the_one_that_its_number_writes(test, tmp_path):
    env = make("tiles", tile_set="generated-test" if test else "generated")
    observation = env.reset(seed=0, options={"deal": [0]})[0]
    in_test_range, number = divmod(env.view()["set_number"], 2**40)
    tiles.generate(tmp_path / "g.toml", seed=number, test=test)
    assert in_test_range == test
    assert (make("tiles", tile_set=tmp_path / "g.toml").reset(options={"deal": [0]})[0] == observation).all()
    assert (env.reset(options={"deal": [0]})[0] != observation).any()
