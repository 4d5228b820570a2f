"""Predictors of a number, against the textbook's formulas and a published R²."""

import csv

import numpy as np
import pytest
from scipy import stats

from wordtrace.udfs.regression import regress

RANDOM = np.random.default_rng(0)
A, B, C, NOISE = RANDOM.standard_normal((4, 200))
B = 1000 * (B + A) + 5
Y = 2 * A - B / 1000 + NOISE


def textbook(y, *columns):
    """The first column's coefficient and interval, and the adjusted R²."""
    x = np.column_stack([*columns, np.ones(len(y))])
    beta, (squares,), *_ = np.linalg.lstsq(x, y)
    spare = len(y) - x.shape[1]
    reach = stats.t.ppf(0.975, spare) * np.sqrt(squares / spare * np.linalg.inv(x.T @ x)[0, 0])
    return beta[0], beta[0] - reach, beta[0] + reach, 1 - squares / spare / y.var(ddof=1)


def expected(y, own, *others):
    *coefficient, r2 = textbook(y, own, *others)
    return pytest.approx([*coefficient, textbook(y, own)[3], r2 - textbook(y, *others)[3], len(y)])


def test_log_frequency_explains_chang_and_bergens_ages(shared_data):
    def column(name, key, value):
        with (shared_data / "acquisition" / name).open() as file:
            return {row[key]: float(row[value]) for row in csv.DictReader(file, delimiter="\t")}

    ages = column("chang-bergen-gpt2.tsv", "Token", "LmAoA")
    counts = column("chang-bergen-frequencies.tsv", "word", "per_thousand")
    frequency, _ = regress(
        list(ages.values()), [np.log10([counts[w] for w in ages]), [len(w) for w in ages]]
    )
    assert frequency.r2_alone == pytest.approx(0.9045, abs=5e-5)
    assert frequency.n_words == 611
    assert frequency.coefficient_high < 0


def test_without_gaps_it_is_one_multiple_regression():
    a, b, c = regress(Y, [A, B, C])
    assert a[:6] == expected(Y, A, B, C)
    assert b[:6] == expected(Y, B, A, C)
    assert c[:6] == expected(Y, C, A, B)
    assert regress(Y, [A])[0][:6] == expected(Y, A)


def test_norms_of_different_words_do_not_take_each_others_words():
    early, y = np.arange(200) < 80, np.r_[Y[:-1], np.nan]
    a, b, c = regress(y, [A, np.where(early, B, np.nan), np.where(early, np.nan, C)])
    assert a[:6] == expected(Y[:-1], A[:-1])
    assert b[:6] == expected(Y[:80], B[:80], A[:80])
    assert c[:6] == expected(Y[80:-1], C[80:-1], A[80:-1])
    assert [effect.held_fixed for effect in (a, b, c)] == [(), (0,), (0,)]


def test_a_predictor_with_a_few_gaps_is_still_held_fixed():
    a, _ = regress(Y, [A, np.r_[[np.nan] * 5, B[5:]]])
    assert a[:6] == expected(Y[5:], A[5:], B[5:])


def test_labels_are_one_predictor():
    kind = np.digitize(B, [-500, 500])
    labels = [None, *np.array(["x", "y", "z"])[kind[1:]].tolist()]
    y, own, dummies = Y[1:], A[1:], [kind[1:] == 1, kind[1:] == 2]
    a, label = regress(Y, [A, labels])
    assert a[:6] == expected(y, own, *dummies)
    assert np.isnan(label[:3]).all()
    assert label.r2_alone == pytest.approx(textbook(y, *dummies)[3])
    assert label.r2_added == pytest.approx(textbook(y, own, *dummies)[3] - textbook(y, own)[3])


def test_collinear_and_constant_predictors_get_no_coefficient_and_spoil_no_other():
    a, twin, constant, b = regress(Y, [A, (3 * A + 1).astype("f4"), np.full(200, 0.1), B])
    for effect in (a, twin):
        assert np.isnan([*effect[:3], effect.r2_added]).all()
        assert effect.r2_alone == pytest.approx(textbook(Y, A)[3], abs=1e-6)
    assert np.isnan(constant[:5]).all()
    assert b[:6] == expected(Y, B, A)


@pytest.mark.parametrize(
    ("y", "x"),
    [([], []), (Y[:9], A[:9]), (0 * Y, A), (Y, A * np.nan), (Y, [str(i) for i in range(200)])],
)
def test_too_little_to_go_on_gives_nan(y, x):
    assert np.isnan(regress(y, [x])[0][:5]).all()
