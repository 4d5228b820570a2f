"""Read chosen words from a file of static vectors, in one pass and in flat memory."""

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import BinaryIO, Literal

import numpy as np

from wordtrace.base.words import normalize
from wordtrace.ingest.files.unpack import read_blocks
from wordtrace.ingest.files.vector_formats import Values, VectorFile
from wordtrace.ingest.files.words import is_whole_word

Spelling = Literal["running-text", "bare"]


@dataclass(frozen=True)
class Vectors:
    """The words found, in the order asked for, with the token and the vector that serve each."""

    words: list[str]
    tokens: list[str]
    values: Values


def read_vectors(
    open_file: Callable[[], BinaryIO],
    name: str,
    words: Sequence[str],
    *,
    spelling: Spelling,
    member: str | None = None,
    encoding: str | None = None,
    progress: Callable[[int], None] | None = None,
) -> Vectors:
    """Read the vectors of `words`, and check the shape of every record in the file.

    `open_file` returns a seekable binary file, which is closed here. `name` is for messages.
    `progress` is called with each further number of bytes read from that file.
    """
    words = list(dict.fromkeys(map(normalize, words)))
    wanted: dict[str, list[tuple[int, int]]] = {}
    for row, word in enumerate(words):
        for rank, form in enumerate(_forms(word, spelling)):
            wanted.setdefault(form, []).append((row, rank))

    served: dict[int, tuple[int, str]] = {}
    values = np.empty((0, 0), np.float32)
    with closing(read_blocks(open_file, name, member, progress)) as blocks:
        file = VectorFile(blocks, name, encoding)
        for batch in file:
            if not values.shape[1]:
                values = np.empty((len(words), file.width), np.float32)
            positions = {}
            for position, token in enumerate(batch.tokens):
                for row, rank in wanted.pop(token, ()):
                    if row not in served or rank < served[row][0]:
                        served[row], positions[row] = (rank, token), position
            if positions:
                values[list(positions)] = batch.values(list(positions.values()))
    rows = sorted(served)
    return Vectors(
        [words[row] for row in rows],
        [served[row][1] for row in rows],
        values if len(rows) == len(words) else values[rows],
    )


def list_words(
    open_file: Callable[[], BinaryIO],
    name: str,
    limit: int | None,
    *,
    member: str | None = None,
    encoding: str | None = None,
) -> list[str]:
    """The file's first `limit` distinct whole words, or all of them."""
    words: dict[str, None] = {}
    with closing(read_blocks(open_file, name, member, None)) as blocks:
        for batch in VectorFile(blocks, name, encoding):
            words.update(dict.fromkeys(filter(is_whole_word, batch.tokens)))
            if limit is not None and len(words) >= limit:
                break
    return list(words)[:limit]


def _forms(word: str, spelling: Spelling) -> list[str]:
    """The tokens that can serve a word, the best first."""
    cases = [word, normalize(word.lower())] if spelling == "running-text" else [word]
    return list(dict.fromkeys(form for case in cases for form in (case, case.replace(" ", "_"))))
