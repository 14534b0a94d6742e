"""Commands as text that the user's shell reads back unchanged."""

import re
import shlex
import sys
from collections.abc import Iterable


def _for_windows(word: str) -> str:
    """Both cmd and PowerShell read double quotes. Backslashes are doubled only where a quote follows them."""
    if re.fullmatch(r"[\w./:\\=+-]+", word):
        return word
    return '"' + re.sub(r'(\\+)(?="|$)', r"\1\1", word).replace('"', '""') + '"'


def command_line(words: Iterable[str]) -> str:
    return " ".join(map(_for_windows if sys.platform == "win32" else shlex.quote, words))
