"""A result says what made it: its settings, its code, and what it used beside its env."""

import importlib
import json
import sys
import types
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from helpers import DICE, json_of
from own_learners import Mine

import dungeon_agents
from dungeon_agents import suite
from dungeon_agents._common.sources import digest_of
from dungeon_agents._suite.results import RESULT_FILE, Result, find_results, reference_results, write_results
from dungeon_agents._suite.running import _overrides
from dungeon_agents._training.config.tasks import all_tasks
from dungeon_agents._training.run_folder.answers import play_alike
from dungeon_agents._training.run_folder.folder import RunFolder
from dungeon_envs import dungeon_dice_v0

pytestmark = pytest.mark.slow

EDITABLE = """
import numpy as np
from sizes import STEPS_AN_UPDATE

class Editable:
    num_envs = 2**16

    def __init__(self, env, seed, device, width=3):
        self.env, self.table, self.info = env, np.zeros(width), env.reset()[1]

    def update(self, progress):
        for _ in range(STEPS_AN_UPDATE):
            self.info = self.env.step(self.info["action_mask"].argmax(axis=1))[-1]

    def weights(self):
        return {"table": self.table}

    state_dict = weights

    def load_state_dict(self, state):
        self.table = state["table"]

    @classmethod
    def make_player(cls, weights, observation_space, action_space, width=3):
        weights["table"].reshape(width)
        return Last()

class Last:
    def act(self, observations, masks):
        return (masks * np.arange(1, masks.shape[1] + 1)).argmax(axis=1)
"""
QUICK = {"evaluation.times": 1, "num_envs": 8}


