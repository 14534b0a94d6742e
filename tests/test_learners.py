"""Any learner gets all that the trainer offers, and a faulty one is told what is wrong."""

import collections
import csv
import functools
import json
import shutil
import signal
import sys

import gymnasium as gym
import numpy as np
import pig  # noqa: F401 (registers the game)
import pytest
import torch
from helpers import DATA, DICE, ROOT, SMALL_SET, TILES, json_of, make_vec
from own_learners import Convolutions, Forgetful, Mine, Preferences
from safetensors.numpy import load_file
from sb3_contrib.common.maskable.distributions import MaskableCategoricalDistribution
from stable_baselines3.common.utils import LinearSchedule
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import dungeon_agents
from dungeon_agents._learners.dqn.learner import QNetwork, ReplayBuffer, Transitions, double_q_targets
from dungeon_agents._learners.dqn.settings import DQNSettings
from dungeon_agents._learners.ppo.conv_policy import ConvPolicy
from dungeon_agents._learners.ppo.distribution import LeanDistribution
from dungeon_agents._learners.ppo.learner import PPO
from dungeon_agents._learners.ppo.settings import PPOSettings
from dungeon_agents._learners.pqn import learner as pqn
from dungeon_agents._training.config.reading import resolve
from dungeon_agents._training.run_folder.learner_state import put_together, take_apart

QUICK = {"goal": 2, "times": 4, "num_envs": 8}
QUICK_FLAGS = ["--steps", 256, "--quiet", *(f"--set={key}={value}" for key, value in QUICK.items())]
SMALL = {
    "ppo": {"n_steps": 4, "batch_size": 16, "policy_kwargs.net_arch": [8]},
    "dqn": {"batch_size": 16, "layers": [8], "buffer_size": 200, "n_step": 2},
    "pqn": {"rollout_steps": 4, "batch_size": 16, "layers": [8]},
    "move-ppo": {"rollout_steps": 4, "batch_size": 16, "layers": [8]},
    Mine: {},
}


def train(out, learner=Mine, config="dice-duel", steps=256, set=(), **options):
    settings = QUICK | SMALL.get(learner, {}) | dict(set)
    return dungeon_agents.train(config, out, steps=steps, learner=learner, set=settings, quiet=True, **options)


def weights(folder):
    return {name: array.tolist() for name, array in load_file(folder / "policy.safetensors").items()}


def metrics(folder):
    return [row | {"seconds": ""} for row in csv.DictReader((folder / "metrics.csv").read_text().splitlines())]


class Stop(OSError):
    """Of a kind that the trainer would otherwise take for a full disk."""


def stop_at(steps):
    def callback(row):
        if row["steps"] >= steps:
            raise Stop

    return callback


def test_a_learners_numbers_reach_the_curve_and_its_folder_is_a_player(tmp_path):
    rows = []
    result = train(tmp_path, callback=rows.append)
    assert [(row["steps"], row.get("progress")) for row in rows] == [
        (0, None),
        *((64 * n, n / 4 - 1 / 8) for n in (1, 2, 3, 4)),
    ]
    assert [row["learner_mean"] for row in metrics(tmp_path)[1:]] == [str(row["learner_mean"]) for row in rows[1:]]
    assert len(EventAccumulator(str(tmp_path / "tensorboard")).Reload().Scalars("train/progress")) == 4
    player = dungeon_agents.load(tmp_path, DICE, learner=Mine)
    assert (
        dungeon_agents.evaluate(DICE, player, "heuristic", exact=True, goal=2).mean == result.mean == rows[-1]["mean"]
    )


