"""Code that a config names runs only if the user has asked for that."""

from ..._common.user_code import UserObjects, require_consent
from .settings import Config


def code_in(config: Config) -> list[str]:
    """List the code of its learner, of its players, and of the run folders among its players."""
    return config.learners_code() + [code for player in config.players() for code in player.code()]


def check_consent(config: Config, objects: UserObjects, allow_code: bool) -> None:
    """The user has asked for a name that they typed, and for an object that they passed. A file may be anybody's."""
    from_files = [name for name in code_in(config) if name not in objects.typed and name not in objects.given]
    require_consent(from_files, "the config, or a run that it plays against,", allow_code)
