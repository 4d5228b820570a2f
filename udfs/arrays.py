"""Arrays in the few forms that the kernels are compiled for."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]
Floats = NDArray[np.float64]
Indices = NDArray[np.int64]


def for_kernel(matrix: Array) -> Array:
    """A contiguous, read-only view, with float16 as its bits: one compilation for each dtype."""
    view = np.ascontiguousarray(matrix).view("u2" if matrix.dtype == np.float16 else matrix.dtype)
    view.flags.writeable = False
    return view


def row_indices(matrix: Array, *columns: ArrayLike) -> Indices:
    """Equally long lists of rows, stacked. Kernels check no bounds, so this does; -1 is absent."""
    rows = np.array(columns, dtype=np.int64)
    if rows.size and not -1 <= rows.min() <= rows.max() < len(matrix):
        raise IndexError(f"Rows must lie between -1 and {len(matrix) - 1}.")
    return rows


def blocks(n_rows: int, width: int, n_values: int) -> Iterator[slice]:
    """Consecutive slices of rows, of about `n_values` values each."""
    step = max(1, n_values // max(1, width))
    return (slice(start, min(start + step, n_rows)) for start in range(0, n_rows, step))
