"""Things that the user should know, but that stop nothing. They go to standard error, through `logging`."""

import logging

LIMIT_MATTERS = 1e-7  # a smaller chance that a game is cut off changes no figure that we print


def note(text: str) -> None:
    logging.getLogger("dungeon_agents").warning("Note: %s", text)
