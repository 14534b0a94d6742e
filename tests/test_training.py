import csv
import json
import shutil

import numpy as np
import pytest
from helpers import DATA, DICE, IDS, SMALL_SET, TILES, any_legal, json_of, make_vec
from sb3_contrib import MaskablePPO
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import dungeon_agents
from dungeon_agents._common.figures import save_figure
from dungeon_agents._learners.move_ppo.objective import LOSSES, losses
from dungeon_agents._learners.move_ppo.rollouts import Rollout, move_returns
from dungeon_agents._learners.move_ppo.settings import MovePPOSettings
from dungeon_agents._players.move_network.inputs import describe
from dungeon_agents._training.config.reading import resolve
from dungeon_agents._training.config.source import shipped_configs
from dungeon_agents._training.run_folder.folder import RunFolder
from dungeon_envs._core.batch import GameBatch
from dungeon_envs._core.registry import find_game

TINY = {"envs": 16, "rollout_steps": 8, "batch_size": 64, "times": 1, "episodes": 8}
TINY_FLAGS = [f"--set={key}={value}" for key, value in TINY.items()]


def metrics(folder):
    with open(folder / "metrics.csv") as file:
        return list(csv.DictReader(file))


def test_a_short_run_improves_on_its_starting_policy_and_writes_its_folder(tile_run):
    rows = metrics(tile_run)
    assert float(rows[-1]["low"]) > max(float(rows[0]["high"]), 11)
    events = EventAccumulator(str(tile_run / "tensorboard")).Reload().Scalars("eval/mean")
    assert [event.step for event in events] == [int(row["steps"]) for row in rows]
    assert "torch" in json.loads((tile_run / "run.json").read_text())["versions"]
    assert resolve(tile_run, {}).games_at_once() == 128
    assert (tile_run / "curve.png").read_bytes().startswith(b"\x89PNG")
    assert dungeon_agents.evaluate(TILES, tile_run / "best.safetensors", episodes=100).mean > 11


@pytest.mark.slow
def test_self_play_learns_to_beat_the_heuristic(tmp_path):
    result = dungeon_agents.train("dice-self-play", tmp_path, steps=400_000, set={"times": 1, "every": 4}, quiet=True)
    assert result.exact
    assert result.mean > 0.44 > float(metrics(tmp_path)[0]["mean"])


@pytest.mark.parametrize("name", shipped_configs())
def test_every_shipped_config_trains(dungeon, name):
    result = json_of(dungeon("train", name, "--steps", 200, *TINY_FLAGS, "--json"))
    assert (result["out"], result["steps"]) == (f"runs/{name}", 208)


@pytest.mark.parametrize(("series", "least", "most", "episodes"), [(1, 1.5, 5, 32), (500, 5, 8, 0)])
@pytest.mark.slow
def test_a_budget_of_seconds_holds_also_during_evaluations(
    series, least, most, episodes, tmp_path, monkeypatch, caplog
):
    """On a clock that each step of a batch moves on by a millisecond, so that the machine's speed plays no part."""
    clock, play = [0.0], GameBatch._play

    def timed(*arguments):
        clock[0] += 1e-3
        play(*arguments)

    monkeypatch.setattr(GameBatch, "_play", timed)
    monkeypatch.setattr("time.monotonic", lambda: clock[0])
    result = dungeon_agents.train("tiles-solo", tmp_path, seconds=5, set=TINY | {"series": series}, quiet=True)
    assert least < result.seconds < most
    assert result.steps > 0
    assert result.episodes == episodes
    assert ("do not fit" in caplog.text) == (episodes < 32)
    assert (resolve(tmp_path, {}).seconds, resolve(tmp_path, {}).steps) == (5, None)


def test_a_run_folder_works_after_it_is_moved_and_its_sources_are_gone(dungeon, tmp_path):
    shutil.copy(SMALL_SET, "mine.toml")
    flags = ["--steps", 128, *TINY_FLAGS, "--set", "tile_set=mine.toml"]
    assert dungeon("train", "tiles-duel", "--out", "rival", *flags)[0] == 0
    opponents = "opponents=[rival, search, search:rival, random]"
    assert dungeon("train", "tiles-duel", "--out", "a", *flags, "--set", opponents)[0] == 0
    shutil.rmtree("rival")
    (tmp_path / "mine.toml").unlink()
    shutil.move("a", "é b")
    assert json_of(dungeon("train", "é b", "--resume", "--steps", 256, "--json"))["steps"] == 256
    assert dungeon("evaluate", TILES, "é b", "--against", "random", "--rule", "tile_set=é b/tile-set.toml")[0] == 0


