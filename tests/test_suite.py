"""The benchmark suite: its tasks, its two ways to run, and its report."""

import copy
import csv
import itertools
import json
import re
import types

import numpy as np
import pytest
from helpers import DATA, DICE, TILES, any_legal, json_of, python
from scipy import stats

import dungeon_agents
from dungeon_agents import suite
from dungeon_agents._contracts.registry import LEARNERS, learner_support
from dungeon_agents._evaluation.intervals import interquartile_estimate
from dungeon_agents._suite.flags import doubts, flags
from dungeon_agents._suite.own_loop import score_of
from dungeon_agents._suite.pictures import performance_profile
from dungeon_agents._suite.results import (
    RESULT_FILE,
    Point,
    Result,
    find_results,
    folder_of,
    reference_results,
    write_results,
)
from dungeon_agents._suite.running import _plan, _unscored
from dungeon_agents._suite.summary import entrants, mean_over_tasks, overall_row
from dungeon_agents._suite.tasks import DEALS
from dungeon_agents._training.config.reading import resolve
from dungeon_agents._training.config.tasks import STEPS, all_tasks

pytestmark = pytest.mark.slow

TASKS = all_tasks()
REFERENCES = ("afterstate-td", "dqn", "move-ppo", "ppo", "pqn")


def write_made_up(folder, name, regrets, steps=STEPS, **marks):
    """`regrets` has a list for each task, with a regret for each seed."""
    for task, by_seed in regrets.items():
        for seed, regret in enumerate(by_seed):
            score = TASKS[task].reference + regret * (TASKS[task].random - TASKS[task].reference)
            result = Result.read({"learner": name, "task": task, "seed": seed, "scores": [(steps, score)], **marks})
            write_results(folder_of(folder, name) / task / f"seed={seed}" / RESULT_FILE, [result])


def own_rows(rows):
    return [row for row in rows if not row["is_reference"]]


def test_version_1_of_the_suite_has_not_changed(dungeon):
    def fixed_parts(listed):
        return [task | {"probes": None} for task in listed["tasks"]]

    listed = json_of(dungeon("suite", "list", "--json"))
    assert fixed_parts(listed) == fixed_parts(json.loads((DATA / "suite-v1.json").read_text()))
    assert dungeon("suite", "list")[1].count("best known") == 3


@pytest.mark.parametrize("task", TASKS.values(), ids=TASKS)
def test_random_play_has_a_regret_of_1_and_perfect_play_of_0(task):
    def regret(name):
        player = dungeon_agents.load(name, task.game, seed=0, **task.rules)
        if name == "equilibrium":  # in disguise, so that it is asked, and its solver's tables are not read instead
            player = types.SimpleNamespace(act=player.act, probabilities=player.probabilities)
        return task.regret(score_of(task, player))

    assert regret("random") == pytest.approx(1, abs=1e-8 if task.game == DICE else 0.04)
    assert regret("heuristic") == pytest.approx(task.regret(task.heuristic), abs=1e-8)
    assert all(task.possible[0] <= score <= task.possible[1] for score in (task.random, task.reference))
    if task.best_known is None:
        assert regret("equilibrium" if task.game == DICE else "optimal") == pytest.approx(0, abs=1e-8)
    else:
        assert 0 < regret("pretrained") < 0.05


def test_a_script_is_scored_at_the_steps_that_its_envs_have_made(tmp_path):
    run = suite.start("dice-against-optimal", seed=3, name="my method", out=tmp_path)
    generator, envs = np.random.default_rng(0), [run.make_env(8), run.make_env(num_envs=4)]
    for env in envs:
        info = env.reset()[1]
        for _ in range(50):
            info = env.step(any_legal(info["action_mask"], generator))[-1]
    scored = run.score("heuristic")
    assert scored.counts
    assert (scored.steps, round(scored.score, 4)) == (600, 0.4368)

    envs[0].steps += STEPS
    assert not run.score("optimal").counts
    (row,) = own_rows(suite.report(tmp_path, tmp_path / "report").results)
    assert (row["learner"], row["seeds"], row["regret"]) == ("my method", 1, scored.regret)
    with pytest.raises(ValueError, match="holds a run already"):
        suite.start("dice-against-optimal", seed=3, name="my method", out=tmp_path)