def test_the_env_is_a_seeded_vector_env_in_same_step_mode(tmp_path):
    seen = []

    class Watching(Mine):
        def __init__(self, env, seed, device):
            super().__init__(gym.wrappers.vector.ClipReward(env, -1, 1), seed, device, steps=40)
            seen.extend([env.metadata["autoreset_mode"], env.num_envs, seed, device])
            self.space, self.step = env.single_observation_space, env.step
            env.step = self.checked_step

        def checked_step(self, actions):
            observations, *rest, info = self.step(actions)
            assert all(one in self.space for one in (*observations, *info.get("final_obs", ())) if one is not None)
            seen.extend(info.keys() & {"final_obs"})
            return observations, *rest, info

    dungeon_agents.train(
        "dice-duel", tmp_path, steps=1, seed=7, learner=Watching, set=["goal=2", "encoding=one-hot"], quiet=True
    )
    assert seen[:5] == [gym.vector.AutoresetMode.SAME_STEP, 8, 7, "cpu", "final_obs"]


@pytest.mark.parametrize("learner", SMALL)
def test_a_stopped_run_with_self_play_resumes_bit_for_bit(learner, tmp_path):
    settings = {"share": 0.7, "every": 1, "pool": 2, "opponents": ["random"]}
    settings |= {} if learner == "move-ppo" else {"encoding": "one-hot"}
    before = np.random.get_state()[1].tolist(), torch.get_rng_state().tolist()  # noqa: NPY002
    train(tmp_path / "whole", learner, steps=1024, set=settings)
    assert before == (np.random.get_state()[1].tolist(), torch.get_rng_state().tolist())  # noqa: NPY002
    with pytest.raises(Stop):
        train(tmp_path / "broken", learner, steps=1024, set=settings, callback=stop_at(500))
    dungeon_agents.train(tmp_path / "broken", resume=True, allow_code=True, quiet=True)
    assert weights(tmp_path / "broken") == weights(tmp_path / "whole")
    assert metrics(tmp_path / "broken") == metrics(tmp_path / "whole")

    of_ppo = {"explained_variance", "value_loss", "approx_kl", "clip_fraction"}
    logged = {"dqn": {"explained_variance", "value_loss"}, "pqn": {"value_loss", "mean_q"}, Mine: {"progress"}}
    assert logged.get(learner, of_ppo) <= metrics(tmp_path / "whole")[-1].keys()


def test_a_learner_without_a_state_dict_trains_but_is_not_resumed(tmp_path):
    train(tmp_path, Forgetful)
    trained = weights(tmp_path)
    with pytest.raises(ValueError, match="its learner has no state_dict"):
        train(tmp_path, Forgetful, steps=512, resume=True)
    assert weights(tmp_path) == trained


def stored_and_read(state):
    arrays = {}
    return put_together(json.loads(json.dumps(take_apart(state, arrays, "state"))), arrays)


@pytest.mark.parametrize(
    "state",
    [
        {0: (torch.ones(2), None), "a": [np.float32(2), np.zeros((0, 3), bool), 2**100, "text"]},
        torch.nn.Linear(1, 1).bfloat16().state_dict(),
        collections.deque([Transitions(*range(7))], 5),
        [collections.defaultdict(float, {(1, 2): 0.5}), collections.Counter("aab")],
    ],
)
def test_a_state_comes_back_in_its_own_types(state):
    assert repr(stored_and_read(state)) == repr(state)


def test_optax_goes_on_from_its_stored_state():
    import jax
    import optax

    adam, gradients = optax.adam(0.1), {"w": jax.numpy.arange(3.0)}
    state = adam.update(gradients, adam.init(gradients))[1]
    assert repr(adam.update(gradients, stored_and_read(state))) == repr(adam.update(gradients, state))


@pytest.mark.parametrize(
    "part",
    [object(), collections.namedtuple("Local", "a")(1), collections.defaultdict(lambda: 0), signal.SIGINT, range(3)],
)
def test_a_state_that_would_come_back_as_another_type_is_refused(part):
    with pytest.raises(ValueError, match=r"(?s)state\['a'\]\[0\] is .* Nothing is pickled"):
        take_apart({"a": [part]}, {}, "state")


def test_a_checkpoint_cannot_import_or_call_what_it_names():
    for name in ("this:s", "os:system"):
        with pytest.raises(ValueError, match="no such class is loaded"):
            put_together({"named tuple": [[], name, []]}, {})
    assert "this" not in sys.modules


