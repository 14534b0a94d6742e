"""A report's table, as plain text, Markdown and LaTeX. A learner's name stays text in each."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from .._training.config.tasks import all_tasks
from .summary import title_of

_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "†": r"\dag{}"}
_LATEX |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}", "*": "{*}"}
_LATEX |= {mark: "\\" + mark for mark in "&%$#_{}"} | {'"': "''"}

BEST_KNOWN = "* against the best known result, which may not be the best possible"
GAME_KNOWLEDGE = "† uses knowledge of the game"


class Table(NamedTuple):
    rows: list[list[str]]  # the first is the head
    notes: list[str]


def task_title(name: str) -> str:
    return name + (" *" if all_tasks()[name].best_known else "")


def _cell(mean: float | None, row: Mapping[str, Any]) -> str:
    if mean is None:
        return "missing"
    return (
        f"{mean:z.3f} (one seed)"
        if None in row["interval"]
        else f"{mean:z.3f} ({row['interval'][0]:z.3f} to {row['interval'][1]:z.3f})"
    )


def table_of(report: Mapping[str, Any]) -> Table:
    """A row for each task, and a column for each learner."""
    titles = [title_of(row) for row in report["overall"]]
    cells = {(title_of(row), row["task"]): _cell(row["regret"], row) for row in report["results"]}
    rows = [[task_title(task), *(cells.get((title, task), "missing") for title in titles)] for task in all_tasks()]
    rows.append(["interquartile mean *", *(_cell(row["iqm"], row) for row in report["overall"])])
    meaning = (
        f"Regret on version {report['suite_version']} of the suite: 1 is random play, and 0 the reference. Brackets "
        "hold 95% intervals over the seeds."
    )
    return Table([["task", *titles], *rows], [meaning, BEST_KNOWN, GAME_KNOWLEDGE, *report["flags"]])


def as_text(table: Table) -> str:
    widths = [max(map(len, column)) for column in zip(*table.rows, strict=True)]
    lines = ["   ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)) for row in table.rows]
    return "\n".join(map(str.rstrip, [lines[0], "-" * len(lines[0]), *lines[1:], "", *table.notes])) + "\n"


def as_markdown(table: Table) -> str:
    def escaped(text: str) -> str:
        return re.sub(r"[\\`*_\[\]<>|&~$#@]|:(?=//)", r"\\\g<0>", text)

    head, *rows = (f"| {' | '.join(map(escaped, row))} |" for row in table.rows)
    lines = [head, "|---" * len(table.rows[0]) + "|", *rows]
    return "\n\n".join(["\n".join(lines), *map(escaped, table.notes)]) + "\n"


def as_latex(table: Table) -> str:
    """It needs no package."""

    def escaped(text: str) -> str:
        return text.translate(str.maketrans(_LATEX))

    head, *rows, last = (" & ".join(map(escaped, row)) + r" \\" for row in table.rows)
    begin, rule = r"\begin{tabular}{l" + "r" * (len(table.rows[0]) - 1) + "}", r"\hline"
    lines = [begin, rule, head, rule, *rows, rule, last, rule, r"\end{tabular}"]
    return "\n\n".join(["\n".join(lines), *map(escaped, table.notes)]) + "\n"
