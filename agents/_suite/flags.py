"""All that a reader of an entrant's figures should know."""

from collections.abc import Iterator, Sequence

from dungeon_envs._api import quoted

from .._common.sources import sources_differ
from .._training.config.tasks import STEPS, all_tasks
from .results import Result
from .summary import ENOUGH_SEEDS, Entrant


def _gaps(entrant: Entrant, tasks: Sequence[str]) -> Iterator[str]:
    counts = {task: len(runs) for task, runs in entrant.runs.items()}
    if missing := [task for task in tasks if task not in counts]:
        yield f"is missing {', '.join(missing)}, so it has no mean"
    elif len(set(counts.values())) > 1:
        yield f"has more seeds on some tasks, and its interquartile mean takes {min(counts.values())} of each"
    if few := [f"{task} ({count})" for task, count in counts.items() if count < ENOUGH_SEEDS]:
        alike = not missing and len(set(counts.values())) == 1
        where = f"every task ({min(counts.values())})" if alike else ", ".join(few)
        yield f"has too few seeds, under {ENOUGH_SEEDS}, on {where}"
    if chosen := [task for task, runs in entrant.runs.items() if runs[-1].seed != len(runs) - 1]:
        yield f"has seeds other than 0 upwards, so they may have been picked, on {', '.join(chosen)}"


def _doubts(entrant: Entrant) -> Iterator[str]:
    tasks = all_tasks()
    runs = [run for own in entrant.runs.values() for run in own]

    def first_like(result: Result, among: Sequence[Result]) -> Result:
        return next((one for one in among if tasks[one.task].game == tasks[result.task].game), result)

    def is_impossible(result: Result) -> bool:
        lowest, highest = tasks[result.task].possible
        return any(not lowest <= point.score <= highest for point in result.points())

    def passed_a_limit_of_calls(result: Result) -> bool:
        return any(point.steps <= STEPS and point.past_limit() for point in result.points())

    def stopped_early(result: Result) -> bool:
        return result.counted()[-1].steps < 0.9 * STEPS

    def repeats_a_step(result: Result) -> bool:
        return len(dict(result.scores)) < len(result.scores)

    def has_other_settings(result: Result) -> bool:
        return bool(result.differences(first_like(result, runs)))

    def has_other_source(result: Result) -> bool:
        with_a_source = [run for run in runs if run.source]
        return sources_differ(result.source, first_like(result, with_a_source).source)

    checks = {
        "scores that no player can have": is_impossible,
        "scores past a limit on calls of the simulator, which do not count,": passed_a_limit_of_calls,
        "runs whose last score came well before the end of the budget": stopped_early,
        "several scores at one step, of which the last counts,": repeats_a_step,
        "other settings than on the rest of that game's runs": has_other_settings,
        "runs from other source code than the rest of that game's runs": has_other_source,
    }
    if late := dict.fromkeys(one.task for one in entrant.uncounted):
        yield f"has runs with no score within the budget or its limits, which are left out, on {', '.join(late)}"
    for words, check in checks.items():
        if found := dict.fromkeys(one.task for one in runs if check(one)):
            yield f"has {words} on {', '.join(found)}"


def _told(entrant: Entrant, found: Iterator[str]) -> list[str]:
    who = f"{quoted(entrant.name)} (reference)" if entrant.is_reference else quoted(entrant.name)
    return [f"{who} {words}." for words in found]


def doubts(entrant: Entrant) -> list[str]:
    """List what is doubtful about the runs that an entrant has."""
    return _told(entrant, _doubts(entrant))


def flags(entrant: Entrant, tasks: Sequence[str]) -> list[str]:
    """List the doubts about an entrant, and the runs that it lacks."""
    return _told(entrant, _gaps(entrant, tasks)) + doubts(entrant)
