"""When surprisal falls: a sigmoid for each word, and its age of acquisition (Chang and Bergen 2022).

With x = log₁₀(step), the curve is S(x) = U − (U − L) / (1 + exp((m − x) / s)). Given m and s it is
a straight line in the sigmoid, so only those two are searched, for all curves at once.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, logit

from wordtrace.udfs.arrays import Array, Floats, blocks

ACQUIRED, EARLY, NEVER, UNCLEAR = "acquired", "before the first step", "not acquired", "unclear"
MIN_STEPS = 5  # One more than the curve has parameters.
MIN_GAIN = 0.5  # Bits below chance. An untrained model is that far from it by luck.
MIN_FALL = 4  # In standard deviations of the curve's noise.
MIN_AGREEING = 0.8  # The share of steps on the side of the cutoff that the age implies.

# The search runs on x scaled to 0…1. Beyond the bounds the shape no longer changes.
_START_SCALES = ((0.004, 0.012), (0.03, 0.06), (0.12, 0.25, 0.6))
_LOG_SCALES, _FARTHEST = np.log([1e-4, 1e2]), 12
_ROUNDS, _TOLERANCE, _TINY = 60, 1e-6, 1e-30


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
                curves[:, rows] = _fit(x[known], values)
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
    fit = upper[:, None] - (upper - lower)[:, None] * _sigmoid(x, midpoint, scale)
    if len(x) >= MIN_STEPS:
        # Residuals overstate the noise of a smooth curve of another shape, and second differences
        # overstate it where steps are few. Those of unit normal noise have a median size of 1.65.
        noise = np.minimum(
            np.sqrt(_dot(y - fit, y - fit) / (len(x) - 4)),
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


def _fit(x: Floats, y: Floats) -> Floats:
    """U, L, m and s by least squares: the best of a sharp, a middling and a gentle start."""
    span = x[-1] - x[0]
    t, centered = (x - x[0]) / span, _center(y)
    starts = np.hstack([_start(t, centered, scales) for scales in _START_SCALES])
    found, errors = _descend(t, np.tile(centered, (len(_START_SCALES), 1)), starts)
    best = errors.reshape(-1, len(y)).argmin(axis=0) * len(y) + np.arange(len(y))
    midpoint, scale = found[0, best], np.exp(found[1, best])
    shape = _sigmoid(t, midpoint, scale)
    rise = _dot(_center(shape), centered) / (_dot(_center(shape), _center(shape)) + _TINY)
    upper = y.mean(axis=1) - rise * shape.mean(axis=1)
    return np.stack([upper, upper + rise, x[0] + span * midpoint, span * scale])


def _start(t: Floats, y: Floats, scales: tuple[float, ...]) -> Floats:
    """For each row, the m and log s on a grid whose sigmoid correlates best with it."""
    places = np.interp(np.linspace(0, 1, 2 * min(len(t), 40) - 1), np.linspace(0, 1, len(t)), t)
    grid = np.stack(np.meshgrid(np.r_[places, np.linspace(-0.25, 1.25, 31)], scales)).reshape(2, -1)
    grid = _bounded(np.stack([grid[0], np.log(grid[1])]))
    shapes = _center(_sigmoid(t, grid[0], np.exp(grid[1])))
    shapes /= np.sqrt(_dot(shapes, shapes) + _TINY)[:, None]
    return grid[:, np.abs(y @ shapes.T).argmax(axis=1)]


def _descend(t: Floats, y: Floats, at: Floats) -> tuple[Floats, Floats]:
    """Levenberg-Marquardt on m and log s, and the squared errors that remain."""
    state = _slopes(t, y, at)
    damping, live = np.full(len(y), 1e-3), np.arange(len(y))
    for _ in range(_ROUNDS):
        error, g0, g1, h00, h01, h11 = state[:, live]
        d00, d11 = (np.abs(h) * (1 + damping[live]) + _TINY for h in (h00, h11))
        # In a tail m hardly matters and would leap away, so s follows the move that m really makes.
        m, log_s = at[:, live]
        reach = 2 * np.exp(log_s)
        move_m = ((d11 * g0 - h01 * g1) / (d00 * d11 - h01**2)).clip(-reach, reach)
        move_m = _bounded(np.stack([m + move_m, log_s]))[0] - m
        move_s = ((g1 - h01 * move_m) / d11).clip(-1, 1)
        trial = _bounded(np.stack([m + move_m, log_s + move_s]))
        promised = move_m * (2 * g0 - h00 * move_m - 2 * h01 * move_s)
        promised += move_s * (2 * g1 - h11 * move_s)
        new = _slopes(t, y[live], trial)
        better = new[0] < error
        at[:, live[better]], state[:, live[better]] = trial[:, better], new[:, better]
        damping[live] *= np.where(better & (error - new[0] > 0.4 * promised), 0.3, 8)
        live = live[np.abs(new[0] - error) > _TOLERANCE * error + 1e-20]
        if not len(live):
            break
    return at, state[0]


def _slopes(t: Floats, y: Floats, at: Floats) -> Floats:
    """The squared error, then Jᵀr and JᵀJ for m and log s, with U and L projected out."""
    scale = np.exp(at[1])
    z = (t - at[0, :, None]) / scale[:, None]
    shape = 0.5 * np.tanh(0.5 * z)  # the sigmoid less a constant, and quicker
    bell = 0.25 - shape * shape
    a, b, shape = _center(bell), _center(bell * z), _center(shape)
    norm = _dot(shape, shape) + _TINY
    rise = _dot(shape, y) / norm
    residual = y - rise[:, None] * shape
    a_shape, b_shape, ka, kb = _dot(a, shape), _dot(b, shape), -rise / scale, -rise
    return np.stack(
        [
            _dot(residual, residual),
            ka * _dot(a, residual),
            kb * _dot(b, residual),
            ka * ka * (_dot(a, a) - a_shape * a_shape / norm),
            ka * kb * (_dot(a, b) - a_shape * b_shape / norm),
            kb * kb * (_dot(b, b) - b_shape * b_shape / norm),
        ]
    )


def _bounded(at: Floats) -> Floats:
    log_scale = at[1].clip(*_LOG_SCALES)
    reach = _FARTHEST * np.exp(log_scale)
    return np.stack([at[0].clip(-reach, 1 + reach), log_scale])


def _sigmoid(x: Floats, midpoint: Floats, scale: Floats) -> Floats:
    return expit((x - midpoint[:, None]) / scale[:, None])


def _center(rows: Floats) -> Floats:
    return rows - (rows @ np.full(rows.shape[1], 1 / rows.shape[1]))[:, None]


def _dot(a: Floats, b: Floats) -> Floats:
    return np.einsum("ij,ij->i", a, b)
