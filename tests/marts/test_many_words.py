"""Every measure's mart, and the functions that answer on demand, on 1,100 made-up words."""

from itertools import product
from types import SimpleNamespace

import numpy as np
import pytest
from gensim.models import KeyedVectors
from pytest import approx
from scipy import linalg, stats
from support import brute
from support.studies import Lab, drifting

N = 1100
LOWER = ["w" + "".join(letters) for letters in product("abcdefghijk", repeat=3)][: N - 50]
# The last fifty are other cases of the first fifty, with vectors of their own.
WORDS = [*LOWER, *(word.capitalize() for word in LOWER[:50])]
ROW = {word: row for row, word in enumerate(WORDS)}
FOCUS = WORDS[:1060]


def unit(matrix):
    return matrix / np.linalg.norm(matrix, axis=-1, keepdims=True)


@pytest.fixture(scope="module")
def big(tmp_path_factory):
    lab, rng = Lab(tmp_path_factory.mktemp("many")), np.random.default_rng(0)
    run = drifting([0, 5, 9], 16, height=N)
    for matrix in run.values():
        matrix[-50:] = matrix[:50] + 0.2 * rng.standard_normal((50, 16))
    twin = {s: (m + 0.3 * rng.standard_normal(m.shape)).astype("f2") for s, m in run.items()}
    final = run[9].astype(float)
    pairs = np.c_[np.arange(1060), rng.permutation(1060)]
    questions = rng.integers(0, 60, (1200, 3))
    questions = questions[(np.diff(np.sort(questions), axis=1) > 0).all(axis=1)]
    aims = unit(final)[questions] * [[-1], [1], [1]]
    answers = np.argsort(-aims.sum(1) @ unit(final).T)[np.arange(len(aims)), questions[:, 0] % 3]
    lines = [" ".join(WORDS[i] for i in row) for row in np.c_[questions, answers]]
    (lab.root / "questions.txt").write_text(": all\n" + "\n".join(lines).title())
    scores = rng.integers(0, 10, len(pairs))
    rated = [(WORDS[a], WORDS[b], s) for (a, b), s in zip(pairs, scores, strict=True)]
    sets = {"x": WORDS[:520], "y": WORDS[520:1040]}, {"a": WORDS[1040:1045], "b": WORDS[1045:1050]}
    lab.set(
        models=[
            lab.add_run(n, m, WORDS) | {"group": "g"} for n, m in (("run", run), ("twin", twin))
        ],
        benchmarks=[lab.add_benchmark("b", rated), {"name": "q", "path": "questions.txt"}],
        words=FOCUS,
        vocabulary="all",
        bias=[{"name": "t", "targets": sets[0], "attributes": sets[1]}],
        analyses=["neighbors", "analogies", "bias", "geometry", "alignment", "change"],
    ).build()
    run = {step: matrix.astype(float) for step, matrix in run.items()}
    return SimpleNamespace(lab=lab, run=run, twin=twin[9].astype(float), pairs=pairs, scores=scores)


def by_word(big, columns, table, where="true"):
    rows = big.lab.rows(f"select word, {columns} from {table} where model = 'run' and {where}")
    return np.array([row[1:] for row in sorted(rows, key=lambda row: ROW[row[0]])], float)


def nearest(matrix, k):
    cosines = unit(matrix) @ unit(matrix).T
    np.fill_diagonal(cosines, -2)
    return np.argsort(-cosines, axis=1, kind="stable")[:, :k], cosines


