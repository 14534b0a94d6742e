"""`collect`, and the two kinds of dataset that it writes."""

import json

import minari
import numpy as np
import pytest
from helpers import DATA, DICE, SMALL_SET, TILES, json_of

import dungeon_agents
from dungeon_agents import collect

pytestmark = pytest.mark.slow


def arrays(path):
    with np.load(path, allow_pickle=False) as file:
        return dict(file)


def test_rows_follow_each_other_and_end_with_their_episode(tmp_path):
    report = collect(
        DICE, "heuristic", ["random", "heuristic"], episodes=300, out=tmp_path / "a.npz", goal=3, max_turns=9
    )
    data = arrays(report.out)
    ended = data["terminated"] | data["truncated"]
    assert (ended.sum(), len(ended), ended[-1], data["truncated"].any()) == (300, report.rows, True, True)
    for name in ("observations", "masks"):
        assert np.array_equal(data[f"next_{name}"][:-1][~ended[:-1]], data[name][1:][~ended[:-1]])
    assert data["masks"][np.arange(report.rows), data["actions"]].all()
    assert (set(data["rewards"][~ended]), set(data["rewards"][ended])) == ({0}, {1, -0.5, 0})
    assert json.loads(str(data["description"]))["against"] == ["random", "heuristic"]


@pytest.mark.parametrize(
    ("game", "against", "rules"), [(DICE, "heuristic", {"goal": 3}), (TILES, None, {"tile_set": "small"})]
)
def test_the_losses_in_the_data_add_up_to_the_players_regret(game, against, rules, tmp_path):
    data = arrays(collect(game, "heuristic", against, episodes=3000, out=tmp_path / "a.npz", **rules).out)
    values = data["best_action_values"][~np.isnan(data["best_action_values"]).all(axis=1)]
    played = data["best_action_values"][np.arange(len(data["actions"])), data["actions"]]
    exact = dungeon_agents.evaluate(game, "heuristic", against, exact=True, **rules)
    losses = np.nanmax(values, axis=1).sum(dtype=float) - np.nansum(played, dtype=float)
    assert losses / 3000 == pytest.approx(exact.best_possible - exact.mean, rel=0.08)


def test_noise_replaces_its_share_of_the_moves(tmp_path):
    data = arrays(collect(TILES, "heuristic", episodes=200, noise=0.3, out=tmp_path / "a.npz").out)
    differs = data["actions"] != dungeon_agents.load("heuristic", TILES).act(data["observations"], data["masks"])
    assert differs.mean() == pytest.approx(0.3 * (1 - 1 / data["masks"].sum(axis=1)).mean(), abs=0.025)
    assert "best_action_values" not in data


def test_the_same_seed_gives_the_same_file(dungeon, tmp_path):
    for name, seed in (("a", 1), ("b", 1), ("c", 2)):
        flags = ["--against", "random", "--noise", 0.2, "--episodes", 600, "--seed", seed, "--rule", "goal=2"]
        assert json_of(dungeon("collect", DICE, "random", *flags, "--out", f"{name}.npz", "--json"))["episodes"] == 600
    a, b, c = ((tmp_path / f"{name}.npz").read_bytes() for name in "abc")
    assert a == b != c


def test_the_stored_sample_is_what_its_command_still_gives(tmp_path):
    stored = arrays(DATA / "dataset-v1.npz")
    fresh = arrays(collect(DICE, "heuristic", "random", episodes=3, goal=2, out=tmp_path / "a.npz").out)
    assert fresh.keys() >= stored.keys()
    for name in stored.keys() - {"description"}:
        np.testing.assert_allclose(fresh[name], stored[name], atol=1e-6, strict=True)


@pytest.mark.parametrize(
    ("game", "against", "rules"), [(DICE, "optimal", {"goal": 2}), (TILES, None, {"tile_set": SMALL_SET})]
)
def test_a_minari_dataset_has_the_same_games_and_gives_its_env_back(game, against, rules, tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    for where in ({"minari": "tests/mine-v0"}, {"out": tmp_path / "a.npz"}):
        collect(game, "random", against, episodes=5, **where, **rules)
    dataset, data = minari.load_dataset("tests/mine-v0"), arrays(tmp_path / "a.npz")
    assert (dataset.total_episodes, dataset.total_steps) == (5, len(data["actions"]))
    assert np.array_equal(np.vstack([episode.observations[1:] for episode in dataset]), data["next_observations"])
    assert np.array_equal(np.vstack([episode.infos["action_mask"][:-1] for episode in dataset]), data["masks"])
    env = dataset.recover_environment()
    assert (env.observation_space, env.spec.kwargs.get("opponents")) == (dataset.observation_space, against)
    assert np.array_equal(env.reset(seed=0)[0][:5], data["observations"][0, :5])  # the rules
    with pytest.raises(ValueError, match="exists already"):
        collect(game, "random", against, minari="tests/mine-v0", **rules)


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("", "--out FILE.npz and --minari ID"),
        ("--out a.csv", "name of a .npz file"),
        ("--out old.npz", "exists already"),
        ("--out a.npz --noise 30", "noise must be"),
        ("--out a.npz --episodes 1e7 --rule series=50", "GB of memory"),
        ("--minari ../up-v0", "not a Minari id"),
        ("--minari mine-v0 --against own_learners:Mine", "cannot be objects or code"),
    ],
)
def test_a_mistake_is_refused_before_anything_is_written(flags, words, dungeon, tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    (tmp_path / "old.npz").write_text("mine")
    status, _, errors = dungeon("collect", TILES, "random", *flags.split())
    assert (status, words in errors) == (2, True), errors
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("old.npz", "mine")]
