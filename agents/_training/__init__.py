"""Training. `train` checks the input and claims a run folder, and `loop` then updates a `state` until the budget ends."""
