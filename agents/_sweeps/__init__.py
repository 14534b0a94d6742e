"""Many runs of one config. `sweep` calls `plan`, then `trials`, then `summary`."""
