"""The strongest singular vectors of a large sparse matrix, by block Lanczos.

A solver that takes one vector at a time spends its time reading the matrix. A block of vectors
shares each reading, and its orthogonalisation is a matrix product.
"""

from collections.abc import Callable
from functools import reduce
from itertools import pairwise
from typing import Any

import numpy as np

from wordtrace.base.workers import CORES
from wordtrace.udfs.arrays import Array, blocks
from wordtrace.udfs.jit import kernel, subkernel
from wordtrace.udfs.threads import map_in_threads

BLOCK = 32
_PANEL = 8  # Older blocks are joined, so many at a time, since wider products run faster.
# Of each vector's residual, next to its eigenvalue. Cosines come out about as close as this.
_TOLERANCE = 2e-3
_ROUNDING = 1e-7


@subkernel
def _add_row(columns: Array, values: Array, dense: Array, total: Array) -> None:
    """Four entries at a time, so that `total` is loaded and stored less often."""
    whole = len(columns) - len(columns) % 4
    for at in range(0, whole, 4):
        a, b = dense[columns[at]], dense[columns[at + 1]]
        c, d = dense[columns[at + 2]], dense[columns[at + 3]]
        p, q, r, s = values[at], values[at + 1], values[at + 2], values[at + 3]
        for j in range(BLOCK):
            total[j] += p * a[j] + q * b[j] + r * c[j] + s * d[j]
    for at in range(whole, len(columns)):
        a, p = dense[columns[at]], values[at]
        for j in range(BLOCK):
            total[j] += p * a[j]


@kernel
def _multiply(starts: Array, columns: Array, values: Array, dense: Array, out: Array) -> None:
    for row in range(len(out)):
        start, stop = starts[row], starts[row + 1]
        _add_row(columns[start:stop], values[start:stop], dense, out[row])


def sparse_product(matrix: Any, dense: Array) -> Array:
    """A CSR matrix times a dense one, in float32 and on every core."""
    cuts = np.searchsorted(matrix.indptr, np.linspace(0, matrix.nnz, 4 * CORES + 1)[1:-1])
    parts = list(pairwise([0, *cuts, matrix.shape[0]]))
    result = np.empty((matrix.shape[0], dense.shape[1]), np.float32)
    padded, out = np.zeros((len(dense), BLOCK), "f4"), np.empty((len(result), BLOCK), "f4")

    def multiply(part: tuple[int, int]) -> None:
        start, stop = part
        out[start:stop] = 0
        _multiply(matrix.indptr[start:], matrix.indices, matrix.data, padded, out[start:stop])

    for block in blocks(dense.shape[1], 1, BLOCK):
        width = block.stop - block.start
        padded[:, :width] = dense[:, block]
        map_in_threads(multiply, parts)
        result[:, block] = out[:, :width]
    return result


def right_singular_vectors(
    matrix: Any, transposed: Any, k: int, progress: Callable[[int], object]
) -> Array:
    """The k strongest, as columns, of a CSR matrix M: the leading eigenvectors of MᵀM.

    The basis grows by a block at a time, and `progress` is told its size, until they have settled.
    """
    n, rng = matrix.shape[1], np.random.default_rng(0)
    basis: list[Array] = []
    projected = np.zeros((0, 0))  # MᵀM in that basis. Only its upper triangle is filled.
    block = _orthonormal(rng.standard_normal((n, min(n, BLOCK)), np.float32))
    next_check = 3 * k + 2 * BLOCK
    while True:
        if len(basis) > _PANEL and basis[-_PANEL - 1].shape[1] == BLOCK:
            basis[-_PANEL - 1 : -1] = [np.hstack(basis[-_PANEL - 1 : -1])]
        basis.append(block)
        image = sparse_product(transposed, sparse_product(matrix, block))
        scale, new = np.abs(image).max(), block.shape[1]
        projected = np.pad(projected, (0, new))
        # In exact arithmetic, only the last two blocks have a part in the image.
        recent = _remove(basis[-2:], image)
        projected[-len(recent) :, -new:] = recent
        progress(new)
        size = len(projected)
        if size >= min(n, next_check):
            strengths, mixes = np.linalg.eigh(projected, "U")
            strengths, mixes = strengths[: -k - 1 : -1], mixes[:, : -k - 1 : -1].astype(np.float32)
            last = mixes[-new:].astype(np.float64)
            squared = np.einsum("ij,ij->j", last, (image.T @ image) @ last)
            allowed = np.maximum(_TOLERANCE * strengths, _ROUNDING * strengths[0])
            if size == n or (squared <= allowed**2).all():
                parts = np.split(
                    mixes, np.cumsum([part.shape[1] for part in basis[:-1]], dtype=int)
                )
                return reduce(np.add, map(np.matmul, basis, parts, strict=True))
            next_check = size + size // (6 if (squared > 100 * allowed**2).any() else 24)
        # Where the matrix has no further direction to give, the noise supplies one.
        image += _ROUNDING * scale * (rng.random(image.shape, np.float32) - 0.5)
        block = _orthonormal(image[:, : n - size])
        for _ in range(3):
            removed = _remove(basis, block)
            block = _orthonormal(block)
            if np.linalg.norm(removed) < 0.5:  # Else the rounding of what is left needs a pass too.
                break


def _remove(basis: list[Array], vectors: Array) -> Array:
    """Take the basis's directions out of the vectors, in place, and return how much of each."""
    amounts = []
    for block in basis:
        amounts.append(block.T @ vectors)
        vectors -= block @ amounts[-1]
    return np.vstack(amounts)


def _orthonormal(vectors: Array) -> Array:
    """Columns with the same span, from their Gram matrix, which is far quicker than a tall QR."""
    wide = vectors.astype(np.float64)
    strengths, directions = np.linalg.eigh(wide.T @ wide)
    strengths = np.maximum(strengths, 1e-15 * strengths[-1])
    return (wide @ (directions / np.sqrt(strengths))).astype(np.float32)