def test_a_start_that_never_scored_blocks_others_only_while_its_process_lives(tmp_path):
    code = f"run = suite.start('dice-alone', out={str(tmp_path)!r}); print('started', flush=True); time.sleep(100)"
    with python(f"import time; from dungeon_agents import suite; {code}") as other:
        try:
            assert other.stdout.readline() == "started\n"
            with pytest.raises(ValueError, match="in use"):
                suite.start("dice-alone", out=tmp_path)
        finally:
            other.kill()
    assert suite.start("dice-alone", out=tmp_path).steps == 0


def test_a_script_cannot_change_its_task_or_step_unseen(tmp_path):
    env = suite.start("dice-long", out=tmp_path).make_env(2)
    with pytest.raises(ValueError, match="are fixed"):
        env.set_opponents("random")
    with pytest.raises(TypeError, match="would not count"):
        copy.deepcopy(env)
    own = suite.start("dice-self-play-three", out=tmp_path).make_env(2)
    own.set_opponents(["heuristic", "random"])
    assert own.reset()[0].shape == (2, 30)


def test_training_never_meets_the_games_of_a_score(tmp_path):
    from dungeon_agents._training.config.tasks import test_rules

    def set_numbers(seed, reset_seed=None):
        env = suite.start("tiles-unseen", seed, out=tmp_path).make_env(16)
        env.reset(seed=reset_seed)
        return {view["set_number"] for view in env.call("view")}

    assert set_numbers(0) == set_numbers(0) != set_numbers(1)
    assert max(set_numbers(0) | set_numbers(0, DEALS)) < 2**40
    assert test_rules(TASKS["tiles-unseen"]).tile_set == "generated-test"

    first_tiles = suite.start("tiles-standard", DEALS, out=tmp_path).make_env(16)
    scored = dungeon_agents.make_sb3_vec_env(TILES, 16, seed=DEALS).reset()
    assert (first_tiles.reset(seed=DEALS)[0] != scored).any()


def test_even_the_worst_lone_player_has_a_score():
    """Six different symbols have to be banked, so nobody stays in for ever."""

    class Worst:
        def act(self, observations, masks):
            return np.nanargmin(dungeon_agents.solve(DICE, players=1).action_values(observations), axis=1)

    assert TASKS["dice-alone"].random < score_of(TASKS["dice-alone"], Worst()) < 1000


def test_a_run_keeps_to_the_budget_does_only_what_is_missing_and_scores_as_a_script_would(dungeon, monkeypatch):
    monkeypatch.syspath_prepend(DATA.parent)
    command = ["suite", "run", "--learner", "own_learners:Mine", "--name", "a/b", "--out", "results", "--seeds", 1]
    command += ["--set", "num_envs=3000", "--set", "times=1", "--workers", 1, "--json", "--task", "tiles-unseen"]
    (first,) = json_of(dungeon(*command))["results"]
    again = json_of(dungeon(*command, "--task", "dice-self-play-two"))
    assert (again["trials"], again["ran"], again["results"][1]) == (2, 1, first)

    for row in again["results"]:
        task, folder = TASKS[row["task"]], f"results/a%2Fb/{row['task']}/seed=0"
        with open(f"{folder}/{RESULT_FILE}") as file:
            assert json.load(file)["results"][0]["scores"][-1][0] == STEPS // 12_000 * 12_000
        assert row["score"] == pytest.approx(score_of(task, dungeon_agents.load(folder, task.game, allow_code=True)))

    status, _, errors = dungeon(*command[:-1], "tiles-small", "--set", "rate=0.5")
    assert status == 2
    assert "one set of settings serves all" in errors


@pytest.mark.parametrize("setting", ["steps=1e7", "goal=2", "init=pretrained", "opponents=optimal", "episodes=9"])
def test_what_belongs_to_a_task_cannot_be_set(dungeon, setting, tmp_path):
    status, _, errors = dungeon("suite", "run", "--out", "results", "--task", DICE, "--set", setting)
    assert status == 2
    assert "is fixed by the suite" in errors
    assert list(tmp_path.iterdir()) == []


