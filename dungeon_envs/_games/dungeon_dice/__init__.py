"""Dungeon Dice, by Parker Brothers."""
