"""Nearest words and analogies by cosine, over a block of candidates at a time.

A candidate that is absent, zero or not finite is never an answer. No answer is -1 with NaN.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from wordtrace.udfs.arrays import Array, Floats, Indices, blocks, for_kernel, row_indices
from wordtrace.udfs.intrinsics import widen
from wordtrace.udfs.jit import kernel, subkernel
from wordtrace.udfs.vectors import compare, compare_rows, squared_length, units

Progress = Callable[[float], object]  # Is told each share of the work as it is done.

_BLOCK_ROWS = 2048
_RUN = 64  # So many estimates are ruled out at once.
_ANALOGY_BLOCK_ROWS = 256  # Each word's cosines are read by many questions, from the cache.
_TIE = 1e-12  # A matrix product can round the scores of equal candidates differently.


class _Nearest(NamedTuple):
    """For each query, its nearest candidates so far, in their exact order."""

    positions: Indices
    estimates: Array  # Cosines from a float32 product.
    cosines: Floats  # NaN until two estimates are too close to tell apart.
    floors: Array  # A candidate whose estimate is lower can't enter the list.


@kernel
def _fill_units(matrix: Array, rows: Indices, scales: Floats, out: Array) -> None:
    """The rows at unit length, or NaN. A scale of 0 is worked out, and kept for the next time."""
    for i in range(len(rows)):
        if rows[i] < 0:
            out[i] = np.nan
            continue
        row, unit = matrix[rows[i]], out[i]
        if scales[i] == 0:
            squared = squared_length(row)
            scales[i] = 1 / np.sqrt(squared) if 0 < squared < np.inf else np.nan
        scale = scales[i]
        for j in range(len(row)):
            unit[j] = widen(row[j]) * scale


@kernel
def _offer(
    matrix: Array,
    candidates: Indices,
    nearest: _Nearest,
    query: int,
    row: int,
    position: int,
    estimate: float,
) -> None:
    """Put a candidate in its place in the list of a query, whose row of the matrix is `row`."""
    positions, estimates, cosines, floors = nearest
    margin = (matrix.shape[1] + 4) * 2.0**-23  # Bounds the errors of two estimates together.
    k = positions.shape[1]
    slot, cosine = k, np.nan
    while slot > 0:
        held, lead = positions[query, slot - 1], estimate - estimates[query, slot - 1]
        if lead < -margin:
            break
        if lead <= margin:
            if np.isnan(cosines[query, slot - 1]):
                cosines[query, slot - 1] = compare(matrix[row], matrix[candidates[held]])[0]
            rival = cosines[query, slot - 1]
            if rival == 1 and held < position:  # Copies of a row need no more arithmetic.
                break
            if np.isnan(cosine):
                cosine = compare(matrix[row], matrix[candidates[position]])[0]
            if cosine < rival or (cosine == rival and held < position):
                break
        if slot < k:
            positions[query, slot] = held
            estimates[query, slot] = estimates[query, slot - 1]
            cosines[query, slot] = cosines[query, slot - 1]
        slot -= 1
    if slot < k:
        positions[query, slot], estimates[query, slot] = position, estimate
        cosines[query, slot] = cosine
        floors[query] = estimates[query, k - 1] - margin


@subkernel
def _any_reach(estimates: Array, floor: float, floors: Array, start: int) -> bool:
    """Whether one of a run of estimates reaches `floor`, or its own floor. It compiles to SIMD."""
    reached = False
    for j in range(np.uint64(start), np.uint64(start + _RUN)):
        reached |= (estimates[j] >= floor) | (estimates[j] >= floors[j])
    return reached


@kernel
def _keep_nearest(
    matrix: Array,
    queries: Indices,
    candidates: Indices,
    nearest: _Nearest,
    first_query: int,
    first_candidate: int,
    estimates: Array,
    candidate_floors: Array,
) -> None:
    """Offer a block of candidates to a block of queries, and those to them where floors allow."""
    floors, n = nearest.floors, estimates.shape[1]
    for i in range(len(estimates)):
        query, line = first_query + i, estimates[i]
        row = queries[query]
        for start in range(0, n, _RUN):
            if start + _RUN <= n and not _any_reach(line, floors[query], candidate_floors, start):
                continue
            for j in range(start, min(start + _RUN, n)):
                position = first_candidate + j
                if line[j] >= floors[query] and candidates[position] != row:
                    _offer(matrix, candidates, nearest, query, row, position, line[j])
                if line[j] >= candidate_floors[j] and candidates[position] != row:
                    other = candidates[position]
                    _offer(matrix, candidates, nearest, position, other, query, line[j])


def _search(
    matrix: Array, queries: Indices, candidates: Indices, k: int, progress: Progress | None
) -> Indices:
    """Where the queries are the candidates, the product is symmetric and half of it is enough."""
    shape, mirrored = (len(queries), k), queries is candidates
    nearest = _Nearest(
        np.full(shape, -1),
        np.full(shape, -np.inf, np.float32),
        np.full(shape, np.nan),
        np.full(len(queries), -np.inf, np.float32),
    )
    scales = np.zeros(len(candidates))
    query_scales = scales if mirrored else np.zeros(len(queries))
    height, width = (min(_BLOCK_ROWS, len(rows)) for rows in (queries, candidates))
    left, right = (np.empty((n, matrix.shape[1]), np.float32) for n in (height, width))
    product, unreachable = np.empty(height * width, np.float32), np.full(width, np.inf, np.float32)
    for asked in blocks(len(queries), 1, _BLOCK_ROWS):
        x = left[: asked.stop - asked.start]
        _fill_units(matrix, queries[asked], query_scales[asked], x)
        among = list(blocks(asked.stop if mirrored else len(candidates), 1, _BLOCK_ROWS))
        for block in reversed(among) if mirrored else among:
            y, floors = x, unreachable
            if not (mirrored and block == asked):
                y = right[: block.stop - block.start]
                _fill_units(matrix, candidates[block], scales[block], y)
                floors = nearest.floors[block] if mirrored else unreachable
            estimates = np.matmul(x, y.T, out=product[: len(x) * len(y)].reshape(len(x), len(y)))
            starts = asked.start, block.start
            _keep_nearest(matrix, queries, candidates, nearest, *starts, estimates, floors)
            if progress:
                uses = 2 if mirrored and y is not x else 1
                progress(uses * estimates.size / len(queries) / len(candidates))
    return nearest.positions


def nearest_positions(
    matrix: Array, queries: Indices, candidates: Indices, k: int, progress: Progress | None = None
) -> Indices:
    """Each query's k nearest other rows, as positions in `candidates`. Ties come in that order."""
    (queries,), (candidates,) = row_indices(matrix, queries), row_indices(matrix, candidates)
    positions = np.full((len(queries), k), -1)
    if not (positions.size and len(candidates)):
        return positions
    matrix, position_of = for_kernel(matrix), np.full(len(matrix) + 1, -1)
    position_of[candidates] = np.arange(len(candidates))
    inside = position_of[queries] >= 0
    if 2 * inside.sum() <= len(candidates):
        return _search(matrix, queries, candidates, k, progress)
    everyone = _search(matrix, candidates, candidates, k, progress)
    positions[inside] = everyone[position_of[queries[inside]]]
    positions[~inside] = _search(matrix, queries[~inside], candidates, k, None)
    return positions


