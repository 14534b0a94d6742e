"""How the suite's results are shown."""

from pathlib import Path

from .._common.display import Parts, Table
from .._common.reports import Report
from .._common.spelling import as_command, on_the_command_line
from .._evaluation.metrics import REGRET, interval_words, number_words
from .tables import aggregate_name, as_text, comparison_of, worst_words


def suite_run_parts(report: Report) -> Parts:
    rows = []
    (overall,) = report["overall"]
    if len(report["results"]) > 1 and not overall["missing"]:
        mean = number_words(REGRET, overall["mean"])
        name = aggregate_name("mean", [row["task"] for row in report["results"]])
        rows.append((name, mean, interval_words(REGRET, overall["interval"]), overall["seeds"], ""))
        rows.append(("worst task", worst_words(overall), "", "", ""))
    for row in report["results"]:
        regret = number_words(REGRET, row["regret"])
        zero = "perfect play" if row["exact"] else "the best known result"
        rows.append((row["task"], regret, interval_words(REGRET, row["interval"]), row["seeds"], zero))
    yield Table("Regret, where random play has 1", ["task", "regret", "95% interval", "seeds", "0 is"], rows)
    yield f"To compare with the reference results: {as_command('suite.report', report['out'])}"


def suite_report_parts(report: Report) -> Parts:
    table = comparison_of(report)
    if on_the_command_line():  # where columns that do not fit go into further blocks
        yield as_text(table)
    else:
        yield Table("", table.head, table.rows()[1:])
        yield "\n".join(table.notes)
    yield from (Path(report["out"], name) for name in ("overall.png", "curves.png", "profile.png"))
    yield f"Wrote this table as text, CSV, Markdown and LaTeX, with its pictures as PNG and PDF, to {report['out']}"
