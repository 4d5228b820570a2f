"""A sigmoid for each word's surprisal, and its age of acquisition (Chang and Bergen 2022).

With x = log₁₀(step), the curve is S(x) = U − (U − L) / (1 + exp((m − x) / s)).
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from wordtrace.udfs.arrays import Array, Floats, blocks
from wordtrace.udfs.sigmoids import fit_sigmoids, sigmoid
from wordtrace.udfs.special import logit
from wordtrace.udfs.vectors import squared_norms

ACQUIRED, EARLY, NEVER, UNCLEAR = "acquired", "before the first step", "not acquired", "unclear"
MIN_STEPS = 5  # One more than the curve has parameters.
MIN_GAIN = 0.5  # Bits below chance. An untrained model is that far from it by luck.
MIN_FALL = 4  # In standard deviations of the curve's noise.
MIN_AGREEING = 0.8  # The share of steps on the side of the cutoff that the age implies.


class Acquisition(NamedTuple):
    """One value for each curve. U, L, m and s are NaN with too few steps; s is positive."""

    upper: Floats
    lower: Floats
    midpoint: Floats
    scale: Floats
    cutoff: Floats
    acquired_step: Floats  # NaN unless the status is `acquired`
    status: Array


def acquisition(steps: ArrayLike, surprisal: ArrayLike, chance: ArrayLike) -> Acquisition:
    """Fit the rows of `surprisal`, which has a column for each step and NaN for gaps.

    `chance` is in bits, for all rows or for each. Step 0 has no logarithm, and is left out.
    """
    steps, surprisal = np.asarray(steps, float), np.asarray(surprisal, float)
    if surprisal.shape[1:] != steps.shape or len(np.unique(steps)) < len(steps):
        raise ValueError("The surprisals need one column for each step, and the steps must differ.")
    order = np.argsort(steps)[np.count_nonzero(steps <= 0) :]
    x, y = np.log10(steps[order]), surprisal[:, order]
    y[~np.isfinite(y)] = np.nan
    chance = np.broadcast_to(np.asarray(chance, float), len(y))
    lowest = np.fmin.reduce(y, axis=1, initial=np.nan)
    cutoff = (chance + lowest) / 2

    curves = np.full((4, len(y)), np.nan)
    age, status = np.full(len(y), np.nan), np.full(len(y), UNCLEAR, object)
    with np.errstate(all="ignore"):
        for rows in _alike(np.isfinite(y)):
            known = np.isfinite(y[rows[0]])
            if not known.any():
                continue
            values = y[np.ix_(rows, known)]
            if known.sum() >= MIN_STEPS:
                curves[:, rows] = fit_sigmoids(x[known], values)
            age[rows], status[rows] = _judge(x[known], values, curves[:, rows], cutoff[rows])
    status[chance - lowest < MIN_GAIN] = NEVER
    upper, lower, midpoint, scale = curves
    step = 10 ** np.where(status == ACQUIRED, age, np.nan)
    return Acquisition(upper, lower, midpoint, scale, cutoff, step, status)


def crossing(
    upper: Floats, lower: Floats, midpoint: Floats, scale: Floats, cutoff: Floats
) -> Floats:
    """The x at which each curve falls to its cutoff, or NaN if it never does."""
    x = midpoint + scale * logit((upper - cutoff) / (upper - lower))
    return np.where((upper - lower) * scale > 0, x, np.nan)


def _alike(known: Array) -> list[Array]:
    """Groups of rows that have the same gaps, small enough to stay in the processor's cache."""
    groups: dict[bytes, list[int]] = {}
    for row, pattern in enumerate(known):
        groups.setdefault(pattern.tobytes(), []).append(row)
    return [
        np.array(rows[block])
        for rows in groups.values()
        for block in blocks(len(rows), known.shape[1], 1 << 16)
    ]


def _judge(x: Floats, y: Floats, curves: Floats, cutoff: Floats) -> tuple[Floats, Array]:
    """Each crossing, and whether the measured points bear it out."""
    upper, lower, midpoint, scale = curves
    age = crossing(upper, lower, midpoint, scale, cutoff)
    past, later = y <= cutoff[:, None], x >= age[:, None]
    dated = np.zeros(len(y), bool)
    fit = upper[:, None] - (upper - lower)[:, None] * sigmoid(x, midpoint, scale)
    if len(x) >= MIN_STEPS:
        # Residuals overstate the noise of a smooth curve of another shape, and second differences
        # overstate it where steps are few. Those of unit normal noise have a median size of 1.65.
        noise = np.minimum(
            np.sqrt(squared_norms(y - fit) / (len(x) - 4)),
            np.median(np.abs(np.diff(y, 2)), axis=1) / 1.65,
        )
        dated = (
            (~past[:, 0] & ~later[:, 0] & later[:, -1])
            & (fit[:, 0] - fit[:, -1] > MIN_FALL * noise)
            & ((past == later).mean(axis=1) >= MIN_AGREEING)
            & (2 * (past & later).sum(axis=1) >= later.sum(axis=1))
        )
    early = (past[:, 0] | (fit[:, 0] <= cutoff)) & (past.mean(axis=1) > 0.5)
    return age, np.select([y[:, -1] > cutoff, dated, early], [NEVER, ACQUIRED, EARLY], UNCLEAR)
