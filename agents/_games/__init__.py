"""One folder for each game. Other code reaches one through `_contracts.registry`, and never by its name."""

# Where each game's `GameSupport` is, and each group of commands that belongs to one game.
GAMES = {
    "dungeon-dice": f"{__name__}.dungeon_dice.support:SUPPORT",
    "mysterious-dungeons": f"{__name__}.mysterious_dungeons.support:SUPPORT",
}
COMMANDS = {"tiles": f"{__name__}.mysterious_dungeons.commands:tiles"}

# For language models: the game of Inspect's tasks by default, and how some words of a reply are read. "" says nothing.
USUAL_TEXT_GAME = "dungeon-dice"
REPLY_WORDS = {"dice": "", "die": "", "reroll": "roll", "place": "", "tile": "", "rotation": "turn", "rotate": "turn"}
