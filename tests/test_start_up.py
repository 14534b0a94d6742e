import importlib.metadata
import os
import sys
import venv

import pytest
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
    assert status == 0
    assert "tournament" in output


def test_the_version_is_that_of_the_installed_package(dungeon):
    assert dungeon("--version")[:2] == (0, f"dungeon-envs {importlib.metadata.version('dungeon-envs')}\n")


def test_without_the_train_extra_evaluate_works_and_train_says_what_to_install():
    missing = ["torch", "stable_baselines3", "sb3_contrib", "tensorboard", "ray"]
    assert json_of(dungeon_without(missing, "evaluate", DICE, "pretrained", "--exact", "--json"))["mean"] < 9
    status, _, errors = dungeon_without(missing, "train", "dice-solo")
    assert status == 2
    assert ".[train]" in errors
    assert "Traceback" not in errors


def test_the_benchmark_reports_each_row_beside_a_peer(dungeon, tmp_path, monkeypatch):
    from dungeon_agents._bench import peers

    monkeypatch.setattr(peers, "PEERS", {name: peers.PEERS[name] for name in (peers.CARTPOLE, peers.PIG)})
    monkeypatch.setitem(sys.modules, "pyspiel", None)
    monkeypatch.setitem(sys.modules, "pgx.experimental", None)
    report = json_of(dungeon("bench", "--part", "steps", "--seconds", 0, "--repeats", 1, "--chart", "c.png", "--json"))
    speeds, rows = report["steps_a_second"], {(row[0], row[2]): row[4] for row in report["tables"][0]["rows"]}
    assert rows["one dice env", peers.CARTPOLE] == f"{speeds['one dice env'] / speeds[peers.CARTPOLE]:.2f}"
    assert rows["one dice env", peers.PIG] == "-"
    assert "not installed" in report["notes"][0]
    assert (tmp_path / "c.png").exists()


@pytest.mark.parametrize(("users_own", "expected"), [({}, "1"), ({"OMP_NUM_THREADS": "3"}, "None")])
def test_a_command_gives_numpy_one_thread_unless_the_user_has_chosen(users_own, expected, monkeypatch):
    for name in [name for name in os.environ if name.endswith("_THREADS")]:
        monkeypatch.delenv(name)
    code = "import atexit, os; atexit.register(lambda: print(os.environ.get('OPENBLAS_NUM_THREADS')))\n"
    output = python(code + "from dungeon_agents._cli import main; main(['--help'])", **users_own).communicate()[0]
    assert output.split()[-1] == expected


@pytest.mark.slow
def test_the_benchmark_times_work_beside_another_version():
    from dungeon_agents._bench.waiting import Waiting, find_pythons

    job = {"do": "evaluate", "game": "dungeon-dice", "player": "heuristic", "episodes": 2}
    table = Waiting(find_pythons(sys.executable), 1).rates("Games", {"a few": job})
    name, ours, theirs, ratio = table["rows"][0]
    assert (table["columns"], name) == (["work", "this version", "baseline", "ratio"], "a few")
    ours, theirs = (float(figure.replace(" k", "e3")) for figure in (ours, theirs))
    assert float(ratio) == pytest.approx(ours / theirs, rel=0.02, abs=0.01)
    with pytest.raises(ValueError, match="not a Python that has dungeon-envs"):
        find_pythons("nowhere")


def test_the_benchmark_stops_a_baseline_that_takes_far_longer(tmp_path):
    from dungeon_agents._bench.waiting import Waiting

    slow = tmp_path / "slow"
    slow.write_text("#!/bin/sh\nexec sleep 600\n")
    slow.chmod(0o755)
    table = Waiting({"this version": sys.executable, "baseline": str(slow)}, 1).waits({}, {"nothing": "pass"})
    assert (table["columns"][-1], table["rows"][0][-1]) == ("times as fast", "over 12")


def test_the_benchmark_times_a_first_command_with_an_empty_cache_and_then_with_its_own(tmp_path):
    from dungeon_agents._bench.waiting import Waiting

    for name in ("ours", "theirs"):
        script = f'[ -d "$NUMBA_CACHE_DIR" ] && echo warm >> {tmp_path}/log || echo cold >> {tmp_path}/log'
        (tmp_path / name).write_text(f'#!/bin/sh\n{script}\nmkdir -p "$NUMBA_CACHE_DIR"\nsleep 0.2\n')
        (tmp_path / name).chmod(0o755)
    pythons = {"this version": str(tmp_path / "ours"), "baseline": str(tmp_path / "theirs")}
    table = Waiting(pythons, 2).first_commands(["solve"])
    assert [row[0] for row in table["rows"]] == ["solve: the first time", "solve: again"]
    assert (tmp_path / "log").read_text().split() == ["cold"] * 4 + ["warm"] * 4


def test_a_benchmarks_baseline_is_not_handed_this_version_through_the_import_path(dungeon, tmp_path, monkeypatch):
    venv.create(tmp_path / "empty")
    (tmp_path / "dungeon_agents.py").touch()
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    status, _, errors = dungeon("bench", "--part", "search", "--baseline", "empty/bin/python")
    assert status == 2
    assert "is not a Python that has dungeon-envs" in errors