class Resetting(Mine):
    def __init__(self, env, seed, device):
        env.reset()
        super().__init__(env, seed, device)

    def update(self, progress):
        logged = super().update(progress)
        self.observations, self.info = self.env.reset()
        return logged


class ResettingLate(Mine):
    def __init__(self, env, seed, device):
        self.env, self.rate, self.steps, self.preferences = env, 0.1, 4, np.zeros(67)

    def update(self, progress):
        self.observations, self.info = self.env.reset()
        return super().update(progress)


@pytest.mark.parametrize("learner", [Resetting, ResettingLate])
def test_a_learner_that_resets_again_resumes_bit_for_bit(learner, tmp_path):
    train(tmp_path / "whole", learner)
    with pytest.raises(Stop):
        train(tmp_path / "broken", learner, callback=stop_at(100))
    train(tmp_path / "broken", learner, resume=True)
    assert weights(tmp_path / "broken") == weights(tmp_path / "whole")


class Scaled:
    def __init__(self, factor):
        self.factor = factor

    def __call__(self, observations):
        observations *= self.factor
        return observations


@pytest.mark.parametrize(
    ("setting", "make"),
    [
        ("learning_rate", lambda size: LinearSchedule(size, 0, 1)),
        ("clip_range", lambda size: lambda left: size * left),
        ("encoding", Scaled),
        ("policy_kwargs.activation_fn", lambda size: functools.partial(torch.nn.LeakyReLU, size)),
    ],
)
def test_a_run_resumes_only_with_the_objects_that_it_began_with(setting, make, tmp_path):
    train(tmp_path, "ppo", steps=64, set={setting: make(1e-4)})
    with pytest.raises(ValueError, match="is not the function or object that the run began with"):
        train(tmp_path, "ppo", steps=128, set={setting: make(1e-1)}, resume=True)
    assert train(tmp_path, "ppo", steps=128, set={setting: make(1e-4)}, resume=True).steps == 128


def test_any_activation_of_torch_is_stored_as_a_name_that_loads(tmp_path):
    train(tmp_path, "ppo", steps=64, set={"policy_kwargs.activation_fn": torch.nn.PReLU})
    assert "PReLU" in repr(dungeon_agents.load(tmp_path, DICE).inner.policy)
    elsewhere = resolve("dice-duel", {"learner": "ppo", "policy_kwargs.features_extractor_kwargs.a": torch.nn.Tanh})
    assert elsewhere.learners_code() == ["torch.nn.modules.activation:Tanh"]


def test_ppo_takes_a_game_that_is_cut_off_as_ended():
    env = make_vec("dice", 8, max_turns=2, autoreset_mode="same_step")
    learner = PPO(env, 0, "cpu", **PPOSettings(batch_size=32).model_dump(exclude_none=True))
    learner.update(0)
    buffer = learner._model.rollout_buffer
    assert buffer.episode_starts[1:].any()
    assert not buffer.rewards.any()  # nobody escapes in one turn


def test_a_hyperparameter_arrives_in_the_type_of_its_default(tmp_path):
    given = {}

    class Typed(Mine):
        def __init__(self, env, seed, device, anneal=True, clip=False, size=1, layers=(1,), bonus=0.1, **others):
            given.update(others, anneal=anneal, clip=clip, size=size, layers=layers, bonus=bonus)
            super().__init__(env, seed, device, **others)

    written = {"rate": "1e-3", "anneal": "false", "clip": "Yes", "size": "1e3", "layers": [2, 3], "bonus": "auto"}
    train(tmp_path, Typed, steps=1, set=written)
    meant = {"rate": 1e-3, "anneal": False, "clip": True, "size": 1000, "layers": (2, 3), "bonus": "auto"}
    assert repr(given) == repr(meant)


def test_a_logged_nan_is_blamed_on_the_learning_rate_only_if_training_has_diverged(tmp_path):
    with pytest.raises(RuntimeError, match="A mean of nothing is NaN") as caught:
        train(tmp_path / "logged", logging(np.nan))
    assert "learning rate" not in str(caught.value)
    with pytest.raises(RuntimeError, match="A lower learning rate"):
        train(tmp_path / "diverged", "ppo", set={"learning_rate": 1e30})


