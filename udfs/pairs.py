"""Similarities of word pairs within one checkpoint. A pair with an absent word (-1) is NaN."""

import threading

import numpy as np

from wordtrace.udfs.arrays import Array, Floats, Indices, blocks, row_indices
from wordtrace.udfs.kendall import tau_and_distance
from wordtrace.udfs.ranks import Ranking, rank_rows
from wordtrace.udfs.threads import TASK_VALUES, map_in_threads
from wordtrace.udfs.vectors import compare_rows, has_direction, moments, take


def pair_cosines(matrix: Array, left: Indices, right: Indices) -> Floats:
    """The cosine of each pair of rows."""
    return compare_rows(matrix, left, matrix, right)[0]


def pair_scores(matrix: Array, left: Indices, right: Indices) -> tuple[Floats, Floats]:
    """The cosine and Kendall's tau-b of each pair. A zero or non-finite vector has neither."""
    cosines = pair_cosines(matrix, left, right)
    defined = ~np.isnan(cosines)
    words, pairs = _used_rows(row_indices(matrix, left, right)[:, defined])
    ranking = rank_rows(matrix, words)
    taus = np.full(len(cosines), np.nan)
    taus[defined] = tau_and_distance(ranking, pairs[0], ranking, pairs[1])[0]
    return cosines, taus


class RankedRows:
    """A matrix whose rows are ranked when they are first compared, and only then."""

    def __init__(self, matrix: Array) -> None:
        self._matrix, self._lock = matrix, threading.Lock()
        order, rank = np.empty((2, *matrix.shape), rank_rows(matrix[:0]).rank.dtype)
        self._ranking = Ranking(order, rank, np.empty(len(matrix), np.int64))
        # The last entry serves the row -1.
        self._is_ranked, self._is_usable = np.zeros((2, len(matrix) + 1), bool)
        self._is_ranked[-1] = True

    def kendall_tau(self, left: Indices, right: Indices) -> Floats:
        """As in `pair_scores`, on all cores."""
        pairs, width = row_indices(self._matrix, left, right), self._matrix.shape[1]
        with self._lock:
            new = np.unique(pairs[~self._is_ranked[pairs]])
            map_in_threads(self._rank, [new[b] for b in blocks(len(new), width, TASK_VALUES)])
        taus = np.full(len(left), np.nan)
        usable = np.flatnonzero(self._is_usable[pairs].all(axis=0))

        def count(some: Indices) -> None:
            a, b = pairs[0, some], pairs[1, some]
            taus[some] = tau_and_distance(self._ranking, a, self._ranking, b)[0]

        map_in_threads(count, [usable[b] for b in blocks(len(usable), width, TASK_VALUES)])
        return taus

    def _rank(self, rows: Indices) -> None:
        for whole, part in zip(self._ranking, rank_rows(self._matrix, rows), strict=True):
            whole[rows] = part
        self._is_usable[rows] = has_direction(self._matrix[rows])
        self._is_ranked[rows] = True


def level(similarities: Floats) -> tuple[int, float, float, float]:
    """The number of defined similarities, their mean, and the ends of their middle 90%."""
    values = np.sort(similarities[~np.isnan(similarities)])
    if not (n := len(values)):
        return 0, np.nan, np.nan, np.nan
    low, high = np.interp([0.05 * (n - 1), 0.95 * (n - 1)], np.arange(n), values)
    return n, values.mean(), low, high


def standardized_cosines(
    matrix: Array, left: Indices, right: Indices, population: Indices
) -> Floats:
    """Cosines after giving each dimension mean 0 and variance 1 over the rows `population`.

    A dimension that is constant there is left out. A zero vector has no cosine here either.
    """
    mean, variance = moments(matrix, population)
    scale = 1 / np.sqrt(np.where(variance > 0, variance, np.inf))
    pairs = row_indices(matrix, left, right)
    cosines = pair_cosines(matrix, left, right)
    for block in blocks(len(cosines), matrix.shape[1], 1 << 16):
        a, b = (take(matrix, side[block]) for side in pairs)
        for side in (a, b):
            side -= mean
            side *= scale
        rows = np.where(np.isnan(cosines[block]), -1, np.arange(len(a)))
        cosines[block] = compare_rows(a, rows, b, rows)[0]
    return cosines


def _used_rows(pairs: Indices) -> tuple[Indices, Indices]:
    """The distinct rows, and the pairs as positions among them."""
    used = np.bincount(pairs.ravel()) > 0
    return np.flatnonzero(used), np.ascontiguousarray((used.cumsum() - 1)[pairs])
