"""`collect`, and the two kinds of dataset that it writes."""

import json
import shutil
import signal
from collections import UserList

import gymnasium
import minari
import numpy as np
import pytest
from helpers import DATA, DICE, SMALL_SET, TILES, json_of, python

import dungeon_agents
from dungeon_agents import collect
from dungeon_agents._players.pretrained import shipped_path
from dungeon_envs._api import find_game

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
    assert ended.sum() == 300
    assert len(ended) == report.rows
    assert ended[-1]
    assert data["truncated"].any()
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


@pytest.mark.parametrize("version", [1, 2, 3])
def test_the_stored_sample_is_what_its_command_still_gives(version, tmp_path):
    stored = arrays(DATA / f"dataset-v{version}.npz")
    fresh = arrays(collect(DICE, "heuristic", "random", episodes=3, goal=2, out=tmp_path / "a.npz").out)
    assert fresh.keys() >= stored.keys()
    assert stored["format_version"] == version
    for name in stored.keys() - {"description", "format_version"}:
        np.testing.assert_allclose(fresh[name], stored[name], atol=1e-6, strict=True)


def test_rows_say_their_episode_and_seat_and_importance_weights_give_another_players_value():
    data = collect(DICE, "random", "heuristic", episodes=20_000, goal=1, values=False).arrays
    ended, rows = data["terminated"] | data["truncated"], np.arange(len(data["actions"]))
    assert np.array_equal(data["episodes"], ended.cumsum() - ended)
    target = dungeon_agents.load("noisy:0.5:optimal", DICE, goal=1).probabilities(data["observations"], data["masks"])
    ratios = target[rows, data["actions"]] / data["probabilities"][rows, data["actions"]]
    weighted_wins = np.exp(np.bincount(data["episodes"], np.log(ratios))) * (data["rewards"][ended] > 0)
    by_seat = [weighted_wins[data["seats"][ended] == seat].mean() for seat in (0, 1)]
    exact = dungeon_agents.evaluate(DICE, "noisy:0.5:optimal", "heuristic", exact=True, goal=1)
    assert by_seat == pytest.approx(exact.by_seat, abs=0.025)
    assert "best_action_values" not in data


class Secretive:
    def __init__(self):
        self.act = dungeon_agents.load("random", DICE, seed=0).act


class Misstating:
    def __init__(self):
        self.act = dungeon_agents.load("heuristic", DICE).act
        self.probabilities = dungeon_agents.load("random", DICE).probabilities


@pytest.mark.parametrize(("kind", "words"), [(Secretive, "chose differently"), (Misstating, "does not draw from")])
def test_probabilities_that_are_not_known_are_left_out(kind, words, caplog):
    report = collect(DICE, kind(), episodes=200, noise=0.1, goal=2)
    assert not report.probabilities
    assert "probabilities" not in report.arrays
    assert words in caplog.text


def test_a_long_solve_is_announced_and_can_be_left_out(dungeon, monkeypatch):
    def refuse(*_):
        raise ValueError("the solve began")

    monkeypatch.setattr("dungeon_agents._games.dungeon_dice.support.DiceSolving.best_action_values", refuse)
    command = (
        f"collect {DICE} random --against random --rule players=4 --rule goal=14 --episodes 10 --out a.npz".split()
    )
    errors = dungeon(*command)[2]
    assert errors.index("add --no-values") < errors.index("the solve began")
    assert dungeon(*command, "--no-values")[0] == 0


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
    for name in ("probabilities", "episodes", "seats"):
        assert np.array_equal(np.concatenate([episode.infos[name][:-1] for episode in dataset]), data[name])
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
        ("--minari data/expert-v0", 'cannot list a namespace "data"'),
        ("--minari mine/Data/expert-v0", 'cannot list a namespace "data"'),
        ("--minari mine-v0 --against own_learners:Mine", "cannot be objects or code"),
    ],
)
def test_a_mistake_is_refused_before_anything_is_written(flags, words, dungeon, tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    (tmp_path / "old.npz").write_text("mine")
    status, _, errors = dungeon("collect", TILES, "random", *flags.split())
    assert status == 2
    assert words in errors
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("old.npz", "mine")]


def test_a_player_that_changes_its_observations_does_not_change_the_data(tmp_path):
    class First:
        def act(self, observations, masks):
            return masks.argmax(axis=1)

    class Halving(First):
        def act(self, observations, masks):
            observations /= 2
            return super().act(observations, masks)

    plain, halving = (
        arrays(collect(TILES, kind(), episodes=2, out=tmp_path / f"{kind.__name__}.npz").out)
        for kind in (First, Halving)
    )
    assert np.array_equal(halving["observations"], plain["observations"])


@pytest.fixture
def store(tmp_path, monkeypatch):
    """Minari's folder."""
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "store"))
    return tmp_path / "store"


def assert_seeds_give_the_episodes_back(dataset):
    env = dataset.recover_environment()
    for episode, about in zip(dataset, dataset.storage.get_episode_metadata(dataset.episode_indices), strict=True):
        first, steps = env.reset(seed=about["seed"])[0], [env.step(action) for action in episode.actions]
        assert np.array_equal([first, *(step[0] for step in steps)], episode.observations)
        assert [step[1] for step in steps] == pytest.approx(episode.rewards)


def test_datasets_combine_and_a_small_seed_deals_as_in_the_registered_env(store):
    for name in ("random", "heuristic"):
        collect(TILES, name, episodes=4, minari=f"{name}-v0")
    both = minari.combine_datasets(list(map(minari.load_dataset, ("random-v0", "heuristic-v0"))), "both-v0")
    usual = gymnasium.make("MysteriousDungeons-v0")
    assert both.total_episodes == 8
    assert np.array_equal(both.recover_environment().reset(seed=7)[0], usual.reset(seed=7)[0])