def test_the_headline_is_the_mean_with_the_worst_task_beside_it(tmp_path):
    regrets = (
        0.1 + np.arange(len(TASKS))[:, None] ** 2 / 100 + np.random.default_rng(0).normal(0, 0.02, (len(TASKS), 5))
    )
    regrets[0, 0] = -0.0001  # in a CSV file, a text that begins with a minus would be marked
    write_made_up(tmp_path, "mine", dict(zip(TASKS, regrets, strict=True)))
    report = suite.report([tmp_path, tmp_path / "mine"], tmp_path / "report", learner="mine")
    (row,) = report.overall
    assert row["mean"] == pytest.approx(regrets.mean())
    assert row["worst_task"] == "tiles-unseen-hard"
    assert row["worst_regret"] == pytest.approx(regrets[-1].mean())
    assert row["iqm"] == pytest.approx(np.sort(regrets.ravel())[11:-11].mean())
    for key, (low, high) in {"mean": row["interval"], "iqm": row["iqm_interval"]}.items():
        assert low < row[key] < high < low + 0.05  # the spread among the tasks would make it about 0.2 wide
    assert report.results[0]["interval"] == pytest.approx(stats.ttest_1samp(regrets[0], 0).confidence_interval())
    assert np.array([one["regrets"] for one in report.results]) == pytest.approx(regrets)
    assert report.flags == []

    headline, *by_task, iqm = csv.DictReader((tmp_path / "report/table.csv").read_text().splitlines())
    assert (headline["task"], float(headline["regret"]), headline["worst_task"]) == (
        "mean",
        row["mean"],
        row["worst_task"],
    )
    assert (iqm["task"], float(iqm["regret"])) == ("interquartile mean", row["iqm"])
    assert np.array([one["regrets"].split() for one in by_task], float) == pytest.approx(regrets)
    first, second = (tmp_path / "report/table.txt").read_text("utf-8").splitlines()[2:4]
    assert first.startswith("mean *")
    assert second.startswith("worst task")


def test_giving_up_on_the_hardest_tasks_shows_in_the_headline():
    """The interquartile mean does not see it."""
    honest = [result for result in reference_results() if result.learner == "ppo"]
    skipping = [
        result.with_points([Point(STEPS, TASKS[result.task].random)]) if "unseen" in result.task else result
        for result in honest
    ]
    before, after = (overall_row(*entrants(results), list(TASKS)) for results in (honest, skipping))
    assert after["iqm"] == before["iqm"]
    assert after["interval"][0] > before["interval"][1] + 0.1
    assert after["worst_regret"] == 1


def test_a_performance_profile_weighs_each_task_the_same(tmp_path):
    write_made_up(tmp_path, "mine", {"dice-alone": [0.4, 0.1, 0.2, 0.3], "dice-long": [0.25]})
    regrets, shares = performance_profile(*entrants(find_results([tmp_path])), ["dice-alone", "dice-long"])
    assert regrets == pytest.approx([0.1, 0.2, 0.25, 0.3, 0.4])
    assert shares == pytest.approx([1 / 8, 2 / 8, 6 / 8, 7 / 8, 1])


def reference_tables():
    """For each reference: a row for each task, and a column for each seed."""
    return [np.array([one.regrets(task) for task in TASKS]) for one in entrants(reference_results())]


