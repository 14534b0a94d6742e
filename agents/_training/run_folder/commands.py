"""Commands as text that a shell reads back unchanged: the one that made a run, and the one that resumes it."""

from collections.abc import Mapping
from typing import Any

from dungeon_envs._api import is_list

from ..._common.shell import command_line
from ..._common.spelling import on_the_command_line
from ..._common.user_code import UserObjects, can_be_imported
from ..config.allow_code import code_in
from ..config.settings import BUDGET, Config
from ..config.source import ConfigSource
from .folder import RunFolder


def train_command(source: ConfigSource, overrides: Mapping[str, Any], objects: UserObjects) -> str:
    names = {id(thing): name for name, thing in objects.given.items()}

    def text(value: Any) -> str:
        if isinstance(value, Mapping):
            return "{" + ", ".join(f"{key} = {text(inner)}" for key, inner in value.items()) + "}"
        if is_list(value):
            return "[" + ", ".join(map(text, value)) + "]"
        return names.get(id(value), str(value))

    words = ["dungeon", "train", source.argument]
    for key, value in overrides.items():
        has_its_own_flag = key in ("seed", "learner", *BUDGET)
        words += [f"--{key}", text(value)] if has_its_own_flag else ["--set", f"{key}={text(value)}"]
    return command_line(words)


def how_to_go_on(run: RunFolder, config: Config, can_resume: bool) -> str:
    if not can_resume:
        return "The run cannot be resumed, since its learner has no state_dict."
    code = code_in(config)
    learner_is_found = all(map(can_be_imported, config.learners_code()))
    if not (learner_is_found and all(player.loads_in_another_process() for player in config.players())):
        return f"To resume, call train again with the same objects, out={str(run.path)!r} and resume=True."
    if not on_the_command_line():
        consent = ", allow_code=True" if code else ""
        return f"Resume with:\n  dungeon_agents.train({str(run.path)!r}, resume=True{consent})"
    folder = str(run.path.absolute() if str(run.path).startswith("-") else run.path)
    words = ["dungeon", "train", folder, "--resume"]
    if code:
        words.append("--allow-code")
    return f"Resume with:\n  {command_line(words)}"
