"""The interfaces of Gymnasium and PettingZoo, each written once for any game."""