@pytest.mark.slow
def test_a_searching_opponent_keeps_its_prefix_in_results_and_plots(tmp_path):
    settings = TINY | {"tile_set": SMALL_SET, "against": f"search:{DATA / 'run-v1'}"}
    result = dungeon_agents.train("tiles-duel", tmp_path, steps=128, set=settings, quiet=True)
    (copy,) = tmp_path.glob("opponent-*")
    assert result.against == f"search:{copy.name}"
    assert result.against in dungeon_agents.plot(tmp_path, tmp_path / "curve.svg").read_text()


def test_a_config_runs_no_code_unless_the_user_asks(dungeon, tmp_path):
    (tmp_path / "rival_code.py").write_text(
        "open('ran', 'w').close()\ndef act(observations, masks):\n    return masks.argmax(axis=1)\n"
    )
    (tmp_path / "c.toml").write_text('game = "dungeon-dice"\nsteps = 100\nopponents = ["rival_code:act"]\n')
    status, _, errors = dungeon("train", "c.toml", *TINY_FLAGS)
    assert status == 2
    assert "--allow-code" in errors
    assert not (tmp_path / "ran").exists()
    assert not (tmp_path / "runs").exists()
    assert dungeon("train", "c.toml", "--allow-code", *TINY_FLAGS)[0] == 0
    assert (tmp_path / "ran").exists()


def test_numpy_and_torch_choose_the_same_actions(tile_run):
    model, player, env = (
        dungeon_agents.to_sb3(tile_run),
        dungeon_agents.load(tile_run, TILES, sample=True),
        make_vec("tiles", 64),
    )
    (observations, info), generator = env.reset(seed=0), np.random.default_rng(0)
    for _ in range(17):
        masks = info["action_mask"]
        probabilities = dungeon_agents.from_sb3(model, sample=True).probabilities(observations, masks)
        assert player.probabilities(observations, masks) == pytest.approx(probabilities, abs=1e-4)
        theirs = model.predict(observations, action_masks=masks, deterministic=True)[0]
        ours = dungeon_agents.load(tile_run, TILES).act(observations, masks)
        assert probabilities[range(64), ours] == pytest.approx(probabilities[range(64), theirs], abs=1e-4)
        observations, *_, info = env.step(any_legal(masks, generator))


def test_a_model_from_a_run_trains_further_also_as_a_plain_maskable_ppo(tile_run, tmp_path):
    model = dungeon_agents.to_sb3(tile_run)
    before = model.policy.parameters_to_vector()
    model.learn(2048).save(tmp_path / "model.zip")
    assert isinstance(model, MaskablePPO)
    assert (model.policy.parameters_to_vector() != before).any()
    plain = MaskablePPO.load(
        tmp_path / "model.zip", dungeon_agents.make_sb3_vec_env(TILES, 8), n_steps=16, batch_size=128
    )
    assert dungeon_agents.evaluate(TILES, dungeon_agents.from_sb3(plain.learn(128)), episodes=50).mean > 11


def test_a_users_zip_is_unpickled_only_on_request(dungeon):
    model = MaskablePPO("MlpPolicy", IDS[DICE], seed=0)
    model.save("mine.zip")
    status, _, errors = dungeon("evaluate", DICE, "mine.zip", "--against", "random")
    assert status == 2
    assert "sb3:mine.zip" in errors
    loaded = json_of(dungeon("evaluate", DICE, "sb3:mine.zip", "--against", "random", "--exact", "--json"))
    assert loaded["mean"] == dungeon_agents.evaluate(DICE, dungeon_agents.from_sb3(model), "random", exact=True).mean
    assert "shaped (27,)" in dungeon("evaluate", DICE, "sb3:mine.zip")[2]


