"""One folder for each game. Other code reaches one through `_contracts.registry`, and never by its name."""

from typing import NamedTuple


class ReplyWords(NamedTuple):
    """Words that count in a reply whichever moves are legal. All are in the singular."""

    verbs: set[str]
    things: set[str]  # what a move keeps, as in "2 keys"
    units: set[str]  # what only describes a move, as in "6 dice"
    synonyms: dict[str, str]  # "" for a word that says nothing


# Where each game's `GameSupport` is, and each group of commands that belongs to one game.
GAMES = {
    "dungeon-dice": f"{__name__}.dungeon_dice.support:SUPPORT",
    "mysterious-dungeons": f"{__name__}.mysterious_dungeons.support:SUPPORT",
}
COMMANDS = {"tiles": f"{__name__}.mysterious_dungeons.commands:tiles"}

# For language models: the game of Inspect's tasks by default, and the words that the moves of any game are read by.
USUAL_TEXT_GAME = "dungeon-dice"
REPLY_WORDS = ReplyWords(
    verbs={"keep", "roll", "bank", "challenge"},
    things={"shovel", "key", "lantern", "dagger", "ladder", "guard"},
    units={"dice", "die", "card", "point"},
    synonyms={
        "reroll": "roll",
        "rolling": "roll",
        "banking": "bank",
        "challenging": "challenge",
        "nothing": "no",
        "none": "no",
        "rotation": "turn",
        "rotate": "turn",
        "place": "",
        "tile": "",
    },
)
