"""The plane in which to draw how words move."""

import numpy as np

from wordtrace.udfs.arrays import Array, Floats
from wordtrace.udfs.vectors import finite

_NOISE = 1e-10  # Below this share of the vectors' size, a direction is rounding error.
_MANY = 1000  # With more words, the small Gram matrix is much quicker than an SVD.


def basis(vectors: Array) -> Floats:
    """Two orthonormal axes, (2, width): the main directions of the centred vectors.

    One or two words span fewer than two directions. Their mean then supplies one more, and an
    axis that is still missing is zero. Each axis has its largest entry positive.
    """
    points = finite(np.asarray(vectors, np.float64))
    axes = np.zeros((2, points.shape[1]))
    if not points.size:
        return axes
    mean, noise = points.mean(axis=0), _NOISE * np.linalg.norm(points)
    centred = points - mean
    if len(points) > max(_MANY, 2 * len(mean)):
        squares, columns = np.linalg.eigh(centred.T @ centred)
        spread, directions = np.sqrt(squares[::-1].clip(0)), columns.T[::-1]
    else:
        _, spread, directions = np.linalg.svd(centred, full_matrices=False)
    found = min(2, int((spread > noise).sum()))
    axes[:found] = directions[:found]
    rest = mean - axes @ mean @ axes
    if found < 2 and np.linalg.norm(rest) > noise:
        axes[found] = rest / np.linalg.norm(rest)
    largest = np.abs(axes).round(12).argmax(axis=1)
    return axes * np.sign(axes[[0, 1], largest])[:, None]
