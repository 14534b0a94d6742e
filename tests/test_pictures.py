import importlib

import numpy as np
import pytest
from helpers import VARIANTS, any_legal, make, tile_set
from PIL import Image

from dungeon_envs import mysterious_dungeons_v0
from dungeon_envs._games.dungeon_dice.art import die
from dungeon_envs._games.dungeon_dice.state import SYMBOLS
from dungeon_envs._games.mysterious_dungeons.art import badge
from dungeon_envs._games.mysterious_dungeons.tile_sets import FIGURES, TREASURES


@pytest.mark.parametrize("variant", VARIANTS)
def test_frames_keep_one_size_and_follow_the_game(variant):
    env = make(variant, render_mode="rgb_array")
    generator = np.random.default_rng(0)
    info = env.reset(seed=0)[1]
    frames = [env.render()]
    done = False
    while not done:
        *_, terminated, truncated, info = env.step(any_legal(info["action_mask"], generator))
        done = terminated or truncated
        frames += [env.render()] if done or len(frames) < 3 else []
    assert len({(frame.shape, frame.dtype) for frame in frames}) == 1
    assert frames[0].dtype == np.uint8
    assert frames[0].shape[2] == 3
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
    importlib.import_module("ipykernel")  # as some libraries do outside a notebook
    make("dice", render_mode="human", seat=0).reset()
    assert "Turn 1: player 0 to move" in capsys.readouterr().out