@pytest.mark.parametrize(
    "command",
    [
        f"evaluate {DICE} run --against random --rule goal=2",
        f"evaluate {DICE} random --against run/best.safetensors --rule goal=2",
        f"analyse {DICE} run --against random --rule goal=2",
        f"tournament {DICE} run random --episodes 2 --rule goal=2",
        f"play {DICE} --against run --rule goal=2",
        "train run --resume --steps 300",
        "train dice-duel --steps 1 --set opponents=run --set goal=2 --set envs=4 --set times=1",
        pytest.param("sweep run --seeds 1 --steps 64", marks=pytest.mark.slow),
    ],
)
def test_every_command_asks_before_it_imports_a_runs_learner(command, dungeon, tmp_path, monkeypatch):
    (tmp_path / "far_learner.py").write_text((ROOT / "tests" / "own_learners.py").read_text())
    assert dungeon("train", "dice-duel", "--learner", "far_learner:Mine", "--out", "run", *QUICK_FLAGS)[0] == 0
    del sys.modules["far_learner"]
    monkeypatch.setattr("builtins.input", lambda _: "quit")
    status, _, errors = dungeon(*command.split())
    assert status == 2
    assert "--allow-code" in errors
    assert dungeon("plot", "run")[0] == 0
    assert "far_learner" not in sys.modules
    assert dungeon(*command.split(), "--allow-code")[0] == 0
    del sys.modules["far_learner"]


def changed(**methods):
    return type("Faulty", (Mine,), methods)


def logging(value):
    return changed(update=lambda self, progress: Mine.update(self, progress) | {"loss": value})


@pytest.mark.parametrize(
    ("learner", "words"),
    [
        (changed(update=None), r"lacks update\(self, progress\)"),
        (type("Half", (Forgetful,), {"state_dict": Mine.state_dict}), "both state_dict and load_state_dict"),
        (changed(make_player=lambda self, *_: None), "needs @classmethod"),
        (changed(make_player=classmethod(lambda *_, **__: "me")), "which is not a player"),
        (changed(weights=lambda self: [1]), "must return a dict from names to arrays"),
        (changed(weights=lambda self: {"preferences": "many"}), "not an array of numbers"),
        (changed(weights=lambda self: {"preferences": self.preferences + (np.nan if self.env.steps else 0)}), "is NaN"),
        (changed(update=lambda self, progress: {}), "without a step of its env"),
        (changed(update=lambda self, progress: self.env.step(np.full(8, 66))), "action 66 is illegal"),
        (logging(torch.tensor(torch.nan)), 'logged NaN as "loss"'),
        (logging(np.ones(2)), "which is not one number"),
        (lambda env, seed, device: None, "is not a class"),
    ],
)
def test_a_faulty_learner_is_stopped_with_the_cause(learner, words, tmp_path):
    with pytest.raises((ValueError, RuntimeError), match=words):
        train(tmp_path, learner)


def test_an_error_in_a_learner_shows_its_line(dungeon, tmp_path):
    code = "from own_learners import Mine\nclass Broken(Mine):\n    def update(self, progress):\n        return 1 / 0\n"
    (tmp_path / "broken_learner.py").write_text(code)
    status, _, errors = dungeon("train", "dice-duel", "--learner", "broken_learner:Broken", *QUICK_FLAGS)
    assert status == 1
    assert 'broken_learner.py", line 4' in errors
    assert "fault in dungeon-envs" not in errors


