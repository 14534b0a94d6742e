"""How many threads torch and NumPy use while a run trains."""

import contextlib
import sys
from collections.abc import Iterator

import torch
from threadpoolctl import threadpool_limits


@contextlib.contextmanager
def using_threads(count: int) -> Iterator[None]:
    before, was_flushing = torch.get_num_threads(), sys.float_info.min / 2 == 0
    torch.set_num_threads(count)
    torch.set_flush_denormal(True)  # the chances of bad moves sink into a range where arithmetic is very slow
    try:
        with threadpool_limits(count, "blas"):
            yield
    finally:
        torch.set_num_threads(before)
        torch.set_flush_denormal(was_flushing)
