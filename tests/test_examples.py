"""Each example beats random play. Those for libraries that are not installed run in `make test-examples`."""

import runpy
import subprocess
import sys

import numpy as np
import pytest
from helpers import DICE, ROOT

from dungeon_agents import text

pytestmark = pytest.mark.slow

NEEDS = {"alphazero": "mctx", "tianshou_dqn": "tianshou", "torchrl_ppo": "torchrl", "rllib_self_play": "ray.rllib"}
MEASURING = {"advantage_estimators", "off_policy_evaluation", "trl_recipe"}  # these give no player to evaluate


def main_of(name):
    return runpy.run_path(str(ROOT / "examples" / f"{name}.py"))["main"]


@pytest.mark.parametrize("name", sorted({path.stem for path in (ROOT / "examples").glob("*.py")} - MEASURING))
def test_the_example_beats_random(name):
    pytest.importorskip(NEEDS.get(name, "torch"), exc_type=ImportError)
    trained, baseline = main_of(name)()
    better, worse = (baseline, trained) if trained.metric == "turns" else (trained, baseline)
    assert better.interval[0] > worse.interval[1]


def test_search_with_the_solvers_values_loses_less_than_the_heuristic():
    pytest.importorskip("mctx")
    losses = runpy.run_path(str(ROOT / "examples" / "alphazero.py"))["losses_with_perfect_leaves"](count=2_000)
    gains = losses["heuristic"] - losses["search"]
    assert gains.mean() > 2 * gains.std() / len(gains) ** 0.5


def test_estimators_are_measured_against_the_true_gradient(tmp_path):
    options = {"tasks": ["tiles 2x2"], "batches": 20, "updates": 5, "seeds": (1, 2), "out": tmp_path / "a.png"}
    measures, curves = main_of("advantage_estimators")(**options)
    early = measures["tiles 2x2"]["early"]
    for name in ("REINFORCE", "RLOO, shared luck", "GAE(1), learned critic", "GAE(0.5), exact critic"):
        assert early[name]["length"][0] == pytest.approx(1, abs=0.12), name
        assert early[name]["bias in degrees"][1] < 2, name
    assert early["GRPO undivided"]["length"] == pytest.approx(early["RLOO"]["length"] * 7 / 8, rel=1e-4)
    assert early["GAE(0), learned critic"]["bias in degrees"][1] > 10
    assert early["REINFORCE"]["cosine"][2] < early["exact advantages"]["cosine"][1]
    regrets = curves["tiles 2x2"]["true gradient"]
    assert regrets[:, -1].max() < regrets[:, 0].min() / 2


def test_noise_is_not_taken_for_bias():
    bias_in_degrees = runpy.run_path(str(ROOT / "examples" / "advantage_estimators.py"))["bias_in_degrees"]
    truth, sideways = np.eye(2, 200)
    noise = np.random.default_rng(0).normal(size=(200, 200))  # which alone turns the mean by 45 degrees
    assert bias_in_degrees(truth + noise, truth)[1] == 0
    _, low, high = bias_in_degrees(truth + sideways + noise, truth)
    assert 30 < low < 45 < high < 60


def test_off_policy_errors_shrink_with_more_data(tmp_path):
    errors = main_of("off_policy_evaluation")(episodes=10_000, out=tmp_path / "a.png")["heuristic"]
    assert [name for name, by_size in errors.items() if not by_size[-1] < min(by_size[0] / 2, 0.04)] == []


def test_a_few_steps_of_the_trl_recipe_make_the_best_replies_likelier(monkeypatch):
    monkeypatch.setenv("HF_HUB_DISABLE_TELEMETRY", "1")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0")  # so that the example's own setting is undone
    pytest.importorskip("trl")
    torch = pytest.importorskip("torch")
    recipe = runpy.run_path(str(ROOT / "examples" / "trl_recipe.py"))
    recipe["set_seed"](0)
    writer = recipe["Writer"]()
    rows = text.questions(DICE, 100, "train", brief=True)
    row = next(row for row in rows if row["completion"] == "Answer: challenge player 1")

    @torch.no_grad()
    def log_probability(reply):
        start = writer.tokens([row["prompt"]]).input_ids.shape[1]
        tokens = writer.tokens([row["prompt"] + reply + writer.tokenizer.eos_token]).input_ids[0]
        scores = writer.model(tokens[None]).logits[0, start - 1 : -1].log_softmax(-1)
        return scores.gather(1, tokens[start:, None]).sum().item()

    # It imitates both moves alike, so that only the reward can tell it which is better.
    untrained = log_probability(row["completion"])
    recipe["imitate"](writer, [row, row | {"completion": "Answer: roll"}] * 32)
    assert log_probability(row["completion"]) > untrained + 5
    lead = log_probability(row["completion"]) - log_probability("Answer: roll")
    recipe["reinforce"](writer, [row] * 8)
    assert log_probability(row["completion"]) - log_probability("Answer: roll") > lead


def test_the_check_of_a_gpu_also_runs_without_one():
    pytest.importorskip("mctx")
    done = subprocess.run([sys.executable, ROOT / "scripts" / "check_device.py"], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
    assert "steps a second of the mctx example: dice" in done.stdout