def test_typed_hyperparameters_arrive_as_what_they_spell(dungeon):
    given = {}

    def start(self, env, seed, device, steps=1, **others):
        given.update(others, steps=steps)
        Mine.__init__(self, env, seed, device)

    typed = [
        "hyperparameters.steps=1e1",
        "a=2e-3",
        "b=True",
        "c=[1, 2]",
        "d=adam",
        'e="3"',
        "f=none",
        "g.h=1",
        "i={j = 2}",
    ]
    dungeon_agents.train(
        "dice-duel", "run", steps=1, learner=changed(__init__=start), set=[*typed, "goal=1"], quiet=True
    )
    expected = {
        "a": 2e-3,
        "b": True,
        "c": [1, 2],
        "d": "adam",
        "e": "3",
        "f": None,
        "g": {"h": 1},
        "i": {"j": 2},
        "steps": 10,
    }
    assert repr(given) == repr(expected)


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--learner ppo --set ppo.epochs=2", "is a section of move-ppo"),
        ("--learner dqn --set n_epochs=2", "is a setting of the learner ppo, but this run's learner is dqn"),
        ("--set n_epochs=2", "is a setting of the learner ppo"),
        ("--set hyperparameters.n_steps=1", 'hyperparameters of move-ppo: unknown key "n_steps"'),
        ("--set encoding=one-hot", "does not apply to move-ppo"),
        ("--learner ppo --set n_epoch=2", 'Did you mean "n_epochs"'),
        ("--learner ppo --set n_timesteps=1e6", "the budget is steps"),
        ("--learner ppo --set hyperparameters.n_timesteps=1e6", "the budget is steps"),
        ("--learner dqn --set learning_starts=9", "learn from their first steps"),
        ("--learner ppo --set num_envs=3 --set n_steps=3 --set batch_size=4", "leaves one row in the last minibatch"),
        ("--learner ppo --set gamma=2", "gamma: must be a number from 0 to 1"),
        ("--learner ppo --set policy_kwargs.wings=2", "wings"),
        ("--learner ppo --set encoding=planes", 'no encoding "planes"'),
        ("--learner own_learners:Mine --set rat=1", 'Did you mean "rate"'),
        ("--learner nowhere:Mine", "cannot be imported"),
        ("--learner own_learners.py", "module:Class"),
        ("--learner dqn --set init=pretrained --set challenge_cards=3", "init: pretrained"),
        ("--set init=heuristic", "has no weights"),
    ],
)
def test_a_setting_that_does_not_fit_the_learner_is_refused(flags, words, dungeon, tmp_path):
    status, _, errors = dungeon("train", "dice-duel", "--steps", 1, "--out", "run", *flags.split())
    assert status == 2
    assert words in errors
    assert not (tmp_path / "run").exists()


def test_another_learner_sets_the_configs_own_tables_aside(caplog):
    config = resolve("dice-duel", {"learner": "ppo", "gamma": "0.5"})
    assert (config.hyperparameters["gamma"], config.num_envs) == (0.5, None)
    assert "set aside" in caplog.text
    back = resolve(config.stored() | {"encoding": "moves"}, {"learner": "move-ppo", "gamma": 0.25, "num_envs": 3})
    assert (back.hyperparameters["gamma"], back.num_envs, back.encoding) == (0.25, 3, "raw")
    for_any_learner = {"game": DICE, "steps": 1, "num_envs": 3, "hyperparameters": {"gamma": 0.25}}
    config = resolve(for_any_learner, {"learner": "dqn"})
    assert (config.hyperparameters["gamma"], config.num_envs) == (0.25, 3)


@pytest.mark.parametrize("learner", SMALL)
def test_a_warm_start_begins_with_the_earlier_weights(learner, tmp_path):
    first = train(tmp_path / "first", learner)
    train(tmp_path / "second", learner, set={"init": tmp_path / "first"}, seed=1)
    assert float(metrics(tmp_path / "second")[0]["mean"]) == first.mean != float(metrics(tmp_path / "first")[0]["mean"])
    shutil.rmtree(tmp_path / "first")
    assert dungeon_agents.train(tmp_path / "second", resume=True, steps=300, allow_code=True, quiet=True).steps >= 300