def coverage(estimate, draw, truths, rounds):
    """How often an interval holds the truth, and how often that of a difference does. `draw` takes a truth's number."""
    covered = []
    for _ in range(rounds // len(truths)):
        estimates = [estimate(draw(number)) for number in range(len(truths))]
        for number, truth in enumerate(truths):
            low, high = estimates[number].interval()
            below, above = estimates[number].minus(estimates[number - 1]).interval()
            covered.append((low <= truth <= high, below <= truth - truths[number - 1] <= above))
    return np.mean(covered, axis=0).tolist()


@pytest.mark.parametrize("seeds", [3, 5])
@pytest.mark.parametrize("spread", ["as in the references", "mostly on one task", "shared by a seed's tasks"])
def test_the_means_interval_covers_the_truth(spread, seeds):
    """Each task's seeds are drawn from a normal distribution, with the mean and the spread of a reference's."""
    generator = np.random.default_rng(0)
    tables = reference_tables()

    def draw(number):
        deviations = tables[number].std(axis=1, ddof=1, keepdims=True)
        if spread == "mostly on one task":
            deviations[5] = 10 * deviations.max()
        luck = generator.normal(size=(1 if spread == "shared by a seed's tasks" else len(TASKS), seeds))
        return tables[number].mean(axis=1, keepdims=True) + deviations * luck

    of_means, of_differences = coverage(mean_over_tasks, draw, [table.mean() for table in tables], rounds=2000)
    assert of_means >= 0.93
    assert of_differences >= 0.93


def test_the_interquartile_means_interval_covers_the_truth():
    generator = np.random.default_rng(0)
    tables = reference_tables()

    def draw(number, seeds=5):
        return generator.normal(tables[number].mean(axis=1), tables[number].std(axis=1, ddof=1), (seeds, len(TASKS))).T

    truths = [stats.trim_mean(draw(number, 50_000).ravel(), 0.25) for number in range(len(tables))]
    assert coverage(lambda table: interquartile_estimate(table, resamples=200), draw, truths, rounds=600)[0] >= 0.93


def test_a_difference_is_from_the_best_reference_of_the_entrants_kind(tmp_path):
    regrets = np.array([0.30, 0.33, 0.31, 0.38, 0.35])
    for name, marks in {"free": {}, "plans": {"uses_simulator": True}, "knows": {"game_knowledge": True}}.items():
        write_made_up(tmp_path, name, {"dice-long": regrets}, **marks)
    report = suite.report(tmp_path, tmp_path / "report", task="dice-long", learner=["free", "plans", "knows"])
    rows = {row["learner"]: row for row in report.results}
    references = {one.name: one.regrets("dice-long") for one in entrants(reference_results())}
    best = min(set(REFERENCES) - {"move-ppo", "afterstate-td"}, key=lambda name: references[name].mean())
    assert [rows[name]["best_reference"] for name in rows] == [best, "move-ppo", "afterstate-td"]
    welch = stats.ttest_ind(regrets, references[best], equal_var=False).confidence_interval()
    assert rows["free"]["difference_interval"] == pytest.approx(welch)
    assert report.overall[0]["difference"] == pytest.approx(regrets.mean() - references[best].mean())


def test_a_table_does_not_show_one_tasks_seeds_as_those_of_all(tmp_path):
    write_made_up(tmp_path / "results", "mine", {"dice-alone": [0.1] * 5, "dice-long": [0.3]})
    suite.report(tmp_path / "results", tmp_path, task=["dice-alone", "dice-long"], learner="mine")
    assert "| seeds | 0 to 4 or 0 |" in (tmp_path / "table.md").read_text("utf-8")


def test_a_report_can_be_limited_and_says_so(dungeon, tmp_path):
    write_made_up(tmp_path / "results", "mine", {"dice-alone": [0.1, 0.2], "dice-long": [0.3, 0.4], "tiles-small": [1]})
    limits = ["--task", "dice-alone", "--task", "dice-long", "--learner", "mine", "--learner", "dqn"]
    report = json_of(dungeon("suite", "report", "results", *limits, "--json"))
    assert [(row["learner"], row["missing"]) for row in report["overall"]] == [("mine", []), ("dqn", [])]
    assert report["overall"][0]["mean"] == pytest.approx(0.25)
    assert len(report["results"]) == 4
    for kind in ("txt", "md", "tex", "csv"):
        assert "over 2 of 9 tasks" in (tmp_path / f"suite-report/table.{kind}").read_text("utf-8")
    for name in ("curves", "overall", "profile"):
        assert (tmp_path / f"suite-report/{name}.pdf").read_bytes().startswith(b"%PDF")
    status, _, errors = dungeon("suite", "report", "results", "--learner", "mien")
    assert status == 2
    assert 'Did you mean "mine"' in errors


@pytest.mark.parametrize(
    ("second", "words"),
    [
        ({"seed": 7}, "seeds other than 0 upwards"),
        ({"scores": [(STEPS, 45)]}, "scores that no player can have"),
        ({"scores": [(STEPS, 0.3), (STEPS, 0.4)]}, "several scores at one step"),
        ({"source": "b"}, "other source code"),
        ({"settings": {"rate": 2}, "defaulted": ["rate"]}, "other settings"),
        ({"scores": [(STEPS - 1, 0.3), (STEPS, 0.4)], "costs": [(1, 1, 1), (1, 2**27 + 1, 1)]}, "limit on calls"),
        ({"source": None, "settings": {}}, None),  # as from a file of version 1
    ],
)
def test_doubtful_runs_are_flagged(second, words):
    first = {"learner": "mine", "task": "dice-long", "seed": 0, "scores": [(STEPS, 0.3)], "source": "a"}
    first |= {"settings": {"rate": 1}, "defaulted": ["rate"]}
    (entrant,) = entrants([Result.read(first), Result.read(first | {"seed": 1} | second)])
    found = [flag for flag in flags(entrant, ["dice-long"]) if "too few" not in flag]
    assert len(found) == (1 if words else 0)
    assert all(words in flag for flag in found)


def test_linked_folders_are_followed_once(tmp_path, caplog):
    write_made_up(tmp_path / "elsewhere", "mine", {"dice-alone": [0.5]})
    (tmp_path / "results").mkdir()
    for name, target in {"linked": "elsewhere", "circle": "results", "broken": "gone"}.items():
        (tmp_path / "results" / name).symlink_to(tmp_path / target)
    assert [result.learner for result in find_results([tmp_path / "results"])] == ["mine"]
    assert "broken is a link to nothing" in caplog.text


def test_gaps_are_flagged_and_never_averaged_over(tmp_path):
    write_made_up(tmp_path, "partial", {"dice-alone": [0.5, 0.6]})
    write_made_up(tmp_path, "late", {"dice-alone": [0.0]}, steps=STEPS + 1)
    write_made_up(tmp_path, "uneven", {task: [0.5, 0.5] for task in TASKS} | {"dice-long": [0.5, 0.5] + [0.0] * 30})
    report = suite.report(tmp_path, tmp_path / "report")
    overall = {row["learner"]: [row["mean"], row["worst_regret"], row["iqm"]] for row in own_rows(report.overall)}
    assert overall["late"] == overall["partial"] == [None] * 3
    assert overall["uneven"] == pytest.approx([(8 * 0.5 + 1 / 32) / 9, 0.5, 0.5])
    table = (tmp_path / "report" / "table.txt").read_text(encoding="utf-8")
    for words in ('"partial" is missing dice-against-optimal', "dice-alone (2)", "no score within", "takes 2 of each"):
        assert words in table


def test_a_name_stays_text_and_apart_from_a_reference_of_the_same_name(dungeon, tmp_path):
    for name in (r"=1|$x_y$ & \input{z} <b>", "ppo", "ppo (reference)", ".."):
        write_made_up(tmp_path / "results", name, {"dice-alone": [0.5, 0.6]})
    rows = json_of(dungeon("suite", "report", "results", "--json"))["results"]
    same_name = [row for row in rows if (row["learner"], row["task"]) == ("ppo", "dice-alone")]
    assert [(row["is_reference"], row["regret"] > 0.5) for row in same_name] == [(False, True), (True, False)]
    written = {kind: (tmp_path / f"suite-report/table.{kind}").read_text("utf-8") for kind in ("md", "tex", "csv")}
    head, *lines = (line.split(" | ") for line in written["md"].splitlines())
    cells = dict(zip(head, next(line for line in lines if line[0] == "| dice-alone"), strict=True))
    assert cells['"ppo (reference)"'].startswith("0.550")
    assert cells["ppo (reference)"].startswith(f"{same_name[1]['regret']:.3f}")
    assert r"| =1\|\$x\_y\$ \& \\input{z} \<b\> |" in written["md"]
    assert r"=1\textbar{}\$x\_y\$ \& \textbackslash{}input\{z\} \textless{}b\textgreater{}" in written["tex"]
    assert {row["learner"][:3] for row in csv.DictReader(written["csv"].splitlines())} >= {"'=1", ".."}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (('"suite_version": 1', '"suite_version": 2'), "different versions cannot be compared"),
        (('"format_version": 1', '"format_version": 3'), "Upgrade dungeon-envs"),
        (("dice-alone", "dice-aloft"), 'Did you mean "dice-alone"'),
        (("[[0, ", "[[1, "), "are different runs"),
    ],
)
def test_results_that_do_not_belong_together_are_refused(dungeon, tmp_path, change, message):
    sample = DATA / "suite-result-v1.json"
    (tmp_path / "results").mkdir()
    (tmp_path / "results" / RESULT_FILE).write_text(sample.read_text().replace(*change))
    status, _, errors = dungeon("suite", "report", sample, "results")
    assert status == 2
    assert message in errors


