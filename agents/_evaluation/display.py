"""How evaluations, analyses, solutions and tournaments are shown."""

from dungeon_envs._api import find_game

from .._common.display import Drawing, Parts, Table
from .._common.notes import LIMIT_MATTERS
from .._common.reports import Report
from .._contracts.solving import Solution
from .intervals import Interval
from .metrics import (
    WIN_RATE,
    interval_words,
    metric_named,
    number_words,
    rules_words,
)


def _setting(report: Report) -> str:
    return rules_words(report["game"], report["rules"])


def _who(report: Report) -> str:
    against = report["against"]
    if against is None:
        return f"{report['player']} alone"
    return f"{report['player']} against {against if isinstance(against, str) else ', '.join(against)}"


def _without_limit(report: Report) -> str:
    """Words for the exact figures that ignore `max_turns`, where that matters."""
    return ", with no limit on turns" if report.get("truncated_chance", 0) > LIMIT_MATTERS else ""


def _bounds(interval: Interval) -> str:
    low, high = interval
    if low is None:
        return "too few samples for an interval"
    if high is None:
        return f"95% interval: {low:z.4f} or more, since some games were cut off"
    return f"95% interval: {low:z.4f} to {high:z.4f}"


def result_rows(report: Report) -> list[tuple[str, str]]:
    metric = metric_named(report["metric"])
    rows = []
    if report["mean"] is None and "never_ends" not in report:
        rows.append((metric.unit, "not measured: no game could be finished in the time"))
    elif report["mean"] is None:
        rows.append((metric.unit, f"infinite: it {metric.endless}"))
    elif "regret_interval" in report:
        for name, mean, interval in ((metric.unit, "mean", "interval"), ("regret", "regret", "regret_interval")):
            rows.append((name, f"{report[mean]:z.4f} ({_bounds(report[interval])})"))
        rows.append(("sets", f"{report['episodes']:,}, each evaluated exactly"))
    elif report.get("episodes"):
        rows.append((metric.unit, number_words(metric, report["mean"])))
        rows.append(("95% interval", interval_words(metric, report["interval"])))
        rows.append(("episodes", f"{report['episodes']:,}"))
    else:
        rows.append((metric.unit, f"{report['mean']:z.6f} (exact)"))
    if "by_seat" in report:
        rows.append(("from each seat", ", ".join(number_words(metric, mean) for mean in report["by_seat"])))

    if unlimited := _without_limit(report):
        rows.append(("chance of reaching max_turns", f"{report['truncated_chance']:z.6f}"))
        if report["mean_unlimited"] is not None:
            rows.append((metric.unit + unlimited, f"{report['mean_unlimited']:z.6f}"))
    names = {
        "best_possible": "best possible",
        "worst_case": "against its best response",
        "exploitability": "exploitability",
    }
    for key, name in names.items():
        if key in report:
            rows.append((name + unlimited, f"{report[key]:z.6f}"))
    if report.get("never_ends"):
        counted_as = " (counted as ties)" if metric == WIN_RATE else ""
        rows.append((f"chance that it never ends{unlimited}", f"{report['never_ends']:z.4f}{counted_as}"))
    if replies := report.get("replies"):
        rows += [(name.replace("_", " "), f"{count:,}") for name, count in replies.items()]
    if report.get("truncated"):
        rows.append(("cut off at max_turns", f"{report['truncated']:,} episodes"))

    if report.get("ceiling"):
        tally = find_game(report["game"]).tally
        if metric != tally:
            rows.append((tally.unit, number_words(tally, report["score"])))
        rows.append(("share of the ceiling", f"{report['ceiling_share']:.1%} of {report['ceiling']:z.2f}"))
    return rows


def _picked(report: Report) -> str:
    return "".join(f"\n{name} stands for {meant} here." for name, meant in report["picked"].items())


def evaluation_parts(report: Report) -> Parts:
    rows = result_rows(report)
    if report.get("regret") is not None and "regret_interval" not in report:
        rows.append(("regret" + _without_limit(report), f"{report['regret']:z.6f}"))
    yield Table(f"{_who(report)} at {_setting(report)}{_picked(report)}", ["", ""], rows)


def solution_parts(solution: Solution) -> Parts:
    report = Report(solution.as_dict())
    metric = metric_named(report["metric"])
    value = f"{report['value']:z.9f}"
    result = f"seat 0 wins with chance {value}" if metric == WIN_RATE else f"{value} {metric.unit} on average"
    if "exploitability" in report:
        yield f"An equilibrium of {_setting(report)}. There may be others."
        yield f"Its seats win with chances {', '.join(f'{value:z.6f}' for value in report['values'])}."
        yield f"Its exploitability, by the exact evaluator, is {report['exploitability']:.1e}.\n"
    else:
        yield f"Perfect play of {_setting(report)}: {result}.\n"
    for table in report["strategy"]:
        yield Table(table["title"], table["columns"], table["rows"])


def analysis_parts(report: Report) -> Parts:
    yield from evaluation_parts(report)
    where = f" in the last {report['rounds']} rounds" if "rounds" in report else ""
    if report.get("too_deep"):
        yield f"{report['too_deep']} positions were too deep to solve, and are left out."
    cost = f"{report['total_cost']:z.4f} {report['unit']} a game{_without_limit(report)}"
    is_sampled = "total_cost_interval" in report
    if is_sampled:
        cost += f" ({_bounds(report['total_cost_interval'])})"
    if not report["mistakes"]:
        yield f"These games had no mistake{where}, for a cost of {cost}." if is_sampled else "No mistakes."
        return
    kinds = [
        (one["kind"], f"{one['cost']:z.4f}", f"{one['cost'] / report['total_cost']:.0%}") for one in report["kinds"]
    ]
    yield Table(f"Mistakes{where} cost {cost}. By kind:", ["kind", "cost", "share"], kinds)
    words = ("position", "played", "best", "kind")
    numbers = ("loss", "times_a_game", "cost")
    rows = [[*map(one.get, words), *(f"{one[key]:z.4f}" for key in numbers)] for one in report["mistakes"]]
    yield Table("The costliest:", [name.replace("_", " ") for name in words + numbers], rows)
    if "table" in report["mistakes"][0]:
        yield "The first of them:"
        yield Drawing(report["mistakes"][0]["table"])


def tournament_parts(report: Report) -> Parts:
    yield f"{_setting(report)}: {report['episodes']:,} games each, on the same deals{_picked(report)}\n"
    if report["rules"]["players"] > 2:
        yield (
            f"Each player sits among copies of each other one. A fair share is {1 / report['rules']['players']:z.4f}.\n"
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
        yield Table(table.capitalize(), columns, rows)
