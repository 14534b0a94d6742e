"""Our tasks, found by name in Inspect, with its mock model."""

import itertools

import inspect_ai
import numpy as np
import pytest
from helpers import DICE, TILES
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from test_text import first_listed

from dungeon_agents import text
from dungeon_agents._evaluation.intervals import mean_estimate
from dungeon_agents._text.rewards import by_decision

pytestmark = pytest.mark.slow


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Gives a task's log, and its metrics by the names of the score and the metric."""
    for variable in ("XDG_DATA_HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(variable, str(tmp_path))

    def run_task(name, reply, options=None, stop_reason="stop", **arguments):
        def answer(messages, *_):
            output = ModelOutput.from_content("mockllm", reply(messages[-1].text), stop_reason)
            output.usage = ModelUsage(total_tokens=100)  # without one, the mock model downloads a tokeniser
            return output

        model = get_model("mockllm/model", custom_outputs=answer, memoize=False)
        options = {"log_dir": str(tmp_path), "display": "none"} | (options or {})
        (log,) = inspect_ai.eval(f"dungeon_agents/{name}", model, task_args=arguments, **options)
        assert log.status == "success", log.error
        scores = log.results.scores
        return log, {f"{score.name} {key}": one.value for score in scores for key, one in score.metrics.items()}

    return run_task


def first_move(prompt):
    return first_listed([prompt])[0]


def sum_of_kinds(found):
    return sum(value for name, value in found.items() if name.startswith("loss from"))


def test_decisions_report_what_the_score_does(run):
    def reply(prompt):
        return first_move(prompt) if len(prompt) % 3 else "No idea."

    rows = text.questions(DICE, 12, goal=2)
    score = text.score(rows, [reply(row["prompt"]) for row in rows])
    log, found = run("decisions", reply, count=12, goal=2)
    assert 0 < score.unreadable < 1
    for name in ("loss", "best", "unreadable"):
        assert found[f"{name} mean"] == pytest.approx(score[name])
    for kind in score.kinds:
        assert found[f"loss from {kind['kind']} mean"] == pytest.approx(kind["cost"])
    losses = [sample.scores["exact_loss"].value["loss"] for sample in sorted(log.samples, key=lambda one: one.id)]
    in_order = sorted(rows, key=lambda row: row["id"])
    assert score.decisions < 12
    assert found["loss stderr"] == pytest.approx(mean_estimate(by_decision(in_order, np.array(losses))).error)
    assert found["unfinished mean"] == found["cut_off mean"] == 0
    assert log.eval.metadata["references"] == score.references
    assert log.eval.task_version == text.VERSION


def test_questions_that_a_limit_ends_are_counted(run):
    assert run("decisions", first_move, {"token_limit": 50}, count=2, goal=2)[1]["unfinished mean"] == 1
    assert run("decisions", first_move, stop_reason="max_tokens", count=2, goal=2)[1]["cut_off mean"] == 1


@pytest.mark.parametrize("arguments", [{"goal": 2}, {"game": TILES, "tile_set": "generated-test", "board": "2x2"}])
def test_whole_games_count_second_tries_and_losses(run, arguments):
    log, found = run(
        "games", lambda prompt: first_move(prompt) if "last try" in prompt else "Hm.", count=4, **arguments
    )
    losses = [sum(step.get("loss", 0) for step in sample.store["steps"]) for sample in log.samples]
    assert found["unreadable share"] == 0.5
    assert found["random_moves share"] == found["unfinished share"] == 0
    assert 0 < found["best share"] < 1
    assert found["loss mean"] == pytest.approx(np.mean(losses)) == sum_of_kinds(found)
    assert log.eval.metadata["references"]["random"] > log.eval.metadata["references"]["heuristic"]


@pytest.mark.parametrize(("options", "rules"), [({"token_limit": 150}, {}), ({}, {"max_turns": 2})])
def test_a_game_that_a_limit_ends_counts_as_given_up(run, options, rules):
    found = run("games", lambda prompt: "", options, "max_tokens", count=4, **rules)[1]
    assert found["unfinished share"] == found["cut_off share"] == found["unreadable share"] == 1
    assert found["return mean"] == -1
    assert found["loss mean"] == pytest.approx(0.5, abs=0.1)
    assert found["loss mean"] == pytest.approx(sum_of_kinds(found))


def test_shares_pool_the_replies_of_all_epochs(run):
    turns = itertools.count()
    log, found = run(
        "games",
        lambda prompt: "" if next(turns) < 2 else first_move(prompt),
        {"epochs": 2, "max_samples": 1},
        count=1,
        goal=3,
    )
    steps = [step for sample in log.samples for step in sample.store["steps"]]
    assert found["unreadable share"] == pytest.approx(2 / len(steps))


def test_games_with_unknown_losses_have_only_a_return(run):
    found = run("games", first_move, game=TILES, count=1)[1]
    assert {name.split()[0] for name in found} == {"return", "unreadable", "cut_off", "random_moves", "unfinished"}
    assert run("games", first_move, {"token_limit": 150}, game=TILES, count=1)[1]["return mean"] < found["return mean"]
