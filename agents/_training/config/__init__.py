"""A run's settings. `reading` makes checked `settings` of a file and its `overrides`, and `writing` stores them."""
