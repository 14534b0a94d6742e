"""Training. `config`, `runs`, `curves` and `sweeping` work without torch; the rest need the extra `[train]`."""
