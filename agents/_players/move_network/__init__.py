"""The policy network without torch: its inputs, its arithmetic and its file."""