def test_returns_match_a_sum_worked_out_by_hand():
    rewards, ended = np.array([[1.0], [2.0], [4.0]]), np.array([[False], [True], [False]])
    chosen, expected = np.array([[0.0], [3.0], [0.0]]), np.array([[0.0], [5.0], [7.0], [10.0]])
    returns = move_returns(rewards, ended, chosen, expected, gamma=0.9, gae_lambda=0.5)
    assert returns[:, 0] == pytest.approx([1 + 0.9 * (5 + 0.5 * (2 - 3)), 2, 4 + 0.9 * 10])


def test_ppos_losses_match_sums_worked_out_by_hand():
    """One position with two moves and an empty slot. The probabilities go from 0.5 and 0.5 to 0.8 and 0.2."""
    outputs, inputs = np.array([[[np.log(4.0), 1], [0, 5], [9, 9]]]), [np.zeros(1)] * 3
    batch = Rollout(
        *inputs,
        old_probabilities=np.array([[0.5, 0.5, 0.0]]),
        advantages=np.array([[1.0, -2.0, 7.0]]),
        picks=np.array([[1]]),
        surprises=np.array([[3.0]]),
        targets=np.array([2.0]),
        value_weights=np.array([[0.0, 1.0, 0.0]]),
    )
    # The ratios are 1.6 and 0.4. Clipping to 1.2 and 0.8 counts only where it lowers the gain.
    assert dict(zip(LOSSES, losses(outputs, batch, MovePPOSettings())[0], strict=True)) == pytest.approx(
        {
            "policy_loss": -(0.5 * 1.2 * 1 + 0.5 * 0.8 * -2 + 0.4 * 3),
            "value_loss": (5 - 2) ** 2,
            "entropy": -(0.8 * np.log(0.8) + 0.2 * np.log(0.2)),
            "approx_kl": 0.5 * np.log(0.5 / 0.8) + 0.5 * np.log(0.5 / 0.2),
            "clip_fraction": 1,
        }
    )


def test_the_gradients_are_how_the_loss_changes_with_each_output():
    generator, settings = np.random.default_rng(0), MovePPOSettings(value_weight=3, entropy=0.4)
    old = generator.dirichlet(np.ones(4), 30) * [1, 1, 1, 0]
    normal, picks = generator.standard_normal, generator.integers(3, size=(30, 1))
    batch = Rollout(*[np.zeros(1)] * 3, old, normal((30, 4)), picks, normal((30, 1)), normal(30), old)
    outputs = np.stack([np.log(old + 1e-9), old], axis=2) + 0.2 * normal((30, 4, 2))

    def loss_after(nudge):
        return losses(outputs + nudge.reshape(outputs.shape), batch, settings)[0] @ [1, 3, -0.4, 0, 0]

    measured = [(loss_after(nudge) - loss_after(-nudge)) / 2e-6 for nudge in 1e-6 * np.eye(outputs.size)]
    means, gradients = losses(outputs, batch, settings)
    assert gradients.ravel() == pytest.approx(measured, abs=1e-7)
    assert 0.1 < means[LOSSES.index("clip_fraction")] < 0.9


@pytest.mark.parametrize("variant", ["tiles", "tiles-generated"])
def test_a_games_shaped_rewards_sum_to_its_score_less_its_ceiling(variant):
    env, generator, totals = make_vec(variant, 50), np.random.default_rng(0), np.zeros(50)
    observations, info = env.reset(seed=0)
    for _ in range(16):
        actions = any_legal(info["action_mask"], generator)
        totals += describe(find_game(TILES), observations, np.eye(64, dtype=bool)[actions], rivals=False).gains
        observations, *_, info = env.step(actions)
    assert totals.tolist() == [env.view(game)["scores"][0] - env.view(game)["ceiling"] for game in range(50)]


def test_plot_compares_runs_under_their_names_as_typed(dungeon, tile_run, monkeypatch):
    figures = []
    monkeypatch.setattr(
        "dungeon_agents._training.run_folder.plots.save_figure",
        lambda *given, **_: figures.append(given[0]) or save_figure(*given),
    )
    names = ["$a_b^$", "_first"]
    for name in names:
        shutil.copytree(tile_run, name)
    assert dungeon("plot", *names, "--out", "both.png")[0] == 0
    legend = [text.get_text().partition(":")[0] for text in figures[0].axes[1].get_legend().get_texts()]
    assert legend == [*names, "random", "heuristic", "ceiling"]


