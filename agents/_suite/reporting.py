"""`suite report`: the user's results beside ours."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from dungeon_envs._api import PathLike, choose, make_folder

from .._common.display import displayed
from .._common.figures import save_figure
from .._common.notes import note
from .._common.reports import Report, write_csv, write_even_if_open, write_json
from . import pictures, tables
from .display import suite_report_parts
from .flags import flags
from .results import Result, find_results, reference_results
from .summary import Entrant, entrants, overall_row, task_rows
from .tasks import SUITE_VERSION, find_tasks

REPORT_VERSION = 3  # of report.json and table.csv

Names = str | Sequence[str] | None
_CSV_COLUMNS = (
    *("learner", "is_reference", "game_knowledge", "task", "exact", "seeds", "score", "regret", "low", "high"),
    *("format_version", "suite_version", "uses_simulator", "encoding", "simulator_calls", "seconds"),
    *("best_reference", "difference", "difference_low", "difference_high", "seed_list", "regrets"),
    *("worst_task", "worst_regret"),
)


class _Numbers(tuple[float, ...]):
    """A cell of numbers with spaces between them. As text, one that began with a minus would be marked as a formula."""

    def __str__(self) -> str:
        return " ".join(map(str, self))


def _on_tasks(results: list[Result], tasks: Sequence[str], are_references: bool) -> list[Entrant]:
    """Keep only some tasks' runs. A mark that was earned on any task holds on all."""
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


def _csv_row(row: Mapping[str, Any]) -> dict[str, Any]:
    cells = dict(row, format_version=REPORT_VERSION, suite_version=SUITE_VERSION)
    cells["low"], cells["high"] = row["interval"]
    cells["difference_low"], cells["difference_high"] = row.get("difference_interval", (None, None))
    for key in ("seed_list", "regrets"):
        cells[key] = _Numbers(row.get(key, ()))
    return {column: cells.get(column) for column in _CSV_COLUMNS}


def _csv_rows(made: Report) -> list[dict[str, Any]]:
    """List a row for each entrant's mean, then for each of its tasks, and then for its interquartile mean."""
    means = []
    iqms = []
    for row in made.overall:
        head = {key: row[key] for key in ("learner", "is_reference", "game_knowledge", "uses_simulator", "seeds")}
        head["exact"] = not tables.any_best_known(made.tasks)
        means.append(row | head | {"task": tables.aggregate_name("mean", made.tasks), "regret": row["mean"]})
        iqm_name = tables.aggregate_name("interquartile mean", made.tasks)
        iqms.append(head | {"task": iqm_name, "regret": row["iqm"], "interval": row["iqm_interval"]})
    return [_csv_row(row) for row in (*means, *made.results, *iqms)]


def _write_tables(made: Report, folder: Path) -> None:
    write_json(folder / "report.json", made)
    write_csv(folder / "table.csv", _csv_rows(made))
    table = tables.comparison_of(made)
    write_even_if_open(folder / "table.txt", tables.as_text(table))
    write_even_if_open(folder / "table.md", tables.as_markdown(table))
    write_even_if_open(folder / "table.tex", tables.as_latex(table))


def _write_pictures(made: Report, folder: Path, chosen: Sequence[Entrant], references: Sequence[Entrant]) -> None:
    styles = pictures.styles_of(chosen, references)
    figures = {
        "overall": pictures.draw_overall(made.overall, made.tasks, styles),
        "curves": pictures.draw_curves(chosen, made.tasks, styles),
        "profile": pictures.draw_profile(chosen, made.overall, made.tasks, styles),
    }
    for name, figure in figures.items():
        for suffix in ("png", "pdf"):
            save_figure(figure, folder / f"{name}.{suffix}", even_if_open=True)


def report(
    folders: PathLike | Sequence[PathLike] = (),
    out: PathLike = "suite-report",
    *,
    task: Names = None,
    learner: Names = None,
) -> Report:
    """Compare your results on the suite with the reference results, and write tables and pictures.

    Args:
        folders: One folder or several, each the `out` of `suite.run` or `suite.start`. With none, the report has only
            the reference results.
        out: The folder for `report.json`, for `table.txt`, `.md`, `.tex` and `.csv`, and for the pictures `overall`,
            `curves` and `profile`, each as PNG and PDF.
        task: Limit the report to these tasks. A game's name stands for all its tasks.
        learner: Limit it to the results under these names, which may be those of references.

    Returns:
        A report with `tasks`, `flags` (doubts about the results, in words), and two lists of rows.

        `overall` has a row for each entrant. `mean` is its mean regret over the tasks, with the 95% `interval`.
        `worst_task` and `worst_regret` are its task with the highest mean regret. `iqm` and `iqm_interval` are the
        interquartile mean of its runs. All of those are None if any task is `missing`.

        `results` has a row for each entrant and `task`: the mean `regret` with its `interval`, the mean `score`,
        `regrets` (one for each seed of `seed_list`), the `encoding`, and a run's mean `seconds` and
        `simulator_calls`.

        Each row of both names the `learner`, has the marks `is_reference`, `uses_simulator` and `game_knowledge`,
        and gives the `difference` and `difference_interval` from the `best_reference` of its kind.

    Raises:
        ValueError: A folder has no results, a result is for another version of the suite, two different runs have
            the same name, task and seed, or a task or learner is unknown.
    """
    tasks = [one.name for one in find_tasks(task)]
    results = find_results([folders] if isinstance(folders, str | os.PathLike) else folders)
    references = sorted(_on_tasks(reference_results(), tasks, are_references=True), key=Entrant.kind)
    chosen = _named(_on_tasks(results, tasks, are_references=False) + references, learner)
    if unknown := sorted({result.learner for result in results if result.source is None}):
        note(f"results of {', '.join(unknown)} have no digest of their source, so a change in it would go unseen.")

    made = Report(
        format_version=REPORT_VERSION,
        suite_version=SUITE_VERSION,
        out=str(out),
        tasks=tasks,
        overall=[overall_row(entrant, tasks, references) for entrant in chosen],
        results=task_rows(chosen, references),
        flags=[words for entrant in chosen for words in flags(entrant, tasks)],
    )
    folder = make_folder(out)
    _write_tables(made, folder)
    _write_pictures(made, folder, chosen, references)
    return displayed(made, suite_report_parts)