def neighbors(
    matrix: Array, queries: Indices, candidates: Indices, k: int
) -> tuple[Indices, Floats]:
    """`nearest_positions`, and the cosines of those neighbours."""
    positions = nearest_positions(matrix, queries, candidates, k)
    rows = np.append(candidates, -1)[positions].ravel()
    cosines = compare_rows(matrix, np.repeat(queries, k), matrix, rows)[0]
    return positions, cosines.reshape(positions.shape)


@subkernel
def _count_above(a: Floats, b: Floats, c: Floats, floor: float) -> int:
    count = 0
    for j in range(len(a)):
        count += b[j] - a[j] + c[j] > floor
    return count


@kernel
def _keep_best(
    word_families: Indices,
    questions: Indices,
    families: Indices,
    offset: int,
    cosines: Floats,
    positions: Indices,
    scores: Floats,
) -> None:
    for i in range(len(questions)):
        a, b, c = questions[i, 0], questions[i, 1], questions[i, 2]
        # This count compiles to SIMD, and rules out most blocks.
        if _count_above(cosines[a], cosines[b], cosines[c], scores[i]):
            barred = (word_families[a], word_families[b], word_families[c])
            for j in range(len(families)):
                score = cosines[b, j] - cosines[a, j] + cosines[c, j]
                if score > scores[i] + _TIE and families[j] not in barred:
                    scores[i], positions[i] = score, offset + j


def analogies(
    matrix: Array,
    a: Indices,
    b: Indices,
    c: Indices,
    candidates: Indices,
    families: Indices | None = None,
) -> tuple[Indices, Floats]:
    """The candidate nearest to unit(b) − unit(a) + unit(c), other than those, and its cosine.

    `families` has a number for each row, such as one for all the cases of a word. No candidate of
    the family of a, b or c is an answer.

    A candidate's score is a sum of three cosines, and questions share their words, so each
    distinct word meets each candidate once.
    """
    (candidates,) = row_indices(matrix, candidates)
    words, inverse = np.unique(row_indices(matrix, a, b, c).T.ravel(), return_inverse=True)
    questions = inverse.reshape(-1, 3)
    family_of = np.arange(len(matrix)) if families is None else np.asarray(families, np.int64)
    if len(family_of) != len(matrix):
        raise ValueError(f"{len(matrix)} rows need as many families, not {len(family_of)}.")
    family_of = np.append(family_of, -1)  # For absent words, which have no cosines anyway.
    word_units, word_families = units(matrix, words), family_of[words]
    positions, scores = np.full(len(questions), -1), np.full(len(questions), -np.inf)
    for block in blocks(len(candidates), 1, _ANALOGY_BLOCK_ROWS):
        rows = candidates[block]
        cosines = word_units @ units(matrix, rows).T
        _keep_best(
            word_families, questions, family_of[rows], block.start, cosines, positions, scores
        )
    ab, ac, bc = (compare_rows(matrix, x, matrix, y)[0] for x, y in ((a, b), (a, c), (b, c)))
    squared_length = 3 + 2 * (bc - ab - ac)
    answered = (positions >= 0) & (squared_length > _TIE)
    length = np.sqrt(np.where(answered, squared_length, np.nan))
    return np.where(answered, positions, -1), np.clip(scores / length, -1, 1)
