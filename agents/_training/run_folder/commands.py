"""Commands as text that a shell reads back unchanged: the one that made a run, and the one that resumes it."""

from collections.abc import Mapping
from typing import Any

from dungeon_envs._api import PathLike, is_list, user_path

from ..._common.shell import command_line
from ..._common.spelling import on_the_command_line
from ..._common.user_code import UserObjects, can_be_imported
from ..config.allow_code import code_in
from ..config.settings import BUDGET, Config
from ..config.source import CONFIG_FILE
from .folder import RunFolder


def train_command(config: PathLike | Mapping[str, Any], overrides: Mapping[str, Any], objects: UserObjects) -> str:
    names = {id(thing): name for name, thing in objects.given.items()}

    def text(value: Any) -> str:
        if isinstance(value, Mapping):
            return f"{{{', '.join(f'{key} = {text(inner)}' for key, inner in value.items())}}}"
        if is_list(value):
            return f"[{', '.join(map(text, value))}]"
        return names.get(id(value), str(value))

    words = ["dungeon", "train", CONFIG_FILE if isinstance(config, Mapping) else user_path(config).name]
    for key, value in overrides.items():
        words += [f"--{key}", text(value)] if key in ("seed", "learner", *BUDGET) else ["--set", f"{key}={text(value)}"]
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
    return "Resume with:\n  " + command_line(
        ["dungeon", "train", folder, "--resume", *(["--allow-code"] if code else [])]
    )
