"""The methods that `train` can run. `recipe` makes any of them, the user's own too, through one interface."""
