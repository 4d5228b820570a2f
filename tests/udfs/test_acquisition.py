"""The sigmoid fit, against published parameters, SciPy and made-up curves."""

import csv
import gzip
import warnings

import numpy as np
import pytest
from scipy.optimize import curve_fit
from scipy.special import expit

from wordtrace.udfs.acquisition import acquisition, crossing

STEPS = np.unique(np.geomspace(1, 143_000, 30).round())
X, CHANCE = np.log10(STEPS), 15.0


def curve(x, upper, lower, midpoint, scale):
    return upper - (upper - lower) * expit((x - midpoint) / scale)


def made_up(n, noise):
    random = np.random.default_rng(0)
    truth = random.uniform([14.5, 2, 1.5, 0.15], [16, 9, 3.8, 0.5], (n, 4)).T
    return truth, curve(X, *truth[:, :, None]) + random.normal(0, noise, (n, len(X)))


@pytest.fixture(scope="module")
def multiberts(shared_data):
    with gzip.open(shared_data / "acquisition/multiberts-curves.tsv.gz", "rt") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    steps, column = np.unique([int(row["Steps"]) for row in rows], return_inverse=True)
    words, line = np.unique([row["Token"] for row in rows], return_inverse=True)
    y = np.full((len(words), len(steps)), np.nan)
    y[line, column] = [float(row["MeanSurprisal"]) for row in rows]
    return steps, y


def test_chang_and_bergens_ages_follow_from_their_parameters(shared_data):
    path = shared_data / "acquisition/chang-bergen-gpt2.tsv"
    age, cutoff, _, lowest, *parameters = np.loadtxt(path, skiprows=1, usecols=range(1, 9)).T
    assert len(age) == 611
    assert cutoff == pytest.approx((np.log2(30_000) + lowest) / 2, abs=1e-3)
    ours = np.nan_to_num(crossing(*parameters, cutoff), nan=6).clip(2, 6)
    assert ours == pytest.approx(age, abs=1e-6)


def test_exact_curves_give_back_their_parameters():
    truth, y = made_up(200, 0)
    fit = acquisition(STEPS, y, CHANCE)
    assert np.array(fit[:4]) == pytest.approx(truth, abs=1e-5)
    assert fit.cutoff == pytest.approx((CHANCE + y.min(axis=1)) / 2)
    assert curve(np.log10(fit.acquired_step), *truth) == pytest.approx(fit.cutoff, abs=1e-5)


def test_known_curves_are_recovered_under_noise():
    truth, y = made_up(500, 0.3)
    fit = acquisition(STEPS, y, CHANCE)
    assert set(fit.status) == {"acquired"}
    error = np.log10(fit.acquired_step) - crossing(*truth, fit.cutoff)
    assert abs(error.mean()) < 0.01
    assert error.std() < 0.05


def assert_no_worse_than_scipy(steps, y):
    x, fit = np.log10(steps), acquisition(steps, y, CHANCE)
    compared = 0
    for row, *ours in zip(y, *fit[:4], strict=True):
        with warnings.catch_warnings(action="ignore"):
            try:
                theirs, _ = curve_fit(curve, x, row, [row.max(), row.min(), x.mean(), 0.5])
            except RuntimeError:
                continue
        errors = [np.sum((curve(x, *p) - row) ** 2) for p in (ours, theirs)]
        assert errors[0] <= errors[1] * (1 + 1e-4)
        compared += 1
    assert compared > 50


@pytest.mark.parametrize("noise", [0.1, 0.5, 1.5])
@pytest.mark.parametrize("every", [1, 4])
def test_least_squares_are_no_worse_than_scipys(noise, every):
    assert_no_worse_than_scipy(STEPS[::every], made_up(300, noise)[1][:, ::every])


def test_least_squares_are_no_worse_than_scipys_on_real_curves(multiberts):
    steps, y = multiberts
    assert_no_worse_than_scipy(steps[1:], y[:, 1:])


def test_words_past_their_cutoff_at_the_first_trained_step_get_no_age(multiberts):
    steps, y = multiberts
    fit = acquisition(steps, y, np.log2(30_522))
    early = y[:, 1] <= fit.cutoff
    assert early.sum() == 230
    assert set(fit.status[early]) == {"before the first step"}
    assert np.isnan(fit.acquired_step[early]).all()
    dated = fit.acquired_step[fit.status == "acquired"]
    assert len(dated) >= 10
    assert ((dated > 20_000) & (dated < 200_000)).all()


@pytest.mark.parametrize(
    ("y", "status"),
    [
        (0 * X + 15, "not acquired"),
        (0 * X + 18, "not acquired"),
        (0 * X + 5, "before the first step"),
        (curve(X, 20, 16, 2, 0.3), "not acquired"),
        (curve(X, 15, 14.8, 2, 0.3), "not acquired"),
        (curve(X, 5, 15, 2, 0.3), "not acquired"),
        (15 - 10 * np.exp(-((X - 3) ** 2)), "not acquired"),
        (10 + 5 * np.cos(X / X[-1] * 3 * np.pi), "unclear"),
        (X * np.nan, "unclear"),
    ],
)
def test_odd_curves_get_no_age(y, status):
    fit = acquisition(STEPS, [y], CHANCE)
    assert list(fit.status) == [status]
    assert np.isnan(fit.acquired_step[0])


@pytest.mark.parametrize("noise", [0.05, 0.3, 2])
def test_noise_around_chance_hardly_ever_gets_an_age(noise):
    y = np.random.default_rng(0).normal(CHANCE, noise, (1000, len(X)))
    assert np.isfinite(acquisition(STEPS, y, CHANCE).acquired_step).mean() <= 0.003


@pytest.mark.parametrize("steps", [[], [0], [0, 1, 1000], [0, 1, 10, 100, 1000]])
def test_too_few_steps_get_no_age(steps):
    fit = acquisition(steps, [np.interp(steps, [10, 1000], [15, 3])], CHANCE)
    assert list(fit.status) == ["unclear"]
    assert np.isnan([*fit[:4], fit.acquired_step]).all()


def test_gaps_step_0_and_the_order_of_steps_change_nothing_else():
    y = made_up(6, 0.2)[1]
    y[0, :3], y[1, 10], y[2, -1] = np.nan, np.inf, np.nan
    chances = np.linspace(14, 16, 6)
    together = acquisition([*STEPS[::-1], 0], np.c_[y[:, ::-1], np.zeros(6)], chances)
    for row, chance, step in zip(y, chances, together.acquired_step, strict=True):
        known = np.isfinite(row)
        alone = acquisition(STEPS[known], [row[known]], chance)
        assert step == pytest.approx(alone.acquired_step[0], rel=1e-3)


def test_no_curves_and_wrong_shapes():
    assert len(acquisition(STEPS, np.empty((0, len(X))), CHANCE).status) == 0
    with pytest.raises(ValueError, match="one column for each step"):
        acquisition([1, 1, 2], [[3, 2, 1]], CHANCE)
