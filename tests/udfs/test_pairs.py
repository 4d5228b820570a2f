"""Pair scores and movement, on made-up checkpoints."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from support import udf_definitions as plain

from wordtrace.udfs.movement import basis
from wordtrace.udfs.pairs import pair_cosines, pair_scores, standardized_cosines
from wordtrace.udfs.vectors import compare_rows


def checkpoint(words, width, dtype="f2", seed=0):
    return (np.random.default_rng(seed).normal(size=(words, width)) / 50).astype(dtype)


@pytest.mark.parametrize("dtype", ["f2", "f4"])
@pytest.mark.parametrize("width", [2, 50, 1024, 1500])
def test_pair_scores(width, dtype):
    matrix = checkpoint(300, width, dtype)
    matrix[::3] = matrix[::3].round(2)  # Many ties, and zeros of both signs.
    matrix.flags.writeable = False
    left, right = np.random.default_rng(1).integers(300, size=(2, 250))
    cosines, taus = pair_scores(matrix, left, right)
    a, b = matrix[left].astype(float), matrix[right].astype(float)
    assert_allclose(cosines, plain.cosine(a, b), atol=1e-14)
    assert_allclose(taus, stats.kendalltau(a, b, axis=1).statistic, atol=1e-14)
    assert_array_equal(pair_cosines(matrix, left, right), cosines)


@pytest.mark.parametrize("copies", [1, 2])
def test_every_finite_float16(copies):
    halves = np.arange(1 << 16, dtype="u2").view("f2")
    values = np.tile(halves[np.isfinite(halves)], copies)
    matrix = np.stack([values, np.random.default_rng(0).permutation(values)])
    a, b = matrix.astype(float)
    expected = [[plain.cosine(a, b)], [stats.kendalltau(a, b).statistic]]
    assert_allclose(pair_scores(matrix, [0], [1]), expected, atol=1e-14)


def test_pairs_without_a_score():
    matrix = checkpoint(5, 8)
    matrix[1], matrix[2, 3], matrix[3, 3] = 0, np.nan, np.inf
    scores = np.array(pair_scores(matrix, [4, -1, 0, 1, 0, 3], [4, 0, -1, 0, 2, 3]))
    assert_array_equal(scores, [[1, *[np.nan] * 5]] * 2)
    assert np.shape(pair_scores(matrix, [], [])) == (2, 0)
    assert np.isnan(pair_scores(matrix[:0], [-1], [-1])).all()


@pytest.mark.parametrize("row", [5, -2])
def test_rows_out_of_range(row):
    with pytest.raises(IndexError):
        pair_scores(checkpoint(5, 8), [0], [row])


def test_standardized_cosines():
    matrix = checkpoint(400, 300, "f4")
    matrix[:, 0] += 1000
    matrix[:, -1] = 0.1
    matrix[399] = 0
    population, left, right = np.arange(350), np.arange(300), np.arange(60, 360)
    varying = matrix[:, :-1].astype(float)
    z = stats.zmap(varying, varying[population])
    cosines = standardized_cosines(
        matrix, np.r_[left, -1, 399], np.r_[right, 0, 0], np.r_[-1, population]
    )
    assert_allclose(cosines, [*plain.cosine(z[left], z[right]), np.nan, np.nan], atol=1e-9)
    for too_few in ([], [0]):
        assert np.isnan(standardized_cosines(matrix, left, right, too_few)).all()


@pytest.mark.parametrize("dtypes", [("f2", "f2"), ("f2", "f4"), ("f4", "f2")])
def test_movement(dtypes):
    before, after = checkpoint(20, 333, dtypes[0]), checkpoint(30, 333, dtypes[1], seed=1)
    rows, other_rows = np.arange(20), np.arange(29, 9, -1)
    cosines, distances = compare_rows(before, np.r_[rows, -1, 0], after, np.r_[other_rows, 0, -1])
    a, b = before.astype(float), after[other_rows].astype(float)
    assert_allclose(cosines, [*plain.cosine(a, b), np.nan, np.nan], atol=1e-14)
    assert_allclose(distances, [*np.linalg.norm(a - b, axis=1), np.nan, np.nan], rtol=1e-14)


def test_words_that_stay_put():
    matrix, rows = checkpoint(200, 777), np.arange(200)
    assert_array_equal(
        compare_rows(matrix, rows, matrix.astype("f4"), rows), [[1] * 200, [0] * 200]
    )


def test_movement_needs_equal_widths():
    with pytest.raises(ValueError, match="width"):
        compare_rows(checkpoint(1, 3), [0], checkpoint(1, 4), [0])


@pytest.mark.parametrize("shape", [(10, 30), (300, 30), (300, 400)])
def test_basis_is_the_principal_plane_whatever_the_order_or_offset(shape):
    vectors = checkpoint(*shape, "f8")
    axes = basis(vectors)
    principal = np.linalg.eigh(np.cov(vectors.T)).eigenvectors.T[::-1][:2]
    assert_allclose(np.abs(axes @ principal.T), np.eye(2), atol=1e-10)
    assert (axes.max(axis=1) > -axes.min(axis=1)).all()
    assert_allclose(basis(5 - vectors[::-1]), axes, atol=1e-10)


@pytest.mark.parametrize(
    ("vectors", "expected"),
    [
        ([[0, -3, 0]], [[0, 1, 0], [0, 0, 0]]),
        ([[0, 0.1, 0]] * 3, [[0, 1, 0], [0, 0, 0]]),
        ([[1, 0, 2], [5, 0, 2]], [[1, 0, 0], [0, 0, 1]]),
        ([[1, 0, 2], [5, 0, 2], [9, 0, 2], [np.nan, 0, 0]], [[1, 0, 0], [0, 0, 1]]),
        ([[1], [2]], [[1], [0]]),
        (np.zeros((2, 3)), np.zeros((2, 3))),
        (np.zeros((0, 3)), np.zeros((2, 3))),
    ],
)
def test_basis_invents_no_direction(vectors, expected):
    assert_allclose(basis(np.array(vectors)), expected, atol=1e-12)
