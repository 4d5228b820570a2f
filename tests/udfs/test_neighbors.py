"""Neighbours and analogies against gensim on GloVe, and brute force on made-up vectors."""

import numpy as np
import pytest
from gensim.models import KeyedVectors
from numpy.testing import assert_allclose, assert_array_equal
from support import udf_definitions as plain
from threadpoolctl import threadpool_limits

from wordtrace.udfs import neighbors as module
from wordtrace.udfs.neighbors import analogies, nearest_positions, neighbors
from wordtrace.udfs.vectors import compare_rows


@pytest.fixture(scope="module")
def glove(shared_data):
    path = shared_data / "vectors" / "glove.6B.50d.subset.txt.gz"
    return KeyedVectors.load_word2vec_format(path, no_header=True)


def test_neighbors_equal_gensim(glove):
    queries = np.arange(0, len(glove), 97)
    positions, cosines = neighbors(glove.vectors, queries, np.arange(len(glove)), 10)
    for query, found, found_cosines in zip(queries, positions, cosines, strict=True):
        words, expected = zip(*glove.most_similar(glove.index_to_key[query]), strict=True)
        assert tuple(glove.index_to_key[i] for i in found) == words
        assert_allclose(found_cosines, expected, atol=1e-6)


def test_analogies_equal_gensim(glove, shared_data):
    path = shared_data / "benchmarks" / "questions-words.txt"
    with threadpool_limits(1):  # gensim's many small products crawl on a busy machine otherwise.
        total = glove.evaluate_word_analogies(path)[1][-1]
    questions = total["correct"] + total["incorrect"]
    a, b, c, d = np.array([[glove.get_index(w.lower()) for w in q] for q in questions]).T
    positions, _ = analogies(glove.vectors, a, b, c, np.arange(len(glove)))
    assert len(questions) > 10_000
    assert_array_equal(positions == d, np.arange(len(questions)) < len(total["correct"]))


@pytest.mark.parametrize("dtype", ["f2", "f4"])
def test_brute_force_over_several_blocks(dtype):
    rng = np.random.default_rng(0)
    matrix = rng.normal(size=(3000, 24)).astype(dtype)
    unit, candidates = plain.unit(matrix), rng.permutation(3000)[:2500]
    a, b, c = given = rng.integers(3000, size=(3, 2100))

    scores = np.where(a[:, None] == candidates, -2, unit[a] @ unit[candidates].T)
    positions, cosines = neighbors(matrix, a, candidates, 4)
    assert_array_equal(positions, np.argsort(-scores, axis=1)[:, :4])
    assert_allclose(cosines, np.take_along_axis(scores, positions, axis=1))

    scores = plain.unit(unit[b] - unit[a] + unit[c]) @ unit[candidates].T
    scores[(given[:, :, None] == candidates).any(axis=0)] = -2
    positions, cosines = analogies(matrix, a, b, c, candidates)
    assert_array_equal(positions, scores.argmax(axis=1))
    assert_allclose(cosines, scores.max(axis=1))


@pytest.mark.parametrize("seed", range(12))
def test_every_route_gives_the_exact_order_among_copies_and_near_ties(seed, monkeypatch):
    monkeypatch.setattr(module, "_BLOCK_ROWS", 100)
    rng, n, k = np.random.default_rng(seed), 330, [1, 7, 400][seed % 3]
    matrix = rng.normal(size=(n, 9)).astype("f4") + [0, 3000][seed % 2]
    matrix[rng.integers(n, size=80)] = matrix[rng.integers(5, size=80)]
    matrix[7], matrix[8, 0], matrix[9, 0] = 0, np.nan, np.inf
    candidates = rng.integers(-1, n, size=n) if seed > 5 else rng.permutation(n)
    for queries in (candidates, np.arange(-1, n), rng.integers(n, size=120)):
        pairs = np.repeat(queries, n), np.tile(candidates, len(queries))
        exact = compare_rows(matrix, pairs[0], matrix, pairs[1])[0].reshape(-1, n)
        exact[queries[:, None] == candidates] = np.nan
        exact = np.pad(exact, [(0, 0), (0, k)], constant_values=np.nan)
        order = np.argsort(-exact, axis=1, kind="stable")[:, :k]
        expected = np.take_along_axis(exact, order, axis=1)
        positions, cosines = neighbors(matrix, queries, candidates, k)
        assert_array_equal(positions, np.where(np.isnan(expected), -1, order))
        assert_array_equal(cosines, expected)
        shares = []
        nearest_positions(matrix, queries, candidates, k, shares.append)
        assert sum(shares) == pytest.approx(1)


def test_no_word_of_a_questions_families_is_its_answer():
    matrix = np.array([[1, 0, 0], [0, 1, 0], [0, 0, 1], [-1, 2, 1], [0, 3, 3]], "f4")
    question = [0], [1], [2], np.arange(5)
    assert analogies(matrix, *question)[0].tolist() == [3]
    assert analogies(matrix, *question, [0, 1, 2, 1, 4])[0].tolist() == [4]
    assert analogies(matrix, *question, [0, 1, 2, 1, 2])[0].tolist() == [-1]


def test_neighbors_closer_than_float32_can_tell():
    matrix = np.array([[1, 0], [1, 3e-5], [1, 2e-5], [1, 1e-5]], "f4")
    assert neighbors(matrix, [0], np.arange(4), 2)[0].tolist() == [[3, 2]]


def test_equal_candidates_come_in_order():
    matrix = np.random.default_rng(0).normal(size=(2500, 37)).astype("f2")
    matrix[3:] = matrix[3]
    candidates = np.arange(2500)[:2:-1]
    assert neighbors(matrix, [0, 2498], candidates, 3)[0].tolist() == [[0, 1, 2], [0, 2, 3]]
    assert analogies(matrix, [0], [1], [2], candidates)[0].tolist() == [0]


def test_absent_and_zero_words():
    matrix = np.array([[1, 0], [0, 0], [3, 4], [-1, 0], [0, 1]], "f2")
    positions, cosines = neighbors(matrix, [0, 1, -1], [-1, 0, 1, 2, 3], 3)
    assert positions.tolist() == [[3, 4, -1], [-1] * 3, [-1] * 3]
    assert_allclose(cosines, [[0.6, -1, np.nan], *[[np.nan] * 3] * 2])
    positions, cosines = analogies(matrix, [0, -1, 1, 2], [0, 0, 0, 3], [4] * 4, [-1, 1, 2, 3])
    assert positions.tolist() == [2, -1, -1, -1]
    assert_allclose(cosines, [0.8, np.nan, np.nan, np.nan])


def test_nothing_asked_or_nothing_to_choose_from():
    matrix = np.eye(3, dtype="f4")
    assert neighbors(matrix, [], [0], 2)[0].shape == (0, 2)
    assert neighbors(matrix, [0], [1], 0)[0].shape == (1, 0)
    assert neighbors(matrix, [0], [], 1)[0].tolist() == [[-1]]
    assert analogies(matrix, [], [], [], [0])[0].shape == (0,)
    assert analogies(matrix, [0], [1], [2], [])[0].tolist() == [-1]
