"""Code that a config names runs only if the user has asked for that."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from .._players.loading import runs_code
from .config import Config
from .config_paths import anchored_player


def code_in(config: Config) -> list[str]:
    return [name for name in (*config.opponents, config.evaluation.against) if runs_code(name)]


def check_consent(config: Config, overrides: Mapping[str, Any], allow_code: bool) -> None:
    """A name among the overrides was typed by the user. One in a file may be anybody's."""
    typed = [one for value in overrides.values() for one in (value if isinstance(value, list | tuple) else [value])]
    typed = [anchored_player(name.strip(), Path()) for name in typed if isinstance(name, str)]
    for name in code_in(config):
        if not allow_code and name not in typed:
            raise ValueError(
                f'the config names the player "{name}", which runs code. If you trust it, add --allow-code.'
            )
