"""Scoring replies to questions."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from dungeon_envs._api import Array, InputError, InputTypeError, check_version, quoted

from .._common.display import Parts, Table, displayed
from .._common.reports import Report
from .._contracts.solving import NO_LOSS
from .._evaluation.intervals import loss_interval
from .._evaluation.mistakes import kind_costs
from .replies import Unreadable, find_move

FORMAT_VERSION = 2  # of a question
UNREADABLE_REWARD = -2.0
UNREADABLE_KIND = "unreadable replies"

Row = Mapping[str, Any]


class Verdict(NamedTuple):
    loss: float
    reward: float
    best: bool
    unreadable: bool


def verdict_on(choice: int | None, values: Sequence[float]) -> Verdict:
    """A choice of None is an unreadable reply, which loses what the worst move would."""
    best = float(max(values))
    worst_loss = best - float(min(values))
    if choice is None:
        return Verdict(worst_loss, UNREADABLE_REWARD, best=False, unreadable=True)
    loss = best - float(values[choice])
    if loss <= NO_LOSS:
        return Verdict(0.0, 0.0, best=True, unreadable=False)
    return Verdict(loss, -loss / worst_loss, best=False, unreadable=False)


def choice_in(reply: object, moves: Sequence[str], values: Sequence[float]) -> int | None:
    if not 0 < len(moves) == len(values):
        raise InputError(f"a question needs one value for each move, and has {len(values)} for {len(moves)}")
    try:
        return find_move(reply, moves)
    except Unreadable:
        return None


def kind_of(choice: int | None, row: Row) -> str:
    """Return the kind of mistake, or "" for a best move."""
    return UNREADABLE_KIND if choice is None else str(row["kinds"][choice])


def reward(completions: Sequence[Any], **columns: Any) -> list[float]:
    """Reward each reply to a question. TRL's `GRPOTrainer` takes this function as it is.

    Args:
        completions: The replies, each as text or as a list of messages.
        **columns: The questions' columns, of which `moves` and `values` are read. Each has a row for each reply.
            Within a game, an env's info has both.

    Returns:
        For each reply, minus its move's loss over the worst move's loss. So that is 0 for a best move, and -1 for a
        worst. An unreadable reply gets -2.
    """
    for name in ("moves", "values"):
        if name not in columns or isinstance(completions, str) or len(columns[name]) != len(completions):
            raise InputError(f"reward needs a list of completions, and the column {name} with a row for each of them")
    return [
        verdict_on(choice_in(reply, moves, values), values).reward
        for reply, moves, values in zip(completions, columns["moves"], columns["values"], strict=True)
    ]


def by_decision(rows: Sequence[Row], losses: Array) -> Array:
    """Return one sample for each different decision, whose mean and standard error are those of the mean loss.

    A model tends to answer all rows of a decision alike, so they are not independent. This is the delta method.
    """
    # Version 1 does not name its decisions, but the rows of one have the same values.
    decisions = [row.get("decision") or str(sorted(set(row["values"]))) for row in rows]
    _, numbers, sizes = np.unique(decisions, return_inverse=True, return_counts=True)
    surplus = np.bincount(numbers, losses - losses.mean())
    return np.asarray(losses.mean() + surplus / sizes.mean())


def references(rows: Sequence[Row]) -> dict[str, float]:
    """Return the mean loss of `random`, which picks any listed move, and of `heuristic` if the rows have its moves."""
    losses = {"random": [max(row["values"]) - np.mean(row["values"]) for row in rows]}
    if all("heuristic" in row for row in rows):
        losses["heuristic"] = [verdict_on(row["heuristic"], row["values"]).loss for row in rows]
    return {name: float(np.mean(each)) for name, each in losses.items()}


def _kinds(rows: Sequence[Row], choices: Sequence[int | None], losses: Array) -> list[dict[str, Any]]:
    if not all("kinds" in row for row in rows):
        return []
    costs: dict[str, float] = defaultdict(float)
    for row, choice, loss in zip(rows, choices, losses, strict=True):
        if loss:
            costs[kind_of(choice, row)] += loss / len(rows)
    return kind_costs(list(costs), np.array(list(costs.values())))


def _as_rows(things: Any, name: str) -> list[Any]:
    if isinstance(things, str | bytes | Mapping) or not isinstance(things, Iterable):
        raise InputTypeError(f"{name} must be a list, not {quoted(things)}")
    return list(things)


def _parts(score: Report) -> Parts:
    low, high = score["loss_interval"]
    interval = "" if low is None else f" (95% interval {low:.4f} to {high:.4f})"
    figures = [
        ("loss", f"{score['loss']:.4f}{interval}"),
        *((f"loss of {name}", f"{loss:.4f}") for name, loss in score["references"].items()),
        ("best moves", f"{score['best']:.1%}"),
        ("unreadable replies", f"{score['unreadable']:.1%}"),
    ]
    yield Table(f"{score['questions']:,} questions, of {score['decisions']:,} different decisions", ["", ""], figures)
    if score["kinds"]:
        costs = [(kind["kind"], f"{kind['cost']:.4f}") for kind in score["kinds"]]
        yield Table("The loss by kind of mistake", ["kind", "cost"], costs)


def score(rows: Iterable[Row], replies: Iterable[Any]) -> Report:
    """Score a model's replies to some questions.

    Args:
        rows: Questions from `questions`, or from a file of any version.
        replies: One for each row, as text or as a list of messages.

    Returns:
        A dict whose keys are also attributes.

        - `loss`: the mean loss of a question. An unreadable reply loses what the worst move would.
        - `loss_interval`: its 95% interval, for which all rows of one decision count as one sample.
        - `best`, `unreadable`: shares of the questions.
        - `references`: the loss of `random` and of `heuristic` on the same rows. Version 1 has only `random`.
        - `kinds`: each `kind` of mistake that was made, with its `cost`. They add up to the loss. Version 1 has none.
        - `questions`, `decisions`: how many rows there are, and how many different decisions they ask.

    Raises:
        ValueError: A row is no question, or there is not one reply for each row.
        TypeError: A reply is neither text nor messages.
    """
    rows = _as_rows(rows, "rows")
    replies = _as_rows(replies, "replies")
    if not 0 < len(rows) == len(replies):
        raise InputError(f"score needs some questions and one reply for each, and has {len(replies)} for {len(rows)}")
    for number, row in enumerate(rows):
        if not (isinstance(row, Mapping) and "moves" in row and "values" in row):
            raise InputError(f'row {number} is not a question with "moves" and "values": {quoted(row)}')
        check_version(row, FORMAT_VERSION, f"row {number}")

    choices = [choice_in(reply, row["moves"], row["values"]) for row, reply in zip(rows, replies, strict=True)]
    verdicts = [verdict_on(choice, row["values"]) for row, choice in zip(rows, choices, strict=True)]
    losses = np.array([verdict.loss for verdict in verdicts])
    samples = by_decision(rows, losses)
    worst_losses = [verdict_on(None, row["values"]).loss for row in rows]
    report = Report(
        loss=float(losses.mean()),
        loss_interval=loss_interval(samples, max(worst_losses)),
        best=float(np.mean([verdict.best for verdict in verdicts])),
        unreadable=choices.count(None) / len(rows),
        references=references(rows),
        kinds=_kinds(rows, choices, losses),
        questions=len(rows),
        decisions=len(samples),
    )
    return displayed(report, _parts)
