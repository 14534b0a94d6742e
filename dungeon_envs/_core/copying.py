"""Arrays of records, copied as bytes, which is far quicker than field by field."""

import numpy as np

from .._jit.compiling import Array


def as_bytes(records: Array) -> Array:
    """A view with a row of bytes for each record."""
    return records.view(np.uint8).reshape(len(records), records.itemsize)


def pick(records: Array, rows: Array) -> Array:
    """`records[rows]`."""
    return np.asarray(as_bytes(records).take(rows, axis=0).view(records.dtype).reshape(-1))
