"""Questions about one checkpoint that a mart and an on-demand function both ask."""

from collections.abc import Sequence

import numpy as np

from wordtrace.udfs.movement import basis
from wordtrace.udfs.neighbors import analogies
from wordtrace.udfs.vectors import take
from wordtrace.warehouse.vectors import CheckpointVectors, Words


def answer_analogies(
    checkpoint: CheckpointVectors, *words: Sequence[str]
) -> tuple[np.ndarray, np.ndarray]:
    """For the lists a, b, c and the candidates: each answer's place among those, and its cosine.

    As in gensim, a question's word is no answer to it in any case.
    """
    matrix, *rows = checkpoint.locate(*words)
    families, numbers = np.full(len(matrix), -1), dict[str, int]()
    for some, their_rows in zip(words, rows, strict=True):
        distinct, first = np.unique(their_rows, return_index=True)
        held = distinct >= 0
        capitals = (some[index].upper() for index in first[held].tolist())
        families[distinct[held]] = [numbers.setdefault(word, len(numbers)) for word in capitals]
    a, b, c, candidates = rows
    return analogies(matrix, a, b, c, candidates, families)


def plane(checkpoint: CheckpointVectors, final: CheckpointVectors, words: Words) -> np.ndarray:
    """The words' x and y, on the two main axes of their final vectors."""
    axes = final.once(_axes, words)
    matrix, rows = checkpoint.in_frame_of(final, words)
    blocks = np.array_split(rows, 1 + len(rows) // 256)
    return np.hstack([axes @ take(matrix, block).T for block in blocks])


def _axes(final: CheckpointVectors, words: Words) -> np.ndarray:
    return basis(final.take(words))
