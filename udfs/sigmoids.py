"""Least squares for many curves S(x) = U − (U − L) / (1 + exp((m − x) / s)) over the same x.

Given m and s, a curve is a straight line in the sigmoid, so only those two are searched: on a grid,
and then by Levenberg-Marquardt. The search runs on t, which is x scaled to 0…1.
"""

import math

import numpy as np

from wordtrace.udfs.arrays import Floats
from wordtrace.udfs.jit import kernel, subkernel
from wordtrace.udfs.special import expit
from wordtrace.udfs.vectors import squared_norms

# Noisy curves have several minima, so the best sharp, middling and gentle sigmoids are all starts.
_START_SCALES = ((0.004, 0.012), (0.03, 0.06), (0.12, 0.25, 0.6))
_HOPELESS = 1.5  # A start with this many times the least error so far is skipped.
# Beyond these bounds the shape no longer changes. `_FARTHEST` is how many s m may lie outside 0…1.
_SHARPEST, _GENTLEST, _FARTHEST = 1e-4, 1e2, 12
_ROUNDS, _TOLERANCE, _TINY = 100, 1e-6, 1e-100


def sigmoid(x: Floats, midpoint: Floats, scale: Floats) -> Floats:
    """A row for each m and s."""
    return expit((x - midpoint[:, None]) / scale[:, None])


def fit_sigmoids(x: Floats, y: Floats) -> Floats:
    """U, L, m and s, with a column for each row of `y`. `x` ascends, and `y` has no gaps."""
    span, mean = x[-1] - x[0], y.mean(axis=1)
    t, centered = (x - x[0]) / span, np.ascontiguousarray(y - mean[:, None])
    starts = np.stack([_start(t, centered, scales) for scales in _START_SCALES], axis=1)
    starts = np.take_along_axis(starts, starts[:, :, :1].argsort(axis=1), axis=1)
    found = np.empty((4, len(y)))
    _search(t, centered, starts, np.diff(t).max(), found)
    upper, lower, midpoint, scale = found
    return np.stack([mean + upper, mean + lower, x[0] + span * midpoint, span * scale])


def _start(t: Floats, y: Floats, scales: tuple[float, ...]) -> Floats:
    """For each row, the squared error, m and s of the grid's best sigmoid."""
    places = np.interp(np.linspace(0, 1, 2 * min(len(t), 40) - 1), np.linspace(0, 1, len(t)), t)
    m, s = np.reshape(np.meshgrid(np.r_[places, np.linspace(-0.25, 1.25, 31)], scales), (2, -1))
    m = m.clip(-_FARTHEST * s, 1 + _FARTHEST * s)
    shapes = sigmoid(t, m, s)
    shapes -= shapes.mean(axis=1, keepdims=True)
    shapes /= np.sqrt(squared_norms(shapes))[:, None]
    likeness = y.astype(np.float32) @ shapes.T.astype(np.float32)
    best = np.abs(likeness, out=likeness).argmax(axis=1)
    errors = squared_norms(y) - np.einsum("ij,ij->i", y, shapes[best]) ** 2
    return np.column_stack([errors, m[best], s[best]])


@kernel
def _search(t: Floats, y: Floats, starts: Floats, widest_gap: float, found: Floats) -> None:
    for row in range(len(y)):
        least = bar = np.inf
        for i in range(starts.shape[1]):
            if starts[row, i, 0] <= bar:
                error, upper, lower, m, s = _descend(
                    t, y[row], starts[row, i, 1], starts[row, i, 2]
                )
                if error < least or i == 0:
                    # A drop between two points is a minimum even where a gentler curve is better.
                    least, bar = error, _HOPELESS * error if 3 * s > widest_gap else np.inf
                    found[0, row], found[1, row], found[2, row], found[3, row] = upper, lower, m, s


@subkernel
def _descend(t: Floats, y: Floats, m: float, s: float) -> tuple[float, ...]:
    """The squared error, U, L, m and s at the minimum nearest a start."""
    state, damping = _slopes(t, y, m, s), 1e-3
    for _ in range(_ROUNDS):
        error, _, _, g0, g1, h00, h01, h11 = state
        d00, d11 = abs(h00) * (1 + damping) + _TINY, abs(h11) * (1 + damping) + _TINY
        # In a tail m hardly matters and would leap away, so s follows the move that m really makes.
        move_m = min(max((d11 * g0 - h01 * g1) / (d00 * d11 - h01 * h01), -2 * s), 2 * s)
        move_m = _near(m + move_m, s) - m
        move_s = min(max((g1 - h01 * move_m) / d11, -1.0), 1.0)
        promised = move_m * (2 * g0 - h00 * move_m - 2 * h01 * move_s)
        promised += move_s * (2 * g1 - h11 * move_s)
        if not abs(promised) > _TOLERANCE * abs(error) + 1e-18:
            break
        new_s = min(max(s * math.exp(move_s), _SHARPEST), _GENTLEST)
        new_m = _near(m + move_m, new_s)
        new = _slopes(t, y, new_m, new_s)
        if new[0] < error:
            state, m, s = new, new_m, new_s
        damping *= 0.3 if error - new[0] > 0.4 * abs(promised) else 8.0
    return state[0], state[1], state[2], m, s


@subkernel
def _near(m: float, s: float) -> float:
    return min(max(m, -_FARTHEST * s), 1 + _FARTHEST * s)


@subkernel
def _slopes(t: Floats, y: Floats, m: float, s: float) -> tuple[float, ...]:
    """The squared error, U and L, then Jᵀr and JᵀJ for m and log s with U and L projected out.

    `y` is centred. f is the sigmoid, mirrored where that keeps it near 0 and so precise. a and b
    are its derivatives by m and by log s.
    """
    n, k = len(t), (1 if m > 0.5 else -1) / s
    sf = sa = sb = ff = fa = fb = aa = ab = bb = fy = ay = by = yy = 0.0
    for i in range(n):
        z = (m - t[i]) * k
        f = 1 / (1 + math.exp(min(z, 60.0)))
        a, b = -k * f * (1 - f), z * f * (1 - f)
        sf, sa, sb = sf + f, sa + a, sb + b
        ff, fa, fb, aa, ab, bb = (
            ff + f * f,
            fa + f * a,
            fb + f * b,
            aa + a * a,
            ab + a * b,
            bb + b * b,
        )
        fy, ay, by, yy = fy + f * y[i], ay + a * y[i], by + b * y[i], yy + y[i] * y[i]
    ff, fa, fb = ff - sf * sf / n + _TINY, fa - sf * sa / n, fb - sf * sb / n
    rise = fy / ff
    at_0 = -rise * sf / n
    return (
        yy - rise * fy,
        at_0 if k > 0 else at_0 + rise,
        at_0 + rise if k > 0 else at_0,
        rise * (ay - rise * fa),
        rise * (by - rise * fb),
        rise * rise * (aa - sa * sa / n - fa * fa / ff),
        rise * rise * (ab - sa * sb / n - fa * fb / ff),
        rise * rise * (bb - sb * sb / n - fb * fb / ff),
    )
