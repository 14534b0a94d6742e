"""Each example beats random play. Those for libraries that are not installed run in `make test-examples`."""

import runpy

import pytest
from helpers import ROOT

pytestmark = pytest.mark.slow

NEEDS = {"alphazero": "mctx", "tianshou_dqn": "tianshou", "torchrl_ppo": "torchrl", "rllib_self_play": "ray.rllib"}


@pytest.mark.parametrize("name", sorted(path.stem for path in (ROOT / "examples").glob("*.py")))
def test_the_example_beats_random(name):
    pytest.importorskip(NEEDS.get(name, "torch"), exc_type=ImportError)
    trained, baseline = runpy.run_path(str(ROOT / "examples" / f"{name}.py"))["main"]()
    better, worse = (baseline, trained) if trained.metric == "turns" else (trained, baseline)
    assert better.interval[0] > worse.interval[1]


def test_search_with_the_solvers_values_loses_less_than_the_heuristic():
    pytest.importorskip("mctx")
    losses = runpy.run_path(str(ROOT / "examples" / "alphazero.py"))["losses_with_perfect_leaves"](count=2_000)
    gains = losses["heuristic"] - losses["search"]
    assert gains.mean() > 2 * gains.std() / len(gains) ** 0.5
