"""What every game stands on: compiling, checking input, and the contract that a game fulfils."""
