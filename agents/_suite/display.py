"""How the suite's results are shown."""

from pathlib import Path

from .._common.display import Parts, Table
from .._common.reports import Report
from .._common.spelling import on_the_command_line, spelt_command
from .._evaluation.metrics import (
    REGRET,
    interval_words,
    number_words,
)
from .tables import as_text, table_of


def suite_run_parts(report: Report) -> Parts:
    rows = [
        (
            row["task"],
            number_words(REGRET, row["regret"]),
            interval_words(REGRET, row["interval"]),
            row["seeds"],
            "perfect play" if row["exact"] else "the best known result",
        )
        for row in report["results"]
    ]
    yield Table("Regret, where random play has 1", ["task", "regret", "95% interval", "seeds", "0 is"], rows)
    yield f"To compare with the reference results: {spelt_command('suite.report', report['out'])}"


def suite_report_parts(report: Report) -> Parts:
    table = table_of(report)
    if on_the_command_line():  # where columns that do not fit go into further blocks
        yield as_text(table)
    else:
        yield Table("", table.head, table.rows()[1:])
        yield "\n".join(table.notes)
    yield from (Path(report["out"], name) for name in ("curves.png", "overall.png"))
    yield f"Wrote this table as text, CSV, Markdown and LaTeX, with its pictures as PNG and PDF, to {report['out']}"
