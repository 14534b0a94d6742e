"""How many threads the numerical libraries start in a command."""

import os
import sys

_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")


def use_one_thread_unless_told() -> None:
    """Our matrices are too small to gain from more, and idle threads spin, which slows other commands threefold.

    The libraries read these once, as they load. If NumPy has loaded already, this is someone else's process.
    """
    if "numpy" not in sys.modules and not any(name in os.environ for name in _VARIABLES):
        os.environ.update(dict.fromkeys(_VARIABLES, "1"))