def test_pair_similarity_and_its_distance(big):
    matrix = big.run[5]
    a, b = matrix[big.pairs.T]
    za, zb = stats.zscore(matrix)[big.pairs.T]
    expected = [(unit(a) * unit(b)).sum(1), stats.kendalltau(a, b, axis=1).statistic]
    found = big.lab.rows(
        "select cosine, kendall_tau, standardized_cosine, similarity(model, step, word_a, word_b), "
        "similarity(model, step, word_a, word_b, metric := 'kendall_tau') "
        "from pair_similarity where model = 'run' and step = 5 order by pair_id"
    )
    both = [*expected, (unit(za) * unit(zb)).sum(1), *expected]
    np.testing.assert_allclose(np.transpose(found), both, atol=1e-9)
    distance = brute.distance(expected[0].round(12), big.scores.astype(float))
    assert big.lab.rows(
        "select distance from baseline_distance "
        "where model = 'run' and step = 5 and baseline = 'human' and metric = 'ktcos'"
    ) == [(approx(distance),)]


def test_vocabulary_words_have_trajectories_paths_and_settling(big):
    first, middle, final = big.run.values()
    cosines = [(unit(matrix) * unit(final)).sum(1) for matrix in (first, middle)]
    legs = np.linalg.norm([middle - first, final - middle, final - first], axis=2)
    found = by_word(big, "cosine_to_final, distance_to_final", "word_trajectory", "step = 5")
    np.testing.assert_allclose(found.T, [cosines[1], legs[1]])
    found = by_word(big, "path_length, displacement", "word_paths")
    np.testing.assert_allclose(found.T, [legs[0] + legs[1], legs[2]])
    settled = np.where(1 - cosines[1] <= 0.1 * (1 - cosines[0]), 5, 9)
    assert by_word(big, "settled_step", "word_settling")[:, 0].tolist() == settled.tolist()


@pytest.mark.parametrize(
    ("table", "n_words", "columns", "is_scaled"),
    [
        ("word_projection", len(FOCUS), "x, y", False),
        ("word_projection", len(FOCUS), "scaled_x, scaled_y", True),
        ("(from checkpoints, word_map(model, step))", N, "x, y", True),
    ],
)
def test_the_plane_is_that_of_the_final_vectors(big, table, n_words, columns, is_scaled):
    lengths = np.linalg.norm(big.run[9][:n_words], axis=1, keepdims=True) if is_scaled else 1
    final = big.run[9][:n_words] / lengths
    axes = np.linalg.svd(final - final.mean(0), full_matrices=False)[2][:2]
    axes *= np.sign(axes[[0, 1], np.abs(axes).argmax(1)])[:, None]
    found = by_word(big, columns, table, "step = 5")
    np.testing.assert_allclose(found, big.run[5][:n_words] @ axes.T / lengths, atol=1e-8)


def test_neighbors_and_nearest(big):
    order, cosines = nearest(big.run[5], 10)

    def expected(words):
        return [
            (word, rank, WORDS[other], approx(cosines[ROW[word], other]))
            for word in sorted(words)
            for rank, other in enumerate(order[ROW[word]], 1)
        ]

    query = "select word, rank, neighbor, cosine from {} where model = 'run' {} order by all"
    assert big.lab.rows(query.format("neighbors", "and step = 5")) == expected(FOCUS)
    assert big.lab.rows(query.format("word_tokens, nearest(model, 5, word)", "")) == expected(WORDS)
    assert len(big.lab.rows("from nearest('run', null, ' waaa', k := 5000)")) == N - 1


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("from nearest('run', 5, 'qqq')", '"qqq" is not tracked'),
        ("from nearest('run', 6, 'waaa')", "no usable checkpoint run at step 6"),
        ("from nearest('run', 5, 'waaa', k := 0)", "k of 1 or more"),
        ("from changes('run', 0, 'rum', null)", "no usable checkpoint rum"),
        ("select similarity('run', 5, 'waaa', 'waab', metric := 'tau')", "no metric 'tau'"),
    ],
)
def test_a_question_without_an_answer_says_why(big, query, message):
    with pytest.raises(Exception, match=message):
        big.lab.rows(query)


