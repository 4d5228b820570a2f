"""Geometry and alignment, on made-up spaces."""

import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import linalg, spatial, stats
from support import udf_definitions as plain

from wordtrace.udfs.alignment import Space, alignment
from wordtrace.udfs.geometry import geometry


def noise(words, width, seed=0):
    return np.random.default_rng(seed).standard_normal((words, width), np.float32)


@pytest.mark.parametrize("shape", [(40, 100), (1500, 8)])
@pytest.mark.parametrize("dtype", ["f2", "f4"])
def test_geometry_by_brute_force(shape, dtype):
    vectors = (noise(*shape) + noise(1, shape[1], 1)).astype(dtype)
    unit, different = plain.unit(vectors), ~np.eye(len(vectors), dtype=bool)
    parts = np.array([np.outer(column, column)[different].mean() for column in unit.T])
    shares = np.sort(parts)[::-1] / parts.sum()
    singular = linalg.svdvals(vectors - vectors.mean(axis=0, dtype=float))
    mean, rank = (unit @ unit.T)[different].mean(), np.exp(stats.entropy(singular))
    assert_allclose(geometry(vectors), [mean, shares[0], shares[:3].sum(), parts.argmax(), rank])


def test_a_rogue_dimension():
    vectors = noise(500, 64)
    assert geometry(vectors).mean_cosine == pytest.approx(0, abs=0.002)
    vectors[:, 17] += 30
    result = geometry(vectors)
    assert result.top_dim == 17
    assert result.mean_cosine > 0.9
    assert result.top1_share == pytest.approx(1, abs=0.001)


def test_effective_rank_of_a_planted_subspace():
    vectors = noise(3000, 5) @ stats.ortho_group.rvs(200, random_state=0)[:5] + 3
    assert geometry(vectors).effective_rank == pytest.approx(5, abs=0.01)


def test_geometry_of_degenerate_spaces():
    for vectors in (noise(0, 4), noise(1, 4), np.zeros((5, 4), "f2")):
        assert_allclose(geometry(vectors), [np.nan, np.nan, np.nan, -1, np.nan])
    assert_allclose(geometry(np.array([[1, 0], [-1, 0]], "f4")), [-1, np.nan, np.nan, 1, 1])
    vectors = noise(9, 4) + 1
    assert_allclose(geometry(np.vstack([vectors, [np.inf, 0, 0, 0]])), geometry(vectors))


def unbiased_hsic(x, y):
    n = len(x)
    k, m = (gram - np.diag(np.diag(gram)) for gram in (x @ x.T, y @ y.T))
    return (k * m).sum() + k.sum() * m.sum() / (n - 1) / (n - 2) - 2 * k.sum(0) @ m.sum(0) / (n - 2)


def procrustes(x, y):
    width = max(x.shape[1], y.shape[1])
    x, y = (np.pad(side - side.mean(0), [(0, 0), (0, width - side.shape[1])]) for side in (x, y))
    x, y = x / linalg.norm(x), y / linalg.norm(y)
    return linalg.norm(x @ linalg.orthogonal_procrustes(x, y)[0] - y)


def nearest(vectors):
    return spatial.distance.cdist(vectors, vectors, "cosine").argsort(axis=1)[:, 1:11]


@pytest.mark.parametrize("n", [15, 200, 2100])
def test_alignment_by_brute_force(n):
    a = (noise(n, 40) + 1).astype("f2")
    b = a @ noise(40, 64, 1) + 4 * noise(n, 64, 2)
    x, y = a.astype(float), b.astype(float)
    cka = unbiased_hsic(x, y) / np.sqrt(unbiased_hsic(x, x) * unbiased_hsic(y, y))
    shuffled = y[np.random.default_rng(0).permutation(n)]
    overlap = np.mean([len({*p} & {*q}) / 10 for p, q in zip(nearest(x), nearest(y), strict=True)])
    result = alignment(a, b)
    assert_allclose(result[:4], [n, cka, procrustes(x, y), procrustes(x, shuffled)], atol=1e-6)
    assert result.neighbor_overlap == pytest.approx(overlap, abs=0.005 if n > 2000 else 1e-12)


@pytest.mark.parametrize("gap", [0, 1e-4, 0.03, 0.06, 0.3])
@pytest.mark.parametrize("rank", [1, 3, 256])
def test_float32_products_keep_their_tolerance_in_flat_and_near_equal_spaces(gap, rank):
    basis = noise(rank, 256, 1) / np.sqrt(rank)
    a = noise(400, rank) @ basis + 50
    b = a + gap * noise(400, rank, 2) @ basis
    x, y = a.astype(float) - a.mean(0, dtype=float), b.astype(float) - b.mean(0, dtype=float)
    cka = unbiased_hsic(x, y) / np.sqrt(unbiased_hsic(x, x) * unbiased_hsic(y, y))
    assert_allclose(alignment(a, b)[1:3], [cka, procrustes(x, y)], atol=1e-5, rtol=0)


def test_a_space_serves_baselines_that_lack_different_words():
    a, others = noise(60, 8), [noise(60, width, width) for width in (5, 8, 200)]
    others[1][:9] = np.nan
    space = Space(a)
    for other in (*others, *others):
        assert alignment(space, Space(other)) == alignment(a, other)
    assert_allclose(alignment(space, space), alignment(a, a.copy()), atol=1e-6)


def test_equidistant_words_have_no_cka():
    assert np.isnan(alignment(np.eye(30, dtype="f4"), noise(30, 5)).cka)


def test_rotation_scale_and_shift_change_nothing():
    a = noise(300, 20).astype(float)
    b = a[:, :12] + noise(300, 12, 1)
    wider = 7 * a @ stats.ortho_group.rvs(50, random_state=0)[:20]
    assert_allclose(alignment(wider, b), alignment(a, b), atol=1e-6)
    assert_allclose(alignment(wider + 5, b)[:4], alignment(a, b)[:4], atol=1e-6)
    same = alignment(a, wider)
    assert_allclose([same.cka, same.procrustes, same.neighbor_overlap], [1, 0, 1], atol=1e-6)


@pytest.mark.parametrize("width", [16, 128, 768])
def test_independent_noise_scores_chance_at_every_width(width):
    result = alignment(noise(477, width), noise(477, 256, 1))
    assert result.cka == pytest.approx(0, abs=0.015)
    assert result.procrustes == pytest.approx(result.procrustes_shuffled, abs=0.01)
    assert result.neighbor_overlap == pytest.approx(10 / 476, abs=0.01)


def test_alignment_of_degenerate_spaces():
    for n in (0, 1):
        assert_allclose(alignment(noise(n, 4), noise(n, 5)), [n, *[np.nan] * 4])
    assert np.isnan(alignment(np.zeros((20, 4), "f2"), noise(20, 5))[1:]).all()
    assert np.isnan(alignment(noise(3, 4), noise(3, 5)).cka)
    assert np.isnan(alignment(noise(11, 4), noise(11, 5)).neighbor_overlap)
    a, b = noise(30, 4), noise(30, 5, 1)
    a[0, 0] = np.nan
    assert_allclose(alignment(a, b), alignment(a[1:], b[1:]))


def test_memory_is_not_quadratic_in_the_words():
    a, b = noise(40_000, 8), noise(40_000, 12, 1)
    alignment(a[:20], b[:20])  # The compiler's memory does not count.
    tracemalloc.start()
    alignment(a, b), geometry(a)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 100e6
