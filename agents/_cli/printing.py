"""Reports as tables. Every cell is plain text, so a name such as [red]x appears as typed."""

from collections.abc import Iterable, Sequence
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from dungeon_envs._api import find_game

from .._common.notes import LIMIT_MATTERS
from .._common.shell import command_line
from .._evaluation.metrics import (
    REGRET,
    WIN_RATE,
    interval_words,
    metric_named,
    number_words,
    result_words,
    rules_words,
    settings_words,
)

Data = dict[str, Any]


def _table(title: str, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:

    console = Console(highlight=False)
    if not console.is_terminal:
        console.width = 10_000  # in a file or a pipe, a row stays on one line
    table = Table(box=box.SIMPLE_HEAD, show_header=any(columns), show_edge=False)
    for column in columns:
        table.add_column(Text(column), overflow="fold")
    for row in rows:
        table.add_row(*(Text(str(cell)) for cell in row))
    print(title)
    console.print(table)
    print()


def _setting(report: Data) -> str:
    return rules_words(report["game"], report["rules"])


def _who(report: Data) -> str:
    against = report["against"]
    if against is None:
        return f"{report['player']} alone"
    return f"{report['player']} against {against if isinstance(against, str) else ', '.join(against)}"


def _without_limit(report: Data) -> str:
    """Words for the exact figures that ignore `max_turns`, where that matters."""
    return ", with no limit on turns" if report.get("truncated_chance", 0) > LIMIT_MATTERS else ""


def _result_rows(report: Data) -> list[tuple[str, str]]:
    metric, rows = metric_named(report["metric"]), []
    if report["mean"] is None and "never_ends" not in report:
        rows.append((metric.unit, "not measured: no game could be finished in the time"))
    elif report["mean"] is None:
        rows.append((metric.unit, f"infinite: it {metric.endless}"))
    elif report.get("episodes"):
        rows.append((metric.unit, number_words(metric, report["mean"])))
        rows += [("95% interval", interval_words(metric, report["interval"])), ("episodes", f"{report['episodes']:,}")]
    else:
        rows.append((metric.unit, f"{report['mean']:.6f} (exact)"))
    if "by_seat" in report:
        rows.append(("from each seat", ", ".join(number_words(metric, mean) for mean in report["by_seat"])))

    if unlimited := _without_limit(report):
        rows.append(("chance of reaching max_turns", f"{report['truncated_chance']:.6f}"))
        if report["mean_unlimited"] is not None:
            rows.append((metric.unit + unlimited, f"{report['mean_unlimited']:.6f}"))
    names = {
        "best_possible": "best possible",
        "worst_case": "against its best response",
        "exploitability": "exploitability",
    }
    for key, name in names.items():
        if key in report:
            rows.append((name + unlimited, f"{report[key]:.6f}"))
    if report.get("never_ends"):
        counted_as = " (counted as ties)" if metric == WIN_RATE else ""
        rows.append((f"chance that it never ends{unlimited}", f"{report['never_ends']:.4f}{counted_as}"))
    if report.get("truncated"):
        rows.append(("cut off at max_turns", f"{report['truncated']:,} episodes"))

    if report.get("ceiling"):
        tally = find_game(report["game"]).tally
        if metric != tally:
            rows.append((tally.unit, number_words(tally, report["score"])))
        rows.append(("share of the ceiling", f"{report['ceiling_share']:.1%} of {report['ceiling']:.2f}"))
    return rows


def _picked(report: Data) -> str:
    return "".join(f"\n{name} stands for {meant} here." for name, meant in report["picked"].items())


def evaluation(report: Data) -> None:
    _table(f"{_who(report)} at {_setting(report)}{_picked(report)}", ["", ""], _result_rows(report))


def training(report: Data) -> None:
    shares = ", ".join(f"{part} {share:.0%}" for part, share in report["time_shares"].items())
    rows = [*_result_rows(report), ("steps", f"{report['steps']:,} in {report['seconds']:.0f} s")]
    if "regret" in report:
        rows.insert(-1, ("regret on the task", number_words(REGRET, report["regret"])))
    if shares:
        rows.append(("time spent", shares))
    rows.append(("run folder", report["out"]))
    _table(f"The trained policy, {'against ' + report['against'] if report['against'] else 'alone'}", ["", ""], rows)


def solution(report: Data) -> None:
    metric, value = metric_named(report["metric"]), f"{report['value']:.9f}"
    result = f"seat 0 wins with chance {value}" if metric == WIN_RATE else f"{value} {metric.unit} on average"
    if "exploitability" in report:
        print(f"An equilibrium of {_setting(report)}. There may be others.")
        print(f"Its seats win with chances {', '.join(f'{value:.6f}' for value in report['values'])}.")
        print(f"Its exploitability, by the exact evaluator, is {report['exploitability']:.1e}.\n")
    else:
        print(f"Perfect play of {_setting(report)}: {result}.\n")
    for table in report["strategy"]:
        _table(table["title"], table["columns"], table["rows"])


def analysis(report: Data) -> None:
    evaluation(report)
    where = f" in the last {report['rounds']} rounds" if "rounds" in report else ""
    if report.get("too_deep"):
        print(f"{report['too_deep']} positions were too deep to solve, and are left out.")
    if not report["mistakes"]:
        print(f"No mistakes{where}.")
        return
    rows = [
        (one["position"], one["played"], one["best"], *(f"{one[key]:.4f}" for key in ("loss", "times_a_game", "cost")))
        for one in report["mistakes"]
    ]
    cost = f"{report['total_cost']:.4f} {report['unit']} a game{_without_limit(report)}"
    title = f"Mistakes{where} cost {cost}. The costliest:"
    _table(title, ["position", "played", "best", "loss", "times a game", "cost"], rows)
    if "table" in report["mistakes"][0]:
        print(f"The first of them:\n{report['mistakes'][0]['table']}")


def tournament(report: Data) -> None:

    print(f"{_setting(report)}: {report['episodes']:,} games each, on the same deals{_picked(report)}\n")
    if report["rules"]["players"] > 2:
        print(
            f"Each player sits among copies of each other one. A fair share is {1 / report['rules']['players']:.4f}.\n"
        )
    for table, names in (("standings", ["player"]), ("pairs", ["player", "against"])):
        metric_name, paired, _ = report[f"{table}_metric"].partition("_difference")
        metric = metric_named(metric_name)
        rows = [
            (*(row[name] for name in names), number_words(metric, row["mean"]), interval_words(metric, row["interval"]))
            for row in report[table]
        ]
        columns = [*names, f"difference in {metric.unit}" if paired else metric.unit, "95% interval"]
        if any(row["truncated"] for row in report[table]):
            columns.append("games cut off at max_turns")
            rows = [(*cells, f"{row['truncated']:,}") for cells, row in zip(rows, report[table], strict=True)]
        _table(table.capitalize(), columns, rows)


def sweep(report: Data) -> None:
    on_a_task = any("regret" in row for row in report["rows"])
    rows = [
        (
            settings_words(row["settings"]),
            result_words(metric_named(row["metric"]), row["mean"]),
            interval_words(metric_named(row["metric"]), row["interval"]),
            row["seeds"],
            *[number_words(REGRET, row.get("regret"))] * on_a_task,
        )
        for row in report["rows"]
    ]
    _table(
        f"Results, also in {report['out']} as sweep.csv, .json and .png",
        ["settings", "mean", "95% interval", "seeds", *["regret"] * on_a_task],
        rows,
    )


def suite_tasks(report: Data) -> None:
    rows = [
        (
            task["name"],
            task["metric"].replace("_", " "),
            f"{task['random']:.4g}",
            f"{task['reference']:.4g} ({'exact' if task['exact'] else 'best known'})",
            task["probes"],
        )
        for task in report["tasks"]
    ]
    title = f"Version {report['suite_version']} of the suite. Each task allows {report['tasks'][0]['steps']:,} steps."
    _table(title, ["task", "measure", "random", "reference", "what it probes"], rows)


def suite_run(report: Data) -> None:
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
    _table("Regret, where random play has 1", ["task", "regret", "95% interval", "seeds", "0 is"], rows)
    print(f"To compare with the reference results: dungeon suite report {command_line([report['out']])}")


def suite_report(report: Data) -> None:
    from .._suite.tables import as_text, table_of

    print(as_text(table_of(report)))
    print(f"Wrote this table as text, CSV, Markdown and LaTeX, with its pictures as PNG and PDF, to {report['out']}")


def collection(report: Data) -> None:
    where = report["out"] if "out" in report else f"the Minari dataset {report['minari']}"
    print(f"Wrote {report['rows']:,} decisions from {report['episodes']:,} episodes to {where}")
    values = "Each row has" if report["best_action_values"] else "This game is too large for"
    print(f"Their mean return is {report['mean_return']:.4f}. {values} the exact values of best play.")


def benchmark(report: Data) -> None:
    print(f"{report['machine']}\n")
    for table in report["tables"]:
        _table(table["title"], table["columns"], table["rows"])
    print("\n".join(report["notes"]))
