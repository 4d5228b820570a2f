"""The rows that training left as they were, apart from weight decay and rounding."""

import numpy as np

from wordtrace.udfs.arrays import Array, Floats, blocks
from wordtrace.udfs.vectors import compare_rows, moments, squared_norms, take

_TURNED = 1e-3  # No rounding gives a row this cosine distance from itself.
_AT_MEAN = 1e-4


def never_learned(before: Array, after: Array, distances: Floats) -> Array:
    """Whether each row is only a multiple of what it was, while other rows turned far more.

    `distances` holds each row's cosine distance from itself, or NaN to leave it out.
    """
    still, close = np.zeros(len(before), bool), np.flatnonzero(distances < _TURNED)
    for block in blocks(len(close), before.shape[1], 1 << 16):
        rows = close[block]
        still[rows] = distances[rows] == 0
        rows = rows[distances[rows] > 0]
        still[rows] = _only_scaled(take(before, rows), take(after, rows))
    turned = distances[~still & ~np.isnan(distances)]
    return still & (distances < np.median(turned) / 10) if len(turned) else np.zeros_like(still)


def still_at_mean(before: Array, added: Array) -> Array:
    """Whether each added row is the mean of the rows before, as transformers starts it."""
    mean = moments(before, np.arange(len(before)))[0][None]
    rows = np.arange(len(added))
    return compare_rows(added, rows, mean, np.zeros_like(rows))[0] > 1 - _AT_MEAN


def _only_scaled(x: Floats, y: Floats) -> Array:
    """Value by value: a gradient, however small, changes a row's smallest values out of scale."""
    scale = np.sqrt(squared_norms(y) / squared_norms(x))[:, None]
    rounding = _rounding(x) + _rounding(y)
    # Decay is rounded anew at every step, and can so shrink some values faster than others.
    drift = np.minimum(np.abs(1 - scale), np.maximum(2e-3, 8 * rounding))
    smallest = np.where(rounding > 1e-4, np.finfo(np.float16).smallest_subnormal, 0)
    return (np.abs(y - scale * x) <= (2 * rounding + drift) * np.abs(y) + smallest).all(axis=1)


def _rounding(x: Floats) -> Floats:
    """Each row's relative precision: that of the coarsest format which holds it exactly."""
    with np.errstate(over="ignore"):
        bfloat16 = (x.astype(np.float32).view(np.uint32) & 0xFFFF0000).view(np.float32)
        held = [(form == x).all(axis=1) for form in (bfloat16, x.astype(np.float16))]
    return np.select(held, [2.0**-8, 2.0**-11], 1e-5)[:, None]
