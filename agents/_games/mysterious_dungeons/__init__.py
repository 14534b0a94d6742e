"""What Mysterious Dungeons offers the agents. `support` ties the parts together."""
