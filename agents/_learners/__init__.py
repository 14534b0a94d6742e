"""The methods that `train` can run."""
