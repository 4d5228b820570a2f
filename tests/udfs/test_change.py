"""Change between two made-up spaces, against SciPy and brute force."""

import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

from wordtrace.udfs.change import change
from wordtrace.udfs.untouched import still_at_mean


def noise(words, width, seed=0):
    return np.random.default_rng(seed).standard_normal((words, width), np.float32)


@pytest.mark.parametrize("width", [16, 24])
@pytest.mark.parametrize("n", [30, 300])
def test_by_brute_force(n, width):
    a = noise(n, 16).astype("f2")
    b = np.pad(a, [(0, 0), (0, width - 16)]) + 0.5 * noise(n, width, 1)
    found = change(a, b)
    assert found.k == {30: 7, 300: 25}[n] and sorted(found.rows) == list(range(n))
    was, now = (1 - cdist(side, side, "cosine") for side in (a.astype(float), b.astype(float)))
    for at, row in enumerate(found.rows):
        old, new = (np.argsort(-side[row])[1 : found.k + 1] for side in (was, now))
        gain = now[row] - was[row]
        gain -= gain[[*old, *new]].mean() if width != 16 else 0
        assert found.neighbor_overlap[at] == len({*old} & {*new}) / found.k
        for listed, among, sign in ((found.toward[at], new, 1), (found.away[at], old, -1)):
            ranked = sorted(among, key=lambda j: -sign * gain[j])
            assert listed[listed >= 0].tolist() == [j for j in ranked if sign * gain[j] > 0][:5]
    if width == 16:
        expected = cdist(a.astype(float), b.astype(float), "cosine").diagonal()
        assert_allclose(found.all_distances, expected, atol=1e-12)
        assert_allclose(found.distance, np.sort(expected)[::-1], atol=1e-12)
    else:
        assert np.isnan(found.distance).all() and (np.diff(found.neighbor_overlap) >= 0).all()


@pytest.mark.parametrize("same_frame", [True, False])
def test_top_and_asked_are_parts_of_the_whole_ranking(same_frame):
    a = noise(200, 12)
    b = a + 0.4 * noise(200, 12, 1)
    whole, shares = change(a, b, same_frame=same_frame), []
    asked = np.arange(0, 200, 7)
    top = change(a, b, same_frame=same_frame, top=5, progress=shares.append)
    some = change(a, b, same_frame=same_frame, asked=[*asked, -1])
    for column in range(5):
        assert_array_equal(top[column], whole[column][:5])
        assert_array_equal(some[column], whole[column][np.isin(whole.rows, asked)])
    assert sum(shares) == pytest.approx(1)


def test_a_planted_word_ranks_first_across_widths():
    a = noise(500, 16)
    b = a @ np.linalg.qr(noise(40, 16, 1))[0].T + 0.05 * noise(500, 40, 2)
    b[7] = b[99] + 0.05 * noise(1, 40, 3)
    found = change(a, b, top=1)
    assert found.rows.tolist() == [7] and 99 in found.toward[0]


def test_rows_without_a_direction_are_left_out():
    a, b = noise(40, 8), noise(40, 8, 1)
    a[0], b[1, 2] = 0, np.nan
    found, expected = change(a, b), change(a[2:], b[2:])
    assert_array_equal(found.rows, expected.rows + 2)
    assert_array_equal(found.toward, np.where(expected.toward < 0, -1, expected.toward + 2))
    for n in (0, 1, 2):
        few = change(a[2 : 2 + n], b[2 : 2 + n])
        assert len(few.rows) == n and np.isnan(few.neighbor_overlap).all()


@pytest.mark.parametrize("saved_as", [np.float32, np.float16, ml_dtypes.bfloat16])
@pytest.mark.parametrize("decay", [0, 2e-7, 1e-4])
@pytest.mark.parametrize("learning", [0.02, 0.5])
def test_rows_that_only_decayed_never_learned(saved_as, decay, learning):
    start = 0.02 * noise(100, 64)
    end = start.copy()
    for _ in range(2000):
        end *= np.float32(1 - decay)
    end[70:] += learning * 0.02 * noise(30, 64, 1)
    a, b = (side.astype(saved_as).astype(np.float32) for side in (start, end))
    assert change(a, b).never_learned.tolist() == [True] * 70 + [False] * 30


def test_a_row_that_learned_a_little_is_not_named():
    a = noise(50, 64)
    b = a + 0.3 * noise(50, 64, 1)
    b[0], b[1] = a[0] + 1e-4 * noise(1, 64, 2), a[1]
    assert np.flatnonzero(change(a, b).never_learned).tolist() == [1]


def test_where_no_row_turned_none_is_named():
    a = noise(50, 64)
    for b in (a, 0.9 * a, a.astype("f2"), a.astype(ml_dtypes.bfloat16).astype("f4")):
        assert not change(a, b).never_learned.any()
    assert (change(a, a).toward == -1).all()


def test_an_added_row_that_is_still_the_mean():
    a = noise(500, 32)
    added = a.mean(axis=0) + np.array([[3e-5], [0.02]], "f4") * noise(2, 32, 1)
    assert still_at_mean(a, added.astype("f2")).tolist() == [True, False]
