"""What users' programs and stored files rely on. A failure here is mended in the product, not in the data."""

import csv
import hashlib
import inspect
import json
import shutil

import numpy as np
import pytest
from helpers import DATA, DICE, SMALL_SET, TILES, VARIANTS, make

import dungeon_agents
import dungeon_envs
from dungeon_agents._learning.config import resolve


def playthrough(variant):
    """Three episodes against each baseline: a line for each, with a digest of all that the env gave."""
    lines = []
    for opponents in ("heuristic", "random"):
        env = make(variant, opponents=opponents)
        for seed in (7, None, None):
            (observation, info), done, actions, total = env.reset(seed=seed), False, [], 0
            digest = hashlib.sha256(observation.tobytes())
            while not done:
                legal = np.flatnonzero(info["action_mask"])
                actions.append(int(legal[digest.digest()[0] % len(legal)]))
                observation, reward, terminated, truncated, info = env.step(actions[-1])
                digest.update(observation.tobytes() + info["action_mask"].tobytes() + repr(reward).encode())
                done, total = terminated or truncated, total + reward
            summary = f"{len(actions)} steps from {actions[:6]}, return {total:.3f}"
            lines.append(f"{opponents}, seat {info['seat']}: {summary}, {digest.hexdigest()[:16]}")
    return lines


def public_surface():
    modules = (dungeon_envs.dungeon_dice_v0, dungeon_envs.mysterious_dungeons_v0, dungeon_agents, dungeon_agents.tiles)
    things = {f"{module.__name__}.{name}": getattr(module, name) for module in modules for name in module.__all__}
    return {name: list(inspect.signature(thing).parameters) for name, thing in things.items() if callable(thing)}


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_seed_still_gives_its_recorded_games(variant):
    assert playthrough(variant) == json.loads((DATA / "playthroughs.json").read_text())[variant]


def test_the_public_functions_and_their_arguments_are_the_listed_ones():
    assert public_surface() == json.loads((DATA / "public-functions.json").read_text())


def test_version_1_run_folders_open_and_resume(tmp_path):
    run = shutil.copytree(DATA / "run-v1", tmp_path / "run")
    stored = json.loads((run / "result.json").read_text())
    assert (
        dungeon_agents.evaluate(
            TILES, run, "heuristic", episodes=stored["episodes"], seed=stored["seed"], tile_set=SMALL_SET
        ).mean
        == stored["mean"]
    )
    assert dungeon_agents.plot(run, tmp_path / "curve.png").exists()
    assert dungeon_agents.train(run, resume=True, steps=2 * stored["steps"], quiet=True).steps == 2 * stored["steps"]
    before, after = (
        list(csv.DictReader((folder / "metrics.csv").read_text().splitlines())) for folder in (DATA / "run-v1", run)
    )
    assert [{key: row[key] for key in before[0]} for row in after[: len(before)]] == before


def test_version_1_configs_tile_sets_and_records_open():
    assert resolve(DATA / "config-v1.toml", {}).rules["hot_dice"] is True
    assert dungeon_agents.tiles.check(SMALL_SET).tiles == 8
    for game, name in ((DICE, "dice-record-v1.json"), (TILES, "tile-record-v1.json")):
        assert dungeon_agents.replay(DATA / name).env_id.lower() == game.replace("-", "") + "-v0"


def test_the_pretrained_policies_stay_small():
    from dungeon_agents._players.pretrained import FOLDER

    assert 0 < sum(path.stat().st_size for path in FOLDER.iterdir()) < 5e6
