"""How alike two whole spaces are, over the same words and at any two widths.

Products are taken in float32, which keeps every result within 1e-5 of float64's.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from wordtrace.udfs.arrays import Array, Floats, Indices, blocks
from wordtrace.udfs.neighbors import nearest_positions
from wordtrace.udfs.vectors import moments, row_lengths, take

N_NEIGHBORS = 10
MAX_QUERIES = 2000  # With more words, neighbour overlap is the mean over a seeded sample.
_BLOCK_ROWS = 2048
_TOLERANCE = 1e-5
_ROUNDING = 4e-7  # Of a float32 product, next to its largest singular value.


class Alignment(NamedTuple):
    n_words: int
    cka: float  # 1 for the same shape, about 0 for unrelated spaces
    procrustes: float  # from 0 for the same shape to at most √2
    procrustes_shuffled: float  # the same with the words mismatched: its level by chance
    neighbor_overlap: float  # the share of a word's ten nearest that both spaces have


class Space:
    """A matrix with a row for each word, which remembers what all its comparisons share."""

    def __init__(self, matrix: Array) -> None:
        self.matrix = matrix
        self.is_finite = np.isfinite(row_lengths(matrix))
        self._shapes: dict[bytes, _Shape] = {}

    def shape(self, rows: Indices) -> _Shape:
        """Over these rows, which depend on the words that the other side lacks."""
        key = rows.tobytes()
        if key not in self._shapes:
            self._shapes[key] = _Shape(self.matrix, rows)
        return self._shapes[key]


def alignment(a: Space | Array, b: Space | Array) -> Alignment:
    """Compare two spaces with a row for each word. A word that is not finite is left out."""
    a, b = (side if isinstance(side, Space) else Space(side) for side in (a, b))
    if len(a.matrix) != len(b.matrix):
        sizes = f"{len(a.matrix)} and {len(b.matrix)}"
        raise ValueError(f"Both sides need the same words, but have {sizes} rows.")
    rows = np.flatnonzero(a.is_finite & b.is_finite)
    x, y = a.shape(rows), b.shape(rows)
    overlap = _neighbor_overlap(x.neighbors, y.neighbors)
    if not (x.size > 0 and y.size > 0):
        return Alignment(len(rows), np.nan, np.nan, np.nan, overlap)
    cross = _product(x.coordinates, y.coordinates)
    distance = 0.0 if x is y else _procrustes(x, y, cross, np.arange(len(rows)))
    shuffled = _product(x.coordinates, y.coordinates[y.shuffle])
    chance = _procrustes(x, y, shuffled, y.shuffle)
    return Alignment(len(rows), _cka(x, y, cross), distance, chance, overlap)


class _Shape:
    """Some rows of a matrix, centred and scaled to a Frobenius norm of 1."""

    def __init__(self, matrix: Array, rows: Indices) -> None:
        self.matrix, self.rows = matrix, rows
        self.mean, variance = moments(matrix, rows)
        self.size = np.sqrt(variance.sum() * len(rows))
        self.shuffle = np.random.default_rng(0).permutation(len(rows))

    def coordinates_as(self, dtype: DTypeLike) -> Array:
        """Where there are far fewer words than dimensions, in a basis of the words' own span."""
        out = np.empty((len(self.rows), len(self.mean)), dtype)
        for block in blocks(len(out), out.shape[1], 1 << 16):
            out[block] = (take(self.matrix, self.rows[block]) - self.mean) / self.size
        return np.transpose(np.linalg.qr(out.T, mode="r")) if 2 * len(out) < out.shape[1] else out

    @cached_property
    def coordinates(self) -> Array:
        return self.coordinates_as(np.float32)

    @cached_property
    def squared_lengths(self) -> Floats:
        return row_lengths(self.coordinates) ** 2

    @cached_property
    def own_hsic(self) -> float:
        return _hsic(self, self, _product(self.coordinates, self.coordinates))

    @cached_property
    def neighbors(self) -> Indices:
        """One more than is compared, to tell whether a word had others to choose from."""
        queries = self.rows[self.shuffle[:MAX_QUERIES]]
        return nearest_positions(self.matrix, queries, self.rows, N_NEIGHBORS + 1)


def _product(x: Array, y: Array) -> Floats:
    """XᵀY. The blocks are summed in float64, so that rounding does not grow with the words."""
    total = np.zeros((x.shape[1], y.shape[1]))
    for block in blocks(len(x), 1, _BLOCK_ROWS):
        total += x[block].T @ y[block]
    return total


def _procrustes(x: _Shape, y: _Shape, cross: Floats, order: Indices) -> float:
    """min |X − YQ| over orthogonal Q, the narrower side padded: √(2 − 2 × nuclear norm of XᵀY).

    `cross` is XᵀY with Y's rows in `order`. Its singular values are the roots of the eigenvalues
    of its smaller Gram matrix, which take half of the time of an SVD.
    """
    gram = cross.T @ cross if len(cross) > cross.shape[1] else cross @ cross.T
    singular = np.sqrt(np.maximum(np.linalg.eigvalsh(gram), 0))
    doubt = _ROUNDING + singular[singular < _ROUNDING * singular[-1]].sum()
    # The root magnifies rounding in a small distance, which so takes float64 and an SVD.
    if 2 - 2 * singular.sum() < (doubt / _TOLERANCE) ** 2:
        exact = x.coordinates_as(np.float64).T @ y.coordinates_as(np.float64)[order]
        singular = np.linalg.svdvals(exact)
    return float(np.sqrt(max(0, 2 - 2 * singular.sum())))


def _hsic(x: _Shape, y: _Shape, cross: Floats) -> float:
    """The unbiased HSIC of Song et al. (2012), without n × n Gram matrices."""
    n, diagonal = len(x.rows), x.squared_lengths @ y.squared_lengths
    return float(np.vdot(cross, cross) - n / (n - 2) * diagonal + 1 / ((n - 1) * (n - 2)))


def _cka(x: _Shape, y: _Shape, cross: Floats) -> float:
    if len(x.rows) < 4:
        return np.nan
    # Equidistant words have no shape to compare: all of their HSIC is rounding.
    if min(side.own_hsic / (side.squared_lengths**2).sum() for side in (x, y)) < 1e-6:
        return np.nan
    return _hsic(x, y, cross) / float(np.sqrt(x.own_hsic * y.own_hsic))


def _neighbor_overlap(in_a: Indices, in_b: Indices) -> float:
    """NaN unless some word has more others to choose from than it has neighbours."""
    usable = (in_a[:, -1] >= 0) & (in_b[:, -1] >= 0)
    shared = in_a[usable, :-1, None] == in_b[usable, None, :-1]
    return float(shared.any(axis=2).mean()) if usable.any() else np.nan
