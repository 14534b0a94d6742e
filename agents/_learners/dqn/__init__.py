"""Double DQN with masks."""
