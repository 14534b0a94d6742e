"""`suite report`: the user's results beside ours."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

from dungeon_envs._api import PathLike, choose, make_folder

from .._common.display import displayed
from .._common.figures import save_figure
from .._common.notes import note
from .._common.reports import Report, write_csv, write_even_if_open, write_json
from . import pictures, tables
from .display import suite_report_parts
from .flags import flags
from .results import FORMAT_VERSION, Result, find_results, reference_results
from .summary import Entrant, entrants, overall_row, task_rows
from .tasks import SUITE_VERSION, find_tasks

Names = str | Sequence[str] | None
_CSV_KEYS = ("learner", "is_reference", "game_knowledge", "task", "exact", "seeds", "score", "regret")
_LATER_CSV_KEYS = ("uses_simulator", "encoding", "simulator_calls", "seconds", "best_reference", "difference")


def _on_tasks(results: list[Result], tasks: Sequence[str], are_references: bool) -> list[Entrant]:
    """A mark that was earned on any task holds on all."""
    return [
        entrant._replace(
            runs={task: runs for task, runs in entrant.runs.items() if task in tasks},
            uncounted=[result for result in entrant.uncounted if result.task in tasks],
        )
        for entrant in entrants(results, are_references)
    ]


def _named(everyone: list[Entrant], learners: Names) -> list[Entrant]:
    names = list(dict.fromkeys(entrant.name for entrant in everyone))
    given = [learners] if isinstance(learners, str) else learners or names
    wanted = {name if name in names else choose(name, names, "learner") for name in given}
    return [entrant for entrant in everyone if entrant.name in wanted]


def _csv_row(row: Mapping[str, Any], versions: dict[str, int]) -> dict[str, Any]:
    columns = {key: row.get(key) for key in _CSV_KEYS} | dict(zip(("low", "high"), row["interval"], strict=True))
    columns |= versions | {key: row.get(key) for key in _LATER_CSV_KEYS}
    columns["difference_low"], columns["difference_high"] = row["difference_interval"]
    return columns | {"seed_list": " ".join(map(str, row.get("seed_list", ())))}


def report(
    folders: PathLike | Sequence[PathLike] = (),
    out: PathLike = "suite-report",
    *,
    task: Names = None,
    learner: Names = None,
) -> Report:
    """Compare the results in some folders with the reference results. Tables and pictures go to the folder `out`.

    `task` limits it to some tasks or games, and `learner` to some names, which may be those of references.
    """
    tasks = [one.name for one in find_tasks(task)]
    results = find_results([folders] if isinstance(folders, str | os.PathLike) else folders)
    references = sorted(_on_tasks(reference_results(), tasks, are_references=True), key=Entrant.kind)
    chosen = _named(_on_tasks(results, tasks, are_references=False) + references, learner)
    if unknown := sorted({result.learner for result in results if result.source is None}):
        note(f"results of {', '.join(unknown)} have no digest of their source, so a change in it would go unseen.")

    versions = {"format_version": FORMAT_VERSION, "suite_version": SUITE_VERSION}
    made = Report(versions, out=str(out), tasks=tasks, results=task_rows(chosen, references))
    made["overall"] = [overall_row(entrant, tasks, references) for entrant in chosen]
    made["flags"] = [words for entrant in chosen for words in flags(entrant, tasks)]

    folder, table = make_folder(out), tables.table_of(made)
    write_json(folder / "report.json", made)
    for suffix, written in (("txt", tables.as_text), ("md", tables.as_markdown), ("tex", tables.as_latex)):
        write_even_if_open(folder / f"table.{suffix}", written(table))
    aggregate = {"task": tables.aggregate_name(tasks), "exact": not tables.any_best_known(tasks)}
    overall = [row | aggregate | {"regret": row["iqm"]} for row in made.overall]
    write_csv(folder / "table.csv", [_csv_row(row, versions) for row in made.results + overall])
    styles = pictures.styles_of(chosen, references)
    figures = {
        "curves": pictures.draw_curves(chosen, tasks, styles),
        "overall": pictures.draw_overall(made.overall, tasks, styles),
    }
    for name, figure in figures.items():
        for suffix in ("png", "pdf"):
            save_figure(figure, folder / f"{name}.{suffix}", even_if_open=True)
    return displayed(made, suite_report_parts)
