"""What a user installs is whole, and ready to publish."""

import shutil
import subprocess
import sys
import zipfile

import pytest
from helpers import ROOT

import dungeon_envs

INSTALLED_AS = {"agents": "dungeon_agents", "configs": "dungeon_agents/_configs", "dungeon_envs": "dungeon_envs"}


def run(*words, cwd):
    done = subprocess.run([sys.executable, "-m", *map(str, words)], cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.slow
def test_the_wheel_from_the_source_archive_has_every_file_and_twine_accepts_both(tmp_path):
    for folder in INSTALLED_AS:
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=shutil.ignore_patterns("__pycache__", ".*"))
    for name in ("pyproject.toml", "setup.py", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, tmp_path)
    expected = {
        f"{package}/{path.relative_to(tmp_path / folder).as_posix()}"
        for folder, package in INSTALLED_AS.items()
        for path in (tmp_path / folder).rglob("*")
        if path.is_file()
    }
    run("build", "--no-isolation", cwd=tmp_path)
    (wheel,) = tmp_path.glob("dist/*.whl")
    with zipfile.ZipFile(wheel) as contents:
        assert {name for name in contents.namelist() if ".dist-info/" not in name} == expected
    run("twine", "check", "--strict", *tmp_path.glob("dist/*"), cwd=tmp_path)


def test_the_citation_and_the_changelog_have_this_version():
    assert f"\nversion: {dungeon_envs.__version__}\n" in (ROOT / "CITATION.cff").read_text()
    assert f"\n## {dungeon_envs.__version__}\n" in (ROOT / "CHANGELOG.md").read_text()
