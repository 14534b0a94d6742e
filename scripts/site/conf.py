"""Sphinx's settings for `make docs`. The site's pages are the README, the changelog and docs/, as they are."""

import re
import shutil
import sys
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).parent))

from reference import REFERENCES

from dungeon_envs import __version__

project = "dungeon-envs"
release = __version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
root_doc = "README"
include_patterns = ["README.md", "CHANGELOG.md", "docs/**"]
exclude_patterns = [".*", "build", "runs", "site"]

myst_enable_extensions = ["html_image"]
myst_heading_anchors = 4
default_role = "code"  # docstrings quote code in single backticks
autodoc_typehints = "none"
autodoc_member_order = "bysource"
autodoc_class_signature = "separated"
autodoc_default_options = {"exclude-members": "__init__, __new__"}
add_module_names = False
toc_object_entries = False
napoleon_use_ivar = True
napoleon_custom_sections = [("Rule options", "params_style")]
smartquotes = False  # which would turn --flag into a dash

html_theme = "furo"
html_title = f"{project} {release}"
html_static_path = ["static"]
html_css_files = ["site.css"]
html_copy_source = False
html_show_copyright = False
html_use_index = False


def _navigation(readme: str) -> str:
    """Make the side bar from the README's table of pages, which has a row for each task."""
    manual = readme.partition("## Manual")[2].partition("\n## ")[0]
    trees = []
    for task, cell in re.findall(r"^\| (.+?) \| (\[.+) \|$", manual, re.MULTILINE):
        pages = "\n".join(re.findall(r"\]\(([^)]+)\.md\)", cell))
        trees.append(f"```{{toctree}}\n:hidden:\n:caption: {task}\n\n{pages}\n```")
    return "\n\n".join(trees)


def _complete_page(app: Any, page: str, source: list[str]) -> None:
    if page == root_doc:
        source[0] += "\n" + _navigation(source[0])
    elif page in REFERENCES:
        source[0] += "\n" + "\n\n".join(REFERENCES[page]())


def _list_rule_options_once(app: Any, kind: str, name: str, thing: Any, options: Any, lines: list[str]) -> None:
    """`help` repeats them for each function of a game. Here they stand once, under the game's module."""
    if kind != "module" and "Rule options:" in lines:
        del lines[lines.index("Rule options:") :]


def _add_index(app: Any, error: Exception | None) -> None:
    if error is None:
        shutil.copy(Path(app.outdir, f"{root_doc}.html"), Path(app.outdir, "index.html"))


def setup(app: Any) -> None:
    app.connect("source-read", _complete_page)
    app.connect("autodoc-process-docstring", _list_rule_options_once, priority=400)  # before Napoleon reads them
    app.connect("build-finished", _add_index)