def test_a_warm_start_from_pretrained_needs_its_shape(tmp_path):
    settings = {"init": "pretrained", "times": 1, "envs": 4}
    dungeon_agents.train("dice-solo", tmp_path / "run", steps=1, set=settings, quiet=True)
    assert float(metrics(tmp_path / "run")[0]["mean"]) == pytest.approx(8.3068, abs=1e-4)
    with pytest.raises(ValueError, match="is shaped"):
        dungeon_agents.train("dice-solo", tmp_path / "other", steps=1, set=settings | {"layers": [8]}, quiet=True)


def test_player_objects_are_opponents_and_must_be_passed_again_to_resume(tmp_path):
    class Counting(Preferences):
        asked = 0

        def act(self, observations, masks):
            self.asked += len(masks)
            return super().act(observations, masks)

    rival = Counting(np.arange(67))
    train(tmp_path, "move-ppo", opponents=[rival, "random"])
    with pytest.raises(ValueError, match=r"Counting.* Pass it again"):
        dungeon_agents.train(tmp_path, resume=True, steps=512)
    asked = rival.asked
    dungeon_agents.train(tmp_path, resume=True, steps=512, opponents=[rival, "random"], quiet=True)
    assert 0 < asked < rival.asked


def test_a_player_that_acts_at_random_gets_a_sampled_curve(tmp_path, caplog):
    class Moody:
        act = staticmethod(dungeon_agents.load("random", DICE, seed=0).act)

    assert not train(tmp_path, changed(make_player=classmethod(lambda *_: Moody()))).exact
    assert "answers inconsistently" in caplog.text


def test_ppo_takes_a_users_feature_extractor_and_schedule(tmp_path):
    remaining, network = [], {"features_extractor_class": Convolutions, "activation_fn": torch.nn.Tanh, "net_arch": []}
    settings = {"encoding": "planes", "tile_set": SMALL_SET, "policy_kwargs": network, "times": 1}
    settings |= {"num_envs": 4, "batch_size": 16, "learning_rate": lambda left: remaining.append(left) or 1e-3}
    result = dungeon_agents.train("tiles-solo", tmp_path, steps=256, learner="ppo", set=settings, quiet=True)
    assert remaining[-3:] == [0.75, 0.5, 0.25]
    with pytest.raises(ValueError, match=r"own_learners:Convolutions.*allow_code=True"):
        dungeon_agents.load(tmp_path, TILES)
    again = dungeon_agents.evaluate(TILES, tmp_path, allow_code=True, tile_set=SMALL_SET, exact=True)
    assert again.mean == pytest.approx(result.mean)


@pytest.mark.parametrize("gated", [False, True])
def test_conv_policy_reads_a_spaces_actions_from_around_that_space(gated):
    planes, rows, columns, turns = 5, 3, 4, 4
    spaces = gym.spaces.Box(0, 1, (planes, rows, columns)), gym.spaces.Discrete(rows * columns * turns)
    torch.manual_seed(0)
    policy = ConvPolicy(*spaces, lambda _: 0, convolutions=[8], gated=gated, net_arch={"pi": [8], "vf": [8]})
    boards = torch.zeros(2, planes, rows, columns)
    boards[1, :, 0, 3] = 1
    logits = policy.action_net(policy.mlp_extractor.forward_actor(policy.extract_features(boards)))
    changed = (logits[0] != logits[1]).reshape(rows * columns, turns).any(dim=1)
    assert changed.nonzero().flatten().tolist() == [2, 3, 6, 7]


def test_conv_policy_trains_on_planes_alone_and_its_run_loads(tmp_path):
    settings = {"policy": "ConvPolicy", "tile_set": SMALL_SET, "times": 1, "num_envs": 4, "batch_size": 16}
    settings["evaluation.exact"] = True
    options = {"steps": 128, "learner": "ppo", "quiet": True}
    with pytest.raises(ValueError, match='set encoding to "planes"'):
        dungeon_agents.train("tiles-solo", tmp_path / "raw", set=settings, **options)
    settings |= {"encoding": "planes", "policy_kwargs": {"gated": "true", "convolutions": "6"}}
    result = dungeon_agents.train("tiles-solo", tmp_path / "run", set=settings, **options)
    assert load_file(tmp_path / "run" / "policy.safetensors")["features_extractor.layers.0.bias"].shape == (12,)
    again = dungeon_agents.evaluate(TILES, tmp_path / "run", tile_set=SMALL_SET, exact=True)
    assert again.mean == pytest.approx(result.mean)


