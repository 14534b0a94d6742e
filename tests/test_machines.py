"""Other people's machines: limits, damaged caches, old encodings."""

import io
import os
import shutil
import sys

import pytest
from helpers import make, python

from dungeon_envs._core import machine

GIGABYTE = 10**9
FIRST_STEP = (
    "import gymnasium, dungeon_envs; e = gymnasium.make('DungeonDice-v0'); e.reset(seed=0); print(e.step(0)[0].sum())"
)
SLURM = {
    "own": "0::/slurm/job_7/step_0",
    "all/slurm/job_7/memory.max": GIGABYTE,
    "all/slurm/job_7/memory.current": 900_000_000,
    "all/slurm/job_7/memory.stat": "anon 5\ninactive_file 300000000\n",
    "all/slurm/job_7/cpu.max": "350000 100000",
    "all/slurm/job_7/step_0/memory.max": "max",
    "all/slurm/job_7/step_0/cpu.max": "max 100000",
}
OLD_DOCKER = {  # inside, the container's own group is mounted as the root
    "own": "4:memory:/docker/abc\n3:cpu,cpuacct:/docker/abc",
    "all/memory/memory.limit_in_bytes": GIGABYTE,
    "all/memory/memory.usage_in_bytes": 600_000_000,
    "all/memory/memory.stat": "total_inactive_file 0\n",
    "all/cpu,cpuacct/cpu.cfs_quota_us": 300_000,
    "all/cpu,cpuacct/cpu.cfs_period_us": 100_000,
}


@pytest.mark.parametrize("files", [SLURM, OLD_DOCKER])
def test_the_limits_of_a_control_group_or_of_its_parent_count(files, tmp_path, monkeypatch):
    for name, contents in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{contents}\n")
    monkeypatch.setattr(machine, "OWN_GROUPS", tmp_path / "own")
    monkeypatch.setattr(machine, "ALL_GROUPS", tmp_path / "all")
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    assert (machine.free_bytes(), machine.usable_cores()) == (400_000_000, 3)


def test_the_cache_is_shared_and_nothing_wrong_is_loaded_from_it(tmp_path):
    (tmp_path / "file").touch()
    unwritable = {"XDG_CACHE_HOME": str(tmp_path / "file"), "NUMBA_CACHE_DIR": str(tmp_path / "file")}

    def start(code=FIRST_STEP):
        return python(code, TMPDIR=str(tmp_path), **unwritable)

    cold = [process.communicate() for process in [start(), start()]]
    warm = start().communicate()
    assert float(cold[0][0]) == float(cold[1][0]) == float(warm[0])
    assert ("compiling" in cold[0][1], warm[1]) == (True, "")

    (code,) = tmp_path.rglob("*.run-*.nbc")
    with code.open("r+b") as file:
        file.seek(4096)
        file.write(bytes(4096))
    assert start().communicate() == cold[0]
    assert start().communicate() == warm


def test_one_signatures_code_is_never_taken_for_anothers(tmp_path):
    from dungeon_envs._jit.compiling import _CheckedFiles

    files = _CheckedFiles(tmp_path, make)
    files.save("dice", "the code for dice")
    shutil.copy(files._path("dice"), files._path("tiles"))
    assert (files.load("dice"), files.load("tiles")) == ("the code for dice", None)


def test_switching_the_compiler_off_is_refused_by_name():
    assert "NUMBA_DISABLE_JIT is set" in python(FIRST_STEP, NUMBA_DISABLE_JIT="1").communicate()[1].splitlines()[-1]


def test_a_board_is_printed_in_ascii_where_the_output_has_no_lines(monkeypatch):
    env = make("tiles", render_mode="ansi")
    env.reset(options={"deal": [3]})
    lined = env.render()
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "cp1252"))
    plain = env.render()
    assert (lined.isascii(), plain.isascii(), len(plain), "?" in plain) == (False, True, len(lined), False)