def test_the_similarity_of_what_is_not_stored_is_null(big):
    asked = ["'run', 6, 'waaa', 'waab'", "'run', 5, 'qqq', 'waab'", "null, 5, 'waaa', null"]
    calls = [f"similarity({each}, '{m}')" for each in asked for m in ("cosine", "kendall_tau")]
    assert big.lab.rows(f"select {', '.join(calls)}") == [(None,) * 6]


def test_analogies_treat_case_as_gensim_does(big):
    vectors = KeyedVectors(16)
    vectors.add_vectors(WORDS, big.run[9])
    total = vectors.evaluate_word_analogies(big.lab.root / "questions.txt")[1][-1]
    right, wrong = len(total["correct"]), len(total["incorrect"])
    assert min(right, wrong) > 100
    query = "select n_questions, n_correct from analogy_accuracy where model = 'run' and step = 9"
    assert big.lab.rows(query) == [(right + wrong, right)]


def test_bias_geometry_and_alignment(big):
    matrix, at = big.run[5], "model = 'run' and step = 5"
    units = unit(matrix)
    lean = (units[:1040] @ units[1040:1045].T - units[:1040] @ units[1045:1050].T).mean(1)
    effect = (lean[:520].mean() - lean[520:].mean()) / lean.std(ddof=1)
    assert big.lab.rows(f"select effect_size from weat where {at}") == [(approx(effect),)]
    direction = unit((units[1040:1045] - units[1045:1050]).mean(0))
    found = by_word(big, "projection", "bias_projection", "step = 5")
    np.testing.assert_allclose(found[:, 0], units[:1040] @ direction, atol=1e-9)

    mean = (units @ units.T)[np.triu_indices(N, 1)].mean()
    assert big.lab.rows(f"select n_words, mean_cosine from geometry where {at}") == [
        (N, approx(mean))
    ]
    x, y = ((m - m.mean(0)) / np.linalg.norm(m - m.mean(0)) for m in (matrix, big.run[9]))
    gap = np.linalg.norm(x @ linalg.orthogonal_procrustes(x, y)[0] - y)
    shared = map(np.intersect1d, nearest(matrix, 10)[0], nearest(big.run[9], 10)[0], strict=True)
    query = f"select procrustes, neighbor_overlap from alignment where {at} and baseline = ?"
    expected = approx((gap, np.mean([len(each) for each in shared]) / 10), abs=1e-5)
    assert big.lab.rows(query, "own_final") == [expected]


def test_the_level_of_unrelated_words_is_that_of_random_pairs(big):
    cosines = nearest(big.run[9], 1)[1][np.triu_indices(N, 1)]
    assert big.lab.rows(
        "select n_pairs, similarity, similarity_low, similarity_high from unrelated_similarity "
        "where model = 'run' and step = 9 and metric = 'ktcos'"
    ) == [approx((100, cosines.mean(), *np.quantile(cosines, [0.05, 0.95])), abs=0.1)]


def test_change_stands_beside_the_change_between_seeds(big):
    def expected(before, after):
        shared = map(np.intersect1d, nearest(before, 25)[0], nearest(after, 25)[0], strict=True)
        return [1 - (unit(before) * unit(after)).sum(1), [len(each) / 25 for each in shared]]

    first, _, final = big.run.values()
    found = by_word(
        big, "distance, neighbor_overlap, seed_distance, seed_neighbor_overlap", "word_change"
    )
    np.testing.assert_allclose(found.T, expected(first, final) + expected(big.twin, final))

    columns = "select word, distance, neighbor_overlap, toward, away, rank"
    rows = big.lab.rows(f"{columns} from word_change where model = 'run' order by rank")
    assert rows == big.lab.rows(f"{columns} from changes('run', 0, 'run', 9)")
    word, (order, after), before = ROW[rows[0][0]], nearest(final, 25), nearest(first, 25)[1]
    gains = (after - before)[word, order[word]]
    assert rows[0][3] == [WORDS[i] for i in order[word, np.argsort(-gains)[:5]]]
    assert word == found[:, 0].argmax()
