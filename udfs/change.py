"""Which words changed between two spaces, and towards what."""

from typing import NamedTuple

import numpy as np

from wordtrace.udfs.arrays import Array, Floats, Indices, blocks, row_indices
from wordtrace.udfs.neighbors import Progress, nearest_positions
from wordtrace.udfs.untouched import never_learned
from wordtrace.udfs.vectors import compare_rows, has_direction

N_NEIGHBORS = 25  # For `neighbor_overlap`; with few words, a quarter of the others.
N_NAMED = 5  # The most that `toward` and `away` hold.
_ROUNDING = 1e-6  # A cosine that changes by less has not changed.


class Change(NamedTuple):
    """All but the last three fields have an entry for each of `rows`."""

    rows: Indices  # The words, the most changed first.
    distance: Floats  # 1 − the word's cosine with itself. NaN unless the spaces share a frame.
    neighbor_overlap: Floats  # The share of its `k` nearest that both sides have.
    toward: Indices  # The rows, among its nearest afterwards, whose cosine rose most; then -1.
    away: Indices  # The rows, among its nearest before, whose cosine fell most; then -1.
    k: int
    all_distances: Floats  # `distance` for every row of the matrices, NaN where it has none.
    never_learned: Array  # For every row of the matrices: it did not turn, and the others did.


def change(
    before: Array,
    after: Array,
    *,
    same_frame: bool = True,
    asked: Indices | None = None,
    top: int | None = None,
    progress: Progress | None = None,
) -> Change:
    """Rank the `asked` rows, or all, of two matrices with a row for each shared word.

    In one frame the ranking is by distance, and only the `top` words' neighbours are searched for.
    Across widths, or without `same_frame`, it is by overlap, and then by how far the cosines with
    the neighbours changed. Every row can be a neighbour. One that is zero or not finite on either
    side is left out altogether.
    """
    if len(before) != len(after):
        raise ValueError(f"Both sides need the same words: {len(before)} and {len(after)} rows.")
    same_frame = same_frame and before.shape[1] == after.shape[1]
    usable = np.flatnonzero(has_direction(before) & has_direction(after))
    rows = usable if asked is None else np.intersect1d(row_indices(before, asked), usable)
    distances, untouched = np.full(len(before), np.nan), np.zeros(len(before), bool)
    if same_frame:
        distances[usable] = 1 - compare_rows(before, usable, after, usable)[0]
        untouched = never_learned(before, after, distances)
        rows = np.sort(rows[np.argsort(-distances[rows], kind="stable")[:top]])

    k = min(N_NEIGHBORS, max(1, (len(usable) - 1) // 4))
    half = progress and (lambda share: progress(share / 2))
    old, new = (nearest_positions(side, rows, usable, k, half) for side in (before, after))
    overlap, shift = np.empty((2, len(rows)))
    toward, away = np.empty((2, len(rows), min(N_NAMED, k)), np.int64)
    row_at = np.append(usable, -1)
    for block in blocks(len(rows), k * k, 1 << 22):
        was, now = row_at[old[block]], row_at[new[block]]
        overlap[block] = (was[:, :, None] == now[:, None, :]).any(axis=2).mean(axis=1)
        gains = _gains(before, after, rows[block], np.hstack([was, now]))
        if not same_frame:  # Cosines run higher in a narrow space, which is no word's change.
            gains -= gains.mean(axis=1, keepdims=True)
        shift[block] = np.abs(gains).mean(axis=1)
        away[block], toward[block] = _largest(was, -gains[:, :k]), _largest(now, gains[:, k:])
    if len(usable) < 3:  # No word has neighbours to choose from.
        overlap[:] = np.nan

    order = np.lexsort((-distances[rows],) if same_frame else (-shift, overlap))[:top]
    ranked = rows[order], distances[rows[order]], overlap[order], toward[order], away[order]
    return Change(*ranked, k, distances, untouched)


def _gains(before: Array, after: Array, rows: Indices, others: Indices) -> Floats:
    """How far each row's cosine with each of its `others` rose."""
    left, right = np.repeat(rows, others.shape[1]), others.ravel()
    was, now = (compare_rows(side, left, side, right)[0] for side in (before, after))
    return (now - was).reshape(others.shape)


def _largest(rows: Indices, gains: Floats) -> Indices:
    order = np.argsort(-gains, axis=1, kind="stable")[:, :N_NAMED]
    return np.take_along_axis(np.where(gains > _ROUNDING, rows, -1), order, axis=1)