def test_a_curve_honours_max_turns_and_says_when_it_is_sampled(dungeon):
    flags = ["--steps", 128, *TINY_FLAGS, "--json"]
    short = json_of(dungeon("train", "dice-duel", "--set", "max_turns=1", "--out", "short", *flags))
    baselines = RunFolder("short").facts()["baselines"]
    assert (short["mean"], baselines["random"]) == pytest.approx((0.5, 0.5))  # nobody escapes in one turn
    assert "best possible with no limit on turns" in baselines
    status, _, errors = dungeon("train", "dice-duel", "--set", "goal=50", "--out", "long", *flags)
    assert status == 0
    assert "sampled from 8 episodes, not exact" in errors
    assert ", sampled" in dungeon_agents.plot("long", "long.svg").read_text()


def test_metrics_that_a_spreadsheet_has_saved_read_the_same(tile_run, tmp_path):
    run = shutil.copytree(tile_run, tmp_path / "run")
    text = (run / "metrics.csv").read_text().replace(",", ";").replace(".", ",")
    (run / "metrics.csv").write_text(f"{text};;;\n", encoding="utf-8-sig", newline="\r\n")
    assert RunFolder(run).metrics() == RunFolder(tile_run).metrics()


def test_a_model_from_a_run_heeds_its_seed_and_target_kl(tile_run):
    def trained(seed, target_kl=None):
        model = dungeon_agents.to_sb3(tile_run)
        model.set_random_seed(seed)
        model.target_kl = target_kl
        steps_before = next(iter(model.policy.optimizer.state.values()))["step"].item()
        model.learn(2048)
        steps = next(iter(model.policy.optimizer.state.values()))["step"].item() - steps_before
        return steps, model.policy.parameters_to_vector().tolist()

    assert trained(1) == trained(1) != trained(2)
    assert (trained(1)[0], trained(1, target_kl=1e-7)[0]) == (8, 1)


def test_an_update_asks_nothing_of_torch_that_apples_gpus_lack(tile_run, monkeypatch):
    """They have no float64, and no foreach kernels."""
    model = dungeon_agents.to_sb3(tile_run)
    monkeypatch.setattr("torch.nn.utils.clip_grad._has_foreach_support", lambda *_: False)
    monkeypatch.setattr("torch.nn.utils.clip_grad._device_has_foreach_support", lambda *_: False)
    assert np.float64 not in [column.dtype for column in model.learn(2048)._rollout]


def test_a_model_trained_on_normalised_observations_needs_its_statistics(dungeon, tmp_path):
    from stable_baselines3.common.vec_env import VecNormalize

    (tmp_path / "models").mkdir()
    for name, normalised in (("rewards", False), ("mine", True)):
        env = VecNormalize(dungeon_agents.make_sb3_vec_env(DICE, 8, seed=0, goal=3), norm_obs=normalised)
        model = MaskablePPO("MlpPolicy", env, n_steps=16, seed=0).learn(128)
        model.save(f"models/{name}.zip")
        env.save("models/statistics.pkl")
    rules = {"against": "random", "goal": 3, "episodes": 200}
    expected = dungeon_agents.evaluate(DICE, dungeon_agents.from_sb3(model), **rules).mean
    assert dungeon_agents.evaluate(DICE, "sb3:models/mine.zip+models/statistics.pkl", **rules).mean == expected
    assert dungeon_agents.evaluate(DICE, "sb3:models/rewards.zip", **rules).episodes == 200
    for bare in ("sb3:models/mine.zip", dungeon_agents.from_sb3(MaskablePPO.load("models/mine.zip"))):
        with pytest.raises(ValueError, match="trained on normalised observations"):
            dungeon_agents.evaluate(DICE, bare, **rules)

    # In a config the paths start from its folder, and the run keeps copies.
    config = 'game = "dungeon-dice"\nsteps = 128\nrules.goal = 3\nopponents = "sb3:mine.zip+statistics.pkl"'
    (tmp_path / "models/c.toml").write_text(config)
    assert dungeon("train", "models/c.toml", "--out", "run", "--allow-code", *TINY_FLAGS)[0] == 0
    shutil.rmtree("models")
    assert dungeon("train", "run", "--resume", "--steps", 256, "--allow-code")[0] == 0
