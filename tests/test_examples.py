"""Each example beats random play. Those for libraries that are not installed run in `make test-examples`."""

import runpy

import pytest
from helpers import ROOT

pytestmark = pytest.mark.slow

NEEDS = {"tianshou_dqn": "tianshou", "torchrl_ppo": "torchrl", "rllib_self_play": "ray.rllib"}


@pytest.mark.parametrize("name", sorted(path.stem for path in (ROOT / "examples").glob("*.py")))
def test_the_example_beats_random(name):
    pytest.importorskip(NEEDS.get(name, "torch"), exc_type=ImportError)
    trained, baseline = runpy.run_path(str(ROOT / "examples" / f"{name}.py"))["main"]()
    better, worse = (baseline, trained) if trained.metric == "turns" else (trained, baseline)
    assert better.interval[0] > worse.interval[1]
