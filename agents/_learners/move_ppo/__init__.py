"""PPO for a network that gives every move a value. `learner` calls `rollouts`, and then `update`."""
