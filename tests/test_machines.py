"""Other people's machines: limits, and old encodings."""

import io
import os
import sys

import pytest
from helpers import make

from dungeon_agents._common.shell import command_line
from dungeon_envs._core import machine

GIGABYTE = 10**9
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


def test_a_board_is_printed_in_ascii_where_the_output_has_no_lines(monkeypatch):
    env = make("tiles", render_mode="ansi")
    env.reset(options={"deal": [3]})
    lined = env.render()
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "cp1252"))
    plain = env.render()
    assert not lined.isascii()
    assert plain.isascii()
    assert len(plain) == len(lined)
    assert "?" not in plain


@pytest.mark.parametrize(
    ("platform", "expected"),
    [("win32", r'dungeon runs\a "my runs\b\\" "a&b"'), ("linux", r"dungeon 'runs\a' 'my runs\b\' 'a&b'")],
)
def test_a_printed_command_is_quoted_for_the_machines_own_shell(platform, expected, monkeypatch):
    monkeypatch.setattr("sys.platform", platform)
    assert command_line(["dungeon", "runs\\a", "my runs\\b\\", "a&b"]) == expected
