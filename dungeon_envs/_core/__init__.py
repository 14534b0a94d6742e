"""What every game stands on: the contract that it fulfils, batches of games, and positions."""
