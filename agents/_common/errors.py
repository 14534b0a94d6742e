"""Our own kinds of failure, and how any failure is told to the user."""

import traceback
from pathlib import Path

import dungeon_envs
from dungeon_envs._api import InputError, InputTypeError, MissingExtra

from .display import escape_controls


class JobFailed(InputError):
    """Work that was sent to a cluster failed there."""


class TrainingFailed(RuntimeError):
    """A run could not go on. Its last good checkpoint is as it was."""


def _is_ours(frame: traceback.FrameSummary) -> bool:
    packages = Path(__file__).parents[1], Path(dungeon_envs.__file__).parent
    return any(map(Path(frame.filename).is_relative_to, packages))


def is_a_refusal(error: BaseException) -> bool:
    """Whether its message tells the user all that they need, and the fault is not ours."""
    return isinstance(error, InputError | InputTypeError | OSError | MissingExtra | TrainingFailed)


def _players_traceback(error: BaseException) -> str:
    """Where a player's or learner's code failed. The error that we raise about it has that failure as its cause."""
    cause = error.__cause__
    if cause is None:
        return ""
    _, *called = traceback.extract_tb(cause.__traceback__)  # the first frame is our call to the player
    frames = [frame for frame in called if "importlib" not in frame.filename]
    nothing_ran = is_a_refusal(cause) or isinstance(cause, ImportError | AttributeError)  # as when a name is wrong
    if not isinstance(cause, SyntaxError) and (not frames or (all(map(_is_ours, frames)) and nothing_ran)):
        return ""
    lines = [*traceback.format_list(frames), *traceback.format_exception_only(cause)]
    return "Traceback (most recent call last):\n" + "".join(lines)


def explain(error: BaseException) -> tuple[str, int]:
    """What to tell the user about an error that was caught, and the exit status."""
    if not is_a_refusal(error):
        blame = "Error: this is a fault in dungeon-envs, not in your input. Please report it with the lines above."
        return escape_controls("".join(traceback.format_exception(error))) + blame, 1
    status = 1 if isinstance(error, TrainingFailed) else 2
    return escape_controls(f"{_players_traceback(error)}Error: {error}"), status
