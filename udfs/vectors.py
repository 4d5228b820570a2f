"""Angles and distances between rows, summed in float64."""

from collections.abc import Iterator

import numpy as np

from wordtrace.udfs.arrays import Array, Floats, Indices, blocks, for_kernel, row_indices
from wordtrace.udfs.intrinsics import widen
from wordtrace.udfs.jit import kernel, subkernel


@subkernel
def _products(a: Array, b: Array) -> tuple[float, float, float, float]:
    ab = aa = bb = gap = 0.0
    for i in range(len(a)):
        x, y = widen(a[i]), widen(b[i])
        ab += x * y
        aa += x * x
        bb += y * y
        gap += (x - y) * (x - y)
    return ab, aa, bb, gap


@kernel
def compare(a: Array, b: Array) -> tuple[float, float]:
    """The cosine a·b / (|a| |b|), which is exactly 1 for equal vectors, and |a − b|."""
    ab, aa, bb, gap = _products(a, b)
    cosine = ab / np.sqrt(aa * bb)
    if cosine > 1 or (gap == 0 and aa > 0):
        cosine = 1.0
    elif cosine < -1:
        cosine = -1.0
    return cosine, np.sqrt(gap)


@kernel
def _compare_rows(a: Array, a_rows: Indices, b: Array, b_rows: Indices, out: Floats) -> None:
    for i in range(len(a_rows)):
        if a_rows[i] >= 0 and b_rows[i] >= 0:
            out[0, i], out[1, i] = compare(a[a_rows[i]], b[b_rows[i]])


def compare_rows(a: Array, a_rows: Indices, b: Array, b_rows: Indices) -> tuple[Floats, Floats]:
    """Cosine and Euclidean distance between each a[a_rows[i]] and b[b_rows[i]]."""
    if a.shape[1] != b.shape[1] or len(a_rows) != len(b_rows):
        raise ValueError("Both sides need the same width and the same number of rows.")
    (a_rows,), (b_rows,) = row_indices(a, a_rows), row_indices(b, b_rows)
    out = np.full((2, len(a_rows)), np.nan)
    _compare_rows(for_kernel(a), a_rows, for_kernel(b), b_rows, out)
    return out[0], out[1]


@kernel
def _take(matrix: Array, rows: Indices, out: Floats) -> None:
    for i in range(len(rows)):
        row = rows[i]
        for j in range(matrix.shape[1]):
            out[i, j] = widen(matrix[row, j]) if row >= 0 else np.nan


def take(matrix: Array, rows: Indices) -> Floats:
    """The rows as float64, NaN for an absent one."""
    out = np.empty((len(rows), matrix.shape[1]))
    _take(for_kernel(matrix), row_indices(matrix, rows)[0], out)
    return out


def stacked(*matrices: Array) -> Array:
    """One float32 matrix of them all. NumPy takes several times as long to widen float16."""
    out = np.empty((sum(map(len, matrices)), matrices[0].shape[1]), np.float32)
    ends = np.cumsum([len(matrix) for matrix in matrices])
    for matrix, part in zip(matrices, np.split(out, ends), strict=False):
        _take(for_kernel(matrix), np.arange(len(matrix)), part)
    return out


def squared_norms(vectors: Floats) -> Floats:
    return np.einsum("ij,ij->i", vectors, vectors)


@subkernel
def squared_length(row: Array) -> float:
    total = 0.0
    for i in range(len(row)):
        total += widen(row[i]) * widen(row[i])
    return total


@kernel
def _row_lengths(matrix: Array, out: Floats) -> None:
    for i in range(len(matrix)):
        out[i] = np.sqrt(squared_length(matrix[i]))


def row_lengths(matrix: Array) -> Floats:
    out = np.empty(len(matrix))
    _row_lengths(for_kernel(matrix), out)
    return out


def has_direction(matrix: Array) -> Array:
    """Whether each row is finite and not zero."""
    lengths = row_lengths(matrix)
    return (lengths > 0) & (lengths < np.inf)


def units(matrix: Array, rows: Indices) -> Floats:
    """The rows at unit length. One that is absent, zero or not finite is NaN throughout."""
    vectors = take(matrix, rows)
    norms = np.sqrt(squared_norms(vectors))
    vectors *= 1 / np.where((norms > 0) & (norms < np.inf), norms, np.nan)[:, None]
    return vectors


def finite(vectors: Floats) -> Floats:
    """The rows that hold only finite numbers."""
    keep = np.isfinite(squared_norms(vectors))
    return vectors if keep.all() else vectors[keep]


def row_blocks(matrix: Array, rows: Indices, n_values: int = 1 << 16) -> Iterator[Floats]:
    """The rows that are present and finite, as float64, a block at a time."""
    for block in blocks(len(rows), matrix.shape[1], n_values):
        yield finite(take(matrix, rows[block]))


def moments(matrix: Array, rows: Indices) -> tuple[Floats, Floats]:
    """Each dimension's mean and variance over the rows that are present and finite."""
    n = 0
    origin, total, squares = np.zeros((3, matrix.shape[1]))
    for block in row_blocks(matrix, rows):
        if n == 0 and len(block):
            origin = block[0].copy()  # Measured from a row, a constant dimension is exactly 0.
        block -= origin
        n += len(block)
        total += block.sum(axis=0)
        squares += squared_norms(block.T)
    with np.errstate(invalid="ignore"):
        return origin + total / n, squares / n - (total / n) ** 2
