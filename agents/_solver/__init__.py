"""Exact values: all of Dungeon Dice for one or two players, and the last rounds of Mysterious Dungeons."""
