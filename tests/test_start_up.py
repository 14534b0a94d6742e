import importlib.metadata
import sys

from helpers import DICE, json_of, python


def dungeon_without(modules, *arguments):
    process = python(
        f"import sys; sys.modules.update(dict.fromkeys({modules}))\n"
        f"from dungeon_agents._cli import main; main({list(arguments)})"
    )
    output, errors = process.communicate()
    return process.returncode, output, errors


def test_help_imports_neither_numba_nor_torch():
    status, output, _ = dungeon_without(["numba", "torch", "numpy"], "--help")
    assert (status, "tournament" in output) == (0, True)


def test_the_version_is_that_of_the_installed_package(dungeon):
    assert dungeon("--version")[:2] == (0, f"dungeon-envs {importlib.metadata.version('dungeon-envs')}\n")


def test_without_the_train_extra_evaluate_works_and_train_says_what_to_install():
    missing = ["torch", "stable_baselines3", "sb3_contrib", "tensorboard", "ray"]
    assert json_of(dungeon_without(missing, "evaluate", DICE, "pretrained", "--exact", "--json"))["mean"] < 9
    status, _, errors = dungeon_without(missing, "train", "dice-solo")
    assert (status, ".[train]" in errors, "Traceback" in errors) == (2, True, False)


def test_the_benchmark_reports_each_row_beside_a_peer(dungeon, tmp_path, monkeypatch):
    from dungeon_agents._bench import peers

    monkeypatch.setattr(peers, "PEERS", {name: peers.PEERS[name] for name in (peers.CARTPOLE, peers.PIG)})
    monkeypatch.setitem(sys.modules, "pyspiel", None)
    report = json_of(dungeon("bench", "--part", "steps", "--seconds", 0, "--repeats", 1, "--chart", "c.png", "--json"))
    speeds, rows = report["steps_a_second"], {(row[0], row[2]): row[4] for row in report["tables"][0]["rows"]}
    assert rows["one dice env", peers.CARTPOLE] == f"{speeds['one dice env'] / speeds[peers.CARTPOLE]:.2f}"
    assert (rows["one dice env", peers.PIG], "not installed" in report["notes"][0]) == ("-", True)
    assert (tmp_path / "c.png").exists()
