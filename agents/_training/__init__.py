"""Training. `train` checks the input and claims a run folder. `loop` then updates a `state` until the budget ends."""
