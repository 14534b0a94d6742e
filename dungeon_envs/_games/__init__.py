"""A folder for each game. A game's public module registers it."""