@pytest.mark.parametrize(
    ("game", "against", "rules"),
    [
        (DICE, "optimal", {"goal": 2, "episodes": 260}),
        (DICE, ["random", "heuristic"], {"goal": 2, "episodes": 5}),
        (TILES, None, {"tile_set": "generated", "episodes": 5}),
    ],
)
def test_an_episodes_seed_gives_it_back_in_the_recovered_env(game, against, rules, store):
    collect(game, "random", against, noise=0.2, minari="mine-v0", **rules)
    assert_seeds_give_the_episodes_back(minari.load_dataset("mine-v0"))


def test_any_sequence_can_list_the_opponents(store):
    opponents = UserList(["random", "heuristic"])
    report = collect(DICE, "random", opponents, episodes=2, minari="mine-v0", goal=2)
    assert report.against == ["random", "heuristic"]
    assert minari.load_dataset("mine-v0").recover_environment(opponents=opponents).reset()


def test_no_seed_is_stored_that_would_give_another_episode(store, caplog):
    collect(DICE, "random", "equilibrium", episodes=2, minari="mine-v0", goal=2, players=3)
    (about,) = minari.load_dataset("mine-v0").storage.get_episode_metadata([0])
    assert "seed" not in about
    assert "have no seeds" in caplog.text


def test_a_small_collection_against_a_search_does_not_wait_for_reference_scores(store, caplog):
    collect(TILES, "random", "search", episodes=1, budget=8, minari="mine-v0", tile_set=SMALL_SET)
    assert "ref_max_score" not in minari.load_dataset("mine-v0").storage.metadata
    assert "no reference scores" in caplog.text
    assert "its default budget" in caplog.text


@pytest.mark.parametrize("against", [None, "heuristic"])
def test_normalized_scores_run_from_random_play_to_the_best(against, store):
    collect(DICE, "heuristic", against, episodes=1, minari="mine-v0", goal=3)
    exact = dungeon_agents.evaluate(DICE, "random", against, exact=True, goal=3)
    means = np.array([exact.mean, exact.best_possible])
    returns = 2 * means - 1 if against else -means  # a loss pays -1, and so does a lone player's turn
    assert minari.get_normalized_score(minari.load_dataset("mine-v0"), returns) == pytest.approx([0, 1], abs=0.08)


def test_a_dataset_takes_its_opponents_policy_with_it(store, tmp_path, monkeypatch):
    policy = shutil.copy(shipped_path(find_game(DICE), "dice-self-play"), tmp_path / "mine.safetensors")
    for name in ("a-v0", "b-v0"):
        collect(DICE, "random", policy, episodes=3, minari=name, goal=2)
    policy.unlink()
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(store.rename(tmp_path / "elsewhere")))
    first, second = map(minari.load_dataset, ("a-v0", "b-v0"))
    assert_seeds_give_the_episodes_back(first)
    assert gymnasium.make_vec(first.env_spec, 2).reset()[0].shape == (2, *first.observation_space.shape)
    assert minari.combine_datasets([first, second], "both-v0").recover_environment().spec.kwargs["goal"] == 2
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(store))
    with pytest.raises(ValueError, match="is in no dataset below"):
        first.recover_environment()


def test_minari_lists_every_dataset_that_is_written(store):
    collect(DICE, "random", episodes=1, minari="mine/dice/a-v0", goal=2)
    with pytest.raises(ValueError, match="a-v0 is a dataset"):
        collect(DICE, "random", episodes=1, minari="mine/dice/a-v0/b-v0", goal=2)
    assert list(minari.list_local_datasets()) == ["mine/dice/a-v0"]
    assert minari.namespace.list_local_namespaces() == ["mine", "mine/dice"]


def test_of_two_collections_with_one_id_the_first_to_finish_is_kept(store):
    class Overtaken:
        def act(self, observations, masks):
            if not minari.list_local_datasets():
                collect(DICE, "random", episodes=3, minari="dice/a-v0", goal=2)
            return masks.argmax(axis=1)

    with pytest.raises(ValueError, match="exists already"):
        collect(DICE, Overtaken(), episodes=1, minari="dice/a-v0", goal=2, max_turns=3)
    assert (len(list(minari.load_dataset("dice/a-v0"))), list(store.rglob("*.partial"))) == (3, [])


SIGTERM_WHILE_WRITING = """
from minari.dataset._storages.hdf5_storage import HDF5Storage
update = HDF5Storage.update_episodes
HDF5Storage.update_episodes = lambda *arguments: (update(*arguments), signal.raise_signal(signal.SIGTERM))
"""
NO_ROOM = "resource.setrlimit(resource.RLIMIT_FSIZE, (10**6, 10**6))"


@pytest.mark.parametrize(
    ("trouble", "status", "words"),
    [(SIGTERM_WHILE_WRITING, 128 + signal.SIGTERM, ""), (NO_ROOM, 2, "File too large")],
    ids=["sigterm", "no room"],
)
def test_a_collection_that_is_cut_short_leaves_nothing(trouble, status, words, store):
    command = f"collect {DICE} random --episodes 300 --rule goal=2 --minari dice/a-v0".split()
    child = python(f"import resource, signal\nfrom dungeon_agents._cli import main\n{trouble}\nmain({command})")
    errors = child.communicate()[1]
    assert child.returncode == status, errors
    assert words in errors
    assert list(store.iterdir()) == []
