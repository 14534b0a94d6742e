"""Snippets run: `python` blocks, and the `dungeon` lines of `sh` blocks. Slow ones are `console` blocks."""

import re
import shlex
from pathlib import Path

import pytest
from helpers import ROOT

pytestmark = pytest.mark.slow

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@every_page
def test_snippets_run(page, dungeon):
    names = {"__name__": "snippet"}
    for language, code in re.findall(
        r"^```(\w+)\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE
    ):
        if language == "python":
            exec(compile(code, str(page), "exec"), names)
        elif language == "toml":  # its first line is a comment that names the file
            Path(code.splitlines()[0].removeprefix("# ")).write_text(code, encoding="utf-8")
        for line in re.findall(r"^dungeon .*", code, re.MULTILINE) if language == "sh" else ():
            status, _, errors = dungeon(*shlex.split(line, comments=True)[1:])
            assert status == 0, f"{line}\n{errors}"


@every_page
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in PAGES[0].read_text(encoding="utf-8")] == []
