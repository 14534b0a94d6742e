"""Our tasks, found by name in Inspect, with its mock model."""

import inspect_ai
import numpy as np
import pytest
from helpers import DICE, TILES
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from test_text import first_listed

from dungeon_agents import text

pytestmark = pytest.mark.slow


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Gives a task's log, and its metrics by the names of the score and the metric."""
    for variable in ("XDG_DATA_HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(variable, str(tmp_path))

    def run_task(name, reply, **arguments):
        def answer(messages, *_):
            output = ModelOutput.from_content("mockllm", reply(messages[-1].text))
            output.usage = ModelUsage()  # without one, the mock model downloads a tokeniser
            return output

        model = get_model("mockllm/model", custom_outputs=answer, memoize=False)
        (log,) = inspect_ai.eval(
            f"dungeon_agents/{name}", model, task_args=arguments, log_dir=str(tmp_path), display="none"
        )
        assert log.status == "success", log.error
        return log, {
            f"{score.name} {one.name}": one.value for score in log.results.scores for one in score.metrics.values()
        }

    return run_task


def test_decisions_report_the_mean_loss_with_its_error_and_the_shares(run):
    rows = text.questions(DICE, 12, goal=3)
    replies = {row["prompt"]: f"Answer: {row['moves'][0]}" for row in rows[3:]}
    log, found = run("decisions", lambda prompt: replies.get(prompt, "No idea."), count=12, goal=3)
    losses = [
        max(row["values"]) - (row["values"][0] if row["prompt"] in replies else np.mean(row["values"])) for row in rows
    ]
    assert [found["loss mean"], found["loss stderr"]] == pytest.approx(
        [np.mean(losses), np.std(losses, ddof=1) / 12**0.5]
    )
    assert [found["best mean"], found["unreadable mean"]] == pytest.approx([losses.count(0) / 12, 0.25])
    assert log.eval.task_version == text.VERSION


@pytest.mark.parametrize("arguments", [{"goal": 2}, {"game": TILES, "tile_set": "generated-test", "board": "2x2"}])
def test_whole_games_count_second_tries_and_random_moves(run, arguments):
    log, found = run(
        "games", lambda prompt: first_listed([prompt])[0] if "last try" in prompt else "Hm.", count=4, **arguments
    )
    losses = [sum(step.get("loss", 0) for step in sample.store["steps"]) for sample in log.samples]
    assert (found["unreadable share"], found["random_moves share"], 0 < found["best share"] < 1) == (0.5, 0, True)
    assert found["loss mean"] == pytest.approx(np.mean(losses))
    silent = run("games", lambda prompt: "", count=4, **arguments)[1]
    assert (silent["unreadable share"], silent["random_moves share"], silent["best share"]) == (1, 1, 0)
