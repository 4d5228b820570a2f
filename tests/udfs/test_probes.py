"""Probes, against scikit-learn on real norms and made-up vectors."""

import csv
import gzip

import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn.cluster import AgglomerativeClustering
from sklearn.linear_model import RidgeCV
from sklearn.metrics.cluster import contingency_matrix
from sklearn.model_selection import LeaveOneOut, cross_val_score
from sklearn.neighbors import NearestCentroid
from sklearn.preprocessing import normalize

from wordtrace.udfs.probes import PENALTIES, probe

pytestmark = pytest.mark.filterwarnings("ignore:::sklearn")


def made_up(n, width, seed=0):
    random = np.random.default_rng(seed)
    vectors = random.standard_normal((n, width)) + 0.5
    number = vectors[:, 0] + random.normal(0, 0.5, n)
    return vectors, number, np.array(["a", "b", "c"], object)[np.digitize(number, [0, 1])]


def ridge(x, y):
    return 1 + RidgeCV(PENALTIES).fit(x, y).best_score_ / y.var()


def nearest_mean(x, labels):
    return cross_val_score(NearestCentroid(), x, labels, cv=LeaveOneOut()).mean()


def test_glove_gives_the_reference_values(shared_data):
    with gzip.open(shared_data / "vectors/glove.6B.50d.subset.txt.gz", "rt") as file:
        glove = {word: values for word, *values in map(str.split, file)}

    def column(name, key, value, kind):
        with (shared_data / "norms" / name).open(encoding="utf-8-sig") as file:
            found = {row[key]: kind(row[value]) for row in csv.DictReader(file)}
        return [found.get(word) for word in glove]

    concreteness, category = probe(
        np.array(list(glove.values()), np.float32),
        [
            column("glasgow.csv", "Words", "Concreteness.M", float),
            column("categories-ap.csv", "word", "category", str),
        ],
    )
    assert (concreteness.n_words, category.n_words) == (3627, 282)
    assert concreteness.score == pytest.approx(0.649, abs=5e-4)
    assert category.purity == pytest.approx(0.663, abs=5e-4)
    assert abs(concreteness.chance) < 0.01
    assert category.chance < 0.08


@pytest.mark.parametrize(("n", "width"), [(60, 5), (30, 30), (25, 80)])
def test_scores_equal_scikit_learns(n, width):
    vectors, number, labels = made_up(n, width)
    labels[0] = "alone"
    x, frequency = normalize(vectors), number + vectors[:, 1]
    first, label, second = probe(vectors, [number, labels, vectors[:, 2]], frequency)
    assert first.score == pytest.approx(ridge(x, number), abs=1e-6)
    assert second.score == pytest.approx(ridge(x, vectors[:, 2]), abs=1e-6)
    assert first.score - first.beyond_frequency == pytest.approx(ridge(frequency[:, None], number))
    assert label.score == pytest.approx(nearest_mean(x, labels))
    by_frequency = nearest_mean(frequency[:, None], labels)
    assert label.score - label.beyond_frequency == pytest.approx(by_frequency)
    clusters = AgglomerativeClustering(len(set(labels))).fit_predict(x)
    assert label.purity == pytest.approx(contingency_matrix(labels, clusters).max(0).sum() / n)
    wilson = binomtest(round(label.score * n), n).proportion_ci(method="wilson")
    assert (label.score_low, label.score_high) == pytest.approx(tuple(wilson))


def test_gaps_and_unusable_vectors_leave_only_their_words_out():
    vectors, number, labels = made_up(80, 6)
    frequency = np.r_[vectors[:60, 1], [-np.inf] * 20]
    vectors[0], vectors[1, 0], number[2], labels[2:4] = 0, np.nan, np.nan, None
    first, label = probe(vectors, [number, labels], frequency)
    assert (first.n_words, label.n_words) == (77, 76)
    assert first.score == pytest.approx(ridge(normalize(vectors[3:]), number[3:]))
    assert label.score == pytest.approx(nearest_mean(normalize(vectors[4:]), labels[4:]))
    gain = ridge(normalize(vectors[3:60]), number[3:60]) - ridge(
        frequency[3:60, None], number[3:60]
    )
    assert first.beyond_frequency == pytest.approx(gain)
    assert np.isnan(probe(vectors, [number])[0].beyond_frequency)


@pytest.mark.parametrize("width", [16, 700])
def test_shuffled_values_and_random_vectors_score_at_chance(width):
    vectors, number, labels = made_up(600, width)
    order = np.random.default_rng(1).permutation(600)
    for first, label in (
        probe(vectors, [number[order], labels[order]]),
        probe(made_up(600, width, seed=2)[0], [number, labels]),
    ):
        assert (first.score, first.chance) == pytest.approx((0, 0), abs=0.02)
        assert (label.score, label.chance) == pytest.approx((1 / 3, 1 / 3), abs=0.06)


def test_the_interval_of_r2_covers_the_mean_score():
    rows = [probe(v, [y])[0] for v, y, _ in (made_up(150, 5, seed) for seed in range(300))]
    mean = np.mean([row.score for row in rows])
    assert 0.91 < np.mean([row.score_low < mean < row.score_high for row in rows]) < 0.98


def test_too_little_to_go_on_gives_nan():
    vectors, number, _ = made_up(20, 4)
    few = np.r_[number[:9], [np.nan] * 11]
    rows = probe(vectors, [few, np.ones(20), ["a"] * 20, list(map(str, range(20))), [None] * 20])
    assert [row.n_words for row in rows] == [9, 20, 20, 20, 0]
    assert np.isnan([row[:6] for row in rows]).all()
    assert probe(np.empty((0, 4)), [[]])[0].n_words == 0
