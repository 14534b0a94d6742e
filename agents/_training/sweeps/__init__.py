"""Many runs of one config. `sweep` calls `plan`, then `running`, then `summary`."""
