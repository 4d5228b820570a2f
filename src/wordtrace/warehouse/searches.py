"""Questions about checkpoints that a mart and an on-demand function both ask."""

from collections import defaultdict
from collections.abc import Sequence
from hashlib import blake2b
from typing import Any

import numpy as np

from wordtrace.udfs.change import change
from wordtrace.udfs.movement import basis
from wordtrace.udfs.neighbors import analogies
from wordtrace.udfs.vectors import has_direction, row_lengths, take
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


def plane(
    checkpoint: CheckpointVectors, final: CheckpointVectors, words: Words, *, scaled: list[bool]
) -> np.ndarray:
    """The words' x and y on the two main axes of their final vectors, for each of `scaled`.

    To scale is to divide each word by its final length, so that no long vector takes the picture.
    """
    axes, lengths = zip(*(final.once(_axes, words, each) for each in scaled), strict=True)
    matrix, rows = checkpoint.in_frame_of(final, words)
    blocks = np.array_split(rows, 1 + len(rows) // 256)
    places = np.hstack([np.vstack(axes) @ take(matrix, block).T for block in blocks])
    return places / np.repeat(lengths, 2, axis=0)


def _axes(final: CheckpointVectors, words: Words, scaled: bool) -> tuple[np.ndarray, np.ndarray]:
    vectors = take(*final.locate(words))
    lengths = np.where(scaled & has_direction(vectors), row_lengths(vectors), 1)
    vectors /= lengths[:, None]
    return basis(vectors), lengths


def word_changes(before: CheckpointVectors, after: CheckpointVectors) -> dict[str, Any]:
    """Columns with a row for each tracked word that both have, the most changed first."""
    # Words that fall on one vector count once, and one in lower case stands for them.
    shared = sorted(before.shared_words(after), key=lambda word: (word != word.lower(), word))
    old, new = before.take(shared), after.take(shared)
    first: dict[bytes, int] = {}
    digests = (blake2b(a.tobytes() + b.tobytes()).digest() for a, b in zip(old, new, strict=True))
    stand_ins = [first.setdefault(digest, row) for row, digest in enumerate(digests)]
    kept, tracked = np.array(list(first.values()), np.int64), {*before.words} & {*after.words}
    spellings = defaultdict(list)
    for word, place in zip(shared, np.searchsorted(kept, stand_ins).tolist(), strict=True):
        if word in tracked:
            spellings[place].append(word)

    old, new, rotation = old[kept], new[kept], before.rotation_to(after)
    if rotation and rotation.matrix is not None:
        old = old @ rotation.matrix.astype(np.float32)
    same_frame = rotation is None or rotation.status != "undecided"
    found = change(old, new, same_frame=same_frame, asked=np.array(list(spellings), np.int64))
    names = [shared[row] for row in kept.tolist()]
    at = np.repeat(np.arange(len(found.rows)), [len(spellings[r]) for r in found.rows.tolist()])
    return {
        "word": [word for row in found.rows.tolist() for word in spellings[row]],
        "distance": found.distance[at],
        "neighbor_overlap": found.neighbor_overlap[at],
        "toward": [[names[i] for i in row if i >= 0] for row in found.toward[at].tolist()],
        "away": [[names[i] for i in row if i >= 0] for row in found.away[at].tolist()],
        "rank": at + 1,
        "never_learned": found.never_learned[found.rows[at]],
    }
