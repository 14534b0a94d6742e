"""Code that a config names runs only if the user has asked for that."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..._common.user_code import UserObjects, require_consent, texts_in
from ..._players.names import code_behind, is_sb3, runs_code
from .paths import anchored_player
from .settings import Config


def code_in(config: Config) -> list[str]:
    """Its learner's, its players', and that of the run folders among its players."""
    players = (*config.opponents, config.evaluation.against)
    return config.learners_code() + [code for name in players for code in code_behind(name)]


def check_consent(config: Config, overrides: Mapping[str, Any], objects: UserObjects, allow_code: bool) -> None:
    """A name among the overrides was typed by the user, and an object was passed. One in a file may be anybody's."""
    typed = {name.strip() for name in texts_in(overrides)}
    typed |= {anchored_player(name, Path()) for name in typed if is_sb3(name)}
    typed |= {code for name in typed if runs_code(name) for code in code_behind(name)}  # as in best-response:NAME
    from_files = [name for name in code_in(config) if name not in typed and name not in objects.given]
    require_consent(from_files, "the config, or a run that it plays against,", allow_code)
