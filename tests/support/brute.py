"""The definitions, worked out the slow way."""

import warnings

import numpy as np
from scipy import stats

# The rows that all models of `made` have: one is once a zero vector, and the static file lacks one.
SHARED = [row for row in range(39) if row != 5]


def cosine(a, b):
    size = np.linalg.norm(a) * np.linalg.norm(b)
    return a @ b / size if size else np.nan


def similarities(matrix, pairs, metric):
    if metric == "ktstd":
        is_zero = ~matrix.any(1, keepdims=True)
        shared = matrix[SHARED]
        matrix = np.where(is_zero, 0, (matrix - shared.mean(0)) / shared.std(0))
    with warnings.catch_warnings(action="ignore"):
        measure = (lambda a, b: stats.kendalltau(a, b)[0]) if metric == "ktkt" else cosine
        return np.array([measure(matrix[a], matrix[b]) for a, b in pairs]).round(12)


def distance(a, b):
    kept = ~(np.isnan(a) | np.isnan(b))
    a, b = (np.sign(np.subtract.outer(x[kept], x[kept])) for x in (a, b))
    n = kept.sum()
    return ((a * b < 0).sum() + ((a == 0) != (b == 0)).sum() / 2) / (n * (n - 1))
