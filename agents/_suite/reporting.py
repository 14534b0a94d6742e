"""`suite report`: the user's results beside ours."""

import os
from collections.abc import Sequence

from dungeon_envs._api import PathLike, make_folder

from .._common.figures import save_figure
from .._common.reports import Report, write_csv, write_even_if_open, write_json
from . import pictures, tables
from .results import FORMAT_VERSION, find_results, reference_results
from .summary import entrants, flags, overall_row, task_rows
from .tasks import SUITE_VERSION

_CSV_KEYS = ("learner", "is_reference", "game_knowledge", "task", "exact", "seeds", "score", "regret")


def report(folders: PathLike | Sequence[PathLike] = (), out: PathLike = "suite-report") -> Report:
    """Compare the results in some folders with the reference results. Tables and pictures go to the folder `out`."""
    users = entrants(find_results([folders] if isinstance(folders, str | os.PathLike) else folders))
    everyone = users + sorted(entrants(reference_results(), are_references=True), key=lambda one: one.game_knowledge)
    versions = {"format_version": FORMAT_VERSION, "suite_version": SUITE_VERSION}
    made = Report(versions, out=str(out), results=task_rows(everyone), overall=list(map(overall_row, everyone)))
    made["flags"] = [words for entrant in everyone for words in flags(entrant)]

    folder, table = make_folder(out), tables.table_of(made)
    write_json(folder / "report.json", made)
    for suffix, written in (("txt", tables.as_text), ("md", tables.as_markdown), ("tex", tables.as_latex)):
        write_even_if_open(folder / f"table.{suffix}", written(table))
    overall = [row | {"task": "interquartile mean", "exact": False, "regret": row["iqm"]} for row in made.overall]
    rows = [
        {key: row.get(key) for key in _CSV_KEYS} | dict(zip(("low", "high"), row["interval"], strict=True)) | versions
        for row in made.results + overall
    ]
    write_csv(folder / "table.csv", rows)
    save_figure(pictures.draw_curves(everyone), folder / "curves.png", even_if_open=True)
    save_figure(pictures.draw_overall(everyone, made.overall), folder / "overall.png", even_if_open=True)
    return made
