"""Acquisition curves beside SciPy and probes beside scikit-learn, on made-up data."""

import warnings
from collections.abc import Iterator

import numpy as np
from scipy.optimize import curve_fit
from scipy.special import expit
from sklearn.linear_model import RidgeCV
from sklearn.preprocessing import normalize
from timing import Result, Stopwatch

from wordtrace.udfs.acquisition import acquisition
from wordtrace.udfs.probes import PENALTIES, probe

CURVES, STEPS = 10_000, np.unique(np.geomspace(1, 143_000, 30).round())
WORDS, WIDTH, PROPERTIES = 4_000, 512, 9  # The Glasgow norms have nine scales.


def run() -> Iterator[Result]:
    yield curves()
    yield probes()


def curve(x: np.ndarray, upper: float, lower: float, midpoint: float, scale: float) -> np.ndarray:
    return upper - (upper - lower) * expit((x - midpoint) / scale)


def curves() -> Result:
    random, x = np.random.default_rng(0), np.log10(STEPS)
    truth = random.uniform([14.5, 2, 1.5, 0.15], [16, 9, 3.8, 0.5], (CURVES, 4)).T
    y = curve(x, *truth[:, :, None]) + random.normal(0, 0.3, (CURVES, len(x)))
    acquisition(STEPS, y[:1], 15)
    with Stopwatch() as ours:
        fit = acquisition(STEPS, y, 15)
    with Stopwatch() as peer, warnings.catch_warnings(action="ignore"):
        theirs = [curve_fit(curve, x, row, [row.max(), row.min(), x.mean(), 0.5])[0] for row in y]
    our_errors, their_errors = (
        ((curve(x, *parameters[:, :, None]) - y) ** 2).sum(axis=1)
        for parameters in (np.array(fit[:4]), np.array(theirs).T)
    )
    assert (our_errors <= their_errors * (1 + 1e-4)).all()
    job = f"fit {CURVES:,} acquisition curves of {len(x)} steps"
    return job, "a loop over SciPy's `curve_fit`", ours.seconds, peer.seconds


def probes() -> Result:
    random = np.random.default_rng(0)
    vectors = random.standard_normal((WORDS, WIDTH), np.float32)
    properties = vectors.T[:PROPERTIES] + random.standard_normal((PROPERTIES, WORDS))
    probe(vectors[:20], list(properties[:, :20]))
    with Stopwatch() as ours:
        found = probe(vectors, list(properties))
    with Stopwatch() as peer:
        x = normalize(vectors.astype(float))
        theirs = [1 + RidgeCV(PENALTIES).fit(x, y).best_score_ / y.var() for y in properties]
    np.testing.assert_allclose([row.score for row in found], theirs, atol=1e-6)
    job = f"probe {PROPERTIES} properties, with chance levels, {WORDS:,} × {WIDTH}"
    return job, "scikit-learn's `RidgeCV` for each, scores only", ours.seconds, peer.seconds
