"""The plane in which to draw how words move."""

import numpy as np
from scipy.linalg import eigh

from wordtrace.udfs.arrays import Array, Floats
from wordtrace.udfs.vectors import finite

_NOISE = 1e-10  # Below this share of the vectors' size, a direction is rounding error.
_MANY = 200  # With more words, two eigenvectors of a Gram matrix are much quicker than an SVD.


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
    spread, directions = _main_directions(centred)
    found = min(2, int((spread > noise).sum()))
    axes[:found] = directions[:found]
    rest = mean - axes @ mean @ axes
    if found < 2 and np.linalg.norm(rest) > noise:
        axes[found] = rest / np.linalg.norm(rest)
    largest = np.abs(axes).round(12).argmax(axis=1)
    return axes * np.sign(axes[[0, 1], largest])[:, None]


def _main_directions(centred: Floats) -> tuple[Floats, Floats]:
    """At least the two largest singular values, and their right vectors."""
    if len(centred) > _MANY and min(centred.shape) > 2:
        tall = centred if len(centred) > centred.shape[1] else centred.T
        last = tall.shape[1] - 1
        top = eigh(tall.T @ tall, subset_by_index=(last - 1, last), check_finite=False)[1]
        # Within that plane an SVD is cheap, and exact for the small values that a square loses.
        plane = top if tall is centred else np.linalg.qr(tall @ top)[0]
        _, spread, turn = np.linalg.svd(centred @ plane, full_matrices=False)
        return spread, turn @ plane.T
    return np.linalg.svd(centred, full_matrices=False)[1:]
