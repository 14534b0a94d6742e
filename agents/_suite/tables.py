"""A report's table, as plain text, Markdown and LaTeX. A learner's name stays text in each."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from .._common.display import escape_controls
from .._training.config.tasks import all_tasks
from .summary import title_of

_LATEX = {
    **{mark: "\\" + mark for mark in "&%$#_{}"},
    **{mark: "{" + mark + "}" for mark in "[]*"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "†": r"\dag{}",
    "‡": r"\ddag{}",
    '"': "''",
}

_BEST_KNOWN = "* against the best known result, which may not be the best possible"
_MARKS = {"uses_simulator": "‡ plans with the simulator", "game_knowledge": "† uses knowledge of the game"}
_UNKNOWN = "not recorded"
_TEXT_WIDTH = 130
_GAP = 3  # spaces between columns of text

Row = Mapping[str, Any]


class Comparison(NamedTuple):
    """The cells of a report's table, which has a column for each entrant."""

    head: list[str]
    sections: list[list[list[str]]]  # the rows of the headline, those of the tasks, and those of what made the results
    notes: list[str]

    def rows(self) -> list[list[str]]:
        return [self.head, *(row for section in self.sections for row in section)]


def any_best_known(tasks: Sequence[str]) -> bool:
    return any(all_tasks()[task].best_known for task in tasks)


def starred(title: str, tasks: Sequence[str]) -> str:
    """Mark the title of a figure that rests on a best known result."""
    return f"{title} *" if any_best_known(tasks) else title


def aggregate_name(statistic: str, tasks: Sequence[str]) -> str:
    """Name a statistic over some tasks, and say how many they are unless they are all."""
    if len(tasks) == len(all_tasks()):
        return statistic
    return f"{statistic} over {len(tasks)} of {len(all_tasks())} tasks"


def legend(tasks: Sequence[str], rows: Sequence[Row]) -> list[str]:
    """Explain the marks that are in use."""
    lines = [_BEST_KNOWN] if any_best_known(tasks) else []
    return lines + [words for mark, words in _MARKS.items() if any(row[mark] for row in rows)]


def _with_interval(mean: float | None, interval: Sequence[Any], form: str = "z.3f") -> str:
    if mean is None:
        return "missing"
    if None in interval:
        return f"{mean:{form}} (one seed)"
    low, high = interval
    return f"{mean:{form}} ({low:{form}} to {high:{form}})"


def worst_words(overall: Row) -> str:
    if overall["worst_task"] is None:
        return "missing"
    return f"{overall['worst_regret']:z.3f} ({overall['worst_task']})"


def _difference(overall: Row) -> str:
    if overall["difference"] is not None:
        return _with_interval(overall["difference"], overall["difference_interval"], "+z.3f")
    if overall["missing"] or not overall["best_reference"]:
        return "missing"
    return "is the best"


def _seeds(seeds: Sequence[int]) -> str:
    is_a_range = len(seeds) > 2 and seeds[-1] - seeds[0] == len(seeds) - 1
    return f"{seeds[0]} to {seeds[-1]}" if is_a_range else ", ".join(map(str, seeds))


def _cost_range(costs: Sequence[float | None]) -> str:
    """Give the lowest and the highest cost among the tasks."""
    known = [cost for cost in costs if cost is not None]
    if not known:
        return _UNKNOWN
    lowest = f"{min(known):,.0f}"
    highest = f"{max(known):,.0f}"
    words = lowest if lowest == highest else f"{lowest} to {highest}"
    return words if len(known) == len(costs) else f"{words}, or {_UNKNOWN}"


def _headline(overall: Row, tasks: Sequence[str]) -> dict[str, str]:
    mean = starred(aggregate_name("mean", tasks), tasks)
    iqm = starred(aggregate_name("interquartile mean", tasks), tasks)
    return {
        mean: _with_interval(overall["mean"], overall["interval"]),
        "worst task": worst_words(overall),
        "best reference of its kind": overall["best_reference"] or "none",
        "difference from its mean": _difference(overall),
        iqm: _with_interval(overall["iqm"], overall["iqm_interval"]),
    }