def test_a_run_of_ppo_samples_on_request_and_opens_as_a_model(tmp_path):
    train(tmp_path, "ppo")
    observations, info = make_vec("dice", 4, goal=2).reset(seed=0)
    players = (
        dungeon_agents.load(tmp_path, DICE, sample=True),
        dungeon_agents.from_sb3(dungeon_agents.to_sb3(tmp_path), sample=True),
    )
    for method in ("probabilities", "values"):
        ours, theirs = (getattr(player, method)(observations, info["action_mask"]) for player in players)
        assert ours == pytest.approx(theirs)
    with pytest.raises(ValueError, match="was trained on observations shaped"):
        dungeon_agents.evaluate(DICE, tmp_path)


def test_dqns_target_is_the_slow_networks_value_of_the_fast_ones_best_legal_action():
    def network(*values):
        made = QNetwork(gym.spaces.Box(0, 1, (1,)), gym.spaces.Discrete(3), ())
        made.load_arrays(
            {"value.weight": [[0.0]], "value.bias": [0.0], "advantages.weight": [[0.0]] * 3, "advantages.bias": values}
        )
        return made

    legal, ones = torch.tensor([[0.0, 1, 1], [0, 0, 1]]), torch.ones(2)
    batch = Transitions(None, None, None, ones, discounts=ones / 2, next_observations=ones[:, None], next_legal=legal)
    targets = double_q_targets(network(9.0, 2.0, 1.0), network(100.0, 10.0, 50.0), batch)
    assert targets.tolist() == [1 + (10 - 30) / 2, 1 + (50 - 50) / 2]  # an advantage counts from the mean legal one


def test_pqns_targets_mix_later_steps_and_stop_at_the_end_of_a_game():
    rewards, ended, next_values = np.array([[1.0, 2, 4, 8], [0, 1, 0, 0], [10, 999, 20, 40]])[..., None]
    targets = pqn.lambda_returns(pqn.Rollout(None, rewards, ended != 0, next_values), gamma=0.5, td_lambda=0.25)
    last = 8 + 40 / 2
    assert targets[:, 0].tolist() == [1 + (0.75 * 10 + 0.25 * 2) / 2, 2, 4 + (0.75 * 20 + 0.25 * last) / 2, last]


def test_pqn_takes_and_values_only_legal_actions():
    network = pqn.QNetwork(gym.spaces.Box(0, 1, (1,)), gym.spaces.Discrete(3), ())
    weights = {"value.weight": [[0.0]], "value.bias": [1.0], "advantages.weight": [[0.0]] * 3}
    network.load_arrays(weights | {"advantages.bias": [9.0, -2.0, -3.0]})
    actions, values = network.best(np.zeros((2, 1), np.float32), np.array([[0, 1, 1], [0, 0, 1]]))
    assert actions.tolist() == [1, 2]
    assert values.tolist() == [-1, -2]


def test_ppos_lean_distribution_is_sb3s_own():
    logits, masks = torch.randn(6, 9, generator=torch.Generator().manual_seed(0)), np.tri(6, 9, 1, dtype=bool)
    results = []
    for kind in (MaskableCategoricalDistribution, LeanDistribution):
        made = kind(9).proba_distribution(own := logits.clone().requires_grad_())
        made.apply_masking(masks)
        figures = torch.stack([made.log_prob(torch.arange(6)), made.entropy()])
        results.append([figures, made.mode(), made.distribution.probs, torch.autograd.grad(figures.sum(), own)[0]])
    torch.testing.assert_close(*results)
    many = LeanDistribution(9).proba_distribution(logits[2].repeat(20_000, 1))
    many.apply_masking(masks[[2] * 20_000])
    torch.manual_seed(0)
    shares = many.sample().bincount(minlength=9) / 20_000
    assert (shares[4:].sum(), shares.tolist()) == (0, pytest.approx(results[0][2][2].tolist(), abs=0.015))


