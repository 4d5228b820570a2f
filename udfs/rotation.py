"""Whether two spaces differ by a rotation, as separate trainings do, and by which.

The evidence is each word's cosine with itself on the other side. It is read with each side's mean
taken out too, since a rotation lines up the means even of spaces with nothing else in common.
"""

from typing import Literal, NamedTuple

import numpy as np

from wordtrace.udfs.arrays import Array, Floats
from wordtrace.udfs.vectors import has_direction, squared_norms, take, units

SAMPLE_WORDS = 4000  # A wide space takes `_WORDS_PER_DIMENSION` for each dimension instead.
_WORDS_PER_DIMENSION = 8
_SIGMAS = 4  # How far from chance a finding must be, in standard deviations.
# The steps of one run gain under 0.003 from a rotation, and separate trainings over 0.2.
_CLEAR_GAIN, _LEAST_GAIN = 0.05, 0.005
_ALIKE = 0.9  # Above this cosine two spaces are lined up, however few their words.


class Rotation(NamedTuple):
    status: Literal["rotated", "unrotated", "undecided"]
    matrix: Floats | None  # If rotated, `vectors @ matrix` is in the target's frame.
    cosine_before: float  # A word's mean cosine with itself, over the held-out words,
    cosine_after: float  # and after a rotation fitted on the others. NaN with too few words.
    n_words: int  # The words that have a direction on both sides.


def fit_rotation(vectors: Array, target: Array, always: bool = False) -> Rotation:
    """Decide how to bring `vectors` into the frame of `target`. Each has a row for each word.

    `rotated`: an orthogonal Procrustes map, fitted on half of the words, clearly helps the rest.
    `unrotated`: it doesn't, and the words are nearer to themselves than a chance frame allows.
    `undecided`: neither holds, or the widths differ, so any movement would be noise.

    `always` rotates without the test, if there are at least as many words as dimensions.
    """
    if len(vectors) != len(target):
        raise ValueError(f"Both sides need the same words: {len(vectors)} and {len(target)} rows.")
    shared = np.flatnonzero(has_direction(vectors) & has_direction(target))
    n, width = len(shared), vectors.shape[1]
    if n == 0 or width != target.shape[1]:
        return Rotation("undecided", None, np.nan, np.nan, n)
    size = max(SAMPLE_WORDS, _WORDS_PER_DIMENSION * width)
    sample = np.random.default_rng(0).permutation(shared)[:size]
    x, y = units(vectors, sample), units(target, sample)
    centered_x, centered_y = _centered(x), _centered(y)

    if n < 2 * width:  # Half of the words can't fix a rotation, so none can be tested.
        before, after, helps = float(_cosines(x, y).mean()), np.nan, False
    else:
        fit, held = slice(len(x) // 2), slice(len(x) // 2, None)
        trial = _procrustes(x[fit], y[fit])
        plain = _held_out(trial, x[held], y[held])
        before, after = map(float, plain.mean(axis=1))
        centered = _held_out(trial, centered_x[held], centered_y[held])
        # A mean that drifts within one frame is no rotation: lining it up would turn the rest.
        drifted = _held_out(trial, *(_centered(take(m, sample[held])) for m in (vectors, target)))
        helps = _helps(plain, centered) and (drifted[1] - drifted[0]).mean() > -_CLEAR_GAIN

    if helps or (always and n >= width):
        return Rotation("rotated", _procrustes(x, y), before, after, n)
    alike = before > _ALIKE or _share_a_frame(centered_x, centered_y)
    return Rotation("unrotated" if alike else "undecided", None, before, after, n)


def _cosines(x: Floats, y: Floats) -> Floats:
    return np.einsum("ij,ij->i", x, y)


def _centered(x: Floats) -> Floats:
    x = x - x.mean(axis=0)
    return x / np.maximum(np.sqrt(squared_norms(x)), 1e-9)[:, None]


def _procrustes(x: Floats, y: Floats) -> Floats:
    """The orthogonal Q that minimises |XQ − Y|: UVᵀ, where XᵀY = USVᵀ."""
    left, _, right = np.linalg.svd(x.T @ y)
    return left @ right


def _held_out(rotation: Floats, x: Floats, y: Floats) -> Floats:
    """Two rows: each word's cosine with itself before the rotation, and after it."""
    return np.array([_cosines(x, y), _cosines(x @ rotation, y)])


def _surely_positive(values: Floats) -> bool:
    return bool(values.mean() > _SIGMAS * values.std() / np.sqrt(len(values)))


def _helps(plain: Floats, centered: Floats) -> bool:
    """Whether the cosines clearly rise, and not just because the means now agree."""
    (before, after), gains = plain.mean(axis=1), plain[1] - plain[0]
    # A small gain counts where it closes half of the gap to a cosine of 1.
    needed = np.clip((1 - before) / 2, _LEAST_GAIN, _CLEAR_GAIN)
    related = after > _ALIKE or _surely_positive(centered[1])
    return bool(after - before > needed and _surely_positive(gains) and related)


def _share_a_frame(x: Floats, y: Floats) -> bool:
    """Under a random rotation, the trace of C = XᵀY has mean 0 and deviation |C| / √width.

    This finds the faint mark that a run's random start leaves on its last step.
    """
    cross = x.T @ y
    return bool(np.trace(cross) > _SIGMAS * np.linalg.norm(cross) / np.sqrt(len(cross)))
