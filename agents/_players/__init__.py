"""Players: anything with `act(observations, masks)`. Nothing here imports torch."""