@pytest.fixture
def edit(tmp_path, monkeypatch):
    """Writes the module `editable`, with some text replaced, as a new process would then find it."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")

    def forget():
        for name in ("editable", "sizes"):
            sys.modules.pop(name, None)

    def write(old="", new=""):
        (tmp_path / "editable.py").write_text(EDITABLE.replace(old, new))
        (tmp_path / "sizes.py").write_text("STEPS_AN_UPDATE = 2".replace(old, new))
        forget()
        importlib.invalidate_caches()
        importlib.import_module("editable")

    write()
    yield write
    forget()


def test_a_digest_follows_the_code_and_the_users_modules_but_not_the_comments(edit, monkeypatch):
    first = digest_of(["editable"])
    edit("class Last:", "# the last legal action\n\n\nclass Last:")
    assert digest_of(["editable"]) == first
    edit("UPDATE = 2", "UPDATE = 3")
    assert digest_of(["editable"]) not in (first, None)
    monkeypatch.setitem(sys.modules, "notebook", types.ModuleType("notebook"))
    assert digest_of(["notebook"]) is None


def test_a_run_keeps_the_defaults_that_it_was_trained_with(edit, tmp_path, caplog):
    def train(steps):
        options = {"learner": "editable:Editable", "set": QUICK, "resume": True, "quiet": True}
        dungeon_agents.train("dice-alone", tmp_path / "run", steps=steps, **options)

    train(32)
    assert RunFolder(tmp_path / "run").facts()["defaults"] == {"hyperparameters.width": 3}
    edit("width=3", "width=4")
    assert dungeon_agents.load(tmp_path / "run", DICE, allow_code=True).inner.act(None, np.array([[1, 1, 0]])) == [1]
    with pytest.raises(ValueError, match=r"default of hyperparameters\.width was 3 and is now 4"):
        train(64)
    edit("reshape(width)", "reshape(5)")
    with pytest.raises(ValueError, match="Its code has changed since"):
        dungeon_agents.load(tmp_path / "run", DICE, allow_code=True)
    edit("UPDATE = 2", "UPDATE = 1")
    train(64)
    assert "code has changed since" in caplog.text
    first, second = RunFolder(tmp_path / "run").facts()["source"].split(" then ")
    assert first != second == digest_of(["editable"])


def test_suite_run_refuses_to_mix_two_versions_of_a_learner(edit, dungeon, tmp_path):
    command = ["suite", "run", "--learner", "editable:Editable", "--name", "mine", "--out", "results", "--json"]
    command += ["--task", "dice-alone", "--set", "times=1", "--seeds"]
    assert json_of(dungeon(*command, 1, "--game-knowledge"))["results"][0]["game_knowledge"]
    (result,) = find_results([tmp_path / "results"])
    assert (result.settings["hyperparameters.width"], result.settings["num_envs"]) == (3, 2**16)
    assert json_of(dungeon(*command, 1))["results"][0]["game_knowledge"]

    for change, words in {
        ("width=3", "width=4"): "another hyperparameters.width",
        ("2**16", "2**15"): "num_envs",
        ("UPDATE = 2", "UPDATE = 4"): "other source code",
    }.items():
        edit(*change)
        status, _, errors = dungeon(*command, 2)
        assert status == 2
        assert words in errors

    trial = RunFolder(tmp_path / "results/mine/dice-alone/seed=0")  # now as an older release left it
    trial.write_facts({key: value for key, value in trial.facts().items() if key not in ("source", "defaults")})
    settings = {name: value for name, value in result.settings.items() if name not in result.defaulted}
    old = {"learner": "mine", "task": "dice-alone", "seed": 0, "settings": settings, "scores": result.scores}
    write_results(trial.path / RESULT_FILE, [Result.read(old)])
    status, _, errors = dungeon(*command, 1)
    assert status == 0
    assert "no digest" in errors


def test_a_name_keeps_the_tuned_line_that_it_began_with():
    task = all_tasks()["dice-alone"]
    given = {"learner": "dqn"}
    (shipped,) = [one for one in reference_results() if (one.learner, one.task, one.seed) == ("dqn", task.name, 0)]
    former = {"encoding": "raw", "hyperparameters.tau": 0.02, "hyperparameters.gradient_steps": 1}
    earlier = shipped.model_copy(update={"settings": shipped.settings | former})
    assert _overrides(task, "dqn", given, [])["encoding"] == "one-hot"
    assert _overrides(task, "dqn", given, [earlier]).keys() == {
        "learner",
        "evaluation.deals",
        "hyperparameters.learning_rate",
    }


class LooksAhead(Mine):
    def update(self, progress):
        position = self.env.position()
        position.play(position.legal_actions()[0])
        return super().update(progress)


class ReturnsOptimal(Mine):
    @classmethod
    def make_player(cls, weights, observation_space, action_space, **hyperparameters):
        return dungeon_agents.load("optimal", DICE)


class Taught(Mine):
    def update(self, progress):
        dungeon_agents.load("heuristic", DICE).act(self.observations, self.info["action_mask"])
        return super().update(progress)


class Encodes(Mine):
    def update(self, progress):
        dungeon_agents.encoding("one-hot", DICE)(self.observations)
        return super().update(progress)


class Planner:
    """It makes `repeats` calls for each decision."""

    def __init__(self, positions=dungeon_dice_v0.positions, repeats=2):
        self.positions, self.repeats = positions, repeats

    def act(self, observations, masks):
        for _ in range(self.repeats):
            self.positions(observations).play(masks.argmax(axis=1))
        return masks.shape[1] - 1 - masks[:, ::-1].argmax(axis=1)


class PlansWhenItPlays(Mine):
    @classmethod
    def make_player(cls, weights, observation_space, action_space, **hyperparameters):
        return Planner()


@pytest.mark.parametrize(
    ("learner", "task", "knows", "calls"),
    [
        (Encodes, "dice-against-optimal", False, None),
        (LooksAhead, "dice-against-optimal", False, 2),
        (ReturnsOptimal, "dice-against-optimal", True, None),
        (Taught, "dice-against-optimal", True, None),
        (PlansWhenItPlays, "dice-self-play-two", False, 0),
    ],
)
def test_what_a_learner_uses_is_seen_and_what_its_opponents_use_is_not(tmp_path, learner, task, knows, calls):
    for steps in (32, 64):
        options = {"steps": steps, "learner": learner, "set": QUICK, "resume": True, "quiet": True}
        report = dungeon_agents.train(task, tmp_path, **options)
    assert (report.game_knowledge, report.get("simulator_calls")) == (knows, calls)
    assert RunFolder(tmp_path).metrics()[-1]["calls_a_decision"] == 2 * (learner is PlansWhenItPlays)


class Uneven(LooksAhead):
    def update(self, progress):
        self.steps = 4 if progress < 0.6 else 7
        return super().update(progress)


@pytest.mark.parametrize(("most_calls", "evaluated"), [(2**27, [0, 96, 152]), (2, [0, 64, 96, 152])])
def test_the_last_policy_within_each_limit_is_scored(tmp_path, most_calls, evaluated):
    settings = QUICK | {"evaluation.at_calls": most_calls}
    dungeon_agents.train("dice-alone", tmp_path, steps=150, learner=Uneven, set=settings, quiet=True)
    assert [row["steps"] for row in RunFolder(tmp_path).metrics()] == evaluated


def test_a_script_earns_its_marks_and_only_its_own_seats_calls_count(tmp_path):
    def stored():
        return json.loads((tmp_path / "mine/dice-self-play-two/seed=0" / RESULT_FILE).read_text())["results"][0]

    run = suite.start("dice-self-play-two", out=tmp_path, settings={"rate": np.float32(0.5), "net": Planner})
    run.score("random")
    assert stored()["uses_simulator"] is False
    assert stored()["game_knowledge"] is False
    assert stored()["settings"]["rate"] == 0.5
    assert stored()["source"] == digest_of([__name__])

    env, planner = run.make_env(4), Planner(run.simulator.positions)
    env.set_opponents(planner)
    observations, info = env.reset()
    for _ in range(10):
        observations, *_, info = env.step(planner.act(observations, info["action_mask"]))
    env.positions().play(info["action_mask"].argmax(axis=1))
    assert run.score(planner).counts
    assert stored()["uses_simulator"] is True
    assert stored()["costs"][-1][1:] == [84, 2]
    assert run.simulator.calls == 84

    run.score(types.SimpleNamespace(act=dungeon_agents.load("optimal", DICE).act))
    assert stored()["game_knowledge"]


def test_a_score_that_takes_too_many_calls_does_not_count(tmp_path, caplog):
    run = suite.start("dice-alone", out=tmp_path)
    assert [run.score(Planner(repeats=repeats)).counts for repeats in (256, 257)] == [True, False]
    assert "257.0 calls a decision" in caplog.text


def test_a_tasks_name_is_a_config_with_its_score(dungeon):
    command = ["dice-self-play-two", "--learner", "own_learners:Mine", "--steps", 64, "--set", "times=1", "--json"]
    trained = json_of(dungeon("train", *command, "--out", "run"))
    (row,) = json_of(dungeon("sweep", *command, "--out", "sweep", "--seeds", 1))["rows"]
    assert trained["regret"] == row["regret"] == all_tasks()["dice-self-play-two"].regret(trained["exploitability"])
    assert RunFolder("run").config().self_play.share == 1


@pytest.mark.parametrize("origin", [None, {"dir_info": {}}, {"vcs_info": {}}])
def test_a_digest_follows_the_users_package_to_any_folder_but_leaves_libraries_out(edit, tmp_path, monkeypatch, origin):
    elsewhere = tmp_path / "elsewhere"
    for package, installed_from in (("my_tools", origin), ("a_library", {})):
        (elsewhere / package).mkdir(parents=True)
        (elsewhere / package / "__init__.py").write_text("")
        (elsewhere / package / "outer.py").write_text("from . import inner")
        (elsewhere / package / "inner.py").write_text("SIZE = 1")
        if installed_from is not None:
            (record := elsewhere / f"{package}-1.dist-info").mkdir()
            (record / "RECORD").write_text(f"{package}/__init__.py,,")
            (record / "direct_url.json").write_text(json.dumps(installed_from))
    monkeypatch.syspath_prepend(elsewhere)
    edit("class Last:", "def later():\n    import my_tools.outer, a_library.outer\n\nclass Last:")

    digests = [digest_of(["editable"])]
    for name in ("a_library/inner.py", "my_tools/inner.py", "my_tools/__init__.py"):
        (elsewhere / name).write_text("SIZE = 2")
        digests.append(digest_of(["editable"]))
    assert digests[0] == digests[1]
    assert len(set(digests)) == 3


def expands(env, observations):
    dungeon_dice_v0.positions(observations).expand()


def copies_the_solution(env, observations):
    dungeon_agents.solve(DICE, goal=2)


def plans_in_a_thread(env, observations):
    with ThreadPoolExecutor(1) as pool:
        pool.submit(expands, env, observations).result()


@pytest.mark.parametrize(
    ("task", "deed", "plans", "knows"),
    [
        ("dice-against-optimal", lambda env, observations: None, False, False),
        ("dice-against-optimal", expands, True, False),
        ("dice-against-optimal", plans_in_a_thread, True, False),
        ("dice-against-optimal", copies_the_solution, False, True),
        ("dice-self-play-two", lambda env, observations: env.set_opponents("optimal"), False, True),
        ("dice-self-play-two", lambda env, observations: env.set_opponents("heuristic"), False, True),
    ],
)
def test_a_script_is_watched_between_its_scores(tmp_path, monkeypatch, task, deed, plans, knows):
    monkeypatch.setattr("dungeon_agents._suite.own_loop.score_of", lambda task, player: 0.25)
    run = suite.start(task, out=tmp_path)
    env = run.make_env(4)
    deed(env, env.reset()[0])
    info = env.reset()[1]
    for _ in range(10):
        info = env.step(info["action_mask"].argmax(axis=1))[-1]
    run.score("random")
    (result,) = find_results([tmp_path])
    assert result.uses_simulator == plans
    assert (result.points()[-1].calls > 0) == plans
    assert result.game_knowledge == knows


def test_two_runs_in_one_script_count_their_own_simulators_calls(tmp_path):
    first, second = (suite.start("dice-alone", seed, out=tmp_path) for seed in (0, 1))
    observations, info = first.make_env(4).reset()
    first.simulator.positions(observations).play(info["action_mask"].argmax(axis=1))
    assert (first.simulator.calls, second.simulator.calls) == (4, 0)


class Gambler:
    """It takes the last legal action with some probability, and else the first."""

    def __init__(self, daring, seed=0):
        self.daring = daring
        self.generator = np.random.default_rng(seed)

    def act(self, observations, masks):
        last = masks.shape[1] - 1 - masks[:, ::-1].argmax(axis=1)
        return np.where(self.generator.random(len(masks)) < self.daring, last, masks.argmax(axis=1))


@pytest.mark.parametrize(("daring", "other"), [(0, 1), (0.5, 1), (0.9, 0.1)])
def test_a_resume_refuses_an_opponent_that_plays_otherwise(tmp_path, daring, other):
    def train(opponent, steps):
        settings = QUICK | {"goal": 2, "exact": False, "episodes": 2}
        options = {"learner": Mine, "opponents": [opponent], "set": settings, "resume": True, "quiet": True}
        return dungeon_agents.train("dice-duel", tmp_path, steps=steps, **options)

    train(Gambler(daring), 32)
    with pytest.raises(ValueError, match="Gambler is not the function or object that the run began with"):
        train(Gambler(other), 64)
    assert train(Gambler(daring, seed=1), 64).steps == 64


@pytest.mark.parametrize("daring", [0.02, 0.2, 0.5])
def test_luck_never_makes_a_player_unlike_itself(daring):
    answers = np.random.default_rng(0).random((2000, 2, 2, 256)) < daring
    assert all(play_alike(then, now) for then, now in answers)
