"""Playing and studying games, in the terminal and the browser."""