@pytest.mark.parametrize("written", ["1", '"1"', "1.0", '"1.0"'])
def test_a_result_file_of_version_1_still_opens(tmp_path, written):
    text = (DATA / "suite-result-v1.json").read_text()
    (tmp_path / RESULT_FILE).write_text(text.replace('"suite_version": 1', f'"suite_version": {written}'))
    (row,) = own_rows(suite.report(tmp_path, tmp_path).results)
    assert (row["learner"], round(row["regret"], 4)) == ("sample", 0.0352)
    assert not row["uses_simulator"]
    assert row["simulator_calls"] is row["seconds"] is None


def test_a_result_file_of_version_2_still_opens(tmp_path):
    (row,) = own_rows(suite.report(DATA / "suite-result-v2.json", tmp_path, task="dice-alone").results)
    assert row["uses_simulator"]
    assert (row["encoding"], row["seed_list"], round(row["regret"], 4)) == ("raw", [0], 0.0752)
    assert (row["simulator_calls"], row["seconds"]) == (4000000, 12.5)


def test_the_reference_results_are_whole(dungeon, tmp_path):
    results = reference_results()
    seeds = {
        (one.name, task): [run.seed for run in runs] for one in entrants(results) for task, runs in one.runs.items()
    }
    assert set(seeds) == set(itertools.product(REFERENCES, TASKS))
    assert all(found == [0, 1, 2, 3, 4] for found in seeds.values())
    assert [words for one in entrants(results) for words in doubts(one)] == []
    assert {result.learner for result in results if result.game_knowledge} == {"move-ppo"}
    assert {result.learner for result in results if result.uses_simulator} == {"afterstate-td"}
    status, shown, _ = dungeon("suite", "report")
    assert status == 0
    assert "missing" not in shown
    assert "has too few seeds" not in shown
    assert (tmp_path / "suite-report" / "curves.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("game", [DICE, TILES])
@pytest.mark.parametrize("learner", LEARNERS)
def test_a_reference_is_from_its_learners_revision_and_has_its_costs(learner, game):
    shipped = [one for one in reference_results() if one.learner == learner and TASKS[one.task].game == game]
    assert {result.source for result in shipped} == {learner_support(learner).source}
    for result in shipped:
        assert None not in result.counted()[-1]


@pytest.mark.parametrize("learner", REFERENCES)
def test_a_learners_name_alone_gives_the_settings_of_its_reference(learner, tmp_path):
    shipped = {result.task: result for result in reference_results() if result.learner == learner}
    for task in TASKS.values():
        (trial,) = _plan(task, learner, {"learner": learner}, [0], tmp_path, allow_code=False)
        planned = _unscored(learner, task, trial.config, {"defaults": None, "source": None})
        assert planned.differences(shipped[task.name]) == []


@pytest.mark.parametrize(
    ("given", "encoding", "policy", "network"),
    [
        ({"policy_kwargs.convolutions": [8]}, "planes", "ConvPolicy", {"convolutions": [8], "gated": True}),
        ({"policy_kwargs": {"gated": False}}, "planes", "ConvPolicy", {"activation_fn": "ReLU"}),
        ({"encoding": "raw"}, "raw", "MlpPolicy", {"net_arch": [128, 128]}),
        ({"encoding": "moves"}, "moves", "MlpPolicy", {}),
        ({"policy": "MlpPolicy"}, "raw", "MlpPolicy", {}),
    ],
)
def test_a_users_settings_take_the_place_of_the_tuned_ones(given, encoding, policy, network):
    config = resolve("tiles-unseen", {"learner": "ppo"} | given)
    assert config.encoding == encoding
    assert config.hyperparameters["policy"] == policy
    assert {key: config.hyperparameters["policy_kwargs"][key] for key in network} == network


def test_no_file_of_a_report_has_an_escape_code_or_a_negative_zero(tmp_path):
    write_made_up(tmp_path / "results", "mine", {"dice-alone": [-1e-6, -2e-6]}, settings={"encoding": "\x1b[2Jx"})
    suite.report(tmp_path / "results", tmp_path / "report", task="dice-alone", learner="mine")
    for path in (tmp_path / "report").glob("table.*"):
        assert "\x1b" not in path.read_text("utf-8")
        assert not re.search(r"-0\.000\b", path.read_text("utf-8"))
    with pytest.raises(ValueError, match="a name must be one line"):
        write_made_up(tmp_path, "\x1b[2Jx", {"dice-alone": [0.5]})


def test_a_run_of_a_task_with_a_config_of_version_2_keeps_its_limit_of_calls():
    today = resolve("dice-alone", {"learner": "dqn"})
    stored = today.stored() | {"format_version": 2}
    del stored["evaluation"]["at_calls"]
    assert resolve(stored, {}).evaluation == today.evaluation
