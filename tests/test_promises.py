"""What users' programs and stored files rely on. A failure here is mended in the product, not in the data."""

import csv
import hashlib
import json
import shutil

import gymnasium as gym
import numpy as np
import pytest
from helpers import DATA, DICE, ROOT, SMALL_SET, TILES, VARIANTS, make, variants_beside
from released_names import RELEASED, public_names, still_accepts

import dungeon_agents
from dungeon_agents._players.move_network.inputs import describe, features_of
from dungeon_agents._training.config.reading import resolve
from dungeon_envs._core.registry import find_game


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


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_seed_still_gives_its_recorded_games(variant):
    assert playthrough(variant) == json.loads((DATA / "playthroughs.json").read_text())[variant]


def test_every_released_name_still_takes_its_arguments():
    now = public_names()
    released = json.loads(RELEASED.read_text())
    assert [name for name in released if name not in now or not still_accepts(now[name], released[name])] == []


@pytest.mark.parametrize(
    ("now", "accepted"),
    [("a b= c= * k= l=", True), ("b= a * k=", False), ("a b * k=", False), ("a b=", False), ("a b= * k= l", False)],
)
def test_arguments_may_be_added_but_not_moved_dropped_or_required(now, accepted):
    assert still_accepts(now.split(), ["a", "b=", "*", "k="]) == accepted


@pytest.mark.parametrize("variant", ["dice", "dice-hot", "dice-four-every", "tiles", "tiles-five-step", "tiles-own"])
def test_the_networks_inputs_are_those_that_version_1_policies_were_trained_on(variant):
    recorded, (game, rules) = np.load(DATA / "move-features-v1.npz"), VARIANTS[variant]
    observations, masks = recorded[f"{variant}/observations"], recorded[f"{variant}/masks"]
    moves = describe(find_game(game), observations, masks, rivals=rules["players"] > 1)
    details = features_of(find_game(game)).sizes.details
    moves = moves._replace(context=moves.context[:, : moves.context.shape[1] - details])
    for name, values in moves._asdict().items():
        np.testing.assert_allclose(values, recorded[f"{variant}/{name}"], atol=1e-6, err_msg=name)


def test_a_saved_env_spec_still_makes_its_env():
    spec = gym.envs.registration.EnvSpec.from_json((DATA / "env-spec-v1.json").read_text())
    assert gym.make(spec).observation_space.shape == gym.make_vec(spec, 2).single_observation_space.shape == (30,)


def test_a_zip_saved_from_to_sb3_still_plays():
    results = [
        dungeon_agents.evaluate(TILES, player, "random", episodes=20, tile_set=SMALL_SET).score
        for player in (f"sb3:{DATA / 'to-sb3-v1.zip'}", DATA / "run-v1")
    ]
    assert results[0] == results[1]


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
    assert 0 < sum(path.stat().st_size for path in (ROOT / "agents").rglob("*.safetensors")) < 10e6


def test_an_option_that_no_mixture_tries_gets_a_variant_of_its_own():
    derived = [rules for game, rules in variants_beside({"one": (DICE, {"goal": 4})}).values() if game == DICE]
    for change in ({"players": 3}, {"challenge_cards": 4}, {"keeps": "forced"}, {"hot_dice": True}):
        assert {"players": 2} | change in derived
    assert not any("goal" in rules for rules in derived)
