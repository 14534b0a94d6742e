"""The project in a real Jupyter kernel, which is reached through local sockets only."""

import re

import nbformat
import pytest
from helpers import ROOT
from jupyter_client import KernelManager
from nbclient import NotebookClient

pytestmark = pytest.mark.slow

CELLS = {
    "start": f"""
import sys
sys.path.append({str(ROOT / "tests")!r})
import dungeon_agents as agents
import own_learners

class InACell(own_learners.Mine):
    pass

class Broken(InACell):
    def update(self, progress):
        raise RuntimeError("not yet")

class Named:
    name, act = "<b>$x$</b>", agents.load("heuristic", "dungeon-dice").act

small = dict(steps=600, set=dict(goal=2, times=1))
""",
    "evaluate": 'agents.evaluate("dungeon-dice", Named(), "random", episodes=10)',
    "analyse": 'agents.analyse("dungeon-dice", "random", goal=2)',
    "solve": 'agents.solve("dungeon-dice", goal=2)',
    "collect": 'agents.collect("dungeon-dice", "random", episodes=2, goal=2)',
    "human": """
import gymnasium
_ = gymnasium.make("DungeonDice-v0", render_mode="human").reset(seed=0)
""",
    "check": 'agents.tiles.check("small")',
    "failed": 'agents.train("dice-duel", "run", learner=Broken, **small)',
    "train": 'agents.train("dice-duel", "run", learner=InACell, **small)',
    "taken": 'agents.train("dice-duel", "run", learner=InACell, **small)',
    "plot": 'agents.plot("run", kinds=True)',
    "sweep": 'agents.sweep("dice-duel", "sweep", seeds=2, learner=InACell, workers=1, **small)',
    "suite": """
class Quick(InACell):
    num_envs = 4096

agents.suite.run("results", learner=Quick, task="dice-alone", seeds=1, set=dict(times=1), name="mine")
""",
    "report": 'agents.suite.report("results", task="dice-alone")',
}


def execute(notebook, folder, allow_errors):
    kernel = KernelManager(transport="ipc", ip=str(folder / "kernel"))
    client = NotebookClient(notebook, kernel, allow_errors=allow_errors, resources={"metadata": {"path": str(folder)}})
    client.execute(cleanup_kc=True)


def test_the_tour_draws_its_pictures_and_its_estimates_agree_with_the_true_gradient(tmp_path):
    tour = nbformat.read(ROOT / "examples" / "tour.ipynb", as_version=4)
    execute(tour, tmp_path, allow_errors=False)
    outputs = [output for cell in tour.cells for output in cell.get("outputs", ())]
    pictures = [output for output in outputs if "image/png" in str(output.get("data"))]
    assert len(pictures) == 2
    printed = "".join(output.get("text", "") for output in outputs)
    assert "% of the regret" in printed
    one_batch, all_batches = map(
        float, re.search(r"cosine of (\S+) .*batches has (\S+)\.", printed, re.DOTALL).groups()
    )
    assert 0 < one_batch < 0.8 < all_batches


@pytest.fixture(scope="module")
def outputs(tmp_path_factory):
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(code) for code in CELLS.values()])
    execute(notebook, tmp_path_factory.mktemp("notebook"), allow_errors=True)
    return {name: cell.outputs for name, cell in zip(CELLS, notebook.cells, strict=True)}


@pytest.mark.parametrize(
    "cell", ["evaluate", "analyse", "solve", "collect", "check", "train", "sweep", "suite", "report"]
)
def test_a_result_is_a_table(outputs, cell):
    shown = outputs[cell][-1]["data"]
    assert "<table>" in shown["text/html"]
    assert shown["text/plain"].count("\n") > 2


@pytest.mark.parametrize("cell", ["train", "plot", "sweep", "report"])
def test_what_was_drawn_is_shown(outputs, cell):
    assert 'src="data:image/png;base64,' in outputs[cell][-1]["data"]["text/html"]


def test_an_env_draws_in_the_cell(outputs):
    assert "image/png" in outputs["human"][-1]["data"]


def test_a_name_stays_text(outputs):
    assert "&lt;b&gt;$x$&lt;/b&gt;" in outputs["evaluate"][-1]["data"]["text/html"]


def test_only_a_run_that_has_trained_blocks_its_folder_and_the_advice_names_keywords(outputs):
    assert "not yet" in outputs["failed"][-1]["evalue"]
    assert "Add resume=True to continue it, or choose another `out`" in outputs["taken"][-1]["evalue"]
    assert "Warning" not in "".join(output.get("text", "") for output in outputs["train"])
