"""The SQL functions on NumPy arrays: one result for 1-D lists, one for each row of 2-D ones.

An undefined result is NaN. The rank functions leave out the positions where any list has a NaN.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from wordtrace.errors import WordtraceError
from wordtrace.udfs.arrays import Array, Floats, blocks
from wordtrace.udfs.kendall import tau_and_distance
from wordtrace.udfs.ranks import rank_rows
from wordtrace.udfs.threads import TASK_VALUES, map_in_threads
from wordtrace.udfs.vectors import compare_rows

# A formula takes matrices of one shape, and gives one row for each field of its result.
Formula = Callable[..., Floats]


class RankAgreement(NamedTuple):
    n_pairs: Any
    distance: Any
    spearman: Any
    distance_low: Any
    distance_high: Any


class DistanceDifference(NamedTuple):
    n_pairs: Any
    difference: Any
    difference_low: Any
    difference_high: Any
    p_value: Any


def cosine(a: ArrayLike, b: ArrayLike, *, threads: int | None = None) -> Any:
    """a·b / (|a| |b|)."""
    return _by_row(_cosine, [a, b], threads)[0]


def euclidean(a: ArrayLike, b: ArrayLike, *, threads: int | None = None) -> Any:
    """|a − b|."""
    return _by_row(_euclidean, [a, b], threads)[0]


def kendall_tau(a: ArrayLike, b: ArrayLike, *, threads: int | None = None) -> Any:
    """Kendall's tau-b."""
    return _by_row(_without_missing(_kendall), [a, b], threads)[0]


def kendall_distance(a: ArrayLike, b: ArrayLike, *, threads: int | None = None) -> Any:
    """(discordant pairs + ½ pairs tied in exactly one list) / all pairs."""
    return _by_row(_without_missing(_kendall), [a, b], threads)[1]


def spearman(a: ArrayLike, b: ArrayLike, *, threads: int | None = None) -> Any:
    """Spearman's rho."""
    from wordtrace.udfs.agreement import rank_correlation

    formula = _without_missing(lambda x, y: rank_correlation(rank_rows(x), rank_rows(y))[None])
    return _by_row(formula, [a, b], threads)[0]


def rank_agreement(a: ArrayLike, b: ArrayLike, *, threads: int | None = None) -> RankAgreement:
    """The Kendall distance with its 95% interval, and Spearman's rho."""
    from wordtrace.udfs.agreement import agreement

    n, *fields = _by_row(_without_missing(agreement), [a, b], threads)
    return RankAgreement(np.int32(n), *fields)


def distance_difference(
    a: ArrayLike, b: ArrayLike, baseline: ArrayLike, *, threads: int | None = None
) -> DistanceDifference:
    """kendall_distance(a, baseline) − kendall_distance(b, baseline), paired on the same items."""
    from wordtrace.udfs.agreement import difference

    n, *fields = _by_row(_without_missing(difference), [a, b, baseline], threads)
    return DistanceDifference(np.int32(n), *fields)


def kendall_matrix(matrix: ArrayLike, *, threads: int | None = None) -> Floats:
    """Kendall's tau-b between all rows, as a symmetric matrix."""
    values = _floats(matrix)
    if values.ndim != 2:
        raise WordtraceError(f"kendall_matrix needs a 2-D array, not one of shape {values.shape}.")
    n = len(values)
    ranking = rank_rows(values)
    gaps = np.isnan(values.min(axis=1, initial=0))
    out = np.empty((n, n))

    def fill(row: int) -> None:
        others = np.arange(row, n)
        taus = tau_and_distance(ranking, others, ranking, np.full(n - row, row))[0]
        if len(partial := others[gaps[row] | gaps[row:]]):
            same = values[np.full(len(partial), row)]
            taus[partial - row] = kendall_tau(values[partial], same, threads=1)
        out[row, row:] = out[row:, row] = taus

    map_in_threads(fill, list(range(n)), threads)
    return out


def _scaled(matrix: Array) -> tuple[Array, Any]:
    """Rows divided by a power of two so that their squares fit a float64, and its exponents."""
    if matrix.dtype != np.float64:
        return matrix, 0
    exponents = np.frexp(np.abs(matrix).max(axis=1, initial=0))[1]
    return np.ldexp(matrix, -exponents[:, None]), exponents


def _cosine(a: Array, b: Array) -> Floats:
    rows = np.arange(len(a))
    return compare_rows(_scaled(a)[0], rows, _scaled(b)[0], rows)[0][None]


def _euclidean(a: Array, b: Array) -> Floats:
    rows, exponents = np.arange(len(a)), 0
    if np.float64 in (a.dtype, b.dtype):
        (a, exponents), b = _scaled(a - b), np.zeros(a.shape)
    return np.ldexp(compare_rows(a, rows, b, rows)[1], exponents)[None]


def _kendall(a: Array, b: Array) -> Floats:
    rows = np.arange(len(a))
    return tau_and_distance(rank_rows(a), rows, rank_rows(b), rows)


def _without_missing(formula: Formula) -> Formula:
    def on_present(*matrices: Array) -> Floats:
        if not any(np.isnan(matrix.min(initial=0)) for matrix in matrices):
            return formula(*matrices)
        present = ~np.any([np.isnan(matrix) for matrix in matrices], axis=0)
        lengths = present.sum(axis=1)
        groups = [lengths == length for length in np.unique(lengths)]
        results = [
            formula(*(m[rows][present[rows]].reshape(rows.sum(), -1) for m in matrices))
            for rows in groups
        ]
        return np.hstack(results)[:, lengths.argsort(kind="stable").argsort()]

    return on_present


def _floats(values: ArrayLike) -> Array:
    array = np.asarray(values)
    return np.asarray(array, "f4" if array.dtype in (np.float16, np.float32) else "f8", order="C")


def _by_row(formula: Formula, lists: list[ArrayLike], threads: int | None) -> Any:
    arrays = [_floats(values) for values in lists]
    shape = arrays[0].shape
    if len(shape) not in (1, 2) or any(array.shape != shape for array in arrays):
        shapes = " and ".join(str(array.shape) for array in arrays)
        raise WordtraceError(f"Expected 1-D or 2-D arrays of equal shape, but got {shapes}.")
    matrices = [np.atleast_2d(array) for array in arrays]

    def compute(block: slice) -> Floats:
        with np.errstate(all="ignore"):
            return formula(*(matrix[block] for matrix in matrices))

    tasks = list(blocks(len(matrices[0]), shape[-1], TASK_VALUES)) or [slice(0)]
    fields = np.hstack(map_in_threads(compute, tasks, threads))
    return fields if len(shape) == 2 else fields[:, 0].tolist()
