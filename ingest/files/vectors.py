"""Read chosen words from a file of static vectors, in one pass and in flat memory."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import numpy as np

from wordtrace.base.words import normalize
from wordtrace.errors import WordtraceError
from wordtrace.ingest.files.projector import read_metadata
from wordtrace.ingest.files.text import SET_ENCODING, quoted
from wordtrace.ingest.files.unpack import read_blocks
from wordtrace.ingest.files.vector_formats import Values, VectorStream
from wordtrace.ingest.files.words import is_whole_word
from wordtrace.study.section import Spelling


@dataclass(frozen=True)
class FoundVectors:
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
) -> FoundVectors:
    """Read the vectors of `words`, and check the shape of every record in the file.

    `open_file` returns a seekable binary file, which is closed here. `name` is for messages.
    `progress` is called with each further number of bytes read from that file.
    """
    words = list(dict.fromkeys(map(normalize, words)))
    wanted: dict[str, list[tuple[int, int]]] = {}
    for row, word in enumerate(words):
        for rank, form in enumerate(token_forms(word, spelling)):
            wanted.setdefault(form, []).append((row, rank))

    served: dict[int, tuple[int, str]] = {}
    values = np.empty((0, 0), np.float32)
    with _stream(open_file, name, member, encoding, progress) as file:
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
    for cut in file.cut_tokens:
        if (word := cut.decode("cp1252", "replace")) in wanted:
            raise WordtraceError(f"{name}: {quoted(word)} cannot be decoded. {SET_ENCODING}")
    rows = sorted(served)
    return FoundVectors(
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
    with _stream(open_file, name, member, encoding, None) as file:
        for batch in file:
            words.update(dict.fromkeys(filter(is_whole_word, batch.tokens)))
            if limit is not None and len(words) >= limit:
                break
    return list(words)[:limit]


@contextmanager
def _stream(
    open_file: Callable[[], BinaryIO],
    name: str,
    member: str | None,
    encoding: str | None,
    progress: Callable[[int], None] | None,
) -> Iterator[VectorStream]:
    local: Path | None = None

    def opened() -> BinaryIO:
        nonlocal local
        file = open_file()
        local = Path(file.name) if isinstance(getattr(file, "name", None), str) else None
        return file

    with closing(read_blocks(opened, name, member, progress)) as blocks:
        yield VectorStream(blocks, name, encoding, lambda: read_metadata(local, name, encoding))


def token_forms(word: str, spelling: Spelling) -> list[str]:
    """The tokens that can serve a word, the best first."""
    # Python lowers İ to an i with a second dot, and Turkish to a plain i.
    lower = [normalize(form.lower()) for form in (word.replace("İ", "i"), word)]
    cases = [word, *lower] if spelling == "running-text" else [word]
    return list(dict.fromkeys(form for case in cases for form in (case, case.replace(" ", "_"))))
