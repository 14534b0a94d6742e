"""The global random generators of Python, NumPy and torch, which all threads of a process share."""

import threading

# Held by whatever seeds them, or builds a network, whose first weights are drawn from them.
GENERATORS_LOCK = threading.RLock()
