"""What Dungeon Dice offers the agents. `support` ties the parts together."""