def _regrets(rows: Sequence[Row], tasks: Sequence[str]) -> dict[str, str]:
    cells = {row["task"]: _with_interval(row["regret"], row["interval"]) for row in rows}
    return {starred(task, [task]): cells.get(task, "missing") for task in tasks}


def _origin(rows: Sequence[Row]) -> dict[str, str]:
    return {
        "encoding": ", ".join(dict.fromkeys(row["encoding"] or _UNKNOWN for row in rows)),
        "seeds": " or ".join(dict.fromkeys(_seeds(row["seed_list"]) for row in rows)),
        "simulator calls a run": _cost_range([row["simulator_calls"] for row in rows]),
        "seconds a run": _cost_range([row["seconds"] for row in rows]),
    }


def _section(columns: Sequence[Mapping[str, str]]) -> list[list[str]]:
    """Turn each entrant's cells, under their labels, into rows."""
    return [[label, *(escape_controls(column[label]) for column in columns)] for label in columns[0]]


def _notes(report: Mapping[str, Any]) -> list[str]:
    tasks = report["tasks"]
    notes = [
        f"Regret on version {report['suite_version']} of the suite: 1 is random play, and 0 is the best. Brackets "
        "hold 95% intervals over the seeds."
    ]
    if len(tasks) < len(all_tasks()):
        notes.append(f"This report, and its means, cover only {', '.join(tasks)}.")
    return [*notes, *legend(tasks, report["overall"]), *report["flags"]]


def comparison_of(report: Mapping[str, Any]) -> Comparison:
    tasks = report["tasks"]
    titles = [title_of(overall) for overall in report["overall"]]
    rows_by_entrant = [[row for row in report["results"] if title_of(row) == title] for title in titles]
    sections = [
        _section([_headline(overall, tasks) for overall in report["overall"]]),
        _section([_regrets(rows, tasks) for rows in rows_by_entrant]),
        _section([_origin(rows) for rows in rows_by_entrant]),
    ]
    return Comparison(["regret", *titles], sections, _notes(report))


def as_text(table: Comparison) -> str:
    """Write it with aligned columns. Those that do not fit beside each other go into further blocks."""

    def padded(column: Sequence[str]) -> list[str]:
        width = max(map(len, column)) + _GAP
        return [cell.ljust(width) for cell in column]

    labels, *columns = map(padded, zip(*table.rows(), strict=True))
    blocks: list[list[str]] = []
    for column in columns:
        if not blocks or len(blocks[-1][0] + column[0]) > _TEXT_WIDTH:
            blocks.append(labels)
        blocks[-1] = [line + cell for line, cell in zip(blocks[-1], column, strict=True)]
    lines = []
    for head, *rows in blocks:
        lines += [head, "-" * (len(head) - _GAP), *rows, ""]
    return "\n".join(line.rstrip() for line in lines + table.notes) + "\n"


def as_markdown(table: Comparison) -> str:
    def escaped(text: str) -> str:
        return re.sub(r"[\\`*_\[\]<>|&~$#@]|:(?=//)", r"\\\g<0>", text)

    head, *rows = (f"| {' | '.join(map(escaped, row))} |" for row in table.rows())
    lines = [head, "|---" * len(table.head) + "|", *rows]
    return "\n\n".join(["\n".join(lines), *map(escaped, table.notes)]) + "\n"


def as_latex(table: Comparison) -> str:
    """Write it as a `tabular` that needs no package."""

    def escaped(text: str) -> str:
        return text.translate(str.maketrans(_LATEX))

    lines = [r"\begin{tabular}{l" + "r" * (len(table.head) - 1) + "}", r"\hline"]
    for section in [[table.head], *table.sections]:
        lines += [" & ".join(map(escaped, row)) + r" \\" for row in section]
        lines.append(r"\hline")
    lines.append(r"\end{tabular}")
    return "\n\n".join(["\n".join(lines), *map(escaped, table.notes)]) + "\n"
