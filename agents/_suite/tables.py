"""A report's table, as plain text, Markdown and LaTeX. A learner's name stays text in each."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from .._training.config.tasks import all_tasks
from .summary import title_of

_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "†": r"\dag{}"}
_LATEX |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}", "*": "{*}"}
_LATEX |= {mark: "\\" + mark for mark in "&%$#_{}"} | {'"': "''", "‡": r"\ddag{}"}

BEST_KNOWN = "* against the best known result, which may not be the best possible"
MARKS = {"uses_simulator": "‡ plans with the simulator", "game_knowledge": "† uses knowledge of the game"}
_UNKNOWN = "not recorded"
_TEXT_WIDTH = 130

Row = Mapping[str, Any]


class Table(NamedTuple):
    head: list[str]
    parts: list[list[list[str]]]  # the rows of the tasks, those of the aggregate, and those of what made the results
    notes: list[str]

    def rows(self) -> list[list[str]]:
        return [self.head, *(row for part in self.parts for row in part)]


def any_best_known(tasks: Sequence[str]) -> bool:
    return any(all_tasks()[task].best_known for task in tasks)


def task_title(name: str) -> str:
    return name + " *" * any_best_known([name])


def aggregate_name(tasks: Sequence[str]) -> str:
    return "interquartile mean" + f" over {len(tasks)} of {len(all_tasks())} tasks" * (len(tasks) < len(all_tasks()))


def legend(tasks: Sequence[str], rows: Sequence[Row]) -> list[str]:
    """What the marks that are in use mean."""
    used = [words for mark, words in MARKS.items() if any(row[mark] for row in rows)]
    return [BEST_KNOWN] * any_best_known(tasks) + used


def _cell(mean: float | None, interval: Sequence[Any], form: str = "z.3f") -> str:
    if mean is None:
        return "missing"
    reach = "one seed" if None in interval else f"{interval[0]:{form}} to {interval[1]:{form}}"
    return f"{mean:{form}} ({reach})"


def _difference(row: Row) -> str:
    if row["difference"] is not None:
        return _cell(row["difference"], row["difference_interval"], "+z.3f")
    return "missing" if row["missing"] or not row["best_reference"] else "is the best"


def _seeds(seeds: Sequence[int]) -> str:
    is_a_range = len(seeds) > 2 and seeds[-1] - seeds[0] == len(seeds) - 1
    return f"{seeds[0]} to {seeds[-1]}" if is_a_range else ", ".join(map(str, seeds))


def _costs(costs: Sequence[float | None], form: str) -> str:
    """The lowest and the highest among the tasks."""
    known = [cost for cost in costs if cost is not None]
    ends = [f"{min(known):{form}}", f"{max(known):{form}}"] if known else []
    return " to ".join(dict.fromkeys(ends)) + f", or {_UNKNOWN}" * (len(known) < len(costs)) if known else _UNKNOWN


def _what_made(rows: Sequence[Row]) -> dict[str, str]:
    return {
        "encoding": ", ".join(dict.fromkeys(row["encoding"] or _UNKNOWN for row in rows)),
        "seeds": " or ".join(dict.fromkeys(_seeds(row["seed_list"]) for row in rows)),
        "simulator calls a run": _costs([row["simulator_calls"] for row in rows], ",.0f"),
        "seconds a run": _costs([row["seconds"] for row in rows], ",.0f"),
    }


def table_of(report: Mapping[str, Any]) -> Table:
    """A row for each task, and a column for each learner."""
    tasks, overall = report["tasks"], report["overall"]
    rows_of = [[row for row in report["results"] if title_of(row) == title_of(entrant)] for entrant in overall]
    cells = [{row["task"]: _cell(row["regret"], row["interval"]) for row in rows} for rows in rows_of]
    regrets = [[task_title(task), *(column.get(task, "missing") for column in cells)] for task in tasks]
    aggregates = [
        [
            aggregate_name(tasks) + " *" * any_best_known(tasks),
            *(_cell(row["iqm"], row["interval"]) for row in overall),
        ],
        ["best reference of its kind", *(row["best_reference"] or "none" for row in overall)],
        ["difference from that", *map(_difference, overall)],
    ]
    made = list(map(_what_made, rows_of))
    origins = [[name, *(column[name] for column in made)] for name in made[0]]
    meaning = (
        f"Regret on version {report['suite_version']} of the suite: 1 is random play, and 0 the reference. Brackets "
        "hold 95% intervals over the seeds."
    )
    limited = [f"This report, and its interquartile mean, cover only {', '.join(tasks)}."] * (
        len(tasks) < len(all_tasks())
    )
    notes = [meaning, *limited, *legend(tasks, overall), *report["flags"]]
    return Table(["task", *map(title_of, overall)], [regrets, aggregates, origins], notes)


def as_text(table: Table) -> str:
    """Columns that do not fit beside each other go into further blocks."""

    def padded(column: Sequence[str]) -> list[str]:
        width = max(map(len, column)) + 3
        return [cell.ljust(width) for cell in column]

    names, *columns = map(padded, zip(*table.rows(), strict=True))
    blocks: list[list[str]] = []
    for column in columns:
        if not blocks or len(blocks[-1][0] + column[0]) > _TEXT_WIDTH:
            blocks.append(names)
        blocks[-1] = [line + cell for line, cell in zip(blocks[-1], column, strict=True)]
    lines = [line for head, *rows in blocks for line in (head, "-" * (len(head) - 3), *rows, "")]
    return "\n".join(map(str.rstrip, [*lines, *table.notes])) + "\n"


def as_markdown(table: Table) -> str:
    def escaped(text: str) -> str:
        return re.sub(r"[\\`*_\[\]<>|&~$#@]|:(?=//)", r"\\\g<0>", text)

    head, *rows = (f"| {' | '.join(map(escaped, row))} |" for row in table.rows())
    lines = [head, "|---" * len(table.head) + "|", *rows]
    return "\n\n".join(["\n".join(lines), *map(escaped, table.notes)]) + "\n"


def as_latex(table: Table) -> str:
    """It needs no package."""

    def escaped(text: str) -> str:
        return text.translate(str.maketrans(_LATEX))

    lines = [r"\begin{tabular}{l" + "r" * (len(table.head) - 1) + "}", r"\hline"]
    for part in [[table.head], *table.parts]:
        lines += [*(" & ".join(map(escaped, row)) + r" \\" for row in part), r"\hline"]
    return "\n\n".join(["\n".join([*lines, r"\end{tabular}"]), *map(escaped, table.notes)]) + "\n"
