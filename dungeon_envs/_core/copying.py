"""Arrays of records, copied as bytes, which is far quicker than field by field."""

import numpy as np

from .._jit.compiling import Array


def pick(records: Array, rows: Array) -> Array:
    """`records[rows]`."""
    raw = records.view(np.uint8).reshape(len(records), records.itemsize)
    return np.asarray(raw.take(rows, axis=0).view(records.dtype).reshape(-1))
