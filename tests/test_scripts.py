"""The scripts that made the shipped policies, and the manual's figures for them."""

import importlib

import numpy as np
import pytest
from helpers import ROOT, TILES, make

import dungeon_agents
from dungeon_agents._games.mysterious_dungeons.endgame import endgame_values

pytestmark = pytest.mark.slow


@pytest.fixture
def script(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "scripts")
    return importlib.import_module


def test_a_lesson_two_rounds_from_the_end_has_the_exact_differences(script):
    lessons, player, env = script("lessons"), dungeon_agents.load("pretrained", TILES), make("tiles")
    differences = 0
    for seed in range(20):
        observation, info = env.reset(seed=seed)
        for _ in range(14):
            observation, *_, info = env.step(player.act(observation[None], info["action_mask"][None])[0])
        lesson = next(lessons.lessons_from(observation, player.network, 1, np.random.default_rng(0)))
        targets, exact = lesson.targets[lesson.searched], endgame_values(observation)
        at_best = exact[player.act(observation[None], info["action_mask"][None])[0]] - targets[:, None]
        assert any(np.nanmin(abs(exact - (targets + one)[:, None]), axis=1).max() < 1e-5 for one in at_best)
        differences += np.ptp(targets) > 0
    assert differences


def test_teaching_makes_a_weak_policy_stronger(script, tmp_path):
    weak, taught = tmp_path / "weak", tmp_path / "taught.safetensors"
    dungeon_agents.train("tiles-solo", weak, steps=1, set={"times": 1, "episodes": 2, "envs": 4}, quiet=True)
    script("teach").teach(str(weak), "standard", 512, 0, taught)
    before, after = (dungeon_agents.evaluate(TILES, policy, episodes=200) for policy in (weak, taught))
    assert after.interval[0] > before.interval[1]


def test_taking_luck_out_keeps_the_mean_and_narrows_the_spread(script):
    scores = script("luck").scores_of("pretrained", 300, 0, tile_set="small")
    exact = dungeon_agents.evaluate(TILES, "pretrained", exact=True, tile_set="small").mean
    assert scores.without_luck.std() < 0.7 * scores.plain.std()
    assert abs(scores.without_luck.mean() - exact) < 3 * scores.without_luck.std() / np.sqrt(300)


def test_every_declared_floor_is_among_the_lowest_versions(script):
    lowest = script("lowest_versions").lowest_versions()
    assert len(lowest) == (ROOT / "pyproject.toml").read_text().partition("\ndependencies")[2].count(">=")
    assert {"open_spiel==2.0", "minari==0.5.3"} <= set(lowest)