def test_dqns_replay_sums_rewards_up_to_the_end_of_a_game_and_never_across_the_ring():
    buffer = ReplayBuffer(make_vec("dice", 1), DQNSettings(buffer_size=4, n_step=2, gamma=0.5, batch_size=50))
    for step in range(6):
        buffer.add(observations=step, rewards=step, ended=step == 3)
    batch = buffer.sample(np.random.default_rng(0))
    rows = zip(batch.observations[:, 0], batch.rewards, batch.discounts, batch.next_observations[:, 0], strict=True)
    assert set(rows) == {(2, 2 + 3 / 2, 0, 4), (3, 3, 0, 5)}


@pytest.mark.slow
@pytest.mark.parametrize("learner", ["ppo", "dqn", "pqn"])
def test_a_general_learner_learns_a_game_from_outside(learner, tmp_path):
    config = {"game": "pig", "rules": {"players": 1}, "evaluation": {"times": 1}, "learner": learner, "steps": 100_000}
    result = dungeon_agents.train(config, tmp_path, quiet=True)
    assert result.interval[1] < dungeon_agents.evaluate("pig", "random").interval[0]


@pytest.mark.slow
def test_a_sweep_covers_a_learners_own_hyperparameters_and_is_plotted_with_bands(dungeon, tmp_path):
    flags = ["--learner", "own_learners:Forgetful", "--grid", "rate=1,-1", "--seeds", 2, "--out", "s", "--json"]
    report = json_of(dungeon("sweep", "dice-duel", *flags, *(flag for flag in QUICK_FLAGS if flag != "--quiet")))
    liked, disliked = (np.array(weights(tmp_path / f"s/rate={rate},seed=0")["preferences"]) for rate in (1, -1))
    assert len(report["rows"]) == 2
    assert liked.any()
    assert liked.tolist() == (-disliked).tolist()

    (tmp_path / "s/rate=1,seed=1/result.json").unlink()  # as if it had been killed
    again = json_of(dungeon("sweep", "dice-duel", *flags, *(flag for flag in QUICK_FLAGS if flag != "--quiet")))
    assert (again["ran"], again["rows"]) == (1, report["rows"])

    assert dungeon("plot", "s", "--regret", "--x", "seconds", "--out", "s.svg")[0] == 0
    picture = (tmp_path / "s.svg").read_text()
    assert all(words in picture for words in ("s: rate=-1 (2 seeds)", "goal=2", "gap to the best possible", "seconds"))
    assert "mathdefault" not in picture  # the source of a formula, as a label of the log axis


def test_a_sweep_of_a_class_that_no_worker_can_import_runs_one_trial_at_a_time(caplog, tmp_path):
    local = type("Local", (Mine,), {"__module__": "__main__"})
    report = dungeon_agents.sweep("dice-duel", tmp_path, learner=local, seeds=2, workers=2, steps=256, set=QUICK)
    assert report["ran"] == 2
    assert "one at a time" in caplog.text
    assert "top of a module" in caplog.text
    with pytest.raises(ValueError, match=r"cannot run on a cluster.*top of a module"):
        dungeon_agents.sweep("dice-duel", tmp_path / "cluster", learner=local, ray="local", steps=256, set=QUICK)


@pytest.mark.parametrize("sample", ["run-v2", "run-v3"])
def test_run_folders_of_later_versions_open_and_resume(tmp_path, sample):
    run = shutil.copytree(DATA / sample, tmp_path / "run")
    stored = json.loads((run / "result.json").read_text())
    assert dungeon_agents.evaluate(DICE, run, "heuristic", exact=True, goal=2).mean == pytest.approx(stored["mean"])
    assert dungeon_agents.train(run, resume=True, steps=2 * stored["steps"], quiet=True).steps == 2 * stored["steps"]
