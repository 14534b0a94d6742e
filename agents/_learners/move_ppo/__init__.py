"""PPO for a network that gives every move a value."""
